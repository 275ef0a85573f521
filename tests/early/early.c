// SPDX-License-Identifier: GPL-2.0
/* A KUnit suite in a module that embeds the allocator. Some kernels run it before the init. */

#include <kunit/test.h>
#include <linux/module.h>
#include <pool_alloc.h>

static bool has_run_init;

static void a_cache_works_either_way(struct kunit *test)
{
	struct kmem_cache *cache = kmem_cache_create("early", 24, 0, 0, NULL);
	void *object;

	KUNIT_ASSERT_NOT_NULL(test, cache);
	object = kmem_cache_alloc(cache, GFP_KERNEL);
	KUNIT_EXPECT_NOT_NULL(test, object);
	KUNIT_EXPECT_EQ(test, pool_owns(object), has_run_init);
	kfree(object);
	kmem_cache_destroy(cache);
}

static void a_pool_needs_the_init(struct kunit *test)
{
	struct pool *pool = pool_create("own", NULL);

	KUNIT_EXPECT_EQ(test, !!pool, has_run_init);
	pool_destroy(pool);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_cache_works_either_way),
	KUNIT_CASE(a_pool_needs_the_init),
	{}
};

static struct kunit_suite suite = { .name = "early", .test_cases = cases };

kunit_test_suite(suite);

static int __init early_init(void)
{
	has_run_init = true;
	return 0;
}
module_init(early_init);

MODULE_DESCRIPTION("A KUnit suite beside an embedded allocator");
MODULE_LICENSE("GPL");
