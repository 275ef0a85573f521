// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping calls off the inline paths while the module has to see each one.
 *
 * Those paths have no test for it. An allocation is diverted by pointing the pool at slots that
 * are always closed, and a free by giving the CPU a mark that no page has.
 */

#include "pool.h"

struct pool_slot __percpu *pool_route_closed __ro_after_init;
static DEFINE_MUTEX(route_mutex);	/* covers changes to this, and to each CPU's mark */
static unsigned int tracers;

static bool is_watched(struct pool *pool)
{
	return READ_ONCE(tracers) || pool->heap.tracker || atomic_read(&pool->fail_nth) ||
	       pool_fault_probability(&pool->fault);
}

/* Points @head at @slots, which may be NULL, unless the pool is watched. */
static void route(struct pool *pool, struct pool_head *head, struct pool_slot __percpu *slots)
{
	struct pool_slot __percpu *chosen;
	bool watched;

	/* Pairs with itself: a new cache is either on the list for a walk, or sees its cause. */
	smp_mb();
	/* xchg() orders the stores before the second look, so of racing calls the right wins. */
	do {
		watched = is_watched(pool);
		chosen = watched || !slots ? pool_route_closed : slots;
		WRITE_ONCE(head->accounted,
			   pool->base.flags & POOL_ACCOUNT ? chosen : pool_route_closed);
		xchg(&head->slots, chosen);
	} while (watched != is_watched(pool));
}

/* For a cache that has just been put on its pool's list. */
void pool_route_cache(struct pool_cache *cache)
{
	route(cache->pool, &cache->head.head, cache->class->slot);
}

/* Call after any change to what is_watched() reads, in any context. */
void pool_route_allocs(struct pool *pool)
{
	struct pool_cache *cache;

	route(pool, &pool->head, &pool->heap.table->slots[0]);
	for_each_pool_cache(cache, pool)
		pool_route_cache(cache);
}

static void route_frees(unsigned int id)
{
	unsigned int mark = pool_mark_for(per_cpu(pool_cpu_nid, id));

	lockdep_assert_held(&route_mutex);
	if (tracers)
		mark |= POOL_MARK_NEVER;
	WRITE_ONCE(per_cpu(pool_cpu_mark, id), mark);
}

/* From now on NUMA node @nid is CPU @id's own. If that is a change, it has no magazine. */
void pool_route_set_nid(unsigned int id, int nid)
{
	mutex_lock(&route_mutex);
	WRITE_ONCE(per_cpu(pool_cpu_nid, id), nid);
	route_frees(id);
	mutex_unlock(&route_mutex);
}

/* This copy of the allocator, which has no page yet, is the one with that @number. */
void __init pool_route_set_copy(unsigned int number)
{
	unsigned int id;

	mutex_lock(&route_mutex);
	pool_tables.mark = POOL_MARK_BASE | number << POOL_MARK_COPY_SHIFT;
	for_each_possible_cpu(id)
		route_frees(id);
	mutex_unlock(&route_mutex);
}

static void count_tracers(int change)
{
	struct pool *pool;
	unsigned int id;

	mutex_lock(&route_mutex);
	WRITE_ONCE(tracers, tracers + change);
	for_each_pool(pool)
		pool_route_allocs(pool);
	for_each_possible_cpu(id)
		route_frees(id);
	mutex_unlock(&route_mutex);
}

int pool_route_tracing_on(void)
{
	count_tracers(1);
	return 0;
}

void pool_route_tracing_off(void)
{
	count_tracers(-1);
}

int __init pool_route_init(void)
{
	unsigned int id, i;

	pool_route_closed = __alloc_percpu(POOL_NR_SMALL * sizeof(struct pool_slot),
					   __alignof__(struct pool_slot));
	if (!pool_route_closed)
		return -ENOMEM;
	for_each_possible_cpu(id) {
		for (i = 0; i < POOL_NR_SMALL; i++)
			pool_slot_init(per_cpu_ptr(pool_route_closed + i, id));
		pool_route_set_nid(id, 0);
	}
	return 0;
}

void pool_route_exit(void)
{
	free_percpu(pool_route_closed);
}
