// SPDX-License-Identifier: GPL-2.0
/* Giving memory back: on request, and with time. */

#include "pool.h"
#include "check.h"

/*
 * Memory takes five periods at most to leave: a batch is seen, found unused, and emptied;
 * then its pages are seen, and found unused.
 */
#define DECAY_PERIOD	(3 * HZ)

unsigned long pool_idle_pages(struct pool *pool)
{
	struct pool_node *node;
	unsigned long pages = 0;

	for_each_pool_node(node, pool)
		pages += READ_ONCE(node->nr_idle);
	return pages;
}

/*
 * Empties the depots on node @nid, or on any, until @goal pages are idle there. Returns whether
 * there was anything in them.
 */
bool pool_flush_depots(struct pool *pool, int nid, unsigned long goal, bool may_sleep)
{
	/* A caller that cannot sleep does a bounded share; pool_reclaim_later() does the rest. */
	unsigned int budget = may_sleep ? UINT_MAX : 16;
	struct pool_bin *bin;
	bool flushed = false;

	for_each_pool_bin(bin, pool) {
		while (READ_ONCE(bin->depot) && (nid == NUMA_NO_NODE || nid == bin->node->home)) {
			unsigned long idle = nid == NUMA_NO_NODE ? pool_idle_pages(pool) :
								   READ_ONCE(bin->node->nr_idle);

			if (idle >= goal || !budget--)
				return flushed;
			flushed |= pool_depot_flush_one(bin);
			if (may_sleep)
				cond_resched();
		}
	}
	return flushed;
}

/* Sends each free block within @reach back to its run. Other CPUs need drain_mutex. */
void pool_drain(struct pool *pool, enum pool_reach reach, int nid)
{
	pool_check_flush(pool);
	pool_cache_drain(pool, reach, nid);
	pool_flush_depots(pool, nid, ULONG_MAX, reach != POOL_THIS_CPU);
}

/* Gives @goal idle pages to the kernel, rounded up to a whole run. Returns how many. */
unsigned long pool_release(struct pool *pool, unsigned long goal, bool may_sleep)
{
	unsigned long released = 0;
	struct pool_node *node;

	for_each_pool_node(node, pool)
		released += pool_node_release(node, goal - min(goal, released), may_sleep);
	return released;
}

void pool_free_empty_batches(struct pool *pool)
{
	struct pool_bin *bin;

	for_each_pool_bin(bin, pool)
		pool_depot_free_empties(bin);
}

void pool_trim_pages(struct pool *pool)
{
	mutex_lock(&pool->drain_mutex);
	pool_drain(pool, POOL_ALL_CPUS, NUMA_NO_NODE);
	pool_check_free_blocks(pool);
	pool_free_empty_batches(pool);
	pool_release(pool, ULONG_MAX, true);
	mutex_unlock(&pool->drain_mutex);
}

/* Frees every object. Nothing but the pool's own background work is using it. */
void pool_free_all(struct pool *pool)
{
	struct pool_bin *bin;

	mutex_lock(&pool->drain_mutex);
	pool_check_flush(pool);
	pool_cache_drain(pool, POOL_ALL_CPUS, NUMA_NO_NODE);
	for_each_pool_bin(bin, pool) {
		pool_depot_forget(bin);
		pool_bin_reset(bin);
	}
	mutex_unlock(&pool->drain_mutex);
	pool_decay_soon(pool);
}

/* The most bytes that are free, but have not yet reached their runs. */
size_t pool_cached_bytes(struct pool *pool)
{
	return atomic_long_read(&pool->cache_room) + pool_check_delayed(pool);
}

/*
 * Every slow path calls this. That is enough: a pool grows only on a slow path, and decay
 * stops only once the pool is small, or has no batch left for a fast path to use.
 */
void pool_decay_soon(struct pool *pool)
{
	if (pool_held(pool) > POOL_IDLE_FLOOR && !delayed_work_pending(&pool->decay) &&
	    !READ_ONCE(pool->dead))
		queue_delayed_work(pool_wq, &pool->decay, DECAY_PERIOD);
}

static void decay(struct work_struct *work)
{
	struct pool *pool = container_of(to_delayed_work(work), struct pool, decay);
	struct pool_node *node;
	struct pool_bin *bin;

	if (pool_held(pool) <= POOL_IDLE_FLOOR)
		return;

	mutex_lock(&pool->drain_mutex);
	pool_check_decay(pool);
	pool_cache_decay(pool);
	for_each_pool_bin(bin, pool)
		pool_depot_decay(bin);
	for_each_pool_node(node, pool)
		pool_node_release(node, pool_node_unused(node), true);
	mutex_unlock(&pool->drain_mutex);

	if (pool_cached_bytes(pool) || pool_idle_pages(pool))
		pool_decay_soon(pool);
}

/* Does for a caller that could not sleep what that would have done otherwise. */
void pool_reclaim_later(struct pool *pool, size_t bytes)
{
	atomic_long_set(&pool->background_bytes, bytes);
	queue_work(pool_callback_wq, &pool->background);
}

static void background(struct work_struct *work)
{
	struct pool *pool = container_of(work, struct pool, background);
	struct pool_demand demand = {
		.bytes = atomic_long_xchg(&pool->background_bytes, 0),
		.gfp = GFP_KERNEL,
	};

	if (demand.bytes)
		pool_reclaim(pool, &demand);
	mutex_lock(&pool->drain_mutex);
	pool_drain(pool, POOL_HOUSEKEEPING, NUMA_NO_NODE);
	mutex_unlock(&pool->drain_mutex);
	pool_decay_soon(pool);
}

static bool trim_to_limit(struct pool *pool, struct pool_demand *demand)
{
	unsigned long limit = pool_limit(pool), held;

	if (pool_held(pool) > limit)
		pool_trim_pages(pool);
	held = pool_held(pool);
	if (held <= limit)
		return true;
	demand->bytes = (held - limit) << PAGE_SHIFT;
	return false;
}

/* A pool that cannot get below a new limit stops growing, and keeps no page that empties. */
void pool_set_limit(struct pool *pool, size_t limit)
{
	struct pool_demand demand = { .gfp = GFP_KERNEL, .retry = trim_to_limit };

	WRITE_ONCE(pool->limit, limit);
	if (!trim_to_limit(pool, &demand))
		pool_reclaim(pool, &demand);
}

void pool_idle_init(struct pool *pool)
{
	mutex_init(&pool->drain_mutex);
	spin_lock_init(&pool->stats_lock);
	pool->retired_at = get_completed_synchronize_rcu();
	INIT_DELAYED_WORK(&pool->decay, decay);
	INIT_WORK(&pool->background, background);
}
