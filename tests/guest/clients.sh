# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 6.12
# guest: --module tests/clients --memory 256 --icount
#
# Kernel code that was written for slab passes its own self-tests on a pool.
# The rate limiter must fill its table within a second, so the clock counts instructions.

# run CLIENT CHECKING FEWEST_ALLOCATIONS
run() {
	check "$1 passes with checking=$2" insmod clients_pool.ko client="$1" checking="$2"
	check "the pool served it" [ "$(pool_stat "$1" allocs)" -ge "$3" ]
	check "no allocation failed" [ "$(pool_stat "$1" failures)" = 0 ]
	check "nothing is live" [ "$(pool_stat "$1" in_use)" = 0 ]
	put 1 "$POOLS/$1/trim"
	check "every page goes back" [ "$(pool_stat "$1" held)" = 0 ]
	rmmod clients_pool
}

insmod pool_alloc.ko
for checking in 0 1; do
	expect 'ratelimiter self-tests: pass' run ratelimiter $checking 8192
	expect 'allowedips self-tests: pass' run allowedips $checking 200
	run objagg $checking 100
done
rmmod pool_alloc
