// SPDX-License-Identifier: GPL-2.0
/*
 * The quarantine: a checked pool's freed blocks wait here before they are reused, so that a stale
 * pointer still finds a freed object. Its lock nests with no other.
 */

#include "cpu.h"

#include <linux/kmemleak.h>

#define MAX_BLOCKS	1024
#define MAX_PAGES	(SZ_4M / PAGE_SIZE)
#define SHARE_OF_LIMIT	8

/**
 * struct pool_quarantine - a ring of freed blocks
 * @lock: covers all below
 * @blocks: the ring
 * @oldest: index in @blocks
 * @count: entries in @blocks
 * @bytes: their size
 * @active: a block was added since the last decay
 */
struct pool_quarantine {
	spinlock_t lock;	/* see above */
	void *blocks[MAX_BLOCKS];
	unsigned int oldest;
	unsigned int count;
	size_t bytes;
	bool active;
};

int pool_quarantine_init(struct pool_magazines *mags)
{
	struct pool_quarantine *ring;

	ring = pool_meta_alloc(mags->heap->base, sizeof(*ring), GFP_KERNEL, NUMA_NO_NODE);
	if (!ring)
		return -ENOMEM;
	kmemleak_no_scan(ring);	/* its stale pointers would hide leaks */
	spin_lock_init(&ring->lock);
	mags->quarantine = ring;
	return 0;
}

size_t pool_quarantine_bytes(struct pool_magazines *mags)
{
	return mags->quarantine ? READ_ONCE(mags->quarantine->bytes) : 0;
}

static size_t most_bytes(struct pool_heap *heap)
{
	if (pool_is_dead(heap->base))
		return 0;
	return min_t(unsigned long, pool_heap_limit(heap) / SHARE_OF_LIMIT, MAX_PAGES) * PAGE_SIZE;
}

static void count(struct pool_quarantine *ring, const struct pool_place *place, int change)
{
	struct pool_depot *depot = pool_depot_of(pool_place_bin(place));

	lockdep_assert_held(&ring->lock);
	ring->count += change;
	WRITE_ONCE(depot->quarantined, depot->quarantined + change);
	WRITE_ONCE(ring->bytes, ring->bytes + change * pool_place_size(place));
}

/* The ring is not empty. */
static void *take_oldest(struct pool_quarantine *ring, struct pool_place *place)
{
	void *block = ring->blocks[ring->oldest];

	ring->oldest = (ring->oldest + 1) % MAX_BLOCKS;
	pool_place_find(block, place);
	count(ring, place, -1);
	return block;
}

/* Takes the oldest block if the ring holds more than @bytes. */
static void *take_excess(struct pool_quarantine *ring, size_t bytes, struct pool_place *place)
{
	unsigned long flags;
	void *block = NULL;

	spin_lock_irqsave(&ring->lock, flags);
	if (ring->bytes > bytes)
		block = take_oldest(ring, place);
	spin_unlock_irqrestore(&ring->lock, flags);
	return block;
}

/* Frees a claimed block of a checked pool. Older blocks leave the quarantine to make room. */
void pool_quarantine_free(struct pool_magazines *mags, const struct pool_place *place, void *block)
{
	struct pool_quarantine *ring = mags->quarantine;
	struct pool_place old_place;
	unsigned long flags;
	void *old = NULL;

	if (!pool_track_free(place, block)) {
		pool_bin_free(place, block);
		return;
	}

	spin_lock_irqsave(&ring->lock, flags);
	if (ring->count == MAX_BLOCKS)
		old = take_oldest(ring, &old_place);
	ring->blocks[(ring->oldest + ring->count) % MAX_BLOCKS] = block;
	count(ring, place, 1);
	ring->active = true;
	spin_unlock_irqrestore(&ring->lock, flags);

	if (old)
		pool_cpu_free(&old_place, old);
	while ((old = take_excess(ring, most_bytes(mags->heap), &old_place)))
		pool_cpu_free(&old_place, old);
}

/* Sends the waiting blocks straight to their runs. */
void pool_quarantine_flush(struct pool_magazines *mags)
{
	unsigned int left = MAX_BLOCKS;
	struct pool_place place;
	void *block;

	while (mags->quarantine && left-- && (block = take_excess(mags->quarantine, 0, &place)))
		pool_bin_free(&place, block);
}

/* Flushes the quarantine if nothing has entered it since the last call. */
void pool_quarantine_decay(struct pool_magazines *mags)
{
	struct pool_quarantine *ring = mags->quarantine;
	bool active;

	if (!ring)
		return;
	spin_lock_irq(&ring->lock);
	active = ring->active;
	ring->active = false;
	spin_unlock_irq(&ring->lock);
	if (!active)
		pool_quarantine_flush(mags);
}

/* Takes a bin's free blocks out, so as to look at them with no lock held, and puts them back. */
static void check_bin(struct pool_bin *bin)
{
	void **taken = NULL, *block;
	unsigned long left, flags;
	struct pool_place place;

	pool_bin_lock(bin, &flags);
	left = bin->nr_free;
	while (left-- && pool_bin_take(bin, &block + 1, 1, 0, POOL_NO_RUN)) {
		pool_bin_unlock(bin, &flags);
		pool_track_check_free_block(bin, block);
		*(void **)block = taken;
		taken = block;
		cond_resched();
		pool_bin_lock(bin, &flags);
	}
	pool_bin_unlock(bin, &flags);

	while ((block = taken)) {
		taken = *taken;
		pool_place_find(block, &place);
		pool_bin_free(&place, block);
		cond_resched();
	}
}

/* In checking mode, looks for writes to the free blocks that have live neighbours. May sleep. */
void pool_quarantine_check_bins(struct pool_magazines *mags)
{
	struct pool_bin *bin;

	if (!(mags->heap->base->flags & POOL_DEBUG))
		return;
	for_each_pool_bin(bin, mags->heap)
		check_bin(bin);
}
