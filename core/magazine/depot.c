// SPDX-License-Identifier: GPL-2.0
/*
 * The depot: where CPUs exchange an empty magazine for a full one, or the reverse, in constant
 * time. When it has no full magazine, or no room for one, the blocks come from or go to the bin.
 */

#include "magazine.h"
#include "../base/trace.h"

/* The depot, and so the bin, of @class in @arena. Returns NULL if it cannot be made. */
struct pool_depot *pool_depot_get(struct pool_magazines *mags, struct pool_arena *arena,
				  struct pool_class *class, gfp_t gfp)
{
	struct pool_depot *depot;
	struct pool_bin *bin;
	size_t bytes;

	if (!arena)
		return NULL;
	bin = pool_class_bin(class, arena->id);
	if (likely(bin))
		return pool_depot_of(bin);

	bytes = struct_size(depot, caches, nr_cpu_ids);
	depot = pool_meta_alloc(mags->heap->base, bytes, gfp, pool_arena_nid(arena->id));
	if (!depot)
		return NULL;
	depot->mags = mags;
	pool_sizing_add_depot(depot, class->size);
	if (!pool_bin_install(&depot->bin, arena, class)) {
		pool_sizing_drop_depot(depot, class->size);
		pool_meta_free(mags->heap->base, depot, bytes);
	}
	return pool_depot_of(pool_class_bin(class, arena->id));
}

static void push(struct pool_magazine **list, struct pool_magazine *mag)
{
	mag->next = *list;
	WRITE_ONCE(*list, mag);
}

static struct pool_magazine *pop(struct pool_magazine **list)
{
	struct pool_magazine *mag = *list;

	if (mag)
		WRITE_ONCE(*list, mag->next);
	return mag;
}

static void deposit(struct pool_depot *depot, struct pool_magazine *mag)
{
	lockdep_assert_held(&depot->bin.lock);
	push(&depot->full, mag);
	depot->nr_blocks += mag->count;
	atomic_long_add(mag->count * depot->bin.size, &depot->mags->in_depots);
}

static struct pool_magazine *withdraw(struct pool_depot *depot)
{
	struct pool_magazine *mag = pop(&depot->full);

	lockdep_assert_held(&depot->bin.lock);
	if (mag) {
		depot->nr_blocks -= mag->count;
		atomic_long_sub(mag->count * depot->bin.size, &depot->mags->in_depots);
		depot->low = min(depot->low, depot->nr_blocks);
	}
	return mag;
}

/*
 * Exchanges an empty magazine, or NULL, for one with blocks in it. The result is still empty if
 * the arena has no memory left, and NULL if there is none for a magazine. At least @least blocks
 * are worth a new run.
 */
struct pool_magazine *pool_depot_refill(struct pool_depot *depot, struct pool_magazine *mag,
					enum pool_fit fit, unsigned int least)
{
	unsigned long flags;

	if (!mag && !READ_ONCE(depot->full)) {
		mag = pool_magazine_new(depot, false);
		if (!mag)
			return NULL;
	}

	pool_bin_lock(&depot->bin, &flags);
	if (depot->full) {
		if (mag)
			push(&depot->empty, mag);
		mag = withdraw(depot);
	} else if (mag) {
		pool_magazine_fill(depot, mag, fit, max(least, pool_sizing_needed(depot)));
		pool_sizing_fetched(depot, mag->count);
	}
	pool_bin_unlock(&depot->bin, &flags);

	if (mag && mag->count)
		trace_pool_refill(depot->mags->heap->base, depot->bin.size, mag->count);
	return mag;
}

static void spill(struct pool_depot *depot, struct pool_magazine *mag)
{
	unsigned int blocks = mag->count;

	pool_magazine_empty(depot, mag);
	pool_sizing_spilled(depot, blocks);
}

/* Exchanges a magazine with blocks in it for an empty one, or for NULL if there is none. */
struct pool_magazine *pool_depot_spill(struct pool_depot *depot, struct pool_magazine *mag)
{
	unsigned long flags;

	pool_bin_lock(&depot->bin, &flags);
	if (pool_sizing_depot_has_room(depot)) {
		deposit(depot, mag);
		mag = pop(&depot->empty);
	} else {
		spill(depot, mag);
		/* The depot's blocks would pin their runs until decay. */
		if (depot->full && pool_sizing_is_draining(depot)) {
			push(&depot->empty, withdraw(depot));
			spill(depot, depot->empty);
		}
	}
	pool_bin_unlock(&depot->bin, &flags);
	return mag;
}

/* Sends up to @most blocks of one magazine back to their runs. Returns how many. */
static unsigned int flush_one(struct pool_depot *depot, unsigned long most)
{
	struct pool_magazine *mag;
	unsigned int blocks = 0;
	unsigned long flags;

	pool_bin_lock(&depot->bin, &flags);
	mag = withdraw(depot);
	if (mag) {
		blocks = min_t(unsigned long, mag->count, most);
		mag->count -= blocks;
		pool_bin_give(&depot->bin, mag->blocks + 1 + mag->count, blocks);
		if (mag->count) {
			deposit(depot, mag);
			mag = NULL;
		}
	}
	pool_bin_unlock(&depot->bin, &flags);

	if (mag)
		pool_magazine_free(depot, mag);
	return blocks;
}

/*
 * Empties the depots on NUMA node @nid, or on any, until @goal pages are idle there. Returns
 * whether there was anything in them.
 */
bool pool_depot_flush(struct pool_magazines *mags, int nid, unsigned long goal, bool may_sleep)
{
	unsigned long budget = may_sleep ? ULONG_MAX : POOL_ATOMIC_BLOCKS, flushed = 0;
	struct pool_bin *bin;

	if (!atomic_long_read(&mags->in_depots))
		return false;
	for_each_pool_bin(bin, mags->heap) {
		if (nid != NUMA_NO_NODE && nid != bin->arena->id)
			continue;
		while (READ_ONCE(pool_depot_of(bin)->full)) {
			if (pool_arena_idle_pages(mags->heap, nid) >= goal || flushed >= budget)
				return flushed;
			flushed += flush_one(pool_depot_of(bin), budget - flushed);
			if (may_sleep)
				cond_resched();
		}
	}
	return flushed;
}

static void free_empties(struct pool_depot *depot)
{
	struct pool_magazine *empty, *mag;
	unsigned long flags;

	pool_bin_lock(&depot->bin, &flags);
	empty = depot->empty;
	depot->empty = NULL;
	pool_bin_unlock(&depot->bin, &flags);

	while ((mag = pop(&empty))) {
		pool_magazine_free(depot, mag);
		cond_resched();
	}
}

/* Gives up all its magazines. May sleep. */
void pool_depot_empty(struct pool_depot *depot)
{
	while (flush_one(depot, ULONG_MAX))
		cond_resched();
	free_empties(depot);
}

/* Frees the empty magazines of all depots. May sleep. */
void pool_depot_free_empties(struct pool_magazines *mags)
{
	struct pool_bin *bin;

	for_each_pool_bin(bin, mags->heap)
		free_empties(pool_depot_of(bin));
}

/* A CPU has given up @blocks that it was not using. */
void pool_depot_note_unused(struct pool_depot *depot, unsigned int blocks)
{
	unsigned long flags;

	pool_bin_lock(&depot->bin, &flags);
	pool_sizing_unused(depot, blocks);
	pool_sizing_spilled(depot, blocks);
	pool_bin_unlock(&depot->bin, &flags);
}

/* Gives up the magazines that no CPU has needed since the last call. May sleep. */
void pool_depot_decay(struct pool_depot *depot)
{
	unsigned int unused, blocks;
	unsigned long flags;

	pool_bin_lock(&depot->bin, &flags);
	unused = depot->low;
	depot->low = depot->nr_blocks;
	pool_sizing_unused(depot, unused);
	pool_bin_unlock(&depot->bin, &flags);

	for (; unused && (blocks = flush_one(depot, unused)); unused -= blocks)
		cond_resched();
	free_empties(depot);
}

/* Drops the depot's blocks without freeing each, because the bin is about to be reset. */
void pool_depot_forget(struct pool_depot *depot)
{
	struct pool_magazine *mag;
	unsigned long flags;

	do {
		pool_bin_lock(&depot->bin, &flags);
		mag = withdraw(depot);
		if (mag) {
			mag->count = 0;
			push(&depot->empty, mag);
		}
		pool_bin_unlock(&depot->bin, &flags);
	} while (mag);
}
