# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.1 + 5.10 7.3
# guest: --module tests/driver --file tests/driver
#
# A cgroup at memory.max shrinks the caches that are charged to it, and no others.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

# cache_in CGROUP SUBJECT: 40 MiB, in a pool that is named after the cgroup.
cache_in() {
	enter "$1"
	step "$2" create "$1" 0 $POOL_ACCOUNT
	step "$2" grow 1024 40960
	step "$2" evict_pile_on_demand
	enter .
}

hog_in() {
	sh -c 'echo $$ >"$1/cgroup.procs"; exec dd if=/dev/zero of=/dev/null bs=40M count=1' \
		- "$CGROUPS/$1" 2>/dev/null
}

mount_cgroups memory
mkdir $CGROUPS/tight $CGROUPS/roomy
put 64M $CGROUPS/tight/memory.max
load
cache_in tight @0
cache_in roomy @1
whole=$(pool_stat roomy in_use)

check "a process gets 40 MiB of its cgroup's 64, beside a cache of 40" hog_in tight
check "nothing was killed" [ "$(oom_kills)" = 0 ]
check "that cache shrank to $(pool_kib tight held) KiB" holds_at_most tight $((24 * 1024))
check "a cache in another cgroup is whole" [ "$(pool_stat roomy in_use)" = "$whole" ]
unload
