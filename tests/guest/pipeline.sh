# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10
# guest: --module tests/driver --file tests/driver
#
# One CPU allocates and another frees: --env OBJECTS=N, by default 100 million.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
load
step pipeline "${OBJECTS:-100000000}"
unload
