# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.1 + 5.10 debug
# guest: --module tests/driver --file tests/driver
# guest: --append rcupdate.rcu_expedited=1
#
# Pools and modules go away at awkward moments, and leave nothing behind.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

callback_is_running() {
	grep -q 1 $PARAMETERS/callbacks_running
}

# vanish COMMAND...: the command ends the subject pool, in the middle of everything.
vanish() {
	step create subject
	step grow 64 10000
	step add_slow_callback
	exec 3<"$POOLS/subject/stats" 4<"$POOLS/subject/classes" 5<>"$POOLS/subject/limit" \
		6>"$POOLS/subject/trim"
	dd bs=1 count=1 <&4 >/dev/null 2>&1
	while cat "$POOLS/subject/classes" "$POOLS/pools"; do :; done >/dev/null 2>&1 &
	while [ -e "$POOLS/subject" ]; do shrink; done &
	check 'a callback is running' within 20 callback_is_running
	"$@"
	wait
	check "after '$*', its open files give errors" refuses sh -c \
		'cat <&3 || cat <&4 || cat <&5 || echo 1M >&5 || echo 1 >&6'
	exec 3<&- 4<&- 5<&- 6>&-
}

cycle() {
	local round

	for round in $(seq "$1"); do
		load
		step use_default_pool "$round"
		step create subject
		step grow 64 1000
		unload
	done
}

lost_under() {
	lost=$(($(unbooked_kib) - before))
	[ $lost -lt "$1" ]
}

# leaks_under KIB COMMAND...: some memory comes back only after a grace period.
leaks_under() {
	local bound="$1"
	shift

	before=$(unbooked_kib)
	"$@"
	within 20 lost_under "$bound"
	echo "'$*' cost $lost KiB of pages"
	[ "$lost" -lt "$bound" ]
}

load
vanish step destroy
vanish rmmod pool_driver
exec 3<"$POOLS/default/stats"
check 'an open file keeps pool_alloc loaded' refuses rmmod pool_alloc
exec 3<&-
insmod /pool_driver.ko

if [ -e $KMEMLEAK ]; then
	# Slab and per-CPU memory. Here the sanitizers' own pages would swamp a count.
	step many_pools 200
	unload
	cycle 10
	check 'kmemleak finds nothing' kmemleak_is_silent
	exit
fi

# Each bound is at most half of what a leak of one page each time would cost.
step create subject
before=$(unbooked_kib)
fill_with 4096 400
check 'the gauge sees 100 pages' refuses lost_under 200
step destroy
step many_pools 100
check '1,000 pools leak no pages' leaks_under 1000 step many_pools 1000
check 'none is left in debugfs' test "$(wc -l <"$POOLS/pools")" = 2
unload
cycle 3
check '100 loads and unloads leak no pages' leaks_under 200 cycle 100
