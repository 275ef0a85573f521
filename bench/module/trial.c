// SPDX-License-Identifier: GPL-2.0
/* Runs a trial for the pool and for kmalloc, and has the steps that trials share. */

#include "trial.h"

/* Three turnovers, but enough for a small pool to settle, and not minutes for a large one. */
void warm_up(struct attempt *attempt)
{
	u64 limit = attempt->trial->limit;

	traffic_run(&attempt->traffic, limit + clamp_t(u64, 2 * limit, SZ_16M, SZ_256M));
}

/* From now on, only new keys of the later sizes are read. */
void change_sizes(struct attempt *attempt)
{
	traffic_init(&attempt->traffic, attempt->lru, attempt->trial->pattern,
		     attempt->trial->later, attempt->traffic.nr_keys);
}

u64 shared_locks(struct lru *lru)
{
	struct pool_stats stats = { };

	if (lru->pool)
		pool_get_stats(lru->pool, &stats);
	return stats.shared_locks;
}

/* Records @amount / @per. The row's main figure has no @name. */
void report(struct attempt *attempt, const char *name, u64 amount, u64 per)
{
	struct result *result = attempt->result;
	u64 milli = div64_u64(amount * 1000, per ?: 1);
	enum contender who = attempt->lru->who;

	if (!name) {
		result->ran[who] = true;
		result->milli_cost[who] = milli;
	} else if (!WARN_ON(result->nr_figures == MAX_FIGURES)) {
		result->figures[result->nr_figures++] = (struct figure) { who, name, milli };
	}
}

static u32 keys_needed(const struct row *row)
{
	const struct trial *trial = row->trial;
	u32 keys = traffic_keys(trial->pattern, trial->sizes, trial->limit) * cpus_needed(row);

	if (trial->later.least)
		keys += traffic_keys(trial->pattern, trial->later, trial->limit);
	return keys + row->count;
}

static int run_attempts(const struct row *row, const struct plan *plan, struct result *result)
{
	const struct trial *trial = row->trial;
	struct attempt attempt = { .row = row, .plan = plan, .trial = trial, .result = result };
	enum contender who, last = trial->pool_only ? BY_POOL : BY_KMALLOC;
	int err = 0;

	for (who = BY_POOL; who <= last && !err; who++) {
		attempt.lru = lru_create(who, trial->limit, trial->flags, keys_needed(row));
		if (!attempt.lru)
			return -ENOMEM;
		if (trial->limit)
			traffic_init(&attempt.traffic, attempt.lru, trial->pattern, trial->sizes,
				     0);
		err = trial->run(&attempt);
		lru_destroy(attempt.lru);
	}
	return err;
}

int run_trial(const struct row *row, const struct plan *plan, struct result *result)
{
	int err;

	if (cpus_needed(row) > 1)
		return run_attempts(row, plan, result);
	err = busy_clock_start();
	if (err)
		return err;
	err = run_attempts(row, plan, result);
	busy_clock_stop();
	return err;
}
