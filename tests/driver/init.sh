# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# init_on_alloc and init_on_free mean for a pool what they mean for slab.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
# One CPU, so that a free and the next allocation meet in the same cache.
move_to 0

SECRET=0xa5

# secrets SLOTS SIZE: prints "none" or "some".
secrets() {
	if [ "$(measure count "$1" "$2" $SECRET)" = 0 ]; then echo none; else echo some; fi
}

# contents SLOTS COUNT SIZE: prints "zero", or what secrets does.
contents() {
	if [ "$(measure count "$1" "$3" 0)" = $(($2 * $3)) ]; then echo zero; else secrets "$1" "$3"; fi
}

# observe ALLOC FREE SIZE: prints what is left of a secret after the free, and on reuse.
observe() {
	# Every other object stays, so that the freed ones' pages do too.
	drive "$1" 0-511 "$3"
	drive fill 0-511 "$3" $SECRET
	drive "$2" 0-511:1/2
	printf '%s ' "$(secrets 0-511:1/2 "$3")"
	drive "$1" 0-511:1/2 "$3"
	contents 0-511:1/2 256 "$3"
	drive "$2" 0-511
}

# left_by VERB...: prints what that way of freeing slots 0-7 leaves of their secrets.
left_by() {
	drive alloc 0-15 200
	drive fill 0-15 200 $SECRET
	drive copy 0-7 100
	drive "$@"
	# Finishes a deferred free. Other objects keep these pages from the kernel's own wipe.
	[ "${1%% *}" != free_rcu ] || drive trim
	secrets 100-107 200
	drive reset
}

# after_reuse FREE SIZE ALLOC NEW_SIZE: prints what new objects hold, in pages that had secrets.
# One in 64 stays, so some blocks pass through their runs' free lists, and other runs empty.
after_reuse() {
	drive alloc 0-2047 "$2"
	drive fill 0-2047 "$2" $SECRET
	drive "$1" 0-1023:63/64,1024-2047
	drive alloc 2048-3071 "$2"
	drive "$3" 3072-4095 "$4"
	echo "$(contents 2048-3071 1024 "$2") $(contents 3072-4095 1024 "$4")"
	drive reset
}

# behaves AFTER_FREE ON_REUSE
behaves() {
	load
	drive create subject
	for size in 16 24 64 200 4096 16384; do
		check "slab, $size bytes: $*" [ "$(observe kmalloc kfree $size)" = "$*" ]
		check "pool, $size bytes: $*" [ "$(observe alloc free $size)" = "$*" ]
	done
	check "a constant size: $*" [ "$(observe alloc_64 free 64)" = "$*" ]
	check "pool_zalloc: $1 zero" [ "$(observe zalloc free 200)" = "$1 zero" ]
	for size in 24 264 4200; do
		drive cache thing $size
		check "a cache, $size bytes: $*" [ "$(observe cache_alloc cache_free $size)" = "$*" ]
	done
	drive cache thing 200
	check "its objects, through pool_free: $*" [ "$(observe cache_alloc free 200)" = "$*" ]
	check "pool_cache_zalloc: $1 zero" [ "$(observe cache_zalloc cache_free 200)" = "$1 zero" ]
	[ "$2" = some ] || for free in free free_nolock; do
		check "after $free, pages that go to another class hold nothing" \
			[ "$(after_reuse $free 64 alloc 40)" = 'zero zero' ]
		check "nor those that go to a cache" \
			[ "$(after_reuse $free 512 cache_alloc 200)" = 'zero zero' ]
	done
	for free in 'free_sized 0-7 200' 'free_bulk 0' 'free_rcu 0-7' 'realloc 0-7 1000'; do
		check "$free: $1" [ "$(left_by "$free")" = "$1" ]
	done
	check "pool_free_sensitive: none" [ "$(left_by free_sensitive 0-7)" = none ]
	[ "$1" = some ] || check "pool_reset: none" [ "$(left_by reset)" = none ]

	drive alloc 0-7 200
	drive fill 0-7 200 $SECRET
	drive free 0-7
	drive alloc_bulk 0 200
	check "pool_alloc_bulk: $2" [ "$(contents 0-7 8 200)" = "$2" ]

	drive cache_alloc_bulk 0
	drive fill 0-7 200 $SECRET
	drive free_bulk 0
	drive cache_alloc_bulk 0
	check "pool_cache_alloc_bulk: $2" [ "$(contents 0-7 8 200)" = "$2" ]
}
