# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash source=/dev/null
# Each tracepoint fires once for each event, inline paths included, and not while it is off.
# kernels: 6.1 6.12-rt 7.3
# guest: --module tests/puppet --file tests/puppet/puppet.sh

. /puppet.sh
TRACING=/sys/kernel/tracing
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

cycle() {
	puppet alloc 0 "$1" "$2"
	puppet free 0
}

insmod pool_alloc.ko
insmod puppet.ko
mount -t tracefs trace $TRACING
check "there are five events" [ "$(cd $EVENTS && echo pool_*)" = \
	'pool_alloc pool_failure pool_free pool_reclaim pool_refill' ]
puppet create 0 1048576 0 traced

record pool_refill cycle 64 1
check "a cold cache is refilled" traced 1 'pool_refill: pool=traced size=64 blocks=[1-9]'

cycle 40 10
record pool_alloc cycle 40 10
check "allocations from a warm cache are traced, with their caller" \
	traced 10 'pool_alloc: pool=traced ptr=.* size=40 gfp=GFP_KERNEL.* site=.*\[puppet\]'
check "and nothing else" traced 10 .
record pool_free cycle 40 10
check "so are frees" traced 10 'pool_free: pool=traced ptr=.* site=.*\[puppet\]'

put 0 $TRACING/options/hash-ptr
for size in 40 4096 20000; do
	record . cycle $size 20
	check "20 objects of $size bytes are 20 pointers" [ "$(pointers pool_alloc | wc -l)" = 20 ]
	check "and the same are freed" [ "$(pointers pool_alloc)" = "$(pointers pool_free)" ]
done
put 1 $TRACING/options/hash-ptr

newcomer() {
	puppet create 1 0 0 '%s%n'
	puppet alloc 1 8 3
	puppet destroy 1
}
record pool_alloc newcomer
check "a pool made meanwhile is traced, and its name outlives it" traced 3 'pool=%s%n ptr='

record pool_failure refuses puppet alloc 0 512 10000
check "a failure is traced, with its cause" traced 1 'pool_failure: pool=traced size=512 .*cause=limit'

puppet evict 0
record pool_reclaim puppet alloc 0 512 10000
calls=$(pool_stat traced reclaim_calls)
check "the callback ran" [ "$calls" -gt 0 ]
check "and each call is traced" \
	traced "$calls" 'pool_reclaim: pool=traced callback=evict .*asked=[1-9].* released=[0-9]'

put '' $TRACING/trace
cycle 512 10000
check "nothing is traced while they are off" refuses grep -v '^#' $TRACING/trace

put 1 $EVENTS/enable
check "the modules unload while they are on" rmmod puppet pool_alloc
