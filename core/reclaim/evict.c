// SPDX-License-Identifier: GPL-2.0
/*
 * Eviction: having the reclaim callbacks free objects, either once or until it has helped.
 *
 * The second is the SGI out-of-memory handler, in a loop that ends. It does not trust what a
 * callback returns, and goes on only while the pool's live bytes fall.
 */

#include "reclaim.h"

#include <linux/delay.h>

/*
 * A round ends when each callback has been called once without effect, and we promise at most 16
 * such calls. A round in which they claim to have freed something counts double, which leaves
 * room for the calls that only seem to work because another task freed something.
 */
#define MAX_ROUNDS	13
/* For a callback that may have found its lock busy. The sleeps double, and come to 26 ms. */
#define FIRST_SLEEP_US	50
#define MAX_SLEEP_US	4000
/* The demand doubles, up to this, while what the callbacks free is of no use. */
#define MAX_DEMAND	SZ_1M

struct progress {
	struct pool_reclaim *reclaim;
	struct pool_demand *demand;
	size_t start;		/* live bytes before the first call */
	size_t lowest;
	unsigned long deadline;	/* for waiting on deferred frees */
	bool claimed;		/* in this round, a callback said that it freed something */
	bool contended;		/* or another task was in the same callback */
};

static enum pool_job job_for(const struct pool_demand *demand)
{
	enum pool_job job = gfpflags_allow_blocking(demand->gfp) ? POOL_EVICT : POOL_EVICT_ATOMIC;

	return demand->for_system ? POOL_FOR_SYSTEM(job) : job;
}

/* Asks each callback in turn, once, until they say that they have freed what is demanded. */
void pool_evict_once(struct pool_reclaim *reclaim, struct pool_demand *demand)
{
	struct pool_turn turn = { .job = job_for(demand), .gfp = demand->gfp };

	for (demand->claimed = 0; demand->claimed < demand->bytes; turn.serial++) {
		turn.bytes = demand->bytes - demand->claimed;
		if (!pool_callback_call(reclaim, &turn))
			break;
		demand->claimed += min(turn.claimed, turn.bytes);
	}
}

/* A retry that fails has emptied all the magazines, after which live bytes need no census. */
static size_t live_bytes(struct progress *progress)
{
	struct pool_magazines *mags = progress->reclaim->mags;

	return progress->demand->retry ? pool_census_on_cpus(mags) : pool_census_in_use(mags);
}

/* Only a new low counts, so that allocations by others cannot keep the loop going. */
static bool live_bytes_fell(struct progress *progress)
{
	size_t live = live_bytes(progress);

	if (live >= progress->lowest)
		return false;
	progress->lowest = live;
	return true;
}

/* Is the demand met? If not, *@helped says whether it has come nearer. */
static bool is_met(struct progress *progress, bool *helped)
{
	struct pool_demand *demand = progress->demand;

	if (demand->retry && demand->retry(demand))
		return true;
	*helped = live_bytes_fell(progress);
	return !demand->retry &&
	       max(progress->start - progress->lowest, demand->claimed) >= demand->bytes;
}

static size_t still_wanted(struct progress *progress)
{
	struct pool_demand *demand = progress->demand;
	size_t got = progress->start - progress->lowest;

	if (demand->retry)
		return max(demand->bytes, min_t(size_t, got, MAX_DEMAND));
	return demand->bytes - max(got, demand->claimed);
}

/* An allocation may wait for others' work. Reclaim may not. */
static bool may_wait(struct pool_demand *demand)
{
	return demand->retry && !(current->flags & PF_MEMALLOC);
}

static bool wait_for_deferred(struct progress *progress)
{
	return may_wait(progress->demand) &&
	       pool_defer_settle(progress->reclaim->heap->base, progress->deadline);
}

static bool run_round(struct progress *progress)
{
	struct pool_demand *demand = progress->demand;
	struct pool_turn turn = { .job = job_for(demand), .gfp = demand->gfp };
	bool helped;

	progress->claimed = false;
	progress->contended = false;
	for (;; turn.serial += !helped) {
		turn.bytes = still_wanted(progress);
		if (!pool_callback_call(progress->reclaim, &turn))
			return false;
		demand->claimed = size_add(demand->claimed, turn.claimed);
		progress->claimed |= turn.claimed;
		progress->contended |= turn.contended;
		cond_resched();

		if (is_met(progress, &helped))
			return true;
		if (!helped && turn.claimed && wait_for_deferred(progress) &&
		    is_met(progress, &helped))
			return true;
	}
}

/*
 * A callback that returns 0 may only have found its lock busy. At the limit, where failure comes
 * next, that is worth a short sleep, unless nothing has been evicted since the last such sleep.
 */
static bool may_be_busy(struct progress *progress)
{
	struct pool_callbacks *callbacks = &progress->reclaim->callbacks;
	bool worth_a_sleep = !progress->demand->for_system && !READ_ONCE(callbacks->exhausted);

	return may_wait(progress->demand) && (progress->contended || worth_a_sleep) &&
	       !pool_callback_is_running_here(callbacks);
}

static bool run_rounds(struct progress *progress)
{
	unsigned int round;

	progress->start = live_bytes(progress);
	progress->lowest = progress->start;
	for (round = 0; round < MAX_ROUNDS; round++) {
		if (run_round(progress))
			return true;
		if (progress->claimed)
			round++;
		else if (!may_be_busy(progress))
			return false;
		else if (round < MAX_ROUNDS - 1)
			fsleep(min(FIRST_SLEEP_US << round, MAX_SLEEP_US));
	}
	WRITE_ONCE(progress->reclaim->callbacks.exhausted, true);
	return false;
}

/* Calls the callbacks until @demand is met, and returns whether it was. May sleep. */
bool pool_evict_until_met(struct pool_reclaim *reclaim, struct pool_demand *demand)
{
	struct progress progress = {
		.reclaim = reclaim,
		.demand = demand,
		.deadline = jiffies + HZ,
	};

	demand->claimed = 0;
	if (pool_defer_bytes(reclaim->heap->base) && wait_for_deferred(&progress) &&
	    demand->retry(demand))
		return true;

	if (pool_callback_can(&reclaim->callbacks, job_for(demand)) && run_rounds(&progress))
		return true;
	return wait_for_deferred(&progress) && demand->retry(demand);
}

/* The same for a plain number of bytes. */
bool pool_evict_bytes(struct pool_reclaim *reclaim, size_t bytes, gfp_t gfp, bool for_system)
{
	struct pool_demand demand = { .bytes = bytes, .gfp = gfp, .for_system = for_system };

	return bytes && pool_evict_until_met(reclaim, &demand);
}
