/* SPDX-License-Identifier: GPL-2.0 */
/* What the suites share: pools that clean up after a test, and a view of the kernel's log. */
#ifndef _POOL_KUNIT_FIXTURE_H
#define _POOL_KUNIT_FIXTURE_H

#include "../core/api/pool.h"

#include <kunit/test.h>

#include "helpers.h"

/*
 * A suite runs on plain pools, which have the production layout even under a sanitizer, on
 * pools as pool_create() makes them in this kernel, or on pools in checking mode.
 */
int init_plain(struct kunit *test);
int init_stock(struct kunit *test);
int init_checking(struct kunit *test);
void exit_test(struct kunit *test);

#define POOL_SUITE(id, mode, cases)						\
	static struct kunit_suite id##_##mode = {				\
		.name = "pool_" #id "_" #mode,					\
		.init = init_##mode,						\
		.exit = exit_test,						\
		.test_cases = cases,						\
	};									\
	kunit_test_suite(id##_##mode)

/* The test may leave objects in it. */
struct pool *new_pool(struct kunit *test, size_t limit);
void destroy_pool(struct kunit *test, struct pool *pool);

void *must_alloc(struct kunit *test, struct pool *pool, size_t size);

/* The size class, which the pool has used. */
static inline struct pool_class *class_of(struct pool *pool, size_t size)
{
	return pool_heap_class(&pool->heap, pool_class_of(size));
}

/* Runs @fn on another CPU. Skips the test if there is none. */
void on_other_cpu(struct kunit *test, long (*fn)(void *), void *arg);

void watch_log(struct kunit *test, const char *text);
unsigned int count_logged(struct kunit *test, const char *text);
void end_watch(struct kunit *test, unsigned int lines);
bool report_failed_test(struct kunit *test);

/* @code must make the kernel log @text on exactly one line. */
#define EXPECT_REPORT(test, text, code) do {	\
	watch_log(test, text);			\
	code;					\
	end_watch(test, 1);			\
} while (0)

#endif /* _POOL_KUNIT_FIXTURE_H */
