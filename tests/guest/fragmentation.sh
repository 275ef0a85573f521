# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.1 7.3 arm64-64k
# guest: --module tests/scenarios --file tests/scenarios/steps.sh
#
# One in twenty of a million objects survives, and churn then drains the sparse pages.

# shellcheck source=tests/scenarios/steps.sh
. /steps.sh

# column NAME: of the row for 64 bytes in the subject's classes.
column() {
	awk -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		$at["size"] == 64 { print $at[name] }' "$POOLS/subject/classes"
}

check_table() {
	step trim
	cat "$POOLS/subject/classes"
	check 'classes counts the survivors' test "$(column live)" = 50000
	check 'and the rest of their pages as pinned' \
		test "$(column pinned)" = $(($(pool_stat subject held) - 50000 * 64))
}

load
step create
step fill 1000000
step thin 50000
check_table
sparse=$(pool_kib subject held)
check "3,125 KiB of survivors pin $sparse KiB" test "$sparse" -gt 50000

step churn 60
check_table
check "churn brought that down to $(pool_kib subject held) KiB" holds_at_most subject $((sparse / 4))
unload
