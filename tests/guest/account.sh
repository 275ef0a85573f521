# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 5.10 7.3 + 6.1 6.12
# guest: --module tests/driver --file tests/driver
#
# POOL_ACCOUNT charges a pool's pages to the cgroup that created it.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
# One CPU, so that a free and the next allocation meet in the same cache.
move_to 0

MIB=1048576

# create_in CGROUP [FLAGS]: the script itself ends up in "user".
create_in() {
	mkdir -p "$CGROUPS/$1"
	enter "$1"
	drive create subject 0 "${2:-$POOL_ACCOUNT}"
	enter user
}

# charged CGROUP MIB: to within the kernel's per-CPU batches and the cgroup's own processes.
charged() {
	local difference=$(($(cat "$CGROUPS/$1/memory.current") - $2 * MIB))

	[ ${difference#-} -lt $((2 * MIB)) ]
}

# event CGROUP NAME
event() {
	field "$CGROUPS/$1/memory.events" "$2"
}

no_dying_cgroups() {
	grep -qx 'nr_dying_descendants 0' $CGROUPS/parent/cgroup.stat
}

mount_cgroups memory
mkdir $CGROUPS/user $CGROUPS/parent
put +memory $CGROUPS/parent/cgroup.subtree_control
load

create_in owner 0
drive alloc 0-8191 2048
check "a pool without the flag charges nobody" charged owner 0
check "not its user either" charged user 0
drive free 0-8191
drive destroy

create_in owner
drive alloc 0-8191 2048
check "small objects are charged to the creator" charged owner 16
drive alloc 8192-8319 65536
check "and large ones" charged owner 24
drive alloc_atomic 8320-10367 4096
check "and atomic ones" charged owner 32
check "the cgroup that allocates pays nothing" charged user 0
drive free 0-8191
drive trim
check "a trim takes the charge off" charged owner 16
drive free 8192-10367
drive destroy
check "and so does destroy" charged owner 0

create_in owner
if [ "$KERNEL" = 5.10 ]; then
	reports "with softirqs off, the log says what this kernel cannot do" \
		'subject: this kernel cannot charge' drive alloc_bh 0-2047 4096
	check "once" [ "$(grep -c 'cannot charge' /tmp/report)" = 1 ]
	check "and those pages are not charged" charged owner 0
else
	drive alloc_bh 0-2047 4096
	check "pages taken with softirqs off are charged" charged owner 8
fi
drive alloc 2048-4095 4096
drive free 0-4095
drive destroy
check "a mix of those and others leaves no charge" charged owner 0

create_in owner
drive cache thing 2048
drive cache_alloc 0-2047
check "a named cache's objects are charged to the pool's creator" charged owner 4
drive cache_alloc_accounted 2048-4095
drive alloc_accounted 4096-6143 2048
check "and with GFP_KERNEL_ACCOUNT, once" charged owner 12
check "still not to the cgroup that allocates" charged user 0
drive cache_free 0-4095
drive end_cache
drive trim
check "a cache's charge goes with it" charged owner 4
drive free 4096-6143

drive @1 create unaccounted
drive @1 cache thing 2048
drive @1 cache_alloc 0
drive @1 cache_free 0
reports "meanwhile a pool without the flag refuses it" 'unaccounted: refused: __GFP_ACCOUNT' \
	refuses drive @1 cache_alloc_accounted 0
drive @1 destroy
drive destroy
drive forget 0-6143

# At memory.max, with a process in the cgroup for the OOM killer to find.
create_in limited
put 8M $CGROUPS/limited/memory.max
sleep 1000 &
victim=$!
put $victim $CGROUPS/limited/cgroup.procs
drive evict_on_demand
check "a cache pushes 32 MiB through 8" drive alloc 0-16383 2048
check "its callback made the room" [ "$(pool_stat subject reclaim_calls)" -gt 0 ]
check "the pool stayed under memory.max" [ "$(pool_stat subject held)" -le $((8 * MIB)) ]
drive reset
drive forget 0-16383
check "large objects too" drive alloc 0-511 65536
check "nothing was killed" [ "$(event limited oom_kill)" = 0 ]
drive reset
drive destroy

create_in limited
fill_limited() {
	refuses drive alloc 0-16383 2048
}
reports "with no callback, the cgroup's OOM killer runs" 'invoked oom-killer' fill_limited
check "it kills in the creator's cgroup" [ "$(event limited oom_kill)" = 1 ]
check "the process is gone" refuses wait $victim
check "then the allocation fails" stat_is failures_nomem 1
check "at memory.max" charged limited 8
drive reset
check "and the pool works again" drive alloc 0-99 2048
drive free 0-99
drive destroy

create_in parent/removed
drive alloc 0-4095 2048
check "the cgroup can be removed under the pool" rmdir $CGROUPS/parent/removed
check "its parent keeps the charge" charged parent 8
drive alloc 4096-8191 2048
check "and takes new ones" charged parent 16
drive free 0-8191
drive destroy
check "until the pool goes" charged parent 0
unload
check "nothing pins the dead cgroup" within 30 no_dying_cgroups
