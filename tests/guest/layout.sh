# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 5.10
# guest: --module tests/layout
#
# A client that inlined another layout never runs. Debian's 7.3 has no MODVERSIONS to stop it.

insmod pool_alloc.ko
check "a client of this layout loads" insmod same_layout.ko
check "and runs" logged 'same_layout is running'
check "a client of another layout does not load" refuses insmod other_layout.ko
check "the kernel names the symbol" logged 'other_layout: Unknown symbol pool_[a-z_]+_v0'
check "it never ran" refuses logged 'other_layout is running'
