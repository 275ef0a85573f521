# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --icount
#
# A callback that often finds its lock busy costs a caller that may sleep no failure.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

load
step busy_trylock 20000
unload
