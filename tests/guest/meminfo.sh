# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.1 + 5.10 7.3
# guest: --module tests/driver --file tests/driver
# guest: --memory 256
#
# An operator can see where the memory went: in /proc/meminfo, and in the OOM report.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

# moved KEY LOW HIGH: how far that line has risen, in percent of the bulk.
moved() {
	local percent

	put 1 /proc/sys/vm/stat_refresh
	percent=$((($(meminfo "$1") - $(field /tmp/before "$1:")) * 100 / bulk))
	echo "$1 has moved by $percent% of $bulk KiB"
	[ $percent -ge "$2" ] && [ $percent -le "$3" ]
}

# Pages on the kernel's per-CPU lists count as neither free nor used.
put 1000 /proc/sys/vm/percpu_pagelist_*fraction
load
bulk=$(of_ram 40)
put 1 /proc/sys/vm/stat_refresh
cat /proc/meminfo >/tmp/before

for size in 1024 65536; do
	step create subject
	fill_with $size "$bulk"
	check "live objects of $size bytes count as SUnreclaim" moved SUnreclaim 95 110
	check "and are not available" moved MemAvailable -115 -85
	step free_all
	check "once freed, they are" moved MemAvailable -20 15
	step destroy
	for key in SUnreclaim KReclaimable; do
		check "after destroy, $key is back" moved $key -3 3
	done
	check "and so is MemAvailable" moved MemAvailable -15 15
done

# Neither the oldest pool nor the newest.
for number in $(seq 40); do
	step "@$number" create "small$number"
	step "@$number" grow 1024 16
	[ "$number" != 20 ] || step create the_largest
done
fill_with 1024 "$bulk"
reports "the OOM killer runs" "$OOM_REPORT" refuses hog "$(of_ram 100)"
check "its report names the largest pool" grep the_largest /tmp/report
unload
