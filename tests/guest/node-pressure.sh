# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 5.10 6.1
# guest: --module tests/driver --file tests/driver
# guest: --nodes 2
#
# Pressure on one node shrinks the caches on that node, and no others.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

# cache_on NODE: 48 MiB. CPU n is on node n.
cache_on() {
	move_to "$1"
	step "@$1" create "node$1"
	step "@$1" grow 1024 49152
	step "@$1" evict_pile_on_demand
	check "a cache lies on node $1" gives 49152 "@$1" count_on_node "$1"
}

free_kib_on() {
	put 1 /proc/sys/vm/stat_refresh
	awk '$3 == "MemFree:" { print $4 }' "/sys/devices/system/node/node$1/meminfo"
}

# Or node 0's kswapd might run for reasons of its own.
put 0 /proc/sys/vm/watermark_boost_factor
load
cache_on 0
cache_on 1
whole=$(pool_stat node0 in_use)

check "a job that is bound to node 1 gets more than is free there" \
	demand $(($(free_kib_on 1) + 28672)) mpol=bind:1
check "the cache there shrank to $(pool_kib node1 held) KiB" holds_at_most node1 $((40 * 1024))
check "node 0 has room to spare" [ "$(free_kib_on 0)" -gt 65536 ]
check "and its cache is whole" [ "$(pool_stat node0 in_use)" = "$whole" ]
end_demand
unload
