# SPDX-License-Identifier: GPL-2.0
# Judges a console log: it must hold the text in "signal", and no sign of trouble.
#
# A test that provokes a report puts it between "expect-begin: REGEX" and "expect-end".
# Some line in between must match REGEX. Trouble that matches is excused there, as is
# the WARNING that carries one of the module's own reports.

function complain(why) {
	print why
	failed = 1
}

BEGIN {
	trouble = "WARNING:|BUG[: ]|Oops|Kernel panic|UBSAN:|INFO: (task|rcu|trying|possible)|" \
		  "rcu: INFO|invoked oom-killer|page allocation failure|" \
		  "kmemleak: .*(suspected|disabled|Cannot)|not ok [0-9]"
}

# Of what a test prints, only a failed check counts, and nothing excuses that.
/\] guest\| +(FAIL: |not ok )/ { complain("a check failed:\n" $0) }
/\] guest\| / { next }
context > 0 { print; context-- }
index($0, signal) { signalled = 1 }

/expect-begin: / {
	expected = $0
	sub(/.*expect-begin: /, "", expected)
	seen = 0
	next
}

/expect-end/ {
	if (!seen)
		complain("the kernel did not report: " expected)
	expected = ""
}

expected != "" && $0 ~ expected { seen = 1; next }
expected != "" && /WARNING:.*pool_report/ { next }

$0 ~ trouble && !failed {
	complain("unexpected in the kernel's log:\n" previous "\n" $0)
	context = 45
}

{ previous = $0 }

END {
	if (!signalled)
		complain("no success signal")
	exit failed
}
