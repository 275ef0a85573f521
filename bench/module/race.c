// SPDX-License-Identifier: GPL-2.0
/* Races the contenders on one row: in turns, round after round, keeping the medians. */

#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/sort.h>

#include "heap.h"

#define MAX_ROUNDS	101U
#define MAX_REPEATS	(UINT_MAX / 16)
#define MAX_HEAPS	100

/* A sample this many times longer than it must be hardly feels a cold start. */
#define LONG_SAMPLE	100

static unsigned int rounds = 41;
module_param(rounds, uint, 0644);
MODULE_PARM_DESC(rounds, "Samples of each contender, from 1 to 101");

static unsigned int sample_us = 250;
module_param(sample_us, uint, 0644);
MODULE_PARM_DESC(sample_us, "A loop is repeated until a sample takes this long");

static unsigned int row_ms = 1000;
module_param(row_ms, uint, 0644);
MODULE_PARM_DESC(row_ms, "After this long a row stops early, at an odd number of rounds");

struct lane {
	struct heap *heaps[MAX_HEAPS];
	unsigned int repeats;	/* 0: the contender sits out */
	u64 elapsed;		/* of the last run, with what it did off the clock */
	u64 ops, locks;		/* the counts start after the warm-up */
	u64 samples[MAX_ROUNDS];
};

struct track {
	const struct row *row;
	const struct plan *plan;
	struct lane lanes[NR_CONTENDERS];
	struct ring ring;
	unsigned int nr_jobs;
	struct job jobs[];
};

static int open_lane(struct track *track, enum contender who)
{
	struct lane *lane = &track->lanes[who];
	unsigned int i;

	if (!(track->row->workload->entrants & BIT(who)))
		return 0;
	for (i = 0; i < clamp_val(track->row->heaps, 1, MAX_HEAPS); i++) {
		lane->heaps[i] = heap_create(who, track->row, track->plan);
		if (IS_ERR(lane->heaps[i]))
			return PTR_ERR(lane->heaps[i]) == -E2BIG ? 0 : PTR_ERR(lane->heaps[i]);
	}
	lane->repeats = 1;
	return 0;
}

static int open_track(struct track *track)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < track->nr_jobs; i++) {
		track->jobs[i].slots = kvcalloc(track->plan->nr_slots, sizeof(void *), GFP_KERNEL);
		if (!track->jobs[i].slots)
			return -ENOMEM;
	}
	for (i = 0; i < NR_CONTENDERS && !err; i++)
		err = open_lane(track, i);
	return err;
}

static void close_track(struct track *track)
{
	unsigned int who, i;

	for (who = 0; who < NR_CONTENDERS; who++)
		for (i = 0; i < MAX_HEAPS; i++)
			heap_destroy(track->lanes[who].heaps[i]);
	for (i = 0; i < track->nr_jobs; i++)
		kvfree(track->jobs[i].slots);
	kvfree(track);
}

static int run_once(struct track *track, enum contender who, unsigned int repeats, u64 *milli_cost)
{
	u64 cost = 0, ops = 0;
	unsigned int i;
	int err;

	for (i = 0; i < track->nr_jobs; i++) {
		track->jobs[i] = (struct job) {
			.row = track->row,
			.plan = track->plan,
			.who = who,
			.heaps = track->lanes[who].heaps,
			.slots = track->jobs[i].slots,
			.ring = &track->ring,
			.nth_cpu = i,
			.repeats = repeats,
		};
	}
	err = run_jobs(track->jobs, track->nr_jobs, &track->lanes[who].elapsed);
	if (err)
		return err;
	for (i = 0; i < track->nr_jobs; i++) {
		if (track->jobs[i].failed)
			return -ENOMEM;
		cost += track->jobs[i].cost;
		ops += track->jobs[i].ops;
	}
	track->lanes[who].ops += ops;
	*milli_cost = div64_u64(cost * 1000, ops);
	return 0;
}

static int sample(struct track *track, enum contender who, unsigned int round)
{
	u64 enough = (u64)sample_us * NSEC_PER_USEC;
	struct lane *lane = &track->lanes[who];
	u64 *cost = &lane->samples[round];
	int err = 0;

	if (track->row->untimed)
		return run_once(track, who, 1, cost);

	/* The others have just pushed this contender out of the CPU's caches. */
	if (lane->elapsed < LONG_SAMPLE * enough)
		err = run_once(track, who, 1, cost);

	/* A run that was too short to time well is taken again, longer. */
	while (!err) {
		err = signal_pending(current) ? -EINTR : run_once(track, who, lane->repeats, cost);
		if (lane->elapsed >= enough || lane->repeats > MAX_REPEATS)
			break;
		lane->repeats *= lane->elapsed * 16 < enough ? 16 : 2;
	}
	return err;
}

static int run_round(struct track *track, unsigned int round)
{
	enum contender who;
	int err = 0;

	for (who = 0; who < NR_CONTENDERS && !err; who++)
		if (track->lanes[who].repeats)
			err = sample(track, who, round);
	return err;
}

static u64 locks_so_far(const struct lane *lane)
{
	struct pool_stats stats = { };

	if (lane->repeats && lane->heaps[0]->pool)
		pool_get_stats(lane->heaps[0]->pool, &stats);
	return stats.shared_locks;
}

/* Returns the number of rounds, or an error. */
static int run_rounds(struct track *track)
{
	unsigned int round, most = clamp(rounds, 1U, MAX_ROUNDS);
	struct lane *lane;
	u64 deadline;
	int err;

	/* A timed row overwrites this round, which warms it up. */
	err = run_round(track, 0);
	if (track->row->untimed)
		return err ?: 1;
	for (lane = track->lanes; lane < track->lanes + NR_CONTENDERS; lane++) {
		lane->ops = 0;
		lane->locks = locks_so_far(lane);
	}

	deadline = ktime_get_ns() + (u64)row_ms * NSEC_PER_MSEC;
	for (round = 0; round < most && !err; round++) {
		if (round % 2 && ktime_get_ns() > deadline)
			break;
		err = run_round(track, round);
	}
	return err ?: round;
}

static int compare_samples(const void *a, const void *b)
{
	u64 left = *(const u64 *)a, right = *(const u64 *)b;

	return (left > right) - (left < right);
}

static void record(struct track *track, unsigned int nr_rounds, struct result *result)
{
	bool counts_locks = track->row->counts_locks || track->nr_jobs > 1;
	enum contender who;

	for (who = 0; who < NR_CONTENDERS; who++) {
		struct lane *lane = &track->lanes[who];
		u64 median, range;

		sort(lane->samples, nr_rounds, sizeof(u64), compare_samples, NULL);
		median = lane->samples[nr_rounds / 2];
		range = lane->samples[nr_rounds * 3 / 4] - lane->samples[nr_rounds / 4];
		result->ran[who] = lane->repeats;
		result->milli_cost[who] = median;
		if (median && who <= BY_CACHE)
			result->spread = max(result->spread, div64_u64(100 * range, median));
		if (counts_locks && uses_pool(who) && lane->ops) {
			u64 locks = locks_so_far(lane) - lane->locks;

			result->figures[result->nr_figures++] = (struct figure) {
				who, "locks", div64_u64(locks * 100 * 1000, lane->ops)
			};
		}
	}
}

int race(const struct row *row, const struct plan *plan, struct result *result)
{
	unsigned int nr_jobs = cpus_needed(row);
	struct track *track;
	int ret;

	track = kvzalloc(struct_size(track, jobs, nr_jobs), GFP_KERNEL);
	if (!track)
		return -ENOMEM;
	track->row = row;
	track->plan = plan;
	track->nr_jobs = nr_jobs;

	ret = open_track(track) ?: run_rounds(track);
	if (ret > 0)
		record(track, ret, result);
	close_track(track);
	return min(ret, 0);
}
