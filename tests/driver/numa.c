// SPDX-License-Identifier: GPL-2.0
/* For a machine where CPU n is on node n, and nodes 0 and 1 have memory but node 2 has none. */
#include "driver.h"

#include <linux/memory_hotplug.h>
#include <linux/mm.h>

#define PILE_BYTES SZ_8M

static const size_t sizes[] = { 64, 1000, 4096, 20000 };

/* Where objects come from: this named cache, or with NULL the pool's size classes. */
static struct pool_cache *cache;

static void grow(struct pile *pile, struct pool *pool, size_t size, size_t n)
{
	if ((cache ? pile_fill_from(pile, cache, n, GFP_KERNEL) :
		     pile_fill(pile, pool, size, n, GFP_KERNEL)) < n)
		check_fail("allocating %zu bytes on CPU %u", size, raw_smp_processor_id());
}

static void grow_on(unsigned int cpu, struct pile *pile, struct pool *pool, size_t size)
{
	move_to(cpu);
	grow(pile, pool, size, PILE_BYTES / size);
}

static void at_each_size(void (*test)(struct pool *pool, size_t size), bool named)
{
	struct pool *pool;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sizes) && (pool = create_pool("numa", 0, 0)); i++) {
		cache = named ? create_cache(pool, sizes[i]) : NULL;
		test(pool, sizes[i]);
		pool_trim(pool);
		if (stats_of(pool).held)
			check_fail("a trim empties every node");
		pool_destroy(pool);
	}
}

/* The second node goes for its own memory, though the pool has idle pages on the first. */
static void local_first(struct pool *pool, size_t size)
{
	struct pile pile = {};
	unsigned long local;
	int node;

	for (node = 0; node < 2; node++) {
		grow_on(node, &pile, pool, size);
		local = count_on_node(&pile, node);
		check(local == pile.count, "%zu bytes: %lu of %zu objects on node %d are local",
		      size, local, pile.count, node);
		pile_empty(&pile);
	}
}

/* The CPU that frees may keep a cache's worth: the block last freed is the next handed out. */
static void remote_frees(struct pool *pool, size_t size)
{
	struct pile first = {}, second = {};
	unsigned long strays;

	grow_on(0, &first, pool, size);
	move_to(1);
	pile_empty(&first);

	grow_on(1, &second, pool, size);
	strays = count_on_node(&second, 0);
	check(strays <= second.count / 16, "%zu bytes: node 1 reused %lu of %zu remote frees",
	      size, strays, second.count);

	/* Each node frees a mix, and must still get little but its own. */
	grow_on(0, &second, pool, size);
	pile_thin(&second, second.count / 2);
	move_to(1);
	pile_thin(&second, second.count / 2);
	grow_on(0, &first, pool, size);
	strays = count_on_node(&first, 1);
	check(strays <= first.count / 16, "%zu bytes: after mixed frees, %lu of %zu are remote",
	      size, strays, first.count);
	pile_empty(&first);
	pile_empty(&second);
}

/* One node allocates and the other frees. The first rounds let the magazines grow. */
static void hand_over(struct pool *pool, size_t size)
{
	unsigned long locks = 0, frees = 0, round;
	struct pile pile = {};

	/* A magazine of larger objects is too small for the promise. */
	if (size > PAGE_SIZE)
		return;
	for (round = 0; round < 30; round++) {
		u64 before;

		move_to(0);
		grow(&pile, pool, size, 1000);
		move_to(1);
		before = stats_of(pool).shared_locks;
		pile_empty(&pile);
		if (round >= 10) {
			locks += stats_of(pool).shared_locks - before;
			frees += 1000;
		}
	}
	check(locks * 100 < frees * 3, "%zu bytes: %lu remote frees took %lu shared locks",
	      size, frees, locks);
}

/* Such a CPU must find its own frees again, wherever they went home to. */
static void memoryless(struct pool *pool, size_t size)
{
	struct pile pile = {};
	size_t first_peak = 0;
	int pass;

	for (pass = 0; pass < 4; pass++) {
		grow_on(2, &pile, pool, size);
		pile_thin(&pile, pile.count / 16);
		first_peak = first_peak ?: stats_of(pool).peak_held;
	}
	check(stats_of(pool).peak_held <= first_peak + first_peak / 4,
	      "%zu bytes: a node with no memory reuses its frees (%zu KiB, then %zu)",
	      size, first_peak / SZ_1K, stats_of(pool).peak_held / SZ_1K);
	pile_empty(&pile);
}

static void numa_local_first(unsigned long named)
{
	at_each_size(local_first, named);
}

static void numa_remote_frees(unsigned long named)
{
	at_each_size(remote_frees, named);
	at_each_size(hand_over, named);
}

static void numa_memoryless(unsigned long named)
{
	if (require(cpu_to_node(2) == 2 && !node_state(2, N_MEMORY), "CPU 2 has no memory"))
		at_each_size(memoryless, named);
}

/* A pool that this CPU uses while its node is full, and after. */
struct lodger {
	struct pool *pool;
	struct pool_cache *cache;
	struct pile pile;
};

static void move_out(struct lodger *lodger)
{
	struct pile brief = {};
	unsigned long locks, remote = 0, round;

	cache = lodger->cache;
	/* The node may have a few pages left that the large objects had no use for. */
	while (lodger->pile.count < SZ_8M / 64 && !checks_failed() &&
	       !(lodger->pile.count && page_to_nid(virt_to_page(lodger->pile.top))))
		grow(&lodger->pile, lodger->pool, 64, 1000);

	locks = stats_of(lodger->pool).shared_locks;
	for (round = 0; round < 1000; round++) {
		grow(&brief, lodger->pool, 64, 10);
		remote += count_on_node(&brief, 1);
		pile_empty(&brief);
	}
	locks = stats_of(lodger->pool).shared_locks - locks;
	check(remote && locks < 300,
	      "on a full node, 10000 pairs took %lu shared locks; %lu were remote", locks, remote);
}

static void move_back(struct lodger *lodger)
{
	struct pile fresh = {};

	cache = lodger->cache;
	grow(&lodger->pile, lodger->pool, 64, 8000);
	grow(&fresh, lodger->pool, 64, 1000);
	check(!count_on_node(&fresh, 1), "once the node has room, %lu of 1000 objects are local",
	      count_on_node(&fresh, 0));
	pile_empty(&fresh);
	pile_empty(&lodger->pile);
	pool_destroy(lodger->pool);
}

/* Local first is not local only. */
static void numa_overflow(unsigned long unused)
{
	struct lodger plain = { create_pool("plain", 0, 0) };
	struct lodger named = { create_pool("named", 0, 0) };
	unsigned long n = (totalram_pages() << PAGE_SHIFT) / SZ_2K * 2 / 3;
	struct pool *pool = create_pool("numa", 0, 0);
	struct pile pile = {};

	if (!pool || !plain.pool || !named.pool)
		return;
	named.cache = create_cache(named.pool, 64);
	move_to(0);
	pile_fill(&pile, pool, SZ_2K, n, GFP_KERNEL);
	check(pile.count == n && count_on_node(&pile, 0) > n / 3 && count_on_node(&pile, 1),
	      "two thirds of RAM from one CPU: %lu objects on its node, %lu on the other",
	      count_on_node(&pile, 0), count_on_node(&pile, 1));
	move_out(&plain);
	move_out(&named);
	pile_empty(&pile);
	pool_destroy(pool);
	move_back(&plain);
	move_back(&named);
}

/* At the limit, a free block on another node is better than none. */
static void numa_limit(unsigned long unused)
{
	struct pool *pool = create_pool("numa", SZ_1M, 0);
	struct pile pile = {};
	unsigned long n;

	if (!pool)
		return;
	move_to(0);
	n = pile_fill_to_limit(&pile, pool, 64);
	pile_thin(&pile, n / 2);
	move_to(1);
	pile_fill_to_limit(&pile, pool, 64);
	check(pile.count == n, "at the limit, node 1 refilled node 0's pages to %zu of %lu objects",
	      pile.count, n);
	pile_empty(&pile);
	pool_destroy(pool);
}

/* For a machine with 768 MiB, of which "mem=384M" hides the second half. */
static void add_memory_to_node(unsigned long node)
{
	int err = -EOPNOTSUPP;

#ifdef CONFIG_MEMORY_HOTPLUG
	err = add_memory(node, 3 * SZ_128M, SZ_256M, MHP_NONE);
#endif
	require(!err, "adding memory: error %d", err);
}

const struct verb numa_verbs[] = {
	SCENARIO(numa_local_first), SCENARIO(numa_remote_frees), SCENARIO(numa_memoryless),
	SCENARIO(numa_overflow), SCENARIO(numa_limit), SCENARIO(add_memory_to_node),
	{}
};
