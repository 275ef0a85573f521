# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Each tracepoint fires once for each event, inline paths included, and not while it is off.
# kernels: 6.1 + 5.10 6.12-rt 7.3
# guest: --module tests/driver --file tests/driver --in-turns

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
EVENTS=$TRACING/events/pool_alloc

# record EVENT COMMAND...: traces the command into /tmp/trace. EVENT "." is all five.
record() {
	local enable="$EVENTS/$1/enable"
	shift

	put '' $TRACING/trace
	put 1 "$enable"
	"$@"
	put 0 "$enable"
	sed '/^#/d' $TRACING/trace >/tmp/trace
}

# traced COUNT REGEX
traced() {
	[ "$(grep -cE "$2" /tmp/trace)" = "$1" ] || { head /tmp/trace && false; }
}

# pointers EVENT
pointers() {
	sed -n "s/.* $1: .* ptr=\([^ ]*\) .*/\1/p" /tmp/trace | sort -u
}

# 5.10 always hashes them.
hash_pointers() {
	[ "$KERNEL" = 5.10 ] || put "$1" $TRACING/options/hash-ptr
}

cycle() {
	drive grow "$1" "$2"
	drive free_all
}

load
mount_tracing
check "there are five events" [ "$(cd $EVENTS && echo pool_*)" = \
	'pool_alloc pool_failure pool_free pool_reclaim pool_refill' ]
drive create traced 1048576

record pool_refill cycle 64 1
check "a cold cache is refilled" traced 1 'pool_refill: pool=traced size=64 blocks=[1-9]'

cycle 40 10
record pool_alloc cycle 40 10
check "allocations from a warm cache are traced, with their caller" \
	traced 10 'pool_alloc: pool=traced ptr=.* size=40 gfp=GFP_KERNEL.* site=.*\[pool_driver\]'
check "and nothing else" traced 10 .
record pool_free cycle 40 10
check "so are frees" traced 10 'pool_free: pool=traced ptr=.* site=.*\[pool_driver\]'

hash_pointers 0
for size in 40 4096 20000; do
	record . cycle $size 20
	check "20 objects of $size bytes are 20 pointers" [ "$(pointers pool_alloc | wc -l)" = 20 ]
	check "and the same are freed" [ "$(pointers pool_alloc)" = "$(pointers pool_free)" ]
done
hash_pointers 1

named_cycle() {
	drive cache_alloc 0-9
	drive cache_free 0-9
	drive cache_alloc_bulk 10
	drive free_bulk 10
}
for size in 264 5000; do
	drive cache thing $size
	named_cycle
	record . named_cycle
	check "a warm named cache of $size bytes is traced, with the caller" \
		traced 18 "pool_alloc: pool=traced ptr=.* size=$size .*site=slot_cache_alloc"
	check "and its frees" traced 10 'pool_free: pool=traced ptr=.* site=slot_cache_free'
	check "in bulk too" traced 18 pool_free:
done

newcomer() {
	drive @1 create '%s%n'
	drive @1 grow 8 3
	drive @1 cache thing 8
	drive @1 cache_grow 2
	drive @1 destroy
}
record pool_alloc newcomer
check "a pool and a cache made meanwhile are traced, and the name outlives them" traced 5 'pool=%s%n ptr='

record pool_failure refuses drive grow 512 10000
check "a failure is traced, with its cause" traced 1 'pool_failure: pool=traced size=512 .*cause=limit'

record pool_failure refuses drive cache_grow 10000
check "in a named cache too" traced 1 'pool_failure: pool=traced size=5000 .*cause=limit'

drive evict_pile_on_demand
record pool_reclaim drive grow 512 10000
calls=$(pool_stat traced reclaim_calls)
check "the callback ran" [ "$calls" -gt 0 ]
check "and each call is traced" \
	traced "$calls" 'pool_reclaim: pool=traced callback=evict_pile .*asked=[1-9].* released=[0-9]'

put '' $TRACING/trace
cycle 512 10000
named_cycle
check "nothing is traced while they are off" refuses grep -v '^#' $TRACING/trace

put 1 $EVENTS/enable
check "the modules unload while they are on" unload
