// SPDX-License-Identifier: GPL-2.0
/*
 * A client's callbacks: registering them, and making one call.
 *
 * A callback runs with no lock of the pool held. One task never runs a reclaimer twice at once,
 * though several tasks may. Unregistering waits for the calls that are under way.
 */

#include "reclaim.h"
#include "../base/trace.h"

#define KNOWN_FLAGS	(POOL_RECLAIM_ATOMIC | POOL_RECLAIM_LIMIT_ONLY)

/* The calls of all pools' callbacks that may sleep, and so may create or destroy a pool. */
static DEFINE_SPINLOCK(sleepers_lock);
static LIST_HEAD(sleepers);

void pool_callback_init(struct pool_callbacks *callbacks)
{
	spin_lock_init(&callbacks->lock);
	INIT_LIST_HEAD(&callbacks->list);
	INIT_LIST_HEAD(&callbacks->running);
	INIT_LIST_HEAD(&callbacks->growing);
	init_waitqueue_head(&callbacks->wait);
}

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

/*
 * While a task asks the kernel for the pool's pages, the shrinker runs no callback in that task.
 * The slow path runs them itself, and so can keep to the promised number of calls.
 */
void pool_callback_begin_growth(struct pool_callbacks *callbacks, struct pool_call *call,
				gfp_t gfp)
{
	call->task = NULL;
	if (!gfpflags_allow_blocking(gfp) || !READ_ONCE(callbacks->jobs))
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

/* The jobs that @reclaimer does, as a set of enum pool_job. */
static unsigned int jobs_of(const struct pool_reclaimer *reclaimer)
{
	unsigned int jobs = 0;

	if (reclaimer->reclaim)
		jobs |= POOL_EVICT;
	if (reclaimer->reclaim && (reclaimer->flags & POOL_RECLAIM_ATOMIC))
		jobs |= POOL_EVICT_ATOMIC;
	if (reclaimer->compact)
		jobs |= POOL_COMPACT;
	return reclaimer->flags & POOL_RECLAIM_LIMIT_ONLY ? jobs : jobs | POOL_FOR_SYSTEM(jobs);
}

static bool begin_call(struct pool_callbacks *callbacks, struct pool_call *call,
		       struct pool_turn *turn)
{
	struct pool_reclaimer *reclaimer;
	unsigned long flags;

	call->reclaimer = NULL;
	call->task = current;

	spin_lock_irqsave(&callbacks->lock, flags);
	list_for_each_entry(reclaimer, &callbacks->list, link) {
		if (callbacks->paused || is_growing_here(callbacks))
			break;
		if (reclaimer->serial < turn->serial || !(jobs_of(reclaimer) & turn->job) ||
		    is_running(callbacks, reclaimer, true))
			continue;
		call->reclaimer = reclaimer;
		turn->serial = reclaimer->serial;
		list_add(&call->link, &callbacks->running);
		WRITE_ONCE(callbacks->asked, callbacks->asked + turn->bytes);
		break;
	}
	spin_unlock_irqrestore(&callbacks->lock, flags);
	return call->reclaimer;
}

static void end_call(struct pool_callbacks *callbacks, struct pool_call *call,
		     struct pool_turn *turn)
{
	unsigned long flags;

	spin_lock_irqsave(&callbacks->lock, flags);
	list_del(&call->link);
	WRITE_ONCE(callbacks->asked, callbacks->asked - turn->bytes);
	if (turn->claimed)
		WRITE_ONCE(callbacks->exhausted, false);
	turn->contended = is_running(callbacks, call->reclaimer, false);
	if (waitqueue_active(&callbacks->wait))	/* waiters hold the lock too */
		wake_up_all(&callbacks->wait);
	spin_unlock_irqrestore(&callbacks->lock, flags);
}

static void invoke(struct pool_reclaim *reclaim, struct pool_reclaimer *reclaimer,
		   struct pool_turn *turn)
{
	/* The callback may unregister itself, after which @reclaimer is not ours to read. */
	typeof(reclaimer->reclaim) function = reclaimer->reclaim;

	if (turn->job & (POOL_COMPACT | POOL_FOR_SYSTEM(POOL_COMPACT))) {
		reclaimer->compact(reclaimer, turn->gfp);
		return;
	}
	turn->claimed = function(reclaimer, turn->bytes, turn->gfp);
	atomic64_inc(&reclaim->callbacks.calls);
	trace_pool_reclaim(reclaim->heap->base, function, turn->bytes, turn->claimed, turn->gfp);
}

/* The callback may call what takes no mask, such as pool_create(), so the mask becomes a scope. */
static void invoke_sleeping(struct pool_reclaim *reclaim, struct pool_call *call,
			    struct pool_turn *turn)
{
	unsigned int nofs = turn->gfp & __GFP_FS ? 0 : memalloc_nofs_save();
	unsigned int noio = turn->gfp & __GFP_IO ? 0 : memalloc_noio_save();

	spin_lock(&sleepers_lock);
	list_add(&call->sleeper_link, &sleepers);
	spin_unlock(&sleepers_lock);
	invoke(reclaim, call->reclaimer, turn);
	spin_lock(&sleepers_lock);
	list_del(&call->sleeper_link);
	spin_unlock(&sleepers_lock);

	if (!(turn->gfp & __GFP_IO))
		memalloc_noio_restore(noio);
	if (!(turn->gfp & __GFP_FS))
		memalloc_nofs_restore(nofs);
}

/* Calls the first callback from @turn->serial on that may run here. Returns false if none may. */
bool pool_callback_call(struct pool_reclaim *reclaim, struct pool_turn *turn)
{
	struct pool_call call;

	if (!begin_call(&reclaim->callbacks, &call, turn))
		return false;
	if (gfpflags_allow_blocking(turn->gfp))
		invoke_sleeping(reclaim, &call, turn);
	else
		invoke(reclaim, call.reclaimer, turn);
	end_call(&reclaim->callbacks, &call, turn);
	return true;
}

static void count_jobs(struct pool_callbacks *callbacks)
{
	struct pool_reclaimer *reclaimer;
	unsigned int jobs = 0;

	lockdep_assert_held(&callbacks->lock);
	list_for_each_entry(reclaimer, &callbacks->list, link)
		jobs |= jobs_of(reclaimer);
	WRITE_ONCE(callbacks->jobs, jobs);
}

int pool_callback_register(struct pool_callbacks *callbacks, struct pool_reclaimer *reclaimer)
{
	unsigned long flags;

	if (!jobs_of(reclaimer) || (reclaimer->flags & ~KNOWN_FLAGS))
		return -EINVAL;
	if (cmpxchg(&reclaimer->owner, NULL, callbacks))
		return -EBUSY;

	spin_lock_irqsave(&callbacks->lock, flags);
	reclaimer->serial = ++callbacks->last_serial;
	list_add_tail(&reclaimer->link, &callbacks->list);
	WRITE_ONCE(callbacks->jobs, callbacks->jobs | jobs_of(reclaimer));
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
		count_jobs(callbacks);
	}
	wait_for_calls(callbacks, reclaimer);
	if (!listed)
		return;
	/* The next registration must see the stores above. */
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
	count_jobs(callbacks);
	spin_unlock_irq(&callbacks->lock);
}
