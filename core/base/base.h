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

#if IS_ENABLED(CONFIG_KUNIT)
#define EXPORT_SYMBOL_FOR_POOL_TESTS(symbol)	EXPORT_SYMBOL_GPL(symbol)
#else
#define EXPORT_SYMBOL_FOR_POOL_TESTS(symbol)
#endif

#define POOL_NAME_MAX		63

/**
 * struct pool_base - what every layer knows about a pool
 * @flags: from struct pool_config
 * @dead: destroyed, though objects may survive
 * @defers: has ever had a deferred free
 * @name: as given
 * @warned_flags: the refused gfp flags that have been reported
 * @overhead: bytes of bookkeeping memory
 * @deferred: bytes that wait for RCU, counted only while the pool has callbacks
 */
struct pool_base {
	unsigned int flags;
	bool dead;
	bool defers;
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

/* class.c */
#define POOL_NR_CLASSES		(POOL_NR_SMALL + 8 * (KMALLOC_SHIFT_MAX - PAGE_SHIFT - 2))
#define POOL_CLASS_IDLE		POOL_NR_CLASSES		/* labels pages that no class has */
#define POOL_NR_SLOTS		(POOL_CLASS_IDLE + 1)

/* The SGI refill: this many blocks, or fewer if they would come to more than this many bytes. */
#define POOL_REFILL_BLOCKS	20
#define POOL_REFILL_BYTES	SZ_32K

/* The longest run that several blocks share, for blocks up to POOL_CLASS_MAX and above it. */
#define POOL_SMALL_RUN_PAGES	PFN_UP(SZ_32K)
#define POOL_LARGE_RUN_PAGES	PFN_UP(BITS_PER_LONG == 64 ? SZ_128K : SZ_32K)

/**
 * struct pool_class_order - the order in which a new run's blocks are handed out
 * @count: the blocks in the class's longest run. A shorter run skips those that it lacks.
 * @blocks: their numbers
 */
struct pool_class_order {
	unsigned int count;
	u16 *blocks;
};

extern u32 pool_class_sizes[POOL_NR_SLOTS];
extern struct pool_class_order pool_class_orders[POOL_NR_CLASSES];

int pool_class_init(void);
void pool_class_exit(void);
void pool_class_make_order(u16 *order, unsigned int count);
unsigned int pool_class_run_pages(unsigned int class, unsigned long most);

/* The size of the class's blocks, or 0 for POOL_CLASS_IDLE. */
static inline size_t pool_class_size(unsigned int class)
{
	return pool_class_sizes[class];
}

/* The usable size that a request for @size bytes gets. */
static inline size_t pool_class_round(size_t size)
{
	return pool_class_size(pool_class_of(size));
}

/* The alignment that a request for @size bytes gets. */
static inline size_t pool_class_alignment(size_t size)
{
	return max_t(size_t, size & -size, POOL_GRAIN);
}

/* The shortest run that holds a block of @class. */
static inline unsigned int pool_class_min_pages(unsigned int class)
{
	return 1U << get_order(pool_class_size(class));
}

static inline unsigned int pool_class_refill(unsigned int class)
{
	return clamp_t(size_t, POOL_REFILL_BYTES / pool_class_size(class), 1, POOL_REFILL_BLOCKS);
}

/* zero.c */
void pool_zero_blocks(void **blocks, size_t n, unsigned int class);

/* With init_on_free, clients count on cleared memory, but idle pages hold old links. */
static inline bool pool_zero_wanted(gfp_t gfp)
{
	return want_init_on_alloc(gfp) || want_init_on_free();
}

/* meta.c */
void *pool_meta_alloc(struct pool_base *base, size_t size, gfp_t gfp, int nid);
void pool_meta_free(struct pool_base *base, void *meta, size_t size);

/* work.c */
extern struct workqueue_struct *pool_work_freeing;
extern struct workqueue_struct *pool_work_blocking;
extern struct workqueue_struct *pool_work_oom;
int pool_work_init(void);
void pool_work_exit(void);
bool pool_work_is_isolated(unsigned int id);

/* defer.c */
void pool_defer_init(void (*function)(void *block, bool counted));
void pool_defer_exit(void);
bool pool_defer_is_waiting(const struct rcu_head *head, const void *block);
void pool_defer_rcu(struct pool_base *base, struct rcu_head *head, void *block, size_t counted);
bool pool_defer_has_newest(const void *block);
void pool_defer_now(struct pool_base *base, void *block);
void pool_defer_flush(struct pool_base *base);
bool pool_defer_settle(struct pool_base *base, unsigned long deadline);
void pool_defer_await(struct pool_base *base, unsigned long deadline);
void pool_defer_hurry(void);

static inline size_t pool_defer_bytes(struct pool_base *base)
{
	return atomic_long_read(&base->deferred);
}

/* report.c */
__printf(3, 4) __cold
void pool_report(struct pool_base *base, const char *fault, const char *format, ...);
void pool_report_flags(struct pool_base *base, gfp_t refused);

#endif /* _POOL_BASE_H */
