# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --append isolcpus=1
#
# What an isolated CPU frees comes back to an atomic caller on another CPU.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

load
check "CPU 1 is isolated" [ "$(cat /sys/devices/system/cpu/isolated)" = 1 ]
step frees_on_isolated_cpu 65536
step frees_on_isolated_cpu 1048576
unload
