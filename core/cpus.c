// SPDX-License-Identifier: GPL-2.0
/* CPUs coming and going, and which calls are kept off the inline paths. */

#include "pool.h"

#include <linux/cpuhotplug.h>

#define CREATE_TRACE_POINTS
#include "trace.h"

/* Stands in for a pool's own slots while each allocation has to be seen. */
static struct pool_slot __percpu *no_slots __ro_after_init;
static enum cpuhp_state hotplug_state __ro_after_init;
static unsigned int tracers;	/* changed under pool_list_mutex */

static bool is_watched(struct pool *pool)
{
	return READ_ONCE(tracers) || pool->check || want_init_on_free() ||
	       atomic_read(&pool->fail_nth) || IS_ENABLED(CONFIG_FAULT_INJECTION_DEBUG_FS);
}

/* Call after any change to the above, in any context. */
void pool_route_allocs(struct pool *pool)
{
	bool watched;

	/* xchg() orders the store before the second look, so a stale answer never stays. */
	do {
		watched = is_watched(pool);
		xchg(&pool->head.slots, watched ? no_slots : pool_slot(pool, 0));
	} while (watched != is_watched(pool));
}

static void route_frees(unsigned int id)
{
	int refs = pool_plain_refs(per_cpu(pool_cpu_node, id));

	WRITE_ONCE(per_cpu(pool_guard.local_refs, id),
		   tracers || want_init_on_free() ? POOL_REFS_NONE : refs);
}

static void count_tracers(int change)
{
	struct pool *pool;
	unsigned int id;

	mutex_lock(&pool_list_mutex);
	WRITE_ONCE(tracers, tracers + change);
	list_for_each_entry(pool, &pool_list, link)
		pool_route_allocs(pool);
	for_each_possible_cpu(id)
		route_frees(id);
	mutex_unlock(&pool_list_mutex);
}

int pool_tracing_on(void)
{
	count_tracers(1);
	return 0;
}

void pool_tracing_off(void)
{
	count_tracers(-1);
}

/* cpu_to_mem() would do, but on x86 it may name a node that has no memory. */
static int nearest_memory(unsigned int id)
{
	struct zoneref *zone = node_zonelist(cpu_to_node(id), GFP_KERNEL)->_zonerefs;

	while (zonelist_zone_idx(zone) > ZONE_NORMAL)
		zone++;
	return zonelist_node_idx(zone);
}

static int cpu_prepare(unsigned int id)
{
	mutex_lock(&pool_list_mutex);
	WRITE_ONCE(per_cpu(pool_cpu_node, id), nearest_memory(id));
	route_frees(id);
	mutex_unlock(&pool_list_mutex);
	return 0;
}

static int cpu_dead(unsigned int id)
{
	struct pool *pool;

	mutex_lock(&pool_list_mutex);
	list_for_each_entry(pool, &pool_list, link) {
		mutex_lock(&pool->drain_mutex);
		pool_cache_drain(pool, POOL_OFFLINE_CPUS);
		mutex_unlock(&pool->drain_mutex);
	}
	mutex_unlock(&pool_list_mutex);
	return 0;
}

int pool_cpus_init(void)
{
	unsigned int id;
	int state;

	no_slots = __alloc_percpu(POOL_NR_CLASSES * sizeof(*no_slots), __alignof__(*no_slots));
	if (!no_slots)
		return -ENOMEM;
	for_each_possible_cpu(id) {
		pool_slots_init(per_cpu_ptr(no_slots, id), POOL_NR_CLASSES);
		route_frees(id);
	}

	state = cpuhp_setup_state(CPUHP_BP_PREPARE_DYN, "pool_alloc:dead", cpu_prepare, cpu_dead);
	if (state < 0) {
		free_percpu(no_slots);
		return state;
	}
	hotplug_state = state;
	return 0;
}

void pool_cpus_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	free_percpu(no_slots);
}
