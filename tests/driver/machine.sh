# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What tests do to the rest of the guest's kernel, and read from it. driver.sh brings this in.

CGROUPS=/sys/fs/cgroup
TRACING=/sys/kernel/tracing
KMEMLEAK=/sys/kernel/debug/kmemleak

# move_to CPU: where the following commands run.
move_to() {
	taskset -p $((1 << $1)) $$ >/dev/null
}

# as_nobody COMMAND
as_nobody() {
	mkdir -p /etc
	printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/:/bin/sh >/etc/passwd
	su nobody -c "$*"
}

# of_ram PERCENT: in KiB.
of_ram() {
	echo $(($(meminfo MemTotal) * $1 / 100))
}

# demand KIB [MOUNT_OPTION]: another allocator takes that much, and keeps it until end_demand.
demand() {
	mkdir -p /demand
	mount -t tmpfs -o "size=100%${2:+,$2}" demand /demand
	fallocate -l $(($1 * 1024)) /demand/file
}

end_demand() {
	umount /demand
}

# hog KIB [SECONDS]: a process uses that much, and is the OOM killer's first choice.
hog() {
	put 1 /proc/sys/vm/overcommit_memory
	timeout -s KILL "${2:-600}" sh -c "echo 1000 >/proc/self/oom_score_adj
		exec dd if=/dev/zero of=/dev/null bs=$1k count=1"
}

# The victim's last allocation may fail aloud.
# shellcheck disable=SC2034
OOM_REPORT='invoked oom-killer|page allocation failure'

oom_kills() {
	field /proc/vmstat oom_kill
}

# mount_cgroups CONTROLLER
mount_cgroups() {
	mount -t cgroup2 cgroup $CGROUPS
	put "+$1" $CGROUPS/cgroup.subtree_control
}

# enter CGROUP: moves the script there.
enter() {
	put $$ "$CGROUPS/$1/cgroup.procs"
}

# Runs the shrinkers until they have little left.
shrink() {
	put 2 /proc/sys/vm/drop_caches
}

# In KiB: memory that is not free, and that is neither in a slab nor booked to another use.
# A pool's is such, though meminfo counts it as Slab. kmemleak, on the debug kernel, covers slab
# and per-CPU memory.
unbooked_kib() {
	shrink
	put 1 /proc/sys/vm/stat_refresh
	awk -v page="$(awk '/^KernelPageSize/ { print $2; exit }' /proc/self/smaps)" '
		$1 == "MemTotal:" { kib += $2 }
		$1 ~ /^(MemFree|Percpu|Cached|AnonPages|PageTables|VmallocUsed):/ { kib -= $2 }
		$1 == "count:" { kib -= $2 * page }
		$7 == ":" && $13 == "slabdata" { kib -= $6 * $15 * page }
		END { print kib }' /proc/slabinfo /proc/meminfo /proc/zoneinfo
}

mount_tracing() {
	[ -e $TRACING/trace ] || mount -t tracefs trace $TRACING
}

# Starts a new trace of the work items and timers that run.
trace_background() {
	mount_tracing
	put 'workqueue_execute_start timer_expire_entry hrtimer_expire_entry' $TRACING/set_event
	put 4096 $TRACING/buffer_size_kb
	: >$TRACING/trace
}

# background_runs CPU_REGEX: how many of those were pool_alloc's.
background_runs() {
	grep -cE "\[$1\].*\[pool_alloc\]" $TRACING/trace || :
}

# kmemleak_scan TIMES: an object is reported once it is five seconds old and two scans found it
# unreferenced and unchanged. One that hangs from a leaked object takes a third.
kmemleak_scan() {
	sleep 5
	for _ in $(seq "$1"); do
		put scan $KMEMLEAK
	done
}

kmemleak_is_silent() {
	kmemleak_scan 3
	! grep . $KMEMLEAK
}

put 4 /proc/sys/vm/drop_caches # from now on, without a line in the log
