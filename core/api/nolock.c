// SPDX-License-Identifier: GPL-2.0
/*
 * The any-context calls. They may run in an NMI, so they touch this CPU's loaded magazine, a
 * lockless list and an irq_work, and nothing else.
 */

#include "pool.h"

/* Asks for this CPU's magazine to be loaded as soon as interrupts allow. */
static void want(struct pool *pool, unsigned int class)
{
	struct pool_cpu *cpu = get_cpu_ptr(pool->mags.cpu);

	/* On PREEMPT_RT, a CPU on its way out may have parked the thread for irq_work. */
	if (cpu_active(smp_processor_id()) && !test_and_set_bit(class, cpu->wanted))
		irq_work_queue(&cpu->refill);
	put_cpu_ptr(pool->mags.cpu);
}

/* The inline path has already been tried. */
void *pool_nolock_alloc(struct pool *pool, size_t size, unsigned long site)
{
	struct pool_caller caller = { .site = site, .nolock = true };
	unsigned int class;
	void *block;

	if (unlikely(!size))
		return ZERO_SIZE_PTR;
	if (unlikely(size > POOL_MAX_SIZE))
		return pool_alloc_fail(pool, size, 0, POOL_FAIL_SIZE);
	if (pool_alloc_is_nth(pool))
		return pool_alloc_fail(pool, size, 0, POOL_FAIL_INJECTED);

	class = pool_class_of(pool_heap_block_size(&pool->heap, size));
	if (!pool_slot_pop(pool_heap_slot(&pool->heap, class), &block)) {
		want(pool, class);
		/* With interrupts on, the refill has often run by now. */
		if (!pool_slot_pop(pool_heap_slot(&pool->heap, class), &block))
			return pool_alloc_fail(pool, size, 0, POOL_FAIL_NOLOCK);
	}
	return pool_alloc_finish(pool, block, size, 0, caller);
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
