# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --append init_on_alloc=1 --append init_on_free=0 --append kfence.sample_interval=0
#
# With init_on_alloc, every object is handed out zeroed.

# shellcheck source=tests/driver/init.sh
. /driver/init.sh

behaves some zero
