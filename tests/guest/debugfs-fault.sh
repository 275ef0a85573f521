# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash source=/dev/null
# A pool's fault/ folder, on a kernel that has fault injection.
# kernels: debug
# guest: --module tests/puppet --file tests/puppet/puppet.sh

. /puppet.sh

insmod pool_alloc.ko
insmod puppet.ko
puppet create 0 0 0 faulty
puppet create 1 0 0 bystander
cd "$POOLS/faulty" || exit
check "no file is open to group or others" [ -z "$(find . -type f -perm +077)" ]

check "nothing fails at first" puppet alloc 0 64 100
puppet free 0
put 0 fault/verbose
put 3 fault/times
put 100 fault/probability
check "other pools are spared" puppet alloc 1 64 10
for time in 1 2 3; do
	check "allocation $time of 3 fails" refuses puppet alloc 0 64 1
done
check "and no more" puppet alloc 0 64 100
check "they are counted as injected" [ "$(pool_stat faulty failures_injected)" = 3 ]

cd /
rmmod puppet pool_alloc
