// SPDX-License-Identifier: GPL-2.0
/* The first level: pages from the kernel, within the pool's limit. */

#include "pool.h"

#include <linux/memcontrol.h>
#include <linux/vmstat.h>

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
	if (unlikely(pool_page_mark(page) & POOL_MARK_RESERVE))
		return POOL_HOME_RESERVE;
	return page_to_nid(page);
}

/* Counts @pages more, or fewer, in /proc/meminfo, where kmalloc()'s own would be. */
void pool_pages_show(int nid, long pages)
{
	mod_node_page_state(NODE_DATA(nid), NR_SLAB_UNRECLAIMABLE_B, pages * (long)PAGE_SIZE);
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

static void adopt(struct pool *pool, struct page *page, unsigned int mark)
{
	unsigned int i;

	/* The inline free finds a page by arithmetic, so addresses must have no KASAN tag. */
	for (i = 0; i < compound_nr(page); i++)
		page_kasan_tag_reset(page + i);
	page_ref_add(page, POOL_RUN_REFS - 1);
	pool_run_label(pool_run_of(page), pool_slot(pool, POOL_CLASS_IDLE), mark);
}

/*
 * Returns @nr_runs contiguous idle runs of @run_pages. Both are powers of two, and one is 1.
 * Fails with an ERR_PTR: -EDQUOT at the limit, -ENOMEM if the kernel has no pages.
 */
struct page *pool_pages_get(struct pool *pool, int nid, unsigned int nr_runs,
			    unsigned int run_pages, gfp_t gfp)
{
	unsigned int pages = nr_runs * run_pages, order = ilog2(pages), mark, i;
	struct page *page;

	if (!charge(pool, pages, gfp))
		return ERR_PTR(-EDQUOT);

	/*
	 * The page allocator takes __GFP_NOFAIL for two pages at most, so the ladder loops
	 * instead. __GFP_HIGH gets past a cgroup's limit, as __GFP_NOFAIL would have.
	 */
	if (order > 1 && (gfp & __GFP_NOFAIL))
		gfp = (gfp & ~__GFP_NOFAIL) | __GFP_HIGH;
	if (run_pages > 1)
		gfp |= __GFP_COMP;
	page = ask_kernel(pool, nid, order, gfp & ~__GFP_ZERO);
	if (!page) {
		atomic_long_sub(pages, &pool->held);
		return ERR_PTR(-ENOMEM);
	}
	note_peak(pool);
	pool_pages_show(page_to_nid(page), pages);

	mark = pool_node_mark(page_to_nid(page)) | (pool->check ? POOL_MARK_CHECKED : 0) |
	       (page_is_pfmemalloc(page) ? POOL_MARK_RESERVE : 0);
	if (nr_runs > 1)
		split_page(page, order);
	for (i = 0; i < nr_runs; i++)
		adopt(pool, page + i, mark);
	return page;
}

/* Reports, and makes good, the references that kfree() has dropped from @run. */
void pool_pages_check_refs(struct pool *pool, struct pool_run *run)
{
	int lost = POOL_RUN_REFS - page_ref_count(&run->page);

	if (likely(lost <= 0))
		return;
	pool_report(pool, "passed to kfree", "a page lost %d references", lost);
	page_ref_add(&run->page, lost);
	/* Each kfree() also took the run off the count of slab. */
	pool_pages_show(page_to_nid(&run->page), (long)lost * pool_run_pages(run));
}

/* Makes the pages ordinary ones again, with the one reference that they came with. */
void pool_pages_disown(struct pool *pool, struct pool_run *run)
{
	pool_pages_check_refs(pool, run);
	pool_run_label(run, NULL, UINT_MAX);
	page_ref_sub(&run->page, POOL_RUN_REFS - 1);
}

void pool_pages_put(struct pool *pool, struct pool_run *run)
{
	long pages = pool_run_pages(run);

	pool_pages_disown(pool, run);
	pool_pages_show(page_to_nid(&run->page), -pages);
	__free_pages(&run->page, ilog2(pages));
	atomic_long_sub(pages, &pool->held);
	atomic_long_add(pages, &pool->released);
}
