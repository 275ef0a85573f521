// SPDX-License-Identifier: GPL-2.0
/*
 * A pool's life, from creation to the last reference.
 *
 * A pool that is destroyed with live objects stays on, dead, so that they remain valid and can
 * be freed. It has no magazines and keeps no idle page, and it ends with its last object.
 */

#include "pool.h"

#include <linux/dma-mapping.h>
#include <linux/random.h>

/* kmalloc() would align the pools so that they all compete for a few cache lines. */
static struct kmem_cache *pool_descriptors __ro_after_init;

static bool is_valid(const char *name, const struct pool_config *config)
{
	unsigned int unknown = config->flags & ~(POOL_DEBUG | POOL_ACCOUNT | POOL_DMA);

	if (!pool_name_is_valid(name, NULL, "pool"))
		return false;
	if (unknown) {
		pr_err("%s: unknown flags %#x\n", name, unknown);
		return false;
	}
	return pool_limit_are_valid(name, config->limit, config->soft_limit);
}

static void free_metadata(struct pool *pool)
{
	struct pool_class *class;
	unsigned int id;

	for (id = 0; id <= POOL_ARENA_RESERVE; id++) {
		for_each_pool_class(class, &pool->heap) {
			if (class->bins[id])
				kfree(pool_depot_of(class->bins[id]));
		}
		kfree(pool->arenas[id]);
	}
	pool_cache_free_all(pool);
	pool_class_free_all(&pool->heap);
	pool_pressure_exit(&pool->reclaim);
	pool_cpu_exit(&pool->mags);
	kfree(pool->mags.quarantine);
	kfree(pool->heap.tracker);
	kmem_cache_free(pool_descriptors, pool);
}

static void last_put(struct work_struct *work)
{
	struct pool *pool = container_of(to_rcu_work(work), struct pool, reclaim.last_put);

	cancel_work_sync(&pool->reclaim.background);
	/* A free that raced with the destroy may have kept a page, and started this. */
	cancel_delayed_work_sync(&pool->reclaim.decay);
	pool_release_idle(&pool->heap, ULONG_MAX, true);
	free_metadata(pool);
}

/* Sets up each layer's part. free_metadata() undoes any of it. */
static int init_parts(struct pool *pool, const char *name, const struct pool_config *config,
		      bool checked)
{
	strscpy(pool->base.name, name, sizeof(pool->base.name));
	pool->base.flags = config->flags;
	atomic_long_set(&pool->base.overhead, kmem_cache_size(pool_descriptors));

	pool->heap.base = &pool->base;
	pool->heap.arenas = pool->arenas;
	pool->heap.min_align = POOL_GRAIN;
	if (config->flags & POOL_DMA)
		pool->heap.min_align = max(POOL_GRAIN, dma_get_cache_alignment());
	pool->heap.secret = get_random_long();
	spin_lock_init(&pool->heap.class_lock);

	pool->reclaim.heap = &pool->heap;
	pool->reclaim.mags = &pool->mags;
	pool_callback_init(&pool->reclaim.callbacks);
	pool_decay_init(&pool->reclaim);
	pool_worker_init(&pool->reclaim);
	pool_limit_set(&pool->reclaim, config->limit, config->soft_limit);
	pool_fault_init(&pool->fault);

	if (pool_cpu_init(&pool->mags, &pool->heap, pool_slowpath_refill) ||
	    (checked && (pool_track_init(&pool->heap) || pool_quarantine_init(&pool->mags))))
		return -ENOMEM;
	return pool_pressure_init(&pool->reclaim);
}

/* @sanitized is POOL_SANITIZED, except in tests of the plain layout. */
struct pool *pool_life_create(const char *name, const struct pool_config *config, bool sanitized)
{
	struct pool *pool;

	if (!is_valid(name, config))
		return NULL;
	pool = kmem_cache_zalloc(pool_descriptors, GFP_KERNEL);
	if (!pool)
		goto no_memory;
	if (init_parts(pool, name, config, sanitized || (config->flags & POOL_DEBUG))) {
		free_metadata(pool);
		goto no_memory;
	}

	pool_list_add(&pool->reclaim, last_put);
	pool_route_allocs(pool);
	pool_folder_add(pool);
	return pool;

no_memory:
	pr_err("%s: no memory to create the pool\n", name);
	return NULL;
}
EXPORT_SYMBOL_FOR_POOL_TESTS(pool_life_create);

static unsigned long live_objects(struct pool *pool, unsigned int number)
{
	struct pool_class *class = pool_heap_class(&pool->heap, number);
	struct pool_census stats = {};

	if (pool->heap.tracker)
		return atomic_long_read(&pool->heap.tracker->live[number]);
	if (class)
		pool_census_add(&pool->mags, class, &stats);
	return stats.live;
}

static void log_cache_leak(struct pool_cache *cache, const struct pool_census *census, void *total)
{
	if (census->live)
		pr_warn("%s: leak: %ld objects of cache %s\n", cache->pool->base.name, census->live,
			cache->name);
	*(unsigned long *)total += census->live;
}

static void report_leaks(struct pool *pool)
{
	unsigned long total = 0, large = 0, live;
	struct pool_bin *bin;
	unsigned int class;

	for (class = 0; class < POOL_NR_CLASSES; class++) {
		live = live_objects(pool, class);
		total += live;
		if (class >= POOL_NR_SMALL)
			large += live;
		else if (live)
			pr_warn("%s: leak: %lu objects of %u bytes\n", pool->base.name, live,
				pool_size_of_class[class]);
	}
	if (large)
		pr_warn("%s: leak: %lu objects over %u bytes\n", pool->base.name, large,
			POOL_CLASS_MAX);
	pool_cache_visit(pool, log_cache_leak, &total);
	pool_owners_log(&pool->heap);
	if (!total)
		return;
	for_each_pool_bin(bin, &pool->heap)
		pool_bin_check_refs(bin);
	pool_report(&pool->base, "leak", "destroyed with %lu live objects; they stay valid",
		    total);
}

static bool has_survivors(struct pool *pool)
{
	struct pool_census stats;

	pool_census_take(&pool->mags, &stats);
	return stats.live || stats.cached;
}

static void drop_survivors_reference(struct pool *pool)
{
	if (atomic_xchg(&pool->has_survivors, false))
		pool_list_put(&pool->reclaim);
}

/* The caller has a reference of its own. */
static void end_if_empty(struct pool *pool)
{
	if (!atomic_read(&pool->has_survivors) || has_survivors(pool))
		return;
	/* A run whose free list was corrupted never empties by itself. */
	if (pool_heap_held(&pool->heap))
		pool_release_objects(&pool->mags);
	drop_survivors_reference(pool);
}

static void end_empty_pools(struct work_struct *work)
{
	struct pool *pool;

	for_each_pool(pool)
		end_if_empty(pool);
}

static DECLARE_DELAYED_WORK(survivors_work, end_empty_pools);

/* An object of a dead pool has been freed, perhaps its last. */
void pool_life_survivor_freed(void)
{
	queue_delayed_work(pool_work_freeing, &survivors_work, HZ / 10);
}

/* Stops the callbacks, and waits for deferred frees and refills. Decay may go on. */
void pool_life_quiesce(struct pool *pool)
{
	unsigned int id;

	pool_callback_pause(&pool->reclaim.callbacks, true);
	pool_defer_flush(&pool->base);
	for_each_possible_cpu(id) {
		struct irq_work *refill = &per_cpu_ptr(pool->mags.cpu, id)->refill;

		/* On PREEMPT_RT, each sync would wait for a grace period. */
		if (irq_work_is_busy(refill))
			irq_work_sync(refill);
	}
	pool_worker_forget(&pool->reclaim);
}

/* Drops the creator's reference. Nothing here waits for a lock that reclaim may be under. */
void pool_life_destroy(struct pool *pool)
{
	pool_life_quiesce(pool);
	pool_callback_unregister_all(&pool->reclaim.callbacks);
	WRITE_ONCE(pool->base.dead, true);
	pool_folder_remove(pool);

	cancel_delayed_work_sync(&pool->reclaim.decay);
	pool_release_all_free(&pool->mags);
	report_leaks(pool);

	pool_list_get(&pool->reclaim);
	atomic_xchg(&pool->has_survivors, true);
	end_if_empty(pool);
	pool_list_put(&pool->reclaim);
}

/* For a pool whose clients have been unloaded, and with them any callbacks that it still has. */
void pool_life_destroy_abandoned(struct pool *pool)
{
	pool_callback_forget_all(&pool->reclaim.callbacks);
	pool_life_destroy(pool);
}

/*
 * The module is unloading, so no client is left. Their survivors' pages stay allocated, as
 * ordinary pages that a later pool_alloc.ko will not take for its own.
 */
void pool_life_destroy_all(void)
{
	struct pool_bin *bin;
	struct pool *pool;

	for_each_pool(pool) {
		if (pool->base.dead)
			continue;
		pr_warn("%s: leak: the pool was never destroyed\n", pool->base.name);
		pool_life_destroy_abandoned(pool);
	}

	cancel_delayed_work_sync(&survivors_work);
	flush_workqueue(pool_work_blocking);
	for_each_pool(pool) {
		end_if_empty(pool);
		for_each_pool_bin(bin, &pool->heap)
			pool_bin_disown(bin);
		drop_survivors_reference(pool);
	}
	rcu_barrier();
}

int __init pool_life_init(void)
{
	struct pool *pool;

	pool_descriptors = kmem_cache_create(POOL_COPY_NAME,
					     struct_size(pool, arenas, POOL_ARENA_RESERVE + 1), 0,
					     SLAB_HWCACHE_ALIGN, NULL);
	return pool_descriptors ? 0 : -ENOMEM;
}

void pool_life_exit(void)
{
	kmem_cache_destroy(pool_descriptors);
}
