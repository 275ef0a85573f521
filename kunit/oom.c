// SPDX-License-Identifier: GPL-2.0
/* The slow path when memory runs out, step by step, with the page allocator made to fail. */

#include "fixture.h"

#include <linux/delay.h>
#include <linux/sched/mm.h>

#define QUIET	(GFP_KERNEL | __GFP_NOWARN)

/* What happened, in order: a client's name for its callback, '!' for an insistent request. */
static char events[64];
static gfp_t last_page_gfp;

static void note(char event)
{
	if (strlen(events) < sizeof(events) - 1)
		events[strlen(events)] = event;
}

static bool fail_cheap_pages(gfp_t gfp, unsigned int order)
{
	if (gfp & __GFP_NORETRY)
		return true;
	last_page_gfp = gfp;
	note('!');
	return false;
}

static bool fail_all_pages(gfp_t gfp, unsigned int order)
{
	fail_cheap_pages(gfp, order);
	return true;
}

/* From here on the pool has only the pages that it has live objects in. */
static void starve(struct pool *pool)
{
	pool_trim(pool);
	pool->heap.fail_pages = fail_all_pages;
	memset(events, 0, sizeof(events));
}

struct client {
	struct pool_reclaimer reclaimer;
	struct pool *pool;
	struct pile pile;
	char name;
	size_t frees;		/* objects that each call frees */
	size_t claims;		/* what each call returns */
	void (*also)(struct client *client);
	unsigned int calls, depth, max_depth;
	bool finished;
	gfp_t gfp;
};

static size_t reclaim(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	struct client *client = container_of(self, struct client, reclaimer);

	note(client->name);
	client->gfp = gfp;
	client->max_depth = max(client->max_depth, ++client->depth);
	WRITE_ONCE(client->calls, client->calls + 1);
	pile_free(&client->pile, client->frees);
	if (client->also)
		client->also(client);
	client->depth--;
	return client->claims;
}

static struct client *new_client(struct kunit *test, struct pool *pool, char name,
				 unsigned int flags)
{
	struct client *client = kunit_kzalloc(test, sizeof(*client), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, client);
	client->reclaimer.reclaim = reclaim;
	client->reclaimer.flags = flags;
	client->pool = pool;
	client->name = name;
	KUNIT_ASSERT_EQ(test, pool_register_reclaim(pool, &client->reclaimer), 0);
	return client;
}

static void own_pages(struct client *client, size_t pages)
{
	pile_fill(&client->pile, client->pool, 64, pages * PAGE_SIZE / 64, GFP_KERNEL);
}

static bool fail_high_orders(gfp_t gfp, unsigned int order)
{
	if (order && (gfp & __GFP_RECLAIM))
		note('^');
	return order;
}

static void high_orders_are_only_tried_cheaply(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pile pile = {};

	starve(pool);
	pool->heap.fail_pages = fail_high_orders;
	KUNIT_EXPECT_EQ(test, pile_fill(&pile, pool, 2304, 100, GFP_KERNEL), 100);
	KUNIT_EXPECT_STREQ(test, events, "");
}

static bool share_a_page(void *a, void *b)
{
	return ((unsigned long)a ^ (unsigned long)b) < PAGE_SIZE;
}

static void step1_uses_what_other_classes_hold(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct client *client = new_client(test, pool, 'a', POOL_RECLAIM_ATOMIC);
	void *ptr = must_alloc(test, pool, 24);

	starve(pool);
	pool_free(ptr);
	KUNIT_EXPECT_TRUE(test, share_a_page(pool_alloc(pool, 512, GFP_NOWAIT), ptr));
	KUNIT_EXPECT_EQ(test, client->calls, 0);
}

static long free_one(void *ptr)
{
	pool_free(ptr);
	return 0;
}

static void step1_uses_what_other_cpus_hold(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct client *client = new_client(test, pool, 'a', 0);
	void *ptr = must_alloc(test, pool, 24);

	starve(pool);
	on_other_cpu(test, free_one, ptr);
	KUNIT_EXPECT_TRUE(test, share_a_page(pool_alloc(pool, 512, QUIET), ptr));
	KUNIT_EXPECT_EQ(test, client->calls, 0);
}

static void step1_gives_up_pages_that_do_not_fit(struct kunit *test)
{
	struct pool *pool = new_pool(test, 32 * PAGE_SIZE);
	struct pile pile = {};

	pile_fill(&pile, pool, 4096, SIZE_MAX, GFP_KERNEL);
	pile_free(&pile, SIZE_MAX);
	must_alloc(test, pool, 32 * PAGE_SIZE);
	KUNIT_EXPECT_EQ(test, stats_of(pool).peak_held, 32 * PAGE_SIZE);
}

static void step2_borrows_a_larger_block(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct client *client = new_client(test, pool, 'a', 0);
	void *donor = memset(must_alloc(test, pool, 72), 0xff, 72), *borrowed;

	if (IS_ENABLED(CONFIG_FORTIFY_SOURCE) && !POOL_DYNAMIC_BOUNDS)
		kunit_skip(test, "this kernel's FORTIFY_SOURCE needs constant bounds");
	must_alloc(test, pool, 72);
	pool_free(donor);
	starve(pool);
	borrowed = pool_zalloc(pool, 24, QUIET);
	KUNIT_ASSERT_PTR_EQ(test, borrowed, donor);
	KUNIT_EXPECT_EQ(test, pool_usable_size(borrowed), 72);
	KUNIT_EXPECT_TRUE(test, is_filled(borrowed, 0, 72));
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 2 * 72);
	KUNIT_EXPECT_EQ(test, client->calls, 0);

	pool_free(borrowed);
	KUNIT_EXPECT_PTR_EQ(test, must_alloc(test, pool, 72), borrowed);
	KUNIT_EXPECT_NULL_MSG(test, pool_alloc(pool, 64, QUIET), "72 is not aligned to 64");
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, 80, QUIET));
}

static void step3_calls_in_order_and_retries_after_each(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct client *second;

	new_client(test, pool, 'a', 0);
	second = new_client(test, pool, 'b', 0);
	new_client(test, pool, 'c', 0);
	own_pages(second, 1);
	second->frees = SIZE_MAX;
	starve(pool);
	must_alloc(test, pool, 512);
	KUNIT_EXPECT_STREQ(test, events, "ab");
	KUNIT_EXPECT_EQ(test, stats_of(pool).reclaim_calls, 2);
}

static void step3_goes_on_while_live_bytes_fall(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct client *liar = new_client(test, pool, 'a', 0);
	struct client *slow = new_client(test, pool, 'b', 0);

	liar->claims = SIZE_MAX;
	own_pages(slow, 2);
	slow->frees = 1;
	starve(pool);
	must_alloc(test, pool, 512);
	KUNIT_EXPECT_EQ(test, slow->calls, PAGE_SIZE / 64);
	KUNIT_EXPECT_LE(test, liar->calls, 16);
}

static void replace_what_was_freed(struct client *client)
{
	pile_fill(&client->pile, client->pool, 64, client->frees, QUIET);
}

static void step3_ends_whatever_a_callback_does(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct client *empty = new_client(test, pool, 'a', 0);
	struct client *busy;

	own_pages(empty, 1);
	starve(pool);
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, 512, QUIET));
	KUNIT_EXPECT_STREQ(test, events, "a!");

	busy = new_client(test, pool, 'b', 0);
	swap(busy->pile, empty->pile);
	busy->frees = 1;
	busy->claims = SZ_1M;
	busy->also = replace_what_was_freed;
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, 512, QUIET));
	KUNIT_EXPECT_GT(test, busy->calls, 1);
	KUNIT_EXPECT_LE(test, busy->calls, 16);
	KUNIT_EXPECT_EQ(test, atomic64_read(&pool->failures[POOL_FAIL_NOMEM]), 2);
}

static void allocate_in_vain(struct client *client)
{
	pool_free(pool_alloc(client->pool, 512, QUIET));
}

static void a_callback_is_not_reentered(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct client *client = new_client(test, pool, 'a', 0);

	new_client(test, pool, 'b', 0);
	client->also = allocate_in_vain;
	starve(pool);
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, 512, QUIET));
	KUNIT_EXPECT_EQ(test, client->max_depth, 1);
	KUNIT_EXPECT_STREQ(test, events, "ab!b!");
}

static void a_callback_gets_the_effective_mask(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct client *client = new_client(test, pool, 'a', 0);
	unsigned int scope;

	starve(pool);
	KUNIT_EXPECT_NULL(test, pool_zalloc(pool, 8, GFP_NOIO));
	KUNIT_EXPECT_TRUE(test, client->gfp == GFP_NOIO);

	scope = memalloc_nofs_save();
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, 8, GFP_KERNEL));
	memalloc_nofs_restore(scope);
	KUNIT_EXPECT_TRUE(test, client->gfp == GFP_NOFS);
}

static void an_atomic_caller_leaves_sleepers_to_the_background(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct client *sleeper = new_client(test, pool, 's', 0);

	new_client(test, pool, 'a', POOL_RECLAIM_ATOMIC);
	own_pages(sleeper, 1);
	sleeper->frees = SIZE_MAX;
	starve(pool);
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, 512, GFP_ATOMIC));
	flush_work(&pool->reclaim.background);
	KUNIT_EXPECT_STREQ(test, events, "a!s");
	KUNIT_EXPECT_TRUE(test, sleeper->gfp == GFP_KERNEL);
	KUNIT_EXPECT_NOT_NULL(test, pool_alloc(pool, 512, GFP_ATOMIC));
}

struct rcu_object {
	void *pile_link;
	struct rcu_head rcu;
};

static void evict_through_rcu(struct client *client)
{
	while (client->pile.count)
		pool_free_rcu((struct rcu_object *)pile_pop(&client->pile), rcu);
}

static void an_eviction_through_rcu_is_waited_for(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct client *client = new_client(test, pool, 'a', 0);

	own_pages(client, 1);
	client->also = evict_through_rcu;
	client->claims = PAGE_SIZE;
	starve(pool);
	must_alloc(test, pool, 512);
	KUNIT_EXPECT_NULL(test, strchr(events, '!'));
}

static void step4_uses_the_callers_own_flags(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	gfp_t gfp = GFP_NOFS | __GFP_RETRY_MAYFAIL;

	new_client(test, pool, 'a', 0);
	starve(pool);
	pool->heap.fail_pages = fail_cheap_pages;
	KUNIT_EXPECT_NOT_NULL(test, pool_zalloc(pool, 512, gfp));
	KUNIT_EXPECT_STREQ(test, events, "a!");
	KUNIT_EXPECT_TRUE(test, last_page_gfp == gfp);
	KUNIT_EXPECT_EQ(test, stats_of(pool).held, PAGE_SIZE);
}

static bool fail_three_times(gfp_t gfp, unsigned int order)
{
	return fail_cheap_pages(gfp, order) || strlen(events) <= 3;
}

static void nofail_outlasts_the_page_allocator(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);

	starve(pool);
	pool->heap.fail_pages = fail_three_times;
	KUNIT_EXPECT_NOT_NULL(test, pool_alloc(pool, 9 * PAGE_SIZE, GFP_KERNEL | __GFP_NOFAIL));
	KUNIT_EXPECT_STREQ(test, events, "!!!!");
}

static void nothing_is_evicted_for_what_cannot_fit(struct kunit *test)
{
	struct pool *pool = new_pool(test, SZ_256K);
	struct client *client = new_client(test, pool, 'a', 0);

	own_pages(client, 1);
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, SZ_256K + 1, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, client->calls, 0);
}

static void end_own_pool(struct client *client)
{
	pool_reset(client->pool);
	pool_destroy(client->pool);
}

static void a_callback_cannot_end_its_own_pool(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct client *client = new_client(test, pool, 'a', 0);

	own_pages(client, 1);
	client->also = end_own_pool;
	starve(pool);
	watch_log(test, "by its own callback");
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, 512, QUIET));
	end_watch(test, 2);
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, PAGE_SIZE);
}

static void registration_errors(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0), *other = new_pool(test, 0);
	struct client *client = new_client(test, pool, 'a', 0);
	struct pool_reclaimer bad = {};

	KUNIT_EXPECT_EQ(test, pool_register_reclaim(pool, &bad), -EINVAL);
	pool_unregister_reclaim(pool, &bad);
	bad = (struct pool_reclaimer){ .reclaim = reclaim, .flags = BIT(5) };
	KUNIT_EXPECT_EQ(test, pool_register_reclaim(pool, &bad), -EINVAL);

	KUNIT_EXPECT_EQ(test, pool_register_reclaim(pool, &client->reclaimer), -EBUSY);
	pool_unregister_reclaim(other, &client->reclaimer);
	KUNIT_EXPECT_EQ(test, pool_register_reclaim(other, &client->reclaimer), -EBUSY);
	pool_unregister_reclaim(pool, &client->reclaimer);
	KUNIT_EXPECT_EQ(test, pool_register_reclaim(other, &client->reclaimer), 0);
	destroy_pool(test, other);
	KUNIT_EXPECT_EQ(test, pool_register_reclaim(pool, &client->reclaimer), 0);
}

static void linger(struct client *client)
{
	msleep(100);
	client->finished = true;
}

static struct client *start_slow_callback(struct kunit *test)
{
	struct client *client = new_client(test, new_pool(test, 0), 'a', 0);

	client->also = linger;
	starve(client->pool);
	KUNIT_ASSERT_NULL(test, pool_alloc(client->pool, 8, GFP_NOWAIT));
	while (!READ_ONCE(client->calls))
		schedule_timeout_uninterruptible(1);
	return client;
}

static void running_callbacks_are_waited_for(struct kunit *test)
{
	struct client *client = start_slow_callback(test);

	pool_unregister_reclaim(client->pool, &client->reclaimer);
	KUNIT_EXPECT_TRUE(test, client->finished);
	KUNIT_EXPECT_NULL(test, pool_alloc(client->pool, 8, QUIET));
	KUNIT_EXPECT_EQ(test, client->calls, 1);

	client = start_slow_callback(test);
	destroy_pool(test, client->pool);
	KUNIT_EXPECT_TRUE(test, client->finished);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(high_orders_are_only_tried_cheaply),
	KUNIT_CASE(step1_uses_what_other_classes_hold),
	KUNIT_CASE(step1_uses_what_other_cpus_hold),
	KUNIT_CASE(step1_gives_up_pages_that_do_not_fit),
	KUNIT_CASE(step2_borrows_a_larger_block),
	KUNIT_CASE(step3_calls_in_order_and_retries_after_each),
	KUNIT_CASE(step3_goes_on_while_live_bytes_fall),
	KUNIT_CASE(step3_ends_whatever_a_callback_does),
	KUNIT_CASE(a_callback_is_not_reentered),
	KUNIT_CASE(a_callback_gets_the_effective_mask),
	KUNIT_CASE(an_atomic_caller_leaves_sleepers_to_the_background),
	KUNIT_CASE(an_eviction_through_rcu_is_waited_for),
	KUNIT_CASE(step4_uses_the_callers_own_flags),
	KUNIT_CASE(nofail_outlasts_the_page_allocator),
	KUNIT_CASE(nothing_is_evicted_for_what_cannot_fit),
	KUNIT_CASE(a_callback_cannot_end_its_own_pool),
	KUNIT_CASE(registration_errors),
	KUNIT_CASE(running_callbacks_are_waited_for),
	{}
};

POOL_SUITE(oom, plain, cases);
