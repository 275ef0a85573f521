// SPDX-License-Identifier: GPL-2.0
/* The dearest single call at the limit, without the time of the reclaim callback. */

#include <linux/sched.h>

#include "trial.h"

/* Enough to use up any headroom, so that later calls have to evict or fail. */
#define CALLS 1024

/* One row runs at a time. */
static struct {
	size_t (*reclaim)(struct pool_reclaimer *self, size_t bytes, gfp_t gfp);
	struct task_struct *caller;
	u64 asked, ns;
} meter;

static size_t metered_reclaim(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	u64 start = ktime_get_ns();
	size_t freed = meter.reclaim(self, bytes, gfp);

	if (current == meter.caller) {
		meter.asked += bytes;
		meter.ns += ktime_get_ns() - start;
	}
	return freed;
}

static int attach_meter(struct lru *lru)
{
	pool_unregister_reclaim(lru->pool, &lru->reclaimer);
	meter.caller = current;
	meter.reclaim = lru->reclaimer.reclaim;
	lru->reclaimer.reclaim = metered_reclaim;
	return lru_register(lru);
}

/* Inserts of new sizes. Atomic ones are a single burst, in which no worker can help. */
static int inserts(struct attempt *attempt)
{
	u64 start, worst = 0, most_asked = 0, failed = 0;
	gfp_t gfp = attempt->trial->gfp;
	bool atomic = !gfpflags_allow_blocking(gfp);
	int i, err = attach_meter(attempt->lru);

	if (err)
		return err;
	warm_up(attempt);
	change_sizes(attempt);
	if (atomic)
		local_irq_disable();
	for (i = 0; i < CALLS; i++) {
		struct lru_item item = traffic_next_miss(&attempt->traffic);

		meter.asked = 0;
		meter.ns = 0;
		start = busy_ns();
		failed += lru_insert(attempt->lru, &item, 1, gfp);
		worst = max(worst, busy_ns() - start - meter.ns);
		if (meter.asked > item.size)
			most_asked = max(most_asked, meter.asked - item.size);
	}
	if (atomic)
		local_irq_enable();
	report(attempt, NULL, worst, 1);
	report(attempt, "asked", most_asked, 1);
	report(attempt, "failed", failed, 1);
	return 0;
}

static int get_stats(struct attempt *attempt)
{
	struct pool_stats stats;
	u64 start, worst = 0;
	int i;

	warm_up(attempt);
	for (i = 0; i < 16; i++) {
		traffic_run(&attempt->traffic, SZ_64K);
		local_irq_disable();
		start = ktime_get_ns();
		pool_get_stats(attempt->lru->pool, &stats);
		worst = max(worst, ktime_get_ns() - start);
		local_irq_enable();
	}
	report(attempt, NULL, worst, 1);
	return 0;
}

#define INSERTS(name, flags, gfp)							\
	{ TRIAL("worst/" name "-8M", inserts, SZ_8M, RANDOM, ONE_SIZE(256), flags,	\
		{ 40, LRU_MAX_SIZE }, gfp, .pool_only = true) }

const struct row worst_rows[] = {
	INSERTS("atomic", LRU_ATOMIC | LRU_NO_COMPACT, GFP_ATOMIC),
	INSERTS("refused", LRU_NO_COMPACT, GFP_ATOMIC),
	INSERTS("noretry", LRU_NO_COMPACT, GFP_KERNEL | __GFP_NORETRY),
	{ TRIAL("worst/get_stats-8M", get_stats, SZ_8M, FIFO, MIXED_SIZES, .pool_only = true) },
	{ }
};
