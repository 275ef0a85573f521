# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --memory 256
#
# A limit-only table keeps every entry through shortages that empty the cache beside it.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

TABLE_KIB=24576

# The cache shows that the shortage was real.
add_cache() {
	enter tight
	step create cache 0 $POOL_ACCOUNT
	fill_with 1024 $TABLE_KIB
	step evict_pile_on_demand
	enter .
}

check_outcome() {
	check "the cache beside the table was emptied" [ "$(pool_stat cache in_use)" = 0 ]
	check "the table is whole" [ "$(pool_kib table in_use)" = $TABLE_KIB ]
	check "its callback never ran" [ "$(pool_stat table reclaim_calls)" = 0 ]
	check "nothing was killed" [ "$(oom_kills)" = 0 ]
	step destroy
}

mount_cgroups memory
mkdir $CGROUPS/tight
put 64M $CGROUPS/tight/memory.max
load
enter tight
step table_create_limit_only $((32 * 1048576))
enter .
step table_push $TABLE_KIB

add_cache
enter tight
check "a process gets 30 MiB of the cgroup's 64" hog 30720
enter .
check_outcome

add_cache
check "another allocator gets more than is free" demand $(($(meminfo MemFree) + 8192))
end_demand
check_outcome

step table_push $TABLE_KIB
check "at its own limit the table does evict" [ "$(pool_stat table reclaim_calls)" -gt 0 ]
unload
