// SPDX-License-Identifier: GPL-2.0
/*
 * The slow path: where to look for a block when this CPU has none, cheapest first.
 *
 * Ordinarily that is the depot, the bin, idle pages, and then new pages; near the limit, one small
 * eviction comes before the pages. When no page is to be had, take_at_any_cost() goes on. A caller
 * in a hurry does a bounded amount of that. Any other gets NULL only after all the pool's free
 * memory has been tried, and the callbacks have nothing left.
 */

#include "pool.h"

#include <linux/sched/mm.h>

/* Flags that would make a first try anything but cheap. */
#define GFP_INSISTENT	(__GFP_NOFAIL | __GFP_RETRY_MAYFAIL | __GFP_MEMALLOC)

/* How many of the next larger classes an allocation near the limit may borrow from. */
#define NEARBY_CLASSES	4

struct errand {
	struct pool *pool;
	size_t size;
	struct pool_class *class;
	gfp_t gfp;
	int nid;		/* the node to try first */
	int taken_from;		/* the arena that the block came from */
	bool preload;		/* only load this CPU's magazine */
	bool retrying;		/* the kernel's reclaim has had its turn */
	bool evicted;		/* the one small eviction has had its turn */
	bool took_pages;
	bool at_limit;		/* why the last chunk was not had */
	void *block;
	struct pool_demand demand;
};

static unsigned int least_pages(const struct errand *req)
{
	return pool_size_min_pages(req->class->size);
}

static bool may_sleep(const struct errand *req)
{
	return gfpflags_allow_blocking(req->gfp);
}

/* The caller's own flags, less one that cannot be kept to without sleeping. */
static gfp_t honoured(const struct errand *req)
{
	return may_sleep(req) ? req->gfp : req->gfp & ~__GFP_NOFAIL;
}

/* Reclaims if the caller may, but kills nothing and leaves the reserves alone. */
static gfp_t modest(const struct errand *req)
{
	gfp_t gfp = req->retrying ? req->gfp & ~__GFP_DIRECT_RECLAIM : req->gfp;

	return (gfp & ~GFP_INSISTENT) | __GFP_NORETRY | __GFP_NOMEMALLOC | __GFP_NOWARN;
}

/* Takes only what the page allocator has lying ready. */
static gfp_t ready(gfp_t gfp)
{
	return gfp & ~(__GFP_RECLAIM | __GFP_HIGH);
}

/* From what @arena holds. @gfp is for the depot, if this is the class's first use there. */
static bool take_with(struct errand *req, struct pool_arena *arena, gfp_t gfp, enum pool_fit fit)
{
	struct pool_depot *depot = pool_depot_get(&req->pool->mags, arena, req->class, gfp);

	if (!depot)
		return false;
	req->taken_from = arena->id;
	if (req->preload)
		return pool_cpu_top_up(depot, fit);
	if (!pool_cpu_load(depot, fit, &req->block))
		req->block = pool_bin_alloc(&depot->bin, fit);
	return req->block;
}

static bool take(struct errand *req, struct pool_arena *arena, enum pool_fit fit)
{
	return take_with(req, arena, ready(modest(req)), fit);
}

static struct pool_arena *local_arena(struct errand *req)
{
	return pool_heap_arena(&req->pool->heap, req->nid);
}

static struct pool_bin *local_bin(struct errand *req)
{
	return pool_class_bin(req->class, req->nid);
}

/* From whatever the pool holds on any node that the caller accepts. */
static bool take_anywhere(struct errand *req)
{
	struct pool_arena *arena;

	if (take(req, local_arena(req), POOL_ANY_RUN))
		return true;
	if (req->gfp & __GFP_THISNODE)
		return false;
	for_each_pool_arena(arena, &req->pool->heap) {
		if (arena->id != req->nid && arena->id != POOL_ARENA_RESERVE &&
		    take(req, arena, POOL_ANY_RUN))
			return true;
	}
	return false;
}

static bool take_new_chunk(struct errand *req, unsigned int nr_runs, unsigned int run_pages,
			   gfp_t gfp)
{
	struct pool_arena *arena;
	struct pool_call call;
	bool taken = false;

	pool_callback_begin_growth(&req->pool->reclaim.callbacks, &call, gfp);
	/* Another CPU may get to the chunk first. */
	do {
		arena = pool_arena_grow(&req->pool->heap, req->nid, nr_runs, run_pages, gfp);
		req->at_limit = arena == ERR_PTR(-EDQUOT);
		if (IS_ERR(arena))
			break;
		/* A top-up makes do with what one chunk gives. */
		taken = take_with(req, arena, gfp, POOL_ANY_RUN) || req->preload;
		/* Getting the page proved the caller's right to the reserves. Keep none idle. */
		if (arena->id == POOL_ARENA_RESERVE)
			pool_arena_release(arena, ULONG_MAX, false);
	} while (!taken && pool_class_bin(req->class, arena->id));
	pool_callback_end_growth(&req->pool->reclaim.callbacks, &call);
	return taken;
}

static unsigned int best_pages(struct errand *req)
{
	struct pool_bin *bin = local_bin(req);

	return bin ? pool_bin_run_pages(bin) : least_pages(req);
}

static unsigned int runs_in_chunk(struct errand *req, unsigned int run_pages)
{
	return run_pages == 1 ? pool_arena_chunk_pages(req->class) : 1;
}

/* Only the pages that the object cannot do without are asked for with all of @gfp. */
static bool grow(struct errand *req, gfp_t gfp)
{
	unsigned int least = least_pages(req), pages = best_pages(req);
	unsigned int nr_runs = runs_in_chunk(req, pages);

	for (; nr_runs > 1; nr_runs /= 2) {
		if (take_new_chunk(req, nr_runs, 1, ready(gfp)))
			return true;
	}
	for (; pages > least; pages /= 2) {
		if (take_new_chunk(req, 1, pages, ready(gfp)))
			return true;
	}
	return take_new_chunk(req, 1, least, gfp);
}

/* Before the pool grows, what it holds and does not use is put to use, or given up. */
static bool recycle_before_growing(struct errand *req, bool near_limit)
{
	struct pool *pool = req->pool;
	unsigned long need = best_pages(req);
	unsigned long goal = pool_arena_idle_pages(&pool->heap, NUMA_NO_NODE) + need;
	/* Shedding can take long, and at the limit a caller in a hurry is promised a bound. */
	bool may_shed = !near_limit || !pool_evict_is_hurried(req->gfp);

	if ((pool_depot_flush(&pool->mags, NUMA_NO_NODE, goal, may_sleep(req)) ||
	     (may_shed && pool_shed(&pool->mags, req->class))) &&
	    take(req, local_arena(req), POOL_BEST_RUN))
		return true;
	/* No idle run has the length. Only the kernel can split or join runs, so trade with it. */
	if (local_arena(req))
		pool_arena_release(local_arena(req), need * runs_in_chunk(req, need), false);
	return false;
}

/* From this CPU's magazines for @class, as they are. */
static bool pop(struct errand *req, struct pool_class *class)
{
	return pool_cpu_take(class, req->nid, &req->block);
}

/* From the class's free blocks alone. Most frees by a callback have gone to this CPU. */
static bool take_free_block(struct errand *req)
{
	struct pool_bin *bin = local_bin(req);

	if (req->evicted && pop(req, req->class))
		return true;
	return bin && pool_depot_has_free(pool_depot_of(bin)) &&
	       take(req, bin->arena, POOL_NO_RUN);
}

static bool could_never_fit(struct errand *req)
{
	return least_pages(req) > pool_heap_limit(&req->pool->heap);
}

/* Could evicting help with the last failure? It is no cure for RAM that is free, but in pieces. */
static bool may_evict(struct errand *req)
{
	return !could_never_fit(req) &&
	       (req->at_limit || pool_oom_is_near(&req->pool->reclaim, least_pages(req)));
}

static void make_demand(struct errand *req, bool for_system)
{
	req->demand.bytes = pool_headroom_eviction(&req->pool->reclaim, req->size, req->gfp);
	req->demand.gfp = current_gfp_context(req->gfp) & ~(__GFP_NOFAIL | __GFP_ZERO);
	req->demand.for_system = for_system;
}

/* The one small eviction. Returns whether it freed a block of this class. */
static bool evict_a_little(struct errand *req, bool for_system)
{
	req->evicted = true;
	make_demand(req, for_system);
	pool_evict_once(&req->pool->reclaim, &req->demand);
	return take_free_block(req);
}

/* The size class @steps above the object's, if it may have a block of that, and its usable size. */
static struct pool_class *lender(struct errand *req, unsigned int steps)
{
	unsigned int number = req->class->id + steps;

	/* The caller's compiler may have been promised that the object is no larger. */
	if (IS_ENABLED(CONFIG_FORTIFY_SOURCE) && !POOL_DYNAMIC_BOUNDS)
		return NULL;
	if (number >= POOL_NR_SMALL ||
	    !IS_ALIGNED(pool_size_of_class[number], pool_size_alignment(req->size)))
		return NULL;
	return pool_heap_class(&req->pool->heap, number);
}

/*
 * With mixed sizes, a small eviction often misses the class that needs it, but not that class and
 * its neighbours too. Using their blocks spares the cost of moving pages between classes.
 */
static bool borrow_nearby(struct errand *req)
{
	struct pool_class *class;
	unsigned int steps;

	for (steps = 1; steps <= NEARBY_CLASSES; steps++) {
		class = lender(req, steps);
		if (class && pop(req, class))
			return true;
	}
	return false;
}

/* Near the limit, the headroom is touched only if an eviction does not help. */
static bool take_without_pages(struct errand *req)
{
	struct pool_reclaim *reclaim = &req->pool->reclaim;
	bool taken;

	if (take_free_block(req))
		return true;
	if (req->preload || req->evicted || could_never_fit(req))
		return false;
	if (!pool_headroom_should_evict(reclaim, local_bin(req), req->class, least_pages(req),
					req->gfp)) {
		req->evicted = true;
		return false;
	}
	taken = evict_a_little(req, false) || (req->demand.claimed && borrow_nearby(req));
	pool_headroom_evicted(reclaim, req->class, req->demand.claimed, taken);
	return taken;
}

/* The first node has no page to give. Unless the limit is why, leave it alone for a while. */
static bool take_from_any_node(struct errand *req, gfp_t gfp)
{
	bool node_is_full = !req->at_limit;

	if (!take_anywhere(req) && !grow(req, gfp) && !take_anywhere(req))
		return false;
	if (node_is_full && req->taken_from != req->nid && req->taken_from != POOL_ARENA_RESERVE)
		pool_cpu_detour(&req->pool->mags, req->taken_from);
	return true;
}

static bool take_cheaply(struct errand *req)
{
	bool near_limit = pool_headroom_is_near(&req->pool->reclaim, least_pages(req));
	gfp_t gfp = modest(req);

	req->nid = pool_cpu_source(&req->pool->mags, req->gfp);
	if (near_limit && take_without_pages(req))
		return true;

	req->took_pages = near_limit;
	if (take(req, local_arena(req), POOL_BEST_RUN) || recycle_before_growing(req, near_limit))
		return true;
	if (nr_online_nodes > 1)
		return grow(req, (gfp & ~__GFP_DIRECT_RECLAIM) | __GFP_THISNODE) ||
		       take_from_any_node(req, gfp);
	return grow(req, gfp) || take_anywhere(req);
}

/* From the free blocks that the CPUs within @reach have cached, and the idle pages. */
static bool recover_idle(struct errand *req, enum pool_reach reach)
{
	struct pool *pool = req->pool;
	bool thorough = reach != POOL_THIS_CPU;

	if (thorough)
		pool_release_uncache(&pool->mags, reach);
	else
		pool_release_cached(&pool->mags, reach, NUMA_NO_NODE);
	if (take_anywhere(req))
		return true;
	/* Pages that are still idle do not fit, but they count against the limit. */
	pool_release_idle(&pool->heap, thorough ? ULONG_MAX : least_pages(req), may_sleep(req));
	return take_cheaply(req);
}

/* From a run that was being left to empty. Not while the client is moving objects out of it. */
static bool take_picked(struct errand *req)
{
	struct pool_bin *bin = local_bin(req);
	unsigned int tries = may_sleep(req) ? UINT_MAX : 8;

	if (!bin || pool_compact_is_running(&req->pool->reclaim))
		return false;
	while (tries-- && pool_pick_undo(bin)) {
		if (take(req, bin->arena, POOL_NO_RUN))
			return true;
	}
	return false;
}

static bool borrow_from(struct errand *req, struct pool_class *class)
{
	struct pool_bin *bin;
	int nid;

	if (pop(req, class))
		return true;
	for (nid = 0; !req->block && nid < POOL_ARENA_RESERVE; nid++) {
		bin = pool_class_bin(class, nid);
		if (bin && pool_bin_has_free(bin) &&
		    (nid == req->nid || !(req->gfp & __GFP_THISNODE)))
			req->block = pool_bin_alloc(bin, POOL_NO_RUN);
	}
	return req->block;
}

/* SGI's last resort: a free block of a larger class. */
static bool borrow(struct errand *req)
{
	struct pool_class *class;
	unsigned int steps;

	for (steps = 1; req->class->id + steps < POOL_NR_SMALL; steps++) {
		class = lender(req, steps);
		if (class && borrow_from(req, class))
			return true;
	}
	return false;
}

static bool take_any_free(struct errand *req)
{
	return take_free_block(req) || recover_idle(req, POOL_ALL_CPUS) || take_picked(req) ||
	       borrow(req);
}

static bool take_by_compacting(struct errand *req)
{
	struct pool_reclaim *reclaim = &req->pool->reclaim;

	if (!req->demand.for_system)
		return pool_headroom_make_now(reclaim, least_pages(req), req->demand.gfp) &&
		       take_any_free(req);
	return pool_pressure_compact(reclaim, req->demand.gfp) && take_any_free(req);
}

/* Is the demand that is being worked on still what stands in the way? */
static bool demand_holds(struct errand *req)
{
	return req->demand.for_system != req->at_limit && may_evict(req);
}

/* Ends the evictions once there is a block, or once more of them would be no use. */
static bool retry(struct pool_demand *demand)
{
	struct errand *req = container_of(demand, struct errand, demand);

	return take_any_free(req) || !demand_holds(req) || take_by_compacting(req) ||
	       !demand_holds(req);
}

/* All that the caller's flags allow, the OOM killer and the reserves included. */
static bool insist(struct errand *req)
{
	gfp_t gfp = honoured(req);

	while (!take_new_chunk(req, 1, least_pages(req), gfp)) {
		if (!(gfp & __GFP_NOFAIL))
			return false;
		memalloc_retry_wait(gfp);
		if (take_any_free(req))
			break;
	}
	return true;
}

/* Does a bounded amount of work, and leaves the rest to the pool's worker. */
static bool take_in_a_hurry(struct errand *req)
{
	req->retrying = true;
	if (take_picked(req) || recover_idle(req, may_sleep(req) ? POOL_ALL_CPUS : POOL_THIS_CPU) ||
	    borrow(req))
		return true;
	if (!req->evicted && may_evict(req) &&
	    (evict_a_little(req, !req->at_limit) ||
	     (req->demand.claimed && recover_idle(req, POOL_THIS_CPU))))
		return true;
	if (insist(req))
		return true;
	/* Without __GFP_KSWAPD_RECLAIM, the caller may hold a lock that a wake-up needs. */
	if (!may_sleep(req) && (req->gfp & __GFP_KSWAPD_RECLAIM) && may_evict(req))
		pool_worker_failed(&req->pool->reclaim, req->size, !req->at_limit);
	return false;
}

/* Does all that can be done about the cause of the last failure: the limit, or the system. */
static bool take_patiently(struct errand *req)
{
	req->evicted = true;
	req->retrying = !req->at_limit;
	make_demand(req, !req->at_limit);
	req->demand.retry = retry;

	if (recover_idle(req, POOL_ALL_CPUS) || take_picked(req) ||
	    (demand_holds(req) && take_by_compacting(req)) || borrow(req))
		return true;
	if (demand_holds(req))
		pool_evict_until_met(&req->pool->reclaim, &req->demand);
	return req->block;
}

/* For when the limit, the cgroup or the kernel has no page to give cheaply. */
static bool take_at_any_cost(struct errand *req)
{
	if (could_never_fit(req))
		return insist(req);
	if (pool_evict_is_hurried(req->gfp))
		return take_in_a_hurry(req);
	/* Once the limit has room, the system may turn out to have none, or the reverse. */
	return take_patiently(req) ||
	       (req->demand.for_system == req->at_limit && take_patiently(req)) || insist(req);
}

static noinline struct pool_class *new_class(struct errand *req)
{
	struct pool_class *class;
	struct pool_call call;

	pool_callback_begin_growth(&req->pool->reclaim.callbacks, &call, req->gfp);
	class = pool_class_get(&req->pool->heap, pool_class_of(req->size), honoured(req));
	pool_callback_end_growth(&req->pool->reclaim.callbacks, &call);
	return class;
}

/*
 * A block of at least @size bytes, or NULL and a @cause. @class is a named one, or NULL for the
 * size class that fits.
 */
void *pool_slowpath_alloc(struct pool *pool, struct pool_class *class, size_t size, gfp_t gfp,
			  enum pool_failure *cause)
{
	struct errand req = { .pool = pool, .size = size, .gfp = gfp };

	req.class = class ?: pool_heap_class(&pool->heap, pool_class_of(size)) ?: new_class(&req);
	/* A pool that is watched has not tried its magazines yet. */
	if (req.class && pool_cpu_pop(req.class, this_cpu_read(pool_cpu_nid), &req.block))
		return req.block;

	if (!req.class || (!take_cheaply(&req) && !take_at_any_cost(&req))) {
		if (gfp & __GFP_NOFAIL)
			pool_report_flags(&pool->base, __GFP_NOFAIL);
		*cause = req.at_limit ? POOL_FAIL_LIMIT : POOL_FAIL_NOMEM;
	}
	pool_cpu_used_source(&pool->mags, req.nid);
	pool_worker_allocated(&pool->reclaim, gfp, req.took_pages);
	pool_decay_soon(&pool->reclaim);
	return req.block;
}

/* Tops up this CPU's magazine for the size class with this @number, without sleeping. */
static void preload(struct pool *pool, unsigned int number)
{
	struct errand req = {
		.pool = pool,
		.size = pool_size_of_class[number],
		.class = pool_class_get(&pool->heap, number, GFP_ATOMIC | __GFP_NOWARN),
		.gfp = GFP_ATOMIC,
		.preload = true,
	};

	if (!req.class || !pool_sizing_allows_magazines(&pool->mags, req.size) ||
	    !pool_cpu_is_low(req.class, pool_cpu_source(&pool->mags, req.gfp)))
		return;
	if (!take_cheaply(&req) && may_evict(&req))
		pool_worker_failed(&pool->reclaim, req.size, !req.at_limit);
	pool_worker_allocated(&pool->reclaim, req.gfp, req.took_pages);
	pool_decay_soon(&pool->reclaim);
}

/* The irq_work that pool_alloc_nolock() raises when this CPU runs low. */
void pool_slowpath_refill(struct irq_work *work)
{
	struct pool_cpu *cpu = container_of(work, struct pool_cpu, refill);
	unsigned int number;

	for_each_set_bit(number, cpu->wanted, POOL_NR_CLASSES) {
		clear_bit(number, cpu->wanted);
		preload(container_of(cpu->table.heap, struct pool, heap), number);
	}
}
