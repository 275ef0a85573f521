# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --append init_on_alloc=0 --append init_on_free=0 --append kfence.sample_interval=0
#
# Without init_on_alloc and init_on_free, memory is left as it was.

# shellcheck source=tests/driver/init.sh
. /driver/init.sh

behaves some some
