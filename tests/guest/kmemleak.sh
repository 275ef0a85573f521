# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: + debug
# guest: --module tests/driver --file tests/driver --memory 384
#
# kmemleak finds exactly the objects that were leaked. Each case has a size of its own.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
# One CPU, so that a free and the next allocation meet in the same cache.
move_to 0

FAIL_PAGES=/sys/kernel/debug/fail_page_alloc

# scan TIMES: lists the size of each leak.
scan() {
	kmemleak_scan "$1"
	awk '/^unreferenced object/ { size = $5 + 0 }
	     size && /\[(pool_driver|pool_alloc)\]/ { print size; size = 0 }' $KMEMLEAK >/tmp/leaks
}

# leaked DESCRIPTION COUNT SIZE
leaked() {
	check "$1" [ "$(grep -cx "$3" /tmp/leaks)" = "$2" ]
	sed -i "/^$3\$/d" /tmp/leaks
}

nothing_else() {
	sort -u /tmp/leaks | while read -r size; do
		grep -m 1 -A 14 "(size $size):" $KMEMLEAK
	done
	check "nothing else is reported" [ "$(sort -n /tmp/leaks | uniq -c)" = "" ]
}

# The kernel keeps stale pointers into pages that it has freed, and they would hide a leak
# from any allocator. Those pages are handed out first, from a per-CPU list for each order.
skip_recycled_pages() {
	for order in 3 2 1 0; do
		drive hoard_pages 0 $((3072 >> order)) $order
	done
}

# A stale pointer on a stack would hide a leak.
put stack=off $KMEMLEAK
load
drive create subject
skip_recycled_pages

# The kmalloc objects are large, since stale pointers in slab's sheaves can hide small ones.
# Not leaks: objects that were reset, freed or are referenced, and what they refer to.
drive alloc 0-99 40
drive alloc 100-101 12288
drive reset
drive alloc 0-999 48
drive alloc 1000-1003 20480
drive free 0-499,1000-1001
drive free_rcu 500-999,1002-1003
drive alloc_bulk 0 56
drive free_bulk 0
drive forget 0-1003
drive zalloc 0-99:1/2 40
drive adopt 0-99:1/2 32 9000
drive zalloc 100 16384
drive adopt 100 16376 9000
drive alloc 102 16
drive realloc 102 2000
drive adopt 102 1992 9000
drive cache freed 136
drive cache_alloc 200-299
drive cache_free 200-299
drive forget 200-299
drive end_cache
drive cache kept 5000
drive cache_zalloc 104
drive adopt 104 4992 9000

# Leaks. They lie where blocks of another size were, and a magazine still points there. The
# limit shortens the quarantine, so that freed blocks reach a magazine.
drive trim
put 512K "$POOLS/subject/limit"
drive alloc 3000-3119 704
drive free 3000-3119
drive forget 3000-3119
put 0 "$POOLS/subject/limit"
drive zalloc 1000-1299 64
drive zalloc 1300-1301 8192
drive zalloc 1302 96
drive adopt 1302 0 9100
drive flip 1000-1302
drive zalloc 1400 112
drive adopt 1400 64 9200
drive free 1400
drive forget 1400
drive cache leaky 264
drive cache_zalloc 1500-1519
drive flip 1500-1519

reports "kmemleak speaks up" 'kmemleak: [0-9]+ new suspected' scan 3
leaked "every leaked small object" 300 64
leaked "every leaked large object" 2 8192
leaked "every leaked object of a named cache" 20 264
leaked "a leaked object" 1 96
leaked "and the kmalloc object that only it refers to" 1 9100
leaked "a kmalloc object that only a freed object refers to" 1 9200
nothing_else
check "the report names the caller" grep -q 'slot_zalloc+' $KMEMLEAK

drive flip 1000-1303,1401,1500-1519
drive free 1000-1302,1500-1519
drive kfree 1303,1401
drive forget 1000-1519

# Survivors of their pool are still followed. The quarantine still points at these:
# a pool that gets only single pages gets those that it has just given back.
skip_recycled_pages
put 1 $FAIL_PAGES/min-order
put 0 $FAIL_PAGES/verbose
put -1 $FAIL_PAGES/times
put 100 $FAIL_PAGES/probability
drive trim
drive zalloc 2000-2299 88
put 0 $FAIL_PAGES/probability
drive flip 2000-2299
expect 'pool_alloc: subject: leak' drive destroy
reports "kmemleak speaks up again" 'kmemleak: [0-9]+ new suspected' scan 2
leaked "every survivor that nothing refers to" 300 88
nothing_else

drive flip 1-105:1/2,2000-2299
drive kfree 1-105:1/2
drive free 0-104:1/2,2000-2299
unload
check "kmemleak still takes commands, so it is on" put stack=on $KMEMLEAK
