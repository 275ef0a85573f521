# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 6.12
# guest: --module bench/module --file bench/guest-lib.sh --icount --cpus 2 --nodes 2
# guest: --append init_on_alloc=0
# The fast paths, and the ordinary configurations that must stay on them.

# shellcheck source=bench/guest-lib.sh
. /guest-lib.sh

load
check_clock

# Each factor is a tenth or more under today's, which leaves room for kernel updates.
beats headline/pair-64 2.9 2.8
beats headline/pair-1024 2.9 2.8
beats headline/batch-64x256 2.8 2.7
beats headline/churn-8..128x1024 2.4 2.4
beats size/pair-variable-200 2.6 2.6
beats softirq/pair-64 2.9 2.8
beats softirq/batch-64x10000 3.8 3.7
beats gfp/variable-pair-64 2.6 2.5
beats call/zalloc-64 3.1 1.7
beats call/function-pointer-64 1.8 1.8
beats bulk/64x16 1.9 1.9
beats bulk/64x256 3.2 3.2

# kmalloc keeps the local slabs that it had, so for a pair its node is not full.
beats node/full-pair-64 0.7 0.7
beats node/full-batch-64x10000 1.1 1.1
beats node/remote-free-64x1000 1.2 1.2
check "frees on another node take under 3 shared locks per 100" \
	holds 'pool_locks < 3 && named_locks < 3'

join_cgroup
beats account/pair-64 6 6
beats account/batch-64x256 6 6
unload

load debug=1
run headline/pair-64
check "a pool that is off its fast path fails this test" holds 'slub < pool && slub < named'
unload
