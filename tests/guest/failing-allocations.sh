# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: + debug
# guest: --module tests/driver --file tests/driver
# guest: --icount
#
# Each slab and page allocation fails in turn: in module load, pool_create and first use.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

for attribute in failslab/ignore-gfp-wait failslab/verbose fail_page_alloc/ignore-gfp-wait \
	fail_page_alloc/ignore-gfp-highmem fail_page_alloc/min-order fail_page_alloc/verbose; do
	put 0 /sys/kernel/debug/$attribute
done

# Spares the kernel's own bookkeeping: a slab cache's sysfs files alone take hundreds.
choose_caches() {
	local cache

	for cache in /sys/kernel/slab/*; do
		case ${cache##*/} in
		kernfs_* | kmemleak_* | debug_objects_cache | radix_tree_node) ;;
		*) put 1 "$cache/failslab" ;;
		esac
	done
}

choose_caches
put 1 /sys/kernel/debug/failslab/cache-filter
insmod /fail_load.ko
outcome=/sys/module/fail_load/parameters
nth=0 refusals=0
while [ $nth = 0 ] || grep -q Y $outcome/fired; do
	nth=$((nth + 1))
	put $nth $outcome/nth
	# Whether or not insmod tries again by itself, a second load must work.
	insmod /pool_alloc.ko 2>/dev/null || insmod /pool_alloc.ko
	case $(cat $outcome/result) in
	0) ;;
	-12) refusals=$((refusals + 1)) ;;
	*) fail "allocation $nth gave error $(cat $outcome/result), not -ENOMEM" ;;
	esac
	rmmod pool_alloc
	[ ! -e "$POOLS" ] || fail "allocation $nth left $POOLS behind"
done
check "module load: $((nth - 1)) allocations failed in turn, $refusals of them with an error" \
	test $refusals -gt 0

load
choose_caches
step fail_each_allocation
check 'no pool is left in debugfs' test "$(wc -l <"$POOLS/pools")" = 2
unload
check 'kmemleak finds nothing' kmemleak_is_silent
