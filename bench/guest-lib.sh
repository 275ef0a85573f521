# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For the benchmark's guests, and for the tests that hold its rows to a count of instructions.
# Their guest's clock ticks once per instruction, so the host's speed and load play no part.

BENCH=/sys/kernel/debug/pool_bench

# load POOL_PARAMETER...
load() {
	insmod pool_alloc.ko "$@"
	insmod pool_bench.ko rounds=5 sample_us=100 may_fill_node=1
}

unload() {
	rmmod pool_bench pool_alloc
}

# Nothing is charged in the root cgroup.
join_cgroup() {
	mount -t cgroup2 cgroup /sys/fs/cgroup
	put +memory /sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/bench
	put $$ /sys/fs/cgroup/bench/cgroup.procs
}

# run ROW
run() {
	# With two CPUs, the clock would count the printing of the last lines.
	sleep 0.1
	put "$1" $BENCH/run || fail "$1 did not run"
	echo "$1 $(cat $BENCH/result)"
}

# holds CONDITION: in awk, with the last row's figures, and slub, the better of the two rivals.
holds() {
	awk "BEGIN {
		$(tr ' ' ';' <$BENCH/result)
		slub = !kmalloc || cache && cache < kmalloc ? cache : kmalloc
		exit !(pool > 0 && named > 0 && ($1))
	}"
}

check_clock() {
	# The kernel settles on its clock a few seconds after boot.
	sleep 5
	run headline/pair-64
	check "the clock counts instructions" \
		holds 'floor > 2 && floor < 20 && (floor + 0.05) % 1 < 0.25'
}

# beats ROW POOL_FACTOR NAMED_FACTOR
beats() {
	run "$1"
	check "$1 takes 1/$2 of SLUB's instructions or less" holds "slub >= $2 * pool"
	check "$1 takes 1/$3 or less in a named cache" holds "slub >= $3 * named"
}
