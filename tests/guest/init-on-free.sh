# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --append init_on_alloc=0 --append init_on_free=1 --append kfence.sample_interval=0
#
# With init_on_free, an object is wiped as it is freed, and so handed out zeroed.

# shellcheck source=tests/driver/init.sh
. /driver/init.sh

behaves none zero

drive alloc 0-511 64
drive fill 0-511 64 "$SECRET"
drive free 0
reports "an interior pointer is reported" 'interior pointer' drive free 1 8
check "and wipes nothing" [ "$(measure count 1-511 64 "$SECRET")" = $((511 * 64)) ]
