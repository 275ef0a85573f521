# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 5.10 6.1
# guest: --module tests/driver --file tests/driver
# guest: --icount
#
# An idle pool causes no wake-ups. This guest's clock skips idle time, so minutes are free.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

settles() {
	trace_background
	sleep 30
	check "$1: at most $2 KiB are left after 30 s" holds_at_most subject "$2"
	check 'the trace saw the decay' test "$(background_runs 000)" -gt 0
	sleep 30
	trace_background
	sleep 600
	check 'nothing runs in ten more minutes' test "$(background_runs 000)" = 0
}

load
step create subject
step use_widely
settles 'no live object' 256

fill_with 64 4096
step use_widely
settles '4 MiB of live objects' $((4096 + 256))

# Nothing but the fast path, after a long sleep, has to be noticed too.
step free_all
settles 'those freed as well' 256
unload
