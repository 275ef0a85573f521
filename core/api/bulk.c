// SPDX-License-Identifier: GPL-2.0
/*
 * Many objects in one call. These are the inline push and pop in a loop, under one guard, and
 * make the same checks. Whatever they cannot do goes to the ordinary calls, one at a time.
 */

#include "pool.h"

/* Bounds the time with preemption off. */
#define FREE_AT_ONCE	256

/* Returns how many of @n blocks this CPU's loaded magazine had. */
static __always_inline size_t pop_many(struct pool_slot __percpu *slot, size_t n, void **blocks)
{
	size_t got = 0;

	preempt_disable();
	if (pool_guard_enter()) {
		void **top = this_cpu_read(slot->top);

#pragma GCC unroll 4
		for (; got < n; got++) {
			if (unlikely(!top[-got]))
				break;
			blocks[got] = top[-got];
		}
		if (got) {
			pool_slot_move(slot, top - got);
			raw_cpu_add(slot->allocs, got);
		}
		pool_guard_leave();
	}
	preempt_enable();
	return got;
}

static __always_inline size_t take_cached(struct pool *pool, size_t size, gfp_t gfp, size_t n,
					  void **objects)
{
	unsigned long class;

	if (unlikely(size - 1 >= POOL_CLASS_MAX || (gfp & POOL_GFP_SLOW)))
		return 0;
	class = pool_class_of(size);
	n = pop_many(READ_ONCE(pool->head.slots) + class, n, objects);
	if (want_init_on_alloc(gfp))
		pool_zero_blocks(objects, n, class);
	return n;
}

static noinline bool take_rest(struct pool *pool, size_t size, gfp_t gfp, size_t n, void **objects,
			       size_t done, unsigned long site)
{
	while (done < n) {
		/* This loads the next magazine too. */
		objects[done] = pool_alloc_object(pool, size, gfp, site);
		if (unlikely(!objects[done])) {
			pool_free_bulk(done, objects);
			memset(objects, 0, done * sizeof(*objects));
			atomic64_add(done, &pool->undone);
			return false;
		}
		done++;
		done += take_cached(pool, size, gfp, n - done, objects + done);
		if (gfpflags_allow_blocking(gfp))
			cond_resched();
	}
	return true;
}

bool pool_alloc_bulk(struct pool *pool, size_t size, gfp_t gfp, size_t n, void **objects)
{
	size_t done;

	pool_might_alloc(gfp);
	done = take_cached(pool, size, gfp, n, objects);
	return likely(done == n) || take_rest(pool, size, gfp, n, objects, done, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_alloc_bulk);

/* Pushes the first object, which belongs in @slot, and those like it. Needs the guard. */
static size_t push_alike(struct pool_slot __percpu *slot, size_t n, void **objects)
{
	void **top = this_cpu_read(slot->top), *newest = objects[0];
	struct pool_slot __percpu *next;
	size_t i;

	if (unlikely(!top[1] || top[0] == newest))
		return 0;
	top[1] = newest;
#pragma GCC unroll 4
	for (i = 1; i < n; i++) {
		unsigned long distance = (unsigned long)objects[i] ^ (unsigned long)newest;

		/* Another object in the same page as the last has the same slot. */
		if (unlikely(distance - 1 >= PAGE_SIZE - 1) &&
		    (!distance || !pool_local_slot(objects[i], &next) || next != slot))
			break;
		if (unlikely(!top[i + 1]))
			break;
		newest = objects[i];
		top[i + 1] = newest;
	}
	pool_slot_move(slot, top + i);
	return i;
}

/* Returns how many of the leading objects went into this CPU's magazines. */
static size_t push_many(size_t n, void **objects)
{
	struct pool_slot __percpu *slot;
	size_t done = 0, pushed = 1;

	preempt_disable();
	if (pool_guard_enter()) {
		while (done < n && pushed && pool_local_slot(objects[done], &slot)) {
			pushed = push_alike(slot, n - done, objects + done);
			done += pushed;
		}
		pool_guard_leave();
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
