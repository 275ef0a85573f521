# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12-rt + 5.10 6.1 7.3 debug rt-lockdep
# guest: --module tests/driver --file tests/driver
# guest: --memory 384
#
# An allocation that finds no room ends, whatever callbacks and other CPUs do.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
load

step callbacks_at_limit
step callbacks_in_background
step callbacks_without_memory

step limit_with_remote_cache
put -1 /proc/sys/kernel/sched_rt_runtime_us
# From 6.12, a server of its own keeps ordinary tasks from starving.
for runtime in /sys/kernel/debug/sched/*_server/cpu1/runtime; do
	[ ! -e "$runtime" ] || put 0 "$runtime"
done
step limit_with_spinning_cpu
unload
