// SPDX-License-Identifier: GPL-2.0
/* The first level: pages from the kernel, within the pool's limit. */

#include "pool.h"

#include <linux/memcontrol.h>

/* Metadata is ordinary slab memory: only how hard to try carries over from the caller. */
#define POOL_GFP_EFFORT	(__GFP_RECLAIM | __GFP_IO | __GFP_FS | __GFP_HIGH | __GFP_NOWARN | \
			 __GFP_NORETRY | __GFP_RETRY_MAYFAIL | __GFP_NOFAIL | __GFP_MEMALLOC | \
			 __GFP_NOMEMALLOC)

void *pool_meta_alloc(struct pool *pool, size_t size, gfp_t gfp, int nid)
{
	void *meta = kzalloc_node(size, gfp & POOL_GFP_EFFORT, nid);

	if (meta)
		atomic_long_add(kmalloc_size_roundup(size), &pool->overhead);
	return meta;
}

void pool_meta_free(struct pool *pool, void *meta, size_t size)
{
	atomic_long_sub(kmalloc_size_roundup(size), &pool->overhead);
	kfree(meta);
}

unsigned int pool_page_home(struct page *page)
{
	if (unlikely(page_ref_count(page) >= POOL_REFS_RESERVE_MIN))
		return POOL_HOME_RESERVE;
	return page_to_nid(page);
}

int pool_page_refs(struct pool *pool, unsigned int home)
{
	if (home == POOL_HOME_RESERVE)
		return POOL_REFS_RESERVE;
	return pool_plain_refs(home) + (pool->check ? POOL_REFS_CHECKED : 0);
}

static bool charge(struct pool *pool, unsigned int pages, gfp_t gfp)
{
	long held = pool_held(pool);

	do {
		if (held + pages > pool_limit(pool) && !(gfp & __GFP_NOFAIL))
			return false;
	} while (!atomic_long_try_cmpxchg(&pool->held, &held, held + pages));
	return true;
}

static void note_peak(struct pool *pool)
{
	long peak = atomic_long_read(&pool->peak_held), held = pool_held(pool);

	while (peak < held && !atomic_long_try_cmpxchg(&pool->peak_held, &peak, held))
		;
}

static struct page *ask_kernel(struct pool *pool, int nid, unsigned int order, gfp_t gfp)
{
	struct mem_cgroup *callers;
	struct page *page;

#if IS_ENABLED(CONFIG_KUNIT)
	if (pool->fail_pages && pool->fail_pages(pool, gfp, order))
		return NULL;
#endif
	if (!(pool->flags & POOL_ACCOUNT))
		return alloc_pages_node(nid, gfp, order);

	callers = set_active_memcg(pool->memcg);
	page = alloc_pages_node(nid, gfp | __GFP_ACCOUNT, order);
	set_active_memcg(callers);
	return page;
}

/*
 * Returns exactly @pages contiguous pages, each with the pool's reference count, or an
 * ERR_PTR: -EDQUOT at the limit, -ENOMEM if the kernel has none.
 */
struct pool_run *pool_pages_get(struct pool *pool, int nid, unsigned int pages, gfp_t gfp)
{
	unsigned int order = order_base_2(pages), i;
	struct page *page;
	int refs;

	if (!charge(pool, pages, gfp))
		return ERR_PTR(-EDQUOT);

	/*
	 * The page allocator takes __GFP_NOFAIL for two pages at most, so the ladder loops
	 * instead. __GFP_HIGH gets past a cgroup's limit, as __GFP_NOFAIL would have.
	 */
	if (order > 1 && (gfp & __GFP_NOFAIL))
		gfp = (gfp & ~__GFP_NOFAIL) | __GFP_HIGH;
	page = ask_kernel(pool, nid, order, gfp & ~__GFP_ZERO);
	if (!page) {
		atomic_long_sub(pages, &pool->held);
		return ERR_PTR(-ENOMEM);
	}
	note_peak(pool);

	refs = pool_page_refs(pool, page_is_pfmemalloc(page) ? POOL_HOME_RESERVE :
			      page_to_nid(page));
	split_page(page, order);
	for (i = pages; i < BIT(order); i++)
		__free_page(page + i);
	for (i = 0; i < pages; i++) {
		/* Pages of different chunks get merged, so they cannot keep a KASAN tag each. */
		page_kasan_tag_reset(page + i);
		page_ref_add(page + i, refs - 1);
	}
	return pool_page_run(page);
}

/* Makes the pages ordinary ones again, with the one reference that they came with. */
void pool_pages_disown(struct pool *pool, struct pool_run *run, unsigned int pages)
{
	int refs = pool_page_refs(pool, pool_page_home(&run->page));

	for (; pages--; run++) {
		int lost = max(refs - page_ref_count(&run->page), 0);

		if (unlikely(lost))
			pool_report(pool, "passed to kfree", "a page lost %d references", lost);
		page_ref_sub(&run->page, refs - lost - 1);
		WRITE_ONCE(run->slot, NULL);
	}
}

void pool_pages_put(struct pool *pool, struct pool_run *run, unsigned int pages)
{
	unsigned int i;

	pool_pages_disown(pool, run, pages);
	for (i = 0; i < pages; i++)
		__free_page(&run[i].page);
	atomic_long_sub(pages, &pool->held);
	atomic_long_add(pages, &pool->released);
}
