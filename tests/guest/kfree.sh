# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.1 7.3 + 6.12
# guest: --module tests/driver --file tests/driver
#
# kfree() or kfree_rcu() of a pool object is loud, and harms no neighbour.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
# One CPU, so that a free and the next allocation meet in the same cache.
move_to 0

SMALL=64
LARGE=16384

# slot_at OFFSET FROM: prints the slot of a small object that lies that far into its page.
slot_at() {
	for slot in $(seq "$2" 199); do
		if [ "$(measure page_offset "$slot")" = "$1" ]; then
			echo "$slot"
			return
		fi
	done
	return 1
}

# A deferred free takes seconds to happen. The kernel warns of the first in its batch.
give_to_slab() {
	put 1 /sys/kernel/debug/clear_warn_once
	drive "$@"
	within 30 logged 'WARNING:'
	sleep 1
}

reported_thrice() {
	[ "$(grep -c "$1" /tmp/report)" = 3 ]
}

load
for verb in kfree kfree_rcu; do
	drive create subject
	drive alloc 0-199 $SMALL
	drive alloc 200-203 $LARGE
	drive fill 0-199 $SMALL 0x11
	drive fill 200-203 $LARGE 0x11

	# The first object of one page, one inside another page, and a large one.
	first=$(slot_at 0 0)
	inner=$(slot_at 1024 128)
	reports "$verb: the kernel warns" 'WARNING:.*free_large_kmalloc' \
		give_to_slab $verb "$first,$inner,201"
	[ "$KERNEL" != 7.3 ] || check "and names each mistake" reported_thrice 'Not a kmalloc allocation'

	# kfree_rcu() may write to the rcu_head.
	drive fill "$first,$inner,201" 16 0x11

	# Had the pages been freed, these would land on them.
	drive hoard_pages 0 8192
	drive release_pages
	drive zalloc 1000-1999 $SMALL
	check "small objects are intact" gives $((200 * SMALL)) count 0-199 $SMALL 0x11
	check "large objects are intact" gives $((4 * LARGE)) count 200-203 $LARGE 0x11

	drive free 0-203,1000-1999
	if [ "$KERNEL" != 7.3 ]; then
		reports "the pool reports it as the pages go back" 'pool_alloc: subject: passed to kfree' \
			drive trim
		check "for each mistake" reported_thrice 'passed to kfree'
	fi
	check "the pool ends empty" ends_empty
	drive destroy
done

drive create subject
drive alloc 0 $SMALL
reports "one more kfree" 'WARNING:.*free_large_kmalloc' give_to_slab kfree 0
reports "the object stays live, and is a leak" 'pool_alloc: subject: leak' drive destroy

# 6.1 and 6.12 take a run of several pages for a large kmalloc(), and say nothing.
if [ "$KERNEL" != 7.3 ]; then
	drive create subject
	drive alloc 1 $LARGE
	drive kfree 1
	reports "a large one is a leak too" 'pool_alloc: subject: leak' drive destroy
	check "and the pool names the cause" grep -q 'subject: passed to kfree' /tmp/report
fi
