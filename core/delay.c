// SPDX-License-Identifier: GPL-2.0
/* Delayed reuse in checked pools, so that a stale pointer still finds a freed object. */

#include "check.h"

#define DELAY_PAGES	(SZ_4M / PAGE_SIZE)

static size_t most_bytes(struct pool *pool)
{
	if (READ_ONCE(pool->dead))
		return 0;
	return min_t(unsigned long, pool_limit(pool) / 8, DELAY_PAGES) << PAGE_SHIFT;
}

static void count(struct pool_check *check, const struct pool_place *place, int change)
{
	unsigned int *of_class = &check->delayed_by_class[place->class];

	check->nr_delayed += change;
	WRITE_ONCE(*of_class, *of_class + change);
	WRITE_ONCE(check->delayed_bytes, check->delayed_bytes + change * pool_block_size(place));
}

/* check->lock is held, and the ring is not empty. */
static void *take_oldest(struct pool_check *check, struct pool_place *place)
{
	void *block = check->delayed[check->oldest];

	check->oldest = (check->oldest + 1) % POOL_DELAY_BLOCKS;
	pool_locate(block, place);
	count(check, place, -1);
	return block;
}

/* Takes the oldest block if the ring holds more than @bytes. */
static void *take_excess(struct pool_check *check, size_t bytes, struct pool_place *place)
{
	unsigned long flags;
	void *block = NULL;

	spin_lock_irqsave(&check->lock, flags);
	if (check->delayed_bytes > bytes)
		block = take_oldest(check, place);
	spin_unlock_irqrestore(&check->lock, flags);
	return block;
}

void pool_delay_reuse(const struct pool_place *place, void *block)
{
	struct pool *pool = place->pool;
	struct pool_check *check = pool->check;
	struct pool_place old_place;
	unsigned long flags;
	void *old = NULL;

	spin_lock_irqsave(&check->lock, flags);
	if (check->nr_delayed == POOL_DELAY_BLOCKS)
		old = take_oldest(check, &old_place);
	check->delayed[(check->oldest + check->nr_delayed) % POOL_DELAY_BLOCKS] = block;
	count(check, place, 1);
	check->active = true;
	spin_unlock_irqrestore(&check->lock, flags);

	if (old)
		pool_recycle(&old_place, old);
	while ((old = take_excess(check, most_bytes(pool), &old_place)))
		pool_recycle(&old_place, old);
	pool_decay_soon(pool);
}

/* Sends the delayed blocks straight to their runs. */
void pool_check_flush(struct pool *pool)
{
	unsigned int left = POOL_DELAY_BLOCKS;
	struct pool_place place;
	void *block;

	while (pool->check && left-- && (block = take_excess(pool->check, 0, &place)))
		pool_bin_free(&place, block);
}

void pool_check_decay(struct pool *pool)
{
	struct pool_check *check = pool->check;
	bool active;

	if (!check)
		return;
	spin_lock_irq(&check->lock);
	active = check->active;
	check->active = false;
	spin_unlock_irq(&check->lock);
	if (!active)
		pool_check_flush(pool);
}
