# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --icount --memory 256
#
# Nothing is killed while a callback that frees through RCU has plenty left.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

# Someone for the OOM killer to find, other than this script.
for _ in 1 2 3 4 5 6 7 8; do
	sleep 1000 >/dev/null 2>&1 &
	put 1000 /proc/$!/oom_score_adj
done

load
# The two together are half as much again as there is, so a third of the cache could stay.
share=$(($(meminfo MemAvailable) * 3 / 4))
# The first round, with plain frees, shows that.
for create in cache_create cache_create_rcu cache_create_rcu; do
	step $create 1
	step cache_push $share
	check "$create: another allocator gets $share KiB" demand $share
	check "nothing was killed; $(pool_kib cache in_use) KiB are left" [ "$(oom_kills)" = 0 ]
	check "the callback made the room" [ "$(pool_stat cache reclaim_calls)" -gt 0 ]
	end_demand
	step cache_destroy
done
unload
