# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What a script that runs in a guest can count on. It runs in /, under "set -eu", and
# $KERNEL names its kernel.

POOLS=/sys/kernel/debug/pool_alloc
# shellcheck disable=SC2034
CONTROLS=/sys/kernel/pool_alloc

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

# says REGEX COMMAND...: the command fails, and prints something that matches.
says() {
	local regex="$1" output
	shift

	! output=$("$@" 2>&1) && echo "$output" | grep -qE -e "$regex"
}

# within SECONDS COMMAND...: waits for the command to succeed.
within() {
	local deadline=$(($(cut -d. -f1 /proc/uptime) + $1))
	shift

	until "$@"; do
		[ "$(cut -d. -f1 /proc/uptime)" -lt $deadline ] || return 1
		sleep 0.1
	done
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

# reports DESCRIPTION REGEX COMMAND...: the command makes the kernel report that.
# The report is kept for in_report.
reports() {
	local description="$1"
	shift

	dmesg -c >/dev/null
	expect "$@" || fail "$description: $*"
	dmesg | grep -v -e 'guest| ' -e expect-begin >/tmp/report || :
	check "$description" grep -qE "$1" /tmp/report
}

# in_report HEADING FUNCTION: the stack under that heading of the last report has the function.
in_report() {
	awk -v heading="$1" -v frame=" $2+0x" '
		tolower($0) ~ heading { inside = 1 }
		inside && index($0, frame) { found = 1 }
		!/\+0x/ && tolower($0) !~ heading { inside = 0 }
		END { exit !found }' /tmp/report
}

# field FILE KEY: the word after KEY.
field() {
	awk -v key="$2" '$1 == key { print $2 }' "$1"
}

# cell FILE ROW COLUMN: from a table, by the row's first word and the column's header.
cell() {
	awk -v row="$2" -v column="$3" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		NR > 1 && $1 == row && at[column] { print $at[column] }' "$1"
}

# pool_stat POOL KEY
pool_stat() {
	field "$POOLS/$1/stats" "$2"
}

# meminfo KEY: in KiB.
meminfo() {
	field /proc/meminfo "$1:"
}
