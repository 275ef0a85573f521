# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10 6.1 debug
# guest: --module tests/driver --file tests/driver
# guest: --memory 256 --append rcupdate.rcu_expedited=1
#
# A callback creates and destroys other pools, in ordinary reclaim and just before an OOM kill.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

# A deadlock may leave no memory to run this script in, so the kernel is the one to report it.
if [ -e /proc/sys/kernel/hung_task_panic ]; then
	put 1 /proc/sys/kernel/hung_task_panic
	put 20 /proc/sys/kernel/hung_task_timeout_secs
	put 2 /proc/sys/kernel/hung_task_check_interval_secs
fi

load
step tenants_create 8
check "a run of the shrinkers ends" shrink
step tenants_destroy

available=$(meminfo MemAvailable)
step tenants_create $((available / 2 / 1024))
check "another allocator gets the tenants' memory" demand $((available * 2 / 3))
end_demand
step tenants_destroy

check "new tenants push out old ones" drive tenants_create $((available * 3 / 2 / 1024))
step tenants_destroy

step tenants_create 16
step tenants_hold_back
check "a process that wants twice the RAM ends" \
	expect "$OOM_REPORT" refuses hog "$(of_ram 200)"
check "at the hands of the OOM killer" [ "$(oom_kills)" = 1 ]
step tenants_destroy
unload
