// SPDX-License-Identifier: GPL-2.0
/* The counterparts of kmalloc()'s relatives. */

#include "fixture.h"

#include <linux/delay.h>
#include <linux/device.h>
#include <linux/vmalloc.h>

static void realloc_keeps_contents(struct kunit *test)
{
	struct pool *pool = new_pool(test, SZ_1M);
	u8 *ptr = pool_realloc(pool, NULL, 20, GFP_KERNEL);
	size_t size = pool_usable_size(ptr);

	KUNIT_ASSERT_PTR_EQ(test, (u8 *)pool_realloc(pool, ptr, size, GFP_KERNEL), ptr);
	for (; size < SZ_128K; size *= 3) {
		ptr = pool_realloc(pool, memset(ptr, size % 251, size), 3 * size, GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, ptr);
		KUNIT_EXPECT_TRUE(test, is_filled(ptr, size % 251, size));
		KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, pool_usable_size(ptr));
	}

	KUNIT_EXPECT_NULL(test, pool_realloc(pool, memset(ptr, 5, size), SZ_2M, GFP_KERNEL));
	EXPECT_REPORT(test, "__GFP_DMA",
		      KUNIT_EXPECT_NULL(test, pool_realloc(pool, ptr, 8, GFP_KERNEL | GFP_DMA)));
	KUNIT_EXPECT_TRUE(test, is_filled(ptr, 5, size));
	KUNIT_EXPECT_PTR_EQ(test, pool_realloc(pool, ptr, 0, GFP_KERNEL), ZERO_SIZE_PTR);
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
}

static void realloc_clears_what_it_adds(struct kunit *test)
{
	gfp_t gfp = GFP_KERNEL | __GFP_ZERO;
	struct pool *pool = new_pool(test, 0);
	u8 *ptr = pool_realloc(pool, ZERO_SIZE_PTR, 100, gfp);

	pool_free(memset(must_alloc(test, pool, 300), 0xff, 300));
	KUNIT_ASSERT_PTR_EQ(test, (u8 *)pool_realloc(pool, memset(ptr, 1, 100), 30, gfp), ptr);
	KUNIT_ASSERT_PTR_EQ(test, (u8 *)pool_realloc(pool, ptr, 90, gfp), ptr);
	KUNIT_EXPECT_TRUE(test, is_filled(ptr + 30, 0, 60));
	ptr = pool_realloc(pool, ptr, 300, gfp);
	KUNIT_EXPECT_TRUE(test, is_filled(ptr, 1, 30));
	KUNIT_EXPECT_TRUE(test, is_filled(ptr + 30, 0, pool_usable_size(ptr) - 30));
}

static void duplicates(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	const char *text = "a text, of no round length";

	KUNIT_EXPECT_STREQ(test, pool_strdup(pool, text, GFP_KERNEL), text);
	KUNIT_EXPECT_STREQ(test, pool_strdup(pool, "", GFP_KERNEL), "");
	KUNIT_EXPECT_NULL(test, pool_strdup(pool, NULL, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, memcmp(pool_memdup(pool, text, 11, GFP_KERNEL), text, 11), 0);
	KUNIT_EXPECT_PTR_EQ(test, pool_memdup(pool, text, 0, GFP_KERNEL), ZERO_SIZE_PTR);
	KUNIT_EXPECT_NULL(test, pool_memdup(pool, text, SIZE_MAX, GFP_KERNEL | __GFP_NOWARN));
}

static void strndup_stops_at_either_end(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	char *unended = memset(must_alloc(test, pool, 16), 'x', 16);

	KUNIT_EXPECT_STREQ(test, pool_strndup(pool, "abcdef", 3, GFP_KERNEL), "abc");
	KUNIT_EXPECT_STREQ(test, pool_strndup(pool, "abc", SIZE_MAX, GFP_KERNEL), "abc");
	KUNIT_EXPECT_STREQ(test, pool_strndup(pool, "abc", 0, GFP_KERNEL), "");
	KUNIT_EXPECT_STREQ(test, pool_strndup(pool, unended, 16, GFP_KERNEL), "xxxxxxxxxxxxxxxx");
	KUNIT_EXPECT_NULL(test, pool_strndup(pool, NULL, 3, GFP_KERNEL));
}

static void asprintf_agrees_with_kasprintf(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	int width;

	for (width = 0; width < 9000; width += width < 300 ? 1 : 1000) {
		char *text = pool_asprintf(pool, GFP_KERNEL, "%*d%s", width, width, "%s");
		char *expected = kasprintf(GFP_KERNEL, "%*d%s", width, width, "%s");

		KUNIT_ASSERT_NOT_NULL(test, text);
		KUNIT_EXPECT_STREQ(test, text, expected);
		pool_free(text);
		kfree(expected);
		pool_fail_nth(pool, 1);
		KUNIT_EXPECT_NULL(test, pool_asprintf(pool, GFP_KERNEL, "%*d", width, width));
	}
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
}

/* A kernel thread has no user memory; tests/guest/embed.sh copies from a process. */
static void memdup_user_fails_cleanly(struct kunit *test)
{
	const void __user *kernel = (const void __user *)-PAGE_SIZE;
	struct pool *pool = new_pool(test, SZ_1M);

	KUNIT_EXPECT_EQ(test, PTR_ERR(pool_memdup_user(pool, kernel, 8)), -EFAULT);
	KUNIT_EXPECT_EQ(test, PTR_ERR(pool_memdup_user(pool, kernel, SZ_2M)), -ENOMEM);
	KUNIT_EXPECT_EQ(test, PTR_ERR(pool_memdup_user(pool, kernel, SIZE_MAX)), -ENOMEM);
	KUNIT_EXPECT_PTR_EQ(test, pool_memdup_user(pool, kernel, 0), ZERO_SIZE_PTR);
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
}

static void owns_takes_any_pointer(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *mapped = vmalloc(PAGE_SIZE), *page = (void *)get_zeroed_page(GFP_KERNEL);
	const void *others[] = {
		NULL, ZERO_SIZE_PTR, ERR_PTR(-EIO), (void *)PAGE_SIZE, high_memory, &pool, pool,
		&pool_default, mapped, page, kunit_kmalloc(test, SZ_64K, GFP_KERNEL),
	};
	size_t size, i;

	for (i = 0; i < ARRAY_SIZE(others); i++)
		KUNIT_EXPECT_FALSE_MSG(test, pool_owns(others[i]), "pointer %zu", i);
	for (size = 1; size < SZ_1M; size *= 5) {
		void *ptr = must_alloc(test, pool, size);

		KUNIT_EXPECT_TRUE(test, pool_owns(ptr) && pool_owns(ptr + size - 1));
		pool_free(ptr);
		pool_trim(pool);
		KUNIT_EXPECT_FALSE(test, pool_owns(ptr));
	}
	free_page((unsigned long)page);
	vfree(mapped);
}

static void fail_nth_fails_that_one_alone(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pool_cache *cache = pool_cache_create(pool, "counted", 40, 0);
	unsigned int n, i;

	KUNIT_ASSERT_NOT_NULL(test, cache);
	for (n = 0; n <= 6; n++) {
		pool_fail_nth(pool, n);
		for (i = 1; i <= 6; i++) {
			void *ptr = i % 2 ? pool_alloc(pool, 40, GFP_KERNEL) :
					    pool_cache_alloc(cache, GFP_KERNEL);

			KUNIT_EXPECT_EQ(test, !ptr, i == n);
			pool_free(ptr);
		}
		KUNIT_EXPECT_EQ(test, stats_of(pool).failures, n);
	}
	pool_fail_nth(pool, UINT_MAX);
	must_alloc(test, pool, 40);
	pool_fail_nth(pool, 1);
	pool_fail_nth(pool, 0);
	must_alloc(test, pool, 40);
}

static void an_rcu_free_needs_one_word(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	size_t size;

	for (size = 3 * sizeof(long); size < SZ_1M; size *= 3) {
		u8 *ptr = memset(must_alloc(test, pool, size), 0x5a, size);
		size_t word = size - 2 * sizeof(long);

		rcu_read_lock();
		pool_later_free_word(ptr, ptr + word, _THIS_IP_);
		mdelay(2);
		KUNIT_EXPECT_TRUE(test, is_filled(ptr, 0x5a, word));
		KUNIT_EXPECT_TRUE(test, is_filled(ptr + word + sizeof(long), 0x5a, sizeof(long)));
		rcu_read_unlock();
		pool_trim(pool);
		KUNIT_EXPECT_EQ(test, stats_of(pool).held, 0);
		KUNIT_EXPECT_EQ(test, pool_defer_bytes(&pool->base), 0);
	}
}

static void *dirty(void *object)
{
	return memset(object, 0xff, pool_usable_size(object));
}

static bool is_clear_from(const void *object, size_t offset)
{
	return is_filled(object + offset, 0, pool_usable_size(object) - offset);
}

static void copies_and_bulk_clear_the_usable_size(struct kunit *test)
{
	char *text = memset(kunit_kzalloc(test, 5001, GFP_KERNEL), 'x', 5000);
	gfp_t gfp = GFP_KERNEL | __GFP_ZERO;
	struct pool *pool = new_pool(test, 0);
	void *objects[3], *copy;
	size_t size, i;

	for (size = 1; size <= 5000; size += 1 + size / 16) {
		pool_free(dirty(must_alloc(test, pool, size)));
		copy = pool_memdup(pool, text, size, gfp);
		KUNIT_ASSERT_TRUE(test, is_filled(copy, 'x', size) && is_clear_from(copy, size));
		pool_free(dirty(copy));
		copy = pool_strdup(pool, text + 5001 - size, gfp);
		KUNIT_ASSERT_TRUE(test, is_clear_from(copy, size - 1));
		pool_free(dirty(copy));

		KUNIT_ASSERT_TRUE(test, pool_alloc_bulk(pool, size, GFP_KERNEL, 3, objects));
		for (i = 0; i < 3; i++)
			dirty(objects[i]);
		pool_free_bulk(2, objects);
		KUNIT_ASSERT_TRUE(test, pool_alloc_bulk(pool, size, gfp, 2, objects));
		KUNIT_ASSERT_TRUE(test, is_clear_from(objects[0], 0));
		KUNIT_ASSERT_TRUE(test, is_clear_from(objects[1], 0));
		KUNIT_ASSERT_TRUE(test, is_filled(objects[2], 0xff, size));
		pool_free_bulk(3, objects);
	}
}

static void leaving_the_scope_frees(struct kunit *test)
{
#ifdef DEFINE_FREE
	struct pool *pool = new_pool(test, 0);

	{
		u64 *scoped __free(pool_free) = pool_alloc_obj(pool, u64, GFP_KERNEL);

		KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, sizeof(*scoped));
	}
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
#else
	kunit_skip(test, "this kernel has no __free()");
#endif
}

static void bulk_is_all_or_nothing(struct kunit *test)
{
	void **objects = kunit_kcalloc(test, 1000, sizeof(*objects), GFP_KERNEL);
	struct pool *pool = new_pool(test, SZ_512K), *other = new_pool(test, 0);
	unsigned int round, i;

	for (round = 0; round < 3; round++) {
		KUNIT_ASSERT_TRUE(test, pool_alloc_bulk(pool, 40, GFP_KERNEL | __GFP_ZERO, 1000,
							objects));
		for (i = 0; i < 1000; i++) {
			KUNIT_ASSERT_TRUE(test, is_filled(objects[i], 0, 40));
			memset(objects[i], 1, 40);
		}
		KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 40000);
		pool_free_bulk(1000, objects);
	}
	KUNIT_EXPECT_FALSE(test, pool_alloc_bulk(pool, 1000, GFP_KERNEL, 1000, objects));
	KUNIT_EXPECT_TRUE(test, pool_alloc_bulk(pool, 8, GFP_KERNEL, 0, NULL));
	KUNIT_EXPECT_EQ(test, stats_of(pool).allocs, 3000);
	KUNIT_EXPECT_EQ(test, stats_of(pool).failures, 1);

	for (i = 0; i < 100; i++)
		objects[i] = i % 7 ? pool_alloc(i % 3 ? other : pool, i * i / 4,
						GFP_KERNEL) : NULL;
	pool_free_bulk(100, objects);
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use + stats_of(other).in_use, 0);
}

struct far_head {
	u8 data[5000];
	struct rcu_head rcu;
};

static struct far_head *new_far_head(struct kunit *test, struct pool *pool)
{
	return memset(must_alloc(test, pool, sizeof(struct far_head)), 3, sizeof(struct far_head));
}

static bool empties_within_seconds(struct pool *pool)
{
	unsigned long deadline = jiffies + 10 * HZ;

	while (stats_of(pool).in_use && time_before(jiffies, deadline))
		msleep(20);
	return !stats_of(pool).in_use;
}

static void rcu_free_waits_for_readers(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct far_head *object = new_far_head(test, pool);
	bool intact;

	pool_free_rcu((struct far_head *)NULL, rcu);
	rcu_read_lock();
	pool_free_rcu(object, rcu);
	mdelay(50);
	intact = is_filled(object->data, 3, sizeof(object->data)) && stats_of(pool).in_use;
	rcu_read_unlock();
	KUNIT_EXPECT_TRUE(test, intact);
	KUNIT_EXPECT_TRUE(test, empties_within_seconds(pool));
}

/* A free that came late would be reported as a double free, or as a leak. */
static void deferred_frees_are_waited_for(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);

	pool_free_rcu(new_far_head(test, pool), rcu);
	pool_free_nolock(must_alloc(test, pool, SZ_1M));
	pool_trim(pool);
	KUNIT_EXPECT_EQ(test, stats_of(pool).held, 0);

	pool_free_rcu(new_far_head(test, pool), rcu);
	pool_reset(pool);
	new_far_head(test, pool);
	pool_trim(pool);
	KUNIT_EXPECT_GE(test, stats_of(pool).in_use, sizeof(struct far_head));
	pool_reset(pool);

	pool_free_rcu(new_far_head(test, pool), rcu);
	destroy_pool(test, pool);
}

static void *alloc_nolock_patiently(struct kunit *test, struct pool *pool, size_t size)
{
	unsigned int tries;
	void *ptr;

	for (tries = 0; !(ptr = pool_alloc_nolock(pool, size)); tries++) {
		KUNIT_ASSERT_LT(test, tries, 200);
		msleep(20);
	}
	return ptr;
}

static void nolock_refills_in_the_background(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *objects[50];
	unsigned int i;

	KUNIT_EXPECT_PTR_EQ(test, pool_alloc_nolock(pool, 0), ZERO_SIZE_PTR);
	KUNIT_EXPECT_NULL(test, pool_alloc_nolock(pool, SIZE_MAX));
	for (i = 0; i < ARRAY_SIZE(objects); i++)
		objects[i] = memset(alloc_nolock_patiently(test, pool, i ? 48 : 8000), i, 48);
	KUNIT_EXPECT_EQ(test, stats_of(pool).allocs, ARRAY_SIZE(objects));

	pool_trim(pool);
	for (i = 0; i < ARRAY_SIZE(objects); i++) {
		KUNIT_EXPECT_TRUE(test, is_filled(objects[i], i, 48));
		pool_free_nolock(objects[i]);
	}
	pool_free_nolock(NULL);
	KUNIT_EXPECT_TRUE(test, empties_within_seconds(pool));
}

static void reset_frees_everything(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	unsigned int round;
	size_t size;
	u64 allocs = 0;

	for (round = 0; round < 3; round++) {
		struct pile pile = {};

		for (size = 8; size < SZ_512K; size *= 5) {
			allocs += pile_fill(&pile, pool, size, size < 4096 ? 700 : 3, GFP_KERNEL);
			pile_free(&pile, pile.count / 2);
		}
		pool_reset(pool);
		KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
		KUNIT_EXPECT_EQ(test, stats_of(pool).allocs, allocs);
	}
	pool_trim(pool);
	KUNIT_EXPECT_EQ(test, stats_of(pool).held, 0);
}

static void a_mempool_outlasts_the_limit(struct kunit *test)
{
	struct pool *pool = new_pool(test, SZ_256K);
	mempool_t *reserve = pool_mempool_create(pool, 4, 200);
	struct pile pile = {};
	void *objects[4];
	unsigned int i;

	KUNIT_ASSERT_NOT_NULL(test, reserve);
	pile_fill(&pile, pool, 200, SIZE_MAX, GFP_KERNEL);
	for (i = 0; i < 4; i++) {
		objects[i] = mempool_alloc(reserve, GFP_NOIO);
		KUNIT_EXPECT_GE(test, pool_usable_size(objects[i]), 200);
	}
	KUNIT_EXPECT_NULL(test, mempool_alloc(reserve, GFP_NOWAIT));
	KUNIT_EXPECT_NULL(test, pool_mempool_create(pool, 1, 200));
	KUNIT_EXPECT_NULL(test, pool_mempool_create(pool, -1, 200));

	for (i = 0; i < 4; i++)
		mempool_free(objects[i], reserve);
	mempool_destroy(reserve);
	pile_free(&pile, SIZE_MAX);
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
}

static struct kunit_case any_mode_cases[] = {
	KUNIT_CASE(realloc_keeps_contents),
	KUNIT_CASE(realloc_clears_what_it_adds),
	KUNIT_CASE(duplicates),
	KUNIT_CASE(strndup_stops_at_either_end),
	KUNIT_CASE(asprintf_agrees_with_kasprintf),
	KUNIT_CASE(memdup_user_fails_cleanly),
	KUNIT_CASE(owns_takes_any_pointer),
	KUNIT_CASE(fail_nth_fails_that_one_alone),
	KUNIT_CASE(an_rcu_free_needs_one_word),
	KUNIT_CASE(copies_and_bulk_clear_the_usable_size),
	KUNIT_CASE(leaving_the_scope_frees),
	KUNIT_CASE(bulk_is_all_or_nothing),
	KUNIT_CASE(rcu_free_waits_for_readers),
	KUNIT_CASE(deferred_frees_are_waited_for),
	KUNIT_CASE(nolock_refills_in_the_background),
	KUNIT_CASE(reset_frees_everything),
	KUNIT_CASE(a_mempool_outlasts_the_limit),
	{}
};

POOL_SUITE(family, plain, any_mode_cases);
POOL_SUITE(family, stock, any_mode_cases);
POOL_SUITE(family, checking, any_mode_cases);

static void a_sensitive_free_clears_the_usable_size(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *ptr = memset(must_alloc(test, pool, 100), 0x5e, 104);

	pool_free_sensitive(ptr);
	pool_free_sensitive(NULL);
	KUNIT_EXPECT_TRUE(test, is_filled(ptr, 0, 104));
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
}

static void a_device_takes_its_pool_with_it(struct kunit *test)
{
	struct device *dev = __root_device_register("pool_kunit", NULL);
	struct pool *pool;
	void *ptr;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, dev);
	KUNIT_EXPECT_NULL(test, devm_pool_create(dev, "", NULL));
	pool = devm_pool_create(dev, "managed", NULL);
	KUNIT_ASSERT_NOT_NULL(test, pool);
	ptr = must_alloc(test, pool, 8);
	EXPECT_REPORT(test, "managed: leak: destroyed", root_device_unregister(dev));
	pool_free(ptr);
}

static struct kunit_case plain_cases[] = {
	KUNIT_CASE(a_sensitive_free_clears_the_usable_size),
	KUNIT_CASE(a_device_takes_its_pool_with_it),
	{}
};

POOL_SUITE(extras, plain, plain_cases);
