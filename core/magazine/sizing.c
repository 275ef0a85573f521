// SPDX-License-Identifier: GPL-2.0
/*
 * The sizing policy: how many free blocks may be kept out of the runs.
 *
 * Each class in each arena has one number, its quota of blocks. It starts at one SGI refill.
 *
 *   - It rises by the blocks that are fetched back from the runs soon after being spilled to them.
 *   - It falls by the blocks that sit unused, at each decay and before the pool grows.
 *   - In a mass delete it falls with the blocks that are left, since each cached one pins a run.
 *
 * A magazine holds the quota, up to a ceiling, and the depot holds the rest. Memory that is freed
 * once and for all thus goes straight to its runs, while a working set stays in magazines.
 *
 * Whatever the quotas, all of a pool's magazines together fit in one budget of bytes, even when
 * full. It is shared out among the CPUs and classes in use, so idle CPUs cost nothing.
 */

#include "magazine.h"

/* Under half, so that the rest of a limit is there for any CPU and class. */
#define BUDGET_SHARE_OF_LIMIT	3
#define BUDGET_SHARE_OF_RAM	8
/* One magazine's most, of the budget. */
#define MAGAZINE_SHARE		5
/* Classes up to this size get equal numbers of blocks, and larger ones equal bytes. */
#define MAX_WEIGHT		SZ_2K
#define MAX_QUOTA		SZ_256K	/* 2 MiB of pointers */
#define MAX_MAGAZINE_BYTES	SZ_512K
#define MAX_LARGE_MAGAZINE	16	/* where MAX_MAGAZINE_BYTES would allow fewer */
/* A block is unused once its CPU has made this many allocations for each block that it keeps. */
#define UNUSED_AFTER		4
/* How many such verdicts a CPU can save up by not growing. */
#define SAVED_VERDICTS		16
/* A few blocks are in use all the same if each has been allocated this often since the last. */
#define IN_USE_AFTER		2
#define FEW_BYTES		SZ_16K
/* A mass delete frees at least this much, or this share of the budget. */
#define MASS_BYTES		SZ_256K
#define MASS_SHARE		4
/* Its quota is this share of what is left. */
#define DRAINING_SHARE		32
/* It is near its end when this many refills are left. */
#define LAST_REFILLS		8

/* @limit is the lower of the pool's limits, in bytes, or 0. */
void pool_sizing_set_limit(struct pool_magazines *mags, size_t limit)
{
	u64 of_ram = (u64)totalram_pages() * (PAGE_SIZE / BUDGET_SHARE_OF_RAM);

	WRITE_ONCE(mags->budget, min_t(u64, (limit ?: SIZE_MAX) / BUDGET_SHARE_OF_LIMIT, of_ram));
}

/* One very large block on each CPU can be more than a pool should leave idle. */
bool pool_sizing_allows_magazines(struct pool_magazines *mags, unsigned int size)
{
	return size <= max_t(size_t, POOL_REFILL_BYTES, READ_ONCE(mags->budget) / MAGAZINE_SHARE);
}

/* Is there room in the budget for a magazine that holds @bytes? */
bool pool_sizing_may_add(struct pool_magazines *mags, size_t bytes)
{
	return atomic_long_read(&mags->capacity) + bytes <= READ_ONCE(mags->budget);
}

static unsigned int weight(unsigned int size)
{
	return min_t(size_t, size, MAX_WEIGHT);
}

/* The bytes that the budget allows for each of a class's magazines. */
static size_t fair_share(struct pool_magazines *mags, unsigned int size)
{
	size_t budget = READ_ONCE(mags->budget);
	unsigned int weights = max(atomic_read(&mags->weights), 1);
	/* Two on each CPU. With several CPUs, about half is left for the depots and latecomers. */
	unsigned int magazines = 2 * max(2 * atomic_read(&mags->nr_cpus) - 1, 1);

	return min(budget / magazines / weights * weight(size),
		   budget / MAGAZINE_SHARE);
}

/* Works out what the class's magazines should hold now. Needs no lock. */
unsigned int pool_sizing_capacity(struct pool_depot *depot)
{
	static const unsigned int capacities[] = POOL_MAGAZINE_CAPACITIES;
	unsigned int capacity = READ_ONCE(depot->sizing.quota), size = depot->bin.size, i = 0;
	size_t bytes = min(fair_share(depot->mags, size),
			   max_t(size_t, MAX_MAGAZINE_BYTES, MAX_LARGE_MAGAZINE * size));

	/*
	 * The quota began to rise only once a second magazine was full, so add that. Then round up
	 * to what the magazine's memory holds anyway, which also keeps the capacity from jittering.
	 */
	if (capacity > pool_size_refill(size)) {
		capacity += pool_size_refill(size);
		while (capacities[i] < min(capacity, POOL_MAGAZINE_MAX))
			i++;
		capacity = min_t(unsigned int, capacities[i], roundup_pow_of_two(capacity));
	}
	capacity = clamp_t(size_t, bytes / size, 1, capacity);

	if (capacity != READ_ONCE(depot->sizing.capacity))
		WRITE_ONCE(depot->sizing.capacity, capacity);
	return capacity;
}

/* For a depot that is about to be installed. */
void pool_sizing_add_depot(struct pool_depot *depot, unsigned int size)
{
	depot->sizing.quota = pool_size_refill(size);
	depot->sizing.spilled.memory = POOL_BLOCK_MEMORY;
	atomic_add(weight(size), &depot->mags->weights);
}

/* For one that another CPU's was installed in place of. */
void pool_sizing_drop_depot(struct pool_depot *depot, unsigned int size)
{
	atomic_sub(weight(size), &depot->mags->weights);
}

/* A closed class gets no magazine, and has no claim on the budget. Nothing allocates from it. */
void pool_sizing_set_closed(struct pool_magazines *mags, struct pool_class *class, bool closed)
{
	int claim = weight(class->size);
	unsigned int id;

	if (class->closed == closed)
		return;
	WRITE_ONCE(class->closed, closed);
	for (id = 0; id <= POOL_ARENA_RESERVE; id++) {
		if (pool_class_bin(class, id))
			atomic_add(closed ? -claim : claim, &mags->weights);
	}
}

/* The least that a refill should bring: SGI's, or up to a chunk once the class is large. */
static unsigned int least_quota(struct pool_bin *bin)
{
	return max_t(unsigned long, pool_size_refill(bin->size),
		     min_t(unsigned long, bin->nr_out / 64, POOL_REFILL_BYTES / bin->size));
}

static void set_quota(struct pool_depot *depot, unsigned int quota)
{
	lockdep_assert_held(&depot->bin.lock);
	WRITE_ONCE(depot->sizing.quota,
		   clamp_t(unsigned int, quota, least_quota(&depot->bin), MAX_QUOTA));
	pool_sizing_capacity(depot);
}

/* Is this a mass delete: has most of the class been freed, with no refill between? */
bool pool_sizing_is_draining(struct pool_depot *depot)
{
	/* Under a small limit, a few hundred cached blocks could pin every page. */
	size_t mass = min_t(size_t, MASS_BYTES, READ_ONCE(depot->mags->budget) / MASS_SHARE);
	unsigned long drained = depot->sizing.drained;

	return drained * depot->bin.size > mass && drained > depot->bin.nr_out;
}

/* @blocks went back to their runs, for lack of room here. */
void pool_sizing_spilled(struct pool_depot *depot, unsigned int blocks)
{
	unsigned long share = depot->bin.nr_out / DRAINING_SHARE;

	lockdep_assert_held(&depot->bin.lock);
	pool_spill_add(&depot->sizing.spilled, blocks);
	depot->sizing.drained += blocks;
	/* In halves, because each change costs a new magazine. */
	if (pool_sizing_is_draining(depot) && share < depot->sizing.quota)
		set_quota(depot, rounddown_pow_of_two(share ?: 1));
}

/* Is a mass delete so near its end that a CPU should keep only one magazine? Needs no lock. */
bool pool_sizing_is_nearly_drained(struct pool_depot *depot)
{
	/* A wrong answer costs one magazine. */
	return data_race(pool_sizing_is_draining(depot) &&
			 depot->bin.nr_out < LAST_REFILLS * pool_size_refill(depot->bin.size));
}

/* @blocks had to come from the runs. If they had been spilled, more room would have saved that. */
void pool_sizing_fetched(struct pool_depot *depot, unsigned int blocks)
{
	depot->sizing.drained = 0;
	set_quota(depot, depot->sizing.quota + pool_spill_missed(&depot->sizing.spilled, blocks));
}

/* @blocks sat here unused. What was spilled long ago says as little about the future. */
void pool_sizing_unused(struct pool_depot *depot, unsigned int blocks)
{
	depot->sizing.spilled.count /= 2;
	set_quota(depot, pool_excess(depot->sizing.quota, blocks));
}

/*
 * How many blocks of a refill are worth a new run: as many as the class has lately spilled, or
 * an amount that is small beside what it has in use.
 */
unsigned int pool_sizing_needed(struct pool_depot *depot)
{
	unsigned long spilled = pool_spill_recent(&depot->sizing.spilled);

	return min_t(unsigned long, max(spilled + 1, depot->bin.nr_out / 16), MAX_QUOTA);
}

/* May the depot take one more full magazine? */
bool pool_sizing_depot_has_room(struct pool_depot *depot)
{
	struct pool_magazines *mags = depot->mags;
	struct pool_bin *bin = &depot->bin;

	/* While much of a class is free blocks, more must reach their runs for any to empty. */
	if (bin->nr_free > bin->nr_out / 4 + PAGE_ALIGN(SZ_16K) / POOL_GRAIN)
		return false;
	/* Leave a quarter of the budget for CPUs that have no magazine yet. */
	return depot->nr_blocks + READ_ONCE(depot->sizing.capacity) < depot->sizing.quota &&
	       (depot->empty || pool_sizing_may_add(mags, READ_ONCE(mags->budget) / 4));
}

/*
 * The pool is about to grow while @cpu, which has made @allocs allocations, keeps @blocks of
 * other classes. Are those unused? Classes that take turns quickly never are, so they get room
 * for all their blocks; and the cost of giving blocks up is bounded for each allocation.
 */
bool pool_sizing_finds_unused(struct pool_cpu *cpu, unsigned long allocs, unsigned long blocks)
{
	unsigned long needed = blocks * UNUSED_AFTER;
	unsigned long since = min(allocs - cpu->allocs_judged, needed * SAVED_VERDICTS);

	lockdep_assert_held(&cpu->lock);
	if (!blocks || since < needed)
		return false;
	cpu->allocs_judged = allocs - since + needed;
	return true;
}

/* Is this cache, with its @blocks, an exception? Many small classes would else shed each other. */
bool pool_sizing_finds_in_use(struct pool_cpu_cache *cache, unsigned int blocks)
{
	u16 since = pool_slot_pops(cache->slot) - cache->pops_judged;

	cache->pops_judged += since;
	return since >= IN_USE_AFTER * blocks && blocks * cache->depot->bin.size <= FEW_BYTES;
}
