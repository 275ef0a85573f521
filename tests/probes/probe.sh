# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For guest scripts that drive probe.ko.

PROBE=/sys/module/probe/parameters

# One CPU, so that a free and the next allocation meet in the same cache.
taskset -p 1 $$ >/dev/null

# probe VERB [SLOTS [A [B]]]: see probe.c.
probe() {
	echo "$*" >$PROBE/run
}

# measure VERB...: prints the command's result.
measure() {
	probe "$@"
	cat $PROBE/result
}

# gives RESULT VERB...
gives() {
	local wanted="$1" got
	shift

	probe "$@" || return
	read -r got <$PROBE/result
	[ "$got" = "$wanted" ] || fail "probe $* gave $got, not $wanted"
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

# eventually COMMAND...: succeeds within 30 s.
eventually() {
	for _ in $(seq 300); do
		! "$@" || return 0
		usleep 100000
	done
	return 1
}

# stat_is KEY VALUE
stat_is() {
	[ "$(pool_stat probe "$1")" = "$2" ]
}

# Nothing is live, and the pool gives back every page.
ends_empty() {
	probe trim
	stat_is in_use 0 && stat_is held 0
}
