// SPDX-License-Identifier: GPL-2.0
/* CPUs and memory coming and going, and which calls are kept off the inline paths. */

#include "pool.h"

#include <linux/cpu.h>
#include <linux/memory.h>

#define CREATE_TRACE_POINTS
#include "trace.h"

/* Stands in for a pool's own slots while each allocation has to be seen. */
static struct pool_slot __percpu *no_slots __ro_after_init;
static enum cpuhp_state hotplug_state __ro_after_init;
static DEFINE_MUTEX(route_mutex);	/* covers changes to this, and to each CPU's node */
static unsigned int tracers;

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
	unsigned int mark = pool_node_mark(per_cpu(pool_cpu_node, id));

	if (tracers || want_init_on_free())
		mark |= POOL_MARK_NEVER;
	WRITE_ONCE(per_cpu(pool_guard.local_mark, id), mark);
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
	mutex_lock(&route_mutex);
	WRITE_ONCE(per_cpu(pool_cpu_node, id), nearest_memory(id));
	route_frees(id);
	mutex_unlock(&route_mutex);
	return 0;
}

static void drain_all_pools(enum pool_reach reach, int nid)
{
	struct pool *pool;

	for_each_pool(pool) {
		mutex_lock(&pool->drain_mutex);
		pool_cache_drain(pool, reach, nid);
		mutex_unlock(&pool->drain_mutex);
	}
}

static int cpu_dead(unsigned int id)
{
	drain_all_pools(POOL_OFFLINE_CPUS, NUMA_NO_NODE);
	return 0;
}

/*
 * Gives each CPU the node that is now nearest. A CPU's batches hold blocks of one node only, so
 * it must have none while that changes. Each grace period waits out those who saw the old state:
 * first any who load a batch, then any who push a block. Memory hotplug keeps CPU hotplug out.
 */
static void follow_memory(void)
{
	nodemask_t old_nodes = NODE_MASK_NONE;
	unsigned int id;
	int nid;

	for_each_online_cpu(id) {
		if (per_cpu(pool_cpu_node, id) != nearest_memory(id)) {
			WRITE_ONCE(per_cpu(pool_cpu_changes_node, id), true);
			node_set(per_cpu(pool_cpu_node, id), old_nodes);
		}
	}
	if (nodes_empty(old_nodes))
		return;

	synchronize_rcu();
	for_each_node_mask(nid, old_nodes)
		drain_all_pools(POOL_ALL_CPUS, nid);
	for_each_online_cpu(id)
		cpu_prepare(id);
	synchronize_rcu();
	for_each_online_cpu(id)
		WRITE_ONCE(per_cpu(pool_cpu_changes_node, id), false);
}

static void cover_memory(void)
{
	mutex_lock(&route_mutex);
	pool_cover_memory();
	mutex_unlock(&route_mutex);
}

static int notify_memory(struct notifier_block *notifier, unsigned long action, void *unused)
{
	struct pool *pool;

	switch (action) {
	case MEM_GOING_ONLINE:
		cover_memory();
		break;
	case MEM_ONLINE:
		for_each_pool(pool)
			pool_cgroup_add_nodes(pool);
		fallthrough;
	case MEM_OFFLINE:
		follow_memory();
		break;
	}
	return NOTIFY_OK;
}

static struct notifier_block memory_notifier = { .notifier_call = notify_memory };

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

	register_memory_notifier(&memory_notifier);
	cover_memory();
	state = cpuhp_setup_state(CPUHP_BP_PREPARE_DYN, "pool_alloc:dead", cpu_prepare, cpu_dead);
	if (state < 0) {
		unregister_memory_notifier(&memory_notifier);
		free_percpu(no_slots);
		return state;
	}
	hotplug_state = state;
	return 0;
}

void pool_cpus_exit(void)
{
	unregister_memory_notifier(&memory_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
	free_percpu(no_slots);
}
