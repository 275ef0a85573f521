/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Assertions for test modules, on kernels that have no KUnit. They work in any context,
 * and log what "check" and "fail" print in a guest's script.
 */
#ifndef POOL_TESTS_CHECK_H
#define POOL_TESTS_CHECK_H

#include <linux/atomic.h>
#include <linux/printk.h>

/* What goes wrong after the first few faults is noise. */
#define CHECK_FAILURES_SHOWN 8

/* Each module defines this once. */
extern atomic_t check_failures;

/* A diagnostic. The prefix makes scripts/guest show the line. */
#define note(format, ...) pr_info("guest| " format "\n", ##__VA_ARGS__)

static inline bool checks_failed(void)
{
	return atomic_read(&check_failures);
}

/* Logs either outcome, and returns @ok. */
static inline __printf(2, 3) bool check(bool ok, const char *format, ...)
{
	struct va_format message = { .fmt = format };
	va_list args;

	if (!ok && atomic_inc_return(&check_failures) > CHECK_FAILURES_SHOWN)
		return false;
	va_start(args, format);
	message.va = &args;
	note("%s: %pV", ok ? "ok" : "FAIL", &message);
	va_end(args);
	return ok;
}

#define check_fail(...) check(false, __VA_ARGS__)

/* These log only a failure, for what is tested very often. They too return @ok. */
#define require(ok, ...) (likely(ok) || (check_fail(__VA_ARGS__), false))
#define require_true(ok) require(ok, "%s, line %d: %s", __func__, __LINE__, #ok)

#endif /* POOL_TESTS_CHECK_H */
