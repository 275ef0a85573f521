# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 5.10
# guest: --module tests/driver --file tests/driver
#
# kfree.sh, for a kernel whose kfree() is a BUG() for any single page that is not slab's.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
move_to 0

SMALL=64
LARGE=16384

is_killed() {
	! (drive "$@")
}

fill_pool() {
	drive create subject
	drive alloc 0-199 $SMALL
	drive alloc 200-203 $LARGE
	drive fill 0-199 $SMALL 0x11
	drive fill 200-203 $LARGE 0x11
}

check_objects() {
	# Had the pages been freed, these would land on them.
	drive hoard_pages 0 8192
	drive release_pages
	drive zalloc 1000-1999 $SMALL
	check "small objects are intact" gives $((200 * SMALL)) count 0-199 $SMALL 0x11
	check "large objects are intact" gives $((4 * LARGE)) count 200-203 $LARGE 0x11
	drive free 0-203,1000-1999
}

load
for verb in kfree kfree_rcu; do
	fill_pool
	drive $verb 201
	# The kernel says nothing when the deferred free happens, so this allows it ample time.
	[ $verb = kfree ] || sleep 3
	drive fill 201 16 0x11
	check_objects
	reports "$verb of a large object: the pool reports it as the pages go back" \
		'pool_alloc: subject: passed to kfree' drive trim
	check "the pool ends empty" ends_empty
	drive destroy
done

# The death leaves the driver's file in use, so the modules stay loaded.
put 0 /proc/sys/kernel/panic_on_oops
fill_pool
reports "kfree of a small object kills the caller" 'BUG at mm/slub.c|invalid opcode' \
	is_killed kfree_new $SMALL
check_objects
check "and that object stays live" stat_is in_use $SMALL
