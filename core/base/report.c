// SPDX-License-Identifier: GPL-2.0
/*
 * Reports of misuse. Each is a kernel warning, after a line that names the pool and the fault.
 * It also fails the KUnit test that caused it.
 */

#include "base.h"
#include "kunit.h"

/* @base is NULL if the fault is in no pool. Safe in any context. */
void pool_report(struct pool_base *base, const char *fault, const char *format, ...)
{
	struct va_format details = { .fmt = format };
	va_list args;

	va_start(args, format);
	details.va = &args;
	pr_err("%s%s%s: %pV\n", base ? base->name : "", base ? ": " : "", fault, &details);
	va_end(args);
	WARN_ON(true);
	if (!pool_kunit_fail() && base)
		WRITE_ONCE(base->untested_report, true);
}

/* A worker or an interrupt knows no test, so its report fails the next that waits for the pool. */
void pool_report_to_test(struct pool_base *base)
{
	if (READ_ONCE(base->untested_report) && pool_kunit_fail()) {
		WRITE_ONCE(base->untested_report, false);
		pr_err("%s: the test fails for an earlier report from another task\n", base->name);
	}
}

/* Reports each flag of @refused, once for each pool. */
void pool_report_flags(struct pool_base *base, gfp_t refused)
{
	static const struct {
		gfp_t flag;
		const char *why;
	} reasons[] = {
		{ __GFP_DMA, "__GFP_DMA: a pool has no choice of zone" },
		{ __GFP_DMA32, "__GFP_DMA32: a pool has no choice of zone" },
		{ __GFP_HIGHMEM, "__GFP_HIGHMEM: a pool has no choice of zone" },
		{ __GFP_MOVABLE, "__GFP_MOVABLE: a pool's objects cannot move" },
		{ __GFP_COMP, "__GFP_COMP: a pool chooses the layout of its pages" },
		{ __GFP_ACCOUNT, "__GFP_ACCOUNT: the pool was not created with POOL_ACCOUNT" },
		{ __GFP_NOFAIL, "__GFP_NOFAIL: the mask does not allow sleeping" },
	};
	unsigned int fresh = (__force unsigned int)refused, i;

	fresh &= ~atomic_fetch_or(fresh, &base->warned_flags);
	for (i = 0; i < ARRAY_SIZE(reasons); i++) {
		if (fresh & (__force unsigned int)reasons[i].flag)
			pool_report(base, "refused", "%s", reasons[i].why);
	}
}
