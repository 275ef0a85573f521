# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 5.10 6.1 6.12-rt 7.3 + 6.12 debug kcsan rt-lockdep arm64 arm64-64k i386
# guest: --module tests/torture --cpus 4 --nodes 2
# guest: --append preempt=full --append init_on_alloc=0 --append rcupdate.rcu_expedited=1
#
# Runs tests/torture, and meanwhile does what an administrator could do through debugfs.
#
#   --env DURATION=SECS   default 15; a long run needs a --timeout to match
#   --env SEED=N          default: a new one
#   --env OPTIONS=WORDS   further parameters for the torture module

DURATION=${DURATION:-15}

# Any of these files may vanish at any moment, as its pool is destroyed.
administer() {
	local round=0 limit file

	while [ ! -e /tmp/done ]; do
		for limit in 256K 4M 64K 1M 2m 700000; do
			for file in "$POOLS"/torture-moving*/limit; do
				put $limit "$file" && round=$((round + 1))
			done
			usleep 100000
		done
		cat "$POOLS"/pools "$POOLS"/*/stats "$POOLS"/*/classes "$POOLS"/*/caches \
			"$POOLS"/*/owners >/dev/null || :
		put 1 "$POOLS"/torture-plain/trim || :
	done 2>/dev/null
	echo $round >/tmp/limit-changes
}

# Says where a run that hangs is stuck.
watchdog() {
	sleep $((DURATION + 330))
	for task in /proc/[0-9]*; do
		grep -qE 'torture|insmod|[+]pool' "$task/comm" && cat "$task/comm" "$task/stack"
	done
	cat "$POOLS/pools"
}

# The others may lack NUMA, and torture-exact.sh has one CPU.
if [ "$KERNEL" = 7.3 ] && [ "$(nproc)" -gt 1 ]; then
	check 'two nodes have CPUs and memory' \
		[ "$(cd /sys/devices/system/node && cat has_cpu has_memory | xargs)" = '0-1 0-1' ]
fi
put 4 /proc/sys/vm/drop_caches # from now on, without a line in the log
insmod /pool_alloc.ko
administer &
administrator=$!
watchdog >/dev/console 2>&1 &
watcher=$!
# With more busy CPUs than the host has cores, each IPI would wait for the host's scheduler.
insmod /pool_torture.ko nap_ms=$((($(nproc) - 1) * 20)) duration="$DURATION" ${OPTIONS:+"$OPTIONS"} \
	seed="${SEED:-$(($(od -An -N4 -tu4 /dev/urandom)))}" || :
touch /tmp/done
wait $administrator
kill $watcher 2>/dev/null || :

check 'the torture passed' grep -q Y /sys/module/pool_torture/parameters/passed
check "a limit changed $(cat /tmp/limit-changes) times" test "$(cat /tmp/limit-changes)" -gt 0
# The reports of survivors excuse their WARNING, so another report could hide beside them.
check 'no misuse was reported' refuses logged \
	'pool_alloc: .*(double free|pointer|redzone|after free|corrupted|wrong (size|cache)|refused|kfree)'
rmmod pool_torture pool_alloc
