# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --icount --memory 640 --append init_on_alloc=0 --append preempt=voluntary
#
# No lock is held, and interrupts are not off, for a time that grows with the pool: the
# longest delay of a real-time task, in instructions, at 100,000 and 10 million objects.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

# phase NAME COMMAND...: uses only built-in commands, as a fork would be the longest delay.
phase() {
	local name="$1" wait
	shift

	put 0 $PARAMETERS/longest_wait
	"$@"
	read -r wait <$PARAMETERS/longest_wait
	echo "$name $wait" >>"/tmp/$objects"
}

read_tables() {
	local file

	for file in pools subject/stats subject/classes; do
		read -r _ <"$POOLS/$file"
	done
}

measure_delays() {
	objects=$1
	step create subject
	phase fill step grow 32 "$objects"
	phase stats step stats 32
	phase free-scattered step thin $((objects / 8))
	phase debugfs read_tables
	phase trim-sparse step trim
	phase refill step grow 32 $((objects / 8))
	phase free step free_all
	phase trim step trim

	# As many pages again, in fewer objects, for what works page by page.
	step grow 256 $((objects / 8))
	step reset
	phase shrink shrink
	step grow 256 $((objects / 8))
	phase reset step reset
	step grow 256 $((objects / 8))
	step reset
	phase destroy step destroy
}

# Keeps the page allocator's own batches, which it frees under a lock, short.
put 1000 /proc/sys/vm/percpu_pagelist_*fraction
load
sleep 5
shrink
step watch_latency

objects=control
phase control step hold_a_lock 1000000
check 'the gauge sees a lock held for a million instructions' \
	test "$(cut -d' ' -f2 /tmp/control)" -gt 900000

measure_delays 100000
measure_delays 10000000
unload

# The allowance is the gauge's resolution, and a tick that happens to fall in the same gap.
no_delay_doubled() {
	awk 'NR == FNR { small[$1] = $2; next }
		{ printf "%-15s %9d %9d\n", $1, small[$1], $2 }
		$2 > 2 * small[$1] + 100000 { grew = 1 }
		END { exit grew }' "$@"
}
check 'a hundred times the objects do not double any delay' no_delay_doubled /tmp/100000 /tmp/10000000
