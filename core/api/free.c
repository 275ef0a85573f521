// SPDX-License-Identifier: GPL-2.0
/*
 * One free that the inline path could not serve. It has two halves. The first checks the pointer
 * and claims its block, and is safe in any context. The second returns the block, and may be put
 * off. A pointer that fails a check is reported, and changes nothing.
 */

#include "pool.h"
#include "trace.h"

/* Large objects carry POOL_MARK_LIVE, unless the pool is checked and has a record of each. */
static bool is_marked_large(const struct pool_place *place)
{
	return pool_class_is_large(place->class) && !place->heap->tracker;
}

/* pool_place_find() for an address that ought to be in a class's run. Reports what is not. */
bool pool_free_find_block(const void *ptr, struct pool_place *place)
{
	if (unlikely(!pool_place_find(ptr, place))) {
		pool_report(NULL, "foreign pointer", "%p is not from a pool, or was freed already",
			    ptr);
		return false;
	}
	if (unlikely(!place->class)) {
		pool_report(place->heap->base, "double free", "%p is in an idle page", ptr);
		return false;
	}
	return true;
}

/* The same for a pointer that a client says is a live object. */
bool pool_free_find(const void *ptr, struct pool_place *place)
{
	if (unlikely(ZERO_OR_NULL_PTR(ptr)) || !pool_free_find_block(ptr, place))
		return false;
	if (is_marked_large(place) && pool_place_block(place, ptr) == ptr &&
	    unlikely(!(place->mark & POOL_MARK_LIVE))) {
		pool_report(place->heap->base, "double free", "%zu-byte object at %p",
			    pool_place_size(place), ptr);
		return false;
	}
	return true;
}

/* Looks at each place that the last free could have gone to. */
static bool was_just_freed(const struct pool_place *place, const void *block, bool nolock)
{
	if (pool_cpu_has_newest(place, block) || pool_defer_has_newest(block))
		return true;
	return !nolock && (pool_cpu_had_newest(place, block) || pool_bin_has_newest(place, block));
}

/* The first half. Returns the object's block, or NULL if there is nothing to free. */
void *pool_free_claim(const void *ptr, struct pool_place *place, struct pool_caller caller)
{
	if (!pool_free_find(ptr, place))
		return NULL;
	trace_pool_free(place->heap->base, ptr, caller.site);
	if (place->heap->tracker)
		return pool_track_claim(place, ptr, caller);

	if (unlikely(pool_place_block(place, ptr) != ptr)) {
		pool_report(place->heap->base, "interior pointer", "%p is inside a %zu-byte object",
			    ptr, pool_place_size(place));
		return NULL;
	}
	if (is_marked_large(place)) {
		pool_page_set_live(place->page, false);
	} else if (unlikely(was_just_freed(place, ptr, caller.nolock))) {
		pool_report(place->heap->base, "double free", "%zu-byte object at %p",
			    pool_place_size(place), ptr);
		return NULL;
	}
	return (void *)ptr;
}

/* The second half. */
void pool_free_block(const struct pool_place *place, void *block)
{
	struct pool *pool = pool_of(place);
	bool pushed = false;

	if (!pool->heap.tracker && want_init_on_free())
		memset(block, 0, pool_place_size(place));

	/* This may be a dead pool's last object, after which only RCU keeps the pool. */
	rcu_read_lock();
	if (pool->heap.tracker)
		pool_quarantine_free(&pool->mags, place, block);
	else
		pushed = pool_cpu_free(place, block);
	if (!pushed) {
		pool_arena_spill(pool_place_bin(place)->arena, pool_place_size(place));
		pool_decay_soon(&pool->reclaim);
	}
	if (unlikely(pool_is_dead(&pool->base)))
		pool_life_survivor_freed();
	rcu_read_unlock();
}

static noinline void free_object(const void *ptr, unsigned long site)
{
	struct pool_place place;
	void *block = pool_free_claim(ptr, &place, (struct pool_caller){ .site = site });

	if (block)
		pool_free_block(&place, block);
}

static noinline void report_wrong_cache(struct pool_cache *cache, const struct pool_place *place,
					const void *ptr)
{
	pool_report(&cache->pool->base, "wrong cache", "the object at %p is not from cache %s", ptr,
		    cache->name);
	if (place->heap->tracker)
		pool_track_show_owner(place, ptr);
}

static __always_inline bool push_large(struct page *page, unsigned int mark, const void *ptr)
{
	struct pool_class *class = pool_label_large(page_private(page));

	/* Blocks of whole pages need no division: the mark says that one starts in this page. */
	if (!IS_ALIGNED(class->size | (unsigned long)ptr, PAGE_SIZE) &&
	    pool_page_block(page, class->size, ptr) != ptr)
		return false;
	/* First, because an interrupt may allocate the block as soon as it is pushed. */
	pool_page_set_mark(page, mark & ~POOL_MARK_LIVE);
	if (likely(pool_cpu_push_own(class, pool_mark_nid(mark), ptr)))
		return true;
	pool_page_set_mark(page, mark);
	return false;
}

/* Clearing can do harm that a push cannot, so it is only for a whole block that is in no queue. */
static noinline bool clear_and_push(struct page *page, const void *ptr)
{
	struct pool_slot *slot = raw_cpu_ptr(pool_page_slot(page));
	u32 size = pool_slot_size(slot);
	void **top;

	if (unlikely(pool_page_block(page, size, ptr) != ptr || pool_defer_has_newest(ptr)) ||
	    !pool_slot_begin_push(slot, ptr, &top))
		return false;
	pool_slot_end_push(slot, pool_zero_block((void *)ptr, size), top);
	return true;
}

/* The push for a block that is large, of another node, or to be cleared. Needs preemption off. */
static __always_inline bool push(struct pool_class *named, struct page *page, unsigned int mark,
				 const void *ptr)
{
	unsigned int unusual = mark ^ pool_local_mark(), flags = unusual & ~POOL_MARK_NODES;
	struct pool_slot __percpu *slot = pool_page_slot(page);

	if (!flags && unusual)
		return pool_cpu_push_own(named ?: pool_slot_class(raw_cpu_ptr(slot)),
					 pool_mark_nid(mark), ptr);
	if (flags == (POOL_MARK_NO_SLOT | POOL_MARK_LIVE))
		return push_large(page, mark, ptr);
	return unusual == POOL_MARK_CLEAR && clear_and_push(page, ptr);
}

/*
 * The inline free for those blocks, with its own checks and no more. @named is the class that the
 * caller expects, or NULL.
 */
static __always_inline bool try_free(struct pool_class *named, const void *ptr)
{
	struct page *page;
	unsigned int mark;

	preempt_disable();
	if (pool_find_page(ptr, &page, &mark) &&
	    (!named || likely(page_private(page) == pool_class_label(named))) &&
	    push(named, page, mark, ptr)) {
		preempt_enable();
		return true;
	}
	preempt_enable();
	return false;
}

/* A full magazine and a picked run are frequent too, and get no more checks either. */
static noinline void free_swapping(struct pool_cache *cache, const void *ptr, unsigned long site)
{
	struct pool_place place;

	if (!pool_place_find(ptr, &place) || !place.class)
		goto check_all;
	if (cache && unlikely(place.class != cache->class))
		report_wrong_cache(cache, &place, ptr);
	if ((place.mark & (POOL_MARK_CHECKED | POOL_MARK_RESERVE)) ||
	    (pool_local_mark() & POOL_MARK_NEVER))
		goto check_all;

	if ((place.mark & (POOL_MARK_PICKED | POOL_MARK_CLEAR)) == POOL_MARK_PICKED) {
		pool_free_block(&place, (void *)ptr);
		return;
	}
	if (pool_cpu_swap(place.class, pool_mark_nid(place.mark), ptr) &&
	    (pool_try_free(ptr) || try_free(NULL, ptr)))
		return;
check_all:
	free_object(ptr, site);
}

void pool_free_object(const void *ptr, unsigned long site)
{
	if (!try_free(NULL, ptr))
		free_swapping(NULL, ptr, site);
}
EXPORT_SYMBOL_GPL(pool_free_object);

void pool_free_slow(const void *ptr)
{
	if (!try_free(NULL, ptr))
		free_swapping(NULL, ptr, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_free_slow);

void pool_free_named(struct pool_cache *cache, const void *ptr, unsigned long site)
{
	if (!try_free(cache->class, ptr))
		free_swapping(cache, ptr, site);
}
EXPORT_SYMBOL_GPL(pool_free_named);

void pool_cache_free_slow(struct pool_cache *cache, const void *ptr)
{
	if (!try_free(cache->class, ptr))
		free_swapping(cache, ptr, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_cache_free_slow);
