// SPDX-License-Identifier: GPL-2.0
/*
 * The per-CPU tier: what happens when the inline path finds its batch empty or full, and
 * how batches are taken away from a CPU.
 *
 * Another CPU takes a batch in two steps, so that the inline paths need no atomics. It
 * retires the batch, by putting pool_no_batch in the slot. Then it waits until no push or
 * pop can still be using it: for an RCU grace period, which disturbs nobody, or, if it is
 * in a hurry, for an IPI to find the guard free. Neither needs the CPU to run a task.
 */

#include "pool.h"

#include <linux/sched/isolation.h>
#include <linux/smp.h>

struct pool_batch pool_no_batch __ro_after_init;

/* The node whose blocks this CPU caches. It changes only while the CPU has no batch. */
DEFINE_PER_CPU(int, pool_cpu_node);

int pool_cache_init(struct pool *pool, void (*refill)(struct irq_work *work))
{
	unsigned int id;

	pool->cpu = __alloc_percpu(sizeof(struct pool_cpu), POOL_CPU_ALIGN);
	if (!pool->cpu)
		return -ENOMEM;
	atomic_long_add(num_possible_cpus() * sizeof(struct pool_cpu), &pool->overhead);

	for_each_possible_cpu(id) {
		struct pool_cpu *cpu = per_cpu_ptr(pool->cpu, id);

		memset_p((void **)cpu->loaded, &pool_no_batch, POOL_NR_SLOTS);
		cpu->pool = pool;
		spin_lock_init(&cpu->lock);
		init_irq_work(&cpu->refill, refill);
	}
	return 0;
}

static struct pool_bin *cpu_bin(struct pool *pool, unsigned int id, unsigned int class)
{
	return pool_bin(pool_node(pool, READ_ONCE(per_cpu(pool_cpu_node, id))), class);
}

/*
 * Whether the caller, which holds @cpu's lock, may change its loaded batches. The lock pins
 * the caller to a CPU, and a guard that is free now cannot be an interrupted one later.
 */
static bool owns(struct pool_cpu *cpu)
{
	return cpu == raw_cpu_ptr(cpu->pool->cpu) && !raw_cpu_read(pool_guard.busy);
}

/* An offline CPU gets no IPI, so it must not get a batch either. */
static bool may_cache(struct pool_cpu *cpu, struct pool_bin *bin)
{
	return owns(cpu) && bin->node->home == raw_cpu_read(pool_cpu_node) &&
	       cpu_online(raw_smp_processor_id()) && !READ_ONCE(cpu->pool->dead);
}

/* Puts @batch, or none, in the slot, and returns what was there. */
static struct pool_batch *swap_loaded(struct pool_cpu *cpu, unsigned int class,
				      struct pool_batch *batch)
{
	struct pool_batch *old = cpu->loaded[class];

	/* An NMI may use either batch, right up to the store or right after it. */
	barrier();
	WRITE_ONCE(cpu->loaded[class], batch ?: &pool_no_batch);
	barrier();
	return old == &pool_no_batch ? NULL : old;
}

static void discard_spare(struct pool_cpu *cpu, struct pool_bin *bin)
{
	if (cpu->spare[bin->class])
		pool_batch_discard(bin, cpu->spare[bin->class]);
	WRITE_ONCE(cpu->spare[bin->class], NULL);
	__clear_bit(bin->class, cpu->retired);
}

/* Takes the spare, unless the class has outgrown it, or another CPU wants its blocks. */
static struct pool_batch *take_spare(struct pool_cpu *cpu, struct pool_bin *bin)
{
	struct pool_batch *batch = cpu->spare[bin->class];

	if (batch && (unlikely(test_bit(bin->class, cpu->retired)) ||
		      batch->capacity < READ_ONCE(bin->batch_size))) {
		discard_spare(cpu, bin);
		return NULL;
	}
	WRITE_ONCE(cpu->spare[bin->class], NULL);
	return batch;
}

/* The old batch becomes the spare. One that is too small would be swapped in for ever. */
static void load(struct pool_cpu *cpu, struct pool_bin *bin, struct pool_batch *batch)
{
	struct pool_batch *old = swap_loaded(cpu, bin->class, batch);

	WRITE_ONCE(cpu->spare[bin->class], old);
	if (old && old->capacity < batch->capacity)
		discard_spare(cpu, bin);
}

/*
 * Loads a batch with blocks in it, and takes one for @block unless that is NULL. Returns
 * false if the bin has none, or this context cannot use the cache.
 */
bool pool_cache_load(struct pool_bin *bin, enum pool_fit fit, void **block)
{
	struct pool_cpu *cpu = raw_cpu_ptr(bin->node->pool->cpu);
	struct pool_batch *batch;
	bool loaded = false;
	unsigned long flags;

	spin_lock_irqsave(&cpu->lock, flags);
	if (unlikely(!may_cache(cpu, bin)))
		goto unlock;

	if (READ_ONCE(bin->overflowed)) {
		WRITE_ONCE(bin->overflowed, false);
		pool_batch_grow(bin);
	}
	batch = take_spare(cpu, bin);
	if (!batch || !pool_batch_count(batch))
		batch = pool_depot_refill(bin, batch, fit);

	loaded = batch && pool_batch_count(batch);
	if (!loaded) {
		WRITE_ONCE(cpu->spare[bin->class], batch);
		goto unlock;
	}
	if (block)
		pool_batch_pop(batch, block);
	load(cpu, bin, batch);
unlock:
	spin_unlock_irqrestore(&cpu->lock, flags);
	return loaded;
}

/*
 * The commonest reason for a slow path, handled ahead of all else: the spare has the blocks
 * that the loaded batch lacks, or with a @block to free, the room. Batches that may still grow
 * go the long way, where that is decided.
 */
bool pool_cache_swap(struct pool_batch * __percpu *slot, const void *block)
{
	unsigned int class = pool_slot_class(slot), useless = block ? POOL_MAX_BATCH : 0;
	struct pool_cpu *cpu = (struct pool_cpu *)raw_cpu_ptr(slot - class);
	struct pool_batch *spare;
	unsigned long flags;
	bool swap;

	if (class == POOL_CLASS_IDLE || !READ_ONCE(cpu->spare[class]))
		return false;

	spin_lock_irqsave(&cpu->lock, flags);
	spare = cpu->spare[class];
	swap = spare && spare->capacity == POOL_MAX_BATCH && !test_bit(class, cpu->retired) &&
	       pool_batch_count(spare) != useless && owns(cpu) &&
	       pool_batch_peek(cpu->loaded[class]) == useless &&
	       (!block || READ_ONCE(cpu->loaded[class]->blocks[POOL_MAX_BATCH]) != block);
	if (swap)
		WRITE_ONCE(cpu->spare[class], swap_loaded(cpu, class, spare));
	spin_unlock_irqrestore(&cpu->lock, flags);
	return swap;
}

/* The inline push, for blocks that the inline path itself has to turn away. */
bool pool_cache_push(const struct pool_place *place, void *block)
{
	bool pushed;

	preempt_disable();
	pushed = pool_page_home(place->page) == raw_cpu_read(pool_cpu_node) &&
		 pool_slot_push(pool_slot(place->pool, place->class), block);
	preempt_enable();
	return pushed;
}

/* Finds this CPU's newest block of @class, or NULL. Returns false if the guard is busy. */
static bool peek(struct pool *pool, unsigned int class, void **newest)
{
	bool entered;

	preempt_disable();
	entered = pool_guard_enter();
	if (entered) {
		struct pool_batch *batch = this_cpu_read(*pool_slot(pool, class));
		unsigned long count = pool_batch_count(batch);

		*newest = count ? batch->blocks[count] : NULL;
		pool_guard_leave();
	}
	preempt_enable();
	return entered;
}

/* Was @block the last of its class to be freed on this CPU? Safe in any context. */
bool pool_cache_has_newest(const struct pool_place *place, const void *block)
{
	void *newest;

	return peek(place->pool, place->class, &newest) && newest == block;
}

/* Is this CPU out of blocks of @class, and could it be given some from here? */
bool pool_cache_needs_load(struct pool *pool, unsigned int class)
{
	void *newest;

	return pool_class_is_cached(pool, class) && peek(pool, class, &newest) && !newest;
}

/* Loads a batch with room, and puts @block in it. Returns false if that cannot be done. */
bool pool_cache_store(const struct pool_place *place, void *block)
{
	struct pool_cpu *cpu = raw_cpu_ptr(place->pool->cpu);
	struct pool_bin *bin = pool_home_bin(place);
	struct pool_batch *batch;
	bool stored = false;
	unsigned long flags;

	spin_lock_irqsave(&cpu->lock, flags);
	if (unlikely(!may_cache(cpu, bin)))
		goto unlock;

	if (cpu->loaded[bin->class] != &pool_no_batch && pool_batch_may_grow(bin))
		WRITE_ONCE(bin->overflowed, true);
	batch = take_spare(cpu, bin);
	if (batch && pool_batch_count(batch) == batch->capacity)
		batch = pool_depot_spill(bin, batch);
	if (!batch)
		batch = pool_batch_new(bin);
	if (batch) {
		stored = pool_batch_push(batch, block);
		load(cpu, bin, batch);
	}
unlock:
	spin_unlock_irqrestore(&cpu->lock, flags);
	return stored;
}

/* One step of a drain, on one class of one CPU, with that CPU's lock held. */
typedef void drain_step(struct pool_cpu *cpu, struct pool_bin *bin);

/* Returns whether the CPU is left with a retired batch. */
static bool drain_class(struct pool *pool, unsigned int id, unsigned int class, drain_step *step)
{
	struct pool_cpu *cpu = per_cpu_ptr(pool->cpu, id);
	struct pool_bin *bin;
	unsigned long flags;
	bool retired;

	spin_lock_irqsave(&pool->stats_lock, flags);
	spin_lock(&cpu->lock);
	bin = cpu_bin(pool, id, class);
	if (bin)
		step(cpu, bin);
	retired = test_bit(class, cpu->retired);
	spin_unlock(&cpu->lock);
	spin_unlock_irqrestore(&pool->stats_lock, flags);
	return retired;
}

static bool drain_classes(struct pool *pool, unsigned int id, drain_step *step)
{
	bool retired = false;
	unsigned int class;

	for_each_set_bit(class, pool->classes, POOL_NR_CLASSES)
		retired |= drain_class(pool, id, class, step);
	return retired;
}

static void retire(struct pool_cpu *cpu, struct pool_bin *bin)
{
	if (test_bit(bin->class, cpu->retired))
		return;
	discard_spare(cpu, bin);
	WRITE_ONCE(cpu->spare[bin->class], swap_loaded(cpu, bin->class, NULL));
	if (cpu->spare[bin->class])
		__set_bit(bin->class, cpu->retired);
}

static void discard_retired(struct pool_cpu *cpu, struct pool_bin *bin)
{
	if (test_bit(bin->class, cpu->retired))
		discard_spare(cpu, bin);
}

static void discard_own(struct pool_cpu *cpu, struct pool_bin *bin)
{
	if (owns(cpu)) {
		retire(cpu, bin);
		discard_retired(cpu, bin);
	} else if (!test_bit(bin->class, cpu->retired)) {
		discard_spare(cpu, bin);
	}
}

static void read_guard(void *busy)
{
	*(bool *)busy = raw_cpu_read(pool_guard.busy);
}

static void drain_cpu(struct pool *pool, unsigned int id)
{
	bool busy;

	if (!drain_classes(pool, id, retire))
		return;
	/* The call fails for an offline CPU, which is in no push or pop. */
	while (!smp_call_function_single(id, read_guard, &busy, true) && busy)
		cond_resched();
	drain_classes(pool, id, discard_retired);
}

/* Each failing atomic allocation comes here, so what is already empty costs no lock. */
static void drain_this_cpu(struct pool *pool)
{
	unsigned int id = raw_smp_processor_id(), class;
	struct pool_cpu *cpu = per_cpu_ptr(pool->cpu, id);

	for_each_set_bit(class, pool->classes, POOL_NR_CLASSES) {
		if (READ_ONCE(cpu->loaded[class]) != &pool_no_batch || READ_ONCE(cpu->spare[class]))
			drain_class(pool, id, class, discard_own);
	}
}

static bool is_isolated(unsigned int id)
{
	return !housekeeping_test_cpu(id, HK_TYPE_DOMAIN) ||
	       !housekeeping_test_cpu(id, HK_TYPE_TICK);
}

/* Sends the blocks in per-CPU batches back to their runs. */
void pool_cache_drain(struct pool *pool, enum pool_reach reach)
{
	unsigned int id;

	if (reach == POOL_THIS_CPU) {
		drain_this_cpu(pool);
		return;
	}

	lockdep_assert_held(&pool->drain_mutex);
	for_each_possible_cpu(id) {
		if (reach == POOL_ALL_CPUS || (reach == POOL_HOUSEKEEPING && !is_isolated(id)) ||
		    !cpu_online(id))
			drain_cpu(pool, id);
		cond_resched();
	}
}

/*
 * With so many large classes, each keeping what it last needed, this CPU's cache could hold
 * many times the live memory. If it holds much, this empties the class that has most. The same
 * for small classes would gain little: live neighbours keep their runs from emptying.
 */
bool pool_cache_shed(struct pool *pool)
{
	size_t tolerated = pool_held(pool) * (PAGE_SIZE / 4) + SZ_128K;
	struct pool_cpu *cpu = raw_cpu_ptr(pool->cpu);
	unsigned int class = POOL_NR_SMALL, worst = 0;
	size_t total = 0, most = 0;
	unsigned long flags;

	if (atomic_long_read(&pool->cache_room) <= tolerated)
		return false;

	spin_lock_irqsave(&cpu->lock, flags);
	for_each_set_bit_from(class, pool->classes, POOL_NR_CLASSES) {
		size_t bytes = (pool_batch_peek(cpu->loaded[class]) +
				pool_batch_peek(cpu->spare[class])) * pool_class_size(class);

		total += bytes;
		if (bytes > most) {
			most = bytes;
			worst = class;
		}
	}
	spin_unlock_irqrestore(&cpu->lock, flags);

	if (total <= tolerated)
		return false;
	drain_class(pool, raw_smp_processor_id(), worst, discard_own);
	return true;
}

static void retire_if_unused(struct pool_cpu *cpu, struct pool_bin *bin)
{
	struct pool_batch *batch = cpu->loaded[bin->class];
	u32 state = pool_batch_peek_state(batch);

	if (batch == &pool_no_batch || batch->seen == state)
		retire(cpu, bin);
	else
		batch->seen = state;
}

/* Frees the batches that the last call retired, and retires those unused since then. */
void pool_cache_decay(struct pool *pool)
{
	bool retired = false;
	unsigned int id;

	lockdep_assert_held(&pool->drain_mutex);
	if (!poll_state_synchronize_rcu(pool->retired_at))
		return;

	for_each_possible_cpu(id) {
		drain_classes(pool, id, discard_retired);
		retired |= drain_classes(pool, id, retire_if_unused);
		cond_resched();
	}
	pool->retired_at = retired ? start_poll_synchronize_rcu() : get_completed_synchronize_rcu();
}
