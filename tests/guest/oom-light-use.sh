# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --icount --memory 192
#
# Pools in light use always have a page to give, and take it straight back. That must not hold off
# the OOM killer. The clock counts instructions, so the host's speed plays no part.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

# The kernel settles on its clock a few seconds after boot.
sleep 5
load
step trickle_start
expect "$OOM_REPORT" refuses hog "$(of_ram 200)" 2
check "the OOM killer ends a process that wants twice the RAM" [ "$(oom_kills)" = 1 ]
step trickle_stop
unload
