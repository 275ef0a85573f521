// SPDX-License-Identifier: GPL-2.0
/*
 * The any-context calls. They may run in an NMI, so they touch this CPU's loaded magazine, a
 * lockless list and an irq_work, and nothing else.
 */

#include "pool.h"

/* Asks for this CPU's magazine of a size class to be topped up as soon as interrupts allow. */
static noinline void want(struct pool *pool, unsigned int number)
{
	struct pool_cpu *cpu = get_cpu_ptr(pool->mags.cpu);

	/* On PREEMPT_RT, a CPU on its way out may have parked the thread for irq_work. */
	if (cpu_active(smp_processor_id()) && !test_and_set_bit(number, cpu->wanted))
		irq_work_queue(&cpu->refill);
	put_cpu_ptr(pool->mags.cpu);
}

/* Starts the refill while there are blocks left, so that the next burst finds some. */
static bool take(struct pool *pool, unsigned int number, void **block)
{
	struct pool_class *class = pool_heap_class(&pool->heap, number);
	int nid = pool_cpu_source(&pool->mags, 0);
	bool taken = class && pool_cpu_pop(class, nid, block);

	if (taken)
		pool_cpu_used_source(&pool->mags, nid);
	if (!taken || pool_cpu_is_low(class, pool_cpu_source(&pool->mags, 0)))
		want(pool, number);
	return taken;
}

static noinline void *alloc_object(struct pool *pool, size_t size, unsigned long site)
{
	struct pool_caller caller = { .site = site, .nolock = true };
	unsigned int number;
	void *block;

	if (unlikely(!size))
		return ZERO_SIZE_PTR;
	if (unlikely(size > POOL_MAX_SIZE))
		return pool_alloc_fail(pool, size, 0, POOL_FAIL_SIZE);
	if (pool_alloc_is_nth(pool))
		return pool_alloc_fail(pool, size, 0, POOL_FAIL_INJECTED);

	number = pool_class_of(pool_heap_block_size(&pool->heap, size, 0));
	/* With interrupts on, the refill has often run by the second try. */
	if (!take(pool, number, &block) && !take(pool, number, &block))
		return pool_alloc_fail(pool, size, 0, POOL_FAIL_NOLOCK);
	return pool_alloc_finish(pool, block, size, 0, caller);
}

void *pool_nolock_alloc(struct pool *pool, size_t size, unsigned long site)
{
	unsigned int number;
	void *ptr;

	if (unlikely(!pool_try_alloc(pool, size, 0, &ptr)))
		return alloc_object(pool, size, site);
	number = pool_class_of(size);
	if (unlikely(pool_cpu_is_low(pool_heap_class(&pool->heap, number),
				     this_cpu_read(pool_cpu_nid))))
		want(pool, number);
	return ptr;
}

void pool_nolock_free(const void *ptr, unsigned long site)
{
	struct pool_caller caller = { .site = site, .nolock = true };
	struct pool_place place;
	void *block = pool_free_claim(ptr, &place, caller);

	if (!block)
		return;
	if (!place.heap->tracker) {
		if (want_init_on_free())
			memset(block, 0, pool_place_size(&place));
		if (pool_cpu_push(&place, block))
			return;
	}
	pool_defer_now(place.heap->base, block);
}
