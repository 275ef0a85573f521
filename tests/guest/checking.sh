# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 7.3
# guest: --module tests/probes --file tests/probes/probe.sh
#
# debug=1 on a stock kernel names each fault, and who allocated and freed the object.
# The names in comments are the cases of the kernel's slub_kunit that each part mirrors.

# shellcheck source=tests/probes/probe.sh
. /probe.sh

# fault NAME VERB...
fault() {
	local name="$1"
	shift

	reports "$name: $*" "pool_alloc: probe: $name" probe "$@"
	check "it says who allocated" in_report allocated probe_alloc
}

# late_fault NAME VERB...: of an object that was freed.
late_fault() {
	fault "$@"
	check "it says who freed" in_report freed probe_free
}

# owns FUNCTION OBJECTS BYTES
owns() {
	grep -qE "^ *$2 +$3 +$1\+" "$POOLS/probe/owners"
}

insmod pool_alloc.ko debug=1
insmod probe.ko

for size in 18 64 4096 10000; do
	probe alloc 0-9 $size
	probe free 0-9
	late_fault 'double free' free 3

	probe alloc 0 $size
	fault 'interior pointer' free 0 8
	fault 'wrong size' free_sized 0 $(($(measure usable_size 0) + 1))
	probe reset

	# test_clobber_zone, test_kmalloc_redzone_access
	probe alloc 0 $size
	probe write 0 $size 0x12
	fault 'redzone overwritten' free 0

	# test_first_word, test_next_pointer, test_clobber_50th_byte
	for offset in 0 $((size - 1)); do
		probe alloc 0 $size
		probe free 0
		probe write 0 $offset 0x78
		late_fault 'write after free' trim
	done
	probe reset
done

# test_clobber_redzone_free
probe alloc 0 64
probe free 0
probe write 0 64 0xab
late_fault '(redzone overwritten|write after free)' trim

reuse() {
	for _ in $(seq 10); do
		probe alloc 1-1000 64
		probe free 1-1000
	done
}
probe alloc 0 64
probe free 0
probe write 0 50 0x9a
reports "a write after free is found by the time of reuse" 'pool_alloc: probe: write after free' reuse

probe kmalloc 0 64
probe vmalloc 1 64
reports "a pointer from kmalloc" 'pool_alloc: foreign pointer' probe free 0
reports "a pointer from vmalloc" 'pool_alloc: foreign pointer' probe free 1
probe kfree 0
probe vfree 1

# test_krealloc_redzone_zeroing
probe alloc 0 48
probe fill 0 48 0xff
probe realloc 0 40 1
probe realloc 0 56 1
check "realloc zeroes what it adds" gives 16 count 0 56 0
probe realloc 0 40 1
probe write 0 "$(measure usable_size 0)" 0x12
reports "and moves the redzone" 'pool_alloc: probe: redzone overwritten' probe free 0

probe reset
probe forget 0-1000
probe alloc 0-999 64
check "after all that, objects are distinct" gives 0 aliases 0-999
probe free 0-999
check "and the pool ends empty" ends_empty

probe alloc 0-29 40
probe zalloc 30-36 1000
probe free 0-9
cat "$POOLS/probe/owners"
check "owners counts one call site" owns probe_alloc 20 800
check "and another" owns probe_zalloc 7 7000
check "and no more" [ "$(wc -l <"$POOLS/probe/owners")" = 3 ]

# test_leak_destroy
reports "a leak is reported at destroy" 'pool_alloc: probe: leak' probe destroy
check "with one call site" grep -qE ' 20 .*probe_alloc\+' /tmp/report
check "and the other" grep -qE ' 7 .*probe_zalloc\+' /tmp/report
probe fill 10-29 40
probe free 10-36
rmmod probe

# test_kfree_rcu, test_kfree_rcu_wq_destroy
insmod probe.ko
probe alloc 0-9 64
probe free_rcu 0-9
check "a deferred free is no leak" rmmod probe

insmod probe.ko
probe alloc 0 64
probe free 0
probe write 0 8 0x78
late_fault 'write after free' destroy
rmmod probe
rmmod pool_alloc
