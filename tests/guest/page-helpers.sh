# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.1 7.3 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --cpus 1
#
# Code that takes an object's page treats it as it does one from kmalloc.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

load
for size in 64 1664 4096 20000; do
	step send_then_reuse $size
done
for size in 1664 8192 12288 65536; do
	step copy_from_pages $size
done
unload
