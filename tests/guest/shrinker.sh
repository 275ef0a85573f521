# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.1 + 5.10 6.12 7.3
# guest: --module tests/driver --file tests/driver
# guest: --icount --memory 256
#
# What the kernel sees of idle memory. The clock counts instructions, so that on a slow
# host idle decay does not get there first. A reset leaves all pages idle, as frees do not.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

# Or kswapd would go on for reasons of its own, long after the demand is met.
put 1000 /proc/sys/vm/percpu_pagelist_*fraction
put 0 /proc/sys/vm/watermark_boost_factor
load

echo 'Releasable pages count as available, and pinned ones do not'
step create subject
before=$(meminfo MemAvailable) bulk=$(of_ram 50)
# unavailable_within LOW HIGH: what MemAvailable has lost, in percent of the bulk.
unavailable_within() {
	put 1 /proc/sys/vm/stat_refresh
	lost=$(((before - $(meminfo MemAvailable)) * 100 / bulk))
	echo "MemAvailable is down by $lost% of $bulk KiB; the pool holds $(pool_kib subject held) KiB"
	[ $lost -ge "$1" ] && [ $lost -le "$2" ]
}
fill_with 256 "$bulk"
check 'live objects are not available' unavailable_within 85 115
step thin $((bulk * 2))
check 'nor are the holes between them' unavailable_within 85 115
step reset
check 'idle pages are' unavailable_within -15 20
step destroy
put 1 /proc/sys/vm/stat_refresh
check 'a destroyed pool counts for nothing' grep -qx 'nr_kernel_misc_reclaimable 0' /proc/vmstat

echo 'The shrinker takes in proportion to the pressure, and reports what it took'
step create subject
fill_with 256 "$bulk"
step reset
idle=$(pool_kib subject held)
demand "$(meminfo MemFree)"
left=$(pool_kib subject held)
check "a little pressure took $((idle - left)) of $idle idle KiB" \
	test "$left" -lt "$idle" -a "$left" -gt $((idle / 3))
end_demand
fill_with 256 "$bulk"
step reset
step shrink_with_credit
step destroy
unload
