/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run is one page, or one compound page, that holds blocks of one class. All that is known
 * about it lives in its struct pages, so it needs no header and no descriptor.
 *
 * A longer run is compound because helpers such as copy_page_to_iter() refuse to cross from
 * one plain page into the next.
 */
#ifndef _POOL_RUN_H
#define _POOL_RUN_H

#include "../base/base.h"

#define POOL_FIRST_BITS		(BITS_PER_LONG == 64 ? 16 : 12)
#define POOL_FREE_BITS		(BITS_PER_LONG == 64 ? 16 : 10)
#define POOL_OWNER_BITS	10
#define POOL_NR_ORDERS		(KMALLOC_SHIFT_MAX - PAGE_SHIFT + 1)

/**
 * struct pool_run - the first struct page of a run, as a pool sees it
 * @page: the kernel's view
 * @link: in a list of the bin, or of the arena's idle runs
 * @first_free: offset of the free list's head from the first block, in units of POOL_GRAIN
 * @nr_free: length of the free list, which has no terminator
 * @bare_owner: in a checked pool, the owner of an object too large for redzones, plus 1
 *
 * Every page of a run, not only the first, has its class's label in page->private and a mark in
 * page->page_type. A free thus never has to look for the first page.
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
			unsigned long bare_owner : POOL_OWNER_BITS;
			/* private: */
			unsigned long __page_private;
		};
	};
};

static_assert(sizeof(struct pool_run) == sizeof(struct page));
static_assert(offsetof(struct pool_run, link) == offsetof(struct page, lru));
static_assert(offsetof(struct pool_run, __mapping) == offsetof(struct page, mapping));
static_assert(offsetof(struct pool_run, __page_private) == offsetof(struct page, private));
static_assert(POOL_LARGE_RUN_PAGES * PAGE_SIZE / POOL_GRAIN <= BIT_ULL(POOL_FIRST_BITS));
static_assert(PAGE_SIZE / POOL_GRAIN < BIT_ULL(POOL_FREE_BITS));

#define POOL_MARK_NODES		((MAX_NUMNODES - 1U) << POOL_MARK_NODE_SHIFT)

static_assert(!(POOL_MARK_NODES & POOL_MARK_MASK));

/*
 * A run's reference count. Because it is negative, sendpage_ok() says no, as it does for slab.
 * Because it is far from 0, a stray kfree(), which drops a reference on 6.1 and 6.12, cannot
 * free the run under its live objects.
 */
#define POOL_RUN_REFS		(INT_MIN / 2)

static inline unsigned int pool_mark_for(int nid)
{
	return pool_tables.mark | nid << POOL_MARK_NODE_SHIFT;
}

static inline int pool_mark_nid(unsigned int mark)
{
	return (mark & POOL_MARK_NODES) >> POOL_MARK_NODE_SHIFT;
}

static inline unsigned int pool_page_mark(const struct page *page)
{
	return READ_ONCE(page->page_type);
}

static inline void pool_page_set_mark(struct page *page, unsigned int mark)
{
	WRITE_ONCE(page->page_type, mark);
}

static inline bool pool_page_is_picked(const struct page *page)
{
	return pool_page_mark(page) & POOL_MARK_PICKED;
}

/* No other block starts in the page where a large one does, so the page's mark can be its own. */
static inline void pool_page_set_live(struct page *page, bool live)
{
	unsigned int mark = pool_page_mark(page) & ~POOL_MARK_LIVE;

	pool_page_set_mark(page, live ? mark | POOL_MARK_LIVE : mark);
}

static inline struct pool_run *pool_run_of(struct page *page)
{
	return container_of(compound_head(page), struct pool_run, page);
}

static inline void *pool_run_start(struct pool_run *run)
{
	return lowmem_page_address(&run->page);
}

static inline unsigned int pool_run_pages(struct pool_run *run)
{
	return 1U << compound_order(&run->page);
}

static inline size_t pool_run_bytes(struct pool_run *run)
{
	return PAGE_SIZE << compound_order(&run->page);
}

/*
 * The first block of @size in @run. Where blocks share a compound page, its slack comes first. To
 * ksize(), an object at the start of one owns it all, so a stray kfree_sensitive() would wipe the
 * neighbours; for any other address it warns.
 */
static inline void *pool_run_blocks(struct pool_run *run, u32 size)
{
	u32 bytes = pool_run_bytes(run);

	return pool_run_start(run) + (bytes > PAGE_SIZE && bytes / 2 >= size ? bytes % size : 0);
}

/* The start of the block of @size that @ptr, in @page, is in. */
static inline void *pool_page_block(struct page *page, u32 size, const void *ptr)
{
	/* The smallest blocks' runs are single pages. */
	void *first = size <= POOL_SMALL_MAX ? (void *)((unsigned long)ptr & PAGE_MASK) :
					       pool_run_blocks(pool_run_of(page), size);

	return ptr < first ? first : (void *)ptr - (u32)(ptr - first) % size;
}

/* Gives each page of @run this @label and @mark. */
static inline void pool_run_label(struct pool_run *run, unsigned long label, unsigned int mark)
{
	struct page *page = &run->page, *end = page + pool_run_pages(run);

	for (; page != end; page++) {
		WRITE_ONCE(page->private, label);
		pool_page_set_mark(page, mark);
	}
}

#endif /* _POOL_RUN_H */
