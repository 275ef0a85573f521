/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc/self/fail-nth does, around a single call. */
#ifndef POOL_DRIVER_FAIL_NTH_H
#define POOL_DRIVER_FAIL_NTH_H

#include <linux/sched.h>

#ifdef CONFIG_FAULT_INJECTION
static inline void fail_nth_arm(unsigned int nth)
{
	WRITE_ONCE(current->fail_nth, nth);
}

/* Returns whether an allocation was failed. */
static inline bool fail_nth_disarm(void)
{
	return !xchg(&current->fail_nth, 0);
}
#else
static inline void fail_nth_arm(unsigned int nth) { }
static inline bool fail_nth_disarm(void) { return false; }
#endif

#endif /* POOL_DRIVER_FAIL_NTH_H */
