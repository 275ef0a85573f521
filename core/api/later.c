// SPDX-License-Identifier: GPL-2.0
/* A free whose second half comes later, from one of the base layer's queues. */

#include "pool.h"

static noinline void refuse_second_deferral(struct pool *pool, const void *ptr)
{
	pool_report(&pool->base, "double free", "%p is already waiting for RCU", ptr);
}

static __always_inline void defer(struct pool_class *class, void *block, struct rcu_head *head)
{
	struct pool *pool = container_of(class->heap, struct pool, heap);
	bool counted = pool_callback_can(&pool->reclaim.callbacks, POOL_EVICT | POOL_COMPACT);

	if (unlikely(!pool->heap.tracker && pool_defer_is_waiting(head, block)))
		refuse_second_deferral(pool, block);
	else
		pool_defer_rcu(&pool->base, head, block, counted ? class->size : 0);
}

static noinline void claim_and_defer(const void *ptr, struct rcu_head *head, unsigned long site)
{
	struct pool_caller caller = { .site = site, .nolock = true };
	struct pool_place place;
	void *block = pool_free_claim(ptr, &place, caller);

	if (block)
		defer(place.class, block, head);
}

/* The first half now, unless the inline free's own checks will do; the second after RCU. */
void pool_later_free_rcu(const void *ptr, struct rcu_head *head, unsigned long site)
{
	struct pool_slot __percpu *slot;

	if (likely(pool_local_slot(ptr, &slot)))
		defer(pool_slot_class(raw_cpu_ptr(slot)), (void *)ptr, head);
	else
		claim_and_defer(ptr, head, site);
}

/* The same where the object has one @word to spare, which is all that kfree_rcu() may have. */
void pool_later_free_word(const void *ptr, void *word, unsigned long site)
{
	struct pool_caller caller = { .site = site, .nolock = true };
	struct pool_slot __percpu *slot;
	struct pool_place place;

	if (likely(pool_local_slot(ptr, &slot)))
		place.class = pool_slot_class(raw_cpu_ptr(slot));
	else if (!pool_free_claim(ptr, &place, caller))
		return;
	pool_defer_rcu_word(place.class->heap->base, word, place.class->size);
}
EXPORT_SYMBOL_GPL(pool_later_free_word);

static noinline void finish_slowly(void *block, bool counted)
{
	struct pool_place place;

	if (!pool_free_find_block(block, &place))
		return;
	if (counted)
		atomic_long_sub(pool_place_size(&place), &place.heap->base->deferred);
	pool_free_block(&place, block);
}

/* Apart, so that the usual free need not set up and guard a struct pool_place. */
static noinline void *block_around(const void *ptr)
{
	struct pool_place place;

	return pool_free_find_block(ptr, &place) ? pool_place_block(&place, ptr) : NULL;
}

/* The second half of a free that was put off. */
void pool_later_finish(void *ptr, unsigned int how)
{
	void *block = how & POOL_DEFER_INSIDE ? block_around(ptr) : ptr;
	bool counted = how & POOL_DEFER_COUNTED;
	struct pool_slot __percpu *slot;
	struct pool_class *class;

	if (unlikely(!block))
		return;
	if (likely(pool_local_slot(block, &slot))) {
		if (counted) {
			class = pool_slot_class(raw_cpu_ptr(slot));
			atomic_long_sub(class->size, &class->heap->base->deferred);
			counted = false;
		}
		if (likely(pool_try_free(block)))
			return;
	}
	finish_slowly(block, counted);
}
