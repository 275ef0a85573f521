// SPDX-License-Identifier: GPL-2.0
/* Where to look for a block, cheapest first, down to the last steps before failing. */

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
	bool preload;		/* only fill this CPU's cache */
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

/* From what @node holds. @gfp is for the bin, if this is the class's first use there. */
static bool take_with(struct request *req, struct pool_node *node, gfp_t gfp, enum pool_fit fit)
{
	struct pool_bin *bin = pool_bin_get(node, req->class, gfp);

	if (!bin)
		return false;
	if (req->preload)
		return pool_cache_load(bin, fit, NULL);
	if (!pool_cache_load(bin, fit, &req->block))
		req->block = pool_bin_alloc(bin, fit);
	return req->block;
}

static bool take(struct request *req, struct pool_node *node, enum pool_fit fit)
{
	return take_with(req, node, ready(modest(req)), fit);
}

static struct pool_node *local_node(struct request *req)
{
	return pool_node(req->pool, req->nid);
}

/* From whatever the pool holds on any node that the caller accepts. */
static bool take_anywhere(struct request *req)
{
	struct pool_node *node;

	if (take(req, local_node(req), POOL_ANY_RUN))
		return true;
	if (req->gfp & __GFP_THISNODE)
		return false;
	for_each_pool_node(node, req->pool) {
		if (node->home != req->nid && node->home != POOL_HOME_RESERVE &&
		    take(req, node, POOL_ANY_RUN))
			return true;
	}
	return false;
}

static bool take_new_chunk(struct request *req, unsigned int nr_runs, unsigned int run_pages,
			   gfp_t gfp)
{
	struct pool_node *node;
	struct pool_call call;
	bool taken = false;

	pool_growth_begin(req->pool, &call, gfp);
	/* Another CPU may get to the chunk first. */
	do {
		node = pool_chunk_add(req->pool, req->nid, nr_runs, run_pages, gfp);
		req->at_limit = node == ERR_PTR(-EDQUOT);
		if (IS_ERR(node))
			break;
		taken = take_with(req, node, gfp, POOL_ANY_RUN);
		/* The page showed the caller's right to the reserves, but may not be needed. */
		if (node->home == POOL_HOME_RESERVE)
			pool_node_release(node, ULONG_MAX, false);
	} while (!taken && !req->preload && pool_bin(node, req->class));
	pool_growth_end(req->pool, &call);
	return taken;
}

static unsigned int best_pages(struct request *req)
{
	struct pool_bin *bin = pool_bin(local_node(req), req->class);

	return bin ? pool_bin_run_pages(bin) : least_pages(req);
}

/* Only the pages that the object cannot do without are asked for with all of @gfp. */
static bool grow(struct request *req, gfp_t gfp)
{
	unsigned int least = least_pages(req), pages = best_pages(req);
	unsigned int nr_runs = pages == 1 ? pool_chunk_pages(req->pool, req->class) : 1;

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
static bool make_do(struct request *req)
{
	struct pool *pool = req->pool;
	unsigned long need = best_pages(req);

	if ((pool_flush_depots(pool, NUMA_NO_NODE, pool_idle_pages(pool) + need, may_sleep(req)) ||
	     pool_cache_shed(pool, req->class)) &&
	    take(req, local_node(req), POOL_BEST_RUN))
		return true;
	if (local_node(req))
		pool_node_exchange(local_node(req), need);
	return false;
}

static bool take_cheaply(struct request *req)
{
	gfp_t gfp = modest(req);

	req->nid = this_cpu_read(pool_cpu_node);
	if (take(req, local_node(req), POOL_BEST_RUN) || make_do(req))
		return true;

	if (nr_online_nodes > 1 &&
	    (grow(req, (gfp & ~__GFP_DIRECT_RECLAIM) | __GFP_THISNODE) || take_anywhere(req)))
		return true;
	return grow(req, gfp) || take_anywhere(req);
}

static bool pop(struct request *req)
{
	return pool_slot_pop(pool_slot(req->pool, req->class), &req->block);
}

/* Step 1: what other classes and other CPUs hold idle. */
static bool recover_idle(struct request *req)
{
	struct pool *pool = req->pool;

	pool_drain(pool, POOL_THIS_CPU, NUMA_NO_NODE);
	if (take_anywhere(req))
		return true;
	if (may_sleep(req)) {
		mutex_lock(&pool->drain_mutex);
		pool_drain(pool, POOL_ALL_CPUS, NUMA_NO_NODE);
		mutex_unlock(&pool->drain_mutex);
		if (take_anywhere(req))
			return true;
	}
	/* Pages that are still idle do not fit, but they count against the limit. */
	pool_release(pool, may_sleep(req) ? ULONG_MAX : least_pages(req), may_sleep(req));
	return take_cheaply(req);
}

/* Step 2: a free block of a larger class. */
static bool borrow(struct request *req)
{
	size_t alignment = pool_alignment(req->size);
	struct pool_bin *bin;

	/* The caller's compiler may have been promised that the object is no larger. */
	if (IS_ENABLED(CONFIG_FORTIFY_SOURCE) && !POOL_DYNAMIC_BOUNDS)
		return false;

	for_each_pool_bin(bin, req->pool) {
		unsigned int home = bin->node->home;

		if (bin->class <= req->class || bin->class >= POOL_NR_SMALL ||
		    !IS_ALIGNED(bin->size, alignment) || home == POOL_HOME_RESERVE ||
		    (home != req->nid && (req->gfp & __GFP_THISNODE)))
			continue;
		req->block = pool_bin_alloc(bin, POOL_NO_RUN);
		if (req->block)
			return true;
	}
	return false;
}

static bool retry(struct pool *pool, struct pool_demand *demand)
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
		if (retry(req->pool, &req->demand))
			break;
	}
	return true;
}

static bool climb(struct request *req)
{
	struct pool *pool = req->pool;

	/* Enough that a pool which lives at its limit comes here seldom. */
	req->demand.bytes = max_t(size_t, least_pages(req) * PAGE_SIZE,
				  min_t(size_t, pool_held(pool) * (PAGE_SIZE / 64), SZ_256K));
	req->demand.gfp = current_gfp_context(req->gfp) & ~(__GFP_NOFAIL | __GFP_ZERO);
	req->demand.retry = retry;

	/* Nothing is evicted for an object that could never fit. */
	req->at_limit = least_pages(req) > pool_limit(pool);
	if (req->at_limit)
		return insist(req);

	if (recover_idle(req) || borrow(req) || pool_reclaim(pool, &req->demand) || insist(req))
		return true;
	/* Without __GFP_KSWAPD_RECLAIM, the caller may hold a lock that a wake-up needs. */
	if (!may_sleep(req) && (req->gfp & __GFP_KSWAPD_RECLAIM))
		pool_reclaim_later(pool, req->demand.bytes);
	return false;
}

/* A block of at least @size bytes, or NULL and a @cause. */
void *pool_alloc_block(struct pool *pool, size_t size, gfp_t gfp, enum pool_failure *cause)
{
	unsigned int class = pool_class_of(size);
	struct request req;
	void *block;

	if (pool_slot_pop(pool_slot(pool, class), &block))
		return block;

	req = (struct request){ .pool = pool, .size = size, .class = class, .gfp = gfp };
	if (!take_cheaply(&req) && !climb(&req)) {
		if (gfp & __GFP_NOFAIL)
			pool_report_flags(pool, __GFP_NOFAIL);
		*cause = req.at_limit ? POOL_FAIL_LIMIT : POOL_FAIL_NOMEM;
	}
	pool_decay_soon(pool);
	return req.block;
}

/* Gets blocks of @class into this CPU's cache, without sleeping. */
void pool_preload(struct pool *pool, unsigned int class)
{
	struct request req = {
		.pool = pool,
		.size = pool_class_size(class),
		.class = class,
		.gfp = GFP_ATOMIC,
		.preload = true,
	};

	if (!pool_cache_needs_load(pool, class))
		return;
	if (!take_cheaply(&req))
		pool_reclaim_later(pool, PAGE_ALIGN(req.size));
	pool_decay_soon(pool);
}
