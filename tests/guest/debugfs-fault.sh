# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# A pool's fault/ folder, on a kernel that has fault injection.
# kernels: + debug failslab
# guest: --module tests/driver --file tests/driver

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
# One CPU, so that a free and the next allocation meet in the same cache.
move_to 0

load
drive create faulty
drive @1 create bystander
cd "$POOLS/faulty" || exit
check "no file is open to group or others" [ -z "$(find . -type f -perm +077)" ]

check "nothing fails at first" drive grow 64 100
drive free_all
put 0 fault/verbose
put 3 fault/times
put 100 fault/probability
check "other pools are spared" drive @1 grow 64 10
for time in 1 2 3; do
	check "allocation $time of 3 fails" refuses drive grow 64 1
done
check "and no more" drive grow 64 100
check "they are counted as injected" [ "$(pool_stat faulty failures_injected)" = 3 ]

# Each cache is warm as the setting changes.
drive cache thing 64
drive cache_grow 100
drive free_all
put 0 fault/probability
put -1 fault/times
for round in 1 2; do
	check "with the probability cleared, nothing fails" drive grow 64 5
	check "nor in a named cache" drive cache_grow 5
	drive free_all
	put 100 fault/probability
	check "with it set, a size class fails" refuses drive grow 64 1
	check "and a named cache" refuses drive cache_grow 1
	check "and its bulk call" refuses drive cache_alloc_bulk 0
	put 0 fault/probability
	check "each is counted" [ "$(pool_stat faulty failures_injected)" = $((3 + 3 * round)) ]
done

check "a task's fail-nth reaches a size class" drive fail_for_task 0
check "and a named cache" drive fail_for_task 1

cd /
unload
