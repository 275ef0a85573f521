# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: + debug i386
# guest: --module examples/kvcache --module tests/careless --module tests/early
# guest: --append kunit.enable=1 --append kunit.autorun=1
#
# Clients' own KUnit suites: the example's passes, and a report fails the case that caused it.

insmod pool_alloc.ko debug=1
insmod kvcache_test.ko
check "the example's suite passes" logged '# kvcache: pass:3 fail:0 skip:0'

insmod early.ko
check "so does one beside an embedded allocator" logged '# early: pass:2 fail:0'
# That kernel is 6.1, which runs a module's suites before its init.
if [ "$KERNEL" = i386 ]; then
	check "which is told of its cache" logged 'cache early stays on slab: .* init has not run'
	check "and of its pool" logged "cannot create a pool before the module's init"
	exit
fi

expect 'not ok [0-9]+ (- )?(leaks|overflows|frees_twice|careless)' insmod careless.ko
for case in leaks overflows overflows_and_frees_later frees_twice; do
	check "a case that $case fails" logged "not ok [0-9]+ (- )?$case\$"
done
check "and a careful one after them passes" logged '# careless: pass:1 fail:4'
rmmod careless kvcache_test pool_alloc
