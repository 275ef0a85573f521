/* SPDX-License-Identifier: GPL-2.0 */
/* How a layer learns that it keeps too little: it fetches back what it has just passed down. */
#ifndef _POOL_SPILL_H
#define _POOL_SPILL_H

#include <linux/jiffies.h>

/*
 * How long a spill is remembered. After a longer pause, fetching the memory again is a small part
 * of the client's time. Pages are cheap to fetch and dear to keep, so they are forgotten sooner.
 */
#define POOL_BLOCK_MEMORY	HZ
#define POOL_PAGE_MEMORY	(HZ / 10)

/**
 * struct pool_spill - what a layer has passed down for lack of room, and not yet missed
 * @count: blocks or pages
 * @time: when that last changed, in jiffies
 * @memory: for how many jiffies after that it counts
 *
 * The layer's lock covers it.
 */
struct pool_spill {
	unsigned long count;
	unsigned long time;
	unsigned long memory;
};

static inline unsigned long pool_spill_recent(const struct pool_spill *spill)
{
	return spill->count && jiffies - spill->time <= spill->memory ? spill->count : 0;
}

static inline void pool_spill_add(struct pool_spill *spill, unsigned long count)
{
	spill->count = pool_spill_recent(spill) + count;
	spill->time = jiffies;
}

/* @count had to be fetched. Returns how much of that more room would have saved. */
static inline unsigned long pool_spill_missed(struct pool_spill *spill, unsigned long count)
{
	unsigned long recent = pool_spill_recent(spill), missed = min(count, recent);

	spill->count = recent - missed;
	spill->time = jiffies;
	return missed;
}

#endif /* _POOL_SPILL_H */
