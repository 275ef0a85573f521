# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash source=/dev/null
# The example client keeps what it is given, evicts the least recently used, moves entries
# through a shift of size, follows its parameters, and unloads clean.
# kernels: 5.10 + 6.1 6.12 6.12-rt 7.3 debug
# guest: --module examples/kvcache --file examples/kvcache/kvcache.sh --cpus 4

. /kvcache.sh
LIMIT=1048576
PARAMETERS=/sys/module/kvcache/parameters

holds() {
	[ "$(kv_get "$1")" = "$2" ]
}

raw() {
	printf '%b' "$1" >/dev/kvcache
}

# Every one of the keys PREFIX1... that is still there has its own value, and some are.
intact() {
	local i value found=0

	exec 3<>/dev/kvcache
	for i in $(seq "$2" "$3"); do
		echo "$1$i" >&3 2>/dev/null || continue
		read -r value <&3
		[ "${value%%.*}" = "$1$i" ] || return 1
		found=$((found + 1))
	done
	exec 3>&-
	[ $found -gt 0 ]
}

uses_at_most() {
	[ "$(pool_stat kvcache in_use)" -le "$1" ]
}

follows_parameters() {
	put 4 $PARAMETERS/limit_mb
	check "a parameter sets the limit" [ "$(pool_stat kvcache limit)" = $((4 * LIMIT)) ]
	kv_fill small 12000 300
	before=$(kv_read small 12000)
	kv_fill large 700 1400
	check "a shift of size stores every new entry" [ "$(kv_read large 700)" = 700 ]
	after=$(kv_read small 12000)
	# Against the limit, since how full the cache was before depends on when it last compacted.
	check "in a quarter of the room: $after of $before randomly read entries stay" \
		[ $((after * 320)) -ge $((4 * LIMIT * 45 / 100)) ]
	check "and those are intact" intact small 10001 12000

	check "a soft limit above the limit is refused" refuses put 5 $PARAMETERS/soft_limit_mb
	check "and forgotten" [ "$(cat $PARAMETERS/soft_limit_mb)" = 0 ]
	put 1 $PARAMETERS/soft_limit_mb
	check "a lower one shrinks the cache" within 20 uses_at_most $((LIMIT * 9 / 8))
	check "but does not empty it" refuses uses_at_most $((LIMIT * 3 / 4))
	put 2 $PARAMETERS/limit_mb
	check "a lower limit takes pages back" [ "$(pool_stat kvcache held)" -le $((2 * LIMIT)) ]
	check "and leaves the entries" refuses uses_at_most $((LIMIT * 3 / 4))
}

insmod pool_alloc.ko
check "a soft limit above the limit stops the load" refuses insmod kvcache.ko soft_limit_mb=5
insmod kvcache.ko limit_mb=1

kv_put colour green
check "a value comes back" holds colour green
kv_put colour 'dark = 100% "blue"'
check "a second value replaces it" holds colour 'dark = 100% "blue"'
raw ' spaced key = spaced value \r\n'
check "spaces and CRLF are trimmed" holds 'spaced key' 'spaced value'
longest=$(printf '%03994d' 7)
kv_put long "$longest"
check "the longest request fits" holds long "$longest"
check "one byte more is refused" refuses kv_put long "${longest}8"
check "an empty key is refused" refuses kv_put '' value
check "two requests in one write are refused" refuses raw 'a=1\nb=2\n'
check "a NUL is refused" refuses raw 'a=1\0000b'
check "an unknown key is a miss" refuses kv_get a
for key in colour 'spaced key' long; do
	kv_put "$key" ''
done
check "a deleted key is a miss" refuses kv_get colour
check "deleting frees the entries" [ "$(pool_stat kvcache in_use)" = 0 ]

kv_put hot kept
kv_put cold dropped
for round in $(seq 12); do
	kv_fill "round$round-" 500
	holds hot kept || fail "a key in use was evicted in round $round"
done
check "the callback ran" [ "$(pool_stat kvcache reclaim_calls)" -gt 0 ]
check "an unused key was evicted" refuses kv_get cold
check "the oldest entries were evicted" refuses intact round1- 1 500
check "the newest are intact" intact round12- 400 500
# Under KASAN, redzones and the quarantine take their share of the limit.
least=$((LIMIT / 2))
[ "$KERNEL" != debug ] || least=$((LIMIT / 4))
check "the cache fills its limit" [ "$(pool_stat kvcache in_use)" -gt $least ]

before=$(pool_stat kvcache allocs) writers=
for prefix in same same other; do
	kv_fill $prefix 3000 &
	writers="$writers $!"
done
for writer in $writers; do
	check "a writer beside two others stores everything" wait "$writer"
done
# Compaction allocates too.
check "each entry was allocated" [ "$(pool_stat kvcache allocs)" -ge $((before + 9000)) ]
kv_fill same 100
check "the table is sound afterwards" intact same 1 3000
check "no allocation failed" [ "$(pool_stat kvcache failures)" = 0 ]
check "the limit held" [ "$(pool_stat kvcache peak_held)" -le $LIMIT ]

# The shares in it are those of objects without redzones.
[ "$KERNEL" = debug ] || follows_parameters

check "the allocator cannot go before its client" refuses rmmod pool_alloc
rmmod kvcache
check "the pool goes with the client" [ ! -e "$POOLS/kvcache" ]
check "no open file leaked" [ "$(pool_stat default in_use)" = 0 ]
rmmod pool_alloc
check "no entry leaked" refuses logged 'pool_alloc: .*leak'
