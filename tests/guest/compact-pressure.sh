# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --memory 256
#
# The system needs 8 MiB of a randomly read cache of 128. With compact, most of it survives.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

CACHE_KIB=131072
ROUNDS=3

load
total=0
for _ in $(seq $ROUNDS); do
	step table_create 1
	step table_push $CACHE_KIB
	step table_read
	check "the cache is whole" [ "$(pool_kib table in_use)" = $CACHE_KIB ]

	check "another allocator gets 8 MiB more than is available" \
		demand $(($(meminfo MemAvailable) + 8192))
	# kswapd goes on until its high watermark.
	sleep 2
	check "the pool gave pages, and holds $(pool_kib table held) KiB" \
		holds_at_most table $((CACHE_KIB - 4096))
	left=$(pool_kib table in_use)
	check "$left of $CACHE_KIB KiB survive" [ "$left" -ge $((CACHE_KIB * 80 / 100)) ]
	total=$((total + left))
	end_demand
	step table_destroy
done
# It needs one or two compactions, of a 16th each.
check "eviction ends with the shortage" [ $total -ge $((ROUNDS * CACHE_KIB * 85 / 100)) ]
unload
