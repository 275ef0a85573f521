// SPDX-License-Identifier: GPL-2.0
/* Puts the steps in debugfs, and keeps the verdict. */
#include "scenarios.h"

#include <linux/debugfs.h>
#include <linux/module.h>

static struct dentry *directory;
static bool failed;

bool check(bool ok, const char *format, ...)
{
	struct va_format message = { .fmt = format };
	va_list args;

	va_start(args, format);
	message.va = &args;
	pr_info("%s: %pV\n", ok ? "ok" : "FAIL", &message);
	va_end(args);
	if (!ok)
		WRITE_ONCE(failed, true);
	return ok;
}

void move_to(unsigned int cpu)
{
	if (set_cpus_allowed_ptr(current, cpumask_of(cpu)))
		check(false, "this step needs CPU %u", cpu);
}

struct pool *create_pool(const char *name, size_t limit)
{
	struct pool *pool = pool_create(name, &(struct pool_config){ .limit = limit });

	return require(pool, "creating the pool %s", name) ? pool : NULL;
}

struct pool_stats stats_of(struct pool *pool)
{
	struct pool_stats stats;

	pool_get_stats(pool, &stats);
	return stats;
}

static int run_step(void *data, u64 argument)
{
	const struct step *step = data;
	cpumask_var_t affinity;

	if (!alloc_cpumask_var(&affinity, GFP_KERNEL))
		return -ENOMEM;
	cpumask_copy(affinity, &current->cpus_mask);
	step->run(argument);
	set_cpus_allowed_ptr(current, affinity);
	free_cpumask_var(affinity);
	return READ_ONCE(failed) ? -EIO : 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(step_fops, NULL, run_step, "%llu\n");

static int __init scenarios_init(void)
{
	static const struct step *const topics[] = {
		cache_steps, callback_steps, client_steps, fault_steps, latency_steps,
		lifetime_steps, limit_steps, numa_steps, pipeline_steps,
	};
	const struct step *step;
	unsigned int i;

	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	for (i = 0; i < ARRAY_SIZE(topics); i++) {
		for (step = topics[i]; step->name; step++)
			debugfs_create_file_unsafe(step->name, 0200, directory, (void *)step,
						   &step_fops);
	}
	return 0;
}
module_init(scenarios_init);

static void __exit scenarios_exit(void)
{
	debugfs_remove(directory);
	latency_exit();
	cache_exit();
	client_exit();
}
module_exit(scenarios_exit);

MODULE_DESCRIPTION("Scenario tests for pool_alloc");
MODULE_LICENSE("GPL");
