// SPDX-License-Identifier: GPL-2.0
/* A cache at its limit: headroom, proportion, soft limits and compaction. */

#include "fixture.h"

#include <linux/delay.h>
#include <linux/prandom.h>

#define LIMIT		SZ_4M
#define MAX_ENTRIES	SZ_128K
#define QUIET		(GFP_KERNEL | __GFP_NOWARN)

struct entry {
	struct rcu_head rcu;
	u32 size;
	u32 seal;
};

/* The entries are a ring, oldest first. The pool's worker may run the callbacks at any time. */
struct lru {
	struct kunit *test;
	struct pool *pool;
	struct pool_reclaimer reclaimer;
	spinlock_t lock;	/* covers all below */
	struct rnd_state random;
	bool through_rcu, will_not_move, dawdles;
	unsigned int first, count;
	unsigned int evictions, compactions, misplaced;
	size_t bytes, most_asked;
	struct entry **ring;
};

static struct entry **nth(struct lru *lru, unsigned int n)
{
	return &lru->ring[(lru->first + n) % MAX_ENTRIES];
}

static void release(struct lru *lru, struct entry *entry)
{
	lru->misplaced += entry->seal != ~entry->size;
	if (lru->through_rcu)
		pool_free_rcu(entry, rcu);
	else
		pool_free(entry);
}

static size_t evict(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	struct lru *lru = container_of(self, struct lru, reclaimer);
	size_t freed = 0;

	if (lru->dawdles && current_work())
		msleep(50);
	spin_lock(&lru->lock);
	lru->evictions++;
	lru->most_asked = max(lru->most_asked, bytes);
	for (; freed < bytes && lru->count; lru->first++, lru->count--) {
		freed += (*nth(lru, 0))->size;
		release(lru, *nth(lru, 0));
	}
	lru->bytes -= freed;
	spin_unlock(&lru->lock);
	return freed;
}

static void compact(struct pool_reclaimer *self, gfp_t gfp)
{
	struct lru *lru = container_of(self, struct lru, reclaimer);
	struct entry **old, *new;
	unsigned int i;

	spin_lock(&lru->lock);
	lru->compactions++;
	for (i = 0; i < lru->count && !lru->will_not_move; i++) {
		old = nth(lru, i);
		if (!pool_should_move(*old))
			continue;
		new = pool_memdup(lru->pool, *old, (*old)->size, __GFP_NOWARN);
		if (!new)
			continue;
		lru->misplaced += pool_should_move(new);
		release(lru, *old);
		*old = new;
	}
	spin_unlock(&lru->lock);
}

static struct lru *new_lru(struct kunit *test, size_t limit, unsigned int flags, bool compacts)
{
	struct lru *lru = kunit_kzalloc(test, sizeof(*lru), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, lru);
	lru->ring = kunit_kcalloc(test, MAX_ENTRIES, sizeof(*lru->ring), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, lru->ring);
	if (PAGE_SIZE != SZ_4K)
		kunit_skip(test, "the sizes here are for 4 KiB pages");
	lru->test = test;
	lru->pool = new_pool(test, limit);
	spin_lock_init(&lru->lock);
	prandom_seed_state(&lru->random, 1);
	lru->reclaimer.reclaim = evict;
	lru->reclaimer.compact = compacts ? compact : NULL;
	lru->reclaimer.flags = flags;
	KUNIT_ASSERT_EQ(test, pool_register_reclaim(lru->pool, &lru->reclaimer), 0);
	return lru;
}

static bool try_insert(struct lru *lru, size_t size, gfp_t gfp)
{
	struct entry *entry = pool_alloc(lru->pool, size, gfp | __GFP_NOWARN);

	if (!entry)
		return false;
	entry->size = size;
	entry->seal = ~size;
	spin_lock(&lru->lock);
	*nth(lru, lru->count++) = entry;
	lru->bytes += size;
	spin_unlock(&lru->lock);
	return true;
}

static void insert(struct lru *lru, size_t size, size_t total, gfp_t gfp)
{
	for (; total >= size; total -= size) {
		KUNIT_ASSERT_TRUE(lru->test, try_insert(lru, size, gfp));
		cond_resched();
	}
}

/* The order that look-ups at random leave behind. */
static void age(struct lru *lru)
{
	unsigned int i;

	spin_lock(&lru->lock);
	for (i = 1; i < lru->count; i++) {
		struct entry **other = nth(lru, prandom_u32_state(&lru->random) % (i + 1));

		swap(*nth(lru, i), *other);
	}
	spin_unlock(&lru->lock);
}

/* Waits for the pool's worker, and returns the bytes in the cache. */
static size_t settled_bytes(struct lru *lru)
{
	size_t bytes;

	flush_work(&lru->pool->reclaim.background);
	spin_lock(&lru->lock);
	bytes = lru->bytes;
	spin_unlock(&lru->lock);
	KUNIT_EXPECT_EQ_MSG(lru->test, lru->misplaced, 0, "damaged, or put in a picked run");
	return bytes;
}

static struct lru *new_aged_lru(struct kunit *test, unsigned int flags, bool compacts)
{
	struct lru *lru = new_lru(test, LIMIT, flags, compacts);

	insert(lru, 128, LIMIT, GFP_KERNEL);
	age(lru);
	return lru;
}

static size_t percent(unsigned int share)
{
	return LIMIT / 100 * share;
}

static void a_steady_cache_is_full_and_takes_few_locks(struct kunit *test)
{
	struct lru *lru = new_aged_lru(test, 0, false);
	u64 locks;

	insert(lru, 128, LIMIT, GFP_KERNEL);
	locks = stats_of(lru->pool).shared_locks;
	insert(lru, 128, LIMIT, GFP_KERNEL);
	KUNIT_EXPECT_LT(test, stats_of(lru->pool).shared_locks - locks, LIMIT / 128 / 100);
	KUNIT_EXPECT_GE(test, settled_bytes(lru), percent(95));
	KUNIT_EXPECT_LT(test, stats_of(lru->pool).peak_held, LIMIT + 1);
}

static void a_new_size_costs_few_entries(struct kunit *test)
{
	struct lru *lru = new_aged_lru(test, POOL_RECLAIM_ATOMIC, false);
	size_t before = settled_bytes(lru);

	insert(lru, 1000, 1000, GFP_KERNEL);
	insert(lru, 2000, 2000, GFP_ATOMIC);
	insert(lru, 8000, 8000, GFP_KERNEL);
	KUNIT_EXPECT_GE(test, settled_bytes(lru), before / 100 * 95);
}

static void the_headroom_comes_back_as_the_cache_turns_over(struct kunit *test)
{
	struct lru *lru = new_aged_lru(test, 0, false);
	unsigned int turn;

	/* These stay, and together they take twice the headroom. */
	for (turn = 0; turn < 8; turn++) {
		must_alloc(test, lru->pool, SZ_16K);
		KUNIT_ASSERT_GE(test, settled_bytes(lru), percent(90));
		insert(lru, 128, LIMIT, GFP_KERNEL);
		age(lru);
	}
}

static void a_caller_in_a_hurry_evicts_little_and_fails(struct kunit *test)
{
	static const gfp_t masks[] = { __GFP_HIGH, GFP_KERNEL | __GFP_NORETRY };
	struct lru *lru = new_aged_lru(test, POOL_RECLAIM_ATOMIC, false);
	size_t before;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(masks); i++) {
		before = settled_bytes(lru);
		KUNIT_EXPECT_FALSE(test, try_insert(lru, SZ_128K, masks[i]));
		KUNIT_EXPECT_LE(test, before - settled_bytes(lru), SZ_128K + SZ_16K);
	}
	lru->most_asked = 0;
	insert(lru, 128, LIMIT / 4, __GFP_HIGH);
	KUNIT_EXPECT_EQ(test, lru->most_asked, SZ_16K);
}

static void without_compact_deep_eviction_is_the_last_resort(struct kunit *test)
{
	struct lru *lru = new_aged_lru(test, 0, false);

	insert(lru, SZ_256K, SZ_256K, GFP_KERNEL);
	KUNIT_EXPECT_LT(test, settled_bytes(lru), percent(50));
}

static void what_waits_for_rcu_counts_as_given(struct kunit *test)
{
	struct lru *lru = new_aged_lru(test, POOL_RECLAIM_ATOMIC, false);
	unsigned int i, failures = 0;

	lru->through_rcu = true;
	rcu_read_lock();
	for (i = 0; i < 3000; i++)
		failures += !try_insert(lru, 128, GFP_ATOMIC);
	rcu_read_unlock();
	KUNIT_EXPECT_GT(test, failures, 0);
	KUNIT_EXPECT_GE(test, settled_bytes(lru), percent(85));
}

static void shift_size(struct lru *lru, size_t step_bytes)
{
	struct kunit *test = lru->test;
	size_t least = SIZE_MAX;
	unsigned int step;

	for (step = 0; step < LIMIT / step_bytes; step++) {
		insert(lru, 1024, step_bytes, GFP_KERNEL);
		least = min(least, settled_bytes(lru));
	}
	KUNIT_EXPECT_GE(test, least, percent(lru->through_rcu ? 65 : 75));
	KUNIT_EXPECT_GT(test, lru->compactions, 0);
	KUNIT_EXPECT_LT(test, lru->compactions, 40);
	KUNIT_EXPECT_LT(test, stats_of(lru->pool).peak_held, LIMIT + 1);
}

static void compaction_keeps_a_cache_through_a_shift_of_size(struct kunit *test)
{
	shift_size(new_aged_lru(test, 0, true), LIMIT / 64);
}

static void and_so_it_does_through_rcu(struct kunit *test)
{
	struct lru *lru = new_aged_lru(test, 0, true);

	lru->through_rcu = true;
	shift_size(lru, LIMIT / 64);
}

/* The inserts run out of headroom while the worker is making more. Both must not evict for it. */
static void and_when_the_worker_is_slow(struct kunit *test)
{
	struct lru *lru = new_aged_lru(test, 0, true);

	lru->dawdles = true;
	shift_size(lru, LIMIT / 16);
}

struct rival {
	struct pool_reclaimer reclaimer;
	struct work_struct work;
	struct lru *lru;
	unsigned int calls;
};

static void make_more_room(struct work_struct *work)
{
	struct pool *pool = container_of(work, struct rival, work)->lru->pool;

	pool_headroom_make_now(&pool->reclaim, LIMIT / 4 / PAGE_SIZE, GFP_KERNEL);
}

/* The first call has another task make room from start to end, in the middle of this one's turn. */
static size_t let_rival_in(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	struct rival *rival = container_of(self, struct rival, reclaimer);

	if (!rival->calls++) {
		schedule_work(&rival->work);
		flush_work(&rival->work);
	}
	return evict(&rival->lru->reclaimer, bytes, gfp);
}

static void one_task_at_a_time_makes_room(struct kunit *test)
{
	struct rival rival = { .reclaimer.reclaim = let_rival_in };
	struct lru *lru = new_aged_lru(test, 0, true);

	settled_bytes(lru);
	rival.lru = lru;
	INIT_WORK_ONSTACK(&rival.work, make_more_room);
	pool_unregister_reclaim(lru->pool, &lru->reclaimer);
	KUNIT_ASSERT_EQ(test, pool_register_reclaim(lru->pool, &rival.reclaimer), 0);
	KUNIT_EXPECT_EQ(test, pool_register_reclaim(lru->pool, &lru->reclaimer), 0);
	pool_headroom_make_now(&lru->pool->reclaim, 1, GFP_KERNEL);
	pool_unregister_reclaim(lru->pool, &rival.reclaimer);
	destroy_work_on_stack(&rival.work);
	KUNIT_EXPECT_EQ(test, rival.calls, 1);
	KUNIT_EXPECT_GE(test, settled_bytes(lru), percent(75));
}

/* The magazines have grown past what one chunk can fill, which is no lack of memory. */
static void a_short_nolock_refill_evicts_nothing(struct kunit *test)
{
	struct lru *lru = new_lru(test, 0, 0, false);
	struct pile pile = {};
	unsigned int i;

	insert(lru, 64, SZ_64K, GFP_KERNEL);
	for (i = 0; i < 10; i++) {
		pile_fill(&pile, lru->pool, 1024, 2000, GFP_KERNEL);
		pile_free(&pile, SIZE_MAX);
	}
	pool_trim(lru->pool);
	for (i = 0; i < 500 && !pool_alloc_nolock(lru->pool, 1024); i++)
		msleep(20);
	KUNIT_EXPECT_LT(test, i, 500);
	KUNIT_EXPECT_EQ(test, settled_bytes(lru), SZ_64K);
}

static struct lru *new_sparse_lru(struct kunit *test)
{
	struct lru *lru = new_lru(test, 0, 0, true);

	insert(lru, 64, LIMIT, GFP_KERNEL);
	age(lru);
	evict(&lru->reclaimer, percent(95), GFP_KERNEL);
	return lru;
}

static void a_trim_compacts(struct kunit *test)
{
	struct lru *lru = new_sparse_lru(test);
	size_t live = settled_bytes(lru);
	unsigned int i;

	pool_trim(lru->pool);
	KUNIT_EXPECT_EQ(test, settled_bytes(lru), live);
	KUNIT_EXPECT_EQ(test, stats_of(lru->pool).in_use, live);
	KUNIT_EXPECT_LE(test, stats_of(lru->pool).held, live + live / 16);
	for (i = 0; i < lru->count; i++)
		KUNIT_ASSERT_FALSE(test, pool_should_move(*nth(lru, i)));
	KUNIT_EXPECT_FALSE(test, pool_should_move(NULL) || pool_should_move(lru));
}

static void decay_compacts(struct kunit *test)
{
	struct lru *lru = new_sparse_lru(test);

	flush_delayed_work(&lru->pool->reclaim.decay);
	settled_bytes(lru);
	KUNIT_EXPECT_EQ(test, lru->compactions, 1);
}

static void run_decay(struct lru *lru, unsigned int times)
{
	while (times--) {
		flush_delayed_work(&lru->pool->reclaim.decay);
		settled_bytes(lru);
		synchronize_rcu();
	}
}

static void objects_that_will_not_move_are_not_asked_for_ever(struct kunit *test)
{
	struct lru *lru = new_sparse_lru(test);
	size_t held;

	lru->will_not_move = true;
	run_decay(lru, 12);
	KUNIT_EXPECT_EQ(test, lru->compactions, 3);
	KUNIT_EXPECT_FALSE(test, delayed_work_pending(&lru->pool->reclaim.decay));

	held = stats_of(lru->pool).held;
	insert(lru, 64, LIMIT / 2, GFP_KERNEL);
	KUNIT_EXPECT_EQ_MSG(test, stats_of(lru->pool).held, held, "the holes were not used");

	lru->will_not_move = false;
	pool_trim(lru->pool);
	KUNIT_EXPECT_LT(test, stats_of(lru->pool).held, percent(60));
}

static void a_busy_lock_does_not_end_compaction(struct kunit *test)
{
	struct lru *lru = new_sparse_lru(test);

	lru->will_not_move = true;
	run_decay(lru, 1);
	lru->will_not_move = false;
	run_decay(lru, 4);
	KUNIT_EXPECT_LT(test, stats_of(lru->pool).held, percent(10));
}

static void a_soft_limit_is_kept_in_the_background(struct kunit *test)
{
	struct lru *lru = new_lru(test, 0, 0, false);
	unsigned int step;

	insert(lru, 256, SZ_2M, GFP_KERNEL);
	KUNIT_ASSERT_EQ(test, pool_set_limits(lru->pool, 0, SZ_1M), 0);
	KUNIT_EXPECT_EQ(test, settled_bytes(lru), SZ_1M);
	KUNIT_EXPECT_EQ(test, lru->most_asked, SZ_1M);

	for (step = 0; step < 20; step++) {
		insert(lru, 256, SZ_256K, GFP_ATOMIC);
		KUNIT_ASSERT_GE(test, settled_bytes(lru), SZ_1M);
		KUNIT_ASSERT_LE(test, settled_bytes(lru), SZ_1M + SZ_128K + SZ_32K);
	}
}

static void a_lower_limit_evicts_only_the_excess(struct kunit *test)
{
	struct lru *lru = new_aged_lru(test, 0, false), *movable = new_aged_lru(test, 0, true);

	KUNIT_ASSERT_EQ(test, pool_set_limits(lru->pool, LIMIT / 4 * 3, 0), 0);
	KUNIT_EXPECT_GE(test, settled_bytes(lru), percent(70));
	insert(lru, 128, LIMIT, GFP_KERNEL);
	pool_trim(lru->pool);
	KUNIT_EXPECT_LE(test, stats_of(lru->pool).held, LIMIT / 4 * 3);

	KUNIT_ASSERT_EQ(test, pool_set_limits(movable->pool, LIMIT / 4 * 3, 0), 0);
	KUNIT_EXPECT_GE(test, settled_bytes(movable), percent(70));
	KUNIT_EXPECT_LE(test, stats_of(movable->pool).held, LIMIT / 4 * 3);
}

static void expect_refusal(struct kunit *test, struct pool *pool, size_t limit, size_t soft_limit,
			   const char *cause)
{
	EXPECT_REPORT(test, cause,
		      KUNIT_EXPECT_EQ(test, pool_set_limits(pool, limit, soft_limit), -EINVAL));
}

static void wrong_limits_are_refused(struct kunit *test)
{
	struct pool_config wrong = { .limit = SZ_1M, .soft_limit = SZ_2M };
	struct pool *pool = new_pool(test, 0);

	KUNIT_EXPECT_EQ(test, pool_set_limits(pool, SZ_2M, SZ_1M), 0);
	expect_refusal(test, pool, SZ_1M, SZ_1M + 1, "is above the limit");
	expect_refusal(test, pool, PAGE_SIZE - 1, 0, "under one page");
	expect_refusal(test, pool_default, SZ_1M, 0, "the default pool is shared");
	KUNIT_EXPECT_EQ(test, stats_of(pool).limit, SZ_2M);
	KUNIT_EXPECT_EQ(test, stats_of(pool).soft_limit, SZ_1M);
	KUNIT_EXPECT_EQ(test, stats_of(pool_default).limit, 0);
	EXPECT_REPORT(test, "is above the limit",
		      KUNIT_EXPECT_NULL(test, pool_create("a", &wrong)));
}

static bool no_pages(gfp_t gfp, unsigned int order)
{
	return true;
}

static void a_limit_only_callback_ignores_the_system(struct kunit *test)
{
	struct shrink_control sc = { .gfp_mask = GFP_KERNEL, .nid = numa_mem_id() };
	struct lru *lru = new_lru(test, LIMIT, POOL_RECLAIM_LIMIT_ONLY | POOL_RECLAIM_ATOMIC, true);
	struct pool_reclaim *reclaim = &lru->pool->reclaim;
	unsigned long gained = 0;

	insert(lru, 256, LIMIT / 2, GFP_KERNEL);
	pool_trim(lru->pool);
	KUNIT_EXPECT_EQ(test, pool_pressure_count(reclaim, &sc), 0);
	KUNIT_EXPECT_EQ(test, pool_pressure_scan(reclaim, &sc, 128), SHRINK_STOP);
	KUNIT_EXPECT_FALSE(test, pool_pressure_shrink_hard(reclaim, sc.nid, &gained));
	lru->pool->heap.fail_pages = no_pages;
	KUNIT_EXPECT_FALSE(test, try_insert(lru, 512, GFP_KERNEL));
	KUNIT_EXPECT_FALSE(test, try_insert(lru, 512, GFP_ATOMIC));
	KUNIT_EXPECT_EQ(test, settled_bytes(lru), LIMIT / 2);

	lru->pool->heap.fail_pages = NULL;
	insert(lru, 256, LIMIT, GFP_KERNEL);
	KUNIT_EXPECT_GT(test, lru->evictions, 0);
}

static bool only_single_pages(gfp_t gfp, unsigned int order)
{
	return order;
}

static void eviction_ends_when_only_contiguous_pages_lack(struct kunit *test)
{
	struct lru *lru = new_lru(test, LIMIT, 0, false);

	insert(lru, 256, LIMIT, GFP_KERNEL);
	lru->pool->heap.fail_pages = only_single_pages;
	KUNIT_EXPECT_FALSE(test, try_insert(lru, SZ_256K, GFP_KERNEL));
	KUNIT_EXPECT_GE(test, settled_bytes(lru), percent(80));
}

static void magazines_fit_in_a_share_of_the_limit(struct kunit *test)
{
	struct pool *pool = new_pool(test, SZ_1M);
	struct pile pile = {};
	unsigned int cycle;
	size_t size;

	for (size = 8; size <= SZ_16K; size += max_t(size_t, 8, size / 8)) {
		for (cycle = 0; cycle < 4; cycle++) {
			pile_fill(&pile, pool, size, min_t(size_t, SZ_512K / size, 2000), QUIET);
			pile_free(&pile, SIZE_MAX);
		}
		KUNIT_ASSERT_LE(test, atomic_long_read(&pool->mags.capacity), SZ_1M / 3);
	}
	KUNIT_EXPECT_GT(test, atomic_long_read(&pool->mags.capacity), 0);
}

static void a_quota_falls_when_it_goes_unused(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_sizing *sizing;
	struct pool_place place;
	struct pile pile = {};
	unsigned int step;

	must_alloc(test, pool, SZ_512K);
	KUNIT_ASSERT_TRUE(test, pool_place_find(must_alloc(test, pool, 64), &place));
	sizing = &pool_depot_of(pool_place_bin(&place))->sizing;
	for (step = 0; step < 4; step++) {
		pile_fill(&pile, pool, 64, 5000, GFP_KERNEL);
		pile_free(&pile, SIZE_MAX);
	}
	KUNIT_EXPECT_GE(test, sizing->quota, 4000);
	for (step = 0; step < 6; step++) {
		flush_delayed_work(&pool->reclaim.decay);
		synchronize_rcu();
	}
	KUNIT_EXPECT_LE(test, sizing->quota, 1000);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_steady_cache_is_full_and_takes_few_locks),
	KUNIT_CASE(a_new_size_costs_few_entries),
	KUNIT_CASE(the_headroom_comes_back_as_the_cache_turns_over),
	KUNIT_CASE(a_caller_in_a_hurry_evicts_little_and_fails),
	KUNIT_CASE(without_compact_deep_eviction_is_the_last_resort),
	KUNIT_CASE(what_waits_for_rcu_counts_as_given),
	KUNIT_CASE(compaction_keeps_a_cache_through_a_shift_of_size),
	KUNIT_CASE(and_so_it_does_through_rcu),
	KUNIT_CASE(and_when_the_worker_is_slow),
	KUNIT_CASE(one_task_at_a_time_makes_room),
	KUNIT_CASE(a_short_nolock_refill_evicts_nothing),
	KUNIT_CASE(a_trim_compacts),
	KUNIT_CASE(decay_compacts),
	KUNIT_CASE(objects_that_will_not_move_are_not_asked_for_ever),
	KUNIT_CASE(a_busy_lock_does_not_end_compaction),
	KUNIT_CASE(a_soft_limit_is_kept_in_the_background),
	KUNIT_CASE(a_lower_limit_evicts_only_the_excess),
	KUNIT_CASE(wrong_limits_are_refused),
	KUNIT_CASE(a_limit_only_callback_ignores_the_system),
	KUNIT_CASE(eviction_ends_when_only_contiguous_pages_lack),
	KUNIT_CASE(magazines_fit_in_a_share_of_the_limit),
	KUNIT_CASE(a_quota_falls_when_it_goes_unused),
	{}
};

POOL_SUITE(limit, plain, cases);
