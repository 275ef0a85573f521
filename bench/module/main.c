// SPDX-License-Identifier: GPL-2.0
/*
 * The benchmark's files, in debugfs under pool_bench/:
 *
 *   rows    the rows that this machine can run; one that replays a trace ends in "*"
 *   run     write "ROW", or "ROW FILE" for a trace
 *   result  "contender=cost ..." of the last run, per operation, and any "contender_figure=value"
 */

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "bench.h"

static const struct row *const tables[] = {
	pattern_rows, call_rows, lifetime_rows, latency_rows, handoff_rows, memory_rows,
	steady_rows, survive_rows, worst_rows, turn_rows, node_rows, nmi_rows,
};

/* Not by default: one of these rows takes all of the machine's memory. */
static bool at_limit;
module_param(at_limit, bool, 0444);
MODULE_PARM_DESC(at_limit, "Offer the rows of a cache at its limit too");

static const char *const contender_names[NR_CONTENDERS] = {
	[BY_POOL] = "pool",
	[BY_KMALLOC] = "kmalloc",
	[BY_NAMED] = "named",
	[BY_CACHE] = "cache",
	[BY_SHEAVES] = "sheaves",
	[BY_FLOOR] = "floor",
};

static struct dentry *folder;
static DEFINE_MUTEX(run_lock);
static struct result last_result;

static bool runnable(const struct row *row)
{
	/* A trial's clock cannot follow work to another CPU. */
	if (row->trial)
		return at_limit && cpus_needed(row) == num_online_cpus();
	return cpus_needed(row) <= num_online_cpus() && (!row->possible || row->possible());
}

/* Returns NULL after the last. */
static const struct row *nth_runnable_row(unsigned int n)
{
	const struct row *row;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(tables); i++)
		for (row = tables[i]; row->name; row++)
			if (runnable(row) && !n--)
				return row;
	return NULL;
}

static int rows_show(struct seq_file *file, void *unused)
{
	const struct row *row;
	unsigned int n = 0;

	while ((row = nth_runnable_row(n++)))
		seq_printf(file, "%s\n", row->name);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(rows);

static void show_figure(struct seq_file *file, const struct figure *figure)
{
	u32 thousandths;
	u64 whole = div_u64_rem(figure->milli, 1000, &thousandths);

	seq_puts(file, contender_names[figure->who]);
	if (figure->name)
		seq_printf(file, "_%s", figure->name);
	seq_printf(file, "=%llu.%03u ", whole, thousandths);
}

static int result_show(struct seq_file *file, void *unused)
{
	enum contender who;
	unsigned int i;

	mutex_lock(&run_lock);
	for (who = 0; who < NR_CONTENDERS; who++) {
		struct figure cost = { who, NULL, last_result.milli_cost[who] };

		if (last_result.ran[who])
			show_figure(file, &cost);
	}
	for (i = 0; i < last_result.nr_figures; i++)
		show_figure(file, &last_result.figures[i]);
	seq_printf(file, "spread=%llu\n", last_result.spread);
	mutex_unlock(&run_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(result);

static int run_row(const struct row *row, const char *trace)
{
	struct plan plan = { .nr_slots = row->count };
	LIST_HEAD(filling);
	int err = 0;

	if (row->replays)
		err = plan_replay(&plan, trace);
	else if (row->make_plan)
		err = row->make_plan(&plan, row);
	if (!err) {
		mutex_lock(&run_lock);
		memset(&last_result, 0, sizeof(last_result));
		if (row->node_full)
			fill_node(&filling);
		err = (row->trial ? run_trial : race)(row, &plan, &last_result);
		unfill_node(&filling);
		mutex_unlock(&run_lock);
	}
	plan_release(&plan);
	return err;
}

static int run_command(char *command)
{
	const char *name = strsep(&command, " ");
	const struct row *row;
	unsigned int n = 0;

	while ((row = nth_runnable_row(n++)))
		if (!strcmp(row->name, name))
			return run_row(row, command);
	return -ENOENT;
}

static ssize_t run_write(struct file *file, const char __user *text, size_t length, loff_t *pos)
{
	char *command;
	int err;

	if (length > PATH_MAX)
		return -ENAMETOOLONG;
	command = memdup_user_nul(text, length);
	if (IS_ERR(command))
		return PTR_ERR(command);
	err = run_command(strim(command));
	kfree(command);
	if (err)
		return err;
	return length;
}

static const struct file_operations run_fops = {
	.owner = THIS_MODULE,
	.write = run_write,
};

static int __init bench_init(void)
{
	folder = debugfs_create_dir("pool_bench", NULL);
	debugfs_create_file("rows", 0400, folder, NULL, &rows_fops);
	debugfs_create_file("run", 0200, folder, NULL, &run_fops);
	debugfs_create_file("result", 0400, folder, NULL, &result_fops);
	return PTR_ERR_OR_ZERO(folder);
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	debugfs_remove_recursive(folder);
}
module_exit(bench_exit);

MODULE_DESCRIPTION("Races pool_alloc against kmalloc and kmem_cache");
MODULE_LICENSE("GPL");
