/* SPDX-License-Identifier: GPL-2.0 */
/* How a layer learns that it keeps too little: it fetches back what it has just passed down. */
#ifndef _POOL_SPILL_H
#define _POOL_SPILL_H

#include <linux/jiffies.h>

/* After a longer pause, fetching the memory again is a small part of the client's time. */
#define POOL_SPILL_MEMORY	HZ

/**
 * struct pool_spill - what a layer has passed down for lack of room, and not yet missed
 * @count: blocks or pages
 * @time: when that last changed, in jiffies
 *
 * The layer's lock covers it.
 */
struct pool_spill {
	unsigned long count;
	unsigned long time;
};

static inline unsigned long pool_spill_recent(const struct pool_spill *spill)
{
	return spill->count && jiffies - spill->time <= POOL_SPILL_MEMORY ? spill->count : 0;
}

static inline void pool_spill_add(struct pool_spill *spill, unsigned long count)
{
	*spill = (struct pool_spill){ pool_spill_recent(spill) + count, jiffies };
}

/* @count had to be fetched. Returns how much of that more room would have saved. */
static inline unsigned long pool_spill_missed(struct pool_spill *spill, unsigned long count)
{
	unsigned long recent = pool_spill_recent(spill), missed = min(count, recent);

	*spill = (struct pool_spill){ recent - missed, jiffies };
	return missed;
}

#endif /* _POOL_SPILL_H */
