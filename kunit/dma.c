// SPDX-License-Identifier: GPL-2.0
/* POOL_DMA: no call gives an object that shares a line of the cache with another. */

#include "fixture.h"

#include <linux/dma-mapping.h>

#define LINE	128	/* of a machine that is not coherent; the test's own may be */
#define MANY	5

static struct pool *new_dma_pool(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);

	pool->heap.min_align = LINE;
	return pool;
}

/* Objects that each start a line share none. */
static void expect_apart(struct kunit *test, void **objects, size_t size)
{
	unsigned int i;

	for (i = 0; i < MANY; i++) {
		KUNIT_ASSERT_NOT_NULL(test, objects[i]);
		KUNIT_EXPECT_EQ_MSG(test, (unsigned long)objects[i] % LINE, 0, "size %zu", size);
		KUNIT_EXPECT_GE(test, pool_usable_size(objects[i]), size);
		memset(objects[i], 0xd1, pool_usable_size(objects[i]));
	}
	pool_free_bulk(MANY, objects);
}

static void each_call_and_size_keeps_objects_apart(struct kunit *test)
{
	struct pool *pool = new_dma_pool(test);
	static const char zeros[SZ_8K];
	void *objects[MANY];
	size_t size, i;

	for (size = 1; size <= sizeof(zeros); size += 1 + size / 9) {
		for (i = 0; i < MANY; i++)
			objects[i] = pool_zalloc(pool, size, GFP_KERNEL);
		KUNIT_EXPECT_TRUE(test, is_filled(objects[0], 0, pool_usable_size(objects[0])));
		expect_apart(test, objects, size);

		for (i = 0; i < MANY; i++)
			objects[i] = pool_realloc(pool, pool_memdup(pool, zeros, size, GFP_KERNEL),
						  size + i * 100, GFP_KERNEL);
		expect_apart(test, objects, size);

		KUNIT_ASSERT_TRUE(test, pool_alloc_bulk(pool, size, GFP_KERNEL, MANY, objects));
		expect_apart(test, objects, size);
	}
}

static void named_caches_do_too(struct kunit *test)
{
	struct pool *pool = new_dma_pool(test);
	void *objects[MANY];
	size_t size;

	for (size = 1; size < SZ_16K; size *= 3) {
		struct pool_cache *cache = pool_cache_create(pool, "buffer", size, 0);

		KUNIT_ASSERT_NOT_NULL(test, cache);
		KUNIT_ASSERT_TRUE(test, pool_cache_alloc_bulk(cache, GFP_KERNEL, MANY, objects));
		expect_apart(test, objects, size);
		pool_cache_destroy(cache);
	}
}

static void the_flag_asks_the_kernel(struct kunit *test)
{
	struct pool *pool = pool_create("dma", &(struct pool_config){ .flags = POOL_DMA });
	unsigned int line = dma_get_cache_alignment(), i;
	void *objects[MANY];

	KUNIT_ASSERT_NOT_NULL(test, pool);
	kunit_info(test, "DMA needs an alignment of %u here\n", line);
	for (i = 0; i < MANY; i++) {
		objects[i] = must_alloc(test, pool, 8);
		KUNIT_EXPECT_EQ(test, (unsigned long)objects[i] % line, 0);
	}
	pool_free_bulk(MANY, objects);
	pool_destroy(pool);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_call_and_size_keeps_objects_apart),
	KUNIT_CASE(named_caches_do_too),
	KUNIT_CASE(the_flag_asks_the_kernel),
	{}
};

POOL_SUITE(dma, plain, cases);
POOL_SUITE(dma, stock, cases);
POOL_SUITE(dma, checking, cases);
