// SPDX-License-Identifier: GPL-2.0
/*
 * The last chance before the OOM killer.
 *
 * The page allocator retries only for the sake of LRU pages. With few of those, it turns to the
 * OOM killer after one pass over the shrinkers, however much they have left to give. So a notifier
 * shrinks the pools some more, and calls off the kill if that gives real memory.
 *
 * The notifier runs under the kernel's oom_lock, for which a callback may be waiting through any
 * task that allocates. So a worker runs the callbacks, and the notifier gives up if it is stuck.
 */

#include "reclaim.h"

#include <linux/cpuset.h>
#include <linux/oom.h>

#define OOM_POOLS_SHOWN		8
/* Longer than any wait that a step makes by design. */
#define STUCK_AFTER		(5 * HZ)

static DEFINE_SPINLOCK(nodes_lock);
static nodemask_t short_nodes;
static atomic_long_t pages_gained;
static unsigned long last_step;		/* jiffies */
static DECLARE_WAIT_QUEUE_HEAD(worker_done);
static bool working;

/*
 * An OOM notifier is not told which nodes the allocation may use. But that has just failed at the
 * high watermark, so a node that is well above it, or has page cache to drop, is not the one.
 */
static bool is_short(int nid)
{
	return !pool_pressure_node_has_plenty(nid, true);
}

/* Did a request for @pages fail for lack of memory, and not only of contiguous memory? */
bool pool_oom_is_near(struct pool_reclaim *reclaim, unsigned int pages)
{
	int nid;

	if (pages == 1 || pool_cgroup_is_full(reclaim, pages))
		return true;
	for_each_node_state(nid, N_NORMAL_MEMORY) {
		if (!is_short(nid))
			return false;
	}
	return true;
}

/* The kernel's own report lists slab caches, and knows nothing of pools. */
static void show_largest(void)
{
	static DEFINE_RATELIMIT_STATE(rate, DEFAULT_RATELIMIT_INTERVAL, DEFAULT_RATELIMIT_BURST);
	struct {
		struct pool_base *base;
		unsigned long pages;
	} largest[OOM_POOLS_SHOWN + 1] = {};
	struct pool_reclaim *reclaim;
	int i;

	rcu_read_lock();
	list_for_each_entry_rcu(reclaim, &pool_list, link) {
		unsigned long pages = pool_heap_held(reclaim->heap);

		for (i = OOM_POOLS_SHOWN; i && largest[i - 1].pages < pages; i--)
			largest[i] = largest[i - 1];
		largest[i].base = reclaim->heap->base;
		largest[i].pages = pages;
	}
	if (largest[0].pages && __ratelimit(&rate)) {
		pr_warn("out of memory; the largest pools, which count as unreclaimable slab:\n");
		for (i = 0; i < OOM_POOLS_SHOWN && largest[i].pages; i++)
			pr_warn("%10lu KiB  %s%s\n", largest[i].pages << (PAGE_SHIFT - 10),
				largest[i].base->name,
				pool_is_dead(largest[i].base) ? " (destroyed, with leaks)" : "");
	}
	rcu_read_unlock();
}

static void shrink_on_node(struct pool_reclaim *reclaim, int nid, unsigned long deadline)
{
	bool more = pool_heap_arena(reclaim->heap, nid);

	while (more && atomic_long_read(&pages_gained) < POOL_OOM_PAGES) {
		unsigned long gained = 0;

		pool_defer_settle(reclaim->heap->base, deadline);
		more = pool_pressure_shrink_hard(reclaim, nid, &gained);
		atomic_long_add(gained, &pages_gained);
		WRITE_ONCE(last_step, jiffies);
	}
}

static void shrink_pools(struct work_struct *work)
{
	/* As in reclaim, a callback's allocation must not come back here. */
	unsigned int scope = memalloc_noreclaim_save();
	unsigned long deadline = jiffies + HZ;
	struct pool_reclaim *reclaim;
	nodemask_t nodes;
	int nid;

	spin_lock(&nodes_lock);
	nodes = short_nodes;
	spin_unlock(&nodes_lock);
	for_each_pool_reclaim(reclaim) {
		for_each_node_mask(nid, nodes)
			shrink_on_node(reclaim, nid, deadline);
	}
	memalloc_noreclaim_restore(scope);
	WRITE_ONCE(working, false);
	wake_up(&worker_done);
}

static DECLARE_WORK(worker, shrink_pools);

/* The notifier runs in the task that is out of memory, which may be bound to some nodes. */
static bool is_allowed(int nid)
{
	const nodemask_t *bound = pool_bound_nodes();

	return (!bound || node_isset(nid, *bound)) && node_isset(nid, cpuset_current_mems_allowed);
}

/*
 * If no node seems short, the task lacks contiguous pages, or kswapd has only just freed some. It
 * is about to kill all the same, so each node that it may use counts.
 */
static void find_short_nodes(void)
{
	nodemask_t allowed = NODE_MASK_NONE;
	int nid;

	spin_lock(&nodes_lock);
	nodes_clear(short_nodes);
	for_each_node_state(nid, N_MEMORY) {
		if (!is_allowed(nid))
			continue;
		node_set(nid, allowed);
		if (is_short(nid))
			node_set(nid, short_nodes);
	}
	if (nodes_empty(short_nodes))
		short_nodes = allowed;
	spin_unlock(&nodes_lock);
}

/* Any page that is added to *@freed calls off the kill. */
static int notify_oom(struct notifier_block *notifier, unsigned long unused, void *freed)
{
	unsigned long *pages = freed;

	/* A worker that is still stuck from the last time is not waited for again. */
	if (!READ_ONCE(working)) {
		find_short_nodes();
		atomic_long_set(&pages_gained, 0);
		WRITE_ONCE(last_step, jiffies);
		WRITE_ONCE(working, true);
		queue_work(pool_work_oom, &worker);
	}
	while (READ_ONCE(working) && time_before(jiffies, READ_ONCE(last_step) + STUCK_AFTER))
		wait_event_timeout(worker_done, !READ_ONCE(working), HZ / 10);

	*pages += atomic_long_xchg(&pages_gained, 0);
	if (!*pages)
		show_largest();
	return NOTIFY_OK;
}

/* Last, so as to know whether any notifier has called off the kill. */
static struct notifier_block oom_notifier = { .notifier_call = notify_oom, .priority = INT_MIN };

void __init pool_oom_init(void)
{
	register_oom_notifier(&oom_notifier);
}

void pool_oom_exit(void)
{
	unregister_oom_notifier(&oom_notifier);
	flush_work(&worker);
}
