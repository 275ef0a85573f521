// SPDX-License-Identifier: GPL-2.0
/*
 * The SGI first level: runs from the page allocator, and back to it.
 *
 * Pages are counted in heap->held before they are asked for, so that no race takes a pool past
 * its limit. Only __GFP_NOFAIL does, or a limit that is lowered.
 */

#include "heap.h"

#include <linux/memcontrol.h>
#include <linux/vmstat.h>

/* Tells the inline free where the direct map and its struct pages are. */
void __init pool_page_init(void)
{
	pool_tables.direct_start = PAGE_OFFSET;
	pool_tables.direct_size = (unsigned long)high_memory - PAGE_OFFSET;
	pool_tables.first_page = virt_to_page(high_memory - 1) -
				 ((pool_tables.direct_size - 1) >> PAGE_SHIFT);
}

/* Extends the inline free's view of the direct map over all nodes, as they are now. */
void pool_page_cover_memory(void)
{
	static DEFINE_MUTEX(mutex);
	unsigned long size;
	int nid;

	/* In the other memory models, the direct map is fixed or the free does not use this. */
	if (!IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP))
		return;
	mutex_lock(&mutex);
	for_each_online_node(nid) {
		if (!node_spanned_pages(nid))
			continue;
		size = (pfn_to_page(node_end_pfn(nid)) - pool_tables.first_page) << PAGE_SHIFT;
		WRITE_ONCE(pool_tables.direct_size, max(size, pool_tables.direct_size));
	}
	mutex_unlock(&mutex);
}

/* Counts @pages more, or fewer, in /proc/meminfo, where kmalloc()'s own would be. */
void pool_page_show(int nid, long pages)
{
	mod_node_page_state(NODE_DATA(nid), NR_SLAB_UNRECLAIMABLE_B, pages * (long)PAGE_SIZE);
}

static bool charge(struct pool_heap *heap, unsigned int pages, gfp_t gfp)
{
	long held = pool_heap_held(heap);

	do {
		if (held + pages > pool_heap_limit(heap) && !(gfp & __GFP_NOFAIL))
			return false;
	} while (!atomic_long_try_cmpxchg(&heap->held, &held, held + pages));
	return true;
}

static void note_peak(struct pool_heap *heap)
{
	long peak = atomic_long_read(&heap->peak_held), held = pool_heap_held(heap);

	while (peak < held && !atomic_long_try_cmpxchg(&heap->peak_held, &peak, held))
		;
}

/* Refusing the pages instead would starve a client that allocates only in interrupts. */
static void warn_uncharged(struct pool_heap *heap)
{
	if (READ_ONCE(heap->warned_uncharged))
		return;
	WRITE_ONCE(heap->warned_uncharged, true);
	pr_warn("%s: this kernel cannot charge pages taken in an interrupt or with softirqs off\n",
		heap->base->name);
}

static struct page *ask_kernel(struct pool_heap *heap, int nid, unsigned int order, gfp_t gfp)
{
	struct mem_cgroup *callers;
	struct page *page;

	if (IS_ENABLED(CONFIG_KUNIT) && heap->fail_pages && heap->fail_pages(gfp, order))
		return NULL;
	if (!(heap->base->flags & POOL_ACCOUNT))
		return alloc_pages_node(nid, gfp, order);
	if (unlikely(!pool_can_set_memcg()))
		warn_uncharged(heap);

	callers = set_active_memcg(heap->memcg);
	page = alloc_pages_node(nid, gfp | __GFP_ACCOUNT, order);
	set_active_memcg(callers);
	return page;
}

static void adopt(struct pool_heap *heap, struct page *page, unsigned int mark)
{
	unsigned int i;

	/* The inline free finds a page by arithmetic, so addresses must have no KASAN tag. */
	for (i = 0; i < compound_nr(page); i++)
		page_kasan_tag_reset(page + i);
	page_ref_add(page, POOL_RUN_REFS - 1);
	pool_run_label(pool_run_of(page), pool_heap_idle_label(heap), mark | POOL_MARK_NO_SLOT);
}

/*
 * Returns @nr_runs contiguous idle runs of @run_pages. Both are powers of two, and one is 1.
 * Fails with an ERR_PTR: -EDQUOT at the limit, -ENOMEM if the kernel has no pages.
 */
struct page *pool_page_get(struct pool_heap *heap, int nid, unsigned int nr_runs,
			   unsigned int run_pages, gfp_t gfp)
{
	unsigned int pages = nr_runs * run_pages, order = ilog2(pages), mark, i;
	struct page *page;

	if (!charge(heap, pages, gfp))
		return ERR_PTR(-EDQUOT);

	/*
	 * The page allocator takes __GFP_NOFAIL for two pages at most, so the slow path loops
	 * instead. __GFP_HIGH gets past a cgroup's limit, as __GFP_NOFAIL would have.
	 */
	if (order > 1 && (gfp & __GFP_NOFAIL))
		gfp = (gfp & ~__GFP_NOFAIL) | __GFP_HIGH;
	if (run_pages > 1)
		gfp |= __GFP_COMP;
	page = ask_kernel(heap, nid, order, gfp & ~__GFP_ZERO);
	if (!page) {
		atomic_long_sub(pages, &heap->held);
		return ERR_PTR(-ENOMEM);
	}
	note_peak(heap);
	pool_page_show(page_to_nid(page), pages);

	mark = pool_mark_for(page_to_nid(page)) | (heap->tracker ? POOL_MARK_CHECKED : 0) |
	       (page_is_pfmemalloc(page) ? POOL_MARK_RESERVE : 0) |
	       (want_init_on_free() ? POOL_MARK_CLEAR : 0);
	if (nr_runs > 1)
		split_page(page, order);
	for (i = 0; i < nr_runs; i++)
		adopt(heap, page + i, mark);
	return page;
}

/* Reports, and makes good, the references that kfree() has dropped from @run. */
void pool_page_check_refs(struct pool_heap *heap, struct pool_run *run)
{
	int lost = POOL_RUN_REFS - page_ref_count(&run->page);

	if (likely(lost <= 0))
		return;
	pool_report(heap->base, "passed to kfree", "a page lost %d references", lost);
	page_ref_add(&run->page, lost);
	/* Each kfree() also took the run off the count of slab. */
	pool_page_show(page_to_nid(&run->page), (long)lost * pool_run_pages(run));
}

/* Makes the pages ordinary ones again, with the one reference that they came with. */
void pool_page_disown(struct pool_heap *heap, struct pool_run *run)
{
	pool_page_check_refs(heap, run);
	pool_run_label(run, 0, UINT_MAX);
	pool_restore_page_type(&run->page);
	page_ref_sub(&run->page, POOL_RUN_REFS - 1);
}

void pool_page_put(struct pool_heap *heap, struct pool_run *run)
{
	long pages = pool_run_pages(run);

	pool_page_disown(heap, run);
	pool_page_show(page_to_nid(&run->page), -pages);
	__free_pages(&run->page, ilog2(pages));
	atomic_long_sub(pages, &heap->held);
	atomic_long_add(pages, &heap->released);
}
