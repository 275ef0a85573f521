// SPDX-License-Identifier: GPL-2.0
/* A client's KUnit suite that expects nothing. All cases but the last must fail even so. */

#include <kunit/test.h>
#include <linux/module.h>
#include <linux/slab.h>

#define SIZE 24

static int make_cache(struct kunit *test)
{
	test->priv = kmem_cache_create("careless", SIZE, 0, 0, NULL);
	return test->priv ? 0 : -ENOMEM;
}

static void end_cache(struct kunit *test)
{
	kmem_cache_destroy(test->priv);
}

static void *leaked;

static void leaks(struct kunit *test)
{
	leaked = kmem_cache_alloc(test->priv, GFP_KERNEL);
}

/* Hidden from KASAN, which would fail the test by itself. */
static noinline __no_sanitize_address void spoil(char *byte)
{
	*byte = 1;
}

static void overflows(struct kunit *test)
{
	char *object = kmem_cache_alloc(test->priv, GFP_KERNEL);

	spoil(object + SIZE);
	kfree(object);
}

static void overflows_and_frees_later(struct kunit *test)
{
	struct {
		struct rcu_head rcu;
	} *object = kmem_cache_alloc(test->priv, GFP_KERNEL);

	spoil((char *)object + SIZE);
	kfree_rcu(object, rcu);
}

static void frees_twice(struct kunit *test)
{
	void *object = kmem_cache_alloc(test->priv, GFP_KERNEL);

	kmem_cache_free(test->priv, object);
	kmem_cache_free(test->priv, object);
}

static void is_careful(struct kunit *test)
{
	kfree(leaked);
	kfree(kmem_cache_alloc(test->priv, GFP_KERNEL));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(leaks),
	KUNIT_CASE(overflows),
	KUNIT_CASE(overflows_and_frees_later),
	KUNIT_CASE(frees_twice),
	KUNIT_CASE(is_careful),
	{}
};

static struct kunit_suite suite = {
	.name = "careless",
	.init = make_cache,
	.exit = end_cache,
	.test_cases = cases,
};

kunit_test_suite(suite);

MODULE_DESCRIPTION("A KUnit suite whose cases misuse the allocator");
MODULE_LICENSE("GPL");
