// SPDX-License-Identifier: GPL-2.0
/* Reads commands, and runs them. The file is in /proc because a guest may have no debugfs. */
#include "driver.h"

#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/uaccess.h>

atomic_t check_failures;

static unsigned long result;
module_param(result, ulong, 0444);
MODULE_PARM_DESC(result, "What the last command measured, summed over its slots");

static struct proc_dir_entry *command_file;

/* Binds the task to @cpu until the command ends. */
void move_to(unsigned int cpu)
{
	if (set_cpus_allowed_ptr(current, cpumask_of(cpu)))
		check_fail("this command needs CPU %u", cpu);
}

struct pool *create_pool(const char *name, size_t limit, unsigned int flags)
{
	struct pool_config config = { .limit = limit, .flags = flags };
	struct pool *pool = pool_create(name, &config);

	return require(pool, "creating the pool %s", name) ? pool : NULL;
}

/* The cache ends with its pool. */
struct pool_cache *create_cache(struct pool *pool, size_t size)
{
	struct pool_cache *cache = pool_cache_create(pool, "thing", size, 0);

	return require(cache, "creating a cache of %zu bytes", size) ? cache : NULL;
}

static const struct verb *find_verb(const char *name)
{
	static const struct verb *const topics[] = {
		subject_verbs, slot_verbs, cache_verbs, callback_verbs, fault_verbs, fortify_verbs,
		latency_verbs, lifetime_verbs, limit_verbs, nolock_verbs, numa_verbs,
		pipeline_verbs, tenant_verbs, trickle_verbs, headroom_verbs, survival_verbs,
		named_verbs,
#ifdef CONFIG_NET
		page_verbs,
#endif
	};
	const struct verb *verb;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(topics); i++) {
		for (verb = topics[i]; verb->name; verb++) {
			if (!strcmp(verb->name, name))
				return verb;
		}
	}
	return NULL;
}

/* Not sscanf(), which takes some bytes of UTF-8 for white space. */
static const char *next_word(char **line)
{
	return strsep(line, " ") ?: "0";
}

static long run_scenario(const struct verb *verb, unsigned long a)
{
	cpumask_var_t affinity;

	if (!alloc_cpumask_var(&affinity, GFP_KERNEL))
		return -ENOMEM;
	cpumask_copy(affinity, &current->cpus_mask);
	verb->scenario(a);
	set_cpus_allowed_ptr(current, affinity);
	free_cpumask_var(affinity);
	return 0;
}

static long run_command(char *line)
{
	const char *name, *text = NULL;
	unsigned long number = 0;
	const struct verb *verb;
	struct subject *subject;
	long a, b;

	if (*line == '@' && kstrtoul(next_word(&line) + 1, 10, &number))
		return -EINVAL;
	subject = subject_find(number);
	name = next_word(&line);
	verb = find_verb(name);
	/* A misspelt command must not pass for one that was refused. */
	if (!require(subject && (verb || !strcmp(name, "create") || !strcmp(name, "cache")),
		     "no such command: %s", name))
		return -EINVAL;
	if (!verb || verb->on_slot)
		text = next_word(&line);
	if (!require(!kstrtol(next_word(&line), 0, &a) && !kstrtol(next_word(&line), 0, &b) &&
		     !line, "bad arguments for %s", name))
		return -EINVAL;

	if (!strcmp(name, "cache"))
		return subject_add_cache(subject, text, a, b);
	if (!verb)
		return subject_create(subject, text, a, b);
	if (verb->on_slot)
		return slots_run(subject, verb, text, a, b);
	if (verb->on_subject)
		return subject_run(subject, verb, a, b);
	return run_scenario(verb, a);
}

static ssize_t write_command(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	char line[160] = "";
	long value;

	if (size >= sizeof(line))
		return -EINVAL;
	if (copy_from_user(line, from, size))
		return -EFAULT;
	*strchrnul(line, '\n') = '\0';
	value = run_command(line);
	if (value < 0)
		return value;
	WRITE_ONCE(result, value);
	return checks_failed() ? -EIO : size;
}

static int __init pool_driver_init(void)
{
	static const struct proc_ops ops = { .proc_write = write_command };

	subjects_init();
	command_file = proc_create(KBUILD_MODNAME, 0200, NULL, &ops);
	return command_file ? 0 : -ENOMEM;
}
module_init(pool_driver_init);

static void __exit pool_driver_exit(void)
{
	proc_remove(command_file);
	latency_exit();
	trickle_exit();
	tenants_exit();
	cache_exit();
	survival_exit();
	subjects_exit();
	slots_exit();
}
module_exit(pool_driver_exit);

MODULE_DESCRIPTION("Uses and misuses pools on a script's command");
MODULE_LICENSE("GPL");
