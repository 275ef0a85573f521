# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: + debug
# guest: --module tests/driver --file tests/driver --append kasan_multi_shot
#
# Generic KASAN sees into a pool. The names in comments are the slab cases of the kernel's
# kasan_test that each part mirrors; docs/sanitizers.md has the comparison.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
# One CPU, so that a free and the next allocation meet in the same cache.
move_to 0

LARGE=8202

out_of_bounds() {
	reports "out of bounds: $*" 'BUG: KASAN: slab-out-of-bounds in slot_' drive "$@"
}

use_after_free() {
	reports "use after free: $*" 'BUG: KASAN: (slab-)?use-after-free in slot_' drive "$@"
}

# misuse FAULT VERB...: what slab leaves to KASAN, the pool reports itself.
misuse() {
	local fault="$1"
	shift

	reports "$fault: $*" "pool_alloc: subject: $fault" drive "$@"
}

# ends_at SLOT SIZE: every byte can be used, and the next cannot.
ends_at() {
	drive fill "$1" "$2" 1
	out_of_bounds write "$1" "$2"
}

load
drive create subject

# kmalloc_oob_right, kmalloc_big_oob_right, kmalloc_large_oob_right, kmem_cache_oob
for size in 1 8 13 64 115 128 200 1000 4095 4096 7936 $LARGE 16384; do
	drive alloc 0-2 "$size"
	ends_at 1 "$size"
	drive free 0-2
done
drive alloc_64 0
ends_at 0 64
drive free 0
drive zalloc 0 115
ends_at 0 115
out_of_bounds write 0 120
out_of_bounds read 0 128

# ksize_unpoisons_memory: what the pool calls usable, KASAN allows, and no more.
ends_at 0 "$(measure usable_size 0)"
drive free 0

# kmalloc_oob_left
for size in 15 64 4096 16384; do
	drive alloc 0-2 $size
	out_of_bounds read 1 -1
	drive free 0-2
done

# kasan_memchr, kasan_atomics
drive zalloc 0 120
reports "out of bounds: memchr" 'BUG: KASAN: slab-out-of-bounds in memchr' drive memchr 0 121 1
out_of_bounds atomic_inc 0 120
drive free 0

# krealloc_more_oob, krealloc_less_oob, krealloc_large_more_oob, krealloc_large_less_oob
for sizes in 201:235 235:201 17:23 23:17 8393:8427 8427:8393 100:$LARGE $LARGE:100; do
	drive alloc 0 "${sizes%:*}"
	drive realloc 0 "${sizes#*:}"
	ends_at 0 "${sizes#*:}"
	drive free 0
done

# kmalloc_uaf, kmalloc_large_uaf
for size in 10 4096 $LARGE; do
	drive alloc 0 "$size"
	drive free 0
	use_after_free read 0 0
	use_after_free write 0 $((size - 1))
done

# kmalloc_uaf2: the block is not handed out again at once.
drive alloc 0 43
drive free 0
drive alloc 1-100 43
use_after_free read 0 40
drive free 1-100
drive alloc 1-100 43
use_after_free read 0 40
drive free 1-100

# krealloc_uaf, ksize_uaf
drive alloc 0 201
drive free 0
reports "realloc of a freed object fails" 'pool_alloc: subject: double free' refuses drive realloc 0 235
use_after_free read 0 0

# rcu_uaf, kmem_cache_rcu_uaf
drive alloc 0 200
drive fill 0 200 7
check "a reader may use an object until the grace period" gives 7 free_rcu_and_read 0 100
within 30 stat_is in_use 0
use_after_free read 0 100

# kmem_cache_double_free, kmalloc_double_kzfree
for size in 200 $LARGE; do
	drive alloc 0-1 "$size"
	drive free 0-1
	misuse 'double free' free 0
done
drive alloc 0 16
drive free_sensitive 0
misuse 'double free' free_sensitive 0

# kmem_cache_invalid_free, kmalloc_large_invalid_free
for size in 200 $LARGE; do
	drive alloc 0 "$size"
	misuse 'interior pointer' free 0 1
	drive fill 0 "$size"
	drive free 0
done

# kmem_cache_bulk
drive alloc_bulk 0 200
drive fill 0-7 200
ends_at 3 200
drive free_bulk 0
use_after_free read 3 0

# kmem_cache_oob, and the rest of the above, in named caches
for size in 200 $LARGE; do
	drive cache thing "$size"
	drive cache_alloc 0-2
	ends_at 1 "$size"
	drive cache_free 0-2
	use_after_free read 1 $((size - 1))
done
misuse 'double free' cache_free 0
drive cache thing 100 64
drive cache_alloc_bulk 0
out_of_bounds read 3 -1
ends_at 3 "$(measure usable_size 3)"
misuse 'interior pointer' cache_free 0 8
drive free_bulk 0

# kmem_cache_destroy with a live object, which stays guarded
drive cache_alloc 0
misuse 'leak: cache thing' end_cache
drive fill 0 100 1
drive free 0
use_after_free read 0 0

# mempool_*_oob_right. With fail_nth, an object comes from the reserve.
for size in 123 $LARGE; do
	drive reserve_create 0 4 "$size"
	put 1 "$POOLS/subject/fail_nth"
	drive reserve_alloc 0
	ends_at 0 "$size"
	drive reserve_free 0
done

# mempool_*_uaf, mempool_*_double_free: only while the reserve is full.
drive reserve_alloc 0
drive reserve_free 0
use_after_free read 0 0
misuse 'double free' reserve_free 0
drive destroy

# What slab has no counterpart for.
drive create subject
drive alloc 0 64
drive reset
use_after_free read 0 0
check "the pool is sound" ends_empty
unload
