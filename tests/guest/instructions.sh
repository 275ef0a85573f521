# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 6.12
# guest: --module bench/module --icount --append init_on_alloc=0
# Counts the instructions of the fast paths, and of SLUB's in the same boot. The guest's
# clock ticks once per instruction, so the host's speed and load play no part.

BENCH=/sys/kernel/debug/pool_bench

# load POOL_PARAMETER...
load() {
	insmod pool_alloc.ko "$@"
	insmod pool_bench.ko rounds=5 sample_us=100
}

# holds ROW CONDITION: in awk, with pool, floor, and slub, the better of the two rivals.
holds() {
	local figures

	put "$1" $BENCH/run || fail "$1 did not run"
	figures=$(cat $BENCH/result)
	echo "$1 $figures"
	awk "BEGIN {
		$(echo "$figures" | tr ' ' ';')
		slub = !kmalloc || cache && cache < kmalloc ? cache : kmalloc
		exit !(pool > 0 && ($2))
	}"
}

# beats ROW FACTOR
beats() {
	holds "$1" "slub >= $2 * pool"
}

# The kernel settles on its clock a few seconds after boot.
sleep 5
load
check "the clock counts instructions" \
	holds headline/pair-64 'floor > 2 && floor < 20 && (floor + 0.05) % 1 < 0.25'

# Each factor is about a tenth under today's, which leaves room for kernel updates.
while read -r row factor; do
	check "$row takes 1/$factor of SLUB's instructions or less" beats "$row" "$factor"
done <<EOF
headline/pair-64 3.2
headline/pair-1024 3.2
headline/batch-64x256 2.8
headline/churn-8..128x1024 2.6
size/pair-variable-200 2.7
softirq/pair-64 3.0
softirq/batch-64x10000 4.0
call/zalloc-64 3.3
call/function-pointer-64 1.8
bulk/64x16 2.1
bulk/64x256 3.6
EOF
rmmod pool_bench pool_alloc

load debug=1
check "a pool that is off its fast path fails this test" refuses beats headline/pair-64 1
rmmod pool_bench pool_alloc
