/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run is some contiguous pages that hold blocks of one class. All that is known about
 * it lives in its struct pages, so it needs no header and no descriptor.
 */
#ifndef _POOL_RUN_H
#define _POOL_RUN_H

#include "../pool_alloc.h"

#if BITS_PER_LONG == 64
#define POOL_RUN_MAX_PAGES	PFN_UP(SZ_32K)
#define POOL_FIRST_BITS		16
#define POOL_FREE_BITS		16
#define POOL_PAGES_BITS		32
#else
#define POOL_RUN_MAX_PAGES	PFN_UP(SZ_16K)
#define POOL_FIRST_BITS		11
#define POOL_FREE_BITS		10
#define POOL_PAGES_BITS		11
#endif

/**
 * struct pool_run - a struct page, as a pool sees it
 * @page: the kernel's view
 * @link: in a list of the bin, or of the node's idle spans
 * @first_free: offset of the first block on the free list, in units of POOL_GRAIN
 * @nr_free: length of the free list, which has no terminator
 * @pages: length of the run. In each later page, the distance back to the first.
 * @slot: the class's per-CPU slot, in every page. It leads to the class and the pool.
 *
 * A later page is told from the first by its unhashed @link. An idle span has its length in
 * @pages at both ends.
 */
struct pool_run {
	union {
		struct page page;
		struct {
			/* private: */
			unsigned long __flags;
			/* public: */
			struct hlist_node link;
			/* private: */
			void *__mapping;
			/* public: */
			unsigned long first_free : POOL_FIRST_BITS;
			unsigned long nr_free : POOL_FREE_BITS;
			unsigned long pages : POOL_PAGES_BITS;
			struct pool_slot __percpu *slot;
		};
	};
};

static_assert(sizeof(struct pool_run) == sizeof(struct page));
static_assert(offsetof(struct pool_run, link) == offsetof(struct page, lru));
static_assert(offsetof(struct pool_run, __mapping) == offsetof(struct page, mapping));
static_assert(offsetof(struct pool_run, slot) == offsetof(struct page, private));
static_assert(POOL_RUN_MAX_PAGES * PAGE_SIZE / POOL_GRAIN <= BIT_ULL(POOL_FIRST_BITS));
static_assert(PAGE_SIZE / POOL_GRAIN < BIT_ULL(POOL_FREE_BITS));
static_assert(MAX_ORDER_NR_PAGES < BIT_ULL(POOL_PAGES_BITS));

/*
 * A pool's page carries a huge reference count. No other page has one, so it marks the
 * page as ours, and a stray kfree(), which drops a reference on 6.1 and 6.12, cannot free
 * the page under its live objects. The exact value tells the inline free what it may cache.
 */
#define POOL_REFS_MIN		0x40000000
#define POOL_REFS_PLAIN		0x44000000	/* plus the node, shifted */
#define POOL_REFS_NODE_SHIFT	19
#define POOL_REFS_CHECKED	BIT(POOL_REFS_NODE_SHIFT - 1)	/* added in a checked pool */
#define POOL_REFS_RESERVE_MIN	0x6c000000
#define POOL_REFS_RESERVE	0x70000000	/* from the kernel's emergency reserves */
#define POOL_REFS_NONE		INT_MIN		/* matches no page */

static_assert(POOL_REFS_PLAIN + (MAX_NUMNODES << POOL_REFS_NODE_SHIFT) < POOL_REFS_RESERVE_MIN);

static inline int pool_plain_refs(int nid)
{
	return POOL_REFS_PLAIN + (nid << POOL_REFS_NODE_SHIFT);
}

static inline struct pool_run *pool_page_run(struct page *page)
{
	return container_of(page, struct pool_run, page);
}

static inline void *pool_run_start(struct pool_run *run)
{
	return lowmem_page_address(&run->page);
}

static inline size_t pool_run_bytes(const struct pool_run *run)
{
	return (size_t)run->pages << PAGE_SHIFT;
}

#endif /* _POOL_RUN_H */
