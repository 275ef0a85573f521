// SPDX-License-Identifier: GPL-2.0
/* A redirected module's allocations. Each goes to the pool if its cache has an open route. */

#include "redirect.h"

#include <linux/mempool.h>

#define slab_alloc	POOL_UNPROFILED(kmem_cache_alloc)
#define slab_alloc_node	POOL_UNPROFILED(kmem_cache_alloc_node)
#define slab_alloc_lru	POOL_UNPROFILED(kmem_cache_alloc_lru)
#define slab_alloc_bulk	POOL_UNPROFILED(kmem_cache_alloc_bulk)

POOL_WRAPS(slab_alloc);
POOL_WRAPS(slab_alloc_node);
POOL_WRAPS(slab_alloc_lru);
POOL_WRAPS(slab_alloc_bulk);
POOL_WRAPS(mempool_alloc_slab);
POOL_WRAPS(kmem_cache_charge);

/* Drops the flags that a pool would refuse, and that a kmem_cache ignores. */
static gfp_t for_pool(gfp_t gfp)
{
	return gfp & ~(POOL_GFP_REFUSED | (gfpflags_allow_blocking(gfp) ? 0 : __GFP_NOFAIL));
}

/* Can the pool serve @gfp? If not, closes the @route. */
static bool stays_open(struct pool_redirect *route, gfp_t gfp)
{
	if (unlikely(gfp & __GFP_ACCOUNT))
		pool_redirect_close(route, "it is used with __GFP_ACCOUNT");
	return !(gfp & __GFP_ACCOUNT);
}

static noinline void *alloc_slowly(struct kmem_cache *slab, gfp_t gfp, struct pool_redirect *route,
				   unsigned long site)
{
	if (!stays_open(route, gfp))
		return POOL_REAL(slab_alloc)(slab, gfp);
	return pool_alloc_named(route->cache, for_pool(gfp), site);
}

static __always_inline void *alloc(struct kmem_cache *slab, gfp_t gfp, unsigned long site)
{
	struct pool_redirect *route = pool_redirect_find(slab);
	void *ptr;

	if (!route)
		return POOL_REAL(slab_alloc)(slab, gfp);
	pool_might_alloc(gfp);
	if (likely(pool_cache_try_alloc(route->cache, gfp, &ptr)))
		return ptr;
	return alloc_slowly(slab, gfp, route, site);
}

void *POOL_WRAP(slab_alloc)(struct kmem_cache *slab, gfp_t gfp)
{
	return alloc(slab, gfp, _RET_IP_);
}

void *__wrap_mempool_alloc_slab(gfp_t gfp, void *slab)
{
	return alloc(slab, gfp, _RET_IP_);
}

static void close_route(struct kmem_cache *slab, const char *why)
{
	struct pool_redirect *route = pool_redirect_find(slab);

	if (unlikely(route))
		pool_redirect_close(route, why);
}

void *POOL_WRAP(slab_alloc_node)(struct kmem_cache *slab, gfp_t gfp, int nid)
{
	if (nid == NUMA_NO_NODE || nr_node_ids == 1)
		return alloc(slab, gfp, _RET_IP_);
	close_route(slab, "its callers choose a NUMA node");
	return POOL_REAL(slab_alloc_node)(slab, gfp, nid);
}

void *POOL_WRAP(slab_alloc_lru)(struct kmem_cache *slab, struct list_lru *lru, gfp_t gfp)
{
	close_route(slab, "it is used with a list_lru");
	return POOL_REAL(slab_alloc_lru)(slab, lru, gfp);
}

/* This object goes uncharged. Its cache is not known here, so no cache gives another. */
bool __wrap_kmem_cache_charge(void *ptr, gfp_t gfp)
{
	struct pool_redirect *route;
	unsigned int bucket;

	if (!pool_owns(ptr))
		return __real_kmem_cache_charge(ptr, gfp);
	rcu_read_lock();
	hash_for_each_rcu(pool_redirect_table, bucket, route, link)
		pool_redirect_close(route, "the module calls kmem_cache_charge()");
	rcu_read_unlock();
	return true;
}

/* It returns @n or 0, which newer kernels take as a bool. */
typeof(slab_alloc_bulk(NULL, 0, 0, NULL))
POOL_WRAP(slab_alloc_bulk)(struct kmem_cache *slab, gfp_t gfp, size_t n, void **objects)
{
	struct pool_redirect *route = pool_redirect_find(slab);

	if (!route || !n || !stays_open(route, gfp))
		return POOL_REAL(slab_alloc_bulk)(slab, gfp, n, objects);
	return pool_cache_alloc_bulk(route->cache, for_pool(gfp), n, objects) ? n : 0;
}
