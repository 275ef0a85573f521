// SPDX-License-Identifier: GPL-2.0
/*
 * A node's idle pages: those that no class has. Runs of one page are cut from the newest chunk,
 * by moving start_free toward end_free. A longer run is a chunk by itself. A run that empties
 * waits on the list for its length, where any class can find it.
 */

#include "pool.h"
#include "sanitize.h"

#include <linux/vmstat.h>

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

static void lock_node(struct pool_node *node, unsigned long *flags)
	__acquires(&node->lock)
{
	spin_lock_irqsave(&node->lock, *flags);
	WRITE_ONCE(node->locks, node->locks + 1);
}

static void unlock_node(struct pool_node *node, unsigned long *flags)
	__releases(&node->lock)
{
	spin_unlock_irqrestore(&node->lock, *flags);
}

/* In /proc/meminfo, idle pages move from SUnreclaim to KReclaimable, and so to MemAvailable. */
static void count_idle(struct pool_node *node, long pages)
{
	long unshown;

	lockdep_assert_held(&node->lock);
	WRITE_ONCE(node->nr_idle, node->nr_idle + pages);
	node->idle_low = min(node->idle_low, node->nr_idle);

	unshown = node->nr_idle - node->idle_shown;
	if (node->home == POOL_HOME_RESERVE || !unshown ||
	    (node->nr_idle && abs(unshown) < SHOWN_STEP))
		return;
	mod_node_page_state(NODE_DATA(node->home), NR_KERNEL_MISC_RECLAIMABLE, unshown);
	pool_pages_show(node->home, -unshown);
	node->idle_shown = node->nr_idle;
}

static void label(struct pool_node *node, struct pool_run *run, unsigned int class)
{
	unsigned int mark = pool_page_mark(&run->page) & ~(POOL_MARK_LARGE | POOL_MARK_LIVE);

	if (class >= POOL_NR_SMALL && class != POOL_CLASS_IDLE)
		mark |= POOL_MARK_LARGE;
	pool_run_label(run, pool_slot(node->pool, class), mark);
}

static void push_idle(struct pool_node *node, struct pool_run *run)
{
	hlist_add_head(&run->link, &node->idle[compound_order(&run->page)]);
}

static struct pool_run *pop_idle(struct pool_node *node, unsigned int order)
{
	struct pool_run *run = hlist_entry_safe(node->idle[order].first, struct pool_run, link);

	if (run)
		__hlist_del(&run->link);
	return run;
}

static struct pool_run *cut_chunk(struct pool_node *node)
{
	if (node->start_free == node->end_free)
		return NULL;
	return pool_run_of(node->chunk + *node->start_free++);
}

/* Makes a run of @pages, or of as few as @least, from idle pages, for a locked bin to link. */
struct pool_run *pool_run_get(struct pool_node *node, unsigned int class, unsigned int least,
			      unsigned int pages)
{
	struct pool_run *run = NULL;
	unsigned long flags;

	if (READ_ONCE(node->nr_idle) < least)
		return NULL;

	lock_node(node, &flags);
	for (; !run && pages >= least; pages /= 2)
		run = pop_idle(node, ilog2(pages)) ?: pages == 1 ? cut_chunk(node) : NULL;
	if (run)
		count_idle(node, -(long)pool_run_pages(run));
	unlock_node(node, &flags);

	if (run) {
		run->first_free = 0;
		run->nr_free = 0;
		run->bare_caller = 0;
		label(node, run, class);
	}
	return run;
}

static void give_to_kernel(struct pool_node *node, struct pool_run *run)
{
	atomic_long_sub(pool_run_pages(run), &node->nr_pages);
	pool_pages_put(node->pool, run);
}

static bool may_keep(struct pool_node *node)
{
	struct pool *pool = node->pool;

	/* An idle page has no record left that would show a write after free. */
	if (pool->flags & POOL_DEBUG)
		return false;
	return node->home != POOL_HOME_RESERVE && pool_held(pool) <= pool_limit(pool) &&
	       !READ_ONCE(pool->dead);
}

/* Takes back a list of runs that have no live block. */
void pool_runs_put(struct pool_node *node, struct hlist_head *runs)
{
	struct hlist_node *next;
	unsigned long pages = 0;
	struct pool_run *run;
	unsigned long flags;

	if (!may_keep(node)) {
		hlist_for_each_entry_safe(run, next, runs, link)
			give_to_kernel(node, run);
		return;
	}

	lock_node(node, &flags);
	hlist_for_each_entry_safe(run, next, runs, link) {
		pool_kasan_freed(pool_run_start(run), pool_run_bytes(run));
		label(node, run, POOL_CLASS_IDLE);
		push_idle(node, run);
		pages += pool_run_pages(run);
	}
	count_idle(node, pages);
	unlock_node(node, &flags);
}

/* The SGI rule: twice what a refill needs, plus a sixteenth of what the pool has already. */
unsigned int pool_chunk_pages(struct pool *pool, unsigned int class)
{
	unsigned long need = PFN_UP(pool_first_batch_size(class) * pool_class_size(class));

	return rounddown_pow_of_two(min(2 * need + pool_held(pool) / 16, POOL_CHUNK_PAGES));
}

/* The old chunk's remainder is kept, as SGI's is. */
static void replace_chunk(struct pool_node *node, struct page *chunk, const u16 *order,
			  unsigned int pages)
{
	struct pool_run *run;

	while ((run = cut_chunk(node)))
		push_idle(node, run);
	node->chunk = chunk;
	node->start_free = memcpy(node->chunk_order, order, pages * sizeof(*order));
	node->end_free = node->start_free + pages;
}

/*
 * Adds @nr_runs idle runs of @run_pages, one of which numbers is 1. Returns the node that they
 * turned out to be on, or pool_pages_get()'s error.
 */
struct pool_node *pool_chunk_add(struct pool *pool, int nid, unsigned int nr_runs,
				 unsigned int run_pages, gfp_t gfp)
{
	struct page *chunk = pool_pages_get(pool, nid, nr_runs, run_pages, gfp);
	u16 order[POOL_CHUNK_PAGES];
	struct pool_node *node;
	unsigned long flags;
	unsigned int i;

	if (IS_ERR(chunk))
		return ERR_CAST(chunk);
	node = pool_node_get(pool, pool_page_home(chunk), gfp);
	if (!node) {
		for (i = 0; i < nr_runs; i++)
			pool_pages_put(pool, pool_run_of(chunk + i));
		return ERR_PTR(-ENOMEM);
	}
	atomic_long_add(nr_runs * run_pages, &node->nr_pages);
	pool_make_order(order, nr_runs);

	lock_node(node, &flags);
	if (nr_runs > 1)
		replace_chunk(node, chunk, order, nr_runs);
	else
		push_idle(node, pool_run_of(chunk));
	count_idle(node, nr_runs * run_pages);
	unlock_node(node, &flags);
	return node;
}
POOL_EXPORT_FOR_TESTS(pool_chunk_add);

static struct pool_run *pop_shortest(struct pool_node *node, bool with_chunk)
{
	struct pool_run *run = with_chunk ? cut_chunk(node) : NULL;
	unsigned int order;

	for (order = 0; !run && order < POOL_NR_ORDERS; order++)
		run = pop_idle(node, order);
	return run;
}

/* Gives idle runs to the kernel, shortest first, until they come to @goal pages. */
static unsigned long release_some(struct pool_node *node, unsigned long goal, bool with_chunk)
{
	unsigned long pages = 0, flags;
	struct hlist_node *next;
	struct pool_run *run;
	HLIST_HEAD(runs);

	lock_node(node, &flags);
	while (pages < goal && (run = pop_shortest(node, with_chunk))) {
		hlist_add_head(&run->link, &runs);
		pages += pool_run_pages(run);
	}
	count_idle(node, -pages);
	unlock_node(node, &flags);

	hlist_for_each_entry_safe(run, next, &runs, link)
		give_to_kernel(node, run);
	return pages;
}

/* Gives @goal idle pages back to the kernel, rounded up to a whole run. Returns how many. */
unsigned long pool_node_release(struct pool_node *node, unsigned long goal, bool may_sleep)
{
	unsigned long released = 0;

	while (released < goal && READ_ONCE(node->nr_idle)) {
		released += release_some(node, min(goal - released, RELEASE_STEP), true);
		if (may_sleep)
			cond_resched();
	}
	return released;
}

/*
 * The caller is about to add a run of @pages, because no idle run has that length. Only the
 * page allocator can split or join runs, so as many idle pages go back to it in exchange.
 */
void pool_node_exchange(struct pool_node *node, unsigned int pages)
{
	/* A stale answer costs a lock, or some idle pages until the next decay. */
	if (READ_ONCE(node->nr_idle) > data_race(node->end_free - node->start_free))
		release_some(node, pages, false);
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
