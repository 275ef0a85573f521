/* SPDX-License-Identifier: GPL-2.0 */
/* An LRU cache with a limit: in a pool with callbacks, or on kmalloc with its own byte count. */
#ifndef BENCH_LRU_H
#define BENCH_LRU_H

#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <pool_alloc.h>

#include "bench.h"

#define LRU_ATOMIC	BIT(0)	/* inserts cannot sleep, and reclaim may run inside them */
#define LRU_RCU		BIT(1)	/* entries are freed after a grace period */
#define LRU_NO_COMPACT	BIT(2)
#define LRU_NO_RECLAIM	BIT(3)	/* no callbacks at all */

#define LRU_MAX_SIZE	4096
#define LRU_SIZE_STEP	8

struct lru_item {
	u32 key;
	u16 size;
	u16 charge;	/* what the allocator rounds the size up to */
};

struct lru {
	enum contender who;
	unsigned int flags;
	size_t limit;
	struct pool *pool;
	struct pool_reclaimer reclaimer;
	struct mutex compacting;	/* owns @cursor */
	u16 charges[LRU_MAX_SIZE / LRU_SIZE_STEP + 1];

	spinlock_t lock;		/* guards the rest; never held around an allocation */
	struct list_head entries;	/* the oldest first */
	struct list_head *cursor;	/* where compaction goes on */
	size_t bytes;			/* the sum of the charges */
	struct lru_entry *index[];	/* by key */
};

struct lru *lru_create(enum contender who, size_t limit, unsigned int flags, u32 nr_keys);
int lru_register(struct lru *lru);
void lru_destroy(struct lru *lru);
bool lru_read(struct lru *lru, u32 key);
unsigned int lru_insert(struct lru *lru, const struct lru_item *items, unsigned int n, gfp_t gfp);
size_t lru_evict(struct lru *lru, size_t bytes);

static inline struct lru_item lru_item(const struct lru *lru, u32 key, size_t size)
{
	return (struct lru_item) { key, size, lru->charges[DIV_ROUND_UP(size, LRU_SIZE_STEP)] };
}

#endif /* BENCH_LRU_H */
