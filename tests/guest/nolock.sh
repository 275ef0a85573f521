# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12-rt 7.3 + 5.10 6.1 6.12 debug rt-lockdep
# guest: --module tests/driver --file tests/driver
#
# pool_alloc_nolock() and pool_free_nolock() from real NMIs and hard interrupts.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

load
for context in nmi hardirq; do
	for flags in 0 $POOL_DEBUG; do
		check "from $context, with flags $flags" drive nolock_from_$context "$flags"
	done
done
check "some NMIs came with interrupts off" logged ' [1-9][0-9]* NMIs came while'
unload
