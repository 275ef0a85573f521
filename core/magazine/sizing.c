// SPDX-License-Identifier: GPL-2.0
/*
 * How many free blocks a class may keep in its magazines and its depot.
 *
 * Both grow only for a class that needs blocks again after it had no room for them: first
 * the magazines, and at their full size the depot. Memory that is freed once and for all
 * therefore goes straight back to its runs.
 */

#include "magazine.h"

#define MAX_MAGAZINE_BYTES	SZ_512K
#define MAX_LARGE_MAGAZINE	16	/* where MAX_MAGAZINE_BYTES would allow fewer */
#define EARNED_PER_MISS		8
#define MAGAZINE_SHARE		16	/* of a limit */
#define MAGAZINE_SHARE_OF_RAM	64	/* split among the CPUs */
#define MAX_DEPOT		SZ_256K	/* 2 MiB of pointers */
#define DEPOT_SHARE		4
#define DEPOT_SHARE_OF_RAM	16

void pool_sizing_init(struct pool_sizing *sizing, unsigned int class)
{
	sizing->capacity = pool_class_refill(class);
}

/* How many blocks of @class fit in a @share of the limit, and in @ram pages. */
static unsigned long blocks_within(struct pool_heap *heap, unsigned int class, unsigned int share,
				   unsigned long ram)
{
	unsigned long pages = min3(pool_heap_limit(heap) / share, ram, LONG_MAX / PAGE_SIZE);

	return (pages << PAGE_SHIFT) / pool_class_size(class);
}

/* One very large block on each CPU can be more than a pool should leave idle. */
bool pool_sizing_allows_magazines(struct pool_heap *heap, unsigned int class)
{
	return pool_class_size(class) <= POOL_REFILL_BYTES ||
	       blocks_within(heap, class, MAGAZINE_SHARE, ULONG_MAX);
}

static unsigned int next_capacity(struct pool_depot *depot)
{
	static const unsigned int capacities[] = POOL_MAGAZINE_CAPACITIES;
	unsigned long capacity = READ_ONCE(depot->sizing.capacity), most;
	const unsigned int *next = capacities;

	if (capacity == POOL_MAGAZINE_MAX)
		return capacity;
	while (*next <= capacity)
		next++;
	most = clamp_t(unsigned long, MAX_MAGAZINE_BYTES / depot->bin.size, MAX_LARGE_MAGAZINE,
		       *next);
	return max(capacity, min(most, blocks_within(depot->mags->heap, depot->bin.class,
						     MAGAZINE_SHARE, totalram_pages() /
						     MAGAZINE_SHARE_OF_RAM / nr_cpu_ids)));
}

bool pool_sizing_may_grow(struct pool_depot *depot)
{
	return next_capacity(depot) > READ_ONCE(depot->sizing.capacity);
}

/* Larger magazines cost memory, so the capacity rises only once enough misses have added up. */
static void earn(struct pool_depot *depot, unsigned int entries)
{
	struct pool_sizing *sizing = &depot->sizing;
	unsigned int earned = READ_ONCE(sizing->earned) + entries;

	if (earned >= READ_ONCE(sizing->capacity)) {
		WRITE_ONCE(sizing->capacity, next_capacity(depot));
		earned = 0;
	}
	WRITE_ONCE(sizing->earned, earned);
}

void pool_sizing_cpu_overflowed(struct pool_depot *depot)
{
	if (pool_sizing_may_grow(depot))
		WRITE_ONCE(depot->sizing.overflowed, true);
}

/* A CPU that runs out of blocks after one ran out of room would have gained by more room. */
void pool_sizing_cpu_ran_out(struct pool_depot *depot)
{
	if (!READ_ONCE(depot->sizing.overflowed))
		return;
	WRITE_ONCE(depot->sizing.overflowed, false);
	earn(depot, EARNED_PER_MISS);
}

/*
 * How many blocks of a refill are worth a new run: as many as the class has lately spilled, or
 * an amount that is small beside what it has in use.
 */
unsigned int pool_sizing_needed(struct pool_depot *depot)
{
	unsigned long small = min_t(unsigned long, depot->bin.nr_out / 8,
				    POOL_REFILL_BYTES / depot->bin.size);

	return max_t(unsigned long, depot->sizing.spilled + 1, small);
}

/* While much of a class's memory is free blocks, more must reach their runs for any to empty. */
bool pool_sizing_depot_has_room(struct pool_depot *depot)
{
	return depot->nr_blocks < depot->sizing.depot_room &&
	       depot->bin.nr_free <= depot->bin.nr_out / 4 + PAGE_ALIGN(SZ_16K) / POOL_GRAIN;
}

void pool_sizing_spilled(struct pool_depot *depot, unsigned int blocks)
{
	lockdep_assert_held(&depot->bin.lock);
	if (depot->sizing.spilled < MAX_DEPOT)
		depot->sizing.spilled += blocks;
}

/* @blocks had to come from the runs. If they had been spilled, more room would have saved that. */
void pool_sizing_fetched(struct pool_depot *depot, unsigned int blocks)
{
	struct pool_sizing *sizing = &depot->sizing;
	unsigned int missed = min(blocks, sizing->spilled);
	struct pool_bin *bin = &depot->bin;

	lockdep_assert_held(&bin->lock);
	sizing->spilled -= missed;
	if (missed && pool_sizing_may_grow(depot))
		earn(depot, (missed + sizing->spilled) / 2);
	else if (missed)
		sizing->depot_room = min3(sizing->depot_room + missed + 0UL, MAX_DEPOT + 0UL,
					  blocks_within(depot->mags->heap, bin->class, DEPOT_SHARE,
							totalram_pages() / DEPOT_SHARE_OF_RAM));

	/* A class that only grows never spills, but it too does better with a chunk at a time. */
	if (blocks == READ_ONCE(sizing->capacity) && blocks <= bin->nr_out / 8 &&
	    blocks * bin->size < POOL_REFILL_BYTES)
		earn(depot, blocks);
}

/* @unused blocks have sat in the depot since the last decay. */
void pool_sizing_decay(struct pool_depot *depot, unsigned int unused)
{
	lockdep_assert_held(&depot->bin.lock);
	depot->sizing.depot_room = pool_excess(depot->sizing.depot_room, unused);
	depot->sizing.spilled /= 2;
}
