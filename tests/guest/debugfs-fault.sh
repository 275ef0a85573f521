# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# A pool's fault/ folder, on a kernel that has fault injection.
# kernels: debug
# guest: --module tests/driver --file tests/driver

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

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

cd /
unload
