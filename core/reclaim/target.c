// SPDX-License-Identifier: GPL-2.0
/*
 * Holding the live bytes at a target, by evicting ahead of need. No allocation waits for this.
 *
 * The soft limit is one target. The other is a lead under the limit, for a pool whose evictions
 * arrive too late for the allocation that asks: through RCU, or because only the worker can run the
 * callback. A pool has that one only once it has shown the need.
 */

#include "reclaim.h"

/* Shares of the target, by which the pool may pass it before the worker is woken. */
#define STEP_SHARE		64	/* so that each wake-up has some work */
#define CACHED_SHARE		32	/* for not knowing how full the magazines are */

/* The live bytes that leave room for evictions that arrive late, or SIZE_MAX. */
static size_t lead_target(struct pool_reclaim *reclaim)
{
	size_t limit = READ_ONCE(reclaim->heap->limit);

	if (!limit || READ_ONCE(reclaim->lag) < POOL_LAG_SUSPECTED)
		return SIZE_MAX;
	return limit - limit / POOL_LEAD_SHARE;
}

/* The live bytes that the worker is to hold the pool at, or SIZE_MAX. */
static size_t target(struct pool_reclaim *reclaim)
{
	return min_not_zero(READ_ONCE(reclaim->soft_limit), lead_target(reclaim));
}

/*
 * Cheap, because it takes the CPUs' magazines to be as full as the worker last found them. Since
 * they may have emptied, it believes that only up to a point.
 */
bool pool_target_seems_passed(struct pool_reclaim *reclaim)
{
	size_t most = target(reclaim);

	if (most == SIZE_MAX)
		return false;
	most += most / STEP_SHARE + min(READ_ONCE(reclaim->cached), most / CACHED_SHARE);
	return pool_census_on_cpus(reclaim->mags) > most + pool_evict_on_its_way(reclaim);
}

/* Is half of the lead used up, so that the rest may not last for a grace period? */
static bool is_lead_running_out(struct pool_reclaim *reclaim)
{
	size_t limit = READ_ONCE(reclaim->heap->limit);

	return limit && pool_census_on_cpus(reclaim->mags) > limit - limit / POOL_LEAD_SHARE / 2;
}

/* Learns from an allocation whether evictions arrive late. @grew: it took from the headroom. */
void pool_target_learn(struct pool_reclaim *reclaim, gfp_t gfp, bool grew)
{
	struct pool_base *base = reclaim->heap->base;
	enum pool_lag lag = READ_ONCE(reclaim->lag);
	bool atomic = !gfpflags_allow_blocking(gfp);

	if (lag == POOL_LAG_SEEN) {
		if (READ_ONCE(base->defers) && (grew || is_lead_running_out(reclaim)))
			pool_defer_hurry();
	} else if (grew && pool_defer_bytes(base) && READ_ONCE(reclaim->in_vain)) {
		/* Its eviction is waiting for RCU. */
		WRITE_ONCE(reclaim->lag, POOL_LAG_SEEN);
	} else if (grew && atomic && pool_headroom_is_low(reclaim) &&
		   !pool_callback_can(&reclaim->callbacks, POOL_EVICT_ATOMIC)) {
		/* Only the worker can evict for it, and the headroom has proved too small. */
		WRITE_ONCE(reclaim->lag, POOL_LAG_SEEN);
	} else if (lag == POOL_LAG_UNKNOWN && atomic) {
		/* A caller that cannot wait must not be the one to find out. */
		WRITE_ONCE(reclaim->lag, POOL_LAG_SUSPECTED);
	}
}

static size_t excess_over_target(struct pool_reclaim *reclaim, const struct pool_census *census)
{
	size_t soft_limit = READ_ONCE(reclaim->soft_limit) ?: SIZE_MAX;
	size_t over_soft = pool_excess(pool_census_usable(reclaim->mags, census), soft_limit);
	/* Against the hard limit, a block counts with its redzones. */
	size_t over_lead = pool_excess(census->live_bytes, lead_target(reclaim));

	/* Until evictions are known to be late, one small one is enough to find out. */
	if (READ_ONCE(reclaim->lag) != POOL_LAG_SEEN)
		over_lead = min_t(size_t, over_lead,
				  pool_headroom_eviction(reclaim, 0, GFP_ATOMIC));
	return pool_excess(max(over_soft, over_lead), pool_evict_on_its_way(reclaim));
}

/*
 * Frees through pool_free_rcu() are counted as they are made, so no census has to confirm them.
 * Returns whether those met @demand, and else leaves in it what is still wanted.
 */
static bool evict_through_rcu(struct pool_reclaim *reclaim, struct pool_demand *demand)
{
	struct pool_base *base = reclaim->heap->base;

	if (!pool_defer_bytes(base))
		return false;
	pool_evict_once(reclaim, demand);
	demand->bytes -= min(demand->claimed, pool_defer_bytes(base));
	return !demand->bytes;
}

/* Evicts the excess over the target. Returns true if that showed evictions to arrive late. */
static bool evict_to_target(struct pool_reclaim *reclaim)
{
	struct pool_demand demand = { .gfp = GFP_KERNEL };
	struct pool_magazines *mags = reclaim->mags;
	struct pool_base *base = reclaim->heap->base;
	enum pool_lag lag = READ_ONCE(reclaim->lag);
	struct pool_census census;
	s64 freed;

	if (target(reclaim) == SIZE_MAX)
		return false;
	pool_census_take(mags, &census);
	WRITE_ONCE(reclaim->cached, pool_excess(pool_census_on_cpus(mags), census.live_bytes));
	demand.bytes = excess_over_target(reclaim, &census);
	if (!demand.bytes || (lag == POOL_LAG_SEEN && evict_through_rcu(reclaim, &demand)))
		return false;

	pool_evict_until_met(reclaim, &demand);
	freed = -pool_census_freed_of(&census);
	pool_census_take(mags, &census);
	freed += pool_census_freed_of(&census);
	WRITE_ONCE(reclaim->cached, pool_excess(pool_census_on_cpus(mags), census.live_bytes));
	if (!demand.claimed)
		return false;
	if (freed >= (s64)min(demand.claimed, demand.bytes) / 2) {
		if (lag == POOL_LAG_SUSPECTED)
			WRITE_ONCE(reclaim->lag, POOL_LAG_NONE);
		return false;
	}

	/* A client's own deferred frees are not counted. Wait, so as not to ask for them twice. */
	if (!pool_defer_bytes(base)) {
		pool_defer_await(base, jiffies + HZ);
		/* Nothing came: the callback's word is no reason to evict ahead. */
		if (pool_census_freed(mags) == pool_census_freed_of(&census))
			return false;
	}
	WRITE_ONCE(reclaim->lag, POOL_LAG_SEEN);
	return lag != POOL_LAG_SEEN;
}

/* For the worker. */
void pool_target_keep(struct pool_reclaim *reclaim)
{
	if (evict_to_target(reclaim))
		evict_to_target(reclaim);
}
