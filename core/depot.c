// SPDX-License-Identifier: GPL-2.0
/*
 * Batches, and each bin's depot of full ones, which CPUs exchange in constant time.
 *
 * Both grow only for a class that needs blocks again after it had no room for them: first
 * the batches, and at their full size the depot. Memory that is freed once and for all
 * therefore goes straight back to its runs.
 */

#include "pool.h"
#include "trace.h"

#include <linux/poison.h>

#define FIRST_BATCH		20	/* as in the SGI refill */
#define MAX_BATCH		500UL
#define MAX_BATCH_BYTES		SZ_512K
#define MAX_LARGE_BATCH		16	/* where MAX_BATCH_BYTES would allow fewer */
#define CELLS_PER_SWING		8
#define BATCH_SHARE		16	/* of a limit */
#define BATCH_SHARE_OF_RAM	64	/* split among the CPUs */
#define MAX_DEPOT		SZ_256K	/* 2 MiB of pointers */
#define DEPOT_SHARE		4
#define DEPOT_SHARE_OF_RAM	16

/*
 * Each size is an odd number of cache lines. kmalloc()'s powers of two would put the hot first
 * line of every batch into the same few cache sets.
 */
static const unsigned int capacities[] = { FIRST_BATCH, 52, 116, 244, MAX_BATCH };
static struct kmem_cache *batch_caches[ARRAY_SIZE(capacities)] __ro_after_init;

void pool_batches_exit(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(capacities); i++)
		kmem_cache_destroy(batch_caches[i]);
}

int __init pool_batches_init(void)
{
	static const char * const names[] = {
		"pool_batch-20", "pool_batch-52", "pool_batch-116", "pool_batch-244",
		"pool_batch-500",
	};
	struct pool_batch *batch;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(capacities); i++) {
		size_t size = struct_size(batch, blocks, capacities[i] + 2);

		/* The stale pointers in a batch would hide leaks from kmemleak. */
		batch_caches[i] = kmem_cache_create(names[i], size, 0,
						    SLAB_HWCACHE_ALIGN | SLAB_NOLEAKTRACE, NULL);
		if (!batch_caches[i])
			return -ENOMEM;
	}
	return 0;
}

/* The index of the smallest size that holds @capacity blocks, or of the largest. */
static unsigned int size_index(unsigned int capacity)
{
	unsigned int i = 0;

	while (i < ARRAY_SIZE(capacities) - 1 && capacities[i] < capacity)
		i++;
	return i;
}

/* How many blocks of @class fit in a @share of what the pool may keep, and of @ram pages. */
static unsigned long blocks_within(struct pool *pool, unsigned int class, unsigned int share,
				   unsigned long ram)
{
	unsigned long pages = pool_limit(pool) / share;

	pages = min3(pages, ram, LONG_MAX / PAGE_SIZE);
	return (pages << PAGE_SHIFT) / pool_class_size(class);
}

/* One very large block on each CPU can be more than a pool should leave idle. */
bool pool_class_is_cached(struct pool *pool, unsigned int class)
{
	return pool_class_size(class) <= POOL_REFILL_BYTES ||
	       blocks_within(pool, class, BATCH_SHARE, ULONG_MAX);
}

unsigned int pool_first_batch_size(unsigned int class)
{
	return clamp_t(size_t, POOL_REFILL_BYTES / pool_class_size(class), 1, FIRST_BATCH);
}

static unsigned int next_batch_size(struct pool_bin *bin)
{
	unsigned long size = READ_ONCE(bin->batch_size), next, most;

	if (size == MAX_BATCH)
		return size;
	next = capacities[size_index(size + 1)];
	most = clamp_t(unsigned long, MAX_BATCH_BYTES / bin->size, MAX_LARGE_BATCH, MAX_BATCH);
	return max(size, min3(next, most,
			      blocks_within(bin->node->pool, bin->class, BATCH_SHARE,
					    totalram_pages() / BATCH_SHARE_OF_RAM / nr_cpu_ids)));
}

bool pool_batch_may_grow(struct pool_bin *bin)
{
	return next_batch_size(bin) > READ_ONCE(bin->batch_size);
}

/* Larger batches cost memory, so a rare burst does not get them. */
static void earn_cells(struct pool_bin *bin, unsigned int cells)
{
	unsigned int earned = READ_ONCE(bin->cells_earned) + cells;

	if (earned >= READ_ONCE(bin->batch_size)) {
		WRITE_ONCE(bin->batch_size, next_batch_size(bin));
		earned = 0;
	}
	WRITE_ONCE(bin->cells_earned, earned);
}

/* A CPU is out of blocks, after one was out of room. */
void pool_batch_ran_out(struct pool_bin *bin)
{
	WRITE_ONCE(bin->overflowed, false);
	earn_cells(bin, CELLS_PER_SWING);
}

struct pool_batch *pool_batch_new(struct pool_bin *bin)
{
	unsigned int capacity = READ_ONCE(bin->batch_size);
	struct kmem_cache *cache = batch_caches[size_index(capacity)];
	struct pool *pool = bin->node->pool;
	struct pool_batch *batch;

	if (!pool_class_is_cached(pool, bin->class))
		return NULL;
	batch = kmem_cache_alloc(cache, POOL_GFP_BATCH);
	if (!batch)
		return NULL;
	*batch = (struct pool_batch){ .capacity = capacity, .grown = !pool_batch_may_grow(bin) };
	batch->blocks[0] = NULL;
	memset(batch->blocks + 1, POISON_FREE, capacity * sizeof(void *));
	batch->blocks[capacity + 1] = NULL;
	atomic_long_add(ALIGN(kmem_cache_size(cache), cache_line_size()), &pool->overhead);
	atomic_long_add(capacity * (size_t)bin->size, &pool->cache_room);
	return batch;
}

static void free_batch(struct pool_bin *bin, struct pool_batch *batch)
{
	struct kmem_cache *cache = batch_caches[size_index(batch->capacity)];
	struct pool *pool = bin->node->pool;

	atomic_long_sub(ALIGN(kmem_cache_size(cache), cache_line_size()), &pool->overhead);
	atomic_long_sub(batch->capacity * (size_t)bin->size, &pool->cache_room);
	kmem_cache_free(cache, batch);
}

static void empty_batch(struct pool_bin *bin, struct pool_batch *batch)
{
	pool_bin_give(bin, batch->blocks + 1, batch->count);
	batch->count = 0;
}

static void fill_batch(struct pool_bin *bin, struct pool_batch *batch, enum pool_fit fit)
{
	void **blocks = batch->blocks + 1;
	unsigned int got = pool_bin_take(bin, blocks + batch->capacity, batch->capacity, fit);

	if (got < batch->capacity)
		memmove(blocks, blocks + batch->capacity - got, got * sizeof(*blocks));
	batch->count = got;
}

/* Returns the blocks of a batch that no CPU can reach to their runs, and frees it. */
void pool_batch_discard(struct pool_bin *bin, struct pool_batch *batch)
{
	unsigned long flags;

	pool_bin_lock(bin, &flags);
	empty_batch(bin, batch);
	pool_bin_unlock(bin, &flags);
	free_batch(bin, batch);
}

/* The same, but the batch stays, with its newest block. */
void pool_batch_thin(struct pool_bin *bin, struct pool_batch *batch)
{
	unsigned long flags;

	if (batch->count <= 1)
		return;
	pool_bin_lock(bin, &flags);
	pool_bin_give(bin, batch->blocks + 1, batch->count - 1);
	pool_bin_unlock(bin, &flags);
	batch->blocks[1] = batch->blocks[batch->count];
	batch->count = 1;
}

static void push_batch(struct pool_batch **list, struct pool_batch *batch)
{
	batch->next = *list;
	WRITE_ONCE(*list, batch);
}

static struct pool_batch *pop_batch(struct pool_batch **list)
{
	struct pool_batch *batch = *list;

	if (batch)
		WRITE_ONCE(*list, batch->next);
	return batch;
}

static void deposit(struct pool_bin *bin, struct pool_batch *batch)
{
	push_batch(&bin->depot, batch);
	bin->nr_depot += batch->count;
}

static struct pool_batch *withdraw(struct pool_bin *bin)
{
	struct pool_batch *batch = pop_batch(&bin->depot);

	if (batch) {
		bin->nr_depot -= batch->count;
		bin->depot_low = min(bin->depot_low, bin->nr_depot);
	}
	return batch;
}

/* @got blocks had to come from the runs. If they were spilled, more room would have paid. */
static void learn_from_miss(struct pool_bin *bin, unsigned int got)
{
	unsigned int missed = min(got, bin->spilled), most;

	if (!missed)
		return;
	bin->spilled -= missed;
	if (pool_batch_may_grow(bin)) {
		earn_cells(bin, (missed + bin->spilled) / 2);
		return;
	}
	most = min_t(unsigned long, MAX_DEPOT,
		     blocks_within(bin->node->pool, bin->class, DEPOT_SHARE,
				   totalram_pages() / DEPOT_SHARE_OF_RAM));
	bin->depot_room = min(bin->depot_room + missed, most);
}

/* A class that only grows never overflows, but it too does better with a chunk at a time. */
static void learn_from_growth(struct pool_bin *bin, struct pool_batch *batch)
{
	if (batch->count == READ_ONCE(bin->batch_size) && batch->count <= bin->nr_out / 8 &&
	    batch->count * bin->size < POOL_REFILL_BYTES)
		earn_cells(bin, batch->count);
}

/*
 * Exchanges an empty batch, or NULL, for one with blocks in it. The result is still empty if
 * the node has no memory left, and NULL if there is none for a batch.
 */
struct pool_batch *pool_depot_refill(struct pool_bin *bin, struct pool_batch *batch,
				     enum pool_fit fit)
{
	unsigned long flags;

	if (!batch && !READ_ONCE(bin->depot))
		batch = pool_batch_new(bin);

	pool_bin_lock(bin, &flags);
	if (bin->depot) {
		if (batch)
			push_batch(&bin->empties, batch);
		batch = withdraw(bin);
	} else if (batch) {
		fill_batch(bin, batch, fit);
		learn_from_miss(bin, batch->count);
		learn_from_growth(bin, batch);
	}
	pool_bin_unlock(bin, &flags);

	if (batch && batch->count)
		trace_pool_refill(bin->node->pool, bin->size, batch->count);
	return batch;
}

/* While much of a class's memory is holes, blocks must reach their runs for any to empty. */
static bool depot_accepts(struct pool_bin *bin)
{
	return bin->nr_depot < bin->depot_room &&
	       bin->nr_free <= bin->nr_out / 4 + PAGE_ALIGN(SZ_16K) / POOL_GRAIN;
}

/* Exchanges a batch with blocks in it for an empty one, or for NULL if there is none. */
struct pool_batch *pool_depot_spill(struct pool_bin *bin, struct pool_batch *batch)
{
	unsigned long flags;

	pool_bin_lock(bin, &flags);
	if (depot_accepts(bin)) {
		deposit(bin, batch);
		batch = pop_batch(&bin->empties);
	} else {
		if (bin->spilled < MAX_DEPOT)
			bin->spilled += batch->count;
		empty_batch(bin, batch);
	}
	pool_bin_unlock(bin, &flags);
	return batch;
}

/* Sends one batch of the depot back to the runs. Returns false if there was none. */
bool pool_depot_flush_one(struct pool_bin *bin)
{
	struct pool_batch *batch;
	unsigned long flags;

	pool_bin_lock(bin, &flags);
	batch = withdraw(bin);
	if (batch)
		empty_batch(bin, batch);
	pool_bin_unlock(bin, &flags);

	if (!batch)
		return false;
	free_batch(bin, batch);
	return true;
}

/* May sleep. */
void pool_depot_free_empties(struct pool_bin *bin)
{
	struct pool_batch *empties, *batch;
	unsigned long flags;

	pool_bin_lock(bin, &flags);
	empties = bin->empties;
	bin->empties = NULL;
	pool_bin_unlock(bin, &flags);

	while ((batch = pop_batch(&empties))) {
		free_batch(bin, batch);
		cond_resched();
	}
}

/* Gives up the batches that the low-water mark shows were not needed. May sleep. */
void pool_depot_decay(struct pool_bin *bin)
{
	unsigned int batch_size = READ_ONCE(bin->batch_size), unused;
	unsigned long flags;

	pool_bin_lock(bin, &flags);
	unused = bin->depot_low;
	bin->depot_low = bin->nr_depot;
	bin->depot_room -= min(unused, bin->depot_room);
	bin->spilled /= 2;
	pool_bin_unlock(bin, &flags);

	for (; unused && pool_depot_flush_one(bin); unused -= min(unused, batch_size))
		cond_resched();
	pool_depot_free_empties(bin);
}

/* Drops the depot's blocks unseen, before a reset. May sleep. */
void pool_depot_forget(struct pool_bin *bin)
{
	struct pool_batch *batch;
	unsigned long flags;

	do {
		pool_bin_lock(bin, &flags);
		batch = withdraw(bin);
		if (batch) {
			batch->count = 0;
			push_batch(&bin->empties, batch);
		}
		pool_bin_unlock(bin, &flags);
	} while (batch);
}
