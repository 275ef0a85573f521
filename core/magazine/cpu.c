// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU's own magazines: what happens when a push or pop finds the loaded one full or empty. It
 * changes places with the previous one, and if that is no better, the previous one is first
 * exchanged at the depot.
 *
 * Only the CPU itself points a slot into a magazine, and never while the cache is revoked. The
 * inline paths' slots have blocks of one NUMA node, pool_cpu_nid. An offline CPU gets no magazine.
 * slot.pml is a model of this file and drain.c; keep it in step.
 */

#include "cpu.h"

DEFINE_PER_CPU(unsigned int, pool_cpu_mark);
EXPORT_PER_CPU_SYMBOL_GPL(pool_cpu_mark);
DEFINE_PER_CPU(unsigned long, pool_cpu_last);
EXPORT_PER_CPU_SYMBOL_GPL(pool_cpu_last);

/* The NUMA node that is this CPU's own. It changes only while the CPU has no magazine. */
DEFINE_PER_CPU(int, pool_cpu_nid);
/* While this is set, the CPU gets no new magazine. */
DEFINE_PER_CPU(bool, pool_cpu_changes_nid);

/* Sets up this layer's part of a pool. @refill becomes each CPU's irq_work. */
int pool_cpu_init(struct pool_magazines *mags, struct pool_heap *heap,
		  void (*refill)(struct irq_work *work))
{
	unsigned int id, i;

	mags->heap = heap;
	mutex_init(&mags->drain_mutex);
	spin_lock_init(&mags->census_lock);
	mags->revoked_at = get_completed_synchronize_rcu();

	mags->cpu = pool_meta_alloc_percpu(heap->base, sizeof(struct pool_cpu), POOL_TABLE_ALIGN);
	if (!mags->cpu)
		return -ENOMEM;
	heap->table = &mags->cpu->table;

	for_each_possible_cpu(id) {
		struct pool_cpu *cpu = per_cpu_ptr(mags->cpu, id);

		for (i = 0; i < POOL_NR_SMALL; i++)
			pool_slot_init(&cpu->table.slots[i]);
		cpu->table.heap = heap;
		cpu->id = id;
		spin_lock_init(&cpu->lock);
		init_irq_work(&cpu->refill, refill);
	}
	return 0;
}

void pool_cpu_exit(struct pool_magazines *mags)
{
	struct pool_cpu_cache *cache;
	struct pool_cpu *cpu;

	for (cpu = mags->first_cpu; cpu; cpu = cpu->next) {
		while ((cache = cpu->caches)) {
			cpu->caches = cache->next;
			kfree(cache);
		}
	}
	free_percpu(mags->cpu);
}

/* Has every CPU try its own node again, because another may have gone. */
void pool_cpu_end_detours(struct pool_magazines *mags)
{
	unsigned int id;

	for_each_possible_cpu(id)
		WRITE_ONCE(per_cpu_ptr(mags->cpu, id)->detours_left, 0);
}

static void enlist(struct pool_magazines *mags, struct pool_cpu *cpu)
{
	do {
		cpu->next = READ_ONCE(mags->first_cpu);
	} while (cmpxchg(&mags->first_cpu, cpu->next, cpu) != cpu->next);
	atomic_inc(&mags->nr_cpus);
}

static noinline struct pool_cpu_cache *add_cache(struct pool_cpu *cpu, struct pool_depot *depot)
{
	struct pool_cpu_cache *cache, **link = &cpu->caches;

	lockdep_assert_held(&cpu->lock);
	cache = pool_meta_alloc(cpu->table.heap->base, sizeof(*cache), POOL_GFP_MAGAZINE,
				NUMA_NO_NODE);
	if (!cache)
		return NULL;
	pool_slot_init(&cache->own.slot);
	cache->own.class = depot->bin.class;
	cache->slot = &cache->own.slot;
	cache->depot = depot;
	cache->id = cpu->id;

	if (!cpu->caches)
		enlist(depot->mags, cpu);
	while (*link && (*link)->depot->bin.size > depot->bin.size)
		link = &(*link)->next;
	cache->next = *link;
	/* The list is walked with no lock, and must lead to a whole cache. */
	smp_store_release(link, cache);
	/* So must this. */
	smp_store_release(&depot->caches[cpu->id], cache);
	return cache;
}

/* How many blocks the loaded magazine has. A push or pop may change that at once. */
static size_t count_loaded(struct pool_cpu_cache *cache)
{
	struct pool_magazine *mag = cache->loaded;
	void **top;

	lockdep_assert_held(&pool_cpu_of(cache)->lock);
	if (!mag)
		return 0;
	top = READ_ONCE(cache->slot->top);
	return top == pool_class_closed ? READ_ONCE(mag->count) : top - mag->blocks;
}

size_t pool_cpu_count(struct pool_cpu_cache *cache)
{
	return count_loaded(cache) + (cache->previous ? cache->previous->count : 0);
}

/* Points this CPU's slot into @mag, or closes it. Returns the magazine that was loaded. */
static __always_inline struct pool_magazine *swap_loaded(struct pool_cpu_cache *cache,
							 struct pool_magazine *mag)
{
	struct pool_slot *slot = cache->slot;

	lockdep_assert_held(&pool_cpu_of(cache)->lock);
	/* Take the guard too: the lock keeps out neither NMIs nor, on PREEMPT_RT, other tasks. */
	preempt_disable();
	pool_guard_enter(slot);
	pool_magazine_note_top(cache->loaded, slot->top);
	pool_slot_move(slot, mag ? mag->blocks + mag->count : pool_class_closed);
	swap(cache->loaded, mag);
	pool_guard_leave(slot);
	preempt_enable();
	return mag;
}

/* Gives up all this CPU's blocks but the newest, which is promised to the next allocation. */
void pool_cpu_keep_newest(struct pool_cpu_cache *cache)
{
	struct pool_magazine *loaded = swap_loaded(cache, NULL);

	pool_magazine_discard(cache->depot, &cache->previous);
	if (loaded)
		pool_magazine_keep_newest(cache->depot, loaded);
	swap_loaded(cache, loaded);
}

/* Gives up both of this CPU's magazines. */
void pool_cpu_empty(struct pool_cpu_cache *cache)
{
	struct pool_magazine *loaded = swap_loaded(cache, NULL);

	pool_magazine_discard(cache->depot, &cache->previous);
	pool_magazine_discard(cache->depot, &loaded);
	WRITE_ONCE(cache->revoked, false);
}

static bool may_use_magazines(struct pool_cpu *cpu, struct pool_depot *depot)
{
	/* An offline CPU gets no IPI, so a drain could not be sure of its magazines. */
	return cpu->id == raw_smp_processor_id() && cpu_online(cpu->id) &&
	       !this_cpu_read(pool_cpu_changes_nid) && depot->bin.arena->id != POOL_ARENA_RESERVE &&
	       !READ_ONCE(depot->bin.class->closed) && !pool_is_dead(cpu->table.heap->base);
}

/*
 * Returns this CPU's cache for @depot, or NULL if this context cannot use it. First gives up any
 * magazine that is revoked, or not of the capacity that the class now wants.
 */
static struct pool_cpu_cache *own_cache(struct pool_cpu *cpu, struct pool_depot *depot)
{
	struct pool_cpu_cache *cache;

	if (unlikely(!may_use_magazines(cpu, depot)))
		return NULL;
	cache = depot->caches[cpu->id] ?: add_cache(cpu, depot);
	if (unlikely(!cache))
		return NULL;
	if (!cache->loaded && !cache->previous)
		cache->slot = pool_cpu_find_slot(depot->bin.class, depot->bin.arena->id);
	if (unlikely(!pool_cpu_is_mine(cache)))
		return NULL;

	if (unlikely(cache->revoked))
		pool_cpu_empty(cache);
	if (cache->previous && cache->previous->capacity != READ_ONCE(depot->sizing.capacity))
		pool_magazine_discard(depot, &cache->previous);
	return cache;
}

/*
 * The previous and the loaded magazine change places. Drop the new previous one if it is the
 * smaller. Otherwise the two keep swapping, and this CPU never gets a second of the larger size.
 */
static void load_previous(struct pool_cpu_cache *cache)
{
	cache->previous = swap_loaded(cache, cache->previous);
	if (cache->previous && cache->previous->capacity < cache->loaded->capacity)
		pool_magazine_discard(cache->depot, &cache->previous);
}

/* Gets blocks for the previous magazine if it has none. Returns whether it now has any. */
static bool restock(struct pool_cpu_cache *cache, enum pool_fit fit, unsigned int least)
{
	if (!cache->previous || !cache->previous->count)
		cache->previous = pool_depot_refill(cache->depot, cache->previous, fit, least);
	return cache->previous && cache->previous->count;
}

static bool pop(struct pool_cpu_cache *cache, void **block)
{
	bool popped;

	/* On PREEMPT_RT the lock keeps us on the CPU, but leaves preemption on. */
	preempt_disable();
	popped = pool_slot_pop(cache->slot, block);
	preempt_enable();
	return popped;
}

/*
 * Takes a block, and loads a magazine for that if need be. Returns false if the bin has none, or
 * this context cannot use magazines.
 */
bool pool_cpu_load(struct pool_depot *depot, enum pool_fit fit, void **block)
{
	struct pool_cpu *cpu = raw_cpu_ptr(depot->mags->cpu);
	struct pool_cpu_cache *cache;
	unsigned long flags;
	bool taken;

	spin_lock_irqsave(&cpu->lock, flags);
	cache = own_cache(cpu, depot);
	if (cache && !count_loaded(cache) && restock(cache, fit, 0))
		load_previous(cache);
	taken = cache && pop(cache, block);
	spin_unlock_irqrestore(&cpu->lock, flags);
	return taken;
}

static bool is_over_half(struct pool_magazine *mag)
{
	return mag->count > mag->capacity / 2;
}

/* Loads a fuller magazine, for pool_alloc_nolock(). Returns false if pages would help. */
bool pool_cpu_top_up(struct pool_depot *depot, enum pool_fit fit)
{
	struct pool_cpu *cpu = raw_cpu_ptr(depot->mags->cpu);
	struct pool_cpu_cache *cache;
	unsigned long flags;
	bool enough = false;

	spin_lock_irqsave(&cpu->lock, flags);
	cache = own_cache(cpu, depot);
	if (unlikely(!cache))
		goto unlock;

	if (cache->previous && !is_over_half(cache->previous))
		pool_magazine_discard(depot, &cache->previous);
	if (!cache->previous)
		cache->previous = pool_magazine_new(depot, true);
	if (restock(cache, fit, POOL_MAGAZINE_MAX)) {
		enough = is_over_half(cache->previous) ||
			 pool_heap_is_near_limit(depot->mags->heap, 1);
		if (cache->previous->count > count_loaded(cache))
			load_previous(cache);
	}
unlock:
	spin_unlock_irqrestore(&cpu->lock, flags);
	return enough;
}

/* Loads a magazine with room, and puts @block in it. Returns false if that cannot be done. */
static bool store(struct pool_depot *depot, void *block)
{
	struct pool_cpu *cpu = raw_cpu_ptr(depot->mags->cpu);
	struct pool_cpu_cache *cache;
	bool stored = false;
	unsigned long flags;

	spin_lock_irqsave(&cpu->lock, flags);
	cache = own_cache(cpu, depot);
	if (unlikely(!cache))
		goto unlock;

	if (unlikely(pool_sizing_is_nearly_drained(depot)))
		pool_cpu_empty(cache);
	if (cache->previous && cache->previous->count == cache->previous->capacity)
		cache->previous = pool_depot_spill(depot, cache->previous);
	if (!cache->previous)
		cache->previous = pool_magazine_new(depot, false);
	if (cache->previous) {
		cache->previous->blocks[++cache->previous->count] = block;
		load_previous(cache);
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
bool pool_cpu_swap(struct pool_class *class, int nid, const void *block)
{
	struct pool_cpu_cache *cache = pool_cpu_cache(class, nid);
	struct pool_cpu *cpu;
	unsigned long flags;
	bool swap;

	/* A wrong answer here costs the lock, or the long way. */
	if (!cache || !data_race(cache->previous))
		return false;

	cpu = pool_cpu_of(cache);
	spin_lock_irqsave(&cpu->lock, flags);
	/* A revoked cache has no previous magazine, so this never reopens its slot. */
	swap = cache->previous && pool_cpu_is_mine(cache) &&
	       previous_helps(cache->previous, READ_ONCE(cache->slot->top), block);
	if (swap)
		cache->previous = swap_loaded(cache, cache->previous);
	spin_unlock_irqrestore(&cpu->lock, flags);
	return swap;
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

/* Was @block the last of its class to be freed on this CPU? Safe in any context. */
bool pool_cpu_has_newest(const struct pool_place *place, const void *block)
{
	struct pool_slot *slot;
	bool newest = false;

	preempt_disable();
	slot = pool_cpu_find_slot(place->class, pool_mark_arena_id(place->mark));
	if (slot && pool_guard_enter(slot)) {
		newest = *READ_ONCE(slot->top) == block;
		pool_guard_leave(slot);
	}
	preempt_enable();
	return newest;
}

/* The same question for a slot that has been revoked since. This one takes a lock. */
bool pool_cpu_had_newest(const struct pool_place *place, const void *block)
{
	unsigned int id = pool_mark_arena_id(place->mark);
	struct pool_cpu_cache *cache = pool_cpu_cache(place->class, id);
	unsigned long flags;
	size_t count;
	bool newest;

	if (likely(!cache || !READ_ONCE(cache->revoked)))
		return false;
	spin_lock_irqsave(&pool_cpu_of(cache)->lock, flags);
	count = count_loaded(cache);
	newest = count && READ_ONCE(cache->loaded->blocks[count]) == block;
	spin_unlock_irqrestore(&pool_cpu_of(cache)->lock, flags);
	return newest;
}
