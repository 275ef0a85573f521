# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For guest scripts that drive the scenarios module.

PARAMETERS=/sys/module/scenarios/parameters
TRACING=/sys/kernel/tracing

load() {
	insmod /pool_alloc.ko
	insmod /scenarios.ko
}

unload() {
	rmmod scenarios pool_alloc
}

# step NAME [NUMBER]
step() {
	put "${2:-0}" "/sys/kernel/debug/scenarios/$1" || fail "step $*"
}

# fill_with SIZE KIB: adds that much to the subject pool, in objects of SIZE bytes.
fill_with() {
	put "$1" $PARAMETERS/size
	step fill $(($2 * 1024 / $1))
}

# move_to CPU: where the following steps run.
move_to() {
	taskset -p $((1 << $1)) $$ >/dev/null
}

# pool_kib POOL KEY
pool_kib() {
	echo $(($(pool_stat "$1" "$2") / 1024))
}

# of_ram PERCENT: in KiB.
of_ram() {
	echo $(($(meminfo MemTotal) * $1 / 100))
}

# demand KIB: another allocator takes that much, and keeps it until end_demand.
demand() {
	mkdir -p /demand
	mount -t tmpfs -o size=100% demand /demand
	fallocate -l $(($1 * 1024)) /demand/file
}

end_demand() {
	umount /demand
}

# Runs the shrinkers until they have little left.
shrink() {
	put 2 /proc/sys/vm/drop_caches
}

# within SECONDS COMMAND...: waits for the command to succeed.
within() {
	local deadline=$(($(cut -d. -f1 /proc/uptime) + $1))
	shift

	until "$@"; do
		[ "$(cut -d. -f1 /proc/uptime)" -lt $deadline ] || return 1
		sleep 0.2
	done
}

# holds_at_most POOL KIB
holds_at_most() {
	[ "$(pool_stat "$1" held)" -le $(($2 * 1024)) ]
}

# In KiB: memory that is not free, and that the kernel books to nobody. A pool's is such.
# kmemleak, on the debug kernel, covers slab and per-CPU memory.
unbooked_kib() {
	shrink
	put 1 /proc/sys/vm/stat_refresh
	awk -v page="$(awk '/^KernelPageSize/ { print $2; exit }' /proc/self/smaps)" '
		$1 == "MemTotal:" { kib += $2 }
		$1 ~ /^(MemFree|Slab|Percpu|Cached|AnonPages|PageTables|VmallocUsed):/ { kib -= $2 }
		$1 == "count:" { kib -= $2 * page }
		END { print kib }' /proc/meminfo /proc/zoneinfo
}

# Starts a new trace of the work items and timers that run.
trace_background() {
	[ -e $TRACING/trace ] || mount -t tracefs trace $TRACING
	put 'workqueue_execute_start timer_expire_entry hrtimer_expire_entry' $TRACING/set_event
	put 4096 $TRACING/buffer_size_kb
	: >$TRACING/trace
}

# background_runs CPU_REGEX: how many of those were pool_alloc's.
background_runs() {
	grep -cE "\[$1\].*\[pool_alloc\]" $TRACING/trace || :
}

# kmemleak reports an object once it is five seconds old, and two or three scans agree.
kmemleak_is_silent() {
	sleep 5
	put scan /sys/kernel/debug/kmemleak
	put scan /sys/kernel/debug/kmemleak
	put scan /sys/kernel/debug/kmemleak
	! grep . /sys/kernel/debug/kmemleak
}

put 4 /proc/sys/vm/drop_caches # from now on, without a line in the log
