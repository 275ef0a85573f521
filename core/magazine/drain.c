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

#include "magazine.h"

#include <linux/smp.h>

static int cpu_nid(unsigned int id)
{
	return READ_ONCE(per_cpu(pool_cpu_nid, id));
}

/* Runs @step on one class of one CPU. Returns whether that leaves it with a revoked magazine. */
bool pool_drain_class(struct pool_magazines *mags, unsigned int id, unsigned int class,
		      pool_drain_step *step)
{
	struct pool_cpu *cpu = per_cpu_ptr(mags->cpu, id);
	struct pool_bin *bin;
	unsigned long flags;
	bool revoked;

	spin_lock_irqsave(&mags->census_lock, flags);
	spin_lock(&cpu->lock);
	bin = pool_arena_bin(pool_heap_arena(mags->heap, cpu_nid(id)), class);
	if (bin && cpu->classes)
		step(cpu, pool_depot_of(bin));
	revoked = test_bit(class, cpu->revoked);
	spin_unlock(&cpu->lock);
	spin_unlock_irqrestore(&mags->census_lock, flags);
	return revoked;
}

/* Finds the classes of which CPU @id has a magazine. */
static void find_classes(struct pool_magazines *mags, unsigned int id, unsigned long *found)
{
	struct pool_cpu *cpu = per_cpu_ptr(mags->cpu, id);
	unsigned long flags;
	unsigned int class;

	bitmap_zero(found, POOL_NR_CLASSES);
	spin_lock_irqsave(&cpu->lock, flags);
	if (cpu->classes) {
		for_each_set_bit(class, mags->heap->classes, POOL_NR_CLASSES) {
			if (cpu->classes[class].loaded || cpu->classes[class].previous)
				__set_bit(class, found);
		}
	}
	spin_unlock_irqrestore(&cpu->lock, flags);
}

static bool drain_classes(struct pool_magazines *mags, unsigned int id, pool_drain_step *step)
{
	DECLARE_BITMAP(classes, POOL_NR_CLASSES);
	bool revoked = false;
	unsigned int class;

	find_classes(mags, id, classes);
	for_each_set_bit(class, classes, POOL_NR_CLASSES)
		revoked |= pool_drain_class(mags, id, class, step);
	return revoked;
}

/* With a load and a store instead of xchg(), a pop between the two would be forgotten. */
static void close_slot(struct pool_cpu *cpu, unsigned int class)
{
	pool_magazine_note_top(cpu->classes[class].loaded,
			       xchg(&cpu->table.slots[class].top, pool_cpu_closed));
}

/* No slot points into the previous magazine, so that one can go at once. */
static void revoke(struct pool_cpu *cpu, struct pool_depot *depot)
{
	unsigned int class = depot->bin.class;

	pool_magazine_discard(depot, &cpu->classes[class].previous);
	if (cpu->classes[class].loaded && !__test_and_set_bit(class, cpu->revoked))
		close_slot(cpu, class);
}

/* The second look, after the wait. */
static void discard_revoked(struct pool_cpu *cpu, struct pool_depot *depot)
{
	unsigned int class = depot->bin.class;

	if (!test_bit(class, cpu->revoked))
		return;
	if (unlikely(READ_ONCE(cpu->table.slots[class].top) != pool_cpu_closed)) {
		close_slot(cpu, class);
		return;
	}
	pool_magazine_discard(depot, &cpu->classes[class].loaded);
	__clear_bit(class, cpu->revoked);
}

/* A step for the caller's own CPU, which needs no wait. It may have migrated, or interrupted. */
void pool_drain_own(struct pool_cpu *cpu, struct pool_depot *depot)
{
	if (pool_cpu_is_mine(cpu))
		pool_cpu_empty(cpu, depot);
	else
		pool_magazine_discard(depot, &cpu->classes[depot->bin.class].previous);
}

struct visit {
	struct pool_magazines *mags;
	bool busy;
};

/*
 * The IPI. It needs no lock: the owner changes a revoked class only by closing its slot, and the
 * one other writer is waiting for this call to return.
 */
static void close_revoked(void *info)
{
	struct visit *visit = info;
	struct pool_cpu *cpu = this_cpu_ptr(visit->mags->cpu);
	unsigned int class;

	visit->busy = raw_cpu_read(pool_guard.busy);
	if (visit->busy)
		return;
	for (class = 0; class < POOL_NR_CLASSES; class++) {
		if (test_bit(class, cpu->revoked))
			close_slot(cpu, class);
	}
}

static void drain_cpu(struct pool_magazines *mags, unsigned int id)
{
	struct visit visit = { .mags = mags };
	pool_drain_step *step;

	/* The CPU that we are on needs no IPI. If we migrate, that leaves more for the loop. */
	if (id == raw_smp_processor_id())
		drain_classes(mags, id, pool_drain_own);
	for (step = revoke; drain_classes(mags, id, step); step = discard_revoked) {
		/* The call fails for an offline CPU, which is in no push or pop. */
		while (!smp_call_function_single(id, close_revoked, &visit, true) && visit.busy)
			cond_resched();
	}
}

/*
 * For a caller that cannot sleep, so the work is bounded. Large blocks come first, since fewer of
 * them empty a run.
 */
static void drain_this_cpu(struct pool_magazines *mags)
{
	unsigned int id = raw_smp_processor_id(), class = POOL_NR_CLASSES, next;
	struct pool_cpu *cpu = per_cpu_ptr(mags->cpu, id);
	unsigned long budget = POOL_ATOMIC_BLOCKS, blocks, flags;
	DECLARE_BITMAP(classes, POOL_NR_CLASSES);

	find_classes(mags, id, classes);
	for (; budget && (next = find_last_bit(classes, class)) < class; class = next) {
		spin_lock_irqsave(&cpu->lock, flags);
		blocks = pool_cpu_count(cpu, next);
		spin_unlock_irqrestore(&cpu->lock, flags);
		if (blocks && blocks <= budget) {
			pool_drain_class(mags, id, next, pool_drain_own);
			budget = pool_excess(budget, blocks + POOL_ATOMIC_BLOCKS / 8);
		}
	}
}

/* The wait and the second look, for CPUs that get no IPI. A slot that reopens is left to decay. */
static void finish_quietly(struct pool_magazines *mags)
{
	unsigned int id;

	synchronize_rcu();
	for_each_possible_cpu(id)
		drain_classes(mags, id, discard_revoked);
	mags->revoked_at = start_poll_synchronize_rcu();
}

/* Drains the CPUs within @reach that keep blocks of NUMA node @nid, or of any. */
void pool_drain_cpus(struct pool_magazines *mags, enum pool_reach reach, int nid)
{
	bool revoked = false;
	unsigned int id;

	if (reach == POOL_THIS_CPU) {
		drain_this_cpu(mags);
		return;
	}

	lockdep_assert_held(&mags->drain_mutex);
	for_each_possible_cpu(id) {
		if (nid != NUMA_NO_NODE && nid != cpu_nid(id))
			continue;
		if (reach == POOL_ALL_CPUS || !cpu_online(id) ||
		    (reach != POOL_OFFLINE_CPUS &&
		     (id == raw_smp_processor_id() || !pool_work_is_isolated(id))))
			drain_cpu(mags, id);
		else if (reach == POOL_QUIETLY)
			revoked |= drain_classes(mags, id, revoke);
		cond_resched();
	}
	if (revoked)
		finish_quietly(mags);
}

/* A slot is unused if neither its count of pops nor its length has changed since the last decay. */
static void revoke_if_unused(struct pool_cpu *cpu, struct pool_depot *depot)
{
	unsigned int class = depot->bin.class;
	struct pool_magazine *mag = cpu->classes[class].loaded;
	u16 digest = pool_cpu_pops(cpu, class) * 1021 + pool_cpu_count(cpu, class);

	if (mag && mag->seen != digest) {
		mag->seen = digest;
		return;
	}
	if (mag && !test_bit(class, cpu->revoked))
		pool_depot_note_unused(depot, mag->capacity);
	revoke(cpu, depot);
}

/* Frees the magazines that the last call revoked, and revokes those unused since then. */
void pool_drain_unused(struct pool_magazines *mags)
{
	bool revoked = false;
	unsigned int id;

	lockdep_assert_held(&mags->drain_mutex);
	if (!poll_state_synchronize_rcu(mags->revoked_at))
		return;

	for_each_possible_cpu(id) {
		drain_classes(mags, id, discard_revoked);
		revoked |= drain_classes(mags, id, revoke_if_unused);
		cond_resched();
	}
	mags->revoked_at = revoked ? start_poll_synchronize_rcu() : get_completed_synchronize_rcu();
}
