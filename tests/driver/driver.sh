# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
# The shell's side of pool_driver.ko. driver.h describes the commands.

# shellcheck source=tests/driver/machine.sh
. /driver/machine.sh

PARAMETERS=/sys/module/pool_driver/parameters
POOL_DEBUG=1
POOL_ACCOUNT=2

# load [POOL_ALLOC_PARAMETER...]
# shellcheck disable=SC2120
load() {
	insmod /pool_alloc.ko "$@"
	insmod /pool_driver.ko
}

unload() {
	rmmod pool_driver pool_alloc
}

# drive COMMAND...: fails if the command does.
drive() {
	printf '%s\n' "$*" >/proc/pool_driver
}

# step COMMAND...: ends the test if the command fails, even where "set -e" does not apply.
step() {
	drive "$@" || fail "step $*"
}

# measure COMMAND...: prints the command's result.
measure() {
	drive "$@"
	cat $PARAMETERS/result
}

# gives RESULT COMMAND...
gives() {
	local wanted="$1" got
	shift

	drive "$@" || return
	read -r got <$PARAMETERS/result
	[ "$got" = "$wanted" ] || fail "$* gave $got, not $wanted"
}

# fill_with SIZE KIB: adds that much to the pile, in objects of SIZE bytes.
fill_with() {
	step grow "$1" $(($2 * 1024 / $1))
}

# pool_kib POOL KEY
pool_kib() {
	echo $(($(pool_stat "$1" "$2") / 1024))
}

# holds_at_most POOL KIB
holds_at_most() {
	[ "$(pool_stat "$1" held)" -le $(($2 * 1024)) ]
}

# stat_is KEY VALUE: of the pool called "subject".
stat_is() {
	[ "$(pool_stat subject "$1")" = "$2" ]
}

# Nothing is live, and the pool gives back every page.
ends_empty() {
	drive trim
	stat_is in_use 0 && stat_is held 0
}
