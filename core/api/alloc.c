// SPDX-License-Identifier: GPL-2.0
/*
 * One allocation that the inline path could not serve. Here a block becomes an object: flags are
 * checked, faults injected, memory cleared, and the call traced. slowpath.c finds the block.
 */

#include "pool.h"
#include "trace.h"

void *pool_alloc_fail(struct pool *pool, size_t size, gfp_t gfp, enum pool_failure cause)
{
	atomic64_inc(&pool->failures[cause]);
	trace_pool_failure(&pool->base, size, gfp, pool_stats_failure_names[cause]);
	return NULL;
}

/* Counts and reports a request that no amount of memory would satisfy. */
bool pool_alloc_refuses(struct pool *pool, size_t size, gfp_t gfp)
{
	gfp_t refused = gfp & (pool->base.flags & POOL_ACCOUNT ? POOL_GFP_REFUSED : POOL_GFP_SLOW);

	if (unlikely(refused)) {
		pool_report_flags(&pool->base, refused);
		pool_alloc_fail(pool, size, gfp, POOL_FAIL_FLAGS);
		return true;
	}
	if (unlikely(size > POOL_MAX_SIZE)) {
		if (!(gfp & __GFP_NOWARN) && !atomic_xchg(&pool->warned_size, 1))
			pool_report(&pool->base, "refused", "size %zu is over POOL_MAX_SIZE, %lu",
				    size, POOL_MAX_SIZE);
		pool_alloc_fail(pool, size, gfp, POOL_FAIL_SIZE);
		return true;
	}
	return false;
}

/* Is this the allocation that the fail_nth file asked to fail? Safe in any context. */
bool pool_alloc_is_nth(struct pool *pool)
{
	if (likely(!atomic_read(&pool->fail_nth)) || atomic_dec_if_positive(&pool->fail_nth))
		return false;
	pool_route_allocs(pool);
	return true;
}

static bool inject_failure(struct pool *pool, size_t size)
{
	return pool_fault_strikes(&pool->fault, size) || pool_alloc_is_nth(pool);
}

/* All that it takes in a plain pool. */
static __always_inline void *make_object(struct pool_class *class, void *block, gfp_t gfp)
{
	if (pool_class_is_large(class))
		pool_page_set_live(pool_page_of(block), true);
	return want_init_on_alloc(gfp) ? pool_zero_block(block, class->size) : block;
}

/* Turns a block into the caller's object. */
void *pool_alloc_finish(struct pool *pool, void *block, size_t size, gfp_t gfp,
			struct pool_caller caller)
{
	struct pool_place place;
	struct pool_call call;
	void *object = block;

	if (pool->heap.tracker) {
		/* A sanitizer allocates too, and so may enter reclaim. */
		pool_callback_begin_growth(&pool->reclaim.callbacks, &call, gfp);
		object = pool_track_alloc(block, size, gfp, caller);
		pool_callback_end_growth(&pool->reclaim.callbacks, &call);
	} else if (pool_place_find(block, &place)) {
		/* The block may be of a larger class than @size. */
		make_object(place.class, block, gfp);
	}
	trace_pool_alloc(&pool->base, object, size, gfp, caller.site);
	return object;
}

/* @class is a named one, or NULL for the size class that fits. */
static noinline void *alloc_object(struct pool *pool, struct pool_class *class, size_t size,
				   gfp_t gfp, unsigned long site)
{
	enum pool_failure cause;
	size_t block_size;
	void *block;

	if (unlikely(!size))
		return ZERO_SIZE_PTR;
	if (pool_alloc_refuses(pool, size, gfp))
		return NULL;
	if (!(gfp & __GFP_NOFAIL) && inject_failure(pool, size))
		return pool_alloc_fail(pool, size, gfp, POOL_FAIL_INJECTED);

	block_size = class ? class->size : pool_heap_block_size(&pool->heap, size, 0);
	block = pool_slowpath_alloc(pool, class, block_size, gfp, &cause);
	if (unlikely(!block))
		return pool_alloc_fail(pool, size, gfp, cause);
	return pool_alloc_finish(pool, block, size, gfp, (struct pool_caller){ .site = site });
}

/* The loaded magazine is empty, but the previous one is often enough. */
static noinline void *alloc_swapping(struct pool *pool, struct pool_class *class, size_t size,
				     gfp_t gfp, unsigned long site)
{
	int nid = pool_cpu_source(&pool->mags, gfp);
	void *block;

	if (!pool_route_is_open(pool, gfp) || !pool_cpu_swap(class, nid, NULL) ||
	    !pool_cpu_pop(class, nid, &block))
		return alloc_object(pool, pool_class_is_named(class) ? class : NULL, size, gfp,
				    site);
	pool_cpu_used_source(&pool->mags, nid);
	return make_object(class, block, gfp);
}

/* The inline allocation, for a large block or while this CPU's node is full. */
static __always_inline void *alloc_from(struct pool *pool, struct pool_class *class, size_t size,
					gfp_t gfp, unsigned long site)
{
	int nid = pool_cpu_source(&pool->mags, gfp);
	void *block;

	if ((!pool_class_is_large(class) && nid == this_cpu_read(pool_cpu_nid)) ||
	    !pool_route_is_open(pool, gfp) || !pool_cpu_pop_own(class, nid, &block))
		return alloc_swapping(pool, class, size, gfp, site);
	pool_cpu_used_source(&pool->mags, nid);
	return make_object(class, block, gfp);
}

/* With POOL_DMA, only the classes of whole cache lines exist. */
static noinline void *alloc_padded(struct pool *pool, size_t size, gfp_t gfp, unsigned long site)
{
	void *ptr;

	if (pool_try_alloc(pool, ALIGN(size, pool->heap.min_align), gfp, &ptr))
		return ptr;
	return alloc_object(pool, NULL, size, gfp, site);
}

static __always_inline void *alloc_sized(struct pool *pool, size_t size, gfp_t gfp,
					 unsigned long site)
{
	struct pool_class *class = NULL;

	if (likely(size - 1 < POOL_MAX_SIZE))
		class = pool_heap_class(&pool->heap, pool_class_of(size));
	if (unlikely(!class))
		return alloc_padded(pool, size, gfp, site);
	return alloc_from(pool, class, size, gfp, site);
}

void *pool_alloc_object(struct pool *pool, size_t size, gfp_t gfp, unsigned long site)
{
	return alloc_sized(pool, size, gfp, site);
}

void *pool_alloc_slow(struct pool *pool, size_t size, gfp_t gfp)
{
	return alloc_sized(pool, size, gfp, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_alloc_slow);

void *pool_alloc_named(struct pool_cache *cache, gfp_t gfp, unsigned long site)
{
	return alloc_from(cache->pool, cache->class, cache->size, gfp, site);
}
EXPORT_SYMBOL_GPL(pool_alloc_named);

void *pool_cache_alloc_slow(struct pool_cache *cache, gfp_t gfp)
{
	return alloc_from(cache->pool, cache->class, cache->size, gfp, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_cache_alloc_slow);

/* Out of line, and with no report or other effect, so that the compiler can drop the call. */
size_t pool_bound_of(const void *ptr)
{
	struct pool_place place;

	/* NULL must have no bound, or a missed test for it would look like an overflow. */
	if (!pool_place_find(ptr, &place) || !place.class)
		return ptr ? 0 : SIZE_MAX;
	return place.heap->tracker ? pool_track_bound(&place, ptr) : pool_place_size(&place);
}
EXPORT_SYMBOL_GPL(pool_bound_of);
