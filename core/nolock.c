// SPDX-License-Identifier: GPL-2.0
/* The any-context calls, which touch this CPU's batches, an llist and irq_work, and no more. */

#include "pool.h"
#include "check.h"

static void want(struct pool *pool, unsigned int class)
{
	struct pool_cpu *cpu = get_cpu_ptr(pool->cpu);

	/* On PREEMPT_RT, a CPU on its way out may have parked the thread for irq_work. */
	if (cpu_active(smp_processor_id()) && !test_and_set_bit(class, cpu->wanted))
		irq_work_queue(&cpu->refill);
	put_cpu_ptr(pool->cpu);
}

void pool_nolock_refill(struct irq_work *work)
{
	struct pool_cpu *cpu = container_of(work, struct pool_cpu, refill);
	unsigned int class;

	for_each_set_bit(class, cpu->wanted, POOL_NR_CLASSES) {
		clear_bit(class, cpu->wanted);
		pool_preload(cpu->pool, class);
	}
}

/* The inline path has already failed, or was closed. */
void *pool_nolock_alloc(struct pool *pool, size_t size, unsigned long site)
{
	unsigned int class;
	void *block;

	if (unlikely(!size))
		return ZERO_SIZE_PTR;
	if (unlikely(size > POOL_MAX_SIZE))
		return pool_fail(pool, size, 0, POOL_FAIL_SIZE);
	if (pool_is_nth(pool))
		return pool_fail(pool, size, 0, POOL_FAIL_INJECTED);

	class = pool_class_of(pool_padded_size(pool, size));
	if (!pool_slot_pop(pool_slot(pool, class), &block)) {
		want(pool, class);
		/* With interrupts on, the refill has often run by now. */
		if (!pool_slot_pop(pool_slot(pool, class), &block))
			return pool_fail(pool, size, 0, POOL_FAIL_NOLOCK);
	}
	return pool_hand_out(pool, block, size, POOL_GFP_NOLOCK, site);
}

void pool_nolock_free(const void *ptr, unsigned long site)
{
	struct pool_place place;
	void *block = pool_take_back(ptr, &place, site, POOL_GFP_NOLOCK);

	if (!block)
		return;
	if (!place.pool->check) {
		if (want_init_on_free())
			memset(block, 0, pool_block_size(&place));
		if (pool_cache_push(&place, block))
			return;
	}
	pool_defer_free(place.pool, block);
}
