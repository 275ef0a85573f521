// SPDX-License-Identifier: GPL-2.0
/* The per-CPU tier: what happens when the inline path finds its batch empty or full. */

#include "cache.h"

#define HANDS_BYTES	(POOL_NR_CLASSES * sizeof(struct pool_hand))

void *pool_closed[2] __ro_after_init;

/* The node whose blocks this CPU caches. It changes only while the CPU has no batch. */
DEFINE_PER_CPU(int, pool_cpu_node);
/* While this is set, the CPU gets no new batch. */
DEFINE_PER_CPU(bool, pool_cpu_changes_node);

void pool_slots_init(struct pool_slot *slots, unsigned int count)
{
	while (count--)
		slots[count].top = pool_closed;
}

int pool_cache_init(struct pool *pool, void (*refill)(struct irq_work *work))
{
	unsigned int id;

	/* In reclaim, the per-CPU allocator's mutex may be what this task is reclaiming for. */
	pool->cpu = __alloc_percpu_gfp(sizeof(struct pool_cpu), POOL_CPU_ALIGN,
				       current->flags & PF_MEMALLOC ? GFP_NOWAIT : GFP_KERNEL);
	if (!pool->cpu)
		return -ENOMEM;
	atomic_long_add(num_possible_cpus() * sizeof(struct pool_cpu), &pool->overhead);

	for_each_possible_cpu(id) {
		struct pool_cpu *cpu = per_cpu_ptr(pool->cpu, id);

		pool_slots_init(cpu->slots, POOL_NR_SLOTS);
		cpu->pool = pool;
		spin_lock_init(&cpu->lock);
		init_irq_work(&cpu->refill, refill);
	}
	return 0;
}

void pool_cache_exit(struct pool *pool)
{
	unsigned int id;

	if (!pool->cpu)
		return;
	for_each_possible_cpu(id)
		kfree(per_cpu_ptr(pool->cpu, id)->hands);
	free_percpu(pool->cpu);
}

/* How many blocks the loaded batch of @class has. A push or pop may change that at once. */
static size_t count_loaded(struct pool_cpu *cpu, unsigned int class)
{
	struct pool_batch *batch = cpu->hands ? cpu->hands[class].loaded : NULL;
	void **top = READ_ONCE(cpu->slots[class].top);

	if (!batch)
		return 0;
	return top == pool_closed ? READ_ONCE(batch->count) : top - batch->blocks;
}

/* The blocks of @class on @cpu, whose lock is held. */
size_t pool_cache_count(struct pool_cpu *cpu, unsigned int class)
{
	struct pool_batch *spare = cpu->hands ? cpu->hands[class].spare : NULL;

	return count_loaded(cpu, class) + (spare ? spare->count : 0);
}

/* Points this CPU's slot at @batch, or closes it. Returns the batch that was loaded. */
static __always_inline struct pool_batch *swap_loaded(struct pool_cpu *cpu, unsigned int class,
						      struct pool_batch *batch)
{
	struct pool_slot *slot = &cpu->slots[class];

	/* The lock keeps out neither NMIs nor, on PREEMPT_RT, other tasks. */
	preempt_disable();
	pool_guard_enter();
	pool_batch_note_top(cpu->hands[class].loaded, slot->top);
	WRITE_ONCE(slot->top, batch ? batch->blocks + batch->count : pool_closed);
	pool_guard_leave();
	preempt_enable();

	swap(cpu->hands[class].loaded, batch);
	return batch;
}

/* Sends the blocks of *@batch, if there is one, back to their runs. No slot may point into it. */
void pool_hand_discard(struct pool_batch **batch, struct pool_bin *bin)
{
	if (*batch)
		pool_batch_discard(bin, *batch);
	*batch = NULL;
}

/* Gives up all this CPU's blocks but the newest, which is promised to the next allocation. */
void pool_hand_thin(struct pool_cpu *cpu, struct pool_bin *bin)
{
	struct pool_batch *loaded = swap_loaded(cpu, bin->class, NULL);

	pool_hand_discard(&cpu->hands[bin->class].spare, bin);
	if (loaded)
		pool_batch_thin(bin, loaded);
	swap_loaded(cpu, bin->class, loaded);
}

/* Gives up both of this CPU's batches. */
void pool_hand_empty(struct pool_cpu *cpu, struct pool_bin *bin)
{
	struct pool_batch *loaded = swap_loaded(cpu, bin->class, NULL);

	pool_hand_discard(&cpu->hands[bin->class].spare, bin);
	pool_hand_discard(&loaded, bin);
	__clear_bit(bin->class, cpu->retired);
}

/*
 * This CPU's batches for @bin, less any that the class has outgrown or that another CPU wants.
 * Returns NULL if this context cannot use the cache.
 */
static struct pool_hand *open_hand(struct pool_cpu *cpu, struct pool_bin *bin)
{
	struct pool_hand *hand;

	/* An offline CPU gets no IPI, so it must not get a batch either. */
	if (unlikely(!pool_cpu_is_mine(cpu) || READ_ONCE(*raw_cpu_ptr(&pool_cpu_changes_node)) ||
		     bin->node->home != this_cpu_read(pool_cpu_node) ||
		     !cpu_online(raw_smp_processor_id()) || READ_ONCE(cpu->pool->dead)))
		return NULL;
	if (unlikely(!cpu->hands))
		WRITE_ONCE(cpu->hands,
			   pool_meta_alloc(cpu->pool, HANDS_BYTES, POOL_GFP_BATCH, NUMA_NO_NODE));
	if (unlikely(!cpu->hands))
		return NULL;

	hand = &cpu->hands[bin->class];
	if (unlikely(test_bit(bin->class, cpu->retired)))
		pool_hand_empty(cpu, bin);
	if (hand->spare && hand->spare->capacity < READ_ONCE(bin->batch_size))
		pool_hand_discard(&hand->spare, bin);
	return hand;
}

/* The spare and the loaded batch change places. One too small would be swapped in for ever. */
static void load_spare(struct pool_cpu *cpu, struct pool_bin *bin, struct pool_hand *hand)
{
	hand->spare = swap_loaded(cpu, bin->class, hand->spare);
	if (hand->spare && hand->spare->capacity < hand->loaded->capacity)
		pool_hand_discard(&hand->spare, bin);
}

/*
 * Loads a batch with blocks in it, and takes one for @block unless that is NULL. Returns
 * false if the bin has none, or this context cannot use the cache.
 */
bool pool_cache_load(struct pool_bin *bin, enum pool_fit fit, void **block)
{
	struct pool *pool = bin->node->pool;
	struct pool_cpu *cpu = raw_cpu_ptr(pool->cpu);
	struct pool_hand *hand;
	bool loaded = false;
	unsigned long flags;

	spin_lock_irqsave(&cpu->lock, flags);
	if (READ_ONCE(bin->overflowed))
		pool_batch_ran_out(bin);
	hand = open_hand(cpu, bin);
	if (unlikely(!hand))
		goto unlock;

	if (!hand->spare || !hand->spare->count)
		hand->spare = pool_depot_refill(bin, hand->spare, fit);
	if (hand->spare && hand->spare->count) {
		load_spare(cpu, bin, hand);
		loaded = !block || pool_slot_pop(pool_slot(pool, bin->class), block);
	}
unlock:
	spin_unlock_irqrestore(&cpu->lock, flags);
	return loaded;
}

/* Loads a batch with room, and puts @block in it. Returns false if that cannot be done. */
bool pool_cache_store(const struct pool_place *place, void *block)
{
	struct pool_cpu *cpu = raw_cpu_ptr(place->pool->cpu);
	struct pool_bin *bin = pool_home_bin(place);
	struct pool_hand *hand;
	bool stored = false;
	unsigned long flags;

	spin_lock_irqsave(&cpu->lock, flags);
	hand = open_hand(cpu, bin);
	if (unlikely(!hand))
		goto unlock;

	if (hand->loaded && pool_batch_may_grow(bin))
		WRITE_ONCE(bin->overflowed, true);
	if (hand->spare && hand->spare->count == hand->spare->capacity)
		hand->spare = pool_depot_spill(bin, hand->spare);
	if (!hand->spare)
		hand->spare = pool_batch_new(bin);
	if (hand->spare) {
		hand->spare->blocks[++hand->spare->count] = block;
		load_spare(cpu, bin, hand);
		stored = true;
	}
unlock:
	spin_unlock_irqrestore(&cpu->lock, flags);
	return stored;
}

/* Does @spare have the blocks that the slot at @top lacks, or with a @block to free, the room? */
static bool spare_helps(struct pool_batch *spare, void **top, const void *block)
{
	if (!block)
		return spare->count && !READ_ONCE(top[0]);
	return spare->count < spare->capacity && !READ_ONCE(top[1]) && READ_ONCE(top[0]) != block;
}

/*
 * The commonest reason for a slow path, handled ahead of all else. Batches that may still grow
 * go the long way, where that is decided.
 */
bool pool_cache_swap(struct pool_slot __percpu *slot, const void *block)
{
	unsigned int class = pool_slot_class(slot);
	struct pool_cpu *cpu = (struct pool_cpu *)raw_cpu_ptr(slot - class);
	struct pool_batch *spare;
	unsigned long flags;
	bool swap;

	if (READ_ONCE(cpu->slots[class].top) == pool_closed)
		return false;

	spin_lock_irqsave(&cpu->lock, flags);
	spare = cpu->hands[class].spare;
	/* A retired class has no spare. */
	swap = spare && spare->grown && pool_cpu_is_mine(cpu) &&
	       spare_helps(spare, READ_ONCE(cpu->slots[class].top), block);
	if (swap)
		cpu->hands[class].spare = swap_loaded(cpu, class, spare);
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
		*newest = *this_cpu_read(pool_slot(pool, class)->top);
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

/* The same for a batch whose slot is closed, which takes a lock. */
bool pool_cache_had_newest(const struct pool_place *place, const void *block)
{
	struct pool_cpu *cpu = raw_cpu_ptr(place->pool->cpu);
	unsigned int class = place->class;
	unsigned long flags;
	size_t count;
	bool newest;

	if (likely(READ_ONCE(cpu->slots[class].top) != pool_closed))
		return false;
	spin_lock_irqsave(&cpu->lock, flags);
	count = count_loaded(cpu, class);
	newest = count && READ_ONCE(cpu->hands[class].loaded->blocks[count]) == block;
	spin_unlock_irqrestore(&cpu->lock, flags);
	return newest;
}

/* Is this CPU out of blocks of @class, and could it be given some from here? */
bool pool_cache_needs_load(struct pool *pool, unsigned int class)
{
	void *newest;

	return pool_class_is_cached(pool, class) && peek(pool, class, &newest) && !newest;
}
