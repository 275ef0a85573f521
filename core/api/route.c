// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping calls off the inline paths while the module has to see each one.
 *
 * Those paths have no test for it. An allocation is diverted by pointing the pool at slots that
 * are always closed, and a free by giving the CPU a mark that no page has.
 */

#include "pool.h"

static struct pool_slot __percpu *closed_slots __ro_after_init;
static DEFINE_MUTEX(route_mutex);	/* covers changes to this, and to each CPU's mark */
static unsigned int tracers;

static bool is_watched(struct pool *pool)
{
	return READ_ONCE(tracers) || pool->heap.tracker || want_init_on_free() ||
	       atomic_read(&pool->fail_nth) || IS_ENABLED(CONFIG_FAULT_INJECTION_DEBUG_FS);
}

/* Call after any change to what is_watched() reads, in any context. */
void pool_route_allocs(struct pool *pool)
{
	bool watched;

	/* xchg() orders the store before the second look, so of two racing calls the right wins. */
	do {
		watched = is_watched(pool);
		xchg(&pool->head.slots, watched ? closed_slots : pool_heap_slot(&pool->heap, 0));
	} while (watched != is_watched(pool));
}

static void route_frees(unsigned int id)
{
	unsigned int mark = pool_mark_for(per_cpu(pool_cpu_nid, id));

	lockdep_assert_held(&route_mutex);
	if (tracers || want_init_on_free())
		mark |= POOL_MARK_NEVER;
	WRITE_ONCE(per_cpu(pool_guard.local_mark, id), mark);
}

/* From now on CPU @id keeps blocks of NUMA node @nid. If that is a change, it has no magazine. */
void pool_route_set_nid(unsigned int id, int nid)
{
	mutex_lock(&route_mutex);
	WRITE_ONCE(per_cpu(pool_cpu_nid, id), nid);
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
	unsigned int id;

	closed_slots = __alloc_percpu(POOL_NR_CLASSES * sizeof(*closed_slots),
				      __alignof__(*closed_slots));
	if (!closed_slots)
		return -ENOMEM;
	for_each_possible_cpu(id) {
		pool_cpu_close_slots(per_cpu_ptr(closed_slots, id), POOL_NR_CLASSES);
		pool_route_set_nid(id, 0);
	}
	return 0;
}

void pool_route_exit(void)
{
	free_percpu(closed_slots);
}
