# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.1 6.12 7.3
# guest: --module tests/probes --file tests/probes/probe.sh
#
# kfree() or kfree_rcu() of a pool object is loud, and harms no neighbour.

# shellcheck source=tests/probes/probe.sh
. /probe.sh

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
	probe "$@"
	eventually logged 'WARNING:'
	sleep 1
}

reported_thrice() {
	[ "$(grep -c "$1" /tmp/report)" = 3 ]
}

insmod pool_alloc.ko
for verb in kfree kfree_rcu; do
	insmod probe.ko
	probe alloc 0-199 $SMALL
	probe alloc 200-203 $LARGE
	probe fill 0-199 $SMALL 0x11
	probe fill 200-203 $LARGE 0x11

	# The first object of one page, one inside another page, and a large one.
	first=$(slot_at 0 0)
	inner=$(slot_at 1024 130)
	reports "$verb: the kernel warns" 'WARNING:.*free_large_kmalloc' \
		give_to_slab $verb "$first,$inner,201"
	[ "$KERNEL" != 7.3 ] || check "and names each mistake" reported_thrice 'Not a kmalloc allocation'

	# kfree_rcu() may write to the rcu_head.
	probe fill "$first,$inner,201" 16 0x11

	# Had the pages been freed, these would land on them.
	probe hoard_pages 0 8192
	probe release_pages
	probe zalloc 1000-1999 $SMALL
	check "small objects are intact" gives $((200 * SMALL)) count 0-199 $SMALL 0x11
	check "large objects are intact" gives $((4 * LARGE)) count 200-203 $LARGE 0x11

	probe free 0-203,1000-1999
	if [ "$KERNEL" != 7.3 ]; then
		reports "the pool reports it as the pages go back" 'pool_alloc: probe: passed to kfree' \
			probe trim
		check "for each mistake" reported_thrice 'passed to kfree'
	fi
	check "the pool ends empty" ends_empty
	rmmod probe
done

insmod probe.ko
probe alloc 0 $SMALL
reports "one more kfree" 'WARNING:.*free_large_kmalloc' give_to_slab kfree 0
reports "the object stays live, and is a leak" 'pool_alloc: probe: leak' probe destroy
