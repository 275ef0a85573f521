# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 5.10 6.1 arm64-64k
# guest: --module tests/driver --file tests/driver
#
# One in twenty of a million objects survives, and churn then drains the sparse pages.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

CLASSES=$POOLS/subject/classes

check_table() {
	step trim
	cat "$CLASSES"
	check 'classes counts the survivors' test "$(cell "$CLASSES" 64 live)" = 50000
	check 'and the rest of their pages as pinned' \
		test "$(cell "$CLASSES" 64 pinned)" = $(($(pool_stat subject held) - 50000 * 64))
}

load
step create subject
step grow 64 1000000
step thin 50000
check_table
sparse=$(pool_kib subject held)
check "3,125 KiB of survivors pin $sparse KiB" test "$sparse" -gt 50000

step churn 64 60
check_table
check "churn brought that down to $(pool_kib subject held) KiB" holds_at_most subject $((sparse / 4))
unload
