// SPDX-License-Identifier: GPL-2.0
/*
 * Making a cgroup's memory pressure reach the pools that are charged to it.
 *
 * For a cgroup and a node, the kernel calls a shrinker only if that has an item there on a
 * list_lru. A pool with POOL_ACCOUNT therefore keeps one item, its anchor, on each node. When
 * the cgroup is removed, the kernel moves the anchors to the parent, as it does the charge.
 */

#include "reclaim.h"

#include <linux/list_lru.h>
#include <linux/memcontrol.h>

struct pool_cgroup {
	struct list_lru lru;
	struct list_head *anchors[];	/* by node */
};

static struct kmem_cache *anchor_slab __ro_after_init;

static int add_anchor(struct pool_cgroup *cgroup, int nid)
{
	/* It must be on that node, however full, and a few bytes are worth the reserves. */
	gfp_t gfp = GFP_KERNEL | __GFP_THISNODE | __GFP_MEMALLOC;
	struct list_head *anchor = kmem_cache_alloc_node(anchor_slab, gfp, nid);

	if (!anchor)
		return -ENOMEM;
	INIT_LIST_HEAD(anchor);
	list_lru_add_obj(&cgroup->lru, anchor);
	WRITE_ONCE(cgroup->anchors[nid], anchor);
	return 0;
}

static int add_anchors(struct pool_reclaim *reclaim)
{
	struct mem_cgroup *callers = set_active_memcg(reclaim->heap->memcg);
	struct pool_cgroup *cgroup = reclaim->cgroup;
	int nid, error = 0;
	void *object;

	/* This is the only exported way to have the list_lru make its lists for the cgroup. */
	object = kmem_cache_alloc_lru(anchor_slab, &cgroup->lru, GFP_KERNEL);
	if (object) {
		kmem_cache_free(anchor_slab, object);
		for_each_node_state(nid, N_NORMAL_MEMORY) {
			if (!cgroup->anchors[nid])
				error = add_anchor(cgroup, nid) ?: error;
		}
	}
	set_active_memcg(callers);
	return object ? error : -ENOMEM;
}

/* A node has been given memory. */
void pool_cgroup_add_nodes(struct pool_reclaim *reclaim)
{
	if (reclaim->cgroup)
		add_anchors(reclaim);
}

int pool_cgroup_init(struct pool_reclaim *reclaim, struct shrinker *shrinker)
{
	struct pool_base *base = reclaim->heap->base;
	struct pool_cgroup *cgroup;

	if (!(base->flags & POOL_ACCOUNT))
		return 0;
	reclaim->heap->memcg = get_mem_cgroup_from_mm(current->mm);
	cgroup = pool_meta_alloc(base, struct_size(cgroup, anchors, nr_node_ids), GFP_KERNEL,
				 NUMA_NO_NODE);
	if (!cgroup || list_lru_init_memcg(&cgroup->lru, shrinker)) {
		kfree(cgroup);
		return -ENOMEM;
	}
	reclaim->cgroup = cgroup;
	return add_anchors(reclaim);
}

void pool_cgroup_exit(struct pool_reclaim *reclaim)
{
	struct pool_cgroup *cgroup = reclaim->cgroup;
	int nid;

	mem_cgroup_put(reclaim->heap->memcg);
	if (!cgroup)
		return;
	list_lru_destroy(&cgroup->lru);
	for_each_node(nid) {
		if (cgroup->anchors[nid])
			kmem_cache_free(anchor_slab, cgroup->anchors[nid]);
	}
	kfree(cgroup);
}

/* Are the pool's pages on the node in @sc those of the cgroup in @sc? */
bool pool_cgroup_is_shrunk(struct pool_reclaim *reclaim, struct shrink_control *sc)
{
	struct pool_cgroup *cgroup = reclaim->cgroup;

	if (cgroup && READ_ONCE(cgroup->anchors[sc->nid]))
		return list_lru_shrink_count(&cgroup->lru, sc);
	/* With no anchor they count as the root's, which system-wide reclaim visits. */
	return !sc->memcg || !parent_mem_cgroup(sc->memcg);
}

/* Would @pages more take the pool's cgroup, or one above it, past memory.max? */
bool pool_cgroup_is_full(struct pool_reclaim *reclaim, unsigned int pages)
{
	struct mem_cgroup *memcg;

	for (memcg = reclaim->heap->memcg; memcg; memcg = parent_mem_cgroup(memcg)) {
		if (pool_memcg_is_full(memcg, pages))
			return true;
	}
	return false;
}

int __init pool_cgroup_module_init(void)
{
	anchor_slab = kmem_cache_create(POOL_COPY_NAME "-anchor", sizeof(struct list_head), 0,
					SLAB_ACCOUNT, NULL);
	return anchor_slab ? 0 : -ENOMEM;
}

void pool_cgroup_module_exit(void)
{
	kmem_cache_destroy(anchor_slab);
}
