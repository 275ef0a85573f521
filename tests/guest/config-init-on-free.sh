# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 6.12
# guest: --module bench/module --file bench/guest-lib.sh --icount --memory 256
# guest: --append init_on_alloc=0 --append init_on_free=1 --append clearcpuid=erms,fsrm
# Clearing each object as it is freed must not take a pool off its fast path.
# Without fast strings, clearing does not count an instruction for each byte.

# shellcheck source=bench/guest-lib.sh
. /guest-lib.sh

check "the kernel clears what is freed" logged 'heap free:on'
load debug=0
check_clock
# Each factor is a tenth under today's.
beats headline/pair-64 1.25 1.2
beats headline/pair-1024 1.05 1.0
beats headline/batch-64x256 1.25 1.15
unload
