// SPDX-License-Identifier: GPL-2.0
/* The promises of named caches. */

#include "fixture.h"
#include "../core/base/sanitize.h"

#include <linux/net.h>
#include <linux/sort.h>

#define QUIET		(GFP_KERNEL | __GFP_NOWARN)
#define OVER_A_PAGE	(PAGE_SIZE + 104)

/* One for each way in which objects lie in a run: many, few, across pages, and alone. */
static const size_t sizes[] = { 24, 200, 3000, OVER_A_PAGE, 100000 };

#define for_each_in(item, array) for (item = (array); item < (array) + ARRAY_SIZE(array); item++)

struct deferred {
	struct rcu_head rcu;
};

static bool is_checking(struct pool *pool)
{
	return pool->base.flags & POOL_DEBUG;
}

/* The pool's end is the cache's too. */
static struct pool_cache *new_cache(struct kunit *test, struct pool *pool, size_t size)
{
	struct pool_cache *cache = pool_cache_create(pool, "thing", size, 0);

	KUNIT_ASSERT_NOT_NULL_MSG(test, cache, "%zu bytes", size);
	return cache;
}

static noinline __noclone void *must_take(struct kunit *test, struct pool_cache *cache)
{
	void *ptr = pool_cache_alloc(cache, GFP_KERNEL);

	KUNIT_ASSERT_FALSE(test, ZERO_OR_NULL_PTR(ptr));
	return ptr;
}

/* As pile_fill(). */
static size_t fill(struct pile *pile, struct pool_cache *cache, size_t most, gfp_t gfp)
{
	size_t added;
	void *object;

	for (added = 0; added < most && (object = pool_cache_alloc(cache, gfp)); added++) {
		pile_push(pile, object);
		if (gfpflags_allow_blocking(gfp))
			cond_resched();
	}
	return added;
}

static void empty(struct pile *pile, struct pool_cache *cache)
{
	while (pile->count)
		pool_cache_free(cache, pile_pop(pile));
}

/* Keeps one object in each @stride. */
static void thin(struct pile *pile, unsigned int stride)
{
	struct pile all = *pile;

	for (*pile = (struct pile){}; all.count; pile_free(&all, stride - 1))
		pile_push(pile, pile_pop(&all));
}

static void *new_array(struct kunit *test, size_t n)
{
	void **array = kunit_kcalloc(test, n, sizeof(*array), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, array);
	return array;
}

static int by_address(const void *a, const void *b)
{
	void *const *left = a, *const *right = b;

	return (*left > *right) - (*left < *right);
}

/* The least distance between two of the objects, which it sorts. */
static size_t least_gap(void **objects, size_t n)
{
	size_t gap = SIZE_MAX;

	sort(objects, n, sizeof(*objects), by_address, NULL);
	while (--n)
		gap = min_t(size_t, gap, objects[n] - objects[n - 1]);
	return gap;
}

static void expect_empty(struct kunit *test, struct pool *pool)
{
	pool_trim(pool);
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
	KUNIT_EXPECT_EQ(test, stats_of(pool).held, 0);
}

static void expect_sound(struct kunit *test, struct pool *pool, struct pool_cache *cache)
{
	void *first = must_take(test, cache), *second = must_take(test, cache);

	KUNIT_EXPECT_PTR_NE(test, first, second);
	pool_cache_free(cache, first);
	pool_cache_free(cache, second);
	expect_empty(test, pool);
}

/* A stray write that KASAN does not see. */
static void scribble(void *where)
{
	pool_kasan_open(PTR_ALIGN_DOWN(where, 8), 8);
	*(u8 *)where ^= 0x81;
}

/* Sizes and layout */

static void check_shape(struct kunit *test, struct pool *pool, size_t size, size_t align)
{
	struct pool_cache *cache = pool_cache_create(pool, "shape", size, align);
	size_t boundary = max_t(size_t, align, 8), i;
	size_t usable = is_checking(pool) ? size : ALIGN(size, boundary);
	u8 *objects[4];

	KUNIT_ASSERT_NOT_NULL_MSG(test, cache, "%zu, %zu", size, align);
	for (i = 0; i < ARRAY_SIZE(objects); i++) {
		objects[i] = must_take(test, cache);
		KUNIT_ASSERT_EQ_MSG(test, pool_usable_size(objects[i]), usable, "%zu", align);
		KUNIT_EXPECT_TRUE_MSG(test, IS_ALIGNED((unsigned long)objects[i], boundary),
				      "%zu, %zu", size, align);
		KUNIT_EXPECT_FALSE(test, sendpage_ok(virt_to_page(objects[i] + usable - 1)));
		memset(objects[i], i + 1, usable);
	}
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, ARRAY_SIZE(objects) * usable);

	/* The neighbours would show a store too many. */
	pool_cache_free(cache, objects[1]);
	objects[1] = pool_cache_zalloc(cache, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, objects[1]);
	KUNIT_ASSERT_EQ(test, pool_usable_size(objects[1]), usable);
	for (i = 0; i < ARRAY_SIZE(objects); i++) {
		KUNIT_EXPECT_TRUE_MSG(test, is_filled(objects[i], i == 1 ? 0 : i + 1, usable),
				      "%zu, %zu", size, align);
		pool_cache_free(cache, objects[i]);
	}
}

static void each_size_is_exact_and_cleared(struct kunit *test)
{
	static const size_t large[] = { 4095, 4096, 4097, 5000, 8191, 8192, 8200, 12345, SZ_32K + 8,
					SZ_64K, 100001, SZ_256K };
	struct pool *pool = new_pool(test, 0);
	const size_t *size;
	size_t small;

	for (small = 1; small < 4096; small += small < 17 ? 1 : small < 600 ? 7 : 123)
		check_shape(test, pool, small, 0);
	for_each_in(size, large)
		check_shape(test, pool, *size, 0);
	expect_empty(test, pool);
}

static void each_alignment_is_kept(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	size_t align;

	for (align = 1; align <= 4 * PAGE_SIZE; align *= 2) {
		check_shape(test, pool, 1, align);
		check_shape(test, pool, align, align);
		check_shape(test, pool, 2 * align + 1, align);
		check_shape(test, pool, 5000, align);
	}
	expect_empty(test, pool);
}

static void the_largest_size(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache = new_cache(test, pool, POOL_MAX_SIZE);
	u8 *ptr;

	if (POOL_MAX_SIZE > SZ_8M)
		return;
	ptr = must_take(test, cache);
	ptr[POOL_MAX_SIZE - 1] = 1;
	KUNIT_EXPECT_EQ(test, pool_usable_size(ptr), POOL_MAX_SIZE);
	pool_cache_free(cache, ptr);
	expect_empty(test, pool);
}

struct padded {
	u8 bytes[130];
} __aligned(128);

static void the_macro_takes_name_size_and_alignment_from_a_type(struct kunit *test)
{
	struct pool_cache *cache = POOL_CACHE(new_pool(test, 0), padded);
	struct pile pile = {};

	KUNIT_ASSERT_NOT_NULL(test, cache);
	while (pile.count < 5) {
		pile_push(&pile, must_take(test, cache));
		KUNIT_EXPECT_EQ(test, pool_usable_size(pile.top), sizeof(struct padded));
		KUNIT_EXPECT_TRUE(test, IS_ALIGNED((unsigned long)pile.top, 128));
	}
	EXPECT_REPORT(test, "cache padded destroyed with 5 live", pool_cache_destroy(cache));
}

/* Two caches and a size class, all of one size, take turns. */
static void types_share_no_page(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *caches[] = { new_cache(test, pool, 64), new_cache(test, pool, 64) };
	const unsigned int n = 900;
	u8 **objects = new_array(test, n);
	unsigned int round, i;

	for (round = 0; round < 2; round++) {
		for (i = 0; i < n; i++) {
			objects[i] = i % 3 < 2 ? must_take(test, caches[i % 3]) :
						 must_alloc(test, pool, 64);
			*objects[i] = i % 3;
		}
		KUNIT_EXPECT_GE(test, least_gap((void **)objects, n), 64);
		for (i = 1; i < n; i++) {
			if (virt_to_page(objects[i]) == virt_to_page(objects[i - 1]))
				KUNIT_ASSERT_EQ(test, *objects[i], *objects[i - 1]);
		}
		pool_free_bulk(n, (void **)objects);
	}
}

/* What a pool's other calls do with a cache's objects */

static void every_way_of_freeing_takes_its_objects(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	const size_t *size;

	for_each_in(size, sizes) {
		struct pool_cache *cache = new_cache(test, pool, *size);
		struct deferred *deferred = must_take(test, cache);
		void *mix[] = { must_take(test, cache), NULL, must_alloc(test, pool, *size),
				must_take(test, new_cache(test, pool, 8)), must_take(test, cache) };

		pool_free(must_take(test, cache));
		pool_free_sized(must_take(test, cache), *size);
		pool_free_sensitive(must_take(test, cache));
		pool_free_nolock(must_take(test, cache));
		pool_free_rcu(deferred, rcu);
		pool_free_bulk(ARRAY_SIZE(mix), mix);
		pool_cache_free(cache, NULL);
		expect_sound(test, pool, cache);
	}
	KUNIT_EXPECT_EQ(test, stats_of(pool).allocs, 11 * ARRAY_SIZE(sizes));
	pool_cache_destroy(NULL);
}

static void realloc_moves_to_a_size_class_only_to_grow(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	const size_t *size;

	for_each_in(size, sizes) {
		struct pool_cache *cache = new_cache(test, pool, *size);
		void *ptr = memset(must_take(test, cache), 7, *size), *grown;

		KUNIT_ASSERT_PTR_EQ(test, pool_realloc(pool, ptr, *size, GFP_KERNEL), ptr);
		grown = pool_realloc(pool, ptr, *size + 1, GFP_KERNEL | __GFP_ZERO);
		KUNIT_ASSERT_NOT_NULL(test, grown);
		KUNIT_EXPECT_PTR_NE(test, grown, ptr);
		KUNIT_EXPECT_TRUE(test, is_filled(grown, 7, *size));
		KUNIT_EXPECT_TRUE(test, is_filled(grown + *size, 0, 1));

		ptr = must_take(test, cache);
		KUNIT_ASSERT_PTR_EQ(test, pool_realloc(pool, ptr, 8, GFP_KERNEL), ptr);
		pool_cache_free(cache, ptr);
		/* This would report the grown object, if that were still the cache's. */
		pool_cache_destroy(cache);
		pool_free(grown);
	}
	expect_empty(test, pool);
}

static void bulk_is_all_or_none(struct kunit *test)
{
	struct pool *pool = new_pool(test, 64 * PAGE_SIZE);
	const size_t *size;

	for_each_in(size, sizes) {
		size_t too_many = 64 * PAGE_SIZE / *size + 1, n = max_t(size_t, too_many / 8, 2), i;
		struct pool_cache *cache = new_cache(test, pool, *size);
		void **objects = new_array(test, too_many);
		u64 failures = stats_of(pool).failures;

		KUNIT_EXPECT_TRUE(test, pool_cache_alloc_bulk(cache, GFP_KERNEL, 0, objects));
		KUNIT_EXPECT_FALSE(test, pool_cache_alloc_bulk(cache, QUIET, too_many, objects));
		KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
		KUNIT_EXPECT_EQ(test, stats_of(pool).failures, failures + 1);

		KUNIT_ASSERT_TRUE(test, pool_cache_alloc_bulk(cache, GFP_KERNEL, n, objects));
		KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, n * *size);
		KUNIT_EXPECT_GE(test, least_gap(objects, n), *size);
		for (i = 0; i < n; i++)
			memset(objects[i], 0xff, *size);
		pool_free_bulk(n, objects);

		KUNIT_ASSERT_TRUE(test,
				  pool_cache_alloc_bulk(cache, QUIET | __GFP_ZERO, n, objects));
		for (i = 0; i < n; i++) {
			KUNIT_ASSERT_TRUE(test, is_filled(objects[i], 0, *size));
			pool_cache_free(cache, objects[i]);
		}
		expect_empty(test, pool);
	}
}

/* Flags and contexts */

static void refused_flags_fail_on_a_warm_cache(struct kunit *test)
{
	static const struct {
		gfp_t gfp;
		const char *name;
	} refused[] = {
		{ GFP_KERNEL | GFP_DMA, "__GFP_DMA:" },
		{ GFP_KERNEL | GFP_DMA32, "__GFP_DMA32:" },
		{ GFP_KERNEL | __GFP_HIGHMEM, "__GFP_HIGHMEM:" },
		{ GFP_KERNEL | __GFP_COMP, "__GFP_COMP:" },
		{ GFP_KERNEL_ACCOUNT, "__GFP_ACCOUNT:" },
	}, *flag;
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache = new_cache(test, pool, 64);
	void *ptr;

	pool_cache_free(cache, must_take(test, cache));
	for_each_in(flag, refused) {
		watch_log(test, flag->name);
		KUNIT_EXPECT_NULL(test, pool_cache_alloc(cache, flag->gfp));
		KUNIT_EXPECT_NULL(test, pool_cache_zalloc(cache, flag->gfp));
		KUNIT_EXPECT_FALSE(test, pool_cache_alloc_bulk(cache, flag->gfp, 1, &ptr));
		end_watch(test, 1);
	}
	/* The compiler settles constant flags by itself. */
	KUNIT_EXPECT_NULL(test, pool_cache_alloc(cache, GFP_KERNEL_ACCOUNT));
	KUNIT_EXPECT_NULL(test, pool_cache_alloc(cache, GFP_KERNEL | GFP_DMA));
	KUNIT_EXPECT_EQ(test, stats_of(pool).failures, 3 * ARRAY_SIZE(refused) + 2);
}

static void works_with_interrupts_off(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache = new_cache(test, pool, 200);
	struct pile pile = {};
	unsigned long flags;
	size_t got;

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		kunit_skip(test, "kmalloc() is not legal there either");
	local_irq_save(flags);
	got = fill(&pile, cache, 500, GFP_ATOMIC);
	empty(&pile, cache);
	local_irq_restore(flags);
	KUNIT_EXPECT_EQ(test, got, 500);
	expect_empty(test, pool);
}

struct handover {
	struct pool_cache *cache;
	struct pile pile;
};

static long free_handover(void *arg)
{
	struct handover *handover = arg;

	empty(&handover->pile, handover->cache);
	return 0;
}

static void destroy_finds_what_another_cpu_freed(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct handover handover = { new_cache(test, pool, 48) };

	fill(&handover.pile, handover.cache, 1000, GFP_KERNEL);
	on_other_cpu(test, free_handover, &handover);
	pool_cache_destroy(handover.cache);
	expect_empty(test, pool);
}

/* What a cache shares with its pool */

static void the_limit_and_idle_pages_are_shared(struct kunit *test)
{
	struct pool *pool = new_pool(test, SZ_512K);
	struct pool_cache *first = new_cache(test, pool, 200), *second = new_cache(test, pool, 200);
	struct pile pile = {};
	size_t n = fill(&pile, first, SIZE_MAX, QUIET);

	KUNIT_EXPECT_EQ(test, stats_of(pool).held, SZ_512K);
	KUNIT_EXPECT_NULL(test, pool_cache_alloc(second, QUIET));
	KUNIT_EXPECT_NULL(test, pool_cache_alloc(second, GFP_ATOMIC));
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, 200, QUIET));
	KUNIT_EXPECT_EQ(test, stats_of(pool).failures, 4);
	empty(&pile, first);

	pile_fill(&pile, pool, 64, SIZE_MAX, QUIET);
	KUNIT_EXPECT_NULL(test, pool_cache_alloc(first, QUIET));
	pile_free(&pile, SIZE_MAX);
	KUNIT_EXPECT_GE(test, fill(&pile, second, SIZE_MAX, QUIET), n - n / 16);
	KUNIT_EXPECT_EQ(test, stats_of(pool).peak_held, SZ_512K);

	KUNIT_EXPECT_EQ(test, fill(&pile, first, 100, GFP_KERNEL | __GFP_NOFAIL), 100);
	KUNIT_EXPECT_GT(test, stats_of(pool).held, SZ_512K);
	pile_free(&pile, SIZE_MAX);
	expect_empty(test, pool);
}

/* Half of each run is free, and no page is. */
static void a_cache_neither_borrows_nor_lends(struct kunit *test)
{
	struct pool *pool = new_pool(test, 16 * PAGE_SIZE);
	struct pool_cache *larger = new_cache(test, pool, 72), *smaller = new_cache(test, pool, 56);
	struct pile pile = {};

	pile_fill(&pile, pool, 72, SIZE_MAX, QUIET);
	thin(&pile, 2);
	KUNIT_EXPECT_NULL(test, pool_cache_alloc(smaller, QUIET));
	KUNIT_EXPECT_NULL(test, pool_cache_alloc(larger, QUIET));
	KUNIT_EXPECT_NULL(test, pool_cache_alloc(smaller, GFP_ATOMIC));
	pile_free(&pile, SIZE_MAX);

	fill(&pile, larger, SIZE_MAX, QUIET);
	thin(&pile, 2);
	KUNIT_EXPECT_NULL(test, pool_cache_alloc(smaller, QUIET));
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, 72, QUIET));
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, 56, QUIET));
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, 56, GFP_ATOMIC));
	must_take(test, larger);
}

/* The pool's worker may run the callbacks at any time. */
struct client {
	struct pool_reclaimer reclaimer;
	struct pool_cache *cache;	/* of the objects that move */
	spinlock_t lock;		/* covers all below */
	struct pile pile, large;
	unsigned int moved, misplaced, large_to_move;
};

static size_t evict(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	struct client *client = container_of(self, struct client, reclaimer);
	size_t freed = 0;

	spin_lock(&client->lock);
	for (; freed < bytes && client->pile.count; pile_free(&client->pile, 1))
		freed += pool_usable_size(client->pile.top);
	spin_unlock(&client->lock);
	return freed;
}

static size_t evict_nothing(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	return 0;
}

static void compact(struct pool_reclaimer *self, gfp_t gfp)
{
	struct client *client = container_of(self, struct client, reclaimer);
	void **link, **copy;

	spin_lock(&client->lock);
	for (link = client->large.top; link; link = *link)
		client->large_to_move += pool_should_move(link);
	for (link = &client->pile.top; *link; link = *link) {
		if (!pool_should_move(*link))
			continue;
		copy = pool_cache_alloc(client->cache, __GFP_NOWARN);
		if (!copy)
			continue;
		client->moved++;
		client->misplaced += pool_should_move(copy);
		*copy = *(void **)*link;
		pool_cache_free(client->cache, *link);
		*link = copy;
	}
	spin_unlock(&client->lock);
}

static struct client *new_client(struct kunit *test)
{
	struct client *client = kunit_kzalloc(test, sizeof(*client), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, client);
	spin_lock_init(&client->lock);
	client->reclaimer.reclaim = evict;
	return client;
}

static void callbacks_make_room_across_caches_and_classes(struct kunit *test)
{
	struct pool *pool = new_pool(test, SZ_1M);
	struct pool_cache *cache = new_cache(test, pool, 200);
	struct client *client = new_client(test);
	struct pile pile = {};

	pile_fill(&client->pile, pool, 512, SIZE_MAX, QUIET);
	KUNIT_ASSERT_EQ(test, pool_register_reclaim(pool, &client->reclaimer), 0);
	fill(&pile, cache, SIZE_MAX, QUIET);
	pool_unregister_reclaim(pool, &client->reclaimer);
	KUNIT_EXPECT_EQ(test, client->pile.count, 0);

	swap(pile, client->pile);
	KUNIT_ASSERT_GT(test, client->pile.count, SZ_256K / 200);
	KUNIT_ASSERT_EQ(test, pool_register_reclaim(pool, &client->reclaimer), 0);
	KUNIT_EXPECT_EQ(test, pile_fill(&pile, pool, 512, SZ_256K / 512, QUIET), SZ_256K / 512);
	pool_unregister_reclaim(pool, &client->reclaimer);
	KUNIT_EXPECT_EQ(test, stats_of(pool).peak_held, SZ_1M);
}

static void a_trim_compacts_objects_of_up_to_a_page(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct client *client = new_client(test);
	size_t sparse, live;

	client->cache = new_cache(test, pool, 200);
	client->reclaimer = (struct pool_reclaimer){ .reclaim = evict_nothing, .compact = compact };
	fill(&client->pile, client->cache, 256 * PAGE_SIZE / 200, GFP_KERNEL);
	sparse = stats_of(pool).held;
	fill(&client->large, new_cache(test, pool, OVER_A_PAGE), 60, GFP_KERNEL);
	thin(&client->pile, 8);
	thin(&client->large, 3);
	live = stats_of(pool).in_use;

	KUNIT_ASSERT_EQ(test, pool_register_reclaim(pool, &client->reclaimer), 0);
	pool_trim(pool);
	pool_unregister_reclaim(pool, &client->reclaimer);
	KUNIT_EXPECT_GT(test, client->moved, 0);
	KUNIT_EXPECT_EQ(test, client->misplaced, 0);
	KUNIT_EXPECT_EQ(test, client->large_to_move, 0);
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, live);

	pile_free(&client->large, SIZE_MAX);
	pool_trim(pool);
	KUNIT_EXPECT_LE(test, stats_of(pool).held, sparse / 4);
	empty(&client->pile, client->cache);
	expect_empty(test, pool);
}

/* A cache's life */

static void a_reset_frees_its_objects_and_keeps_the_cache(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	const size_t *size;

	for_each_in(size, sizes) {
		struct pool_cache *cache = new_cache(test, pool, *size);
		struct pile pile = {};

		fill(&pile, cache, 30, GFP_KERNEL);
		pile_free(&pile, 10);
		pool_reset(pool);
		KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
		expect_sound(test, pool, cache);

		must_take(test, cache);
		pool_reset(pool);
		pool_cache_destroy(cache);
		expect_empty(test, pool);
	}
}

static void destroy_waits_for_deferred_frees(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache = new_cache(test, pool, 40);
	struct deferred *deferred = must_take(test, cache);

	pool_free_nolock(must_take(test, cache));
	pool_free_rcu(deferred, rcu);
	pool_cache_destroy(cache);
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
	expect_empty(test, pool);
}

static void survivors_of_a_cache_stay_valid_and_apart(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	const size_t *size;

	for_each_in(size, sizes) {
		struct pool_cache *cache = new_cache(test, pool, *size);
		struct pile pile = {};
		u8 *survivors[3];
		unsigned int i;

		for (i = 0; i < 3; i++)
			survivors[i] = memset(must_take(test, cache), 8, *size);
		pool_cache_free(cache, must_take(test, cache));
		EXPECT_REPORT(test, "kunit: leak: cache thing destroyed with 3 live objects",
			      pool_cache_destroy(cache));
		KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 3 * *size);

		/* A successor must not take the survivors for its own. */
		cache = new_cache(test, pool, *size);
		for (i = 0; i < 3; i++) {
			fill(&pile, cache, 10, GFP_KERNEL | __GFP_ZERO);
			KUNIT_EXPECT_EQ(test, pool_usable_size(survivors[i]), *size);
			KUNIT_EXPECT_TRUE(test, is_filled(survivors[i], 8, *size));
			if (i)
				pool_free(survivors[i]);
			else
				EXPECT_REPORT(test, "kunit: wrong cache",
					      pool_cache_free(cache, survivors[i]));
		}
		KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 30 * *size);
		empty(&pile, cache);
		expect_empty(test, pool);
	}
}

static void a_reset_frees_survivors_too(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache = new_cache(test, pool, 40);

	must_take(test, cache);
	EXPECT_REPORT(test, "kunit: leak: cache thing", pool_cache_destroy(cache));
	pool_reset(pool);
	expect_empty(test, pool);
}

static void a_pool_ends_its_caches_and_names_their_leaks(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *other = pool_cache_create(pool, "%s%n", OVER_A_PAGE, 0);
	struct pool_cache *clean = pool_cache_create(pool, "clean", 24, 0);
	struct pile pile = {};
	u8 *large;

	KUNIT_ASSERT_TRUE(test, other && clean);
	large = memset(must_take(test, other), 9, OVER_A_PAGE);
	pool_cache_free(clean, must_take(test, clean));
	fill(&pile, new_cache(test, pool, 24), 3, GFP_KERNEL);
	pile_fill(&pile, pool, 24, 2, GFP_KERNEL);

	EXPECT_REPORT(test, "kunit: leak: destroyed with 6 live", destroy_pool(test, pool));
	KUNIT_EXPECT_EQ(test, count_logged(test, "kunit: leak: 3 objects of cache thing"), 1);
	KUNIT_EXPECT_EQ(test, count_logged(test, "kunit: leak: 1 objects of cache %s%n"), 1);
	KUNIT_EXPECT_EQ(test, count_logged(test, "of cache clean"), 0);
	KUNIT_EXPECT_EQ(test, count_logged(test, "objects over 4096"), 0);

	KUNIT_EXPECT_EQ(test, pool_usable_size(large), OVER_A_PAGE);
	KUNIT_EXPECT_TRUE(test, is_filled(large, 9, OVER_A_PAGE));
	pool_free(large);
	pile_free(&pile, SIZE_MAX);
}

static size_t overhead_after_cycles(struct kunit *test, struct pool *pool, unsigned int cycles)
{
	struct pool_cache *cache;
	struct pile pile = {};

	while (cycles--) {
		cache = new_cache(test, pool, sizes[cycles % ARRAY_SIZE(sizes)]);
		fill(&pile, cache, 3, GFP_KERNEL);
		empty(&pile, cache);
		pool_cache_destroy(cache);
	}
	expect_empty(test, pool);
	return stats_of(pool).overhead;
}

/* A pool keeps the record of each shape of cache that it has had, for the next of that shape. */
static void caches_that_come_and_go_leave_no_overhead(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	size_t before = overhead_after_cycles(test, pool, ARRAY_SIZE(sizes));

	KUNIT_EXPECT_LE(test, overhead_after_cycles(test, pool, 70), before);
}

static void a_thousand_caches_fit_in_one_pool(struct kunit *test)
{
	const unsigned int n = 1000;
	struct pool_cache **caches = new_array(test, n);
	struct pool *pool = new_pool(test, 0);
	void **objects = new_array(test, n);
	size_t bytes = 0, i;

	for (i = 0; i < n; i++) {
		caches[i] = new_cache(test, pool, 8 + i % 50 * 8);
		objects[i] = memset(must_take(test, caches[i]), i, 8 + i % 50 * 8);
		bytes += 8 + i % 50 * 8;
		cond_resched();
	}
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, bytes);
	KUNIT_EXPECT_GE(test, stats_of(pool).held, n * PAGE_SIZE);
	for (i = 0; i < n; i++) {
		KUNIT_ASSERT_EQ(test, pool_usable_size(objects[i]), 8 + i % 50 * 8);
		KUNIT_ASSERT_TRUE(test, is_filled(objects[i], i, 8 + i % 50 * 8));
		pool_cache_free(caches[i], objects[i]);
		if (i % 100 == 0)
			pool_cache_destroy(caches[i]);
	}
	expect_empty(test, pool);
}

/* Misuse */

static void a_foreign_pointer_is_ignored(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache = new_cache(test, pool, 64);
	void *from_slab = kunit_kzalloc(test, 64, GFP_KERNEL);
	u64 on_the_stack = 0;

	pool_cache_free(cache, must_take(test, cache));
	EXPECT_REPORT(test, "foreign pointer", pool_cache_free(cache, from_slab));
	EXPECT_REPORT(test, "foreign pointer", pool_cache_free(cache, &on_the_stack));
	pool_cache_free(cache, ZERO_SIZE_PTR);
	expect_sound(test, pool, cache);
}

static void an_object_of_another_cache_is_reported_and_goes_home(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0), *far = new_pool(test, 0);
	struct pool_cache *cache = new_cache(test, pool, 64), *twin = new_cache(test, pool, 64);
	void *strays[] = {
		must_take(test, twin), must_take(test, new_cache(test, pool, OVER_A_PAGE)),
		must_take(test, new_cache(test, far, 64)), must_alloc(test, pool, 64),
		must_alloc(test, pool, 20000),
	}, **stray;

	pool_cache_free(cache, must_take(test, cache));
	for_each_in(stray, strays) {
		EXPECT_REPORT(test, "kunit: wrong cache", pool_cache_free(cache, *stray));
		KUNIT_EXPECT_PTR_NE(test, must_take(test, cache), *stray);
	}
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, ARRAY_SIZE(strays) * 64);
	pool_cache_destroy(twin);
	expect_empty(test, far);
}

static void an_immediate_second_free_is_ignored(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	const size_t *size;

	for_each_in(size, sizes) {
		struct pool_cache *cache = new_cache(test, pool, *size);
		void *ptr = must_take(test, cache);

		pool_cache_free(cache, ptr);
		EXPECT_REPORT(test, "kunit: double free", pool_cache_free(cache, ptr));
		EXPECT_REPORT(test, "kunit: double free", pool_free(ptr));
		expect_sound(test, pool, cache);
	}
}

/* Several of these objects share a run, and none but the first starts a page. */
static void any_second_free_of_an_object_over_a_page_is_ignored(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache = new_cache(test, pool, OVER_A_PAGE);
	const unsigned int n = 60;
	void **objects = new_array(test, n);
	unsigned int i;

	KUNIT_ASSERT_TRUE(test, pool_cache_alloc_bulk(cache, GFP_KERNEL, n, objects));
	for (i = n - 8; i < n; i += 2)
		pool_cache_free(cache, objects[i]);
	EXPECT_REPORT(test, "kunit: double free", pool_cache_free(cache, objects[n - 8]));
	EXPECT_REPORT(test, "kunit: double free", pool_free(objects[n - 6]));
	EXPECT_REPORT(test, "kunit: double free", pool_free_bulk(1, &objects[n - 4]));
	EXPECT_REPORT(test, "kunit: double free", pool_free_nolock(objects[n - 8]));
	for (i = n - 8; i < n; i += 2)
		objects[i] = NULL;
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, (n - 4) * OVER_A_PAGE);
	pool_free_bulk(n, objects);
	expect_sound(test, pool, cache);
}

static void a_second_rcu_free_is_ignored(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache = new_cache(test, pool, 40);
	struct deferred *first = must_take(test, cache), *second = must_take(test, cache);

	watch_log(test, "kunit: double free");
	rcu_read_lock();
	pool_free_rcu(first, rcu);
	pool_free_rcu(second, rcu);
	pool_free_rcu(first, rcu);
	rcu_read_unlock();
	end_watch(test, 1);
	expect_sound(test, pool, cache);
}

static void a_wrong_size_and_an_interior_pointer_are_reported(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *small = new_cache(test, pool, 264);
	struct pool_cache *large = new_cache(test, pool, OVER_A_PAGE);
	void *ptr = must_take(test, large), *page_inside = PTR_ALIGN(ptr + 1, PAGE_SIZE);

	EXPECT_REPORT(test, "kunit: interior pointer", pool_cache_free(large, ptr + 8));
	EXPECT_REPORT(test, "kunit: interior pointer", pool_cache_free(large, page_inside));
	pool_cache_free(large, ptr);
	EXPECT_REPORT(test, "kunit: wrong size", pool_free_sized(must_take(test, small), 265));
	expect_sound(test, pool, large);
}

static struct kunit_case any_mode_cases[] = {
	KUNIT_CASE(each_size_is_exact_and_cleared),
	KUNIT_CASE(each_alignment_is_kept),
	KUNIT_CASE(the_largest_size),
	KUNIT_CASE(the_macro_takes_name_size_and_alignment_from_a_type),
	KUNIT_CASE(types_share_no_page),
	KUNIT_CASE(every_way_of_freeing_takes_its_objects),
	KUNIT_CASE(realloc_moves_to_a_size_class_only_to_grow),
	KUNIT_CASE(bulk_is_all_or_none),
	KUNIT_CASE(refused_flags_fail_on_a_warm_cache),
	KUNIT_CASE(works_with_interrupts_off),
	KUNIT_CASE(destroy_finds_what_another_cpu_freed),
	KUNIT_CASE(the_limit_and_idle_pages_are_shared),
	KUNIT_CASE(a_cache_neither_borrows_nor_lends),
	KUNIT_CASE(callbacks_make_room_across_caches_and_classes),
	KUNIT_CASE(a_trim_compacts_objects_of_up_to_a_page),
	KUNIT_CASE(a_reset_frees_its_objects_and_keeps_the_cache),
	KUNIT_CASE(destroy_waits_for_deferred_frees),
	KUNIT_CASE(survivors_of_a_cache_stay_valid_and_apart),
	KUNIT_CASE(a_reset_frees_survivors_too),
	KUNIT_CASE(a_pool_ends_its_caches_and_names_their_leaks),
	KUNIT_CASE(caches_that_come_and_go_leave_no_overhead),
	KUNIT_CASE(a_thousand_caches_fit_in_one_pool),
	KUNIT_CASE(a_foreign_pointer_is_ignored),
	KUNIT_CASE(an_object_of_another_cache_is_reported_and_goes_home),
	KUNIT_CASE(an_immediate_second_free_is_ignored),
	KUNIT_CASE(any_second_free_of_an_object_over_a_page_is_ignored),
	KUNIT_CASE(a_second_rcu_free_is_ignored),
	KUNIT_CASE(a_wrong_size_and_an_interior_pointer_are_reported),
	{}
};

POOL_SUITE(cache, plain, any_mode_cases);
POOL_SUITE(cache, stock, any_mode_cases);
POOL_SUITE(cache, checking, any_mode_cases);

/* Each size is a little over a size class. */
static void objects_lie_back_to_back_in_fewer_pages(struct kunit *test)
{
	static const size_t awkward[] = { 264, 1032, 2056, 4200, 5000, 9000 };
	struct pool *pool = new_pool(test, 0);
	void **objects = new_array(test, SZ_2M / awkward[0]);
	const size_t *size;

	for_each_in(size, awkward) {
		struct pool_cache *cache = new_cache(test, pool, *size);
		size_t n = SZ_2M / *size, held;

		KUNIT_ASSERT_TRUE(test, pool_cache_alloc_bulk(cache, GFP_KERNEL, n, objects));
		KUNIT_EXPECT_EQ(test, least_gap(objects, n), *size);
		pool_trim(pool);
		held = stats_of(pool).held;
		/* The runs of a 32-bit machine are shorter, so more is left at their ends. */
		KUNIT_EXPECT_LE_MSG(test, held, SZ_2M + SZ_2M / (BITS_PER_LONG == 64 ? 5 : 4),
				    "%zu", *size);
		pool_free_bulk(n, objects);

		KUNIT_ASSERT_TRUE(test, pool_alloc_bulk(pool, *size, GFP_KERNEL, n, objects));
		pool_trim(pool);
		KUNIT_EXPECT_LT_MSG(test, held, stats_of(pool).held, "%zu", *size);
		pool_free_bulk(n, objects);
		expect_empty(test, pool);
	}
}

/* Each depth of the CPU's cache is tried, the edges of its magazines among them. */
static void the_last_freed_is_the_next_out_and_is_not_freed_twice(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache = new_cache(test, pool, 2056);
	struct pile pile = {};

	fill(&pile, cache, 35, GFP_KERNEL);
	pool_trim(pool);
	while (pile.count) {
		void *ptr = pile_pop(&pile);

		pool_cache_free(cache, ptr);
		EXPECT_REPORT(test, "kunit: double free", pool_cache_free(cache, ptr));
		KUNIT_ASSERT_PTR_EQ(test, must_take(test, cache), ptr);
		pool_cache_free(cache, ptr);
	}
	expect_sound(test, pool, cache);
}

static void a_warm_cache_takes_no_shared_lock(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache = new_cache(test, pool, 200);
	struct pile pile = {};
	unsigned int round;
	u64 locks = 0;

	for (round = 0; round < 100; round++) {
		if (round == 10)
			locks = stats_of(pool).shared_locks;
		fill(&pile, cache, 100, GFP_KERNEL);
		empty(&pile, cache);
	}
	KUNIT_EXPECT_EQ(test, stats_of(pool).shared_locks, locks);
	KUNIT_EXPECT_EQ(test, stats_of(pool).allocs, 100 * 100);
}

static void a_sensitive_free_wipes_the_object_and_no_more(struct kunit *test)
{
	struct pool_cache *cache = new_cache(test, new_pool(test, 0), 264);
	void *objects[10];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(objects); i++)
		objects[i] = memset(must_take(test, cache), 1, 264);
	least_gap(objects, ARRAY_SIZE(objects));
	pool_free_sensitive(objects[4]);
	for (i = 0; i < ARRAY_SIZE(objects); i++)
		KUNIT_EXPECT_TRUE(test, is_filled(objects[i], i != 4, 264));
}

static void a_corrupted_free_list_is_cut_off(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache = new_cache(test, pool, 72);
	struct pile pile = {};
	void *ptr;

	must_take(test, cache);
	ptr = must_take(test, cache);
	pool_cache_free(cache, ptr);
	pool_trim(pool);
	scribble(ptr);
	EXPECT_REPORT(test, "kunit: corrupted free list", fill(&pile, cache, 200, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 201 * 72);
}

static void expect_no_cache(struct kunit *test, const char *name, size_t size, size_t align)
{
	EXPECT_REPORT(test, "default: cannot create a cache: ",
		      KUNIT_EXPECT_NULL(test, pool_cache_create(pool_default, name, size, align)));
}

static void create_refuses_what_is_wrong(struct kunit *test)
{
	static const char * const bad[] = {
		NULL, "", ".", "..", "a/b", "a b", "a\tb", "a\n", "\x1b[0m", "\x7f", "\xc2\x9b",
	};
	const char * const *name;
	char too_long[65] = {};

	for_each_in(name, bad)
		expect_no_cache(test, *name, 8, 0);
	expect_no_cache(test, memset(too_long, 'n', 64), 8, 0);
	expect_no_cache(test, "a", 0, 0);
	expect_no_cache(test, "a", POOL_MAX_SIZE + 1, 0);
	expect_no_cache(test, "a", SIZE_MAX, 8);
	expect_no_cache(test, "a", 8, 3);
	expect_no_cache(test, "a", 8, 24);
	expect_no_cache(test, "a", 8, 2 * POOL_MAX_SIZE);
	expect_no_cache(test, "a", 8, SIZE_MAX / 2 + 1);
}

static void the_name_is_copied(struct kunit *test)
{
	char name[64] = "voil\xc3\xa0", wanted[80];
	struct pool_cache *cache;

	memset(name + strlen(name), 'n', 63 - strlen(name));
	snprintf(wanted, sizeof(wanted), "cache %s destroyed", name);
	cache = pool_cache_create(new_pool(test, 0), name, 8, 0);
	KUNIT_ASSERT_NOT_NULL(test, cache);
	memset(name, 'x', 63);
	must_take(test, cache);
	EXPECT_REPORT(test, wanted, pool_cache_destroy(cache));
}

/* Only a plain pool has an inline path, which this must divert. */
static void a_task_can_ask_for_a_failure(struct kunit *test)
{
#ifdef CONFIG_FAULT_INJECTION_DEBUG_FS
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache = new_cache(test, pool, 64);

	pool_cache_free(cache, must_take(test, cache));
	pool_free(must_alloc(test, pool, 64));
	WRITE_ONCE(current->fail_nth, 1);
	KUNIT_EXPECT_NULL(test, pool_cache_alloc(cache, QUIET));
	WRITE_ONCE(current->fail_nth, 1);
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, 64, QUIET));
	KUNIT_EXPECT_EQ(test, xchg(&current->fail_nth, 0), 0);
	expect_sound(test, pool, cache);
#else
	kunit_skip(test, "needs fault injection");
#endif
}

static struct kunit_case plain_cases[] = {
	KUNIT_CASE(objects_lie_back_to_back_in_fewer_pages),
	KUNIT_CASE(the_last_freed_is_the_next_out_and_is_not_freed_twice),
	KUNIT_CASE(a_warm_cache_takes_no_shared_lock),
	KUNIT_CASE(a_sensitive_free_wipes_the_object_and_no_more),
	KUNIT_CASE(a_corrupted_free_list_is_cut_off),
	KUNIT_CASE(create_refuses_what_is_wrong),
	KUNIT_CASE(the_name_is_copied),
	KUNIT_CASE(a_task_can_ask_for_a_failure),
	{}
};

POOL_SUITE(cache_promises, plain, plain_cases);

static void one_byte_over_or_under_is_found_at_free(struct kunit *test)
{
	static const struct { size_t size, align; } shapes[] = {
		{ 1, 0 }, { 61, 0 }, { 64, 64 }, { 100, 256 }, { 4096, 4096 }, { 5001, 0 },
	}, *shape;
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache;
	void *ptr;

	for_each_in(shape, shapes) {
		cache = pool_cache_create(pool, "guarded", shape->size, shape->align);
		KUNIT_ASSERT_NOT_NULL(test, cache);
		ptr = must_take(test, cache);
		scribble(ptr + shape->size);
		EXPECT_REPORT(test, "kunit: redzone overwritten", pool_cache_free(cache, ptr));
		ptr = must_take(test, cache);
		scribble(ptr - 1);
		EXPECT_REPORT(test, "kunit: redzone overwritten", pool_cache_free(cache, ptr));
		expect_sound(test, pool, cache);
	}
}

static void write_after_free(struct kunit *test, struct pool_cache *cache, size_t size)
{
	void *ptr = must_take(test, cache);

	pool_cache_free(cache, ptr);
	scribble(ptr + size - 1);
}

static void a_write_after_free_is_found_even_after_the_cache_has_gone(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	const size_t *size;

	for_each_in(size, sizes) {
		struct pool_cache *cache = new_cache(test, pool, *size);

		write_after_free(test, cache, *size);
		EXPECT_REPORT(test, "kunit: write after free", pool_trim(pool));
		write_after_free(test, cache, *size);
		watch_log(test, "kunit: write after free");
		pool_cache_destroy(cache);
		pool_trim(pool);
		end_watch(test, 1);
	}
	expect_empty(test, pool);
}

static void any_double_or_interior_free_is_ignored(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache = new_cache(test, pool, 24);
	void *ptr = must_take(test, cache);
	struct pile pile = {};

	EXPECT_REPORT(test, "kunit: interior pointer", pool_cache_free(cache, ptr + 8));
	pool_cache_free(cache, ptr);
	fill(&pile, cache, 100, GFP_KERNEL);
	empty(&pile, cache);
	EXPECT_REPORT(test, "kunit: double free", pool_cache_free(cache, ptr));
	KUNIT_EXPECT_EQ(test, count_logged(test, "at must_take"), 1);
	KUNIT_EXPECT_EQ(test, count_logged(test, "freed by task"), 1);
	expect_sound(test, pool, cache);
}

static struct kunit_case checking_cases[] = {
	KUNIT_CASE(one_byte_over_or_under_is_found_at_free),
	KUNIT_CASE(a_write_after_free_is_found_even_after_the_cache_has_gone),
	KUNIT_CASE(any_double_or_interior_free_is_ignored),
	{}
};

POOL_SUITE(cache_faults, checking, checking_cases);
