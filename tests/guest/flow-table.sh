# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --icount
#
# A table with atomic inserts, whose callback evicts through RCU, stays full at its limit.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
POOL_RECLAIM_ATOMIC=1

load
echo 'A callback that can run in the insert'
step flow_table $POOL_RECLAIM_ATOMIC
echo 'A callback that runs only in the background'
step flow_table 0
unload
