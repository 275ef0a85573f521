/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The lowest layer: what the others need, and that knows nothing of pages or free lists.
 * Size classes, reports, bookkeeping memory, workqueues, and the queues of deferred frees.
 */
#ifndef _POOL_BASE_H
#define _POOL_BASE_H

#undef pr_fmt
#define pr_fmt(fmt) "pool_alloc: " fmt

#include "../../pool_alloc.h"

#include <linux/llist.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "compat.h"

#define POOL_NAME_MAX		63

/* Each copy of the allocator has its own POOL_COPY, for all that the kernel knows by name. */
#define POOL_COPY_NAME		__stringify(POOL_COPY)

/**
 * struct pool_base - what every layer knows about a pool
 * @flags: from struct pool_config
 * @dead: destroyed, though objects may survive
 * @defers: has ever had a deferred free
 * @untested_report: a report has yet to fail a KUnit test
 * @name: as given
 * @warned_flags: the refused gfp flags that have been reported
 * @overhead: bytes of bookkeeping memory
 * @deferred: bytes that wait for RCU, counted at least while the pool has callbacks
 */
struct pool_base {
	unsigned int flags;
	bool dead;
	bool defers;
	bool untested_report;
	char name[POOL_NAME_MAX + 1];
	atomic_t warned_flags;
	atomic_long_t overhead;
	atomic_long_t deferred;
};

static inline bool pool_is_dead(const struct pool_base *base)
{
	return READ_ONCE(base->dead);
}

/* @a less @b, or 0 if that is more. */
static inline unsigned long pool_excess(unsigned long a, unsigned long b)
{
	return a - min(a, b);
}

/* size.c */
#define POOL_NR_CLASSES		(POOL_NR_SMALL + 8 * (KMALLOC_SHIFT_MAX - PAGE_SHIFT - 2))

/* The SGI refill: this many blocks, or fewer if they would come to more than this many bytes. */
#define POOL_REFILL_BLOCKS	20
#define POOL_REFILL_BYTES	SZ_32K

/* The longest run that several blocks share, for blocks up to POOL_CLASS_MAX and above it. */
#define POOL_SMALL_RUN_PAGES	PFN_UP(SZ_32K)
#define POOL_LARGE_RUN_PAGES	PFN_UP(BITS_PER_LONG == 64 ? SZ_128K : SZ_32K)

/**
 * struct pool_order - the order in which a new run's blocks are handed out
 * @count: the blocks in the class's longest run. A shorter run skips those that it lacks.
 * @blocks: their numbers
 */
struct pool_order {
	unsigned int count;
	u16 *blocks;
};

/* By the number of a size class. */
extern u32 pool_size_of_class[POOL_NR_CLASSES];
extern struct pool_order pool_size_orders[POOL_NR_CLASSES];

int pool_size_init(void);
void pool_size_exit(void);
void pool_size_make_order(u16 *order, unsigned int count);
unsigned int pool_size_run_pages(unsigned int size, unsigned long most);

/* The usable size that a request for @size bytes gets. */
static inline size_t pool_size_round(size_t size)
{
	return pool_size_of_class[pool_class_of(size)];
}

/* The alignment that a request for @size bytes gets. */
static inline size_t pool_size_alignment(size_t size)
{
	return max_t(size_t, size & -size, POOL_GRAIN);
}

/* The shortest run that holds a block of @size. */
static inline unsigned int pool_size_min_pages(unsigned int size)
{
	return 1U << get_order(size);
}

/* The blocks of @size in the longest run. */
static inline unsigned int pool_size_most_blocks(unsigned int size)
{
	return pool_size_run_pages(size, ULONG_MAX) * PAGE_SIZE / size;
}

static inline unsigned int pool_size_refill(unsigned int size)
{
	return clamp_t(unsigned int, POOL_REFILL_BYTES / size, 1, POOL_REFILL_BLOCKS);
}

/* zero.c */
void pool_zero_blocks(void **blocks, size_t n, size_t size);

/* meta.c */
void *pool_meta_alloc(struct pool_base *base, size_t size, gfp_t gfp, int nid);
void __percpu *pool_meta_alloc_percpu(struct pool_base *base, size_t size, size_t align);
void pool_meta_free(struct pool_base *base, void *meta, size_t size);

/* work.c */
extern struct workqueue_struct *pool_work_freeing;
extern struct workqueue_struct *pool_work_blocking;
extern struct workqueue_struct *pool_work_oom;
int pool_work_init(void);
void pool_work_exit(void);
bool pool_work_is_isolated(unsigned int id);

/* grace.c */
unsigned long pool_grace_completed(void);
unsigned long pool_grace_start(void);
bool pool_grace_is_over(unsigned long cookie);
void pool_grace_exit(void);

/* defer.c */
/* What an object's rcu_head holds meanwhile. Readers still use the rest of it. */
struct pool_rcu_link {
	struct llist_node entry;
	unsigned long inverted_block;	/* inverted, so that no client's data looks like it */
};

/* How a free was put off. A struct pool_rcu_link has the first added to its block's address. */
#define POOL_DEFER_COUNTED	1UL	/* the block's bytes are in base->deferred */
#define POOL_DEFER_INSIDE	2UL	/* all that is known is an address inside the block */

static_assert(sizeof(struct pool_rcu_link) == sizeof(struct rcu_head));

void pool_defer_init(void (*function)(void *ptr, unsigned int how));
void pool_defer_exit(void);
void pool_defer_rcu(struct pool_base *base, struct rcu_head *head, void *block, size_t counted);
void pool_defer_rcu_word(struct pool_base *base, void *word, size_t counted);
bool pool_defer_has_newest(const void *block);
void pool_defer_now(struct pool_base *base, void *block);
void pool_defer_flush(struct pool_base *base);
bool pool_defer_settle(struct pool_base *base, unsigned long deadline);
void pool_defer_await(struct pool_base *base, unsigned long deadline);
void pool_defer_hurry(void);

/* Has @block, with @head in it, been passed to pool_defer_rcu() already? */
static inline bool pool_defer_is_waiting(const struct rcu_head *head, const void *block)
{
	const struct pool_rcu_link *link = (const struct pool_rcu_link *)head;

	return (link->inverted_block | POOL_DEFER_COUNTED) == ~(unsigned long)block;
}

static inline size_t pool_defer_bytes(struct pool_base *base)
{
	return atomic_long_read(&base->deferred);
}

/* report.c */
__printf(3, 4) __cold
void pool_report(struct pool_base *base, const char *fault, const char *format, ...);
void pool_report_to_test(struct pool_base *base);
void pool_report_flags(struct pool_base *base, gfp_t refused);

#endif /* _POOL_BASE_H */
