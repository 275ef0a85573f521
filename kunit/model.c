// SPDX-License-Identifier: GPL-2.0
/* Random calls against a shadow model: no overlap, contents intact, statistics exact. */

#include "fixture.h"

#include <linux/moduleparam.h>
#include <linux/prandom.h>
#include <linux/sort.h>

#define SLOTS		1500
#define STEPS		40000
#define AUDIT_EVERY	500

static unsigned long seed = 1;
module_param(seed, ulong, 0444);
MODULE_PARM_DESC(seed, "Seed of the random run");

struct shadow {
	u8 *ptr;
	size_t usable;
	u8 fill;
};

struct model {
	struct kunit *test;
	struct pool *pool;
	struct rnd_state random;
	struct pool_reclaimer reclaimer;
	struct pool_stats expected;
	struct shadow *busy;		/* being reallocated, so not to be evicted */
	size_t favourite;		/* a size that is drawn often, for a while */
	struct shadow slots[SLOTS], sorted[SLOTS];
};

static u32 below(struct model *model, u32 bound)
{
	return prandom_u32_state(&model->random) % bound;
}

static size_t random_size(struct model *model)
{
	u32 kind = below(model, 100);

	if (kind < 50)
		return model->favourite;
	return 1 + below(model, kind < 80 ? 128 : kind < 98 ? 4096 : 50000);
}

static void adopt(struct model *model, struct shadow *slot, void *ptr, size_t size)
{
	*slot = (struct shadow){ ptr, pool_usable_size(ptr), below(model, 256) };
	KUNIT_ASSERT_GE(model->test, slot->usable, size);
	memset(ptr, slot->fill, slot->usable);
	model->expected.in_use += slot->usable;
}

static void *disown(struct model *model, struct shadow *slot)
{
	void *ptr = slot->ptr;

	if (ptr)
		KUNIT_ASSERT_TRUE(model->test, is_filled(ptr, slot->fill, slot->usable));
	model->expected.in_use -= slot->usable;
	*slot = (struct shadow){};
	return ptr;
}

static size_t evict(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	struct model *model = container_of(self, struct model, reclaimer);
	struct shadow *slot = &model->slots[below(model, SLOTS)];
	size_t released = slot == model->busy ? 0 : slot->usable;

	model->expected.reclaim_calls++;
	if (released)
		pool_free(disown(model, slot));
	return released;
}

static void allocate(struct model *model, struct shadow *slot)
{
	gfp_t zero = below(model, 4) ? 0 : __GFP_ZERO;
	size_t size = random_size(model);
	void *ptr = pool_alloc(model->pool, size, GFP_KERNEL | zero);

	if (!ptr) {
		model->expected.failures++;
		return;
	}
	model->expected.allocs++;
	if (zero)
		KUNIT_ASSERT_TRUE(model->test, is_filled(ptr, 0, pool_usable_size(ptr)));
	adopt(model, slot, ptr, size);
}

static void reallocate(struct model *model, struct shadow *slot)
{
	size_t size = random_size(model);
	u8 *ptr;

	model->busy = slot;
	ptr = pool_realloc(model->pool, slot->ptr, size, GFP_KERNEL);
	model->busy = NULL;
	if (!ptr) {
		model->expected.failures++;
		return;
	}
	KUNIT_ASSERT_EQ(model->test, ptr == slot->ptr, size <= slot->usable);
	KUNIT_ASSERT_TRUE(model->test, is_filled(ptr, slot->fill, min(size, slot->usable)));
	model->expected.allocs += ptr != slot->ptr;
	model->expected.in_use -= slot->usable;
	adopt(model, slot, ptr, size);
}

static void replace_in_bulk(struct model *model)
{
	void *objects[40];
	size_t n = below(model, ARRAY_SIZE(objects)), size = random_size(model) % 600 + 1, i;
	struct shadow *slots = &model->slots[below(model, SLOTS - n)];

	for (i = 0; i < n; i++)
		objects[i] = disown(model, &slots[i]);
	pool_free_bulk(n, objects);
	if (!pool_alloc_bulk(model->pool, size, GFP_KERNEL, n, objects)) {
		model->expected.failures++;
		return;
	}
	model->expected.allocs += n;
	for (i = 0; i < n; i++)
		adopt(model, &slots[i], objects[i], size);
}

static int by_address(const void *a, const void *b)
{
	const struct shadow *left = a, *right = b;

	return (left->ptr > right->ptr) - (left->ptr < right->ptr);
}

static void audit(struct model *model)
{
	struct pool_stats stats = stats_of(model->pool);
	struct kunit *test = model->test;
	struct shadow *slot;

	KUNIT_ASSERT_EQ(test, stats.in_use, model->expected.in_use);
	KUNIT_ASSERT_EQ(test, stats.allocs, model->expected.allocs);
	KUNIT_ASSERT_EQ(test, stats.failures, model->expected.failures);
	KUNIT_ASSERT_EQ(test, stats.reclaim_calls, model->expected.reclaim_calls);
	KUNIT_ASSERT_GE(test, stats.held, stats.in_use);
	KUNIT_ASSERT_LE(test, stats.peak_held, model->pool->heap.limit ?: SIZE_MAX);

	memcpy(model->sorted, model->slots, sizeof(model->slots));
	sort(model->sorted, SLOTS, sizeof(*slot), by_address, NULL);
	for (slot = model->sorted; slot < model->sorted + SLOTS - 1; slot++)
		KUNIT_ASSERT_TRUE(test, slot->ptr + slot->usable <= slot[1].ptr);
}

static void step(struct model *model, bool filling)
{
	struct shadow *slot = &model->slots[below(model, SLOTS)];
	u32 choice = below(model, 2000);

	if (choice == 0)
		pool_trim(model->pool);
	else if (choice == 1)
		flush_delayed_work(&model->pool->reclaim.decay);
	else if (choice == 2)
		model->favourite = 1 + below(model, 600);
	else if (choice < 20)
		replace_in_bulk(model);
	else if (choice < 200 && slot->ptr)
		reallocate(model, slot);
	else if (slot->ptr && (!filling || choice < 400))
		pool_free(disown(model, slot));
	else if (!slot->ptr && (filling || choice < 400))
		allocate(model, slot);
}

static void run(struct kunit *test, size_t limit)
{
	struct model *model = kunit_kzalloc(test, sizeof(*model), GFP_KERNEL);
	unsigned int i;

	KUNIT_ASSERT_NOT_NULL(test, model);
	kunit_info(test, "seed %lu\n", seed);
	model->test = test;
	model->pool = new_pool(test, limit);
	model->favourite = 64;
	model->reclaimer.reclaim = evict;
	prandom_seed_state(&model->random, seed + limit);
	KUNIT_ASSERT_EQ(test, pool_register_reclaim(model->pool, &model->reclaimer), 0);

	for (i = 0; i < STEPS; i++) {
		step(model, i / (3 * SLOTS) % 2 == 0);
		if (i % AUDIT_EVERY == 0)
			audit(model);
		cond_resched();
	}
	for (i = 0; i < SLOTS; i++)
		pool_free(disown(model, &model->slots[i]));
	audit(model);
	pool_trim(model->pool);
	KUNIT_EXPECT_EQ(test, stats_of(model->pool).held, 0);
	KUNIT_EXPECT_EQ(test, model->expected.reclaim_calls > 0, limit > 0);
}

static void random_calls(struct kunit *test)
{
	run(test, 0);
}

static void random_calls_at_a_limit(struct kunit *test)
{
	run(test, SZ_1M);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(random_calls),
	KUNIT_CASE(random_calls_at_a_limit),
	{}
};

POOL_SUITE(model, plain, cases);
POOL_SUITE(model, stock, cases);
POOL_SUITE(model, checking, cases);
