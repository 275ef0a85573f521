// SPDX-License-Identifier: GPL-2.0
/* The promises of the core calls. */

#include "fixture.h"

#include <linux/net.h>

static const size_t large_sizes[] = { 4097, 8192, 12000, SZ_16K, 24576, SZ_32K, SZ_32K + 1, 100000,
				      SZ_256K, SZ_1M };

static void check_size(struct kunit *test, struct pool *pool, size_t size)
{
	u8 *first = must_alloc(test, pool, size), *second = must_alloc(test, pool, size);
	size_t usable = pool_usable_size(first);
	size_t alignment = max_t(size_t, BIT(__ffs(size)), 8);

	KUNIT_EXPECT_GE(test, usable, size);
	KUNIT_EXPECT_TRUE_MSG(test, IS_ALIGNED((unsigned long)first, alignment), "%zu", size);
	KUNIT_EXPECT_TRUE_MSG(test, IS_ALIGNED((unsigned long)second, alignment), "%zu", size);
	if (!(pool->base.flags & POOL_DEBUG)) {
		if (size <= 128)
			KUNIT_EXPECT_EQ(test, usable, round_up(size, 8));
		else if (size <= 4096)
			KUNIT_EXPECT_TRUE(test, usable % 8 == 0 && usable <= size + size / 8);
		else
			KUNIT_EXPECT_TRUE(test, PAGE_ALIGNED(usable) &&
					  usable <= PAGE_ALIGN(size + size / 8));
	}

	KUNIT_EXPECT_FALSE(test, sendpage_ok(virt_to_page(first + usable - 1)));
	KUNIT_EXPECT_PTR_EQ(test, virt_to_head_page(first), virt_to_head_page(first + usable - 1));

	memset(second, 0x22, size);
	memset(first, 0x11, usable);
	KUNIT_EXPECT_TRUE(test, is_filled(second, 0x22, size));
	pool_free(second);
	pool_free(first);

	first = pool_zalloc(pool, size, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, first);
	KUNIT_EXPECT_TRUE_MSG(test, is_filled(first, 0, pool_usable_size(first)), "%zu", size);
	pool_free_sized(first, size);
}

static void each_size_is_rounded_aligned_and_cleared(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	size_t i;

	for (i = 1; i <= 4096; i++)
		check_size(test, pool, i);
	for (i = 0; i < ARRAY_SIZE(large_sizes); i++)
		check_size(test, pool, large_sizes[i]);
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
}

/* The neighbour on either side would show a store too many. */
static __always_inline void check_constant(struct kunit *test, struct pool *pool, size_t size)
{
	void *objects[3];
	size_t usable, i;

	for (i = 0; i < 3; i++) {
		objects[i] = must_alloc(test, pool, size);
		usable = pool_usable_size(objects[i]);
		memset(objects[i], 0xff, usable);
	}
	pool_free(objects[1]);
	objects[1] = pool_zalloc(pool, size, GFP_KERNEL);
	KUNIT_ASSERT_EQ(test, pool_usable_size(objects[1]), usable);
	for (i = 0; i < 3; i++)
		KUNIT_EXPECT_TRUE(test, is_filled(objects[i], i == 1 ? 0 : 0xff, usable));
}

static void constant_sizes_match_variable_ones(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);

	check_constant(test, pool, 1);
	check_constant(test, pool, 61);
	check_constant(test, pool, 128);
	check_constant(test, pool, 129);
	check_constant(test, pool, 257);
	check_constant(test, pool, 1024);
	check_constant(test, pool, 2047);
	check_constant(test, pool, 4096);
}

static void clearing_spares_the_neighbours(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	size_t size;

	for (size = 8; size <= 4096; size += size < 256 ? 8 : 32)
		check_constant(test, pool, size);
}

static void zero_and_null(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);

	KUNIT_EXPECT_PTR_EQ(test, pool_alloc(pool, 0, GFP_KERNEL), ZERO_SIZE_PTR);
	KUNIT_EXPECT_EQ(test, pool_usable_size(ZERO_SIZE_PTR), 0);
	KUNIT_EXPECT_EQ(test, pool_usable_size(NULL), 0);
	pool_free(ZERO_SIZE_PTR);
	pool_free(NULL);
	pool_free_sized(NULL, 8);
	pool_destroy(NULL);
	KUNIT_EXPECT_EQ(test, stats_of(pool).allocs, 0);
	KUNIT_EXPECT_EQ(test, stats_of(pool).held, 0);
}

static void the_largest_size(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	u8 *ptr;

	KUNIT_EXPECT_NULL(test, pool_alloc(pool, SIZE_MAX, GFP_KERNEL | __GFP_NOWARN));
	watch_log(test, "over POOL_MAX_SIZE");
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, POOL_MAX_SIZE + 1, GFP_KERNEL | __GFP_NOFAIL));
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, POOL_MAX_SIZE + 1, GFP_KERNEL));
	end_watch(test, 1);
	KUNIT_EXPECT_EQ(test, stats_of(pool).failures, 3);

	if (POOL_MAX_SIZE > SZ_8M)
		return;
	ptr = must_alloc(test, pool, POOL_MAX_SIZE);
	ptr[POOL_MAX_SIZE - 1] = 1;
	KUNIT_EXPECT_EQ(test, pool_usable_size(ptr), POOL_MAX_SIZE);
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, POOL_MAX_SIZE);
	KUNIT_EXPECT_PTR_EQ(test, (u8 *)pool_realloc(pool, ptr, SZ_1M, GFP_KERNEL), ptr);
	pool_free(ptr);
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
}

static void refused_flags_fail_on_a_warm_cache(struct kunit *test)
{
	static const struct {
		gfp_t gfp;
		const char *name;
	} refused[] = {
		{ GFP_DMA, "__GFP_DMA:" },
		{ GFP_DMA32, "__GFP_DMA32:" },
		{ __GFP_HIGHMEM, "__GFP_HIGHMEM:" },
		{ __GFP_COMP, "__GFP_COMP:" },
		{ __GFP_ACCOUNT, "__GFP_ACCOUNT:" },
	};
	struct pool *pool = new_pool(test, 0);
	unsigned int i;

	pool_free(must_alloc(test, pool, 64));
	for (i = 0; i < ARRAY_SIZE(refused); i++) {
		watch_log(test, refused[i].name);
		KUNIT_EXPECT_NULL(test, pool_alloc(pool, 64, GFP_KERNEL | refused[i].gfp));
		KUNIT_EXPECT_NULL(test, pool_alloc(pool, 64, GFP_KERNEL | refused[i].gfp));
		end_watch(test, 1);
	}
	KUNIT_EXPECT_EQ(test, stats_of(pool).failures, 2 * ARRAY_SIZE(refused));
}

static void an_accounted_pool_takes_gfp_account(struct kunit *test)
{
	struct pool *pool = pool_create("kunit", &(struct pool_config){ .flags = POOL_ACCOUNT });
	void *ptr;

	KUNIT_ASSERT_NOT_NULL(test, pool);
	ptr = pool_alloc(pool, 64, GFP_KERNEL_ACCOUNT);
	KUNIT_EXPECT_NOT_NULL(test, ptr);
	pool_free(ptr);
	pool_destroy(pool);
}

static void the_functions_have_addresses(struct kunit *test)
{
	void *(*alloc)(struct pool *pool, size_t size, gfp_t gfp) = pool_alloc;
	void (*release)(const void *ptr) = pool_free;
	size_t before = stats_of(pool_default).in_use;
	void *ptr;

	OPTIMIZER_HIDE_VAR(alloc);
	OPTIMIZER_HIDE_VAR(release);
	ptr = alloc(pool_default, 40, GFP_KERNEL);
	KUNIT_EXPECT_EQ(test, stats_of(pool_default).in_use, before + 40);
	release(ptr);
	KUNIT_EXPECT_EQ(test, stats_of(pool_default).in_use, before);
}

static void works_with_interrupts_off(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pile pile = {};
	unsigned long flags;
	size_t got;

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		kunit_skip(test, "kmalloc() is not legal there either");
	local_irq_save(flags);
	got = pile_fill(&pile, pool, 200, 500, GFP_ATOMIC);
	got += pile_fill(&pile, pool, 3 * PAGE_SIZE, 5, GFP_ATOMIC);
	pile_free(&pile, SIZE_MAX);
	local_irq_restore(flags);
	KUNIT_EXPECT_EQ(test, got, 505);
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
}

static long free_pile(void *pile)
{
	pile_free(pile, SIZE_MAX);
	return 0;
}

static void any_cpu_frees(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pile pile = {};

	pile_fill(&pile, pool, 48, 1000, GFP_KERNEL);
	on_other_cpu(test, free_pile, &pile);
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
	pool_trim(pool);
	KUNIT_EXPECT_EQ(test, stats_of(pool).held, 0);
}

static void the_limit_holds_but_for_nofail(struct kunit *test)
{
	struct pool *pool = new_pool(test, SZ_1M);
	struct pile pile = {};

	KUNIT_EXPECT_NULL(test, pool_alloc(pool, SZ_1M + 1, GFP_KERNEL));
	KUNIT_EXPECT_GT(test, pile_fill(&pile, pool, 1000, SIZE_MAX, GFP_KERNEL), 0);
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, 1000, GFP_ATOMIC));
	KUNIT_EXPECT_EQ(test, stats_of(pool).peak_held, SZ_1M);
	KUNIT_EXPECT_EQ(test, atomic64_read(&pool->failures[POOL_FAIL_LIMIT]), 3);
	EXPECT_REPORT(test, "__GFP_NOFAIL:",
		      KUNIT_EXPECT_NULL(test, pool_alloc(pool, 1000, GFP_ATOMIC | __GFP_NOFAIL)));

	KUNIT_EXPECT_EQ(test, pile_fill(&pile, pool, 1000, 100, GFP_KERNEL | __GFP_NOFAIL), 100);
	KUNIT_EXPECT_EQ(test, pile_fill(&pile, pool, SZ_1M + 1, 1, GFP_KERNEL | __GFP_NOFAIL), 1);
	KUNIT_EXPECT_GT(test, stats_of(pool).held, SZ_2M);
	pile_free(&pile, SIZE_MAX);
	KUNIT_EXPECT_LE(test, stats_of(pool).held, SZ_1M);
}

static void trim_gives_back_all_that_is_free(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pile pile = {};
	size_t held, size;
	u8 *keep;

	for (size = 8; size < SZ_256K; size *= 3)
		pile_fill(&pile, pool, size, size < 4096 ? 300 : 3, GFP_KERNEL);
	keep = memset(must_alloc(test, pool, 24), 7, 24);
	pile_free(&pile, SIZE_MAX);

	held = stats_of(pool).held;
	KUNIT_EXPECT_EQ(test, pool_trim(pool), held - PAGE_SIZE);
	KUNIT_EXPECT_TRUE(test, is_filled(keep, 7, 24));
	pool_free(keep);
	KUNIT_EXPECT_EQ(test, pool_trim(pool), PAGE_SIZE);
	KUNIT_EXPECT_EQ(test, stats_of(pool).held, 0);
}

static void survivors_stay_valid(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	u8 *small[3], *large = memset(must_alloc(test, pool, 5000), 9, 5000);
	struct pile pile = {};
	unsigned int i;

	for (i = 0; i < 3; i++)
		small[i] = memset(must_alloc(test, pool, 24), 8, 24);
	EXPECT_REPORT(test, "kunit: leak: destroyed with 4 live", destroy_pool(test, pool));
	KUNIT_EXPECT_EQ(test, count_logged(test, "kunit: leak: 3 objects of 24 bytes"), 1);
	KUNIT_EXPECT_EQ(test, count_logged(test, "kunit: leak: 1 objects over 4096"), 1);

	pile_fill(&pile, new_pool(test, 0), 24, 5000, GFP_KERNEL | __GFP_ZERO);
	KUNIT_EXPECT_TRUE(test, is_filled(large, 9, 5000));
	pool_free(large);
	for (i = 0; i < 3; i++) {
		KUNIT_EXPECT_TRUE(test, is_filled(small[i], 8, 24));
		pool_free(small[i]);
	}
}

static struct kunit_case any_mode_cases[] = {
	KUNIT_CASE(each_size_is_rounded_aligned_and_cleared),
	KUNIT_CASE(constant_sizes_match_variable_ones),
	KUNIT_CASE(clearing_spares_the_neighbours),
	KUNIT_CASE(zero_and_null),
	KUNIT_CASE(the_largest_size),
	KUNIT_CASE(refused_flags_fail_on_a_warm_cache),
	KUNIT_CASE(works_with_interrupts_off),
	KUNIT_CASE(any_cpu_frees),
	KUNIT_CASE(the_limit_holds_but_for_nofail),
	KUNIT_CASE(trim_gives_back_all_that_is_free),
	KUNIT_CASE(survivors_stay_valid),
	{}
};

POOL_SUITE(interface, plain, any_mode_cases);
POOL_SUITE(interface, stock, any_mode_cases);
POOL_SUITE(interface, checking, any_mode_cases);

static void the_last_freed_is_the_next_out(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pile pile = {};
	size_t size;

	/* Each depth of the cache is tried, the edges of its magazines among them. */
	for (size = 8; size <= 4096; size *= 8) {
		pile_fill(&pile, pool, size, size > 512 ? 150 : 700, GFP_KERNEL);
		while (pile.count) {
			void *ptr = pile_pop(&pile);

			pool_free(ptr);
			KUNIT_ASSERT_PTR_EQ(test, pool_alloc(pool, size - 7, GFP_KERNEL), ptr);
			pool_free(ptr);
		}
	}
}

static void three_quarters_of_a_limit_are_usable(struct kunit *test)
{
	struct pool *pool = new_pool(test, SZ_1M);
	struct pile pile = {};
	size_t size;

	for (size = 8; size <= 4096; size += max_t(size_t, 8, rounddown_pow_of_two(size) / 8)) {
		pile_fill(&pile, pool, size, SIZE_MAX, GFP_KERNEL);
		KUNIT_EXPECT_GE_MSG(test, pile.count * size, SZ_1M / 4 * 3, "%zu", size);
		pile_free(&pile, SIZE_MAX);
	}
	KUNIT_EXPECT_EQ(test, stats_of(pool).peak_held, SZ_1M);
}

static void expect_no_pool(struct kunit *test, const char *name, struct pool_config config,
			   const char *cause)
{
	EXPECT_REPORT(test, cause, KUNIT_EXPECT_NULL(test, pool_create(name, &config)));
}

static void create_names_what_is_wrong(struct kunit *test)
{
	static const char * const bad[] = { "a b", "a\tb", "a\n", "\x1b[0m", "\x7f", "\xc2\x9b" };
	struct pool_config fine = {};
	char name[65] = {};
	unsigned int i;

	expect_no_pool(test, NULL, fine, "is empty");
	expect_no_pool(test, "", fine, "is empty");
	expect_no_pool(test, ".", fine, "is a dot");
	expect_no_pool(test, "..", fine, "is a dot");
	expect_no_pool(test, "a/b", fine, "has a slash");
	for (i = 0; i < ARRAY_SIZE(bad); i++)
		expect_no_pool(test, bad[i], fine, "has white space or a control");
	expect_no_pool(test, memset(name, 'n', 64), fine, "is over 63 bytes");
	expect_no_pool(test, "a", (struct pool_config){ .flags = BIT(7) }, "unknown flags 0x80");
	expect_no_pool(test, "a", (struct pool_config){ .limit = PAGE_SIZE - 1 }, "under one page");
}

static void names_are_copied_and_may_be_shared(struct kunit *test)
{
	char name[64] = "%s%n\"voil\xc3\xa0";
	struct pool *first, *second;

	memset(name + strlen(name), 'n', 63 - strlen(name));
	first = pool_create(name, NULL);
	second = pool_create(name, NULL);
	name[0] = 'x';
	KUNIT_ASSERT_NOT_NULL(test, first);
	KUNIT_ASSERT_NOT_NULL(test, second);
	KUNIT_EXPECT_EQ(test, first->base.name[0], '%');
	KUNIT_EXPECT_STREQ(test, first->base.name, second->base.name);
	pool_destroy(first);
	pool_destroy(second);
}

static void one_page_is_a_usable_limit(struct kunit *test)
{
	struct pool *pool = new_pool(test, PAGE_SIZE + 100);
	struct pile pile = {};

	KUNIT_EXPECT_EQ(test, pile_fill(&pile, pool, 64, SIZE_MAX, GFP_KERNEL), PAGE_SIZE / 64);
	pile_free(&pile, SIZE_MAX);
	KUNIT_EXPECT_EQ(test, pile_fill(&pile, pool, 4096, SIZE_MAX, GFP_ATOMIC), PAGE_SIZE / 4096);
}

static struct kunit_case plain_cases[] = {
	KUNIT_CASE(the_last_freed_is_the_next_out),
	KUNIT_CASE(three_quarters_of_a_limit_are_usable),
	KUNIT_CASE(one_page_is_a_usable_limit),
	KUNIT_CASE(an_accounted_pool_takes_gfp_account),
	KUNIT_CASE(the_functions_have_addresses),
	KUNIT_CASE(create_names_what_is_wrong),
	KUNIT_CASE(names_are_copied_and_may_be_shared),
	{}
};

POOL_SUITE(promises, plain, plain_cases);
