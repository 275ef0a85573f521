# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# guest: --module bench/module --timeout 900
# What bench/run runs in a guest. Takes $ROWS, $WITHIN, $PARAMETERS and $SETTLE_SECONDS.
# With $IN_CGROUP, it measures from a memory cgroup of its own.

# shellcheck source=bench/guest-lib.sh
. /guest-lib.sh

if [ "$KERNEL" = uml ]; then
	# The host maps a page at its first use, which costs more than any allocator.
	mount -t tmpfs -o size="$(($(meminfo MemFree) * 95 / 100))k" fill /tmp
	dd if=/dev/zero of=/tmp/fill bs=1M 2>/dev/null || true
	umount /tmp
fi
[ -z "${IN_CGROUP:-}" ] || join_cgroup
sleep "$SETTLE_SECONDS"

insmod pool_alloc.ko
# shellcheck disable=SC2086
insmod pool_bench.ko $PARAMETERS
/measure "$ROWS" /events/*
rmmod pool_bench pool_alloc
