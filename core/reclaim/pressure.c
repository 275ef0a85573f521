// SPDX-License-Identifier: GPL-2.0
/*
 * Giving memory back when a NUMA node or a cgroup is short of it.
 *
 * One shrinker serves all pools. If each pool had its own, a callback that creates or destroys a
 * pool would need the very locks that reclaim holds while it calls.
 */

#include "reclaim.h"

#include <linux/memcontrol.h>
#include <linux/random.h>

/* Callbacks cannot be told a node. For each page on it, this many are evicted before giving up. */
#define FRUITLESS_EVICTIONS	8
/* Shrinks this close together belong to one shortage. */
#define SHORTAGE_TIME		(5 * HZ)
/* This share of a pool may wait for RCU before reclaim stops evicting, and waits too. */
#define AWAITED_SHARE		16
/* Compaction waits until it would gain this share of the pool, or the OOM killer is next. */
#define GAIN_SHARE		16

static struct shrinker *module_shrinker __ro_after_init;
static unsigned long last_short;	/* when a scan last found its node short, in jiffies */

static unsigned long arena_pages(struct pool_arena *arena)
{
	return atomic_long_read(&arena->nr_pages);
}

/* At most this many of the arena's pages could go with no eviction. */
static unsigned long free_pages_in(struct pool_magazines *mags, struct pool_arena *arena)
{
	return min(arena_pages(arena),
		   READ_ONCE(arena->nr_idle) + PFN_UP(pool_census_most_cached(mags)));
}

/* Tries to give @goal of the arena's pages to the kernel, the least missed first. */
static void shrink_idle(struct pool_magazines *mags, struct pool_arena *arena, unsigned long goal)
{
	mutex_lock(&mags->drain_mutex);
	pool_depot_flush(mags, arena->id, goal, true);
	if (READ_ONCE(arena->nr_idle) < goal) {
		pool_release_cached(mags, POOL_HOUSEKEEPING, arena->id);
		pool_depot_free_empties(mags);
	}
	pool_arena_release(arena, goal, true);
	mutex_unlock(&mags->drain_mutex);
}

/*
 * Asks the callbacks for @pages, and returns whether they had that much to give. What they say
 * they freed may still be waiting for RCU. Once many pages are, or @before_kill, this waits:
 * reclaim would otherwise see no progress, take the whole cache, and then kill.
 */
static bool evict(struct pool_reclaim *reclaim, unsigned long pages, gfp_t gfp, bool before_kill)
{
	unsigned long may_await = pool_heap_held(reclaim->heap) / AWAITED_SHARE + 1;
	struct pool_demand demand = {
		.bytes = pages << PAGE_SHIFT,
		.gfp = gfp,
		.for_system = true,
	};
	u64 before = pool_census_freed(reclaim->mags);
	bool met = pool_evict_until_met(reclaim, &demand);
	size_t claimed = min(demand.claimed, demand.bytes);

	if ((s64)(pool_census_freed(reclaim->mags) - before) < (s64)claimed / 2)
		atomic_long_add(PFN_UP(claimed), &reclaim->awaited);
	if (atomic_long_read(&reclaim->awaited) > (met && !before_kill ? may_await : 0)) {
		atomic_long_set(&reclaim->awaited, 0);
		pool_defer_await(reclaim->heap->base, jiffies + HZ);
		met &= (s64)(pool_census_freed(reclaim->mags) - before) > 0;
	}
	return met;
}

static bool is_over(const struct pool_shortage *shortage)
{
	return !time_in_range(jiffies, shortage->time, shortage->time + SHORTAGE_TIME);
}

/* How many more pages may be evicted for this node, if it gets nothing out of them. */
static unsigned long evictions_left(struct pool_reclaim *reclaim, struct pool_arena *arena)
{
	struct pool_shortage *shortage = &reclaim->shortages[arena->id];
	unsigned long fruitless;

	mutex_lock(&reclaim->mags->drain_mutex);
	fruitless = is_over(shortage) ? 0 : shortage->fruitless;
	mutex_unlock(&reclaim->mags->drain_mutex);
	return pool_excess(arena_pages(arena) * FRUITLESS_EVICTIONS, fruitless);
}

/*
 * The arena has shrunk from @before pages. Returns by how many, leaving out those that the pool
 * gave earlier in this shortage and took back. A pool in light use can give the same page for
 * ever, and each page that reclaim is told of puts off the OOM killer.
 */
static unsigned long net_shrinkage(struct pool_reclaim *reclaim, struct pool_arena *arena,
				   unsigned long before, unsigned long evicted)
{
	struct pool_shortage *shortage = &reclaim->shortages[arena->id];
	unsigned long after = arena_pages(arena), given = pool_excess(before, after);
	unsigned long retaken, repaid;

	mutex_lock(&reclaim->mags->drain_mutex);
	if (is_over(shortage))
		*shortage = (struct pool_shortage){};
	retaken = min(pool_excess(before, shortage->pages), shortage->given);
	repaid = min(given, shortage->retaken + retaken);
	shortage->given += given - retaken;
	shortage->retaken += retaken - repaid;
	shortage->fruitless = given ? 0 : shortage->fruitless + evicted;
	shortage->pages = after;
	shortage->time = jiffies;
	mutex_unlock(&reclaim->mags->drain_mutex);
	return given - repaid;
}

/* Is a zone that pools use well above its watermarks, counting clean page cache or not? */
bool pool_pressure_node_has_plenty(int nid, bool with_page_cache)
{
	struct zone *zones = NODE_DATA(nid)->node_zones, *zone;

	for (zone = zones; zone <= zones + ZONE_NORMAL; zone++) {
		unsigned long available = zone_page_state(zone, NR_FREE_PAGES);
		unsigned long unusable = zone_page_state(zone, NR_FREE_CMA_PAGES) +
					 READ_ONCE(zone->nr_reserved_highatomic) +
					 zone->lowmem_reserve[MAX_NR_ZONES - 1];

		if (with_page_cache) {
			available += zone_page_state(zone, NR_ZONE_INACTIVE_FILE) +
				     zone_page_state(zone, NR_ZONE_ACTIVE_FILE);
			unusable += zone_page_state(zone, NR_ZONE_WRITE_PENDING);
		}
		/* Twice the high watermark, but only once its boost for fragmentation. */
		if (available > unusable + high_wmark_pages(zone) + zone->_watermark[WMARK_HIGH])
			return true;
	}
	return false;
}

/*
 * Is reclaim asking although the node has plenty free? kswapd then wants only contiguous pages.
 * Direct reclaim carries on past the end of a shortage, and by then asks for much, because
 * evictions give pages late. At other times, or for a cgroup, it has reasons of its own.
 */
static bool asks_needlessly(struct pool_reclaim *reclaim, int nid)
{
	unsigned long since = READ_ONCE(last_short);
	bool carries_on = (current->flags & PF_MEMALLOC) &&
			  time_in_range(jiffies, since, since + HZ) &&
			  !(reclaim->heap->base->flags & POOL_ACCOUNT);

	return (current_is_kswapd() || carries_on) && pool_pressure_node_has_plenty(nid, false);
}

static bool gives_live_pages(struct pool_reclaim *reclaim, int nid, bool before_kill)
{
	return pool_callback_can(&reclaim->callbacks, POOL_FOR_SYSTEM(POOL_EVICT | POOL_COMPACT)) &&
	       (before_kill || !asks_needlessly(reclaim, nid));
}

static bool compact(struct pool_reclaim *reclaim, gfp_t gfp, unsigned long pages)
{
	/* Another task's compaction is about to give pages, for which more need not be evicted. */
	return pool_compact_wait(reclaim) ||
	       pool_compact(reclaim, POOL_FOR_SYSTEM(POOL_COMPACT), pages, POOL_HOUSEKEEPING, gfp);
}

/* Compacts for the system's sake, if that would gain enough to be worth the client's walk. */
bool pool_pressure_compact(struct pool_reclaim *reclaim, gfp_t gfp)
{
	return compact(reclaim, gfp, pool_heap_held(reclaim->heap) / GAIN_SHARE);
}

/*
 * Adds the pages that the kernel gains to *@gained. Returns whether callbacks have more to give.
 * That decides what counts as gained, so @before_kill they are asked even if the goal is met.
 */
static bool shrink_arena(struct pool_reclaim *reclaim, struct pool_arena *arena, unsigned long goal,
			 gfp_t gfp, bool before_kill, unsigned long *gained)
{
	unsigned long before = arena_pages(arena), left, evictions = 0, net;
	bool more = false;

	shrink_idle(reclaim->mags, arena, goal);
	left = pool_excess(goal, pool_excess(before, arena_pages(arena)));
	if ((left || before_kill) && gives_live_pages(reclaim, arena->id, before_kill)) {
		if (left && pool_pressure_compact(reclaim, gfp))
			shrink_idle(reclaim->mags, arena, left);
		left = pool_excess(goal, pool_excess(before, arena_pages(arena)));
		evictions = min(left ?: before_kill, evictions_left(reclaim, arena));
	}
	if (evictions) {
		more = evict(reclaim, evictions, gfp, before_kill);
		if (left && (!more || before_kill))
			compact(reclaim, gfp, evictions);
		shrink_idle(reclaim->mags, arena, left);
	}
	net = net_shrinkage(reclaim, arena, before, more ? evictions : 0);

	/*
	 * Whatever it took back, a pool still has real memory to give if it is a large cache that
	 * can evict more, or if it met the goal from its free memory and has plenty left.
	 */
	if ((more && arena_pages(arena) > POOL_IDLE_FLOOR) ||
	    (!left && free_pages_in(reclaim->mags, arena) > POOL_IDLE_FLOOR))
		net = pool_excess(before, arena_pages(arena));
	*gained += net;
	return more;
}

/* How many of the pool's pages might be given for the node and cgroup in @sc. */
unsigned long pool_pressure_count(struct pool_reclaim *reclaim, struct shrink_control *sc)
{
	struct pool_arena *arena = pool_heap_arena(reclaim->heap, sc->nid);

	if (!arena || !pool_cgroup_is_shrunk(reclaim, sc))
		return 0;
	if (gives_live_pages(reclaim, sc->nid, false))
		return arena_pages(arena);
	return free_pages_in(reclaim->mags, arena);
}
EXPORT_SYMBOL_FOR_POOL_TESTS(pool_pressure_count);

/* Returns the pages gained, or SHRINK_STOP if there is no point in asking again. */
unsigned long pool_pressure_scan(struct pool_reclaim *reclaim, struct shrink_control *sc,
				 unsigned long goal)
{
	struct pool_arena *arena = pool_heap_arena(reclaim->heap, sc->nid);
	unsigned long gained = 0;
	bool more = shrink_arena(reclaim, arena, goal, sc->gfp_mask & GFP_KERNEL, false, &gained);

	return gained || more ? gained : SHRINK_STOP;
}
EXPORT_SYMBOL_FOR_POOL_TESTS(pool_pressure_scan);

static unsigned long count_all(struct shrink_control *sc, unsigned long *nr_pools)
{
	unsigned long pages = 0;
	struct pool_reclaim *reclaim;

	*nr_pools = 0;
	rcu_read_lock();
	list_for_each_entry_rcu(reclaim, &pool_list, link) {
		pages += pool_pressure_count(reclaim, sc);
		++*nr_pools;
	}
	rcu_read_unlock();
	return pages;
}

/* Never SHRINK_EMPTY, after which the kernel would stop calling for this cgroup. */
static unsigned long count_objects(struct shrinker *shrinker, struct shrink_control *sc)
{
	unsigned long nr_pools;

	return count_all(sc, &nr_pools);
}

/* Shares the work among the pools by their counts. Fractions of a page are settled by chance. */
static unsigned long scan_objects(struct shrinker *shrinker, struct shrink_control *sc)
{
	unsigned long nr_pools, total = count_all(sc, &nr_pools), gained = 0, goal, pages;
	bool progress = false;
	struct pool_reclaim *reclaim;
	u64 share;

	if (!total)
		return SHRINK_STOP;
	if (!pool_pressure_node_has_plenty(sc->nid, false))
		WRITE_ONCE(last_short, jiffies);

	/* With thousands of pools, one walk over them has to do more than a batch. */
	sc->nr_scanned = max(sc->nr_to_scan, nr_pools / 8);
	share = get_random_long() % total;
	for_each_pool_reclaim(reclaim) {
		share += (u64)pool_pressure_count(reclaim, sc) * sc->nr_scanned;
		goal = div64_ul(share, total);
		share -= (u64)goal * total;
		pages = goal ? pool_pressure_scan(reclaim, sc, goal) : SHRINK_STOP;
		if (pages != SHRINK_STOP) {
			gained += pages;
			progress = true;
		}
	}
	mm_account_reclaimed_pages(gained);
	return progress ? gained : SHRINK_STOP;
}

/*
 * One step toward averting an OOM kill, which waits for whatever is evicted. Adds to *@gained, and
 * returns whether another step might help.
 */
bool pool_pressure_shrink_hard(struct pool_reclaim *reclaim, int nid, unsigned long *gained)
{
	/* The allocation's own mask is not known here. */
	return shrink_arena(reclaim, pool_heap_arena(reclaim->heap, nid), POOL_OOM_PAGES, GFP_NOIO,
			    true, gained);
}
EXPORT_SYMBOL_FOR_POOL_TESTS(pool_pressure_shrink_hard);

/* Readies a new pool for both, before it goes on the list. */
int pool_pressure_init(struct pool_reclaim *reclaim)
{
	reclaim->shortages = pool_meta_alloc(reclaim->heap->base,
					     nr_node_ids * sizeof(*reclaim->shortages), GFP_KERNEL,
					     NUMA_NO_NODE);
	return reclaim->shortages ? pool_cgroup_init(reclaim, module_shrinker) : -ENOMEM;
}

void pool_pressure_exit(struct pool_reclaim *reclaim)
{
	pool_cgroup_exit(reclaim);
	kfree(reclaim->shortages);
}

int __init pool_pressure_module_init(void)
{
	module_shrinker = shrinker_alloc(SHRINKER_NUMA_AWARE | SHRINKER_MEMCG_AWARE, "pool_alloc");
	if (!module_shrinker)
		return -ENOMEM;
	module_shrinker->count_objects = count_objects;
	module_shrinker->scan_objects = scan_objects;
	return pool_shrinker_register(module_shrinker, "pool_alloc");
}

void pool_pressure_module_exit(void)
{
	shrinker_free(module_shrinker);
}
