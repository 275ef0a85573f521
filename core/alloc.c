// SPDX-License-Identifier: GPL-2.0
/*
 * One allocation or free that the inline path could not serve. Above this file there are
 * objects, with flags, checks and tracing; below it there are only blocks.
 */

#include "pool.h"
#include "check.h"
#include "trace.h"

void *pool_fail(struct pool *pool, size_t size, gfp_t gfp, enum pool_failure cause)
{
	atomic64_inc(&pool->failures[cause]);
	trace_pool_failure(pool, size, gfp, pool_failure_names[cause]);
	return NULL;
}

/* Counts and reports a request that no amount of memory would satisfy. */
bool pool_refuses(struct pool *pool, size_t size, gfp_t gfp)
{
	gfp_t refused = gfp & (pool->flags & POOL_ACCOUNT ? POOL_GFP_REFUSED : POOL_GFP_SLOW);

	if (unlikely(refused)) {
		pool_report_flags(pool, refused);
		pool_fail(pool, size, gfp, POOL_FAIL_FLAGS);
		return true;
	}
	if (unlikely(size > POOL_MAX_SIZE)) {
		if (!(gfp & __GFP_NOWARN) && !atomic_xchg(&pool->warned_size, 1))
			pool_report(pool, "refused", "size %zu is over POOL_MAX_SIZE, %lu", size,
				    POOL_MAX_SIZE);
		pool_fail(pool, size, gfp, POOL_FAIL_SIZE);
		return true;
	}
	return false;
}

/* Is this the allocation that the fail_nth file asked to fail? Safe in any context. */
bool pool_is_nth(struct pool *pool)
{
	if (likely(!atomic_read(&pool->fail_nth)) || atomic_dec_if_positive(&pool->fail_nth))
		return false;
	pool_route_allocs(pool);
	return true;
}

static bool inject_failure(struct pool *pool, size_t size)
{
#ifdef CONFIG_FAULT_INJECTION_DEBUG_FS
	if (should_fail(&pool->fault, size))
		return true;
#endif
	return pool_is_nth(pool);
}

/* A large block starts a page, so that page's mark can say whether the block is in use. */
static void mark_large(struct page *page, bool live)
{
	unsigned int mark = pool_page_mark(page) & ~POOL_MARK_LIVE;

	pool_page_set_mark(page, live ? mark | POOL_MARK_LIVE : mark);
}

static bool is_marked_large(const struct pool_place *place)
{
	return place->class >= POOL_NR_SMALL && !place->pool->check;
}

/* Turns a block into the caller's object. */
void *pool_hand_out(struct pool *pool, void *block, size_t size, gfp_t gfp, unsigned long site)
{
	struct pool_place place;
	struct pool_call call;
	void *object = block;

	if (pool->check) {
		/* A sanitizer allocates too. */
		pool_growth_begin(pool, &call, gfp);
		object = pool_check_alloc(pool, block, size, gfp, site);
		pool_growth_end(pool, &call);
	} else if (pool_wants_zero(gfp)) {
		/* The block may be of a larger class than @size. */
		pool_locate(block, &place);
		memset(block, 0, pool_block_size(&place));
	}
	if (size > POOL_CLASS_MAX && !pool->check)
		mark_large(virt_to_page(block), true);
	trace_pool_alloc(pool, object, size, gfp, site);
	return object;
}

static noinline void *alloc_object(struct pool *pool, size_t size, gfp_t gfp, unsigned long site)
{
	enum pool_failure cause;
	void *block;

	if (unlikely(!size))
		return ZERO_SIZE_PTR;
	if (pool_refuses(pool, size, gfp))
		return NULL;
	if (!(gfp & __GFP_NOFAIL) && inject_failure(pool, size))
		return pool_fail(pool, size, gfp, POOL_FAIL_INJECTED);

	block = pool_alloc_block(pool, pool_padded_size(pool, size), gfp, &cause);
	if (unlikely(!block))
		return pool_fail(pool, size, gfp, cause);
	return pool_hand_out(pool, block, size, gfp, site);
}

/* The inline allocation, for any size from 1 to POOL_MAX_SIZE. */
static __always_inline bool try_alloc(struct pool *pool, size_t size, gfp_t gfp, void **ptr)
{
	if (!pool_try_block(pool, size, gfp, ptr))
		return false;
	if (size > POOL_CLASS_MAX)
		mark_large(virt_to_page(*ptr), true);
	if (want_init_on_alloc(gfp))
		pool_zero_block(*ptr, pool_class_of(size));
	return true;
}

void *pool_alloc_object(struct pool *pool, size_t size, gfp_t gfp, unsigned long site)
{
	void *ptr;

	if (likely(size - 1 < POOL_MAX_SIZE)) {
		if (size > POOL_CLASS_MAX && try_alloc(pool, size, gfp, &ptr))
			return ptr;
		if (pool_cache_swap(pool_slot(pool, pool_class_of(size)), NULL) &&
		    try_alloc(pool, size, gfp, &ptr))
			return ptr;
	}
	return alloc_object(pool, size, gfp, site);
}

/* Out of line, and with no report or other effect, so that the compiler can drop the call. */
size_t pool_bound_of(const void *ptr)
{
	struct pool_place place;

	/* NULL must have no bound, or a missed test for it would look like an overflow. */
	if (!pool_locate(ptr, &place))
		return ptr ? 0 : SIZE_MAX;
	return place.pool->check ? pool_check_bound(&place, ptr) : pool_block_size(&place);
}
EXPORT_SYMBOL_GPL(pool_bound_of);

/* pool_locate() for an address that ought to be in a class's run. Reports what is not. */
bool pool_find_block(const void *ptr, struct pool_place *place)
{
	if (unlikely(!pool_locate(ptr, place))) {
		pool_report(NULL, "foreign pointer", "%p is not from a pool, or was freed long ago",
			    ptr);
		return false;
	}
	if (unlikely(place->class == POOL_CLASS_IDLE)) {
		pool_report(place->pool, "double free", "%p is in an idle page", ptr);
		return false;
	}
	return true;
}

/* The same for a pointer that a client says is a live object. */
bool pool_find(const void *ptr, struct pool_place *place)
{
	if (unlikely(ZERO_OR_NULL_PTR(ptr)) || !pool_find_block(ptr, place))
		return false;
	if (is_marked_large(place) && pool_block_of(place, ptr) == ptr &&
	    unlikely(!(pool_page_mark(place->page) & POOL_MARK_LIVE))) {
		pool_report(place->pool, "double free", "%zu-byte object at %p",
			    pool_block_size(place), ptr);
		return false;
	}
	return true;
}

/* Looks at each place that the last free could have gone to. */
static bool was_just_freed(const struct pool_place *place, const void *block, gfp_t gfp)
{
	if (pool_cache_has_newest(place, block) || pool_defer_has_newest(block))
		return true;
	return !(gfp & POOL_GFP_NOLOCK) &&
	       (pool_cache_had_newest(place, block) || pool_bin_has_newest(place, block));
}

/*
 * The first half of a free, which is safe in any context. Returns the object's block, or NULL
 * if there is nothing to free. @gfp is POOL_GFP_NOLOCK or 0.
 */
void *pool_take_back(const void *ptr, struct pool_place *place, unsigned long site, gfp_t gfp)
{
	if (!pool_find(ptr, place))
		return NULL;
	trace_pool_free(place->pool, ptr, site);
	if (place->pool->check)
		return pool_check_claim(place, ptr, site, gfp);

	if (unlikely(pool_block_of(place, ptr) != ptr)) {
		pool_report(place->pool, "interior pointer", "%p is inside a %zu-byte object", ptr,
			    pool_block_size(place));
		return NULL;
	}
	if (is_marked_large(place)) {
		mark_large(place->page, false);
	} else if (unlikely(was_just_freed(place, ptr, gfp))) {
		pool_report(place->pool, "double free", "%zu-byte object at %p",
			    pool_block_size(place), ptr);
		return NULL;
	}
	return (void *)ptr;
}

/* Gives a block to this CPU's cache if that can have it, and else to its run. */
void pool_recycle(const struct pool_place *place, void *block)
{
	if (pool_cache_push(place, block))
		return;
	if (!pool_cache_store(place, block))
		pool_bin_free(place, block);
	pool_decay_soon(place->pool);
}

/* The second half. */
void pool_free_block(const struct pool_place *place, void *block)
{
	struct pool *pool = place->pool;

	if (!pool->check && want_init_on_free())
		memset(block, 0, pool_block_size(place));

	/* A dead pool outlives its last object by a grace period. */
	rcu_read_lock();
	if (pool->check)
		pool_check_free(place, block);
	else
		pool_recycle(place, block);
	if (unlikely(READ_ONCE(pool->dead)))
		pool_reap_soon();
	rcu_read_unlock();
}

static noinline void free_object(const void *ptr, unsigned long site)
{
	struct pool_place place;
	void *block = pool_take_back(ptr, &place, site, 0);

	if (block)
		pool_free_block(&place, block);
}

/* The inline free, for a live large object. */
static bool try_free_large(const void *ptr)
{
	bool pushed = false;
	struct page *page;
	unsigned int mark;

	preempt_disable();
	if (pool_find_page(ptr, &page, &mark) &&
	    mark == (pool_local_mark() | POOL_MARK_LARGE | POOL_MARK_LIVE)) {
		/* First, because an interrupt may allocate the block as soon as it is pushed. */
		pool_page_set_mark(page, mark & ~POOL_MARK_LIVE);
		pushed = pool_slot_push(pool_page_slot(page), ptr);
		if (unlikely(!pushed))
			pool_page_set_mark(page, mark);
	}
	preempt_enable();
	return pushed;
}

void pool_free_object(const void *ptr, unsigned long site)
{
	struct pool_slot __percpu *slot;

	if (PAGE_ALIGNED(ptr) && try_free_large(ptr))
		return;
	if (!pool_local_slot(ptr, &slot) || !pool_cache_swap(slot, ptr) || !pool_try_free(ptr))
		free_object(ptr, site);
}
