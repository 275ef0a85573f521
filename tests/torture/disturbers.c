// SPDX-License-Identifier: GPL-2.0
/* Threads that pull the ground from under the actors. The guest script moves a limit too. */
#include "torture.h"

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/kthread.h>

#include "../shrink.h"

struct disturber {
	const char *name;
	bool (*disturb)(struct actor *actor);	/* false: it achieved nothing */
	enum role role;
	unsigned int max_pause_ms;
	struct actor *actor;
	struct task_struct *task;
};

static struct cpumask unplugged_cpus;
static struct file *drop_caches;

static struct stage *random_stage(struct actor *actor)
{
	return &stages[random_below(actor, NR_STAGES)];
}

static bool trim(struct actor *actor)
{
	return pool_trim(random_stage(actor)->pool);
}

static bool watch_limits(struct actor *actor)
{
	struct pool_stats stats;

	stage_get_stats(random_stage(actor), &stats);
	return true;
}

static bool steer(struct actor *actor)
{
	struct stage *stage = stages;
	struct pool_stats stats;
	size_t limit, soft_limit;
	int err;

	while (!stage->is_steered)
		stage++;
	limit = stage->ceiling >> random_below(actor, 5);
	soft_limit = one_in(actor, 3) ? 0 : 1 + random_below(actor, limit);
	err = pool_set_limits(stage->pool, limit, soft_limit);
	stage_get_stats(stage, &stats);
	return require(!err && stats.limit == limit && stats.soft_limit == soft_limit,
		       "limits of %zu and %zu gave error %d, and read as %zu and %zu",
		       limit, soft_limit, err, stats.limit, stats.soft_limit);
}

static bool swap_callbacks(struct actor *actor)
{
	struct stage *stage = random_stage(actor);
	struct callback *callback = &stage->callbacks[random_below(actor, NR_CALLBACKS)];

	if (one_in(actor, 3))
		callback_unregister(callback);
	else
		callback_register(callback);
	return true;
}

/* A pool that lives for a moment, while shrinkers and hotplug walk the list of pools. */
static bool flicker(struct actor *actor)
{
	struct pool *pool = pool_create("torture-brief", NULL);

	if (!require(pool, "pool_create failed"))
		return false;
	pool_free(pool_alloc(pool, 1 + random_below(actor, SZ_8K), GFP_KERNEL));
	pool_free_nolock(pool_alloc_nolock(pool, 1 + random_below(actor, 128)));
	pool_destroy(pool);
	return true;
}

static bool shuffle(struct actor *actor)
{
	operations_refocus(actor);
	contexts_migrate_one(actor);
	return true;
}

static bool shrink(struct actor *actor)
{
	int err = run_shrinkers_with(drop_caches);

	return require(!err, "cannot run the shrinkers: error %d", err);
}

static bool hotplug(struct actor *actor)
{
	unsigned int cpu = 1 + random_below(actor, nr_cpu_ids - 1);

	if (cpumask_test_cpu(cpu, &unplugged_cpus)) {
		if (add_cpu(cpu))
			return false;
		cpumask_clear_cpu(cpu, &unplugged_cpus);
		return true;
	}
	/* Keep most CPUs in the fight. */
	if (!cpumask_empty(&unplugged_cpus) && !one_in(actor, 8))
		return false;
	if (!cpu_online(cpu) || remove_cpu(cpu))
		return false;
	cpumask_set_cpu(cpu, &unplugged_cpus);
	return true;
}

static struct disturber disturbers[] = {
	{ "trim", trim, ROLE_MEDDLER, 40 },
	{ "stats", watch_limits, ROLE_MEDDLER, 10 },
	{ "limits", steer, ROLE_MEDDLER, 100 },
	{ "callbacks", swap_callbacks, ROLE_MEDDLER, 20 },
	{ "brief-cache", cache_flicker, ROLE_MEDDLER, 100 },
	{ "shuffle", shuffle, ROLE_SYSTEM, 20 },
	{ "flicker", flicker, ROLE_SYSTEM, 100 },
	{ "shrink", shrink, ROLE_SYSTEM, 200 },
	{ "hotplug", hotplug, ROLE_SYSTEM, 300 },
};

static int disturber_thread(void *data)
{
	struct disturber *disturber = data;
	struct actor *actor = disturber->actor;
	unsigned int pause_ms;

	while (!kthread_should_stop()) {
		pause_ms = 0;
		if (actor_enter(actor)) {
			actor->steps += disturber->disturb(actor);
			pause_ms = random_below(actor, disturber->max_pause_ms);
			actor_leave(actor);
		}
		schedule_timeout_interruptible(1 + msecs_to_jiffies(pause_ms));
	}
	return 0;
}

int disturbers_start(void)
{
	bool can_unplug = IS_ENABLED(CONFIG_HOTPLUG_CPU) && num_online_cpus() > 1;
	struct disturber *disturber;
	struct task_struct *task;

	drop_caches = open_drop_caches();
	if (!require(!IS_ERR(drop_caches), "cannot open drop_caches: is /proc mounted?"))
		return PTR_ERR(drop_caches);

	for (disturber = disturbers; disturber < disturbers + ARRAY_SIZE(disturbers); disturber++) {
		if (disturber->disturb == hotplug && !can_unplug)
			continue;
		disturber->actor = actor_create(disturber->role, disturber->name, 0);
		if (!disturber->actor)
			return -ENOMEM;
		task = kthread_run(disturber_thread, disturber, "torture_%s", disturber->name);
		if (IS_ERR(task))
			return PTR_ERR(task);
		disturber->task = task;
	}
	return 0;
}

void disturbers_stop(void)
{
	struct disturber *disturber;
	unsigned int cpu;

	for (disturber = disturbers; disturber < disturbers + ARRAY_SIZE(disturbers); disturber++) {
		if (!disturber->task)
			continue;
		kthread_stop(disturber->task);
		note("%-15s %10llu", disturber->name, disturber->actor->steps);
	}
	for_each_cpu(cpu, &unplugged_cpus)
		add_cpu(cpu);
	if (!IS_ERR_OR_NULL(drop_caches))
		filp_close(drop_caches, NULL);
}
