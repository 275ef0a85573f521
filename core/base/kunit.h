/* SPDX-License-Identifier: GPL-2.0 */
/* The KUnit test that this task runs, in a kernel that has KUnit. */
#ifndef _POOL_KUNIT_H
#define _POOL_KUNIT_H

#include <linux/sched.h>

#if IS_ENABLED(CONFIG_KUNIT)
#include <kunit/test.h>

/* Returns false if there is none. kunit_fail_current_test() would allocate, and may sleep. */
static inline bool pool_kunit_fail(void)
{
	if (current->kunit_test)
		kunit_set_failure(current->kunit_test);
	return current->kunit_test;
}
#else
static inline bool pool_kunit_fail(void)
{
	return false;
}
#endif

#endif /* _POOL_KUNIT_H */
