# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The module works on a kernel booted with debugfs=off.
# kernels: 6.12 + 5.10
# guest: --module tests/driver --file tests/driver --append debugfs=off

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

load
check "there is no debugfs" refuses grep -q debugfs /proc/mounts
check "a pool can be created" drive create twin 1048576
check "and another of that name" drive @1 create twin
check "it serves allocations" drive grow 64 10000
check "up to its limit" refuses drive grow 64 10000
check "sysfs has the first's limit" [ "$(cat "$CONTROLS/twin/limit")" = 1048576 ]
check "and the second's" [ "$(cat "$CONTROLS/twin-2/limit")" = 0 ]
put 2M "$CONTROLS/twin/limit"
check "a limit that is raised there gives room" drive grow 64 10000
drive evict_pile_on_demand
check "a callback makes more" drive grow 64 100000
check "the modules unload" unload
