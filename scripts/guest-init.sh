#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash source=/dev/null
# PID 1 of every guest.

/bin/busybox --install -s /bin
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t debugfs debug /sys/kernel/debug
. /env.sh

if [ "$GUEST_SHELL" ]; then
	sh -ec '. /lib.sh; . /script.sh'
	setsid cttyhack sh
else
	# Through the kernel's log, so that the two never mix within a line.
	{
		sh -euc '. /lib.sh; . /script.sh' 2>&1 && touch /tmp/.success
	} | while IFS= read -r line; do
		printf '<5>guest| %.900s\n' "$line" >/dev/kmsg
	done
	[ ! -e /tmp/.success ] || echo '<5>guest: success' >/dev/kmsg
fi
poweroff -f
