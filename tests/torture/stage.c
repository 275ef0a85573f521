// SPDX-License-Identifier: GPL-2.0
/* The pools under test: their audit at a quiet point, and the ways in which they end. */
#include "torture.h"

#include <linux/delay.h>
#include <linux/device.h>

struct stage stages[NR_STAGES + 1] = {
	{ "default", .is_default = true },
	{ "torture-plain", .is_managed = true },
	{ "torture-debug" },
	{ "torture-account", { .flags = POOL_ACCOUNT } },
	{ "torture-tight", { .limit = SZ_1M }, .ceiling = SZ_1M },
	/* The guest script moves this one's limit, up to the ceiling. */
	{ "torture-moving", { .limit = SZ_4M }, .ceiling = SZ_4M },
	{ "torture-overdrawn", { .limit = SZ_512K }, .overdraws = true },
	{ "torture-soft", { .soft_limit = SZ_32K } },
	{ "torture-steered", { .limit = SZ_2M, .soft_limit = SZ_256K }, .ceiling = SZ_2M,
	  .is_steered = true },
	{ "a survivor" },
};

static struct stage *const checked = &stages[2];
static struct stage *const survivors = &stages[NR_STAGES];

/* The whole run's sums, for the report. */
static u64 all_allocs, all_failures, all_reclaim_calls;

void stage_get_stats(struct stage *stage, struct pool_stats *stats)
{
	pool_get_stats(stage->pool, stats);
	if (stage->ceiling && max(stats->held, stats->peak_held) > stage->ceiling)
		check_fail("%s: held %zu, at most %zu, under a limit of %zu",
			   stage->name, stats->held, stats->peak_held, stage->ceiling);
}

/* Takes the pool's word for its counters, where the ledgers cannot know them. */
static void adopt_counters(struct stage *stage)
{
	struct pool_stats stats;

	stage_get_stats(stage, &stats);
	stage->total.allocs = stats.allocs;
	stage->total.failures = stats.failures;
}

static void collect_ledgers(struct stage *stage)
{
	struct actor *actor;

	for_each_actor(actor) {
		struct ledger *ledger = ledger_of(actor, stage);

		stage->total.in_use += ledger->in_use;
		stage->total.allocs += ledger->allocs;
		stage->total.failures += ledger->failures;
		all_allocs += ledger->allocs;
		all_failures += ledger->failures;
		*ledger = (struct ledger){};
	}
}

/* Deferred frees, and drains that were already queued, may need a moment to land. */
static void audit(struct stage *stage)
{
	unsigned long deadline = jiffies + (torture_rcu_round ? 30 : 3) * HZ;
	const struct ledger *total = &stage->total;
	struct pool_stats stats;
	unsigned long calls;

	collect_ledgers(stage);
	while (!checks_failed()) {
		bool late = time_after(jiffies, deadline);

		stage_get_stats(stage, &stats);
		calls = atomic_long_read(&stage->reclaim_calls);
		if (stats.in_use == total->in_use && stats.allocs == total->allocs &&
		    stats.failures == total->failures && stats.reclaim_calls == calls &&
		    stats.in_use <= stats.held && stats.held <= stats.peak_held)
			return;
		if (late) {
			check_fail("%s: in_use %zu for %ld booked, held %zu, peak_held %zu",
				   stage->name, stats.in_use, total->in_use, stats.held,
				   stats.peak_held);
			note("allocs %llu/%llu, failures %llu/%llu, calls %llu/%lu",
			     stats.allocs, total->allocs, stats.failures, total->failures,
			     stats.reclaim_calls, calls);
		}
		msleep(20);
	}
}

/* A mempool calls the pool behind the ledgers' back, which leaves only in_use exact. */
static void drop_reserve(struct stage *stage)
{
	if (!stage->reserve)
		return;
	mempool_destroy(stage->reserve);
	stage->reserve = NULL;
	collect_ledgers(stage);
	adopt_counters(stage);
}

static void add_reserve(struct stage *stage)
{
	struct actor *actor;
	int elements = 0;

	for_each_actor(actor)
		elements++;
	stage->reserve = pool_mempool_create(stage->pool, elements, RESERVE_SIZE);
	if (!stage->reserve &&
	    require(stage->config.limit, "%s: pool_mempool_create failed", stage->name)) {
		collect_ledgers(stage);
		adopt_counters(stage);
	}
}

void stages_audit(struct actor *director)
{
	struct stage *stage;

	operations_unpublish(director);
	items_check_all();
	for (stage = stages; stage < stages + NR_STAGES; stage++) {
		drop_reserve(stage);
		audit(stage);
	}
}

static int open_pool(struct actor *director, struct stage *stage)
{
	struct pool_stats stats;
	unsigned int i;

	if (stage->is_managed) {
		static unsigned int serial;
		char name[32];

		snprintf(name, sizeof(name), "pool_torture.%u", serial++);
		stage->device = root_device_register(name);
		if (!require(!IS_ERR(stage->device), "cannot register %s", name))
			return PTR_ERR(stage->device);
		stage->pool = devm_pool_create(stage->device, stage->name, &stage->config);
	} else {
		stage->pool = stage->is_default ? pool_default :
						  pool_create(stage->name, &stage->config);
	}
	if (!require(stage->pool, "%s: cannot be created", stage->name))
		return -ENOMEM;

	for (i = 0; i < NR_CACHES; i++) {
		if (!cache_open(director, stage, &stage->caches[i]))
			return -ENOMEM;
	}

	/* Only the default pool has a past. */
	collect_ledgers(stage);
	stage->total = (struct ledger){};
	if (stage->is_default) {
		pool_get_stats(stage->pool, &stats);
		stage->total = (struct ledger){ stats.in_use, stats.allocs, stats.failures };
	}
	all_reclaim_calls += atomic_long_xchg(&stage->reclaim_calls,
					      stage->is_default ? stats.reclaim_calls : 0);
	for (i = 0; i < NR_CALLBACKS; i++)
		callback_register(&stage->callbacks[i]);
	return 0;
}

static void destroy_pool(struct pool *pool, struct device *device)
{
	if (device)
		root_device_unregister(device);
	else
		pool_destroy(pool);
}

static void unregister_callbacks(struct stage *stage)
{
	unsigned int i;

	for (i = 0; i < NR_CALLBACKS; i++)
		callback_unregister(&stage->callbacks[i]);
}

static void forget_item(struct actor *director, struct item *item)
{
	item_release(director, item);
}

static void orphan_item(struct actor *director, struct item *item)
{
	item->stage = survivors;
	item->named = NULL;
}

static void require_no_pages(struct stage *stage, const char *after)
{
	struct pool_stats stats;

	pool_trim(stage->pool);
	stage_get_stats(stage, &stats);
	if (stats.held)
		check_fail("%s: holds %zu bytes after %s and a trim, with %zu in use",
			   stage->name, stats.held, after, stats.in_use);
}

static void end_by_trim(struct actor *director, struct stage *stage)
{
	items_visit(director, stage, item_free);
	require_no_pages(stage, "the last free");
}

static void end_by_reset(struct actor *director, struct stage *stage)
{
	operations_defer_frees(director, stage);
	items_visit(director, stage, forget_item);
	pool_reset(stage->pool);
	require_no_pages(stage, "a reset");
}

/* With caches open, callbacks registered and frees pending. A leak report here fails the guest. */
static void end_by_destroy(struct actor *director, struct stage *stage)
{
	unsigned int i;

	items_visit(director, stage, item_free);
	operations_defer_frees(director, stage);
	destroy_pool(stage->pool, stage->device);
	for (i = 0; i < NR_CALLBACKS; i++)
		WRITE_ONCE(stage->callbacks[i].registered, false);

	/* One checked pool may divert every pool from its fast path, so it comes and goes. */
	if (stage == checked)
		stage->config.flags ^= POOL_DEBUG;
	open_pool(director, stage);
}

/* The actors use and free the survivors during pool_destroy(), and long after it. */
static void end_with_survivors(struct actor *director, struct stage *stage)
{
	struct device *device = stage->device;
	struct pool *pool = stage->pool;
	void *last = pool_alloc(pool, 8, GFP_KERNEL | __GFP_NOFAIL);

	unregister_callbacks(stage);
	items_visit(director, stage, orphan_item);
	if (open_pool(director, stage))
		return;
	actors_release(ALL_ROLES);

	pr_notice("expect-begin: pool_alloc: %s.*leak\n", stage->name);
	destroy_pool(pool, device);
	pr_notice("expect-end\n");
	pool_free(last);
}

static struct ending {
	const char *name;
	void (*run)(struct actor *director, struct stage *stage);
	unsigned int count;
} endings[] = {
	{ "emptied", end_by_trim },
	{ "reset", end_by_reset },
	{ "destroyed", end_by_destroy },
	{ "left survivors", end_with_survivors },
};

static void end_stage(struct actor *director, struct stage *stage, struct ending *ending)
{
	if (stage->is_default)
		ending = &endings[0];
	if (!checks_failed()) {
		ending->run(director, stage);
		ending->count++;
	}
}

/* In turn, so that even a run of few rounds has each. Leaving survivors is not among them. */
static struct ending *next_ending(void)
{
	static unsigned int turn;

	return &endings[turn++ % (ARRAY_SIZE(endings) - 1)];
}

static struct stage *random_own_stage(struct actor *director)
{
	return &stages[1 + random_below(director, NR_STAGES - 1)];
}

/* Ends some pools' lives, with the shrinker and hotplug running, and starts the next round. */
void stages_renew(struct actor *director, unsigned int round)
{
	struct ending *with_survivors = &endings[ARRAY_SIZE(endings) - 1];
	struct stage *doomed = round % 4 == 1 ? random_own_stage(director) : NULL;
	struct stage *stage;

	actors_release(BIT(ROLE_SYSTEM));
	for (stage = stages; stage < stages + NR_STAGES; stage++) {
		if (stage == doomed)
			continue;
		if (stage == checked && (stage->config.flags & POOL_DEBUG || round % 3 == 0))
			end_stage(director, stage, &endings[2]);
		else if (one_in(director, 2))
			end_stage(director, stage, next_ending());
		if (one_in(director, 3) && !checks_failed())
			add_reserve(stage);
	}
	if (doomed)
		end_stage(director, doomed, with_survivors);
	else if (!checks_failed())
		cache_retire(director, &stages[random_below(director, NR_STAGES)]);
	actors_release(ALL_ROLES);
	cache_destroy_retired(director);
}

int stages_open(struct actor *director)
{
	struct stage *stage;
	int err;

	for (stage = stages; stage < stages + NR_STAGES; stage++) {
		err = callbacks_create(stage) ?: open_pool(director, stage);
		if (err)
			return err;
	}
	return 0;
}

/* After a failure the pools are left as they are, for inspection. */
void stages_close(struct actor *director)
{
	struct stage *stage;
	unsigned int i;

	if (!checks_failed())
		items_visit(director, survivors, item_free);
	for (stage = stages; stage < stages + NR_STAGES; stage++) {
		unregister_callbacks(stage);
		all_reclaim_calls += atomic_long_read(&stage->reclaim_calls);
		if (!stage->pool || checks_failed())
			continue;
		end_by_trim(director, stage);
		for (i = 0; i < NR_CACHES; i++)
			pool_cache_destroy(stage->caches[i].cache);
		if (!stage->is_default)
			destroy_pool(stage->pool, stage->device);
	}
}

bool stages_covered(bool complain)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(endings); i++) {
		if (endings[i].count)
			continue;
		if (complain)
			check_fail("no pool was ended as '%s'", endings[i].name);
		return false;
	}
	return true;
}

void stages_print(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(endings); i++)
		note("%-15s %10u", endings[i].name, endings[i].count);
	note("%llu objects, %llu failures, %llu reclaim calls",
	     all_allocs, all_failures, all_reclaim_calls);
}
