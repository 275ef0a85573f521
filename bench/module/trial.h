/* SPDX-License-Identifier: GPL-2.0 */
/* A row at the limit is a trial: one long run for each contender, which yields several figures. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include <linux/sizes.h>

#include "traffic.h"

#define ONE_SIZE(size)	{ size, size }
#define MIXED_SIZES	{ 40, 1440 }

struct attempt;

struct trial {
	int (*run)(struct attempt *attempt);
	size_t limit;
	enum pattern pattern;
	struct sizes sizes;
	unsigned int flags;	/* LRU_* */
	struct sizes later;	/* the sizes that come after the warm-up, if they change */
	gfp_t gfp;		/* of single calls */
	bool pool_only;
};

/* The fields of a row, from those of a trial. */
#define TRIAL(name, ...) name, .trial = &(const struct trial) { __VA_ARGS__ }

/* One contender's go at a trial. Its cache is new. */
struct attempt {
	const struct row *row;
	const struct plan *plan;
	const struct trial *trial;
	struct lru *lru;
	struct traffic traffic;
	struct result *result;
};

void warm_up(struct attempt *attempt);
void change_sizes(struct attempt *attempt);
u64 shared_locks(struct lru *lru);
void report(struct attempt *attempt, const char *name, u64 amount, u64 per);

int busy_clock_start(void);
void busy_clock_stop(void);
u64 busy_ns(void);

#endif /* BENCH_TRIAL_H */
