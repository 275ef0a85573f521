# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 5.10 6.12
# guest: --module tests/driver --file tests/driver
#
# debug=1 on a stock kernel names each fault, and who allocated and freed the object.
# The names in comments are the cases of the kernel's slub_kunit that each part mirrors.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
# One CPU, so that a free and the next allocation meet in the same cache.
move_to 0

# fault NAME VERB...
fault() {
	local name="$1"
	shift

	reports "$name: $*" "pool_alloc: subject: $name" drive "$@"
	check "it says who allocated" in_report allocated slot_alloc
}

# late_fault NAME VERB...: of an object that was freed.
late_fault() {
	fault "$@"
	check "it says who freed" in_report freed slot_free
}

# owns FUNCTION OBJECTS BYTES
owns() {
	grep -qE "^ *$2 +$3 +$1\+" "$POOLS/subject/owners"
}

load debug=1
drive create subject

for size in 18 64 4096 10000; do
	drive alloc 0-9 $size
	drive free 0-9
	late_fault 'double free' free 3

	drive alloc 0 $size
	fault 'interior pointer' free 0 8
	fault 'wrong size' free_sized 0 $(($(measure usable_size 0) + 1))
	drive reset

	# test_clobber_zone, test_kmalloc_redzone_access
	drive alloc 0 $size
	drive write 0 $size 0x12
	fault 'redzone overwritten' free 0

	# test_first_word, test_next_pointer, test_clobber_50th_byte
	for offset in 0 $((size - 1)); do
		drive alloc 0 $size
		drive free 0
		drive write 0 $offset 0x78
		late_fault 'write after free' trim
	done
	drive reset
done

# The same in named caches. The redzone starts at the size that was given, before any padding.
for size in 100 5001; do
	drive cache thing $size 64
	drive cache_alloc 0-9
	check "a cache's object has $size usable bytes" gives $size usable_size 0
	drive write 0 $size 0x12
	reports "past them is the redzone" 'pool_alloc: subject: redzone overwritten' drive cache_free 0
	check "it says who allocated" in_report allocated slot_cache_alloc
	drive cache_free 1-9
	reports "any second free" 'pool_alloc: subject: double free' drive cache_free 3
	check "it says who freed" in_report freed slot_cache_free
	drive write 5 $((size - 1)) 0x78
	reports "a write after free" 'pool_alloc: subject: write after free' drive trim
done
drive alloc 0 5001
reports "an object of a size class" 'pool_alloc: subject: wrong cache' drive cache_free 0
drive reset

# test_clobber_redzone_free
drive alloc 0 64
drive free 0
drive write 0 64 0xab
late_fault '(redzone overwritten|write after free)' trim

reuse() {
	for _ in $(seq 10); do
		drive alloc 1-1000 64
		drive free 1-1000
	done
}
drive alloc 0 64
drive free 0
drive write 0 50 0x9a
reports "a write after free is found by the time of reuse" 'pool_alloc: subject: write after free' reuse

drive kmalloc 0 64
drive vmalloc 1 64
reports "a pointer from kmalloc" 'pool_alloc: foreign pointer' drive free 0
reports "a pointer from vmalloc" 'pool_alloc: foreign pointer' drive free 1
drive kfree 0
drive vfree 1

# test_krealloc_redzone_zeroing
drive alloc 0 48
drive fill 0 48 0xff
drive realloc 0 40 1
drive realloc 0 56 1
check "realloc zeroes what it adds" gives 16 count 0 56 0
drive realloc 0 40 1
drive write 0 "$(measure usable_size 0)" 0x12
reports "and moves the redzone" 'pool_alloc: subject: redzone overwritten' drive free 0

drive reset
drive forget 0-1000
drive alloc 0-999 64
check "after all that, objects are distinct" gives 0 aliases 0-999
drive free 0-999
check "and the pool ends empty" ends_empty

drive alloc 0-29 40
drive zalloc 30-36 1000
drive cache_alloc 37-38
drive free 0-9
cat "$POOLS/subject/owners"
check "owners counts one call site" owns slot_alloc 20 800
check "and another" owns slot_zalloc 7 7000
check "and one in a named cache" owns slot_cache_alloc 2 10002
check "and no more" [ "$(wc -l <"$POOLS/subject/owners")" = 4 ]

# test_leak_destroy
reports "a leak is reported at destroy" 'pool_alloc: subject: leak' drive destroy
check "with one call site" grep -qE ' 20 .*slot_alloc\+' /tmp/report
check "and the other" grep -qE ' 7 .*slot_zalloc\+' /tmp/report
check "and the cache, by name" grep -q 'leak: 2 objects of cache thing' /tmp/report
drive fill 10-29 40
drive free 10-38

# test_kfree_rcu, test_kfree_rcu_wq_destroy
drive create subject
drive alloc 0-9 64
drive free_rcu 0-9
check "a deferred free is no leak" drive destroy

drive create subject
drive alloc 0 64
drive free 0
drive write 0 8 0x78
late_fault 'write after free' destroy
unload
