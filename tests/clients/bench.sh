# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# guest: --module tests/clients --module tests/clients/slab --timeout 900
#
# Times the clients' self-tests on slab and on a pool, in turns, and prints the medians.
#   scripts/guest 7.3 tests/clients/bench.sh --icount	thousands of instructions
#   scripts/guest uml tests/clients/bench.sh		microseconds; UML has no WireGuard

TURNS=5

# measure ALLOCATOR CLIENT ROUNDS
measure() {
	insmod "clients_$1.ko" client="$2" rounds="$3"
	cat "/sys/module/clients_$1/parameters/busy_us" >>"/tmp/$2.$1"
	[ "$1" = slab ] || pool_stat clients_pool allocs >"/tmp/$2.$1.allocs"
	rmmod "clients_$1"
}

median() {
	sort -n "$1" | sed -n "$(((TURNS + 1) / 2))p"
}

# compare CLIENT ROUNDS
compare() {
	for _ in $(seq $TURNS); do
		measure slab "$@"
		measure pool "$@"
	done
	echo "$1 $(cat "/tmp/$1.pool.allocs") $(median "/tmp/$1.slab") $(median "/tmp/$1.pool")" |
		awk '{ printf "%-14s %9d %9d %9d %6.2f\n", $1, $2, $3, $4, $3 / $4 }'
}

# Keep the self-tests' messages off the console, and let the boot's background work end.
dmesg -n 6
sleep 5
insmod pool_alloc.ko

echo "client         from pool      slab      pool  ratio"
if [ -d /proc/net ]; then
	compare ratelimiter 2
	compare allowedips 100
fi
compare objagg 100
compare cache-pairs 1000000
compare kmalloc-pairs 1000000
