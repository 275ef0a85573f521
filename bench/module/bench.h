/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A row is a workload with its sizes and counts. Contenders race on it: each
 * runs the same loop, compiled for it alone, on a heap of its own.
 */
#ifndef BENCH_H
#define BENCH_H

#include <linux/cache.h>
#include <linux/timekeeping.h>
#include <linux/types.h>

/* Every contender and run gets the same random numbers. */
#define SEED 1

enum contender {
	BY_POOL,
	BY_KMALLOC,
	BY_NAMED,	/* a named cache for each size, all in one pool */
	BY_CACHE,	/* a dedicated kmem_cache for each size */
	BY_SHEAVES,	/* the same, with a raised sheaf_capacity */
	BY_FLOOR,	/* no allocator: what the loop itself costs */
	NR_CONTENDERS
};

static __always_inline bool uses_pool(enum contender who)
{
	return who == BY_POOL || who == BY_NAMED;
}

enum context {
	IN_TASK,
	IN_SOFTIRQ,
	ON_TWO_CPUS,
	ON_ALL_CPUS,
};

struct job;

struct workload {
	unsigned int entrants;	/* a bit for each contender that takes part */
	void (*loop[NR_CONTENDERS])(struct job *job);
};

/* Churn: replace the object in @slot. */
struct step {
	u32 slot;
	u16 old_size, new_size;
};

/* One line of a trace, as bench/replay.py writes it. A free carries its object's size. */
struct event {
	u32 slot;
	s32 size;	/* negative: free */
};

/* What a loop is to do, worked out before the clock starts. */
struct plan {
	unsigned int nr_slots;
	unsigned int length;	/* of steps or events */
	struct step *steps;
	struct event *events;
	u32 *order;		/* a shuffle of the slots */
	u16 *sizes;		/* of each slot, before and after the steps */
};

struct row {
	const char *name;
	const struct workload *workload;
	unsigned int size;	/* bytes; the least, if max_size is set */
	unsigned int count;	/* objects live at once */
	unsigned int max_size;
	unsigned int heaps;	/* pools or caches in use at once; 0 means 1 */
	enum context context;
	int (*make_plan)(struct plan *plan, const struct row *row);
	bool replays;		/* the plan comes from a trace file */
	bool untimed;		/* the cost is memory or failures: one run, on a new heap */
	bool accounted;		/* the pools have POOL_ACCOUNT */
	bool node_full;		/* the first CPU's node has no free page meanwhile */
	bool counts_locks;	/* as every row does that runs on several CPUs at once */
	bool (*possible)(void);	/* on this machine; NULL: on any */
	const struct trial *trial;	/* runs in place of the race */
};

#define RING_SIZE 1024

/* Carries objects from one CPU to another. */
struct ring {
	unsigned int head ____cacheline_aligned;
	unsigned int tail ____cacheline_aligned;
	void *objects[RING_SIZE] ____cacheline_aligned;
};

/* One contender's run of a loop on one CPU. The loop sets the last three fields. */
struct job {
	const struct row *row;
	const struct plan *plan;
	enum contender who;
	struct heap **heaps;
	void **slots;
	struct ring *ring;
	struct traffic *traffic;
	unsigned int nth_cpu;
	unsigned int repeats;

	u64 cost;		/* nanoseconds, unless the row is untimed */
	u64 ops;
	bool failed;
};

#define MAX_FIGURES 16

/* What a row measures beside its cost. */
struct figure {
	enum contender who;
	const char *name;
	u64 milli;
};

struct result {
	bool ran[NR_CONTENDERS];
	u64 milli_cost[NR_CONTENDERS];	/* the median, per operation, in thousandths */
	u64 spread;	/* the widest interquartile range, in percent of its median */
	unsigned int nr_figures;
	struct figure figures[MAX_FIGURES];
};

/* Each table ends with a row that has no name. */
extern const struct row pattern_rows[], call_rows[], lifetime_rows[], latency_rows[],
			handoff_rows[], memory_rows[], steady_rows[], survive_rows[], worst_rows[],
			turn_rows[], node_rows[], nmi_rows[];

int race(const struct row *row, const struct plan *plan, struct result *result);
int run_trial(const struct row *row, const struct plan *plan, struct result *result);

unsigned int cpus_needed(const struct row *row);
int run_jobs(struct job *jobs, unsigned int nr_jobs, u64 *elapsed);

bool in_a_cgroup(void);

bool may_fill_node(void);
void fill_node(struct list_head *pages);
void unfill_node(struct list_head *pages);

int plan_churn(struct plan *plan, const struct row *row);
int plan_shuffle(struct plan *plan, const struct row *row);
int plan_replay(struct plan *plan, const char *path);
void plan_release(struct plan *plan);

static inline void start_clock(struct job *job)
{
	job->cost -= ktime_get_ns();
}

static inline void stop_clock(struct job *job, u64 ops)
{
	job->cost += ktime_get_ns();
	job->ops += ops;
}

#endif /* BENCH_H */
