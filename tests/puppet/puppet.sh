# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The shell's side of puppet.ko, which lists the commands.

puppet() {
	printf '%s\n' "$*" >/sys/module/puppet/parameters/run
}

# cell FILE ROW COLUMN: from a table, by the row's first word and the column's header.
cell() {
	awk -v row="$2" -v column="$3" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		NR > 1 && $1 == row && at[column] { print $at[column] }' "$1"
}

# says REGEX COMMAND...: the command fails, and prints something that matches.
says() {
	local regex="$1" output
	shift

	! output=$("$@" 2>&1) && echo "$output" | grep -qE -e "$regex"
}
