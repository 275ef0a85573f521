# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 5.10 6.1
# guest: --module tests/driver --file tests/driver
# guest: --memory 768 --append memmap=256M$256M
#
# An address in a hole of the direct map has no struct page. It is a foreign pointer like any other.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

load
drive create subject
check "the direct map has a hole" drive point_into_hole 0
for free in 'free 0' 'free_sized 0 64' 'free_sensitive 0' 'free_bulk 0'; do
	reports "$free reports it" 'pool_alloc: foreign pointer' drive "$free"
done
reports "it has no usable size" 'pool_alloc: foreign pointer' gives 0 usable_size 0
unload
