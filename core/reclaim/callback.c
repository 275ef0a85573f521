// SPDX-License-Identifier: GPL-2.0
/*
 * Reclaim callbacks: the SGI out-of-memory handler, in a loop that ends.
 *
 * A callback runs with no lock of the pool held, and never twice at once in one task. The loop
 * does not trust what it returns, and goes on only while the pool's live bytes fall.
 */

#include "reclaim.h"
#include "../base/trace.h"

/*
 * A round ends when each callback has been called once without effect. We promise at most 16
 * such calls, and leave half for those that seem to work because another task freed something.
 */
#define MAX_ROUNDS	8
/* The demand doubles, up to this, while what the callbacks free is of no use. */
#define MAX_DEMAND	SZ_1M

struct progress {
	struct pool_reclaim *reclaim;
	struct pool_demand *demand;
	bool started;		/* a callback has been called */
	size_t start;		/* live bytes before that */
	size_t lowest;
	unsigned long deadline;	/* for waiting on deferred frees */
	bool hopeful;		/* another round might bring more */
};

/* The calls of all pools' callbacks that may sleep, and so may create or destroy a pool. */
static DEFINE_SPINLOCK(sleepers_lock);
static LIST_HEAD(sleepers);

/* Is this task in reclaim or in any pool's callback, where it holds locks that it cannot know? */
bool pool_callback_in_any_reclaim(void)
{
	bool found = current->flags & PF_MEMALLOC;
	struct pool_call *call;

	spin_lock(&sleepers_lock);
	list_for_each_entry(call, &sleepers, sleeper_link)
		found |= call->task == current;
	spin_unlock(&sleepers_lock);
	return found;
}

static size_t invoke(struct pool_call *call, size_t bytes, gfp_t gfp)
{
	struct pool_reclaimer *reclaimer = call->reclaimer;

	if (!gfpflags_allow_blocking(gfp))
		return reclaimer->reclaim(reclaimer, bytes, gfp);

	spin_lock(&sleepers_lock);
	list_add(&call->sleeper_link, &sleepers);
	spin_unlock(&sleepers_lock);
	bytes = reclaimer->reclaim(reclaimer, bytes, gfp);
	spin_lock(&sleepers_lock);
	list_del(&call->sleeper_link);
	spin_unlock(&sleepers_lock);
	return bytes;
}

void pool_callback_init(struct pool_callbacks *callbacks)
{
	spin_lock_init(&callbacks->lock);
	INIT_LIST_HEAD(&callbacks->list);
	INIT_LIST_HEAD(&callbacks->running);
	INIT_LIST_HEAD(&callbacks->growing);
	init_waitqueue_head(&callbacks->wait);
}

/*
 * While a task asks the kernel for the pool's pages, the shrinker runs no callback in that
 * task. The slow path runs them itself, and so can keep to the promised number of calls.
 */
void pool_callback_begin_growth(struct pool_callbacks *callbacks, struct pool_call *call,
				gfp_t gfp)
{
	call->task = NULL;
	if (!gfpflags_allow_blocking(gfp) || !pool_callback_any(callbacks))
		return;
	call->task = current;
	spin_lock_irq(&callbacks->lock);
	list_add(&call->link, &callbacks->growing);
	spin_unlock_irq(&callbacks->lock);
}

void pool_callback_end_growth(struct pool_callbacks *callbacks, struct pool_call *call)
{
	if (!call->task)
		return;
	spin_lock_irq(&callbacks->lock);
	list_del(&call->link);
	spin_unlock_irq(&callbacks->lock);
}

static bool is_growing_here(struct pool_callbacks *callbacks)
{
	struct pool_call *call;

	lockdep_assert_held(&callbacks->lock);
	list_for_each_entry(call, &callbacks->growing, link) {
		if (call->task == current && in_task())
			return true;
	}
	return false;
}

/* Is @reclaimer, or with NULL any, running in this task, or with !@here in another? */
static bool is_running(struct pool_callbacks *callbacks, struct pool_reclaimer *reclaimer,
		       bool here)
{
	struct pool_call *call;

	lockdep_assert_held(&callbacks->lock);
	list_for_each_entry(call, &callbacks->running, link) {
		bool ours = call->task == current;

		if ((!reclaimer || call->reclaimer == reclaimer) && ours == here)
			return true;
	}
	return false;
}

bool pool_callback_is_running_here(struct pool_callbacks *callbacks)
{
	bool running;

	spin_lock_irq(&callbacks->lock);
	running = is_running(callbacks, NULL, true);
	spin_unlock_irq(&callbacks->lock);
	return running;
}

/* Starts a call of the first callback from *@serial on that may run here. */
static bool begin_call(struct pool_callbacks *callbacks, struct pool_call *call, u64 *serial,
		       gfp_t gfp)
{
	struct pool_reclaimer *reclaimer;
	unsigned long flags;

	call->reclaimer = NULL;
	call->task = current;

	spin_lock_irqsave(&callbacks->lock, flags);
	list_for_each_entry(reclaimer, &callbacks->list, link) {
		if (callbacks->paused || is_growing_here(callbacks))
			break;
		if (reclaimer->serial < *serial ||
		    !(gfpflags_allow_blocking(gfp) || (reclaimer->flags & POOL_RECLAIM_ATOMIC)) ||
		    is_running(callbacks, reclaimer, true))
			continue;
		call->reclaimer = reclaimer;
		*serial = reclaimer->serial;
		list_add(&call->link, &callbacks->running);
		break;
	}
	spin_unlock_irqrestore(&callbacks->lock, flags);
	return call->reclaimer;
}

/* Returns whether another task is in the same callback, and so may hold its lock. */
static bool end_call(struct pool_callbacks *callbacks, struct pool_call *call)
{
	unsigned long flags;
	bool contended;

	spin_lock_irqsave(&callbacks->lock, flags);
	list_del(&call->link);
	contended = is_running(callbacks, call->reclaimer, false);
	if (waitqueue_active(&callbacks->wait))	/* waiters hold the lock too */
		wake_up_all(&callbacks->wait);
	spin_unlock_irqrestore(&callbacks->lock, flags);
	return contended;
}

/* Only a new low counts, so that allocations by others cannot keep the loop going. */
static bool live_bytes_fell(struct progress *progress)
{
	size_t live = pool_census_in_use(progress->reclaim->mags);

	if (live >= progress->lowest)
		return false;
	progress->lowest = live;
	return true;
}

static bool is_met(struct progress *progress)
{
	struct pool_demand *demand = progress->demand;

	if (demand->retry)
		return demand->retry(progress->reclaim, demand);
	return max(progress->start - progress->lowest, progress->demand->claimed) >= demand->bytes;
}

static size_t still_wanted(struct progress *progress)
{
	struct pool_demand *demand = progress->demand;
	size_t got = progress->start - progress->lowest;

	if (demand->retry)
		return max(demand->bytes, min_t(size_t, got, MAX_DEMAND));
	return demand->bytes - max(got, progress->demand->claimed);
}

/* An allocation may wait for others' work. Reclaim, and a caller in a hurry, may not. */
static bool may_wait(struct pool_demand *demand)
{
	return demand->retry && gfpflags_allow_blocking(demand->gfp) &&
	       !(demand->gfp & __GFP_NORETRY) && !(current->flags & PF_MEMALLOC);
}

/* Makes the call that begin_call() started. Returns whether live bytes fell. */
static bool make_call(struct progress *progress, struct pool_call *call)
{
	size_t (*reclaim)(struct pool_reclaimer *self, size_t bytes, gfp_t gfp);
	size_t asked = still_wanted(progress), claimed;
	struct pool_demand *demand = progress->demand;
	struct pool_callbacks *callbacks = &progress->reclaim->callbacks;
	struct pool_base *base = progress->reclaim->heap->base;
	bool contended;

	reclaim = call->reclaimer->reclaim;
	claimed = invoke(call, asked, demand->gfp);
	contended = end_call(callbacks, call);
	atomic64_inc(&callbacks->calls);
	trace_pool_reclaim(base, reclaim, asked, claimed, demand->gfp);

	demand->claimed = size_add(demand->claimed, claimed);
	progress->hopeful |= claimed || contended;
	if (gfpflags_allow_blocking(demand->gfp))
		cond_resched();
	if (live_bytes_fell(progress))
		return true;
	if (!may_wait(demand))
		return false;

	/* It may have freed through RCU, or failed to get its own lock. */
	if (claimed)
		pool_defer_settle(base, progress->deadline);
	else if (contended)
		schedule_timeout_uninterruptible(1);
	return live_bytes_fell(progress);
}

static bool run_round(struct progress *progress)
{
	struct pool_call call;
	u64 serial = 0;

	progress->hopeful = false;
	while (begin_call(&progress->reclaim->callbacks, &call, &serial, progress->demand->gfp)) {
		if (!progress->started) {
			progress->started = true;
			progress->start = pool_census_in_use(progress->reclaim->mags);
			progress->lowest = progress->start;
		}
		if (!make_call(progress, &call))
			serial++;
		if (is_met(progress))
			return true;
	}
	return false;
}

/* Calls each callback in turn until @demand is met. Returns whether it was. */
bool pool_callback_run(struct pool_reclaim *reclaim, struct pool_demand *demand)
{
	struct progress progress = {
		.reclaim = reclaim,
		.demand = demand,
		.deadline = jiffies + HZ,
	};
	unsigned int round;

	for (round = 0; round < MAX_ROUNDS && pool_callback_any(&reclaim->callbacks); round++) {
		if (run_round(&progress))
			return true;
		if (!progress.hopeful)
			break;
	}
	return may_wait(demand) && pool_defer_settle(reclaim->heap->base, progress.deadline) &&
	       is_met(&progress);
}

int pool_callback_register(struct pool_callbacks *callbacks, struct pool_reclaimer *reclaimer)
{
	unsigned long flags;

	if (!reclaimer->reclaim || (reclaimer->flags & ~POOL_RECLAIM_ATOMIC))
		return -EINVAL;
	if (cmpxchg(&reclaimer->owner, NULL, callbacks))
		return -EBUSY;

	spin_lock_irqsave(&callbacks->lock, flags);
	reclaimer->serial = ++callbacks->last_serial;
	list_add_tail(&reclaimer->link, &callbacks->list);
	spin_unlock_irqrestore(&callbacks->lock, flags);
	return 0;
}

/* Drops and retakes the lock. This task's own call cannot be waited for. */
static void wait_for_calls(struct pool_callbacks *callbacks, struct pool_reclaimer *reclaimer)
{
	wait_event_lock_irq(callbacks->wait, !is_running(callbacks, reclaimer, false),
			    callbacks->lock);
}

static void remove_locked(struct pool_callbacks *callbacks, struct pool_reclaimer *reclaimer)
{
	bool listed = READ_ONCE(reclaimer->owner) == callbacks && reclaimer->serial;

	if (listed) {
		list_del(&reclaimer->link);
		reclaimer->serial = 0;
	}
	wait_for_calls(callbacks, reclaimer);
	if (!listed)
		return;
	/* The next pool_register_reclaim() must see the stores above. */
	smp_store_release(&reclaimer->owner, NULL);
}

void pool_callback_unregister(struct pool_callbacks *callbacks, struct pool_reclaimer *reclaimer)
{
	might_sleep();
	spin_lock_irq(&callbacks->lock);
	remove_locked(callbacks, reclaimer);
	spin_unlock_irq(&callbacks->lock);
}

/* While paused, no callback runs. */
void pool_callback_pause(struct pool_callbacks *callbacks, bool paused)
{
	spin_lock_irq(&callbacks->lock);
	callbacks->paused = paused;
	if (paused)
		wait_for_calls(callbacks, NULL);
	spin_unlock_irq(&callbacks->lock);
}

void pool_callback_unregister_all(struct pool_callbacks *callbacks)
{
	struct pool_reclaimer *reclaimer;

	pool_callback_pause(callbacks, true);
	spin_lock_irq(&callbacks->lock);
	while ((reclaimer = list_first_entry_or_null(&callbacks->list, typeof(*reclaimer), link)))
		remove_locked(callbacks, reclaimer);
	spin_unlock_irq(&callbacks->lock);
}

/* Drops the callbacks without touching them, because their module is gone. */
void pool_callback_forget_all(struct pool_callbacks *callbacks)
{
	spin_lock_irq(&callbacks->lock);
	INIT_LIST_HEAD(&callbacks->list);
	spin_unlock_irq(&callbacks->lock);
}
