# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.1 6.12 6.12-rt 7.3 debug rt-lockdep
# guest: --module tests/probes
#
# pool_alloc_nolock() and pool_free_nolock() from real NMIs and hard interrupts.

insmod pool_alloc.ko
for nmi in 1 0; do
	for checking in 0 1; do
		check "nmi=$nmi checking=$checking" insmod probe_nolock.ko nmi=$nmi checking=$checking
		rmmod probe_nolock
	done
done
check "some NMIs came with interrupts off" logged ' [1-9][0-9]* NMIs came while'
rmmod pool_alloc
