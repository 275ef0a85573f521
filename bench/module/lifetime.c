// SPDX-License-Identifier: GPL-2.0
/* Making, emptying and ending a pool, and the other calls that may wait. */

#include <linux/device.h>
#include <linux/rcupdate.h>

#include "heap.h"

typedef void life_fn(struct job *job, enum contender who, size_t size);

/* Gives each repeat a new pool or cache, which @life destroys. */
static __always_inline void on_new_heaps(struct job *job, enum contender who, life_fn *life,
					 size_t size)
{
	struct heap *warm = job->heaps[0];
	unsigned int left;

	for (left = job->repeats; left && !job->failed; left--) {
		job->heaps[0] = heap_create(who, job->row, job->plan);
		if (IS_ERR(job->heaps[0]))
			job->failed = true;
		else
			life(job, who, size);
	}
	job->heaps[0] = warm;
}

/* An operation is one allocation. */
static __always_inline void cold_start(struct job *job, enum contender who, size_t size)
{
	unsigned int taken;

	start_clock(job);
	taken = take_many(job, who, size, GFP_KERNEL, job->row->count);
	stop_clock(job, taken);
	give_many(job, who, size, taken);
	heap_destroy(job->heaps[0]);
}

static struct pool_cache *new_named_cache(struct job *job)
{
	return pool_cache_create(job->heaps[0]->pool, "bench-new", job->row->size, 0);
}

static __always_inline void create_destroy(struct job *job, enum contender who)
{
	unsigned int left;

	start_clock(job);
	for (left = job->repeats; left; left--) {
		if (who == BY_POOL) {
			struct pool *pool = pool_create("bench-new", NULL);

			job->failed |= !pool;
			pool_destroy(pool);
		} else if (who == BY_NAMED) {
			struct pool_cache *cache = new_named_cache(job);

			if (cache)
				pool_cache_destroy(cache);
			else
				job->failed = true;
		} else {
			struct kmem_cache *cache = cache_create(who, job->row->size);

			job->failed |= !cache;
			kmem_cache_destroy(cache);
		}
	}
	stop_clock(job, job->repeats);
}

static void destroy_cache(void *cache)
{
	kmem_cache_destroy(cache);
}

static void destroy_named_cache(void *cache)
{
	pool_cache_destroy(cache);
}

static bool devm_create(struct job *job, enum contender who, struct device *device)
{
	void *cache;

	if (who == BY_POOL)
		return devm_pool_create(device, "bench-new", NULL);
	if (who == BY_NAMED) {
		cache = new_named_cache(job);
		return cache && !devm_add_action_or_reset(device, destroy_named_cache, cache);
	}
	cache = cache_create(who, job->row->size);
	return cache && !devm_add_action_or_reset(device, destroy_cache, cache);
}

static __always_inline void managed(struct job *job, enum contender who)
{
	struct device *device = root_device_register("pool_bench");
	unsigned int left;

	if (IS_ERR(device)) {
		job->failed = true;
		return;
	}
	start_clock(job);
	for (left = job->repeats; left && !job->failed; left--) {
		void *group = devres_open_group(device, NULL, GFP_KERNEL);

		job->failed = !group || !devm_create(job, who, device);
		if (group)
			devres_release_group(device, group);
	}
	stop_clock(job, job->repeats);
	root_device_unregister(device);
}

/* Slab gives pages back as it frees, so the allocations and frees are timed too. */
static __always_inline void fill_and_trim(struct job *job, enum contender who, size_t size)
{
	struct heap *heap = job->heaps[0];
	unsigned int left;

	start_clock(job);
	for (left = job->repeats; left; left--) {
		give_many(job, who, size, take_many(job, who, size, GFP_KERNEL, job->row->count));
		heap_trim(who, heap, size);
	}
	stop_clock(job, (u64)job->repeats * job->row->count);
}

/* An operation is the end of one object. */
static __always_inline void free_all(struct job *job, enum contender who, size_t size)
{
	unsigned int left, taken;

	for (left = job->repeats; left; left--) {
		taken = take_many(job, who, size, GFP_KERNEL, job->row->count);
		start_clock(job);
		if (uses_pool(who))
			pool_reset(job->heaps[0]->pool);
		else
			give_many(job, who, size, taken);
		stop_clock(job, taken);
	}
}

struct node {
	u64 payload[6];
	struct rcu_head rcu;
};

static __always_inline void defer_frees(struct job *job, enum contender who)
{
	struct heap *heap = job->heaps[0];
	unsigned int left;

	for (left = job->row->count; left; left--) {
		struct node *node = take(job, who, heap, sizeof(*node), GFP_KERNEL);

		if (!node)
			break;
		if (uses_pool(who))
			pool_free_rcu(node, rcu);
		else
			kfree_rcu(node, rcu);
	}
}

/* What the caller pays. */
static __always_inline void free_rcu(struct job *job, enum contender who)
{
	unsigned int left;

	for (left = job->repeats; left; left--) {
		start_clock(job);
		defer_frees(job, who);
		stop_clock(job, job->row->count);
		rcu_barrier();
	}
}

/* The deferred work too: destroying is the one way to wait for it on both sides. */
static __always_inline void free_rcu_and_destroy(struct job *job, enum contender who, size_t size)
{
	start_clock(job);
	defer_frees(job, who);
	heap_destroy(job->heaps[0]);
	stop_clock(job, job->row->count);
}

static size_t reclaim_nothing(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	return 0;
}

static unsigned long shrink_nothing(struct shrinker *shrinker, struct shrink_control *control)
{
	return 0;
}

static bool cycle_shrinker(void)
{
	struct shrinker *shrinker = shrinker_alloc(0, "pool_bench");

	if (!shrinker)
		return false;
	shrinker->count_objects = shrink_nothing;
	shrinker->scan_objects = shrink_nothing;
	shrinker_register(shrinker);
	shrinker_free(shrinker);
	return true;
}

static bool cycle_reclaimer(struct pool *pool)
{
	struct pool_reclaimer reclaimer = { .reclaim = reclaim_nothing };

	if (pool_register_reclaim(pool, &reclaimer))
		return false;
	pool_unregister_reclaim(pool, &reclaimer);
	return true;
}

static __always_inline void register_unregister(struct job *job, enum contender who)
{
	unsigned int left;

	start_clock(job);
	for (left = job->repeats; left; left--)
		if (!(who == BY_POOL ? cycle_reclaimer(job->heaps[0]->pool) : cycle_shrinker()))
			job->failed = true;
	stop_clock(job, job->repeats);
}

WORKLOAD(cold_64, VS_CACHE, on_new_heaps, cold_start, 64);
WORKLOAD(cold_1024, VS_CACHE, on_new_heaps, cold_start, 1024);
WORKLOAD(create, VS_CACHE, create_destroy);
WORKLOAD(devm, VS_CACHE, managed);
WORKLOAD(trim_64, VS_CACHE, fill_and_trim, 64);
WORKLOAD(reset_64, VS_SLAB, free_all, 64);
WORKLOAD(rcu_caller, HAVE_CACHE_FREE_RCU ? VS_SLAB : VS_KMALLOC, free_rcu);
WORKLOAD(rcu_whole, HAVE_CACHE_FREE_RCU ? VS_CACHE : POOL_ONLY, on_new_heaps, free_rcu_and_destroy,
	 sizeof(struct node));
WORKLOAD(reclaimer, HAVE_SHRINKER_ALLOC ? VS_KMALLOC : POOL_ONLY, register_unregister);

const struct row lifetime_rows[] = {
	{ "call/free_rcu-64x1000", &rcu_caller, sizeof(struct node), 1000 },
	{ "wait/free_rcu-and-destroy-64x100000", &rcu_whole, sizeof(struct node), 100000 },
	{ "wait/fill-and-trim-64x100000", &trim_64, 64, 100000 },
	{ "wait/register-unregister", &reclaimer, 64 },
	{ "start/first-64x1000", &cold_64, 64, 1000 },
	{ "start/first-1024x1000", &cold_1024, 1024, 1000 },
	{ "start/create-destroy", &create, 64 },
	{ "start/devm-create-destroy", &devm, 64 },
	{ "reset/64x1000000", &reset_64, 64, 1000000 },
	{ }
};
