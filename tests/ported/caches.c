// SPDX-License-Identifier: GPL-2.0
/* Each way to make a kmem_cache and allocate from it, and where the objects then lie. */

#include "slab_user.h"

#include <linux/list_lru.h>
#include <linux/mempool.h>

#define MANY 200

#ifdef POOL_LACKS_LRU_ALLOC
#define kmem_cache_alloc_lru(...) NULL
#endif

static void construct(void *object)
{
	*(int *)object = 42;
}

static void *objects[MANY];

static bool gives_from_slab(struct kmem_cache *cache, gfp_t gfp)
{
	void *object = kmem_cache_alloc(cache, gfp);
	bool on_slab = is_on_slab(object);

	kmem_cache_free(cache, object);
	return on_slab;
}

static void must_stay(struct kmem_cache *cache)
{
	MUST(gives_from_slab(cache, GFP_KERNEL));
	kmem_cache_destroy(cache);
}

static void try_needs(void)
{
	struct kmem_cache *cache = kmem_cache_create("constructed", 40, 0, 0, construct);
	int *object = kmem_cache_alloc(cache, GFP_KERNEL);

	MUST(*object == 42);
	kfree(object);
	must_stay(cache);
	must_stay(kmem_cache_create("typesafe", 40, 0, SLAB_TYPESAFE_BY_RCU, NULL));
	must_stay(kmem_cache_create_usercopy("copied", 40, 0, 0, 8, 16, NULL));
	must_stay(kmem_cache_create("zoned", 40, 0, SLAB_CACHE_DMA32, NULL));
	must_stay(kmem_cache_create("poisoned", 40, 0, SLAB_POISON, NULL));
	if (SLAB_ACCOUNT)
		must_stay(kmem_cache_create("accounted", 40, 0, SLAB_ACCOUNT, NULL));
}

/* A need that only a call shows. Objects from before it still go home. */
static void try_late_need(const char *name, void *(*alloc)(struct kmem_cache *cache))
{
	struct kmem_cache *cache = kmem_cache_create(name, 40, 0, 0, NULL);
	void *early = kmem_cache_alloc(cache, GFP_KERNEL), *late = alloc(cache);

	MUST(!is_on_slab(early) && is_on_slab(late));
	kmem_cache_free(cache, early);
	kmem_cache_free(cache, late);
	must_stay(cache);
}

static void *alloc_charged(struct kmem_cache *cache)
{
	return kmem_cache_alloc(cache, GFP_KERNEL_ACCOUNT);
}

static void *alloc_placed(struct kmem_cache *cache)
{
	return kmem_cache_alloc_node(cache, GFP_KERNEL, first_online_node);
}

static void *alloc_listed(struct kmem_cache *cache)
{
	struct list_lru lru;
	void *object;

	list_lru_init(&lru);
	object = kmem_cache_alloc_lru(cache, &lru, GFP_KERNEL);
	list_lru_destroy(&lru);
	return object;
}

static void try_shape(unsigned int size, unsigned int align, slab_flags_t flags,
		      unsigned long boundary)
{
	struct kmem_cache *cache = kmem_cache_create("a_name/with\todd_bytes", size, align, flags,
						     NULL);
	unsigned int i;

	if (!MUST(kmem_cache_alloc_bulk(cache, GFP_KERNEL | __GFP_ZERO, MANY, objects)))
		return;
	for (i = 0; i < MANY; i++) {
		MUST(!is_on_slab(objects[i]) && IS_ALIGNED((unsigned long)objects[i], boundary));
		MUST(ksize(objects[i]) >= size && !memchr_inv(objects[i], 0, size));
		memset(objects[i], 0xa5, size);
	}
	kmem_cache_free_bulk(cache, MANY, objects);
	MUST(!kmem_cache_shrink(cache));
	kmem_cache_destroy(cache);
}

static void try_calls(void)
{
	mempool_t *reserve = mempool_create_slab_pool(2, things);
	void *object = mempool_alloc(reserve, GFP_KERNEL);

	MUST(!is_on_slab(object));
	kmem_cache_free(things, object);
	mempool_free(kmem_cache_alloc(things, GFP_KERNEL), reserve);
	mempool_destroy(reserve);

	object = kmem_cache_alloc_node(things, GFP_KERNEL, NUMA_NO_NODE);
	MUST(!is_on_slab(object));
	kmem_cache_free(things, object);
	/* Slab ignores these flags, which a pool would report. */
	MUST(!gives_from_slab(things, GFP_KERNEL | __GFP_COMP));
	MUST(!gives_from_slab(things, GFP_KERNEL | __GFP_MOVABLE));
	kmem_cache_destroy(NULL);
}

/* Slab would merge these, and more of them than the table has buckets. */
static void try_many(void)
{
	static struct kmem_cache *caches[300];
	char name[16];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(caches); i++) {
		snprintf(name, sizeof(name), "twin%u", i);
		caches[i] = kmem_cache_create(name, 96, 0, 0, NULL);
	}
	for (i = 0; i < ARRAY_SIZE(caches); i++) {
		MUST(!gives_from_slab(caches[i], GFP_KERNEL));
		kmem_cache_destroy(caches[i]);
	}
}

void try_caches(void)
{
	try_needs();
	try_late_need("charged", alloc_charged);
	if (nr_node_ids > 1)
		try_late_need("placed", alloc_placed);
	if (!__is_defined(POOL_LACKS_LRU_ALLOC))
		try_late_need("listed", alloc_listed);

	try_shape(20, 0, 0, 8);
	try_shape(20, 0, SLAB_HWCACHE_ALIGN, 32);
	try_shape(100, 0, SLAB_HWCACHE_ALIGN | SLAB_RECLAIM_ACCOUNT, cache_line_size());
	try_shape(300, 256, SLAB_PANIC, 256);
	try_shape(5000, 0, 0, 8);
	try_calls();
	try_many();
}
