# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash source=/dev/null
# The module works on a kernel booted with debugfs=off.
# kernels: 6.12
# guest: --module tests/puppet --file tests/puppet/puppet.sh --append debugfs=off

. /puppet.sh

insmod pool_alloc.ko
insmod puppet.ko
check "there is no debugfs" refuses grep -q debugfs /proc/mounts
check "a pool can be created" puppet create 0 1048576 0 twin
check "and another of that name" puppet create 1 0 0 twin
check "it serves allocations" puppet alloc 0 64 10000
check "up to its limit" refuses puppet alloc 0 64 10000
puppet evict 0
check "and past it with a callback" puppet alloc 0 64 100000
check "the modules unload" rmmod puppet pool_alloc
