# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --cpus 16
#
# What many CPUs have cached never fails an atomic caller, while little of the limit is live.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

load
step bursts_in_turn 1048576
step bursts_in_turn 8388608
unload
