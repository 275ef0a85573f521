// SPDX-License-Identifier: GPL-2.0
/*
 * A named cache's life. The cache is a name and a front for one class, and the layers below treat
 * that class like any other.
 *
 * Nothing is freed before the pool is. A cache that has been destroyed and has no object left is
 * used again for the next of the same block size, so a module that comes and goes costs no more.
 */

#include "pool.h"

/* Covers changes to each pool's list, and each cache's name and state. Reclaim may take it. */
static DEFINE_MUTEX(caches_mutex);

static void take_census(struct pool_cache *cache, struct pool_census *census)
{
	*census = (struct pool_census){};
	pool_census_add(&cache->pool->mags, cache->class, census);
	/* A block on its way out of the quarantine would pass for a live one. */
	if (cache->pool->heap.tracker)
		census->live = atomic_long_read(&cache->class->tracked);
	census->allocs -= cache->allocs_before;
}

static bool is_valid(struct pool *pool, const char *name, size_t size, size_t align)
{
	if (!pool_name_is_valid(name, pool->base.name, "cache"))
		return false;
	if (!is_power_of_2(align ?: 1))
		pr_err("%s: cannot create a cache: %s has alignment %zu, not a power of two\n",
		       pool->base.name, name, align);
	else if (!size || max(size, align) > POOL_MAX_SIZE)
		pr_err("%s: cannot create a cache: %s needs %zu bytes, not 1 to %lu\n",
		       pool->base.name, name, size ? max(size, align) : 0, POOL_MAX_SIZE);
	else
		return true;
	return false;
}

static void open_cache(struct pool_cache *cache, const char *name, size_t size)
{
	lockdep_assert_held(&caches_mutex);
	strscpy(cache->name, name, sizeof(cache->name));
	cache->size = size;
	cache->head.usable = cache->class->size;
	cache->destroyed = false;
	pool_sizing_set_closed(&cache->pool->mags, cache->class, false);
}

static struct pool_cache *reuse(struct pool *pool, const char *name, size_t size, size_t block_size,
				size_t align)
{
	struct pool_census census;
	struct pool_cache *cache;

	mutex_lock(&caches_mutex);
	for_each_pool_cache(cache, pool) {
		if (!cache->destroyed || cache->class->size != block_size ||
		    cache->class->align != align)
			continue;
		take_census(cache, &census);
		if (census.live)
			continue;
		cache->allocs_before += census.allocs;
		open_cache(cache, name, size);
		break;
	}
	mutex_unlock(&caches_mutex);
	return cache;
}

static struct pool_cache *make(struct pool *pool, const char *name, size_t size, size_t block_size,
			       size_t align)
{
	struct pool_cache *cache, **link = &pool->caches;

	cache = pool_meta_alloc(&pool->base, sizeof(*cache), GFP_KERNEL, NUMA_NO_NODE);
	if (!cache)
		return NULL;
	cache->pool = pool;
	cache->class = pool_class_create(&pool->heap, block_size, align);
	if (!cache->class) {
		pool_meta_free(&pool->base, cache, sizeof(*cache));
		return NULL;
	}

	mutex_lock(&caches_mutex);
	open_cache(cache, name, size);
	while (*link)
		link = &(*link)->next;
	/* The list is walked with no lock, and must lead to a whole cache. */
	smp_store_release(link, cache);
	mutex_unlock(&caches_mutex);
	pool_route_cache(cache);
	return cache;
}

struct pool_cache *pool_cache_create(struct pool *pool, const char *name, size_t size, size_t align)
{
	struct pool_cache *cache;
	size_t block_size;

	might_sleep();
	if (!is_valid(pool, name, size, align))
		return NULL;
	align = max(align, pool->heap.min_align);
	block_size = pool_heap_block_size(&pool->heap, size, align);

	cache = reuse(pool, name, size, block_size, align) ?:
		make(pool, name, size, block_size, align);
	if (!cache)
		pr_err("%s: cannot create a cache: no memory for %s\n", pool->base.name, name);
	return cache;
}
EXPORT_SYMBOL_GPL(pool_cache_create);

void pool_cache_destroy(struct pool_cache *cache)
{
	struct pool_census census;
	struct pool *pool;

	might_sleep();
	if (!cache)
		return;
	pool = cache->pool;
	pool_sizing_set_closed(&pool->mags, cache->class, true);
	pool_defer_flush(&pool->base);
	pool_release_class(&pool->mags, cache->class);
	pool_decay_soon(&pool->reclaim);

	mutex_lock(&caches_mutex);
	take_census(cache, &census);
	if (cache->destroyed)
		pool_report(&pool->base, "refused", "cache %s was destroyed already", cache->name);
	else if (census.live)
		pool_report(&pool->base, "leak",
			    "cache %s destroyed with %ld live objects; they stay valid",
			    cache->name, census.live);
	cache->destroyed = true;
	mutex_unlock(&caches_mutex);
}
EXPORT_SYMBOL_GPL(pool_cache_destroy);

/* Calls @visit for each cache that is in use or has objects. It must not allocate. */
void pool_cache_visit(struct pool *pool, pool_cache_visitor *visit, void *data)
{
	struct pool_census census;
	struct pool_cache *cache;

	for_each_pool_cache(cache, pool) {
		mutex_lock(&caches_mutex);
		take_census(cache, &census);
		if (!cache->destroyed || census.live)
			visit(cache, &census, data);
		mutex_unlock(&caches_mutex);
		cond_resched();
	}
}

/* The pool is ending. */
void pool_cache_free_all(struct pool *pool)
{
	struct pool_cache *cache;

	while ((cache = pool->caches)) {
		pool->caches = cache->next;
		kfree(cache);
	}
}
