# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12
# guest: --module tests/driver --file tests/driver
# guest: --memory 512
#
# RAM is half free, but in small pieces. A large request that fails does not cost the cache.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

load
step fragment_ram
for compacts in 0 1; do
	echo "A cache with compacts=$compacts"
	step table_create $compacts
	step table_push 32768
	step table_read
	check "$(meminfo MemFree) KiB are free" [ "$(meminfo MemFree)" -ge "$(of_ram 50)" ]
	step table_ask_in_vain 1
	step table_ask_in_vain 0
	# The requests woke kswapd, which runs the shrinkers too.
	sleep 2
	check "$(pool_kib table in_use) of 32768 KiB are left" \
		[ "$(pool_kib table in_use)" -ge $((32768 * 95 / 100)) ]
	step table_destroy
done
unload
