# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: debug
# guest: --module tests/probes --file tests/probes/probe.sh --memory 384
#
# kmemleak finds exactly the objects that were leaked. Each case has a size of its own.

# shellcheck source=tests/probes/probe.sh
. /probe.sh

KMEMLEAK=/sys/kernel/debug/kmemleak
FAIL_PAGES=/sys/kernel/debug/fail_page_alloc

# scan TIMES: an object is reported once it is five seconds old and two scans found it
# unreferenced and unchanged. One that hangs from a leaked object takes a third.
scan() {
	sleep 5
	for _ in $(seq "$1"); do
		put scan $KMEMLEAK
	done
	awk '/^unreferenced object/ { size = $5 + 0 }
	     size && /\[(probe|pool_alloc)\]/ { print size; size = 0 }' $KMEMLEAK >/tmp/leaks
}

# leaked DESCRIPTION COUNT SIZE
leaked() {
	check "$1" [ "$(grep -cx "$3" /tmp/leaks)" = "$2" ]
	sed -i "/^$3\$/d" /tmp/leaks
}

nothing_else() {
	check "nothing else is reported" [ "$(sort -n /tmp/leaks | uniq -c)" = "" ]
}

# The kernel keeps stale pointers into pages that it has freed, and they would hide a leak
# from any allocator. Those pages are handed out first, from a per-CPU list for each order.
skip_recycled_pages() {
	for order in 3 2 1 0; do
		probe hoard_pages 0 $((3072 >> order)) $order
	done
}

# A stale pointer on a stack would hide a leak.
put stack=off $KMEMLEAK
insmod pool_alloc.ko
insmod probe.ko
skip_recycled_pages

# The kmalloc objects are large, since stale pointers in slab's sheaves can hide small ones.
# Not leaks: objects that were reset, freed or are referenced, and what they refer to.
probe alloc 0-99 40
probe alloc 100-101 12288
probe reset
probe alloc 0-999 48
probe alloc 1000-1003 20480
probe free 0-499,1000-1001
probe free_rcu 500-999,1002-1003
probe alloc_bulk 0 56
probe free_bulk 0
probe forget 0-1003
probe zalloc 0-99:1/2 40
probe adopt 0-99:1/2 32 9000
probe zalloc 100 16384
probe adopt 100 16376 9000
probe alloc 102 16
probe realloc 102 2000
probe adopt 102 1992 9000

# Leaks. They lie where blocks of another size were, and a batch still points there. The limit
# cuts short the delay before a freed block reaches a batch.
probe trim
put 512K "$POOLS/probe/limit"
probe alloc 3000-3119 704
probe free 3000-3119
probe forget 3000-3119
put 0 "$POOLS/probe/limit"
probe zalloc 1000-1299 64
probe zalloc 1300-1301 8192
probe zalloc 1302 96
probe adopt 1302 0 9100
probe flip 1000-1302
probe zalloc 1400 112
probe adopt 1400 64 9200
probe free 1400
probe forget 1400

reports "kmemleak speaks up" 'kmemleak: [0-9]+ new suspected' scan 3
leaked "every leaked small object" 300 64
leaked "every leaked large object" 2 8192
leaked "a leaked object" 1 96
leaked "and the kmalloc object that only it refers to" 1 9100
leaked "a kmalloc object that only a freed object refers to" 1 9200
nothing_else
check "the report names the caller" grep -q 'probe_zalloc+' $KMEMLEAK

probe flip 1000-1303,1401
probe free 1000-1302
probe kfree 1303,1401
probe forget 1000-1401

# Survivors of their pool are still followed. The ring of delayed frees still points at these:
# a pool that gets only single pages gets those that it has just given back.
skip_recycled_pages
put 1 $FAIL_PAGES/min-order
put 0 $FAIL_PAGES/verbose
put -1 $FAIL_PAGES/times
put 100 $FAIL_PAGES/probability
probe trim
probe zalloc 2000-2299 88
put 0 $FAIL_PAGES/probability
probe flip 2000-2299
expect 'pool_alloc: probe: leak' probe destroy
reports "kmemleak speaks up again" 'kmemleak: [0-9]+ new suspected' scan 2
leaked "every survivor that nothing refers to" 300 88
nothing_else

probe flip 1-103:1/2,2000-2299
probe kfree 1-103:1/2
probe free 0-102:1/2,2000-2299
rmmod probe
rmmod pool_alloc
check "kmemleak still takes commands, so it is on" put stack=on $KMEMLEAK
