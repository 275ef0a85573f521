# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 5.10 6.12
# guest: --module tests/torture --file tests/guest/torture.sh --icount
# guest: --append preempt=full --append init_on_alloc=0 --append rcupdate.rcu_expedited=1
#
# The torture on one CPU whose clock counts instructions. Otherwise QEMU interrupts only at
# the end of a basic block; here it can between any two instructions, and does so far more
# often. A second of DURATION is a billion instructions.

DURATION=${DURATION:-1}
OPTIONS=${OPTIONS:-gap_us=10 round_ms=100}
# shellcheck source=tests/guest/torture.sh
. /torture.sh
