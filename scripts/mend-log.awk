# SPDX-License-Identifier: GPL-2.0
# Gives each message of a console log once, and whole.
#
# In newer kernels a warning can take the console over in the middle of a line. The kernel then
# prints a notice, and that line again.

$0 == "** replaying previous printk message **" { replayed = 1; next }

{
	if (NR > 1 && !(replayed && index($0, held) == 1))
		print held
	held = $0
	replayed = 0
}

END { print held }
