// SPDX-License-Identifier: GPL-2.0
/*
 * Making, filling and emptying one magazine. No slot may point into it meanwhile.
 *
 * Magazines have slab caches of their own. In kmalloc()'s powers of two, the hot first line of
 * every magazine would fall into the same few sets of the CPU's cache.
 */

#include "magazine.h"

#include <linux/poison.h>

static const unsigned int capacities[] = POOL_MAGAZINE_CAPACITIES;
static struct kmem_cache *slabs[ARRAY_SIZE(capacities)] __ro_after_init;

void pool_magazine_exit(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(capacities); i++)
		kmem_cache_destroy(slabs[i]);
}

int __init pool_magazine_init(void)
{
	struct pool_magazine *mag;
	char name[sizeof(POOL_COPY_NAME "-magazine-4294967295")];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(capacities); i++) {
		snprintf(name, sizeof(name), POOL_COPY_NAME "-magazine-%u", capacities[i]);
		/* The stale pointers in a magazine would hide leaks from kmemleak. */
		slabs[i] = kmem_cache_create(name, struct_size(mag, blocks, capacities[i] + 2), 0,
					     SLAB_HWCACHE_ALIGN | SLAB_NOLEAKTRACE, NULL);
		if (!slabs[i])
			return -ENOMEM;
	}
	return 0;
}

static struct kmem_cache *slab_for(unsigned int capacity)
{
	unsigned int i = 0;

	while (capacities[i] < capacity)
		i++;
	return slabs[i];
}

/* @change is 1 for a new magazine, and -1 for one that goes. */
static void count(struct pool_depot *depot, struct pool_magazine *mag, long change)
{
	long bytes = ALIGN(kmem_cache_size(slab_for(mag->capacity)), cache_line_size());

	atomic_long_add(change * bytes, &depot->mags->heap->base->overhead);
	atomic_long_add(change * mag->capacity * depot->bin.size, &depot->mags->capacity);
}

/*
 * Returns an empty magazine, or NULL if the budget has no room for it or slab no memory. One that
 * is @essential, because pool_alloc_nolock() has nothing else, is let past the budget.
 */
struct pool_magazine *pool_magazine_new(struct pool_depot *depot, bool essential)
{
	unsigned int capacity = pool_sizing_capacity(depot);
	struct pool_magazine *mag;

	if (!pool_sizing_allows_magazines(depot->mags, depot->bin.size) ||
	    (!essential && !pool_sizing_may_add(depot->mags, capacity * depot->bin.size)))
		return NULL;
	mag = kmem_cache_alloc(slab_for(capacity), POOL_GFP_MAGAZINE);
	if (!mag)
		return NULL;
	*mag = (struct pool_magazine){ .capacity = capacity };
	mag->blocks[0] = NULL;
	memset_p(mag->blocks + 1, LIST_POISON1, capacity);
	mag->blocks[capacity + 1] = NULL;
	count(depot, mag, 1);
	return mag;
}

void pool_magazine_free(struct pool_depot *depot, struct pool_magazine *mag)
{
	count(depot, mag, -1);
	kmem_cache_free(slab_for(mag->capacity), mag);
}

/* Fills the empty @mag from the runs, as pool_bin_take() does. */
void pool_magazine_fill(struct pool_depot *depot, struct pool_magazine *mag, enum pool_fit fit,
			unsigned int needed)
{
	void **blocks = mag->blocks + 1;
	unsigned int got = pool_bin_take(&depot->bin, blocks + mag->capacity, mag->capacity,
					 needed, fit);

	if (got < mag->capacity)
		memmove(blocks, blocks + mag->capacity - got, got * sizeof(*blocks));
	mag->count = got;
}

/* Sends the blocks of @mag back to their runs. */
void pool_magazine_empty(struct pool_depot *depot, struct pool_magazine *mag)
{
	pool_bin_give(&depot->bin, mag->blocks + 1, mag->count);
	mag->count = 0;
}

/* Empties and frees *@mag, if there is one. */
void pool_magazine_discard(struct pool_depot *depot, struct pool_magazine **mag)
{
	unsigned long flags;

	if (!*mag)
		return;
	if ((*mag)->count) {
		pool_bin_lock(&depot->bin, &flags);
		pool_magazine_empty(depot, *mag);
		pool_bin_unlock(&depot->bin, &flags);
	}
	pool_magazine_free(depot, *mag);
	*mag = NULL;
}

/* Sends all the blocks of @mag but the newest back to their runs. */
void pool_magazine_keep_newest(struct pool_depot *depot, struct pool_magazine *mag)
{
	unsigned long flags;

	if (mag->count <= 1)
		return;
	pool_bin_lock(&depot->bin, &flags);
	pool_bin_give(&depot->bin, mag->blocks + 1, mag->count - 1);
	pool_bin_unlock(&depot->bin, &flags);
	mag->blocks[1] = mag->blocks[mag->count];
	mag->count = 1;
}
