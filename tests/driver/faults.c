// SPDX-License-Identifier: GPL-2.0
/* Fails, in turn, each slab and page allocation that a call into the pool makes. */
#include "driver.h"

#include <linux/device.h>

#include "fail_nth.h"

/* An attempt arms the fault around the call under test. It returns whether that succeeded. */
struct attempt {
	unsigned int nth;
	bool fired;
};

#define ATTEMPT(which, call) ({				\
	struct attempt *__attempt = (which);		\
	typeof(call) __result;				\
							\
	fail_nth_arm(__attempt->nth);			\
	__result = (call);				\
	__attempt->fired = fail_nth_disarm();		\
	__result;					\
})

/* Whatever went wrong before, a pool that exists must work, and end empty. */
static void prove_sound(struct pool *pool)
{
	struct pile pile = {};
	bool served = pile_fill(&pile, pool, 48, 2, GFP_KERNEL) == 2 &&
		      pile_fill(&pile, pool, 9000, 1, GFP_KERNEL);

	pile_empty(&pile);
	pool_trim(pool);
	if (!served || stats_of(pool).held || stats_of(pool).in_use)
		check_fail("after a failure, the pool works and ends empty");
}

static bool try_create_with(struct attempt *attempt, unsigned int flags)
{
	struct pool_config config = { .flags = flags };
	struct pool *pool = ATTEMPT(attempt, pool_create("faulty", &config));

	if (pool)
		prove_sound(pool);
	pool_destroy(pool);
	return pool;
}

static bool try_create(struct attempt *attempt, struct pool *unused)
{
	return try_create_with(attempt, 0);
}

static bool try_create_flagged(struct attempt *attempt, struct pool *unused)
{
	return try_create_with(attempt, POOL_DEBUG | POOL_ACCOUNT);
}

static bool try_devm_create(struct attempt *attempt, struct pool *unused)
{
	struct device *device = root_device_register(KBUILD_MODNAME);
	struct pool *pool;

	if (!require(!IS_ERR(device), "registering a device"))
		return false;
	pool = ATTEMPT(attempt, devm_pool_create(device, "faulty", NULL));
	root_device_unregister(device);
	return pool;
}

static bool try_mempool(struct attempt *attempt, struct pool *pool)
{
	mempool_t *reserve = ATTEMPT(attempt, pool_mempool_create(pool, 6, 1000));

	mempool_destroy(reserve);
	return reserve;
}

static bool try_first_objects(struct attempt *attempt, struct pool *pool)
{
	struct pile pile = {};
	bool served = ATTEMPT(attempt, pile_fill(&pile, pool, 48, 2, GFP_QUIET) == 2 &&
				       pile_fill(&pile, pool, 9000, 2, GFP_QUIET) == 2);

	pile_empty(&pile);
	return served;
}

static bool try_cache_create(struct attempt *attempt, struct pool *pool)
{
	struct pool_cache *cache = ATTEMPT(attempt, pool_cache_create(pool, "faulty", 200, 0));

	pool_cache_destroy(cache);
	return cache;
}

static bool try_first_named_objects(struct attempt *attempt, struct pool *pool)
{
	struct pool_cache *cache = create_cache(pool, 5000);
	struct pile pile = {};
	bool served = cache && ATTEMPT(attempt, pile_fill_from(&pile, cache, 3, GFP_QUIET) == 3);

	pile_empty(&pile);
	pool_cache_destroy(cache);
	return served;
}

static bool try_bulk(struct attempt *attempt, struct pool *pool)
{
	void *objects[8];
	bool served = ATTEMPT(attempt, pool_alloc_bulk(pool, 3000, GFP_NOWAIT | __GFP_NOWARN,
						       ARRAY_SIZE(objects), objects));

	if (served)
		pool_free_bulk(ARRAY_SIZE(objects), objects);
	return served;
}

/* A free may want memory for its bookkeeping, and must manage without. */
static bool try_frees(struct attempt *attempt, struct pool *pool)
{
	struct { struct rcu_head rcu; } *object = pool_alloc(pool, sizeof(*object), GFP_KERNEL);
	struct pile pile = {};

	pile_fill(&pile, pool, 20000, 64, GFP_KERNEL);
	fail_nth_arm(attempt->nth);
	pool_free_rcu(object, rcu);
	pile_empty(&pile);
	attempt->fired = fail_nth_disarm();
	pool_reset(pool);
	return true;
}

static const struct victim {
	const char *name;
	bool (*try)(struct attempt *attempt, struct pool *fresh);
	bool must_notice;	/* it cannot do without some of its allocations */
} victims[] = {
	{ "pool_create", try_create, true },
	{ "pool_create with both flags", try_create_flagged, true },
	{ "devm_pool_create", try_devm_create, true },
	{ "pool_mempool_create", try_mempool, true },
	{ "a pool's first objects", try_first_objects, false },
	{ "pool_cache_create", try_cache_create, true },
	{ "a cache's first objects", try_first_named_objects, false },
	{ "pool_alloc_bulk", try_bulk, false },
	{ "frees", try_frees, false },
};

static void fail_each(const struct victim *victim)
{
	struct attempt attempt = {};
	unsigned int refusals = 0;
	struct pool *pool;
	bool succeeded;

	do {
		pool = create_pool("fresh", 0, 0);
		if (!pool)
			return;
		attempt.nth++;
		succeeded = victim->try(&attempt, pool);
		refusals += !succeeded;
		prove_sound(pool);
		pool_destroy(pool);
	} while (attempt.fired);

	check(succeeded && (refusals || !victim->must_notice),
	      "%s: %u allocations failed in turn, %u of them with an error",
	      victim->name, attempt.nth - 1, refusals);
}

static void fail_each_allocation(unsigned long unused)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(victims); i++)
		fail_each(&victims[i]);
}

static void *take(struct pool *pool, struct pool_cache *cache)
{
	return cache ? pool_cache_alloc(cache, GFP_QUIET) : pool_alloc(pool, 64, GFP_QUIET);
}

/* The task's own count, as set through /proc/self/fail-nth, reaches even a warm cache. */
static void fail_for_task(unsigned long named)
{
	struct pool *pool = create_pool("task", 0, 0);
	struct pool_cache *cache = pool && named ? create_cache(pool, 64) : NULL;
	struct attempt first = { 1 }, later = { 1000 };
	void *object;

	if (!pool)
		return;
	move_to(0);
	pool_free(take(pool, cache));
	object = ATTEMPT(&first, take(pool, cache));
	require(!object && first.fired, "the task's next allocation did not fail");
	pool_free(object);
	object = ATTEMPT(&later, take(pool, cache));
	require(object && !later.fired, "an allocation failed before its turn");
	pool_free(object);
	require_true(stats_of(pool).failures == 1);
	pool_destroy(pool);
}

const struct verb fault_verbs[] = {
	SCENARIO(fail_each_allocation), SCENARIO(fail_for_task),
	{}
};
