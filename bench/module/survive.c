// SPDX-License-Identifier: GPL-2.0
/* What is left of a cache whose oldest entries lie all over its pages, once pages are needed. */

#include <linux/delay.h>
#include <linux/mm.h>

#include "compat.h"
#include "trial.h"

/* Eviction that goes on in the background counts too. */
#define SETTLE_MS	200

#define SYSTEM_NEEDS	SZ_8M
#define BALLOON_ORDER	8

static void report_survivors(struct attempt *attempt, size_t before, size_t added)
{
	size_t now;

	msleep(SETTLE_MS);
	now = READ_ONCE(attempt->lru->bytes);
	report(attempt, NULL, 100ULL * (now - min(now, added)), before);
}

static int new_size(struct attempt *attempt)
{
	struct lru_item item;
	unsigned int failed;
	size_t before;

	warm_up(attempt);
	change_sizes(attempt);
	item = traffic_next_miss(&attempt->traffic);
	before = READ_ONCE(attempt->lru->bytes);
	failed = lru_insert(attempt->lru, &item, 1, GFP_KERNEL);
	report_survivors(attempt, before, failed ? 0 : item.charge);
	report(attempt, "failed", failed, 1);
	return 0;
}

/* Inserts the row's count of entries, and reads each once in a random order. */
static int fill_and_shuffle(struct attempt *attempt)
{
	u32 key;

	for (key = 0; key < attempt->row->count; key++) {
		struct lru_item item = lru_item(attempt->lru, key, attempt->trial->sizes.least);

		if (lru_insert(attempt->lru, &item, 1, GFP_KERNEL))
			return -ENOMEM;
		cond_resched();
	}
	for (key = 0; key < attempt->row->count; key++) {
		lru_read(attempt->lru, attempt->plan->order[key]);
		cond_resched();
	}
	return 0;
}

static bool take_pages(struct list_head *balloon, gfp_t gfp, unsigned int order)
{
	struct page *page = alloc_pages(gfp | __GFP_COMP | __GFP_NOWARN, order);

	if (page)
		list_add(&page->lru, balloon);
	cond_resched();
	return page;
}

/* Takes all free memory, and then more by direct reclaim. Returns the pages that it was denied. */
static unsigned int squeeze(void)
{
	unsigned int n, denied = 0;
	struct page *page, *next;
	LIST_HEAD(balloon);
	int order;

	for (order = BALLOON_ORDER; order >= 0;)
		if (!take_pages(&balloon, GFP_KERNEL & ~__GFP_RECLAIM, order))
			order--;
	for (n = 0; n < SYSTEM_NEEDS / PAGE_SIZE; n++)
		denied += !take_pages(&balloon, (GFP_KERNEL & ~__GFP_KSWAPD_RECLAIM) |
						__GFP_RETRY_MAYFAIL, 0);
	list_for_each_entry_safe(page, next, &balloon, lru)
		__free_pages(page, compound_order(page));
	return denied;
}

/* The attempt whose kmalloc cache the shrinker serves. One row runs at a time. */
static struct attempt *shrunk;

static unsigned long count_entries(struct shrinker *shrinker, struct shrink_control *sc)
{
	return READ_ONCE(shrunk->lru->bytes) / shrunk->trial->sizes.least ?: SHRINK_EMPTY;
}

static unsigned long scan_entries(struct shrinker *shrinker, struct shrink_control *sc)
{
	size_t size = shrunk->trial->sizes.least;

	return lru_evict(shrunk->lru, sc->nr_to_scan * size) / size ?: SHRINK_STOP;
}

static int system_needs(struct attempt *attempt)
{
	struct shrinker *shrinker = NULL;
	size_t before;
	int err;

	if (!attempt->lru->pool && !HAVE_SHRINKER_ALLOC)
		return 0;
	err = fill_and_shuffle(attempt);
	if (err)
		return err;
	if (!attempt->lru->pool) {
		shrinker = shrinker_alloc(0, "pool_bench");
		if (!shrinker)
			return -ENOMEM;
		shrunk = attempt;
		shrinker->count_objects = count_entries;
		shrinker->scan_objects = scan_entries;
		shrinker_register(shrinker);
	}
	before = READ_ONCE(attempt->lru->bytes);
	report(attempt, "failed", squeeze(), 1);
	report_survivors(attempt, before, 0);
	if (shrinker)
		shrinker_free(shrinker);
	return 0;
}

static int trim(struct attempt *attempt)
{
	struct lru *lru = attempt->lru;
	int err = fill_and_shuffle(attempt);
	struct pool_stats stats;
	size_t before;

	if (err)
		return err;
	lru_evict(lru, lru->bytes / 100 * 95);
	before = READ_ONCE(lru->bytes);
	pool_trim(lru->pool);
	pool_get_stats(lru->pool, &stats);
	report(attempt, NULL, stats.held, lru->bytes);
	report(attempt, "kept", 100ULL * lru->bytes, before);
	return 0;
}

#define SHUFFLED(n) .count = (n), .make_plan = plan_shuffle

const struct row survive_rows[] = {
	{ TRIAL("survive/new-size-8M-nocompact", new_size, SZ_8M, RANDOM, ONE_SIZE(256),
		LRU_NO_COMPACT, ONE_SIZE(1024)) },
	{ TRIAL("survive/system-needs-128M", system_needs, .sizes = ONE_SIZE(256)),
	  SHUFFLED(SZ_128M / 256) },
	{ TRIAL("trim/64x1000000", trim, .sizes = ONE_SIZE(64), .pool_only = true),
	  SHUFFLED(1000000) },
	{ }
};
