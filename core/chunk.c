// SPDX-License-Identifier: GPL-2.0
/*
 * A node's idle pages. Runs are cut from the newest chunk, by moving start_free toward
 * end_free. A run that empties becomes a span, merged with the spans on either side, so
 * that any class can use it, whatever length it needs.
 */

#include "pool.h"
#include "sanitize.h"

#include <linux/vmstat.h>

/* Larger chunks would be costly orders, and leave more of a small pool unused. */
#define CHUNK_MAX_PAGES		PFN_UP(SZ_32K)
/* How many spans of a list of mixed lengths are tried before a longer one is split. */
#define SPAN_TRIES		8
/* How many pages go back to the kernel between chances to reschedule. */
#define RELEASE_STEP		32UL
/* MemAvailable follows in steps of this many pages. */
#define SHOWN_STEP		32

struct pool_node *pool_node_get(struct pool *pool, unsigned int home, gfp_t gfp)
{
	struct pool_node *node = pool_node(pool, home);

	if (likely(node))
		return node;

	node = pool_meta_alloc(pool, sizeof(*node), gfp,
			       home == POOL_HOME_RESERVE ? NUMA_NO_NODE : home);
	if (!node)
		return NULL;
	node->pool = pool;
	node->home = home;
	spin_lock_init(&node->lock);
	if (cmpxchg(&pool->nodes[home], NULL, node))
		pool_meta_free(pool, node, sizeof(*node));
	return pool_node(pool, home);
}

static void count_lock(struct pool_node *node)
{
	WRITE_ONCE(node->locks, node->locks + 1);
}

static void lock_node(struct pool_node *node, unsigned long *flags)
	__acquires(&node->lock)
{
	spin_lock_irqsave(&node->lock, *flags);
	count_lock(node);
}

static void unlock_node(struct pool_node *node, unsigned long *flags)
	__releases(&node->lock)
{
	spin_unlock_irqrestore(&node->lock, *flags);
}

static void count_idle(struct pool_node *node, long pages)
{
	long unshown;

	WRITE_ONCE(node->nr_idle, node->nr_idle + pages);
	node->idle_low = min(node->idle_low, node->nr_idle);

	unshown = node->nr_idle - node->idle_shown;
	if (node->home == POOL_HOME_RESERVE || !unshown ||
	    (node->nr_idle && abs(unshown) < SHOWN_STEP))
		return;
	mod_node_page_state(NODE_DATA(node->home), NR_KERNEL_MISC_RECLAIMABLE, unshown);
	node->idle_shown = node->nr_idle;
}

/* One list for each length up to eight, then one for each doubling. */
static unsigned int span_list(unsigned int pages)
{
	if (pages <= 8)
		return pages - 1;
	return min_t(unsigned int, ilog2(pages - 1) + 5, POOL_SPAN_LISTS - 1);
}

static void mark_idle(struct pool_node *node, struct pool_run *run, unsigned int pages)
{
	struct pool_slot __percpu *slot = pool_slot(node->pool, POOL_CLASS_IDLE);

	/* These must not pass for pages of the node that they lie in. */
	if (node->home == POOL_HOME_RESERVE)
		slot = NULL;
	for (; pages--; run++) {
		run->pages = 0;
		WRITE_ONCE(run->slot, slot);
	}
}

/* Is @run, which may be anyone's page, the end of one of this node's spans? */
static bool ends_span(struct pool_node *node, struct pool_run *run)
{
	/* A page of this node gains and loses the idle mark only under our lock. */
	return data_race(run->slot == pool_slot(node->pool, POOL_CLASS_IDLE) &&
			 page_to_nid(&run->page) == node->home &&
			 page_ref_count(&run->page) >= POOL_REFS_MIN) && run->pages;
}

/* There may be no struct page on the other side of such an edge. */
static bool starts_block(struct pool_run *run, unsigned int offset)
{
	return IS_ALIGNED(page_to_pfn(&run->page) + offset, MAX_ORDER_NR_PAGES);
}

static void link_span(struct pool_node *node, struct pool_run *span, unsigned int pages)
{
	span[0].pages = pages;
	span[pages - 1].pages = pages;
	hlist_add_head(&span->link, &node->spans[span_list(pages)]);
}

static void add_span(struct pool_node *node, struct pool_run *span, unsigned int pages)
{
	if (!starts_block(span, pages) && ends_span(node, span + pages)) {
		__hlist_del(&span[pages].link);
		pages += span[pages].pages;
	}
	if (!starts_block(span, 0) && ends_span(node, span - 1)) {
		span -= span[-1].pages;
		__hlist_del(&span->link);
		pages += span->pages;
	}
	link_span(node, span, pages);
}

static void retire_chunk(struct pool_node *node)
{
	if (node->start_free != node->end_free)
		add_span(node, node->start_free, node->end_free - node->start_free);
	node->start_free = NULL;
	node->end_free = NULL;
}

static struct pool_run *find_span(struct pool_node *node, unsigned int pages)
{
	struct pool_run *span;
	unsigned int list;

	for (list = span_list(pages); list < POOL_SPAN_LISTS; list++) {
		unsigned int tries = SPAN_TRIES;

		hlist_for_each_entry(span, &node->spans[list], link) {
			if (span->pages >= pages)
				return span;
			if (!--tries)
				break;
		}
	}
	return NULL;
}

/* The caller must give the first @pages of @span another mark before it unlocks. */
static void cut_span(struct pool_node *node, struct pool_run *span, unsigned int pages)
{
	__hlist_del(&span->link);
	if (span->pages > pages)
		link_span(node, span + pages, span->pages - pages);
	count_idle(node, -(long)pages);
}

static struct pool_run *take_pages(struct pool_node *node, unsigned int pages)
{
	unsigned long in_chunk = node->end_free - node->start_free;
	struct pool_run *run = node->nr_idle > in_chunk ? find_span(node, pages) : NULL;

	if (run) {
		cut_span(node, run, pages);
	} else if (in_chunk >= pages) {
		run = node->start_free;
		node->start_free += pages;
		count_idle(node, -(long)pages);
	}
	return run;
}

/* Makes a run of @pages, or of as few as @least, from idle pages, for a locked bin to link. */
struct pool_run *pool_run_get(struct pool_node *node, unsigned int class, unsigned int least,
			      unsigned int pages)
{
	struct pool_slot __percpu *slot = pool_slot(node->pool, class);
	struct pool_run *run;
	unsigned int i;

	if (READ_ONCE(node->nr_idle) < least)
		return NULL;

	spin_lock(&node->lock);
	count_lock(node);
	while (!(run = take_pages(node, pages)) && pages > least)
		pages--;
	for (i = 0; run && i < pages; i++) {
		INIT_HLIST_NODE(&run[i].link);
		run[i].first_free = 0;
		run[i].nr_free = 0;
		run[i].pages = i ?: pages;
		WRITE_ONCE(run[i].slot, slot);
	}
	spin_unlock(&node->lock);
	return run;
}

/* Adds @next to @run if it follows in memory. Both are on their way to pool_run_put(). */
bool pool_run_join(struct pool_run *run, struct pool_run *next)
{
	if (run + run->pages != next || starts_block(next, 0))
		return false;
	run->pages += next->pages;
	return true;
}

static bool may_keep(struct pool_node *node, unsigned int pages)
{
	struct pool *pool = node->pool;

	/* An idle page has no record left that would show a write after free. */
	if (pool->flags & POOL_DEBUG)
		return false;
	return node->home != POOL_HOME_RESERVE && pool_held(pool) <= pool_limit(pool) &&
	       READ_ONCE(node->nr_idle) + pages <= READ_ONCE(pool->idle_max);
}

/* The run's bin is locked. */
void pool_run_put(struct pool_node *node, struct pool_run *run)
{
	unsigned int pages = run->pages;

	if (!may_keep(node, pages)) {
		pool_pages_put(node->pool, run, pages);
		return;
	}
	pool_kasan_freed(pool_run_start(run), pool_run_bytes(run));

	spin_lock(&node->lock);
	count_lock(node);
	mark_idle(node, run, pages);
	add_span(node, run, pages);
	count_idle(node, pages);
	spin_unlock(&node->lock);
}

/*
 * The SGI rule: twice what a refill needs, plus a sixteenth of what the pool has already. The
 * result is a whole number of runs, since a class that is alone could never use the rest.
 */
unsigned int pool_chunk_pages(struct pool *pool, unsigned int class, unsigned int run_pages)
{
	unsigned long need = PFN_UP(pool_first_batch_size(class) * pool_class_size(class));
	unsigned int pages = min(2 * need + pool_held(pool) / 16, CHUNK_MAX_PAGES);

	return max_t(unsigned int, rounddown_pow_of_two(pages) / run_pages, 1) * run_pages;
}

/* Returns the node that the new chunk turned out to be on, or pool_pages_get()'s error. */
struct pool_node *pool_chunk_add(struct pool *pool, int nid, unsigned int pages, gfp_t gfp)
{
	struct pool_run *chunk = pool_pages_get(pool, nid, pages, gfp);
	struct pool_node *node;
	unsigned long flags;

	if (IS_ERR(chunk))
		return ERR_CAST(chunk);
	node = pool_node_get(pool, pool_page_home(&chunk->page), gfp);
	if (!node) {
		pool_pages_put(pool, chunk, pages);
		return ERR_PTR(-ENOMEM);
	}

	lock_node(node, &flags);
	retire_chunk(node);
	mark_idle(node, chunk, pages);
	node->start_free = chunk;
	node->end_free = chunk + pages;
	count_idle(node, pages);
	unlock_node(node, &flags);
	return node;
}

/* Gives up to @goal idle pages back to the kernel, shortest spans first. */
unsigned long pool_node_release(struct pool_node *node, unsigned long goal, bool may_sleep)
{
	unsigned long released = 0, flags;

	while (released < goal && READ_ONCE(node->nr_idle)) {
		unsigned int pages = 0;
		struct pool_run *span;

		lock_node(node, &flags);
		retire_chunk(node);
		span = find_span(node, 1);
		if (span) {
			pages = min3((unsigned long)span->pages, goal - released, RELEASE_STEP);
			cut_span(node, span, pages);
			WRITE_ONCE(span[0].slot, NULL);
			WRITE_ONCE(span[pages - 1].slot, NULL);
		}
		unlock_node(node, &flags);
		if (!span)
			break;

		pool_pages_put(node->pool, span, pages);
		released += pages;
		if (may_sleep)
			cond_resched();
	}
	return released;
}

/* How many pages have been idle all the time since the last call. */
unsigned long pool_node_unused(struct pool_node *node)
{
	unsigned long flags, unused;

	lock_node(node, &flags);
	unused = node->idle_low;
	node->idle_low = node->nr_idle;
	unlock_node(node, &flags);
	return unused;
}
