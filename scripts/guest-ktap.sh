# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Turns a guest's output into KTAP. The script's checks and the modules' are numbered here,
# where they meet. How many there will be is not known, and kunit.py takes no plan at the
# end, so the plan is of one test, the guest, with the checks as its subtests.

# ktap_checks NAME: a filter.
ktap_checks() {
	local line number=0

	printf '%s\n' 'KTAP version 1' '1..1' '  KTAP version 1' "  # Subtest: $1"
	while IFS= read -r line; do
		# In a result, "#" would start a directive.
		case $line in
		'ok: '*)	line=${line#ok: } line="ok $((++number)) ${line//#/_}" ;;
		'FAIL: '*)	line=${line#FAIL: } line="not ok $((++number)) ${line//#/_}" ;;
		*)		line="# $line" ;;
		esac
		printf '  %s\n' "$line"
	done
}

# ktap_verdict NAME STATUS
ktap_verdict() {
	(($2 == 0)) || printf 'not '
	echo "ok 1 $1"
}
