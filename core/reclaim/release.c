// SPDX-License-Identifier: GPL-2.0
/*
 * Giving back memory that is already free. It goes in two moves: cached blocks return to their
 * runs, and the runs that are then idle return to the kernel.
 */

#include "reclaim.h"

/* The first move, for NUMA node @nid or for all. Reaching other CPUs needs drain_mutex. */
void pool_release_cached(struct pool_magazines *mags, enum pool_reach reach, int nid)
{
	pool_quarantine_flush(mags);
	pool_drain_cpus(mags, reach, nid);
	pool_depot_flush(mags, nid, ULONG_MAX, reach != POOL_THIS_CPU);
}

/* The same for all nodes, with the mutex taken. */
void pool_release_uncache(struct pool_magazines *mags, enum pool_reach reach)
{
	mutex_lock(&mags->drain_mutex);
	pool_release_cached(mags, reach, NUMA_NO_NODE);
	mutex_unlock(&mags->drain_mutex);
}

/* The first move, for a class that is to get no more magazines. */
void pool_release_class(struct pool_magazines *mags, struct pool_class *class)
{
	unsigned int id;

	mutex_lock(&mags->drain_mutex);
	pool_drain_class(mags, class);
	for (id = 0; id < POOL_ARENA_RESERVE; id++) {
		if (pool_class_bin(class, id))
			pool_depot_empty(pool_depot_of(pool_class_bin(class, id)));
	}
	mutex_unlock(&mags->drain_mutex);
}

/* The second move, for @goal pages rounded up to a whole run. Returns how many went. */
unsigned long pool_release_idle(struct pool_heap *heap, unsigned long goal, bool may_sleep)
{
	unsigned long released = 0;
	struct pool_arena *arena;

	for_each_pool_arena(arena, heap)
		released += pool_arena_release(arena, pool_excess(goal, released), may_sleep);
	return released;
}

/* Both moves, for everything. */
void pool_release_all_free(struct pool_magazines *mags)
{
	mutex_lock(&mags->drain_mutex);
	pool_release_cached(mags, POOL_ALL_CPUS, NUMA_NO_NODE);
	pool_quarantine_check_bins(mags);
	pool_depot_free_empties(mags);
	pool_release_idle(mags->heap, ULONG_MAX, true);
	mutex_unlock(&mags->drain_mutex);
}

/* Frees every object, by making every run idle. Only background work may be using the pool. */
void pool_release_objects(struct pool_magazines *mags)
{
	struct pool_bin *bin;

	mutex_lock(&mags->drain_mutex);
	pool_quarantine_flush(mags);
	pool_drain_cpus(mags, POOL_ALL_CPUS, NUMA_NO_NODE);
	for_each_pool_bin(bin, mags->heap) {
		pool_depot_forget(pool_depot_of(bin));
		pool_bin_reset(bin);
	}
	mutex_unlock(&mags->drain_mutex);
}
