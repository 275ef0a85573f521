// SPDX-License-Identifier: GPL-2.0
/* What an insert into a full cache costs: when steady, and through a complete shift of size. */

#include "trial.h"

static void time_inserts(struct attempt *attempt, u64 bytes)
{
	const struct tally *tally = &attempt->traffic.tally;
	u64 locks = shared_locks(attempt->lru), start = busy_ns();
	size_t limit = attempt->trial->limit;

	traffic_run(&attempt->traffic, bytes);
	report(attempt, NULL, busy_ns() - start - tally->aside, tally->inserts);
	report(attempt, "failed", tally->failed, 1);
	if (attempt->trial->pattern == ZIPF)
		report(attempt, "hits", 100 * (tally->reads - tally->inserts), tally->reads);
	if (attempt->lru->pool) {
		locks = shared_locks(attempt->lru) - locks;
		report(attempt, "locks", 100 * locks, tally->inserts);
		report(attempt, "live", 100 * div64_u64(tally->live_sum, tally->samples), limit);
		report(attempt, "least", 100ULL * tally->live_least, limit);
	}
}

static int steady(struct attempt *attempt)
{
	warm_up(attempt);
	time_inserts(attempt, clamp_t(u64, 2ULL * attempt->trial->limit, SZ_32M, SZ_256M));
	return 0;
}

/* One turnover leaves no entry of the old size. */
static int shift(struct attempt *attempt)
{
	warm_up(attempt);
	change_sizes(attempt);
	time_inserts(attempt, attempt->trial->limit);
	return 0;
}

#define MIXED(limit, name, pattern, flags) \
	{ TRIAL("steady/mixed-" #limit "-" name, steady, SZ_##limit, pattern, MIXED_SIZES, flags) }
#define SAME(limit, name, pattern, flags) \
	{ TRIAL("steady/256-" #limit "-" name, steady, SZ_##limit, pattern, ONE_SIZE(256), flags) }
#define SHIFT(from, to, name, pattern, flags)						\
	{ TRIAL("shift/" #from "-to-" #to "-8M-" name, shift, SZ_8M, pattern, ONE_SIZE(from),	\
		flags, ONE_SIZE(to)) }

const struct row steady_rows[] = {
	SAME(1M, "fifo", FIFO, 0),
	MIXED(1M, "fifo", FIFO, 0),
	MIXED(1M, "zipf-softirq", ZIPF, LRU_ATOMIC),
	SAME(4M, "zipf", ZIPF, 0),
	SAME(4M, "fifo-softirq-rcu", FIFO, LRU_ATOMIC | LRU_RCU),
	MIXED(4M, "fifo", FIFO, 0),
	MIXED(4M, "zipf", ZIPF, 0),
	SAME(8M, "fifo", FIFO, 0),
	SAME(8M, "fifo-softirq", FIFO, LRU_ATOMIC),
	MIXED(8M, "fifo", FIFO, 0),
	MIXED(8M, "fifo-softirq", FIFO, LRU_ATOMIC),
	MIXED(8M, "fifo-rcu", FIFO, LRU_RCU),
	MIXED(8M, "zipf", ZIPF, 0),
	MIXED(8M, "zipf-nocompact", ZIPF, LRU_NO_COMPACT),
	MIXED(8M, "zipf-softirq", ZIPF, LRU_ATOMIC),
	MIXED(8M, "zipf-softirq-rcu", ZIPF, LRU_ATOMIC | LRU_RCU),
	SAME(64M, "fifo-rcu", FIFO, LRU_RCU),
	MIXED(64M, "fifo-softirq", FIFO, LRU_ATOMIC),
	MIXED(64M, "zipf", ZIPF, 0),
	MIXED(1G, "fifo", FIFO, 0),
	SHIFT(128, 1024, "random", RANDOM, 0),
	SHIFT(1024, 128, "random", RANDOM, 0),
	SHIFT(128, 1024, "fifo-nocompact", FIFO, LRU_NO_COMPACT),
	SHIFT(1024, 128, "fifo-nocompact", FIFO, LRU_NO_COMPACT),
	{ }
};
