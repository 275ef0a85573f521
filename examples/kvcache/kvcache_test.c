// SPDX-License-Identifier: GPL-2.0
/*
 * The cache's KUnit suite. Load pool_alloc with debug=1 first.
 *
 * No case looks for leaks, overflows or double frees. Each report of the pool
 * fails the test that is running, and a leak is reported when the suite's exit
 * destroys the cache.
 */
#include <kunit/test.h>
#include <linux/module.h>
#include <linux/sizes.h>

/* For struct kvcache, and so its pool. */
#include "cache.c"

static int make_cache(struct kunit *test)
{
	test->priv = kvcache_create("kvcache_test");
	return test->priv ? 0 : -ENOMEM;
}

static void end_cache(struct kunit *test)
{
	if (test->priv)
		kvcache_destroy(test->priv);
}

static void expect_value(struct kunit *test, const char *key, const char *expected)
{
	char value[32] = "";

	KUNIT_EXPECT_GE(test, kvcache_get(test->priv, key, value, sizeof(value)), (ssize_t)0);
	KUNIT_EXPECT_STREQ(test, (const char *)value, expected);
}

static void a_put_replaces_and_a_delete_forgets(struct kunit *test)
{
	struct kvcache *cache = test->priv;

	KUNIT_EXPECT_EQ(test, kvcache_put(cache, "colour", "red"), 0);
	KUNIT_EXPECT_EQ(test, kvcache_put(cache, "colour", "green"), 0);
	expect_value(test, "colour", "green");
	KUNIT_EXPECT_EQ(test, kvcache_delete(cache, "colour"), 0);
	KUNIT_EXPECT_EQ(test, kvcache_delete(cache, "colour"), -ENOENT);
}

static void a_put_that_fails_keeps_the_old_value(struct kunit *test)
{
	struct kvcache *cache = test->priv;

	KUNIT_EXPECT_EQ(test, kvcache_put(cache, "colour", "red"), 0);
	pool_fail_nth(cache->pool, 1);
	KUNIT_EXPECT_EQ(test, kvcache_put(cache, "colour", "green"), -ENOMEM);
	expect_value(test, "colour", "red");
}

static void the_oldest_goes_at_the_limit(struct kunit *test)
{
	struct kvcache *cache = test->priv;
	char key[16];
	int i;

	KUNIT_ASSERT_EQ(test, kvcache_set_limits(cache, SZ_128K, 0), 0);
	for (i = 0; i < 5000; i++) {
		snprintf(key, sizeof(key), "%d", i);
		KUNIT_ASSERT_EQ(test, kvcache_put(cache, key, key), 0);
	}
	KUNIT_EXPECT_EQ(test, kvcache_delete(cache, "0"), -ENOENT);
	expect_value(test, "4999", "4999");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_put_replaces_and_a_delete_forgets),
	KUNIT_CASE(a_put_that_fails_keeps_the_old_value),
	KUNIT_CASE(the_oldest_goes_at_the_limit),
	{}
};

static struct kunit_suite suite = {
	.name = "kvcache",
	.init = make_cache,
	.exit = end_cache,
	.test_cases = cases,
};

kunit_test_suite(suite);

MODULE_DESCRIPTION("KUnit tests for the example cache");
MODULE_LICENSE("GPL");
