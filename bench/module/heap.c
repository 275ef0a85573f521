// SPDX-License-Identifier: GPL-2.0
/* Sets up what each contender allocates from. */

#include <linux/sizes.h>

#include "heap.h"

/* Nobody keeps a dedicated cache for each of more sizes than this. */
#define MAX_CACHES		256

#define RAISED_SHEAF_OBJECTS	500
#define RAISED_SHEAF_BYTES	SZ_256K

struct kmem_cache *cache_create(enum contender who, size_t size)
{
	unsigned int raised = min_t(size_t, RAISED_SHEAF_OBJECTS, RAISED_SHEAF_BYTES / size);
	static unsigned int serial;
	char name[32];

	snprintf(name, sizeof(name), "pool_bench-%u", serial++);
	return create_unmerged(name, size, who == BY_SHEAVES ? raised : 0);
}

int heap_add_cache(struct heap *heap, enum contender who, size_t size)
{
	union cache *cache = cache_for(heap, size);
	char name[32];

	if (cache->slab)
		return 0;
	size = round_up(size, CACHE_STEP);
	if (who == BY_NAMED) {
		snprintf(name, sizeof(name), "size-%zu", size);
		cache->named = pool_cache_create(heap->pool, name, size, 0);
	} else {
		cache->slab = cache_create(who, size);
	}
	if (!cache->slab)
		return -ENOMEM;
	heap->nr_caches++;
	return 0;
}

/* The sizes that a row asks for, with repeats. Returns 0 after the last. */
size_t nth_size(const struct row *row, const struct plan *plan, unsigned int n)
{
	if (plan->events)
		return n < plan->length ? abs(plan->events[n].size) : 0;
	if (plan->steps)
		return n < plan->length ? plan->steps[n].new_size : 0;
	return n ? 0 : row->size;
}

static int add_caches(struct heap *heap, enum contender who, const struct row *row,
		      const struct plan *plan)
{
	unsigned int n = 0;
	size_t size;
	int err = 0;

	while (!err && (size = nth_size(row, plan, n++)))
		err = heap->nr_caches > MAX_CACHES ? -E2BIG : heap_add_cache(heap, who, size);
	return err;
}

/* Fails with -E2BIG when dedicated caches are no option for the row. */
struct heap *heap_create(enum contender who, const struct row *row, const struct plan *plan)
{
	size_t size, largest = row->max_size;
	struct heap *heap;
	unsigned int n = 0;
	int err = 0;

	while ((size = nth_size(row, plan, n++)))
		largest = max(largest, size);

	/* Room for kmalloc's class of the largest size. */
	n = roundup_pow_of_two(largest + CACHE_STEP) / CACHE_STEP + 1;
	heap = kvzalloc(struct_size(heap, caches, n), GFP_KERNEL);
	if (!heap)
		return ERR_PTR(-ENOMEM);

	if (uses_pool(who)) {
		struct pool_config config = { .flags = row->accounted ? POOL_ACCOUNT : 0 };

		heap->pool = pool_create("bench", &config);
		err = heap->pool ? 0 : -ENOMEM;
	} else if (who == BY_FLOOR) {
		heap->scratch = kmalloc(largest, GFP_KERNEL);
		err = heap->scratch ? 0 : -ENOMEM;
	}
	if (!err && (who == BY_NAMED || who == BY_CACHE || who == BY_SHEAVES))
		err = add_caches(heap, who, row, plan);
	if (err) {
		heap_destroy(heap);
		return ERR_PTR(err);
	}
	return heap;
}

void heap_destroy(struct heap *heap)
{
	union cache *cache;

	if (IS_ERR_OR_NULL(heap))
		return;
	/* Named caches end with their pool. */
	for (cache = heap->caches; heap->nr_caches && !heap->pool; cache++) {
		heap->nr_caches -= !!cache->slab;
		kmem_cache_destroy(cache->slab);
	}
	pool_destroy(heap->pool);
	kfree(heap->scratch);
	kvfree(heap);
}
