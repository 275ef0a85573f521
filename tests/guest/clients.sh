# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 6.12
# guest: --module tests/clients --memory 256 --icount
#
# Kernel code that was written for slab passes its own self-tests when redirected.
# The rate limiter must fill its table within a second, so the clock counts instructions.

# run CLIENT CHECKING FEWEST_ALLOCATIONS
run() {
	check "$1 passes with pool_debug=$2" insmod clients_pool.ko client="$1" pool_debug="$2"
	check "the pool served it" [ "$(pool_stat clients_pool allocs)" -ge "$3" ]
	check "no allocation failed" [ "$(pool_stat clients_pool failures)" = 0 ]
	check "nothing is live" [ "$(pool_stat clients_pool in_use)" = 0 ]
	put 1 "$POOLS/clients_pool/trim"
	check "every page goes back" [ "$(pool_stat clients_pool held)" = 0 ]
	rmmod clients_pool
}

insmod pool_alloc.ko
for checking in 0 1; do
	expect 'ratelimiter self-tests: pass' run ratelimiter $checking 8192
	expect 'allowedips self-tests: pass' run allowedips $checking 200
	run objagg $checking 100
done
rmmod pool_alloc
