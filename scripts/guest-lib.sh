# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What a script that runs in a guest can count on. It runs in /, under "set -eu", and
# $KERNEL names its kernel.

POOLS=/sys/kernel/debug/pool_alloc

fail() {
	echo "FAIL: $*"
	exit 1
}

# check DESCRIPTION COMMAND...
check() {
	local description="$1"
	shift

	"$@" || fail "$description: $*"
	echo "ok: $description"
}

# refuses COMMAND...: succeeds when the command fails.
refuses() {
	! "$@" 2>/dev/null
}

# put VALUE FILE: a write as a command, for check, refuses and expect.
put() {
	echo "$1" >"$2"
}

# expect REGEX COMMAND...: the command must make the kernel log a line that matches.
expect() {
	local status=0

	echo "<5>expect-begin: $1" >/dev/kmsg
	shift
	"$@" || status=$?
	echo '<5>expect-end' >/dev/kmsg
	return $status
}

# logged REGEX: the kernel's log has such a line, not counting the script's own.
logged() {
	dmesg | grep -v -e 'guest| ' -e 'expect-begin' | grep -qE "$1"
}

# pool_stat POOL KEY
pool_stat() {
	awk -v key="$2" '$1 == key { print $2 }' "$POOLS/$1/stats"
}

# meminfo KEY: in KiB.
meminfo() {
	awk -v key="$1:" '$1 == key { print $2 }' /proc/meminfo
}
