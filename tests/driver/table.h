/* SPDX-License-Identifier: GPL-2.0 */
#ifndef POOL_DRIVER_TABLE_H
#define POOL_DRIVER_TABLE_H

#include "driver.h"

#include <linux/list.h>
#include <linux/spinlock.h>

#define TABLE_SLOTS SZ_256K

/* The caller sets @size and @through_rcu, and may set @reclaimer. */
struct table {
	size_t size;
	bool through_rcu;
	struct pool_reclaimer reclaimer;

	struct pool *pool;
	spinlock_t lock;		/* guards the rest, with softirqs off */
	struct list_head lru;		/* the oldest comes first */
	struct table_entry **slots;	/* taken in turn; an insert drops what its slot had */
	unsigned long inserts, count;
};

bool table_open(struct table *table, const char *name, size_t limit, unsigned int flags);
void table_close(struct table *table);
bool table_insert(struct table *table, gfp_t gfp);
unsigned long table_fill(struct table *table, unsigned long count);
void table_read_at_random(struct table *table);
size_t table_evict(struct pool_reclaimer *self, size_t bytes, gfp_t gfp);
void table_compact(struct pool_reclaimer *self, gfp_t gfp);

#endif /* POOL_DRIVER_TABLE_H */
