// SPDX-License-Identifier: GPL-2.0
/* Reclaim callbacks: the SGI out-of-memory handler, in a loop that ends. */

#include "pool.h"
#include "trace.h"

/*
 * Each round calls each callback once in vain. The promise is 16 such calls at most; the other
 * half is for those that seem to help because another task freed something meanwhile.
 */
#define MAX_ROUNDS	8
/* The demand doubles, up to this, while what the callbacks free is of no use. */
#define MAX_DEMAND	SZ_1M

struct progress {
	struct pool *pool;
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
bool pool_in_reclaim(void)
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

void pool_reclaim_init(struct pool *pool)
{
	spin_lock_init(&pool->reclaim_lock);
	INIT_LIST_HEAD(&pool->reclaimers);
	INIT_LIST_HEAD(&pool->running);
	INIT_LIST_HEAD(&pool->growing);
	init_waitqueue_head(&pool->reclaim_wait);
}

/*
 * While a task asks the kernel for the pool's pages, the shrinker runs no callback in that
 * task. The ladder does, and can keep count.
 */
void pool_growth_begin(struct pool *pool, struct pool_call *call, gfp_t gfp)
{
	call->task = NULL;
	if (!gfpflags_allow_blocking(gfp) || !pool_has_callbacks(pool))
		return;
	call->task = current;
	spin_lock_irq(&pool->reclaim_lock);
	list_add(&call->link, &pool->growing);
	spin_unlock_irq(&pool->reclaim_lock);
}

void pool_growth_end(struct pool *pool, struct pool_call *call)
{
	if (!call->task)
		return;
	spin_lock_irq(&pool->reclaim_lock);
	list_del(&call->link);
	spin_unlock_irq(&pool->reclaim_lock);
}

static bool is_growing_here(struct pool *pool)
{
	struct pool_call *call;

	list_for_each_entry(call, &pool->growing, link) {
		if (call->task == current && in_task())
			return true;
	}
	return false;
}

/* Is @reclaimer, or with NULL any, running in this task, or with !@here in another? */
static bool is_running(struct pool *pool, struct pool_reclaimer *reclaimer, bool here)
{
	struct pool_call *call;

	list_for_each_entry(call, &pool->running, link) {
		bool ours = call->task == current;

		if ((!reclaimer || call->reclaimer == reclaimer) && ours == here)
			return true;
	}
	return false;
}

bool pool_in_own_callback(struct pool *pool)
{
	bool running;

	spin_lock_irq(&pool->reclaim_lock);
	running = is_running(pool, NULL, true);
	spin_unlock_irq(&pool->reclaim_lock);
	return running;
}

/* Starts a call of the first callback from *@serial on that may run here. */
static bool begin_call(struct pool *pool, struct pool_call *call, u64 *serial, gfp_t gfp)
{
	struct pool_reclaimer *reclaimer;
	unsigned long flags;

	call->reclaimer = NULL;
	call->task = current;

	spin_lock_irqsave(&pool->reclaim_lock, flags);
	list_for_each_entry(reclaimer, &pool->reclaimers, link) {
		if (pool->reclaim_paused || is_growing_here(pool))
			break;
		if (reclaimer->serial < *serial ||
		    !(gfpflags_allow_blocking(gfp) || (reclaimer->flags & POOL_RECLAIM_ATOMIC)) ||
		    is_running(pool, reclaimer, true))
			continue;
		call->reclaimer = reclaimer;
		*serial = reclaimer->serial;
		list_add(&call->link, &pool->running);
		break;
	}
	spin_unlock_irqrestore(&pool->reclaim_lock, flags);
	return call->reclaimer;
}

/* Returns whether another task is in the same callback, and so may hold its lock. */
static bool end_call(struct pool *pool, struct pool_call *call)
{
	unsigned long flags;
	bool contended;

	spin_lock_irqsave(&pool->reclaim_lock, flags);
	list_del(&call->link);
	contended = is_running(pool, call->reclaimer, false);
	if (waitqueue_active(&pool->reclaim_wait))	/* waiters hold the lock too */
		wake_up_all(&pool->reclaim_wait);
	spin_unlock_irqrestore(&pool->reclaim_lock, flags);
	return contended;
}

/* Only a new low counts, so that allocations by others cannot keep the loop going. */
static bool live_bytes_fell(struct progress *progress)
{
	size_t live = pool_in_use(progress->pool);

	if (live >= progress->lowest)
		return false;
	progress->lowest = live;
	return true;
}

static bool is_met(struct progress *progress)
{
	struct pool_demand *demand = progress->demand;

	if (demand->retry)
		return demand->retry(progress->pool, demand);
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
	struct pool *pool = progress->pool;
	bool contended;

	reclaim = call->reclaimer->reclaim;
	claimed = invoke(call, asked, demand->gfp);
	contended = end_call(pool, call);
	atomic64_inc(&pool->reclaim_calls);
	trace_pool_reclaim(pool, reclaim, asked, claimed, demand->gfp);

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
		pool_defer_settle(pool, progress->deadline);
	else if (contended)
		schedule_timeout_uninterruptible(1);
	return live_bytes_fell(progress);
}

static bool run_round(struct progress *progress)
{
	struct pool_call call;
	u64 serial = 0;

	progress->hopeful = false;
	while (begin_call(progress->pool, &call, &serial, progress->demand->gfp)) {
		if (!progress->started) {
			progress->started = true;
			progress->start = pool_in_use(progress->pool);
			progress->lowest = progress->start;
		}
		if (!make_call(progress, &call))
			serial++;
		if (is_met(progress))
			return true;
	}
	return false;
}

/* Step 3 of the ladder, and the shrinker's last resort. Returns whether @demand was met. */
bool pool_reclaim(struct pool *pool, struct pool_demand *demand)
{
	struct progress progress = { .pool = pool, .demand = demand, .deadline = jiffies + HZ };
	unsigned int round;

	for (round = 0; round < MAX_ROUNDS && pool_has_callbacks(pool); round++) {
		if (run_round(&progress))
			return true;
		if (!progress.hopeful)
			break;
	}
	return may_wait(demand) && pool_defer_settle(pool, progress.deadline) && is_met(&progress);
}

int pool_register_reclaim(struct pool *pool, struct pool_reclaimer *reclaimer)
{
	unsigned long flags;

	if (!reclaimer->reclaim || (reclaimer->flags & ~POOL_RECLAIM_ATOMIC))
		return -EINVAL;
	if (cmpxchg(&reclaimer->pool, NULL, pool))
		return -EBUSY;

	spin_lock_irqsave(&pool->reclaim_lock, flags);
	reclaimer->serial = ++pool->last_serial;
	list_add_tail(&reclaimer->link, &pool->reclaimers);
	spin_unlock_irqrestore(&pool->reclaim_lock, flags);
	return 0;
}
EXPORT_SYMBOL_GPL(pool_register_reclaim);

/* Drops and retakes the lock. This task's own call cannot be waited for. */
static void wait_for_calls(struct pool *pool, struct pool_reclaimer *reclaimer)
{
	wait_event_lock_irq(pool->reclaim_wait, !is_running(pool, reclaimer, false),
			    pool->reclaim_lock);
}

static void remove_locked(struct pool *pool, struct pool_reclaimer *reclaimer)
{
	bool listed = READ_ONCE(reclaimer->pool) == pool && reclaimer->serial;

	if (listed) {
		list_del(&reclaimer->link);
		reclaimer->serial = 0;
	}
	wait_for_calls(pool, reclaimer);
	if (!listed)
		return;
	/* The next pool_register_reclaim() must see the stores above. */
	smp_store_release(&reclaimer->pool, NULL);
}

void pool_unregister_reclaim(struct pool *pool, struct pool_reclaimer *reclaimer)
{
	might_sleep();
	spin_lock_irq(&pool->reclaim_lock);
	remove_locked(pool, reclaimer);
	spin_unlock_irq(&pool->reclaim_lock);
}
EXPORT_SYMBOL_GPL(pool_unregister_reclaim);

/* While paused, no callback runs. */
void pool_reclaim_pause(struct pool *pool, bool paused)
{
	spin_lock_irq(&pool->reclaim_lock);
	pool->reclaim_paused = paused;
	if (paused)
		wait_for_calls(pool, NULL);
	spin_unlock_irq(&pool->reclaim_lock);
}

void pool_reclaim_exit(struct pool *pool)
{
	struct pool_reclaimer *reclaimer;

	pool_reclaim_pause(pool, true);
	spin_lock_irq(&pool->reclaim_lock);
	while ((reclaimer = list_first_entry_or_null(&pool->reclaimers, typeof(*reclaimer), link)))
		remove_locked(pool, reclaimer);
	spin_unlock_irq(&pool->reclaim_lock);
}
