// SPDX-License-Identifier: GPL-2.0
/* Each misuse is reported by name, and leaves the pool sound. */

#include "fixture.h"
#include "../core/base/sanitize.h"

#include <linux/vmalloc.h>

static void expect_sound(struct kunit *test, struct pool *pool, size_t size)
{
	void *first = must_alloc(test, pool, size), *second = must_alloc(test, pool, size);

	KUNIT_EXPECT_PTR_NE(test, first, second);
	pool_free(first);
	pool_free(second);
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 0);
	pool_trim(pool);
	KUNIT_EXPECT_EQ(test, stats_of(pool).held, 0);
}

/* A stray write that KASAN does not see, as from a device or from code built without it. */
static void scribble(void *where)
{
	pool_kasan_open(PTR_ALIGN_DOWN(where, 8), 8);
	*(u8 *)where ^= 0x81;
}

static void foreign_pointers_are_ignored(struct kunit *test)
{
	static u64 in_the_image;
	u64 on_the_stack = 0;
	void *foreign[] = {
		kunit_kzalloc(test, 64, GFP_KERNEL), kunit_kzalloc(test, SZ_128K, GFP_KERNEL),
		vzalloc(64), (void *)get_zeroed_page(GFP_KERNEL), &in_the_image, &on_the_stack,
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(foreign); i++) {
		EXPECT_REPORT(test, "foreign pointer", pool_free(foreign[i]));
		KUNIT_EXPECT_TRUE(test, is_filled(foreign[i], 0, 8));
	}
	EXPECT_REPORT(test, "foreign pointer", pool_free_nolock(foreign[0]));
	EXPECT_REPORT(test, "foreign pointer", pool_free_bulk(1, foreign));
	EXPECT_REPORT(test, "foreign pointer", pool_free_sensitive(foreign[0]));
	EXPECT_REPORT(test, "foreign pointer",
		      KUNIT_EXPECT_NULL(test, pool_realloc(pool_default, *foreign, 8, GFP_NOFS)));
	vfree(foreign[2]);
	free_page((unsigned long)foreign[3]);
}

static void an_immediate_second_free_is_ignored(struct kunit *test)
{
	static const size_t sizes[] = { 8, 4096, 8192, SZ_1M };
	struct pool *pool = new_pool(test, 0);
	void *twice[2];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		void *ptr = must_alloc(test, pool, sizes[i]);

		pool_free(ptr);
		EXPECT_REPORT(test, "kunit: double free", pool_free(ptr));
		expect_sound(test, pool, sizes[i]);
	}

	twice[0] = must_alloc(test, pool, 40);
	twice[1] = twice[0];
	EXPECT_REPORT(test, "kunit: double free", pool_free_bulk(2, twice));
	EXPECT_REPORT(test, "kunit: double free", pool_free_nolock(twice[0]));
	expect_sound(test, pool, 40);
}

static void any_second_free_of_a_large_object_is_ignored(struct kunit *test)
{
	static const size_t sizes[] = { 4097, 12000, SZ_16K, SZ_64K };
	struct pool *pool = new_pool(test, 0);
	struct pile pile = {};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		void *first = must_alloc(test, pool, sizes[i]);
		void *second = must_alloc(test, pool, sizes[i]);

		pile_fill(&pile, pool, sizes[i], 3, GFP_KERNEL);
		pool_free(first);
		pool_free(second);
		EXPECT_REPORT(test, "kunit: double free", pool_free(first));
		pile_free(&pile, SIZE_MAX);
		EXPECT_REPORT(test, "kunit: double free", pool_free_bulk(1, &first));
		EXPECT_REPORT(test, "kunit: double free", pool_free_nolock(first));
		EXPECT_REPORT(test, "kunit: double free", pool_free_sensitive(first));
		expect_sound(test, pool, sizes[i]);
	}
}

static void a_second_rcu_free_by_one_word_hangs_nothing(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *first = must_alloc(test, pool, 16), *second = must_alloc(test, pool, 16);
	unsigned long flags;

	watch_log(test, "double free");
	/* With interrupts off, the worker cannot take the queue in between. */
	local_irq_save(flags);
	pool_later_free_word(first, first, _THIS_IP_);
	pool_later_free_word(first, first, _THIS_IP_);
	pool_later_free_word(second, second, _THIS_IP_);
	pool_later_free_word(first, first, _THIS_IP_);
	local_irq_restore(flags);
	pool_trim(pool);
	end_watch(test, 2);
}

static void a_second_rcu_free_is_ignored(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct {
		struct rcu_head rcu;
	} *first = must_alloc(test, pool, 16), *second = must_alloc(test, pool, 16);

	watch_log(test, "kunit: double free");
	rcu_read_lock();
	pool_free_rcu(first, rcu);
	pool_free_rcu(second, rcu);
	pool_free_rcu(first, rcu);
	rcu_read_unlock();
	end_watch(test, 1);
	pool_trim(pool);
	expect_sound(test, pool, 16);
}

static void a_size_that_is_too_large_is_reported(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);

	EXPECT_REPORT(test, "kunit: wrong size", pool_free_sized(must_alloc(test, pool, 40), 41));
	expect_sound(test, pool, 40);
}

static void the_default_pool_cannot_be_destroyed_or_reset(struct kunit *test)
{
	void *ptr = must_alloc(test, pool_default, 8);
	size_t in_use = stats_of(pool_default).in_use;

	EXPECT_REPORT(test, "default: refused", pool_destroy(pool_default));
	EXPECT_REPORT(test, "default: refused", pool_reset(pool_default));
	KUNIT_EXPECT_EQ(test, stats_of(pool_default).in_use, in_use);
	pool_free(ptr);
}

static struct kunit_case any_mode_cases[] = {
	KUNIT_CASE(an_immediate_second_free_is_ignored),
	KUNIT_CASE(any_second_free_of_a_large_object_is_ignored),
	KUNIT_CASE(a_second_rcu_free_is_ignored),
	KUNIT_CASE(a_second_rcu_free_by_one_word_hangs_nothing),
	KUNIT_CASE(a_size_that_is_too_large_is_reported),
	{}
};

POOL_SUITE(misuse, plain, any_mode_cases);
POOL_SUITE(misuse, stock, any_mode_cases);
POOL_SUITE(misuse, checking, any_mode_cases);

static void a_second_free_is_seen_at_each_cache_depth(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pile pile = {};

	pile_fill(&pile, pool, 2048, 35, GFP_KERNEL);
	pool_trim(pool);
	while (pile.count) {
		void *ptr = pile_pop(&pile);

		pool_free(ptr);
		EXPECT_REPORT(test, "kunit: double free", pool_free(ptr));
	}
	expect_sound(test, pool, 2048);
}

static void a_second_free_is_seen_in_bulk(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *first = must_alloc(test, pool, 64), *second = must_alloc(test, pool, 64);
	void *objects[] = { first, second, second };

	EXPECT_REPORT(test, "kunit: double free", pool_free_bulk(3, objects));
	EXPECT_REPORT(test, "kunit: double free", pool_free_bulk(1, objects + 1));
	expect_sound(test, pool, 64);
}

/* As in an interrupt that lands in the middle of a push or pop. */
static void a_second_free_is_seen_past_a_busy_cache(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *keep = must_alloc(test, pool, 64), *ptr = must_alloc(test, pool, 64);
	struct pile pile = {};
	struct pool_slot *slot;

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		kunit_skip(test, "no interrupt may free there");
	watch_log(test, "kunit: double free");
	preempt_disable();
	slot = raw_cpu_ptr(class_of(pool, 64)->slot);
	pool_guard_enter(slot);
	pool_free(ptr);
	pool_free_sensitive(ptr);
	pool_guard_leave(slot);
	preempt_enable();
	end_watch(test, 1);
	pool_trim(pool);
	pile_fill(&pile, pool, 64, 100, GFP_KERNEL);
	pile_free(&pile, SIZE_MAX);
	pool_free(keep);
	expect_sound(test, pool, 64);
}

static void a_sensitive_free_of_an_interior_pointer_wipes_nothing(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	u8 *ptr = memset(must_alloc(test, pool, 64), 1, 64);

	EXPECT_REPORT(test, "kunit: interior pointer", pool_free_sensitive(ptr + 8));
	KUNIT_EXPECT_TRUE(test, is_filled(ptr, 1, 64));
	pool_free(ptr);
	expect_sound(test, pool, 64);
}

/* ksize() would take such an object to own the whole compound page. */
static void no_object_starts_a_compound_page_that_it_shares(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	unsigned int i, in_compound = 0;

	for (i = 0; i < 500; i++) {
		void *ptr = must_alloc(test, pool, 1664);
		struct page *head = virt_to_head_page(ptr);

		in_compound += PageCompound(head);
		KUNIT_ASSERT_FALSE(test, PageCompound(head) && ptr == page_address(head));
	}
	KUNIT_EXPECT_EQ(test, in_compound > 0, PAGE_SIZE < SZ_32K);
}

static void a_reader_may_ask_the_size_of_what_waits_for_rcu(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct {
		struct rcu_head rcu;
	} *object = must_alloc(test, pool, 2 * PAGE_SIZE);
	size_t size;

	rcu_read_lock();
	pool_free_rcu(object, rcu);
	size = pool_usable_size(object);
	rcu_read_unlock();
	KUNIT_EXPECT_EQ(test, size, 2 * PAGE_SIZE);
}

static void a_corrupted_free_list_is_cut_off(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *keep = must_alloc(test, pool, 64), *ptr = must_alloc(test, pool, 64);
	struct pile pile = {};

	pool_free(ptr);
	pool_trim(pool);
	scribble(ptr);
	EXPECT_REPORT(test, "kunit: corrupted free list",
		      pile_fill(&pile, pool, 64, 200, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, stats_of(pool).in_use, 201 * 64);
	pile_free(&pile, SIZE_MAX);
	pool_free(keep);
	destroy_pool(test, pool);
}

static struct kunit_case plain_cases[] = {
	KUNIT_CASE(foreign_pointers_are_ignored),
	KUNIT_CASE(the_default_pool_cannot_be_destroyed_or_reset),
	KUNIT_CASE(a_second_free_is_seen_at_each_cache_depth),
	KUNIT_CASE(a_second_free_is_seen_in_bulk),
	KUNIT_CASE(a_second_free_is_seen_past_a_busy_cache),
	KUNIT_CASE(a_sensitive_free_of_an_interior_pointer_wipes_nothing),
	KUNIT_CASE(no_object_starts_a_compound_page_that_it_shares),
	KUNIT_CASE(a_reader_may_ask_the_size_of_what_waits_for_rcu),
	KUNIT_CASE(a_corrupted_free_list_is_cut_off),
	{}
};

POOL_SUITE(hardening, plain, plain_cases);

static const size_t checked_sizes[] = { 1, 24, 61, 128, 4096, 10000, 10 * PAGE_SIZE };

static void any_double_free_names_both_parties(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	void *ptr = must_alloc(test, pool, 24);
	struct pile pile = {};

	pool_free(ptr);
	pile_fill(&pile, pool, 24, 100, GFP_KERNEL);
	pile_free(&pile, SIZE_MAX);
	EXPECT_REPORT(test, "kunit: double free", pool_free(ptr));
	KUNIT_EXPECT_EQ(test, count_logged(test, "allocated by task"), 1);
	KUNIT_EXPECT_EQ(test, count_logged(test, "freed by task"), 1);
	KUNIT_EXPECT_EQ(test, count_logged(test, "at must_alloc"), 1);
	expect_sound(test, pool, 24);
}

static void interior_pointers_are_ignored(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	unsigned int i;

	for (i = 1; i < ARRAY_SIZE(checked_sizes); i++) {
		void *ptr = must_alloc(test, pool, checked_sizes[i]);

		EXPECT_REPORT(test, "kunit: interior pointer",
			      pool_free(ptr + checked_sizes[i] - 8));
		pool_free(ptr);
	}
	expect_sound(test, pool, 24);
}

static void one_byte_over_or_under_is_found_at_free(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	unsigned int i;

	for (i = 0; i < 2 * ARRAY_SIZE(checked_sizes); i++) {
		void *ptr = must_alloc(test, pool, checked_sizes[i / 2]);

		scribble(i % 2 ? ptr - 1 : ptr + pool_usable_size(ptr));
		EXPECT_REPORT(test, "kunit: redzone overwritten", pool_free(ptr));
	}
	expect_sound(test, pool, 24);
}

static void a_wrecked_record_is_not_believed(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	u8 *ptr = must_alloc(test, pool, 24);
	unsigned int i;

	for (i = 1; i <= 40; i++)
		scribble(ptr - i);
	EXPECT_REPORT(test, "kunit: redzone overwritten", pool_free(ptr));
	for (i = 1; i <= 40; i++)
		scribble(ptr - i);
	pool_free(ptr);
	expect_sound(test, pool, 24);
}

static void *write_after_free(struct kunit *test, struct pool *pool, size_t size)
{
	void *ptr = must_alloc(test, pool, size);

	pool_free(ptr);
	scribble(ptr + size - 1);
	return ptr;
}

static void a_write_after_free_is_found(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	unsigned int i, reuses = 0;
	void *ptr, *next;

	for (i = 0; i < ARRAY_SIZE(checked_sizes); i++) {
		write_after_free(test, pool, checked_sizes[i]);
		EXPECT_REPORT(test, "kunit: write after free", pool_trim(pool));
	}

	ptr = write_after_free(test, pool, 24);
	watch_log(test, "kunit: write after free");
	do {
		next = must_alloc(test, pool, 24);
		pool_free(next);
	} while (next != ptr && ++reuses < 10000);
	end_watch(test, 1);
	KUNIT_EXPECT_GT_MSG(test, reuses, 500, "reuse was not delayed");
	expect_sound(test, pool, 24);

	/* A live neighbour keeps the run from being looked at as a whole. */
	next = must_alloc(test, pool, 24);
	ptr = must_alloc(test, pool, 24);
	pool_free(ptr);
	pool_trim(pool);
	scribble(ptr);
	EXPECT_REPORT(test, "kunit: write after free", pool_trim(pool));
	pool_free(next);

	write_after_free(test, pool, 24);
	EXPECT_REPORT(test, "kunit: write after free", destroy_pool(test, pool));
}

static void a_leak_names_its_call_site(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct pile pile = {};

	pile_fill(&pile, pool, 20, 7, GFP_KERNEL);
	EXPECT_REPORT(test, "7 objects, 140 bytes, from pile_fill", destroy_pool(test, pool));
	pile_free(&pile, SIZE_MAX);
}

static void each_report_fails_the_running_test(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	u8 *ptr = must_alloc(test, pool, 24);

	watch_log(test, "a clean run");
	pool_free(ptr);
	pool_trim(pool);
	pr_notice("a clean run\n");
	end_watch(test, 1);
	KUNIT_EXPECT_FALSE(test, report_failed_test(test));

	ptr = must_alloc(test, pool, 24);
	scribble(ptr + 24);
	EXPECT_REPORT(test, "redzone overwritten", pool_free(ptr));
	KUNIT_EXPECT_TRUE(test, report_failed_test(test));
	EXPECT_REPORT(test, "double free", pool_free(ptr));
	KUNIT_EXPECT_TRUE(test, report_failed_test(test));
	EXPECT_REPORT(test, "foreign pointer", pool_free(test));
	KUNIT_EXPECT_TRUE(test, report_failed_test(test));
	ptr = must_alloc(test, pool, 24);
	EXPECT_REPORT(test, "leak: destroyed", destroy_pool(test, pool));
	KUNIT_EXPECT_TRUE(test, report_failed_test(test));
	pool_free(ptr);
}

/* The redzone of an object that is freed through RCU is checked by a worker. */
static void a_workers_report_fails_it_too(struct kunit *test)
{
	struct pool *pool = new_pool(test, 0);
	struct {
		struct rcu_head rcu;
	} *object = must_alloc(test, pool, sizeof(*object));

	scribble((u8 *)(object + 1));
	watch_log(test, "redzone overwritten");
	pool_free_rcu(object, rcu);
	pool_trim(pool);
	KUNIT_EXPECT_EQ(test, count_logged(test, "an earlier report from another task"), 1);
	end_watch(test, 1);
	KUNIT_EXPECT_TRUE(test, report_failed_test(test));
}

static struct kunit_case checking_cases[] = {
	KUNIT_CASE(any_double_free_names_both_parties),
	KUNIT_CASE(interior_pointers_are_ignored),
	KUNIT_CASE(one_byte_over_or_under_is_found_at_free),
	KUNIT_CASE(a_wrecked_record_is_not_believed),
	KUNIT_CASE(a_write_after_free_is_found),
	KUNIT_CASE(a_leak_names_its_call_site),
	KUNIT_CASE(each_report_fails_the_running_test),
	KUNIT_CASE(a_workers_report_fails_it_too),
	{}
};

POOL_SUITE(faults, checking, checking_cases);
