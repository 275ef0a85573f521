// SPDX-License-Identifier: GPL-2.0
/*
 * Many objects in one call. These are the inline push and pop in a loop, under one guard for
 * each class, and make the same checks. Whatever they cannot do goes to the ordinary calls.
 */

#include "pool.h"

/* Bounds the time with preemption off. */
#define FREE_AT_ONCE	256

/* Returns how many of @n blocks this CPU's loaded magazine had. */
static __always_inline size_t pop_many(struct pool_slot __percpu *slots, size_t n, void **blocks)
{
	struct pool_slot *slot;
	size_t got = 0;

	preempt_disable();
	slot = raw_cpu_ptr(slots);
	if (pool_guard_enter(slot)) {
		void **top = READ_ONCE(slot->top);

#pragma GCC unroll 4
		for (; got < n; got++) {
			if (unlikely(!top[-got]))
				break;
			blocks[got] = top[-got];
		}
		if (got) {
			pool_slot_move(slot, top - got);
			pool_slot_count(slot, got);
		}
		pool_guard_leave(slot);
	}
	preempt_enable();
	return got;
}

/* The objects are of @cache, or if that is NULL, of @size. */
static __always_inline size_t take_cached(struct pool *pool, struct pool_cache *cache, size_t size,
					  gfp_t gfp, size_t n, void **objects)
{
	struct pool_slot __percpu *slots;

	if (unlikely((!cache && size - 1 >= POOL_CLASS_MAX) ||
		     !pool_head_slots(cache ? &cache->head.head : &pool->head, gfp, &slots)))
		return 0;
	n = pop_many(cache ? slots : slots + pool_class_of(size), n, objects);
	if (want_init_on_alloc(gfp))
		pool_zero_blocks(objects, n, cache ? cache->head.usable : pool_small_size(size));
	return n;
}

static noinline bool take_rest(struct pool *pool, struct pool_cache *cache, size_t size, gfp_t gfp,
			       size_t n, void **objects, size_t done, unsigned long site)
{
	while (done < n) {
		/* This loads the next magazine too. */
		objects[done] = cache ? pool_alloc_named(cache, gfp, site) :
					pool_alloc_object(pool, size, gfp, site);
		if (unlikely(!objects[done])) {
			pool_free_bulk(done, objects);
			memset(objects, 0, done * sizeof(*objects));
			atomic64_add(done, &pool->undone);
			return false;
		}
		done++;
		done += take_cached(pool, cache, size, gfp, n - done, objects + done);
		if (gfpflags_allow_blocking(gfp))
			cond_resched();
	}
	return true;
}

static __always_inline bool alloc_bulk(struct pool *pool, struct pool_cache *cache, size_t size,
				       gfp_t gfp, size_t n, void **objects, unsigned long site)
{
	size_t done;

	pool_might_alloc(gfp);
	done = take_cached(pool, cache, size, gfp, n, objects);
	return likely(done == n) || take_rest(pool, cache, size, gfp, n, objects, done, site);
}

bool pool_alloc_bulk(struct pool *pool, size_t size, gfp_t gfp, size_t n, void **objects)
{
	return alloc_bulk(pool, NULL, size, gfp, n, objects, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_alloc_bulk);

bool pool_cache_alloc_bulk(struct pool_cache *cache, gfp_t gfp, size_t n, void **objects)
{
	return alloc_bulk(cache->pool, cache, 0, gfp, n, objects, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_cache_alloc_bulk);

/* Pushes the first object, which belongs in @slots, and those like it. Needs preemption off. */
static size_t push_alike(struct pool_slot __percpu *slots, size_t n, void **objects)
{
	struct pool_slot *slot = raw_cpu_ptr(slots);
	struct pool_slot __percpu *next;
	void **top, *newest = objects[0];
	size_t i;

	if (!pool_slot_begin_push(slot, newest, &top))
		return 0;
	top[1] = newest;
#pragma GCC unroll 4
	for (i = 1; i < n; i++) {
		unsigned long distance = (unsigned long)objects[i] ^ (unsigned long)newest;

		/* Another object in the same page as the last has the same slot. */
		if (unlikely(distance - 1 >= PAGE_SIZE - 1) &&
		    (!distance || !pool_local_slot(objects[i], &next) || next != slots))
			break;
		if (unlikely(!top[i + 1]))
			break;
		newest = objects[i];
		top[i + 1] = newest;
	}
	pool_slot_move(slot, top + i);
	pool_guard_leave(slot);
	return i;
}

/* Returns how many of the leading objects went into this CPU's magazines. */
static size_t push_many(size_t n, void **objects)
{
	struct pool_slot __percpu *slot;
	size_t done = 0, pushed = 1;

	preempt_disable();
	while (done < n && pushed && pool_local_slot(objects[done], &slot)) {
		pushed = push_alike(slot, n - done, objects + done);
		done += pushed;
	}
	preempt_enable();
	return done;
}

void pool_free_bulk(size_t n, void **objects)
{
	size_t done = 0;

	while (done < n) {
		done += push_many(min_t(size_t, n - done, FREE_AT_ONCE), objects + done);
		if (done < n)
			pool_free_object(objects[done++], _RET_IP_);
	}
}
EXPORT_SYMBOL_GPL(pool_free_bulk);
