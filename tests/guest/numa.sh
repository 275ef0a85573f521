# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 5.10 7.3 + 6.1
# guest: --module tests/driver --file tests/driver
# guest: --cpus 3 --nodes 3
#
# Two nodes with memory, and a third with only a CPU.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
check 'there are three nodes' grep -qx 0-2 /sys/devices/system/node/online
load
for named in 0 1; do
	step numa_local_first $named
	step numa_remote_frees $named
	step numa_memoryless $named
done
step numa_limit
step numa_overflow
unload
