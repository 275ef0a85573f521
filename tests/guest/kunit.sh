# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The KUnit suites as a module, on the machines that UML is not.
# kernels: + debug kcsan rt-lockdep arm64 arm64-64k i386
# guest: --module kunit --append kunit.enable=1 --append kunit.autorun=1 --timeout 900

insmod pool_alloc.ko
# Emulation is slow, so the random runs are shorter than on UML.
insmod pool_alloc_kunit.ko steps=18000
check "the suites ran" logged "ok [0-9]+ ${SUITES:-pool_sgi_plain}"
dmesg | awk '/# Totals:/ { split($0, f, /(pass|fail|skip|total):/); p += f[2]; s += f[4] }
	     END { print p, "cases passed,", s, "skipped" }'
check "no case failed" refuses logged 'not ok'
rmmod pool_alloc_kunit pool_alloc
