// SPDX-License-Identifier: GPL-2.0
/*
 * An arena's idle pages: those that no class has.
 *
 * Runs of one page are cut from the newest chunk, by moving start_free toward end_free as in
 * SGI's chunk_alloc(). A longer run is a chunk by itself. A run that empties waits on the list
 * for its length, where any class can find it. Every idle page is labelled as such.
 *
 * Frees leave only a few pages idle, plus a quota. The quota rises by the pages that are fetched
 * back soon after frees gave them up, and falls by those that sit unused. So a working set that
 * comes and goes keeps its pages, while a mass delete returns them at once, as slab does.
 */

#include "heap.h"
#include "../base/sanitize.h"

#include <linux/vmstat.h>

/* How many pages go back to the kernel between chances to reschedule. */
#define RELEASE_STEP		32UL
/* MemAvailable follows in steps of this many pages. */
#define SHOWN_STEP		32
/* The few: a chunk's remainder and as much again, or the pages of this many blocks. */
#define FEW_PAGES		(2 * POOL_CHUNK_PAGES)
#define FEW_BLOCKS		4
/* A pool with a limit keeps this share of what is in use idle too. */
#define TURNOVER_SHARE		4
/* The most that one free gives to the kernel: twice a full magazine. */
#define SPILL_PAGES		PFN_UP(SZ_1M)

static struct pool_arena *get_arena(struct pool_heap *heap, unsigned int id, gfp_t gfp)
{
	struct pool_arena *arena = pool_heap_arena(heap, id);

	if (likely(arena))
		return arena;

	arena = pool_meta_alloc(heap->base, sizeof(*arena), gfp, pool_arena_nid(id));
	if (!arena)
		return NULL;
	arena->heap = heap;
	arena->id = id;
	arena->spilled.memory = POOL_PAGE_MEMORY;
	spin_lock_init(&arena->lock);
	if (cmpxchg(&heap->arenas[id], NULL, arena))
		pool_meta_free(heap->base, arena, sizeof(*arena));
	return pool_heap_arena(heap, id);
}

static void lock_arena(struct pool_arena *arena, unsigned long *flags)
	__acquires(&arena->lock)
{
	spin_lock_irqsave(&arena->lock, *flags);
	WRITE_ONCE(arena->locks, arena->locks + 1);
}

static void unlock_arena(struct pool_arena *arena, unsigned long *flags)
	__releases(&arena->lock)
{
	spin_unlock_irqrestore(&arena->lock, *flags);
}

/* In /proc/meminfo, idle pages move from SUnreclaim to KReclaimable, and so to MemAvailable. */
static void count_idle(struct pool_arena *arena, long pages)
{
	long unshown;

	lockdep_assert_held(&arena->lock);
	WRITE_ONCE(arena->nr_idle, arena->nr_idle + pages);
	arena->idle_low = min(arena->idle_low, arena->nr_idle);

	unshown = arena->nr_idle - arena->idle_shown;
	if (arena->id == POOL_ARENA_RESERVE || !unshown ||
	    (arena->nr_idle && abs(unshown) < SHOWN_STEP))
		return;
	mod_node_page_state(NODE_DATA(arena->id), NR_KERNEL_MISC_RECLAIMABLE, unshown);
	pool_page_show(arena->id, -unshown);
	arena->idle_shown = arena->nr_idle;
}

/* @class is NULL for a run that becomes idle. */
static void label(struct pool_arena *arena, struct pool_run *run, struct pool_class *class)
{
	unsigned int mark = pool_page_mark(&run->page) &
			    ~(POOL_MARK_NO_SLOT | POOL_MARK_LIVE | POOL_MARK_PICKED);

	if (!class || pool_class_is_large(class))
		mark |= POOL_MARK_NO_SLOT;
	pool_run_label(run, class ? pool_class_label(class) : pool_heap_idle_label(arena->heap),
		       mark);
}

static void push_idle(struct pool_arena *arena, struct pool_run *run)
{
	hlist_add_head(&run->link, &arena->idle[compound_order(&run->page)]);
}

static struct pool_run *pop_idle(struct pool_arena *arena, unsigned int order)
{
	struct pool_run *run = hlist_entry_safe(arena->idle[order].first, struct pool_run, link);

	if (run)
		__hlist_del(&run->link);
	return run;
}

static struct pool_run *cut_chunk(struct pool_arena *arena)
{
	if (arena->start_free == arena->end_free)
		return NULL;
	return pool_run_of(arena->chunk + *arena->start_free++);
}

/* Makes a run of @pages, or of as few as @least, from idle pages, for a bin to link. */
struct pool_run *pool_arena_get_run(struct pool_arena *arena, struct pool_class *class,
				    unsigned int least, unsigned int pages)
{
	struct pool_run *run = NULL;
	unsigned long flags;

	if (READ_ONCE(arena->nr_idle) < least)
		return NULL;

	lock_arena(arena, &flags);
	for (; !run && pages >= least; pages /= 2)
		run = pop_idle(arena, ilog2(pages)) ?: pages == 1 ? cut_chunk(arena) : NULL;
	if (run)
		count_idle(arena, -(long)pool_run_pages(run));
	unlock_arena(arena, &flags);

	if (run) {
		run->first_free = 0;
		run->nr_free = 0;
		run->bare_owner = 0;
		label(arena, run, class);
	}
	return run;
}

static void give_to_kernel(struct pool_arena *arena, struct pool_run *run)
{
	atomic_long_sub(pool_run_pages(run), &arena->nr_pages);
	pool_page_put(arena->heap, run);
}

static bool may_keep(struct pool_arena *arena)
{
	struct pool_heap *heap = arena->heap;

	/* An idle page has no record left that would show a write after free. */
	if (heap->base->flags & POOL_DEBUG)
		return false;
	return arena->id != POOL_ARENA_RESERVE && pool_heap_held(heap) <= pool_heap_limit(heap) &&
	       !pool_is_dead(heap->base);
}

/* Takes back a list of runs that have no live block. */
void pool_arena_put_runs(struct pool_arena *arena, struct hlist_head *runs)
{
	struct hlist_node *next;
	unsigned long pages = 0;
	struct pool_run *run;
	unsigned long flags;

	if (!may_keep(arena)) {
		hlist_for_each_entry_safe(run, next, runs, link)
			give_to_kernel(arena, run);
		return;
	}

	lock_arena(arena, &flags);
	hlist_for_each_entry_safe(run, next, runs, link) {
		pool_kasan_freed(pool_run_start(run), pool_run_bytes(run));
		label(arena, run, NULL);
		push_idle(arena, run);
		pages += pool_run_pages(run);
	}
	count_idle(arena, pages);
	unlock_arena(arena, &flags);
}

/* The SGI rule: twice what a refill needs, plus a sixteenth of what the pool has already. */
unsigned int pool_arena_chunk_pages(struct pool_class *class)
{
	unsigned long need = PFN_UP(pool_size_refill(class->size) * class->size);
	unsigned long held = pool_heap_held(class->heap);

	return rounddown_pow_of_two(min(2 * need + held / 16, POOL_CHUNK_PAGES));
}

/* The old chunk's remainder is kept, as SGI's is. */
static void replace_chunk(struct pool_arena *arena, struct page *chunk, const u16 *order,
			  unsigned int pages)
{
	struct pool_run *run;

	while ((run = cut_chunk(arena)))
		push_idle(arena, run);
	arena->chunk = chunk;
	arena->start_free = memcpy(arena->chunk_order, order, sizeof(arena->chunk_order));
	arena->end_free = arena->start_free + pages;
}

/*
 * Adds @nr_runs idle runs of @run_pages, where one of the two is 1. Returns the arena that they
 * turned out to belong to, or pool_page_get()'s error.
 */
struct pool_arena *pool_arena_grow(struct pool_heap *heap, int nid, unsigned int nr_runs,
				   unsigned int run_pages, gfp_t gfp)
{
	struct page *chunk = pool_page_get(heap, nid, nr_runs, run_pages, gfp);
	u16 order[POOL_CHUNK_PAGES];
	struct pool_arena *arena;
	unsigned long flags;
	unsigned int i;

	if (IS_ERR(chunk))
		return ERR_CAST(chunk);
	arena = get_arena(heap, pool_mark_arena_id(pool_page_mark(chunk)), gfp);
	if (!arena) {
		for (i = 0; i < nr_runs; i++)
			pool_page_put(heap, pool_run_of(chunk + i));
		return ERR_PTR(-ENOMEM);
	}
	atomic_long_add(nr_runs * run_pages, &arena->nr_pages);
	pool_size_make_order(order, nr_runs);

	lock_arena(arena, &flags);
	if (nr_runs > 1)
		replace_chunk(arena, chunk, order, nr_runs);
	else
		push_idle(arena, pool_run_of(chunk));
	count_idle(arena, nr_runs * run_pages);
	WRITE_ONCE(arena->quota,
		   arena->quota + pool_spill_missed(&arena->spilled, nr_runs * run_pages));
	unlock_arena(arena, &flags);
	return arena;
}
EXPORT_SYMBOL_FOR_POOL_TESTS(pool_arena_grow);

static struct pool_run *pop_shortest(struct pool_arena *arena)
{
	struct pool_run *run = cut_chunk(arena);
	unsigned int order;

	for (order = 0; !run && order < POOL_NR_ORDERS; order++)
		run = pop_idle(arena, order);
	return run;
}

/* Gives idle runs to the kernel, shortest first, until they come to @goal pages. */
static unsigned long release_some(struct pool_arena *arena, unsigned long goal)
{
	unsigned long pages = 0, flags;
	struct hlist_node *next;
	struct pool_run *run;
	HLIST_HEAD(runs);

	lock_arena(arena, &flags);
	while (pages < goal && (run = pop_shortest(arena))) {
		hlist_add_head(&run->link, &runs);
		pages += pool_run_pages(run);
	}
	count_idle(arena, -pages);
	unlock_arena(arena, &flags);

	hlist_for_each_entry_safe(run, next, &runs, link)
		give_to_kernel(arena, run);
	return pages;
}

/* Gives @goal idle pages back to the kernel, rounded up to a whole run. Returns how many. */
unsigned long pool_arena_release(struct pool_arena *arena, unsigned long goal, bool may_sleep)
{
	unsigned long released = 0;

	while (released < goal && READ_ONCE(arena->nr_idle)) {
		released += release_some(arena, min(goal - released, RELEASE_STEP));
		if (may_sleep)
			cond_resched();
	}
	return released;
}

/* A cache at its limit frees pages in order to use them again. A mass delete leaves few. */
static unsigned long kept_for_turnover(struct pool_heap *heap)
{
	return READ_ONCE(heap->limit) ? PFN_DOWN(atomic_long_read(&heap->out)) / TURNOVER_SHARE : 0;
}

/* Blocks of @size were freed. Gives the kernel the idle pages that are not likely to be needed. */
void pool_arena_spill(struct pool_arena *arena, unsigned int size)
{
	unsigned long keep = READ_ONCE(arena->quota) + kept_for_turnover(arena->heap);
	unsigned long few = max(FEW_PAGES, FEW_BLOCKS * PFN_UP(size));
	unsigned long pages = pool_excess(READ_ONCE(arena->nr_idle), keep), flags;

	if (likely(pages <= few))
		return;
	/* Down to half of the few, so that the locks are taken once for several pages. */
	pages = pool_arena_release(arena, min(pages - few / 2, SPILL_PAGES), false);
	lock_arena(arena, &flags);
	pool_spill_add(&arena->spilled, pages);
	unlock_arena(arena, &flags);
}

/* The pages that are idle now are expected to be used again. */
void pool_arena_keep_idle(struct pool_arena *arena)
{
	unsigned long flags;

	lock_arena(arena, &flags);
	WRITE_ONCE(arena->quota, max(arena->quota, arena->nr_idle));
	unlock_arena(arena, &flags);
}

/* How many pages have been idle all the time since the last call. */
unsigned long pool_arena_unused(struct pool_arena *arena)
{
	unsigned long flags, unused;

	lock_arena(arena, &flags);
	unused = arena->idle_low;
	arena->idle_low = arena->nr_idle;
	WRITE_ONCE(arena->quota, pool_excess(arena->quota, unused));
	unlock_arena(arena, &flags);
	return unused;
}

/* The idle pages on NUMA node @nid, or with NUMA_NO_NODE on all. */
unsigned long pool_arena_idle_pages(struct pool_heap *heap, int nid)
{
	struct pool_arena *arena;
	unsigned long pages = 0;

	for_each_pool_arena(arena, heap) {
		if (nid == NUMA_NO_NODE || nid == arena->id)
			pages += READ_ONCE(arena->nr_idle);
	}
	return pages;
}
EXPORT_SYMBOL_FOR_POOL_TESTS(pool_arena_idle_pages);
