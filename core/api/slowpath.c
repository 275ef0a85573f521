// SPDX-License-Identifier: GPL-2.0
/*
 * The slow path: where to look for a block when this CPU has none, cheapest first.
 *
 * Ordinarily that is the depot, the bin, idle pages, and then new pages. At the limit, or when
 * the kernel has no pages to spare, four numbered steps follow. A caller that may sleep gets
 * NULL only after all the pool's free memory has been tried.
 */

#include "pool.h"

#include <linux/sched/mm.h>

/* Flags that would make a first try anything but cheap. */
#define GFP_INSISTENT	(__GFP_NOFAIL | __GFP_RETRY_MAYFAIL | __GFP_MEMALLOC)

struct request {
	struct pool *pool;
	size_t size;
	unsigned int class;
	gfp_t gfp;
	int nid;
	bool preload;		/* only load this CPU's magazine */
	bool retrying;		/* the kernel's reclaim has had its turn */
	bool at_limit;		/* why the last chunk was not had */
	void *block;
	struct pool_demand demand;
};

static unsigned int least_pages(const struct request *req)
{
	return pool_class_min_pages(req->class);
}

static bool may_sleep(const struct request *req)
{
	return gfpflags_allow_blocking(req->gfp);
}

/* Reclaims if the caller may, but kills nothing and leaves the reserves alone. */
static gfp_t modest(const struct request *req)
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
static bool take_with(struct request *req, struct pool_arena *arena, gfp_t gfp, enum pool_fit fit)
{
	struct pool_depot *depot = pool_depot_get(&req->pool->mags, arena, req->class, gfp);

	if (!depot)
		return false;
	if (req->preload)
		return pool_cpu_load(depot, fit, NULL);
	if (!pool_cpu_load(depot, fit, &req->block))
		req->block = pool_bin_alloc(&depot->bin, fit);
	return req->block;
}

static bool take(struct request *req, struct pool_arena *arena, enum pool_fit fit)
{
	return take_with(req, arena, ready(modest(req)), fit);
}

static struct pool_arena *local_arena(struct request *req)
{
	return pool_heap_arena(&req->pool->heap, req->nid);
}

/* From whatever the pool holds on any node that the caller accepts. */
static bool take_anywhere(struct request *req)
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

static bool take_new_chunk(struct request *req, unsigned int nr_runs, unsigned int run_pages,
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
		taken = take_with(req, arena, gfp, POOL_ANY_RUN);
		/* Getting the page proved the caller's right to the reserves. Keep none idle. */
		if (arena->id == POOL_ARENA_RESERVE)
			pool_arena_release(arena, ULONG_MAX, false);
	} while (!taken && !req->preload && pool_arena_bin(arena, req->class));
	pool_callback_end_growth(&req->pool->reclaim.callbacks, &call);
	return taken;
}

static unsigned int best_pages(struct request *req)
{
	struct pool_bin *bin = pool_arena_bin(local_arena(req), req->class);

	return bin ? pool_bin_run_pages(bin) : least_pages(req);
}

/* Only the pages that the object cannot do without are asked for with all of @gfp. */
static bool grow(struct request *req, gfp_t gfp)
{
	unsigned int least = least_pages(req), pages = best_pages(req);
	unsigned int nr_runs = pages == 1 ? pool_arena_chunk_pages(&req->pool->heap,
								   req->class) : 1;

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
static bool recycle_before_growing(struct request *req)
{
	struct pool *pool = req->pool;
	unsigned long need = best_pages(req);
	unsigned long goal = pool_arena_idle_pages(&pool->heap, NUMA_NO_NODE) + need;

	if ((pool_depot_flush(&pool->mags, NUMA_NO_NODE, goal, may_sleep(req)) ||
	     pool_shed(&pool->mags, req->class)) &&
	    take(req, local_arena(req), POOL_BEST_RUN))
		return true;
	if (local_arena(req))
		pool_arena_exchange(local_arena(req), need);
	return false;
}

static bool take_cheaply(struct request *req)
{
	gfp_t gfp = modest(req);

	req->nid = this_cpu_read(pool_cpu_nid);
	if (take(req, local_arena(req), POOL_BEST_RUN) || recycle_before_growing(req))
		return true;

	if (nr_online_nodes > 1 &&
	    (grow(req, (gfp & ~__GFP_DIRECT_RECLAIM) | __GFP_THISNODE) || take_anywhere(req)))
		return true;
	return grow(req, gfp) || take_anywhere(req);
}

static bool pop(struct request *req)
{
	return pool_slot_pop(pool_heap_slot(&req->pool->heap, req->class), &req->block);
}

/* Step 1: what other classes and other CPUs hold idle. */
static bool recover_idle(struct request *req)
{
	struct pool *pool = req->pool;

	pool_release_cached(&pool->mags, POOL_THIS_CPU, NUMA_NO_NODE);
	if (take_anywhere(req))
		return true;
	if (may_sleep(req)) {
		mutex_lock(&pool->mags.drain_mutex);
		pool_release_cached(&pool->mags, POOL_ALL_CPUS, NUMA_NO_NODE);
		mutex_unlock(&pool->mags.drain_mutex);
		if (take_anywhere(req))
			return true;
	}
	/* Pages that are still idle do not fit, but they count against the limit. */
	pool_release_idle(&pool->heap, may_sleep(req) ? ULONG_MAX : least_pages(req),
			  may_sleep(req));
	return take_cheaply(req);
}

/* Step 2: a free block of a larger class. */
static bool borrow(struct request *req)
{
	size_t alignment = pool_class_alignment(req->size);
	struct pool_bin *bin;

	/* The caller's compiler may have been promised that the object is no larger. */
	if (IS_ENABLED(CONFIG_FORTIFY_SOURCE) && !POOL_DYNAMIC_BOUNDS)
		return false;

	for_each_pool_bin(bin, &req->pool->heap) {
		unsigned int id = bin->arena->id;

		if (bin->class <= req->class || bin->class >= POOL_NR_SMALL ||
		    !IS_ALIGNED(bin->size, alignment) || id == POOL_ARENA_RESERVE ||
		    (id != req->nid && (req->gfp & __GFP_THISNODE)))
			continue;
		req->block = pool_bin_alloc(bin, POOL_NO_RUN);
		if (req->block)
			return true;
	}
	return false;
}

static bool retry(struct pool_reclaim *reclaim, struct pool_demand *demand)
{
	struct request *req = container_of(demand, struct request, demand);

	req->retrying = true;
	return pop(req) || recover_idle(req) || borrow(req);
}

/* Step 4: all that the caller's flags allow, the OOM killer and the reserves included. */
static bool insist(struct request *req)
{
	gfp_t gfp = req->gfp;

	if (!may_sleep(req))
		gfp &= ~__GFP_NOFAIL;
	while (!take_new_chunk(req, 1, least_pages(req), gfp)) {
		if (!(gfp & __GFP_NOFAIL))
			return false;
		memalloc_retry_wait(gfp);
		if (retry(&req->pool->reclaim, &req->demand))
			break;
	}
	return true;
}

/* Step 3, the callbacks, lies between the others. */
static bool take_at_any_cost(struct request *req)
{
	struct pool *pool = req->pool;

	/* Enough that a pool which lives at its limit comes here seldom. */
	req->demand.bytes = max_t(size_t, least_pages(req) * PAGE_SIZE,
				  min_t(size_t, pool_heap_held(&pool->heap) * (PAGE_SIZE / 64),
					SZ_256K));
	req->demand.gfp = current_gfp_context(req->gfp) & ~(__GFP_NOFAIL | __GFP_ZERO);
	req->demand.retry = retry;

	/* Nothing is evicted for an object that could never fit. */
	req->at_limit = least_pages(req) > pool_heap_limit(&pool->heap);
	if (req->at_limit)
		return insist(req);

	if (recover_idle(req) || borrow(req) || pool_callback_run(&pool->reclaim, &req->demand) ||
	    insist(req))
		return true;
	/* Without __GFP_KSWAPD_RECLAIM, the caller may hold a lock that a wake-up needs. */
	if (!may_sleep(req) && (req->gfp & __GFP_KSWAPD_RECLAIM))
		pool_limit_reclaim_later(&pool->reclaim, req->demand.bytes);
	return false;
}

/* A block of at least @size bytes, or NULL and a @cause. */
void *pool_slowpath_alloc(struct pool *pool, size_t size, gfp_t gfp, enum pool_failure *cause)
{
	unsigned int class = pool_class_of(size);
	struct request req;
	void *block;

	if (pool_slot_pop(pool_heap_slot(&pool->heap, class), &block))
		return block;

	req = (struct request){ .pool = pool, .size = size, .class = class, .gfp = gfp };
	if (!take_cheaply(&req) && !take_at_any_cost(&req)) {
		if (gfp & __GFP_NOFAIL)
			pool_report_flags(&pool->base, __GFP_NOFAIL);
		*cause = req.at_limit ? POOL_FAIL_LIMIT : POOL_FAIL_NOMEM;
	}
	pool_decay_soon(&pool->reclaim);
	return req.block;
}

/* Loads this CPU's magazine for @class, without sleeping. */
static void preload(struct pool *pool, unsigned int class)
{
	struct request req = {
		.pool = pool,
		.size = pool_class_size(class),
		.class = class,
		.gfp = GFP_ATOMIC,
		.preload = true,
	};

	if (!pool_cpu_needs_load(&pool->heap, class))
		return;
	if (!take_cheaply(&req))
		pool_limit_reclaim_later(&pool->reclaim, PAGE_ALIGN(req.size));
	pool_decay_soon(&pool->reclaim);
}

/* The irq_work that pool_alloc_nolock() raises when this CPU runs out. */
void pool_slowpath_refill(struct irq_work *work)
{
	struct pool_cpu *cpu = container_of(work, struct pool_cpu, refill);
	unsigned int class;

	for_each_set_bit(class, cpu->wanted, POOL_NR_CLASSES) {
		clear_bit(class, cpu->wanted);
		preload(container_of(cpu->mags, struct pool, mags), class);
	}
}
