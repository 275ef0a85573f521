# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# guest: --program pooltop
#
# For tests/builds: examples/shipped, as DKMS built it, in a guest that has no pool_alloc.ko.

issue() {
	put "$1" /sys/module/tickets/parameters/issue
}

check "it loads by itself" insmod tickets.ko
issue 1000
pooltop -d 0 -c tickets/tickets >/tmp/top
check "pooltop shows its cache" grep -qE '^ +64 +[0-9.]+K +1000 .* ticket$' /tmp/top
put 1M /sys/kernel/pool_alloc_tickets/tickets/limit
check "a limit stops it" refuses issue 100000
rmmod tickets
