// SPDX-License-Identifier: GPL-2.0
/* Memory that goes back by itself. The guest tests do the same under real pressure and time. */

#include "fixture.h"

#include <linux/delay.h>
#include <linux/hash.h>

static unsigned long count(struct pool *pool)
{
	struct shrink_control sc = { .gfp_mask = GFP_KERNEL, .nid = numa_mem_id() };

	return pool_pressure_count(&pool->reclaim, &sc);
}

static unsigned long scan(struct pool *pool, unsigned long pages, gfp_t gfp)
{
	struct shrink_control sc = { .gfp_mask = gfp, .nid = numa_mem_id() };

	return pool_pressure_scan(&pool->reclaim, &sc, pages);
}

/* What the OOM notifier has done for this node, if that is short. */
static void avert_oom(struct pool *pool, unsigned long *gained)
{
	while (*gained < POOL_OOM_PAGES &&
	       pool_pressure_shrink_hard(&pool->reclaim, numa_mem_id(), gained))
		;
}

/* Leaves free memory in each layer: magazines, the depot and idle pages. */
static struct pool *new_idle_pool(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pile pile = {};
	unsigned int cycle;

	for (cycle = 0; cycle < 7; cycle++) {
		pile_fill(&pile, pool, 256, 3000, GFP_KERNEL);
		pile_fill(&pile, pool, SZ_1M, 1, GFP_KERNEL);
		pile_free(&pile, SIZE_MAX);
	}
	KUNIT_ASSERT_GT(test, stats_of(pool).held, SZ_512K);
	return pool;
}

static void the_shrinker_empties_an_idle_pool(struct kunit *test)
{
	struct pool *pool = new_idle_pool(test);
	unsigned long held = pool_heap_held(&pool->heap), released = 0;

	while (count(pool)) {
		unsigned long pages = scan(pool, 8, GFP_KERNEL);

		KUNIT_ASSERT_NE(test, pages, SHRINK_STOP);
		released += pages;
	}
	KUNIT_EXPECT_EQ(test, released, held);
	KUNIT_EXPECT_EQ(test, stats_of(pool).held, 0);
	KUNIT_EXPECT_EQ(test, scan(pool, 8, GFP_KERNEL), SHRINK_STOP);
}

/* Runs decay now, as often as it would have run in 30 s. */
static void wait_30_seconds(struct pool *pool)
{
	unsigned int period;

	for (period = 0; period < 9; period++) {
		flush_delayed_work(&pool->reclaim.decay);
		synchronize_rcu();
	}
}

static void an_idle_pool_decays_and_then_rests(struct kunit *test)
{
	struct pool *pool = new_idle_pool(test);

	wait_30_seconds(pool);
	KUNIT_EXPECT_LE(test, stats_of(pool).held, SZ_256K);
	KUNIT_EXPECT_FALSE(test, delayed_work_pending(&pool->reclaim.decay));
}

static void a_free_after_a_long_rest_starts_decay(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pile pile = {};

	pile_fill(&pile, pool, 4096, 200, GFP_KERNEL);
	wait_30_seconds(pool);
	KUNIT_EXPECT_FALSE(test, delayed_work_pending(&pool->reclaim.decay));
	pile_free(&pile, 1);
	KUNIT_EXPECT_TRUE(test, delayed_work_pending(&pool->reclaim.decay));
	pile_free(&pile, SIZE_MAX);
	wait_30_seconds(pool);
	KUNIT_EXPECT_LE(test, stats_of(pool).held, SZ_256K);
}

static struct kunit_case any_mode_cases[] = {
	KUNIT_CASE(the_shrinker_empties_an_idle_pool),
	KUNIT_CASE(an_idle_pool_decays_and_then_rests),
	KUNIT_CASE(a_free_after_a_long_rest_starts_decay),
	{}
};

POOL_SUITE(idle, plain, any_mode_cases);
POOL_SUITE(idle, stock, any_mode_cases);
POOL_SUITE(idle, checking, any_mode_cases);

struct cache {
	struct pool_reclaimer reclaimer;
	struct pile pile;
	gfp_t gfp;
};

static size_t evict(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	struct cache *cache = container_of(self, struct cache, reclaimer);
	size_t objects = min(bytes / 64, cache->pile.count);

	cache->gfp = gfp;
	pile_free(&cache->pile, objects);
	return objects * 64;
}

/* Its idle pages meet the goal, but they are ones that it has given once already. */
static void a_cache_that_took_pages_back_still_averts_a_kill(struct kunit *test)
{
	struct cache cache = { .reclaimer.reclaim = evict };
	struct pool *pool = new_pool(test, 0);
	unsigned long gained = 0;

	pile_fill(&cache.pile, pool, 64, SZ_4M / 64, GFP_KERNEL);
	KUNIT_ASSERT_EQ(test, pool_register_reclaim(pool, &cache.reclaimer), 0);
	scan(pool, 2 * POOL_OOM_PAGES, GFP_KERNEL);
	pile_fill(&cache.pile, pool, 64, SZ_2M / 64, GFP_KERNEL);
	pile_free(&cache.pile, SZ_1M / 64);
	avert_oom(pool, &gained);
	KUNIT_EXPECT_GE(test, gained, POOL_OOM_PAGES);
	pool_unregister_reclaim(pool, &cache.reclaimer);
}

static void the_shrinker_takes_idle_pages_and_then_asks(struct kunit *test)
{
	struct cache cache = { .reclaimer.reclaim = evict };
	struct pool *pool = new_pool(test, 0);
	size_t objects = 20 * PAGE_SIZE / 64;

	pile_fill(&cache.pile, pool, 64, objects, GFP_KERNEL);
	pool_trim(pool);
	KUNIT_EXPECT_EQ(test, count(pool), 0);
	pool_free(must_alloc(test, pool, 8 * PAGE_SIZE));
	KUNIT_EXPECT_EQ(test, count(pool), 8);
	KUNIT_ASSERT_EQ(test, pool_register_reclaim(pool, &cache.reclaimer), 0);
	KUNIT_EXPECT_EQ(test, count(pool), 28);

	KUNIT_EXPECT_EQ(test, scan(pool, 7, GFP_KERNEL), 8);
	KUNIT_EXPECT_EQ(test, cache.pile.count, objects);
	KUNIT_EXPECT_EQ(test, scan(pool, 4, GFP_NOFS | __GFP_HIGHMEM), 4);
	KUNIT_EXPECT_EQ(test, cache.pile.count, objects - 4 * PAGE_SIZE / 64);
	KUNIT_EXPECT_TRUE(test, cache.gfp == GFP_NOFS);
	pool_unregister_reclaim(pool, &cache.reclaimer);
}

static void the_oom_killer_waits_until_pages_are_free(struct kunit *test)
{
	struct cache cache = { .reclaimer.reclaim = evict };
	struct pool *pool = new_pool(test, 0);
	unsigned long freed = 0;
	struct pile first = {};

	/* The evictions empty no page until they are half done. */
	while (pool_heap_held(&pool->heap) < SZ_4M / PAGE_SIZE) {
		pile_fill(&cache.pile, pool, 64, 1, GFP_KERNEL);
		pile_fill(&first, pool, 64, 1, GFP_KERNEL);
	}
	while (first.count) {
		void **object = pile_pop(&first);

		*object = cache.pile.top;
		cache.pile.top = object;
		cache.pile.count++;
	}
	pool_trim(pool);
	avert_oom(pool, &freed);
	KUNIT_EXPECT_EQ(test, freed, 0);

	KUNIT_ASSERT_EQ(test, pool_register_reclaim(pool, &cache.reclaimer), 0);
	avert_oom(pool, &freed);
	KUNIT_EXPECT_GE(test, freed, SZ_1M / PAGE_SIZE);
	KUNIT_EXPECT_GT(test, cache.pile.count, 0);
	pool_unregister_reclaim(pool, &cache.reclaimer);
}

static void a_page_that_is_taken_back_counts_once(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	unsigned long first, again = 0;
	unsigned int i;

	pool_free(must_alloc(test, pool, 256));
	first = scan(pool, 128, GFP_KERNEL);
	KUNIT_EXPECT_TRUE(test, first && first != SHRINK_STOP);
	for (i = 0; i < 10; i++) {
		pool_free(must_alloc(test, pool, 256));
		KUNIT_EXPECT_EQ(test, scan(pool, 128, GFP_KERNEL), SHRINK_STOP);
		pool_free(must_alloc(test, pool, 256));
		avert_oom(pool, &again);
	}
	KUNIT_EXPECT_EQ(test, again, 0);
	KUNIT_EXPECT_EQ(test, stats_of(pool).held, 0);
}

/* Frees in the order of a hash table, so that no run is empty until near the end. */
static void fill_and_free(struct kunit *test, struct pool *pool, size_t size, size_t bytes)
{
	struct pile piles[43] = {};
	size_t i;

	for (i = 0; i < bytes / size; i++)
		pile_push(&piles[hash_32(i, 16) % ARRAY_SIZE(piles)], must_alloc(test, pool, size));
	for (i = 0; i < ARRAY_SIZE(piles); i++)
		pile_free(&piles[i], SIZE_MAX);
}

static void expect_mass_delete_to_return_pages(struct kunit *test, struct pool *pool, size_t size)
{
	/* A few idle pages, and the runs that one magazine pins. */
	size_t left = (2 * POOL_CHUNK_PAGES + pool_size_refill(size) *
		       pool_size_run_pages(size, ULONG_MAX)) * PAGE_SIZE + 4 * size;

	fill_and_free(test, pool, size, SZ_8M);
	KUNIT_EXPECT_LE_MSG(test, stats_of(pool).held, left, "size %zu", size);
}

static void a_mass_delete_returns_its_pages_at_once(struct kunit *test)
{
	static const size_t sizes[] = { 24, 120, 600, 3000, 15000 };
	struct pool *pools[ARRAY_SIZE(sizes)];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		pools[i] = new_pool(test, i % 2 ? SZ_64M : 0);
		expect_mass_delete_to_return_pages(test, pools[i], sizes[i]);
	}
	/* Nor does a pool learn to keep them from a refill that comes much later. */
	schedule_timeout_uninterruptible(POOL_BLOCK_MEMORY + 2);
	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		expect_mass_delete_to_return_pages(test, pools[i], sizes[i]);
		destroy_pool(test, pools[i]);
	}
}

/* An atomic caller on another CPU could not get at pages that this one's cached blocks pin. */
static void a_mass_delete_leaves_room_under_a_small_limit(struct kunit *test)
{
	struct pool *pool = new_pool(test, SZ_256K);
	unsigned int cycle;

	for (cycle = 0; cycle < 4; cycle++) {
		fill_and_free(test, pool, 104, SZ_256K - SZ_16K);
		KUNIT_EXPECT_GE(test, pool_heap_room(&pool->heap), PFN_DOWN(SZ_64K));
	}
}

static void a_mass_delete_leaves_the_inline_path_open(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *objects[4], *block;
	unsigned int i;

	fill_and_free(test, pool, 128, SZ_2M);
	for (i = 0; i < 3; i++) {
		KUNIT_ASSERT_TRUE(test, pool_alloc_bulk(pool, 128, GFP_KERNEL, 4, objects));
		pool_free_bulk(4, objects);
	}
	for (i = 0; i < 4; i++)
		KUNIT_EXPECT_TRUE(test, pool_try_alloc(pool, 128, GFP_KERNEL, &block));
}

static void a_working_set_keeps_its_pages(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	unsigned int cycle;
	long released;

	for (cycle = 0; cycle < 8; cycle++) {
		released = atomic_long_read(&pool->heap.released);
		fill_and_free(test, pool, 512, SZ_4M);
	}
	KUNIT_EXPECT_EQ(test, atomic_long_read(&pool->heap.released), released);
}

static void decay_spares_a_magazine_in_use(struct kunit *test)
{
	struct pool *pool = new_idle_pool(test);
	unsigned int period;
	u64 locks;

	must_alloc(test, pool, SZ_512K);
	pool_free(must_alloc(test, pool, 40));
	for (period = 0; period < 6; period++) {
		locks = stats_of(pool).shared_locks;
		pool_free(must_alloc(test, pool, 40));
		KUNIT_EXPECT_EQ(test, stats_of(pool).shared_locks, locks);
		flush_delayed_work(&pool->reclaim.decay);
		synchronize_rcu();
	}
	KUNIT_EXPECT_EQ(test, stats_of(pool).held, SZ_512K + PAGE_SIZE);
}

/* Runs decay until it has closed @slot, but no further. Returns where the slot pointed. */
static void **close_by_decay(struct kunit *test, struct pool *pool, struct pool_slot __percpu *slot)
{
	void **top = this_cpu_read(slot->top);
	unsigned int step;

	for (step = 0; this_cpu_read(slot->top) == top; step++) {
		KUNIT_ASSERT_LT(test, step, 20);
		if (step % 2)
			flush_delayed_work(&pool->reclaim.decay);
		else
			synchronize_rcu();
	}
	return top;
}

static void a_second_free_is_seen_behind_a_closed_slot(struct kunit *test)
{
	struct pool *pool = new_idle_pool(test);
	void *ptr;

	must_alloc(test, pool, SZ_512K);
	ptr = must_alloc(test, pool, 40);
	pool_free(ptr);
	close_by_decay(test, pool, class_of(pool, 40)->slot);
	EXPECT_REPORT(test, "kunit: double free", pool_free(ptr));
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, SZ_512K);
}

static void the_count_of_allocations_passes_32_bits(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *objects[4];

	pool_free(must_alloc(test, pool, 40));
	this_cpu_write(class_of(pool, 40)->slot->pops, U32_MAX);
	pool_free(must_alloc(test, pool, 40));
	KUNIT_EXPECT_EQ(test, stats_of(pool).allocs, BIT_ULL(32));
	this_cpu_write(class_of(pool, 40)->slot->pops, U32_MAX - 1);
	KUNIT_ASSERT_TRUE(test, pool_alloc_bulk(pool, 40, GFP_KERNEL, 4, objects));
	KUNIT_EXPECT_EQ(test, stats_of(pool).allocs, BIT_ULL(33) + 2);
}

/* Plays a pop that reads the slot before another CPU closes it, and writes it after. */
static void a_pop_that_straddles_decay_keeps_its_block(struct kunit *test)
{
	struct pool *pool = new_idle_pool(test);
	struct pool_slot __percpu *slot = &pool->heap.table->slots[pool_class_of(40)];
	void **top, *block;

	must_alloc(test, pool, SZ_512K);
	block = must_alloc(test, pool, 40);
	pool_free(block);
	top = close_by_decay(test, pool, slot);
	this_cpu_write(slot->top, top - 1);

	wait_30_seconds(pool);
	KUNIT_ASSERT_EQ(test, stats_of(pool).in_use, SZ_512K + 40);
	KUNIT_EXPECT_PTR_NE(test, must_alloc(test, pool, 40), block);
}

/* Leaves the class's magazines large, and full. Returns the block that was freed last. */
static void *pass_a_peak(struct kunit *test, struct pool *pool, size_t size, size_t count)
{
	struct pile pile = {};
	unsigned int cycle;
	void *last;

	for (cycle = 0; cycle < 50; cycle++) {
		KUNIT_ASSERT_EQ(test, pile_fill(&pile, pool, size, count, GFP_KERNEL), count);
		pile_free(&pile, count - 1);
		last = pile_pop(&pile);
		pool_free(last);
	}
	return last;
}

static void a_class_past_its_peak_makes_room(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *newest = pass_a_peak(test, pool, 2048, 200);
	size_t held = stats_of(pool).peak_held;
	struct pile pile = {};

	pile_fill(&pile, pool, 1024, 200, GFP_KERNEL);
	KUNIT_EXPECT_LE(test, stats_of(pool).peak_held, held);
	KUNIT_EXPECT_PTR_EQ(test, must_alloc(test, pool, 2048), newest);
}

static void classes_that_take_turns_get_room_for_both(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pile pile = {};
	unsigned int turn;
	u64 locks = 0;

	for (turn = 0; turn < 1000; turn++) {
		if (turn == 990)
			locks = stats_of(pool).shared_locks;
		pile_fill(&pile, pool, turn % 2 ? 2048 : 1024, 200, GFP_KERNEL);
		pile_free(&pile, SIZE_MAX);
	}
	KUNIT_EXPECT_LT(test, stats_of(pool).shared_locks - locks, 20);
}

static struct kunit_case plain_cases[] = {
	KUNIT_CASE(the_shrinker_takes_idle_pages_and_then_asks),
	KUNIT_CASE(a_cache_that_took_pages_back_still_averts_a_kill),
	KUNIT_CASE(the_oom_killer_waits_until_pages_are_free),
	KUNIT_CASE(a_page_that_is_taken_back_counts_once),
	KUNIT_CASE(a_mass_delete_returns_its_pages_at_once),
	KUNIT_CASE(a_mass_delete_leaves_room_under_a_small_limit),
	KUNIT_CASE(a_mass_delete_leaves_the_inline_path_open),
	KUNIT_CASE(a_working_set_keeps_its_pages),
	KUNIT_CASE(decay_spares_a_magazine_in_use),
	KUNIT_CASE(a_second_free_is_seen_behind_a_closed_slot),
	KUNIT_CASE(the_count_of_allocations_passes_32_bits),
	KUNIT_CASE(a_pop_that_straddles_decay_keeps_its_block),
	KUNIT_CASE(a_class_past_its_peak_makes_room),
	KUNIT_CASE(classes_that_take_turns_get_room_for_both),
	{}
};

POOL_SUITE(pressure, plain, plain_cases);
