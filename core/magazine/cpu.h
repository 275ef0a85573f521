/* SPDX-License-Identifier: GPL-2.0 */
/* A CPU's own magazines, as the module reaches them: for any class, and any node. See cpu.c. */
#ifndef _POOL_CPU_H
#define _POOL_CPU_H

#include "magazine.h"

DECLARE_PER_CPU(int, pool_cpu_nid);
DECLARE_PER_CPU(bool, pool_cpu_changes_nid);

/* How many allocations a CPU takes from another node before it tries its own again. */
#define POOL_DETOURS		1024

int pool_cpu_init(struct pool_magazines *mags, struct pool_heap *heap,
		  void (*refill)(struct irq_work *work));
void pool_cpu_exit(struct pool_magazines *mags);
void pool_cpu_end_detours(struct pool_magazines *mags);
size_t pool_cpu_count(struct pool_cpu_cache *cache);
bool pool_cpu_load(struct pool_depot *depot, enum pool_fit fit, void **block);
bool pool_cpu_top_up(struct pool_depot *depot, enum pool_fit fit);
bool pool_cpu_swap(struct pool_class *class, int nid, const void *block);
bool pool_cpu_free(const struct pool_place *place, void *block);
bool pool_cpu_has_newest(const struct pool_place *place, const void *block);
bool pool_cpu_had_newest(const struct pool_place *place, const void *block);
void pool_cpu_keep_newest(struct pool_cpu_cache *cache);
void pool_cpu_empty(struct pool_cpu_cache *cache);

#define for_each_pool_cpu(cpu, mags) for (cpu = READ_ONCE((mags)->first_cpu); cpu; cpu = cpu->next)
#define for_each_pool_cpu_cache(cache, cpu) \
	for (cache = READ_ONCE((cpu)->caches); cache; cache = READ_ONCE(cache->next))

static inline struct pool_cpu *pool_cpu_of(struct pool_cpu_cache *cache)
{
	return per_cpu_ptr(cache->depot->mags->cpu, cache->id);
}

/* This CPU's cache for @class in the arena with this @id, or NULL. */
static __always_inline struct pool_cpu_cache *pool_cpu_cache(struct pool_class *class,
							     unsigned int id)
{
	struct pool_bin *bin = pool_class_bin(class, id);

	return bin ? READ_ONCE(pool_depot_of(bin)->caches[raw_smp_processor_id()]) : NULL;
}

/* The same cache's slot, or NULL. Needs preemption off. */
static __always_inline struct pool_slot *pool_cpu_find_slot(struct pool_class *class,
							    unsigned int id)
{
	struct pool_cpu_cache *cache;

	if (!pool_class_is_large(class) && id == this_cpu_read(pool_cpu_nid))
		return raw_cpu_ptr(class->slot);
	cache = pool_cpu_cache(class, id);
	return cache ? &cache->own.slot : NULL;
}

/* The inline pop, for any class and node. Safe in any context. */
static __always_inline bool pool_cpu_pop(struct pool_class *class, int nid, void **block)
{
	struct pool_slot *slot;
	bool popped;

	preempt_disable();
	slot = pool_cpu_find_slot(class, nid);
	popped = slot && pool_slot_pop(slot, block);
	preempt_enable();
	return popped;
}

/* The same in fewer steps, which works only if the blocks are large or of another node. */
static __always_inline bool pool_cpu_pop_own(struct pool_class *class, int nid, void **block)
{
	struct pool_cpu_cache *cache;

	preempt_disable();
	cache = pool_cpu_cache(class, nid);
	if (likely(cache) && pool_slot_pop(&cache->own.slot, block)) {
		preempt_enable();
		return true;
	}
	preempt_enable();
	return false;
}

/* The push to go with it. Needs preemption off. */
static __always_inline bool pool_cpu_push_own(struct pool_class *class, int nid, const void *block)
{
	struct pool_cpu_cache *cache = pool_cpu_cache(class, nid);

	return likely(cache) && pool_slot_push(&cache->own.slot, block);
}

/* pool_cpu_pop() from either of this CPU's magazines, which may take its lock. */
static __always_inline bool pool_cpu_take(struct pool_class *class, int nid, void **block)
{
	do {
		if (likely(pool_cpu_pop(class, nid, block)))
			return true;
	} while (pool_cpu_swap(class, nid, NULL));
	return false;
}

/* The inline push, for any block. Safe in any context. */
static __always_inline bool pool_cpu_push(const struct pool_place *place, const void *block)
{
	struct pool_slot *slot;
	bool pushed;

	preempt_disable();
	slot = pool_cpu_find_slot(place->class, pool_mark_arena_id(place->mark));
	pushed = slot && !pool_page_is_picked(place->page) && pool_slot_push(slot, block);
	preempt_enable();
	return pushed;
}

/* Is half of this CPU's loaded magazine gone, or has it none? Safe in any context. */
static __always_inline bool pool_cpu_is_low(struct pool_class *class, int nid)
{
	struct pool_cpu_cache *cache;
	struct pool_slot *slot;
	bool low = true;
	void **top;

	preempt_disable();
	cache = pool_cpu_cache(class, nid);
	slot = cache ? pool_cpu_find_slot(class, nid) : NULL;
	if (slot && !pool_guard_enter(slot)) {
		/* It could not be topped up from here. */
		low = false;
	} else if (slot) {
		top = READ_ONCE(slot->top);
		low = top == pool_class_closed ||
		      top - cache->loaded->blocks <= cache->loaded->capacity / 2;
		pool_guard_leave(slot);
	}
	preempt_enable();
	return low;
}

/* The node that an allocation on this CPU should try first. */
static __always_inline int pool_cpu_source(struct pool_magazines *mags, gfp_t gfp)
{
	if (IS_ENABLED(CONFIG_NUMA) && unlikely(this_cpu_read(mags->cpu->detours_left) > 0) &&
	    !(gfp & __GFP_THISNODE))
		return this_cpu_read(mags->cpu->detour_nid);
	return this_cpu_read(pool_cpu_nid);
}

/* An allocation has been served by what pool_cpu_source() returned. */
static __always_inline void pool_cpu_used_source(struct pool_magazines *mags, int nid)
{
	if (IS_ENABLED(CONFIG_NUMA) && unlikely(nid != this_cpu_read(pool_cpu_nid)))
		this_cpu_dec(mags->cpu->detours_left);
}

/* The node that was tried first is full. Asking it again for each block would be very slow. */
static inline void pool_cpu_detour(struct pool_magazines *mags, int nid)
{
	this_cpu_write(mags->cpu->detour_nid, nid);
	this_cpu_write(mags->cpu->detours_left,
		       nid == this_cpu_read(pool_cpu_nid) ? 0 : POOL_DETOURS);
}

/*
 * May the caller change the cache's slot? It must be running on that CPU, and must not have
 * interrupted a push or pop there. The lock pins it, so the answer holds until it unlocks.
 */
static inline bool pool_cpu_is_mine(struct pool_cpu_cache *cache)
{
	lockdep_assert_held(&pool_cpu_of(cache)->lock);
	return cache->id == raw_smp_processor_id() && !READ_ONCE(cache->slot->busy);
}

/* A slot that pointed at @top in @mag has just been pointed elsewhere. Record the count. */
static inline void pool_magazine_note_top(struct pool_magazine *mag, void **top)
{
	if (top != pool_class_closed)
		WRITE_ONCE(mag->count, top - mag->blocks);
}

#endif /* _POOL_CPU_H */
