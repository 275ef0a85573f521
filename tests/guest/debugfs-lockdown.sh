# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Under lockdown the controls work, in sysfs and by their paths in debugfs.
# kernels: 6.12 + 5.10 6.1 7.3
# guest: --module tests/driver --file tests/driver

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

# Lockdown refuses unsigned modules, so they come first.
load
mount -t securityfs security /sys/kernel/security
put integrity /sys/kernel/security/lockdown

for root in "$CONTROLS" "$POOLS"; do
	echo "In $root"
	step create subject 1048576
	check "lockdown is in force" says 'not permitted' cat "$POOLS/subject/fail_nth"
	check "the limit can be read" [ "$(cat "$root/subject/limit")" = 1048576 ]
	check "and set" put 4M "$root/subject/limit"
	check "which gives room" drive grow 1024 3072
	check "a soft limit can be set" put 2M "$root/subject/soft_limit"
	check "and read" [ "$(cat "$root/subject/soft_limit")" = 2097152 ]
	check "stats can be read" stat_is soft_limit 2097152
	step free_all
	check "the pool can be trimmed" put 1 "$root/subject/trim"
	check "by $(cat "$root/subject/trim") bytes" [ "$(cat "$root/subject/trim")" -gt 0 ]
	check "to nothing" stat_is held 0
	step destroy
done
unload
