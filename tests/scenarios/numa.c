// SPDX-License-Identifier: GPL-2.0
/* For a machine where CPU n is on node n, and nodes 0 and 1 have memory but node 2 has none. */
#include "scenarios.h"

#include <linux/mm.h>

#define HERD_BYTES SZ_8M

static const size_t sizes[] = { 64, 1000, 4096, 20000 };

static unsigned long count_on_node(const struct herd *herd, int node)
{
	unsigned long count = 0;
	void **object;

	for (object = herd->newest; object; object = *object)
		count += page_to_nid(virt_to_page(object)) == node;
	return count;
}

static void grow_on(unsigned int cpu, struct herd *herd, struct pool *pool, size_t size)
{
	move_to(cpu);
	if (herd_grow(herd, pool, size, HERD_BYTES / size, GFP_KERNEL) < HERD_BYTES / size)
		check(false, "allocating %zu bytes on CPU %u", size, cpu);
}

static void at_each_size(void (*test)(struct pool *pool, size_t size))
{
	struct pool *pool;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sizes) && (pool = create_pool("numa", 0)); i++) {
		test(pool, sizes[i]);
		pool_trim(pool);
		if (stats_of(pool).held)
			check(false, "a trim empties every node");
		pool_destroy(pool);
	}
}

/* The second node goes for its own memory, though the pool has idle pages on the first. */
static void local_first(struct pool *pool, size_t size)
{
	struct herd herd = {};
	unsigned long local;
	int node;

	for (node = 0; node < 2; node++) {
		grow_on(node, &herd, pool, size);
		local = count_on_node(&herd, node);
		check(local == herd.count, "%zu bytes: %lu of %lu objects on node %d are local",
		      size, local, herd.count, node);
		herd_free(&herd);
	}
}

/* The CPU that frees may keep a cache's worth: the block last freed is the next handed out. */
static void remote_frees(struct pool *pool, size_t size)
{
	struct herd first = {}, second = {};
	unsigned long strays;

	grow_on(0, &first, pool, size);
	move_to(1);
	herd_free(&first);

	grow_on(1, &second, pool, size);
	strays = count_on_node(&second, 0);
	check(strays <= second.count / 16, "%zu bytes: node 1 reused %lu of %lu remote frees",
	      size, strays, second.count);

	/* Each node frees a mix, and must still get little but its own. */
	grow_on(0, &second, pool, size);
	herd_thin(&second, second.count / 2);
	move_to(1);
	herd_thin(&second, second.count / 2);
	grow_on(0, &first, pool, size);
	strays = count_on_node(&first, 1);
	check(strays <= first.count / 16, "%zu bytes: after mixed frees, %lu of %lu are remote",
	      size, strays, first.count);
	herd_free(&first);
	herd_free(&second);
}

/* Such a CPU must find its own frees again, wherever they went home to. */
static void memoryless(struct pool *pool, size_t size)
{
	struct herd herd = {};
	size_t first_peak = 0;
	int pass;

	for (pass = 0; pass < 4; pass++) {
		grow_on(2, &herd, pool, size);
		herd_thin(&herd, herd.count / 16);
		first_peak = first_peak ?: stats_of(pool).peak_held;
	}
	check(stats_of(pool).peak_held <= first_peak + first_peak / 4,
	      "%zu bytes: a node with no memory reuses its frees (%zu KiB, then %zu)",
	      size, first_peak / SZ_1K, stats_of(pool).peak_held / SZ_1K);
	herd_free(&herd);
}

static void numa_local_first(unsigned long unused)
{
	at_each_size(local_first);
}

static void numa_remote_frees(unsigned long unused)
{
	at_each_size(remote_frees);
}

static void numa_memoryless(unsigned long unused)
{
	if (require(cpu_to_node(2) == 2 && !node_state(2, N_MEMORY), "CPU 2 has no memory"))
		at_each_size(memoryless);
}

/* Local first is not local only. */
static void numa_overflow(unsigned long unused)
{
	unsigned long n = (totalram_pages() << PAGE_SHIFT) / SZ_2K * 2 / 3;
	struct pool *pool = create_pool("numa", 0);
	struct herd herd = {};

	if (!pool)
		return;
	move_to(0);
	herd_grow(&herd, pool, SZ_2K, n, GFP_KERNEL);
	check(herd.count == n && count_on_node(&herd, 0) > n / 3 && count_on_node(&herd, 1),
	      "two thirds of RAM from one CPU: %lu objects on its node, %lu on the other",
	      count_on_node(&herd, 0), count_on_node(&herd, 1));
	herd_free(&herd);
	pool_destroy(pool);
}

/* At the limit, a free block on another node is better than none. */
static void numa_limit(unsigned long unused)
{
	struct pool *pool = create_pool("numa", SZ_1M);
	struct herd herd = {};
	unsigned long n;

	if (!pool)
		return;
	move_to(0);
	n = herd_fill_to_limit(&herd, pool, 64);
	herd_thin(&herd, n / 2);
	move_to(1);
	herd_fill_to_limit(&herd, pool, 64);
	check(herd.count == n, "at the limit, node 1 refilled node 0's pages to %lu of %lu objects",
	      herd.count, n);
	herd_free(&herd);
	pool_destroy(pool);
}

const struct step numa_steps[] = {
	STEP(numa_local_first), STEP(numa_remote_frees), STEP(numa_memoryless),
	STEP(numa_overflow), STEP(numa_limit),
	{}
};
