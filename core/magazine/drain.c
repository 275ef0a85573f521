// SPDX-License-Identifier: GPL-2.0
/*
 * Taking magazines away from a CPU, and sending their blocks back to the runs.
 *
 * The inline paths take no lock and use no atomic, so another CPU cannot lock them out. It works
 * in steps instead. It revokes the loaded magazine, by closing the slot. It waits until no push
 * or pop can still have the old pointer: for an IPI to find the guard free if it is in a hurry,
 * and else for an RCU grace period, which disturbs nobody. Neither needs the owner to run a task.
 * Then it looks at the slot again, and frees the magazine if the slot is still closed.
 *
 * Time runs down in these drawings. slot.pml checks every interleaving; keep it in step.
 *
 * 1. No race. The pop finds the slot closed, and takes the slow path.
 *
 *	owner					draining CPU
 *						revoke: xchg(top, closed), count = 5
 *	enter the guard				send the IPI, or start a grace period
 *	read top: closed			  |
 *	leave the guard				  |
 *	(IPI, or quiescent state) ------------>	top is closed: free the magazine
 *
 * 2. A pop straddles the close, and its store reopens the slot. The magazine is intact, and only
 *    the count is wrong. The IPI closes the slot again while no push or pop is under way; from
 *    afar, a slot in constant use could reopen every time.
 *
 *	enter the guard
 *	read top: entry 5
 *						revoke: xchg(top, closed), count = 5
 *	IPI: the guard is busy <--------------	send the IPI
 *	top = entry 4: open again
 *	leave the guard
 *	IPI: the guard is free <--------------	send it again
 *	IPI: xchg(top, closed), count = 4 ---->	top is closed: free the magazine
 *
 * 3. The same race under decay, where nothing runs on the owner.
 *
 *	preemption off, enter the guard
 *	read top: entry 5
 *						revoke: xchg(top, closed), count = 5
 *	top = entry 4: open again		start a grace period
 *	leave the guard, preemption on		  |
 *	(quiescent state) -------------------->	top is open: xchg(top, closed), count = 4
 *						start another grace period
 *	(quiescent state) -------------------->	top is closed: free the magazine
 */

#include "cpu.h"

#include <linux/smp.h>

/* The caches that a drain is for: those of @class and on @nid, where either may be "any". */
struct drain {
	struct pool_magazines *mags;
	struct pool_class *class;
	int nid;
};

/* Runs @step on one cache. Returns whether that leaves it with a revoked magazine. */
bool pool_drain_cache(struct pool_cpu_cache *cache, pool_drain_step *step)
{
	struct pool_magazines *mags = cache->depot->mags;
	struct pool_cpu *cpu = pool_cpu_of(cache);
	unsigned long flags;
	bool revoked;

	spin_lock_irqsave(&mags->census_lock, flags);
	spin_lock(&cpu->lock);
	if (cache->loaded || cache->previous)
		step(cache);
	revoked = cache->revoked;
	spin_unlock(&cpu->lock);
	spin_unlock_irqrestore(&mags->census_lock, flags);
	return revoked;
}

static bool is_for(const struct drain *drain, struct pool_cpu_cache *cache)
{
	struct pool_bin *bin = &cache->depot->bin;

	return (cache->loaded || cache->previous) &&
	       (!drain->class || drain->class == bin->class) &&
	       (drain->nid == NUMA_NO_NODE || drain->nid == bin->arena->id);
}

/* The cache after @prev that has work for @drain. The lock waits out a load that is under way. */
static struct pool_cpu_cache *next_cache(const struct drain *drain, struct pool_cpu *cpu,
					 struct pool_cpu_cache *prev)
{
	struct pool_cpu_cache *cache;
	unsigned long flags;

	spin_lock_irqsave(&cpu->lock, flags);
	cache = prev ? prev->next : cpu->caches;
	while (cache && !is_for(drain, cache))
		cache = cache->next;
	spin_unlock_irqrestore(&cpu->lock, flags);
	return cache;
}

static bool drain_caches(const struct drain *drain, unsigned int id, pool_drain_step *step)
{
	struct pool_cpu *cpu = per_cpu_ptr(drain->mags->cpu, id);
	struct pool_cpu_cache *cache = NULL;
	bool revoked = false;

	while ((cache = next_cache(drain, cpu, cache)))
		revoked |= pool_drain_cache(cache, step);
	return revoked;
}

/* With a load and a store instead of xchg(), a pop between the two would be forgotten. */
static void close_slot(struct pool_cpu_cache *cache)
{
	pool_magazine_note_top(cache->loaded, xchg(&cache->slot->top, pool_class_closed));
}

/* No slot points into the previous magazine, so that one can go at once. */
static void revoke(struct pool_cpu_cache *cache)
{
	pool_magazine_discard(cache->depot, &cache->previous);
	if (cache->loaded && !cache->revoked) {
		WRITE_ONCE(cache->revoked, true);
		close_slot(cache);
	}
}

/* The second look, after the wait. */
static void discard_revoked(struct pool_cpu_cache *cache)
{
	if (!cache->revoked)
		return;
	if (unlikely(READ_ONCE(cache->slot->top) != pool_class_closed)) {
		close_slot(cache);
		return;
	}
	pool_magazine_discard(cache->depot, &cache->loaded);
	WRITE_ONCE(cache->revoked, false);
}

/* A step for the caller's own CPU, which needs no wait. It may have migrated, or interrupted. */
void pool_drain_own(struct pool_cpu_cache *cache)
{
	if (pool_cpu_is_mine(cache))
		pool_cpu_empty(cache);
	else
		pool_magazine_discard(cache->depot, &cache->previous);
}

struct visit {
	struct pool_magazines *mags;
	bool busy;
};

/*
 * The IPI. It needs no lock: the owner changes a revoked cache only by closing its slot, and the
 * one other writer is waiting for this call to return.
 */
static void close_revoked(void *info)
{
	struct visit *visit = info;
	struct pool_cpu_cache *cache;

	visit->busy = false;
	for_each_pool_cpu_cache(cache, this_cpu_ptr(visit->mags->cpu)) {
		if (!READ_ONCE(cache->revoked))
			continue;
		if (READ_ONCE(cache->slot->busy))
			visit->busy = true;
		else
			close_slot(cache);
	}
}

static void drain_cpu(const struct drain *drain, unsigned int id)
{
	struct visit visit = { .mags = drain->mags };
	pool_drain_step *step;

	/* The CPU that we are on needs no IPI. If we migrate, that leaves more for the loop. */
	if (id == raw_smp_processor_id())
		drain_caches(drain, id, pool_drain_own);
	for (step = revoke; drain_caches(drain, id, step); step = discard_revoked) {
		/* The call fails for an offline CPU, which is in no push or pop. */
		while (!smp_call_function_single(id, close_revoked, &visit, true) && visit.busy)
			cond_resched();
	}
}

/* The first cache from @cache on that has from 1 to @most blocks, and in *@blocks how many. */
static struct pool_cpu_cache *next_within(struct pool_cpu_cache *cache, size_t most, size_t *blocks)
{
	struct pool_cpu *cpu = pool_cpu_of(cache);
	unsigned long flags;

	spin_lock_irqsave(&cpu->lock, flags);
	for (; cache; cache = cache->next) {
		*blocks = pool_cpu_count(cache);
		if (*blocks && *blocks <= most)
			break;
	}
	spin_unlock_irqrestore(&cpu->lock, flags);
	return cache;
}

/*
 * For a caller that cannot sleep, so the work is bounded. Large blocks come first, since fewer of
 * them empty a run.
 */
static void drain_this_cpu(struct pool_magazines *mags)
{
	struct pool_cpu_cache *cache = READ_ONCE(raw_cpu_ptr(mags->cpu)->caches);
	size_t budget = POOL_ATOMIC_BLOCKS, blocks;

	while (budget && cache && (cache = next_within(cache, budget, &blocks))) {
		pool_drain_cache(cache, pool_drain_own);
		budget = pool_excess(budget, blocks + POOL_ATOMIC_BLOCKS / 8);
		cache = READ_ONCE(cache->next);
	}
}

/* The wait and the second look, for CPUs that get no IPI. A slot that reopens is left to decay. */
static void finish_quietly(const struct drain *drain)
{
	unsigned int id;

	synchronize_rcu();
	for_each_possible_cpu(id)
		drain_caches(drain, id, discard_revoked);
	drain->mags->revoked_at = start_poll_synchronize_rcu();
}

static void drain_cpus(const struct drain *drain, enum pool_reach reach)
{
	bool revoked = false;
	unsigned int id;

	lockdep_assert_held(&drain->mags->drain_mutex);
	for_each_possible_cpu(id) {
		if (reach == POOL_ALL_CPUS || !cpu_online(id) ||
		    (reach != POOL_OFFLINE_CPUS &&
		     (id == raw_smp_processor_id() || !pool_work_is_isolated(id))))
			drain_cpu(drain, id);
		else if (reach == POOL_QUIETLY)
			revoked |= drain_caches(drain, id, revoke);
		cond_resched();
	}
	if (revoked)
		finish_quietly(drain);
}

/* Drains the CPUs within @reach of their blocks of NUMA node @nid, or of any. */
void pool_drain_cpus(struct pool_magazines *mags, enum pool_reach reach, int nid)
{
	if (reach == POOL_THIS_CPU)
		drain_this_cpu(mags);
	else
		drain_cpus(&(struct drain){ .mags = mags, .nid = nid }, reach);
}

/* Drains every CPU of @class. */
void pool_drain_class(struct pool_magazines *mags, struct pool_class *class)
{
	struct drain drain = { .mags = mags, .class = class, .nid = NUMA_NO_NODE };

	drain_cpus(&drain, POOL_ALL_CPUS);
}

/* A slot is unused if neither its count of pops nor its length has changed since the last decay. */
static void revoke_if_unused(struct pool_cpu_cache *cache)
{
	u16 digest = pool_slot_pops(cache->slot) * 1021 + pool_cpu_count(cache);
	struct pool_magazine *mag = cache->loaded;

	if (mag && mag->seen != digest) {
		mag->seen = digest;
		return;
	}
	if (mag && !cache->revoked)
		pool_depot_note_unused(cache->depot, mag->capacity);
	revoke(cache);
}

/* Frees the magazines that the last call revoked, and revokes those unused since then. */
void pool_drain_unused(struct pool_magazines *mags)
{
	struct drain drain = { .mags = mags, .nid = NUMA_NO_NODE };
	bool revoked = false;
	unsigned int id;

	lockdep_assert_held(&mags->drain_mutex);
	if (!poll_state_synchronize_rcu(mags->revoked_at))
		return;

	for_each_possible_cpu(id) {
		drain_caches(&drain, id, discard_revoked);
		revoked |= drain_caches(&drain, id, revoke_if_unused);
		cond_resched();
	}
	mags->revoked_at = revoked ? start_poll_synchronize_rcu() : get_completed_synchronize_rcu();
}
