# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: + debug i386
# guest: --module examples/kvcache --module tests/careless
# guest: --append kunit.enable=1 --append kunit.autorun=1
#
# Clients' own KUnit suites: the example's passes, and a report fails the case that caused it.

insmod pool_alloc.ko debug=1
insmod kvcache_test.ko
check "the example's suite passes" logged '# kvcache: pass:3 fail:0 skip:0'

expect 'not ok [0-9]+ (- )?(leaks|overflows|frees_twice|careless)' insmod careless.ko
for case in leaks overflows overflows_and_frees_later frees_twice; do
	check "a case that $case fails" logged "not ok [0-9]+ (- )?$case\$"
done
check "and a careful one after them passes" logged '# careless: pass:1 fail:4'
rmmod careless kvcache_test pool_alloc
