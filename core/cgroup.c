// SPDX-License-Identifier: GPL-2.0
/*
 * Making a cgroup's memory pressure reach the pools that are charged to it.
 *
 * For a cgroup and a node, the kernel calls a shrinker only if that has an item there on a
 * list_lru. A pool with POOL_ACCOUNT therefore keeps one item, its anchor, on each node. When
 * the cgroup is removed, the kernel moves the anchors to the parent, as it does the charge.
 */

#include "pool.h"

#include <linux/list_lru.h>
#include <linux/memcontrol.h>

struct pool_cgroup {
	struct list_lru lru;
	struct list_head *anchors[];	/* by node */
};

static void add_anchor(struct pool_cgroup *cgroup, int nid)
{
	struct list_head *anchor;

	anchor = kmalloc_node(sizeof(*anchor), GFP_KERNEL_ACCOUNT | __GFP_THISNODE | __GFP_NOWARN,
			      nid);
	if (!anchor)
		return;
	INIT_LIST_HEAD(anchor);
	list_lru_add_obj(&cgroup->lru, anchor);
	WRITE_ONCE(cgroup->anchors[nid], anchor);
}

static int add_anchors(struct pool *pool)
{
	struct mem_cgroup *callers = set_active_memcg(pool->memcg);
	struct pool_cgroup *cgroup = pool->cgroup;
	void *object;
	int nid;

	/* This is the only exported way to have the list_lru make its lists for the cgroup. */
	object = kmem_cache_alloc_lru(pool_descriptors, &cgroup->lru, GFP_KERNEL_ACCOUNT);
	if (object) {
		kmem_cache_free(pool_descriptors, object);
		for_each_node_state(nid, N_NORMAL_MEMORY) {
			if (!cgroup->anchors[nid])
				add_anchor(cgroup, nid);
		}
	}
	set_active_memcg(callers);
	return object ? 0 : -ENOMEM;
}

/* A node has been given memory. */
void pool_cgroup_add_nodes(struct pool *pool)
{
	if (pool->cgroup)
		add_anchors(pool);
}

int pool_cgroup_init(struct pool *pool)
{
	struct pool_cgroup *cgroup;

	if (!(pool->flags & POOL_ACCOUNT))
		return 0;
	pool->memcg = get_mem_cgroup_from_mm(current->mm);
	cgroup = pool_meta_alloc(pool, struct_size(cgroup, anchors, nr_node_ids), GFP_KERNEL,
				 NUMA_NO_NODE);
	if (!cgroup || list_lru_init_memcg(&cgroup->lru, pool_shrinker)) {
		kfree(cgroup);
		return -ENOMEM;
	}
	pool->cgroup = cgroup;
	return add_anchors(pool);
}

void pool_cgroup_exit(struct pool *pool)
{
	struct pool_cgroup *cgroup = pool->cgroup;
	int nid;

	mem_cgroup_put(pool->memcg);
	if (!cgroup)
		return;
	list_lru_destroy(&cgroup->lru);
	for_each_node(nid)
		kfree(cgroup->anchors[nid]);
	kfree(cgroup);
}

/* Are the pool's pages on the node in @sc those of the cgroup in @sc? */
bool pool_cgroup_is_shrunk(struct pool *pool, struct shrink_control *sc)
{
	struct pool_cgroup *cgroup = pool->cgroup;

	if (cgroup && READ_ONCE(cgroup->anchors[sc->nid]))
		return list_lru_shrink_count(&cgroup->lru, sc);
	/* With no anchor they count as the root's, which system-wide reclaim visits. */
	return !sc->memcg || !parent_mem_cgroup(sc->memcg);
}
