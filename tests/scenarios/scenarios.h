/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's side of the scenario tests. Each step is a file in debugfs, under
 * "scenarios": writing a number runs the step in the writer's task, with that argument.
 * The write fails once any check has. The scripts in tests/guest put steps together.
 */
#ifndef POOL_SCENARIOS_H
#define POOL_SCENARIOS_H

/* The prefix makes scripts/guest show the line. */
#define pr_fmt(fmt) "guest| " fmt

#include <linux/printk.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <pool_alloc.h>

#define GFP_QUIET (GFP_KERNEL | __GFP_NOWARN)

struct step {
	const char *name;
	void (*run)(unsigned long argument);
};

#define STEP(function) { #function, function }

/* Each ends with an empty entry. */
extern const struct step cache_steps[], callback_steps[], client_steps[], fault_steps[],
	latency_steps[], lifetime_steps[], limit_steps[], numa_steps[], pipeline_steps[];

/* What must not outlive the module. */
void cache_exit(void);
void client_exit(void);
void latency_exit(void);

/* Both return @ok. check() logs either outcome, require() only a failure. */
__printf(2, 3) bool check(bool ok, const char *format, ...);
#define require(ok, ...) (likely(ok) || check(false, __VA_ARGS__))

/* Binds the task to @cpu until the step ends. */
void move_to(unsigned int cpu);

struct pool *create_pool(const char *name, size_t limit);
struct pool_stats stats_of(struct pool *pool);

/* Objects chained through their first word, so that millions cost nothing to track. */
struct herd {
	void **newest;
	unsigned long count;
};

static inline void herd_add(struct herd *herd, void **object)
{
	*object = herd->newest;
	herd->newest = object;
	herd->count++;
}

unsigned long herd_grow(struct herd *herd, struct pool *pool, size_t size, unsigned long n,
			gfp_t gfp);
unsigned long herd_shrink(struct herd *herd, unsigned long n);
void herd_thin(struct herd *herd, unsigned long survivors);

static inline unsigned long herd_fill_to_limit(struct herd *herd, struct pool *pool, size_t size)
{
	return herd_grow(herd, pool, size, ULONG_MAX, GFP_QUIET);
}

static inline void herd_free(struct herd *herd)
{
	herd_shrink(herd, herd->count);
}

#endif /* POOL_SCENARIOS_H */
