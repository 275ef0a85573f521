// SPDX-License-Identifier: GPL-2.0
/* Many pools at once, and objects left to the default pool's caches. */
#include "driver.h"

#include <linux/slab.h>

/* Leaves a few classes' caches, and a large block, idle on the current CPU. */
static void use_briefly(struct pool *pool, unsigned int variety)
{
	size_t sizes[] = { 8 + variety % 128, 129 + variety % 4000, 5000 };
	struct pile pile = {};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		if (pile_fill(&pile, pool, sizes[i], 2, GFP_KERNEL) < 2)
			check_fail("allocating %zu bytes", sizes[i]);
	}
	pile_empty(&pile);
}

/* Every tenth shares its name with the others. */
static void many_pools(unsigned long n)
{
	struct pool **pools = kvcalloc(n, sizeof(*pools), GFP_KERNEL);
	unsigned int i, cpu;
	char name[16];

	if (!require(pools, "an array of %lu pools", n))
		return;
	for (i = 0; i < n; i++) {
		snprintf(name, sizeof(name), "many%u", i % 10 ? i : 0);
		pools[i] = create_pool(name, 0, 0);
	}
	for_each_online_cpu(cpu) {
		move_to(cpu);
		for (i = 0; i < n && pools[i]; i++)
			use_briefly(pools[i], i);
	}
	for (i = 0; i < n; i++)
		pool_destroy(pools[i]);
	kvfree(pools);
}

/* Unloading pool_alloc has to find all of this, the pending frees too. */
static void use_default_pool_here(unsigned long variety)
{
	struct { struct rcu_head rcu; } *object;

	use_briefly(pool_default, variety);
	object = pool_alloc(pool_default, sizeof(*object), GFP_KERNEL);
	pool_free_rcu(object, rcu);
	pool_free_nolock(pool_alloc(pool_default, 200, GFP_KERNEL));
	pool_free_nolock(pool_alloc_nolock(pool_default, 300));
}

static void use_default_pool(unsigned long variety)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		move_to(cpu);
		use_default_pool_here(variety);
	}
}

const struct verb lifetime_verbs[] = {
	SCENARIO(many_pools), SCENARIO(use_default_pool_here), SCENARIO(use_default_pool),
	{}
};
