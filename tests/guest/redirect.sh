# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 5.10 7.3 + 6.1 6.12 6.12-rt debug i386
# guest: --module tests/ported --nodes 2
#
# POOL_ALLOC_REDIRECT, on modules whose source knows only slab.

run() {
	put "$1" /sys/module/slab_user/parameters/run
}

kept() {
	cat /sys/module/slab_user/parameters/kept
}

live() {
	cell "$POOLS/slab_user/caches" thing live
}

# stays CACHE WHY
stays() {
	check "the log says that $1 stays on slab" logged "slab_user: cache $1 stays on slab: .*$2"
}

check "it needs pool_alloc.ko" refuses insmod slab_user.ko
insmod pool_alloc.ko

for debug in 0 1; do
	insmod slab_user.ko pool_debug=$debug
	run keep
	check "the objects are in a named cache of the module's pool" [ "$(live)" = 20000 ]
	run drop
	run frees
	put 1 "$CONTROLS/slab_user/trim"
	check "each kind of free has reached it" [ "$(live)" = 0 ]
	run caches
	check "no cache has left an object" [ "$(pool_stat slab_user in_use)" = 0 ]
	reports "a free to the wrong cache" 'slab_user: wrong cache' run mix
	rmmod slab_user
	check "the pool goes with the module" [ ! -e "$POOLS/slab_user" ]
done

insmod slab_user.ko
run caches
stays constructed constructor
stays typesafe SLAB_TYPESAFE_BY_RCU
stays copied usercopy
stays zoned 'DMA zone'
stays poisoned debugging
stays charged __GFP_ACCOUNT
[ ! -e /sys/devices/system/node/node1 ] || stays placed NUMA
! grep -q ' mem_cgroup_from_task' /proc/kallsyms || stays accounted SLAB_ACCOUNT
! grep -q ' kmem_cache_alloc_lru' /proc/kallsyms || stays listed list_lru
check "and of no other" refuses logged 'cache (thing|twin|a_name).* stays'

put 256K "$CONTROLS/slab_user/limit"
run keep
# With 32-bit pointers the objects are smaller, so more of them fit.
most=2600
[ "$KERNEL" != i386 ] || most=2800
check "a limit stops the module" [ "$(kept)" -lt $most ]
check "when the pool is nearly full" [ "$(kept)" -gt 1000 ]
check "and is kept" [ "$(pool_stat slab_user held)" -le 262144 ]
run leak
reports "a leak, at unload" 'slab_user: leak: cache thing destroyed with' rmmod slab_user

put 1 /sys/module/pool_alloc/parameters/debug
insmod slab_user.ko
[ "$KERNEL" = debug ] || {
	reports "with debug=1, an overflow" 'slab_user: redzone overwritten' run overflow
	check "it names the module's own function" grep -q 'allocated by .* at overflow_a_' /tmp/report
}
run keep
check "and so does the list of owners" grep -q '20000 .*keep_things' "$POOLS/slab_user/owners"
rmmod slab_user

check "an init that fails still does" says 'I/O error|Input/output' insmod slab_user.ko fail=1
check "and leaves no pool" [ ! -e "$POOLS/slab_user" ]

insmod no-init.ko
check "a module of one file, with no init, has a pool" [ -d "$POOLS/no_init" ]
check "and can be unloaded" rmmod no_init
insmod no_exit.ko
check "one with an init but no exit cannot" refuses rmmod no_exit
