// SPDX-License-Identifier: GPL-2.0
/* The pools under test: their audit at a quiet point, and the ways in which they end. */
#include "torture.h"

#include <linux/delay.h>
#include <linux/device.h>

struct arena arenas[NR_ARENAS + 1] = {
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

static struct arena *const checked = &arenas[2];
static struct arena *const survivors = &arenas[NR_ARENAS];

/* The whole run's sums, for the report. */
static u64 all_allocs, all_failures, all_reclaim_calls;

void arena_get_stats(struct arena *arena, struct pool_stats *stats)
{
	pool_get_stats(arena->pool, stats);
	if (arena->ceiling && max(stats->held, stats->peak_held) > arena->ceiling)
		check_fail("%s: held %zu, at most %zu, under a limit of %zu",
			   arena->name, stats->held, stats->peak_held, arena->ceiling);
}

/* Takes the pool's word for its counters, where the ledgers cannot know them. */
static void adopt_counters(struct arena *arena)
{
	struct pool_stats stats;

	arena_get_stats(arena, &stats);
	arena->total.allocs = stats.allocs;
	arena->total.failures = stats.failures;
}

static void collect_ledgers(struct arena *arena)
{
	struct actor *actor;

	for_each_actor(actor) {
		struct ledger *ledger = ledger_of(actor, arena);

		arena->total.in_use += ledger->in_use;
		arena->total.allocs += ledger->allocs;
		arena->total.failures += ledger->failures;
		all_allocs += ledger->allocs;
		all_failures += ledger->failures;
		*ledger = (struct ledger){};
	}
}

/* Deferred frees, and drains that were already queued, may need a moment to land. */
static void audit(struct arena *arena)
{
	unsigned long deadline = jiffies + (torture_rcu_round ? 30 : 3) * HZ;
	const struct ledger *total = &arena->total;
	struct pool_stats stats;
	unsigned long calls;

	collect_ledgers(arena);
	while (!checks_failed()) {
		bool late = time_after(jiffies, deadline);

		arena_get_stats(arena, &stats);
		calls = atomic_long_read(&arena->reclaim_calls);
		if (stats.in_use == total->in_use && stats.allocs == total->allocs &&
		    stats.failures == total->failures && stats.reclaim_calls == calls &&
		    stats.in_use <= stats.held && stats.held <= stats.peak_held)
			return;
		if (late) {
			check_fail("%s: in_use %zu for %ld booked, held %zu, peak_held %zu",
				   arena->name, stats.in_use, total->in_use, stats.held,
				   stats.peak_held);
			note("allocs %llu/%llu, failures %llu/%llu, calls %llu/%lu",
			     stats.allocs, total->allocs, stats.failures, total->failures,
			     stats.reclaim_calls, calls);
		}
		msleep(20);
	}
}

/* A mempool calls the pool behind the ledgers' back, which leaves only in_use exact. */
static void drop_reserve(struct arena *arena)
{
	if (!arena->reserve)
		return;
	mempool_destroy(arena->reserve);
	arena->reserve = NULL;
	collect_ledgers(arena);
	adopt_counters(arena);
}

static void add_reserve(struct arena *arena)
{
	struct actor *actor;
	int elements = 0;

	for_each_actor(actor)
		elements++;
	arena->reserve = pool_mempool_create(arena->pool, elements, RESERVE_SIZE);
	if (!arena->reserve &&
	    require(arena->config.limit, "%s: pool_mempool_create failed", arena->name)) {
		collect_ledgers(arena);
		adopt_counters(arena);
	}
}

void arenas_audit(struct actor *director)
{
	struct arena *arena;

	operations_unpublish(director);
	items_check_all();
	for (arena = arenas; arena < arenas + NR_ARENAS; arena++) {
		drop_reserve(arena);
		audit(arena);
	}
}

static int open_pool(struct arena *arena)
{
	struct pool_stats stats;
	unsigned int i;

	if (arena->is_managed) {
		static unsigned int serial;
		char name[32];

		snprintf(name, sizeof(name), "pool_torture.%u", serial++);
		arena->device = root_device_register(name);
		if (!require(!IS_ERR(arena->device), "cannot register %s", name))
			return PTR_ERR(arena->device);
		arena->pool = devm_pool_create(arena->device, arena->name, &arena->config);
	} else {
		arena->pool = arena->is_default ? pool_default :
						  pool_create(arena->name, &arena->config);
	}
	if (!require(arena->pool, "%s: cannot be created", arena->name))
		return -ENOMEM;

	/* Only the default pool has a past. */
	collect_ledgers(arena);
	arena->total = (struct ledger){};
	if (arena->is_default) {
		pool_get_stats(arena->pool, &stats);
		arena->total = (struct ledger){ stats.in_use, stats.allocs, stats.failures };
	}
	all_reclaim_calls += atomic_long_xchg(&arena->reclaim_calls,
					      arena->is_default ? stats.reclaim_calls : 0);
	for (i = 0; i < NR_CALLBACKS; i++)
		callback_register(&arena->callbacks[i]);
	return 0;
}

static void destroy_pool(struct pool *pool, struct device *device)
{
	if (device)
		root_device_unregister(device);
	else
		pool_destroy(pool);
}

static void unregister_callbacks(struct arena *arena)
{
	unsigned int i;

	for (i = 0; i < NR_CALLBACKS; i++)
		callback_unregister(&arena->callbacks[i]);
}

static void free_item(struct actor *director, struct item *item)
{
	pool_free(item_release(director, item));
}

static void forget_item(struct actor *director, struct item *item)
{
	item_release(director, item);
}

static void orphan_item(struct actor *director, struct item *item)
{
	item->arena = survivors;
}

static void require_no_pages(struct arena *arena, const char *after)
{
	struct pool_stats stats;

	pool_trim(arena->pool);
	arena_get_stats(arena, &stats);
	if (stats.held)
		check_fail("%s: holds %zu bytes after %s and a trim, with %zu in use",
			   arena->name, stats.held, after, stats.in_use);
}

static void end_by_trim(struct actor *director, struct arena *arena)
{
	items_visit(director, arena, free_item);
	require_no_pages(arena, "the last free");
}

static void end_by_reset(struct actor *director, struct arena *arena)
{
	operations_defer_frees(director, arena);
	items_visit(director, arena, forget_item);
	pool_reset(arena->pool);
	require_no_pages(arena, "a reset");
}

/* With callbacks registered and frees pending. A leak report here fails the guest. */
static void end_by_destroy(struct actor *director, struct arena *arena)
{
	unsigned int i;

	items_visit(director, arena, free_item);
	operations_defer_frees(director, arena);
	destroy_pool(arena->pool, arena->device);
	for (i = 0; i < NR_CALLBACKS; i++)
		WRITE_ONCE(arena->callbacks[i].registered, false);

	/* One checked pool may divert every pool from its fast path, so it comes and goes. */
	if (arena == checked)
		arena->config.flags ^= POOL_DEBUG;
	open_pool(arena);
}

/* The actors use and free the survivors during pool_destroy(), and long after it. */
static void end_with_survivors(struct actor *director, struct arena *arena)
{
	struct device *device = arena->device;
	struct pool *pool = arena->pool;
	void *last = pool_alloc(pool, 8, GFP_KERNEL | __GFP_NOFAIL);

	unregister_callbacks(arena);
	items_visit(director, arena, orphan_item);
	if (open_pool(arena))
		return;
	actors_release(ALL_ROLES);

	pr_notice("expect-begin: pool_alloc: %s.*leak\n", arena->name);
	destroy_pool(pool, device);
	pr_notice("expect-end\n");
	pool_free(last);
}

static struct ending {
	const char *name;
	void (*run)(struct actor *director, struct arena *arena);
	unsigned int count;
} endings[] = {
	{ "emptied", end_by_trim },
	{ "reset", end_by_reset },
	{ "destroyed", end_by_destroy },
	{ "left survivors", end_with_survivors },
};

static void end_arena(struct actor *director, struct arena *arena, struct ending *ending)
{
	if (arena->is_default)
		ending = &endings[0];
	if (!checks_failed()) {
		ending->run(director, arena);
		ending->count++;
	}
}

/* In turn, so that even a run of few rounds has each. Leaving survivors is not among them. */
static struct ending *next_ending(void)
{
	static unsigned int turn;

	return &endings[turn++ % (ARRAY_SIZE(endings) - 1)];
}

static struct arena *random_own_arena(struct actor *director)
{
	return &arenas[1 + random_below(director, NR_ARENAS - 1)];
}

/* Ends some pools' lives, with the shrinker and hotplug running, and starts the next round. */
void arenas_renew(struct actor *director, unsigned int round)
{
	struct ending *with_survivors = &endings[ARRAY_SIZE(endings) - 1];
	struct arena *doomed = round % 4 == 1 ? random_own_arena(director) : NULL;
	struct arena *arena;

	actors_release(BIT(ROLE_SYSTEM));
	for (arena = arenas; arena < arenas + NR_ARENAS; arena++) {
		if (arena == doomed)
			continue;
		if (arena == checked && (arena->config.flags & POOL_DEBUG || round % 3 == 0))
			end_arena(director, arena, &endings[2]);
		else if (one_in(director, 2))
			end_arena(director, arena, next_ending());
		if (one_in(director, 3) && !checks_failed())
			add_reserve(arena);
	}
	if (doomed)
		end_arena(director, doomed, with_survivors);
	actors_release(ALL_ROLES);
}

int arenas_open(struct actor *director)
{
	struct arena *arena;
	int err;

	for (arena = arenas; arena < arenas + NR_ARENAS; arena++) {
		err = callbacks_create(arena) ?: open_pool(arena);
		if (err)
			return err;
	}
	return 0;
}

/* After a failure the pools are left as they are, for inspection. */
void arenas_close(struct actor *director)
{
	struct arena *arena;

	if (!checks_failed())
		items_visit(director, survivors, free_item);
	for (arena = arenas; arena < arenas + NR_ARENAS; arena++) {
		unregister_callbacks(arena);
		all_reclaim_calls += atomic_long_read(&arena->reclaim_calls);
		if (!arena->pool || checks_failed())
			continue;
		end_by_trim(director, arena);
		if (!arena->is_default)
			destroy_pool(arena->pool, arena->device);
	}
}

bool arenas_covered(bool complain)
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

void arenas_print(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(endings); i++)
		note("%-15s %10u", endings[i].name, endings[i].count);
	note("%llu objects, %llu failures, %llu reclaim calls",
	     all_allocs, all_failures, all_reclaim_calls);
}
