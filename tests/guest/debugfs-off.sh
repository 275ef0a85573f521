# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The module works on a kernel booted with debugfs=off.
# kernels: 6.12
# guest: --module tests/driver --file tests/driver --append debugfs=off

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

load
check "there is no debugfs" refuses grep -q debugfs /proc/mounts
check "a pool can be created" drive create twin 1048576
check "and another of that name" drive @1 create twin
check "it serves allocations" drive grow 64 10000
check "up to its limit" refuses drive grow 64 10000
drive evict_pile_on_demand
check "and past it with a callback" drive grow 64 100000
check "the modules unload" unload
