// SPDX-License-Identifier: GPL-2.0
/* Bookkeeping memory. It comes from slab, lies outside the limit, and counts as overhead. */

#include "base.h"

/* Of the caller's flags, only those that say how hard to try apply to bookkeeping. */
#define POOL_GFP_EFFORT	(__GFP_RECLAIM | __GFP_IO | __GFP_FS | __GFP_HIGH | __GFP_NOWARN | \
			 __GFP_NORETRY | __GFP_RETRY_MAYFAIL | __GFP_NOFAIL | __GFP_MEMALLOC | \
			 __GFP_NOMEMALLOC)

void *pool_meta_alloc(struct pool_base *base, size_t size, gfp_t gfp, int nid)
{
	void *meta = kzalloc_node(size, gfp & POOL_GFP_EFFORT, nid);

	if (meta)
		atomic_long_add(kmalloc_size_roundup(size), &base->overhead);
	return meta;
}

/* May sleep. */
void __percpu *pool_meta_alloc_percpu(struct pool_base *base, size_t size, size_t align)
{
	/* In reclaim, the per-CPU allocator's mutex may be what this task is reclaiming for. */
	gfp_t gfp = current->flags & PF_MEMALLOC ? GFP_NOWAIT : GFP_KERNEL;
	void __percpu *meta = __alloc_percpu_gfp(size, align, gfp);

	if (meta)
		atomic_long_add(num_possible_cpus() * size, &base->overhead);
	return meta;
}

void pool_meta_free(struct pool_base *base, void *meta, size_t size)
{
	atomic_long_sub(kmalloc_size_roundup(size), &base->overhead);
	kfree(meta);
}
