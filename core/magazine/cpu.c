// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU's own magazines: what happens when an inline push or pop finds the loaded one full or
 * empty. It changes places with the previous one, and if that is no better, the previous one is
 * first exchanged at the depot.
 *
 * Only the CPU itself points its slot into a magazine, and never while the class is revoked.
 * Its magazines hold blocks of one NUMA node, pool_cpu_nid. An offline CPU gets none.
 * slot.pml is a model of this file and drain.c; keep it in step.
 */

#include "magazine.h"

#define CLASSES_BYTES	(POOL_NR_CLASSES * sizeof(struct pool_cpu_class))

DEFINE_PER_CPU(struct pool_guard, pool_guard);
EXPORT_PER_CPU_SYMBOL_GPL(pool_guard);

void *pool_cpu_closed[2] __ro_after_init;

/* The NUMA node whose blocks this CPU keeps. It changes only while the CPU has no magazine. */
DEFINE_PER_CPU(int, pool_cpu_nid);
/* While this is set, the CPU gets no new magazine. */
DEFINE_PER_CPU(bool, pool_cpu_changes_nid);

void pool_cpu_close_slots(struct pool_slot *slots, unsigned int count)
{
	while (count--)
		slots[count].top = pool_cpu_closed;
}

/* Sets up this layer's part of a pool. @refill becomes each CPU's irq_work. */
int pool_cpu_init(struct pool_magazines *mags, struct pool_heap *heap,
		  void (*refill)(struct irq_work *work))
{
	/* In reclaim, the per-CPU allocator's mutex may be what this task is reclaiming for. */
	gfp_t gfp = current->flags & PF_MEMALLOC ? GFP_NOWAIT : GFP_KERNEL;
	unsigned int id;

	mags->heap = heap;
	mutex_init(&mags->drain_mutex);
	spin_lock_init(&mags->census_lock);
	mags->revoked_at = get_completed_synchronize_rcu();

	mags->cpu = __alloc_percpu_gfp(sizeof(struct pool_cpu), POOL_TABLE_ALIGN, gfp);
	if (!mags->cpu)
		return -ENOMEM;
	heap->table = &mags->cpu->table;
	atomic_long_add(num_possible_cpus() * sizeof(struct pool_cpu), &heap->base->overhead);

	for_each_possible_cpu(id) {
		struct pool_cpu *cpu = per_cpu_ptr(mags->cpu, id);

		pool_cpu_close_slots(cpu->table.slots, POOL_NR_SLOTS);
		cpu->table.heap = heap;
		cpu->mags = mags;
		spin_lock_init(&cpu->lock);
		init_irq_work(&cpu->refill, refill);
	}
	return 0;
}

void pool_cpu_exit(struct pool_magazines *mags)
{
	unsigned int id;

	if (!mags->cpu)
		return;
	for_each_possible_cpu(id)
		kfree(per_cpu_ptr(mags->cpu, id)->classes);
	free_percpu(mags->cpu);
}

static void **read_top(struct pool_cpu *cpu, unsigned int class)
{
	return READ_ONCE(cpu->table.slots[class].top);
}

/* How many blocks the loaded magazine of @class has. A push or pop may change that at once. */
static size_t count_loaded(struct pool_cpu *cpu, unsigned int class)
{
	struct pool_magazine *mag = cpu->classes ? cpu->classes[class].loaded : NULL;
	void **top = read_top(cpu, class);

	lockdep_assert_held(&cpu->lock);
	if (!mag)
		return 0;
	return top == pool_cpu_closed ? READ_ONCE(mag->count) : top - mag->blocks;
}

/* How many blocks of @class @cpu has. */
size_t pool_cpu_count(struct pool_cpu *cpu, unsigned int class)
{
	struct pool_magazine *previous = cpu->classes ? cpu->classes[class].previous : NULL;

	return count_loaded(cpu, class) + (previous ? previous->count : 0);
}

/* Points this CPU's slot into @mag, or closes it. Returns the magazine that was loaded. */
static __always_inline struct pool_magazine *swap_loaded(struct pool_cpu *cpu, unsigned int class,
							 struct pool_magazine *mag)
{
	struct pool_slot *slot = &cpu->table.slots[class];

	lockdep_assert_held(&cpu->lock);
	/* Take the guard too: the lock keeps out neither NMIs nor, on PREEMPT_RT, other tasks. */
	preempt_disable();
	pool_guard_enter();
	pool_magazine_note_top(cpu->classes[class].loaded, slot->top);
	WRITE_ONCE(slot->top, mag ? mag->blocks + mag->count : pool_cpu_closed);
	pool_guard_leave();
	preempt_enable();

	swap(cpu->classes[class].loaded, mag);
	return mag;
}

/* Gives up all this CPU's blocks but the newest, which is promised to the next allocation. */
void pool_cpu_keep_newest(struct pool_cpu *cpu, struct pool_depot *depot)
{
	unsigned int class = depot->bin.class;
	struct pool_magazine *loaded = swap_loaded(cpu, class, NULL);

	pool_magazine_discard(depot, &cpu->classes[class].previous);
	if (loaded)
		pool_magazine_keep_newest(depot, loaded);
	swap_loaded(cpu, class, loaded);
}

/* Gives up both of this CPU's magazines. */
void pool_cpu_empty(struct pool_cpu *cpu, struct pool_depot *depot)
{
	unsigned int class = depot->bin.class;
	struct pool_magazine *loaded = swap_loaded(cpu, class, NULL);

	pool_magazine_discard(depot, &cpu->classes[class].previous);
	pool_magazine_discard(depot, &loaded);
	__clear_bit(class, cpu->revoked);
}

static bool may_use_magazines(struct pool_cpu *cpu, struct pool_depot *depot)
{
	/* An offline CPU gets no IPI, so a drain could not be sure of its magazines. */
	return pool_cpu_is_mine(cpu) && !this_cpu_read(pool_cpu_changes_nid) &&
	       depot->bin.arena->id == this_cpu_read(pool_cpu_nid) &&
	       cpu_online(raw_smp_processor_id()) && !pool_is_dead(cpu->table.heap->base);
}

/*
 * Returns this CPU's magazines for the depot's class, or NULL if this context cannot use them.
 * First gives up any that are revoked, or not of the capacity that the class now wants.
 */
static struct pool_cpu_class *own_class(struct pool_cpu *cpu, struct pool_depot *depot)
{
	struct pool_cpu_class *own;

	if (unlikely(!may_use_magazines(cpu, depot)))
		return NULL;
	if (unlikely(!cpu->classes)) {
		WRITE_ONCE(cpu->classes, pool_meta_alloc(cpu->table.heap->base, CLASSES_BYTES,
							 POOL_GFP_MAGAZINE, NUMA_NO_NODE));
		if (!cpu->classes)
			return NULL;
		atomic_inc(&cpu->mags->nr_cpus);
	}

	own = &cpu->classes[depot->bin.class];
	if (unlikely(test_bit(depot->bin.class, cpu->revoked)))
		pool_cpu_empty(cpu, depot);
	if (own->previous && own->previous->capacity != READ_ONCE(depot->sizing.capacity))
		pool_magazine_discard(depot, &own->previous);
	return own;
}

/*
 * The previous and the loaded magazine change places. Drop the new previous one if it is the
 * smaller. Otherwise the two keep swapping, and this CPU never gets a second of the larger size.
 */
static void load_previous(struct pool_cpu *cpu, struct pool_depot *depot,
			  struct pool_cpu_class *own)
{
	own->previous = swap_loaded(cpu, depot->bin.class, own->previous);
	if (own->previous && own->previous->capacity < own->loaded->capacity)
		pool_magazine_discard(depot, &own->previous);
}

/*
 * Loads a magazine with blocks in it, and takes one for @block unless that is NULL. Returns
 * false if the bin has none, or this context cannot use magazines.
 */
bool pool_cpu_load(struct pool_depot *depot, enum pool_fit fit, void **block)
{
	struct pool_cpu *cpu = raw_cpu_ptr(depot->mags->cpu);
	struct pool_cpu_class *own;
	bool loaded = false;
	unsigned long flags;

	spin_lock_irqsave(&cpu->lock, flags);
	own = own_class(cpu, depot);
	if (unlikely(!own))
		goto unlock;

	if (!block && !own->previous)
		own->previous = pool_magazine_new(depot, true);
	if (!own->previous || !own->previous->count)
		own->previous = pool_depot_refill(depot, own->previous, fit);
	if (own->previous && own->previous->count) {
		load_previous(cpu, depot, own);
		loaded = !block ||
			 pool_slot_pop(pool_heap_slot(cpu->table.heap, depot->bin.class), block);
	}
unlock:
	spin_unlock_irqrestore(&cpu->lock, flags);
	return loaded;
}

/* Loads a magazine with room, and puts @block in it. Returns false if that cannot be done. */
static bool store(struct pool_depot *depot, void *block)
{
	struct pool_cpu *cpu = raw_cpu_ptr(depot->mags->cpu);
	struct pool_cpu_class *own;
	bool stored = false;
	unsigned long flags;

	spin_lock_irqsave(&cpu->lock, flags);
	own = own_class(cpu, depot);
	if (unlikely(!own))
		goto unlock;

	if (own->previous && own->previous->count == own->previous->capacity)
		own->previous = pool_depot_spill(depot, own->previous);
	if (!own->previous)
		own->previous = pool_magazine_new(depot, false);
	if (own->previous) {
		own->previous->blocks[++own->previous->count] = block;
		load_previous(cpu, depot, own);
		stored = true;
	}
unlock:
	spin_unlock_irqrestore(&cpu->lock, flags);
	return stored;
}

/* Does @previous have the blocks that the slot at @top lacks, or for a free of @block, the room? */
static bool previous_helps(struct pool_magazine *previous, void **top, const void *block)
{
	if (!block)
		return previous->count && !READ_ONCE(top[0]);
	return previous->count < previous->capacity && !READ_ONCE(top[1]) &&
	       READ_ONCE(top[0]) != block;
}

/*
 * Swaps the two magazines, if that is all that an allocation (@block is NULL) or a free needs.
 * It is the commonest miss, so it has this shortcut.
 */
bool pool_cpu_swap(struct pool_slot __percpu *slot, const void *block)
{
	unsigned int class = pool_slot_class(slot);
	struct pool_cpu *cpu = pool_cpu_of(slot);
	struct pool_magazine *previous;
	unsigned long flags;
	bool swap;

	if (read_top(cpu, class) == pool_cpu_closed)
		return false;

	spin_lock_irqsave(&cpu->lock, flags);
	previous = cpu->classes[class].previous;
	/* A revoked class has no previous magazine, so this never reopens its slot. */
	swap = previous && pool_cpu_is_mine(cpu) &&
	       previous_helps(previous, read_top(cpu, class), block);
	if (swap)
		cpu->classes[class].previous = swap_loaded(cpu, class, previous);
	spin_unlock_irqrestore(&cpu->lock, flags);
	return swap;
}

/* The inline push, for a block whose mark made the inline free pass it by. Any context. */
bool pool_cpu_push(const struct pool_place *place, void *block)
{
	bool pushed;

	preempt_disable();
	pushed = pool_page_arena_id(place->page) == this_cpu_read(pool_cpu_nid) &&
		 !pool_page_is_picked(place->page) &&
		 pool_slot_push(pool_heap_slot(place->heap, place->class), block);
	preempt_enable();
	return pushed;
}

/* Frees @block into a magazine, or failing that its run. Returns true if a push was enough. */
bool pool_cpu_free(const struct pool_place *place, void *block)
{
	if (pool_cpu_push(place, block))
		return true;
	if (pool_page_is_picked(place->page) || !store(pool_depot_of(pool_place_bin(place)), block))
		pool_bin_free(place, block);
	return false;
}

/* Finds this CPU's newest block of @class, or NULL. Returns false if the guard is busy. */
static bool peek(struct pool_heap *heap, unsigned int class, void **newest)
{
	bool entered;

	preempt_disable();
	entered = pool_guard_enter();
	if (entered) {
		*newest = *this_cpu_read(pool_heap_slot(heap, class)->top);
		pool_guard_leave();
	}
	preempt_enable();
	return entered;
}

/* Was @block the last of its class to be freed on this CPU? Safe in any context. */
bool pool_cpu_has_newest(const struct pool_place *place, const void *block)
{
	void *newest;

	return peek(place->heap, place->class, &newest) && newest == block;
}

/* The same question for a slot that has been closed since. This one takes a lock. */
bool pool_cpu_had_newest(const struct pool_place *place, const void *block)
{
	struct pool_cpu *cpu = pool_cpu_of(pool_heap_slot(place->heap, place->class));
	unsigned int class = place->class;
	unsigned long flags;
	size_t count;
	bool newest;

	if (likely(read_top(cpu, class) != pool_cpu_closed))
		return false;
	spin_lock_irqsave(&cpu->lock, flags);
	count = count_loaded(cpu, class);
	newest = count && READ_ONCE(cpu->classes[class].loaded->blocks[count]) == block;
	spin_unlock_irqrestore(&cpu->lock, flags);
	return newest;
}

/* Is this CPU out of blocks of @class, and could it be given some from here? */
bool pool_cpu_needs_load(struct pool_magazines *mags, unsigned int class)
{
	void *newest;

	return pool_sizing_allows_magazines(mags, class) && peek(mags->heap, class, &newest) &&
	       !newest;
}
