// SPDX-License-Identifier: GPL-2.0
/*
 * CPUs and memory that come and go. An online CPU's own NUMA node is the nearest that has
 * memory, and an offline CPU keeps no blocks.
 */

#include "pool.h"

#include <linux/cpu.h>
#include <linux/memory.h>

static enum cpuhp_state hotplug_state __ro_after_init;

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
	pool_route_set_nid(id, nearest_memory(id));
	return 0;
}

static void drain_all_pools(enum pool_reach reach)
{
	struct pool *pool;

	for_each_pool(pool) {
		mutex_lock(&pool->mags.drain_mutex);
		pool_drain_cpus(&pool->mags, reach, NUMA_NO_NODE);
		mutex_unlock(&pool->mags.drain_mutex);
	}
}

static int cpu_dead(unsigned int id)
{
	drain_all_pools(POOL_OFFLINE_CPUS);
	return 0;
}

/*
 * Gives each CPU the node that is now nearest. That decides which slot a cache uses, so the CPU
 * must have no magazine meanwhile. Each grace period waits out those who saw the old state:
 * first any who load a magazine, then any who push. Memory hotplug keeps CPU hotplug out.
 */
static void follow_memory(void)
{
	bool changes = false;
	unsigned int id;

	for_each_online_cpu(id) {
		if (per_cpu(pool_cpu_nid, id) != nearest_memory(id)) {
			WRITE_ONCE(per_cpu(pool_cpu_changes_nid, id), true);
			changes = true;
		}
	}
	if (!changes)
		return;

	synchronize_rcu();
	drain_all_pools(POOL_ALL_CPUS);
	for_each_online_cpu(id)
		cpu_prepare(id);
	synchronize_rcu();
	for_each_online_cpu(id)
		WRITE_ONCE(per_cpu(pool_cpu_changes_nid, id), false);
}

static int notify_memory(struct notifier_block *notifier, unsigned long action, void *unused)
{
	struct pool *pool;

	switch (action) {
	case MEM_GOING_ONLINE:
		pool_page_cover_memory();
		break;
	case MEM_ONLINE:
		for_each_pool(pool)
			pool_cgroup_add_nodes(&pool->reclaim);
		follow_memory();
		break;
	case MEM_OFFLINE:
		for_each_pool(pool)
			pool_cpu_end_detours(&pool->mags);
		follow_memory();
		break;
	}
	return NOTIFY_OK;
}

static struct notifier_block memory_notifier = { .notifier_call = notify_memory };

/* Returns the hotplug state, or an error. */
static int __init watch_cpus(void)
{
	unsigned int id;
	int state;

	cpus_read_lock();
	state = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_BP_PREPARE_DYN, POOL_COPY_NAME ":dead",
						     cpu_prepare, cpu_dead);
	/* Older kernels skip these calls for this kind of state, even if asked to make them. */
	for_each_online_cpu(id)
		cpu_prepare(id);
	cpus_read_unlock();
	return state;
}

int __init pool_hotplug_init(void)
{
	int state;

	register_memory_notifier(&memory_notifier);
	pool_page_cover_memory();
	state = watch_cpus();
	if (state < 0) {
		pr_err("the kernel has no CPU hotplug state left for " POOL_COPY_NAME "\n");
		unregister_memory_notifier(&memory_notifier);
		return state;
	}
	hotplug_state = state;

	/* Copies share no code that could number them, but no two have the same state. */
	BUILD_BUG_ON(CPUHP_BP_PREPARE_DYN_END - CPUHP_BP_PREPARE_DYN >= POOL_MARK_COPIES);
	pool_route_set_copy(state - CPUHP_BP_PREPARE_DYN);
	return 0;
}

void pool_hotplug_exit(void)
{
	unregister_memory_notifier(&memory_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
}
