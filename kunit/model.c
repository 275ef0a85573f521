// SPDX-License-Identifier: GPL-2.0
/*
 * Random calls against a shadow model: no overlap, contents intact, statistics exact.
 *
 * The pool's worker runs the callbacks too, between the test's steps. A failed assertion would
 * end the wrong thread there, so what a callback can reach only has expectations.
 */

#include "fixture.h"

#include <linux/moduleparam.h>
#include <linux/prandom.h>
#include <linux/sort.h>

#define SLOTS		1500
#define AUDIT_EVERY	500
#define NR_CACHES	4

static unsigned long seed = 1;
module_param(seed, ulong, 0444);
MODULE_PARM_DESC(seed, "Seed of the random run");

static unsigned int steps = 40000;
module_param(steps, uint, 0444);
MODULE_PARM_DESC(steps, "Calls in each random run");

struct named {
	struct pool_cache *cache;
	size_t size, align;
};

struct shadow {
	u8 *ptr;
	size_t usable;
	u8 fill;
	struct named *named;		/* NULL for an object of a size class */
};

/* What a run has besides random calls. */
struct plan {
	size_t limit, soft_limit;
	unsigned int flags;		/* of the reclaimer */
	bool compacts;
	bool through_rcu;		/* half of what the callbacks free */
	bool steers;			/* changes the limits, never to more than @limit */
};

struct model {
	struct kunit *test;
	struct plan plan;
	atomic_t reclaim_calls;
	struct mutex lock;		/* covers all below */
	struct task_struct *holder;	/* of the lock */
	bool shrinking;			/* the holder is in the shrinker */
	bool has_deferred;		/* frees since the last audit */
	unsigned int evicted, moved, dropped, deferred;
	struct pool *pool;
	struct rnd_state random;
	struct pool_reclaimer reclaimer;
	struct pool_stats expected;
	struct shadow *busy;		/* being reallocated, so not to be evicted */
	size_t favourite;		/* a size that is drawn often, for a while */
	struct named caches[NR_CACHES];
	struct shadow slots[SLOTS], sorted[SLOTS];
};

static u32 below(struct model *model, u32 bound)
{
	return prandom_u32_state(&model->random) % bound;
}

static size_t random_size(struct model *model)
{
	u32 kind = below(model, 100);

	if (kind < 50)
		return model->favourite;
	return 1 + below(model, kind < 80 ? 128 : kind < 98 ? 4096 : 50000);
}

/* A named cache for one request in three, and otherwise NULL. */
static struct named *random_cache(struct model *model)
{
	return below(model, 3) ? NULL : &model->caches[below(model, NR_CACHES)];
}

static void *take(struct model *model, struct named *named, size_t size, gfp_t gfp)
{
	return named ? pool_cache_alloc(named->cache, gfp) : pool_alloc(model->pool, size, gfp);
}

static void adopt(struct model *model, struct shadow *slot, void *ptr, struct named *named,
		  size_t size)
{
	*slot = (struct shadow){ ptr, pool_usable_size(ptr), below(model, 256), named };
	KUNIT_EXPECT_GE(model->test, slot->usable, size);
	if (named) {
		KUNIT_EXPECT_LE(model->test, slot->usable, ALIGN(named->size, named->align));
		KUNIT_EXPECT_TRUE(model->test, IS_ALIGNED((unsigned long)ptr, named->align));
	}
	memset(ptr, slot->fill, slot->usable);
	model->expected.in_use += slot->usable;
}

static void *disown(struct model *model, struct shadow *slot)
{
	void *ptr = slot->ptr;

	if (ptr)
		KUNIT_EXPECT_TRUE(model->test, is_filled(ptr, slot->fill, slot->usable));
	model->expected.in_use -= slot->usable;
	*slot = (struct shadow){};
	return ptr;
}

static void release(struct model *model, struct shadow *slot)
{
	struct named *named = slot->named;

	if (named && below(model, 4))
		pool_cache_free(named->cache, disown(model, slot));
	else
		pool_free(disown(model, slot));
}

static void lock(struct model *model)
{
	mutex_lock(&model->lock);
	WRITE_ONCE(model->holder, current);
}

static void unlock(struct model *model)
{
	WRITE_ONCE(model->holder, NULL);
	mutex_unlock(&model->lock);
}

/* Runs a callback's work, unless another task has the model. */
static size_t call(struct pool_reclaimer *self, size_t bytes, gfp_t gfp,
		   size_t (*work)(struct model *model, size_t bytes, gfp_t gfp))
{
	struct model *model = container_of(self, struct model, reclaimer);

	if (READ_ONCE(model->holder) == current) {
		if (model->plan.flags & POOL_RECLAIM_LIMIT_ONLY)
			KUNIT_EXPECT_FALSE(model->test, model->shrinking);
		return work(model, bytes, gfp);
	}
	if (!mutex_trylock(&model->lock))
		return 0;
	bytes = work(model, bytes, gfp);
	mutex_unlock(&model->lock);
	return bytes;
}

static void give_up(struct model *model, struct shadow *slot)
{
	bool defer = model->plan.through_rcu && slot->usable >= sizeof(struct rcu_head) &&
		     below(model, 2);

	if (defer) {
		struct { struct rcu_head rcu; } *object = disown(model, slot);

		pool_free_rcu(object, rcu);
	} else {
		release(model, slot);
	}
	model->deferred += defer;
	model->has_deferred |= defer;
}

/* Often gives less than it is asked for, and sometimes nothing. */
static size_t evict_some(struct model *model, size_t bytes, gfp_t gfp)
{
	unsigned int tries = 1 + below(model, 16);
	size_t released = 0;

	while (tries-- && released < bytes) {
		struct shadow *slot = &model->slots[below(model, SLOTS)];

		if (!slot->ptr || slot == model->busy)
			continue;
		released += slot->usable;
		model->evicted++;
		give_up(model, slot);
	}
	return released;
}

static size_t evict(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	atomic_inc(&container_of(self, struct model, reclaimer)->reclaim_calls);
	return call(self, bytes, gfp, evict_some);
}

static void move(struct model *model, struct shadow *slot, gfp_t gfp)
{
	struct named *named = slot->named;
	size_t size = slot->usable;
	void *copy = take(model, named, size, gfp);

	if (!copy) {
		model->expected.failures++;
		return;
	}
	model->expected.allocs++;
	model->moved++;
	KUNIT_EXPECT_FALSE(model->test, pool_should_move(copy));
	give_up(model, slot);
	adopt(model, slot, copy, named, size);
}

/* Moves most of what is asked for, frees some, and leaves some. */
static size_t move_most(struct model *model, size_t unused, gfp_t gfp)
{
	struct shadow *slot;

	for (slot = model->slots; slot < model->slots + SLOTS; slot++) {
		if (!slot->ptr || slot == model->busy || !pool_should_move(slot->ptr))
			continue;
		if (below(model, 4)) {
			move(model, slot, gfp);
		} else if (below(model, 4)) {
			give_up(model, slot);
			model->dropped++;
		}
	}
	return 0;
}

static void compact(struct pool_reclaimer *self, gfp_t gfp)
{
	call(self, 0, gfp, move_most);
}

static void allocate(struct model *model, struct shadow *slot)
{
	gfp_t zero = below(model, 4) ? 0 : __GFP_ZERO;
	struct named *named = random_cache(model);
	size_t size = named ? named->size : random_size(model);
	void *ptr = take(model, named, size, GFP_KERNEL | zero);

	if (!ptr) {
		model->expected.failures++;
		return;
	}
	model->expected.allocs++;
	if (zero)
		KUNIT_ASSERT_TRUE(model->test, is_filled(ptr, 0, pool_usable_size(ptr)));
	adopt(model, slot, ptr, named, size);
}

static void reallocate(struct model *model, struct shadow *slot)
{
	size_t size = random_size(model);
	u8 *ptr;

	model->busy = slot;
	ptr = pool_realloc(model->pool, slot->ptr, size, GFP_KERNEL);
	model->busy = NULL;
	if (!ptr) {
		model->expected.failures++;
		return;
	}
	KUNIT_ASSERT_EQ(model->test, ptr == slot->ptr, size <= slot->usable);
	KUNIT_ASSERT_TRUE(model->test, is_filled(ptr, slot->fill, min(size, slot->usable)));
	model->expected.allocs += ptr != slot->ptr;
	model->expected.in_use -= slot->usable;
	adopt(model, slot, ptr, ptr == slot->ptr ? slot->named : NULL, size);
}

static void replace_in_bulk(struct model *model)
{
	void *objects[40];
	size_t n = below(model, ARRAY_SIZE(objects)), size = random_size(model) % 600 + 1, i;
	struct shadow *slots = &model->slots[below(model, SLOTS - n)];
	struct named *named = random_cache(model);

	for (i = 0; i < n; i++)
		objects[i] = disown(model, &slots[i]);
	pool_free_bulk(n, objects);
	if (named ? !pool_cache_alloc_bulk(named->cache, GFP_KERNEL, n, objects) :
		    !pool_alloc_bulk(model->pool, size, GFP_KERNEL, n, objects)) {
		model->expected.failures++;
		return;
	}
	model->expected.allocs += n;
	for (i = 0; i < n; i++)
		adopt(model, &slots[i], objects[i], named, named ? named->size : size);
}

/* Ends a cache, if there is one, and makes another. The first may have objects over a page. */
static void replace_cache(struct model *model, struct named *named)
{
	struct shadow *slot;

	for (slot = model->slots; slot < model->slots + SLOTS; slot++) {
		if (slot->named == named)
			give_up(model, slot);
	}
	pool_cache_destroy(named->cache);
	named->size = 1 + below(model, named == model->caches ? 7000 : 600);
	named->align = 8 << (below(model, 2) ? 0 : below(model, 6));
	named->cache = pool_cache_create(model->pool, "model", named->size, named->align);
	KUNIT_ASSERT_NOT_NULL(model->test, named->cache);
}

static int by_address(const void *a, const void *b)
{
	const struct shadow *left = a, *right = b;

	return (left->ptr > right->ptr) - (left->ptr < right->ptr);
}

/* The callbacks are not registered. */
static void audit(struct model *model)
{
	struct kunit *test = model->test;
	struct pool_stats stats;
	struct shadow *slot;

	if (model->has_deferred)
		pool_trim(model->pool);
	model->has_deferred = false;
	flush_work(&model->pool->reclaim.background);

	stats = stats_of(model->pool);
	KUNIT_ASSERT_EQ(test, stats.in_use, model->expected.in_use);
	KUNIT_ASSERT_EQ(test, stats.allocs, model->expected.allocs);
	KUNIT_ASSERT_EQ(test, stats.failures, model->expected.failures);
	KUNIT_ASSERT_EQ(test, stats.reclaim_calls, atomic_read(&model->reclaim_calls));
	KUNIT_ASSERT_EQ(test, stats.limit, model->expected.limit);
	KUNIT_ASSERT_EQ(test, stats.soft_limit, model->expected.soft_limit);
	KUNIT_ASSERT_GE(test, stats.held, stats.in_use);
	KUNIT_ASSERT_LE(test, stats.peak_held, model->plan.limit ?: SIZE_MAX);

	memcpy(model->sorted, model->slots, sizeof(model->slots));
	sort(model->sorted, SLOTS, sizeof(*slot), by_address, NULL);
	for (slot = model->sorted; slot < model->sorted + SLOTS - 1; slot++)
		KUNIT_ASSERT_TRUE(test, slot->ptr + slot->usable <= slot[1].ptr);
}

/* Limits that are refused leave the old ones. */
static void set_limits(struct model *model, size_t limit, size_t soft_limit)
{
	int error = limit && soft_limit > limit ? -EINVAL : 0;

	KUNIT_ASSERT_EQ(model->test, pool_set_limits(model->pool, limit, soft_limit), error);
	if (error)
		return;
	model->expected.limit = limit;
	model->expected.soft_limit = soft_limit;
}

static void steer(struct model *model)
{
	size_t limit = model->plan.limit >> below(model, 3);

	set_limits(model, limit, below(model, 2) ? 0 : below(model, limit + limit / 4));
}

static void shrink(struct model *model)
{
	struct shrink_control sc = { .gfp_mask = GFP_KERNEL, .nid = numa_mem_id() };

	model->shrinking = true;
	if (pool_pressure_count(&model->pool->reclaim, &sc))
		pool_pressure_scan(&model->pool->reclaim, &sc, 16);
	model->shrinking = false;
}

static void step(struct model *model, bool filling)
{
	struct shadow *slot = &model->slots[below(model, SLOTS)];
	u32 choice = below(model, 2000);

	if (choice == 0)
		pool_trim(model->pool);
	else if (choice == 1)
		flush_delayed_work(&model->pool->reclaim.decay);
	else if (choice == 2)
		model->favourite = 1 + below(model, 600);
	else if (choice == 3)
		shrink(model);
	else if (choice == 4 && model->plan.steers)
		steer(model);
	else if (choice == 5)
		replace_cache(model, &model->caches[below(model, NR_CACHES)]);
	else if (choice < 20)
		replace_in_bulk(model);
	else if (choice < 200 && slot->ptr)
		reallocate(model, slot);
	else if (slot->ptr && (!filling || choice < 400))
		release(model, slot);
	else if (!slot->ptr && (filling || choice < 400))
		allocate(model, slot);
}

static void run_steps(struct model *model, unsigned int first)
{
	unsigned int i;

	KUNIT_ASSERT_EQ(model->test, pool_register_reclaim(model->pool, &model->reclaimer), 0);
	for (i = first; i < first + AUDIT_EVERY; i++) {
		lock(model);
		step(model, i / (3 * SLOTS) % 2 == 0);
		unlock(model);
		/* Without this, a kernel that does not preempt would seldom run the worker. */
		if (i % 50 == 0)
			flush_work(&model->pool->reclaim.background);
		cond_resched();
	}
	pool_unregister_reclaim(model->pool, &model->reclaimer);
}

static void run(struct kunit *test, struct plan plan)
{
	struct model *model = kunit_kzalloc(test, sizeof(*model), GFP_KERNEL);
	bool limit_only = plan.flags & POOL_RECLAIM_LIMIT_ONLY;
	unsigned int i;

	KUNIT_ASSERT_NOT_NULL(test, model);
	kunit_info(test, "seed %lu\n", seed);
	model->test = test;
	model->plan = plan;
	mutex_init(&model->lock);
	model->pool = new_pool(test, 0);
	model->favourite = 64;
	model->reclaimer.reclaim = evict;
	model->reclaimer.flags = plan.flags;
	model->reclaimer.compact = plan.compacts ? compact : NULL;
	prandom_seed_state(&model->random, seed + plan.limit);
	set_limits(model, plan.limit, plan.soft_limit);
	for (i = 0; i < NR_CACHES; i++)
		replace_cache(model, &model->caches[i]);

	/* A run through RCU spends most of its time waiting for grace periods. */
	for (i = 0; i < (plan.through_rcu ? steps / 2 : steps); i += AUDIT_EVERY) {
		run_steps(model, i);
		audit(model);
	}
	for (i = 0; i < SLOTS; i++)
		release(model, &model->slots[i]);
	audit(model);
	pool_trim(model->pool);
	KUNIT_EXPECT_EQ(test, stats_of(model->pool).held, 0);

	kunit_info(test, "%u evicted, %u moved, %u dropped, %u deferred, %llu failures\n",
		   model->evicted, model->moved, model->dropped, model->deferred,
		   model->expected.failures);
	if (plan.limit || plan.soft_limit)
		KUNIT_EXPECT_GT(test, model->evicted, 0);
	else if (limit_only)
		KUNIT_EXPECT_EQ(test, atomic_read(&model->reclaim_calls), 0);
	if (!plan.limit)
		KUNIT_EXPECT_EQ(test, model->expected.failures, 0);
	KUNIT_EXPECT_EQ(test, model->moved && model->dropped, plan.compacts);
	KUNIT_EXPECT_EQ(test, model->deferred > 0, plan.through_rcu);
}

static void random_calls(struct kunit *test)
{
	run(test, (struct plan){ .flags = POOL_RECLAIM_LIMIT_ONLY });
}

static void random_calls_at_a_limit(struct kunit *test)
{
	run(test, (struct plan){ .limit = SZ_1M });
}

static void random_calls_at_a_soft_limit(struct kunit *test)
{
	struct plan plan = {
		.soft_limit = SZ_256K, .flags = POOL_RECLAIM_LIMIT_ONLY, .compacts = true,
	};

	run(test, plan);
}

static void random_calls_with_compaction(struct kunit *test)
{
	run(test, (struct plan){ .limit = SZ_1M, .compacts = true });
}

static void random_calls_with_changing_limits_and_rcu(struct kunit *test)
{
	struct plan plan = {
		.limit = SZ_2M, .compacts = true, .through_rcu = true, .steers = true,
	};

	run(test, plan);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(random_calls),
	KUNIT_CASE(random_calls_at_a_limit),
	KUNIT_CASE(random_calls_at_a_soft_limit),
	KUNIT_CASE(random_calls_with_compaction),
	KUNIT_CASE(random_calls_with_changing_limits_and_rcu),
	{}
};

POOL_SUITE(model, plain, cases);
POOL_SUITE(model, stock, cases);
POOL_SUITE(model, checking, cases);
