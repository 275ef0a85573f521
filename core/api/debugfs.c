// SPDX-License-Identifier: GPL-2.0
/*
 * The files under pool_alloc/ in debugfs. They show no kernel address. A pool's files hold no
 * reference to it: its folder is removed, which waits for their users, before the pool is freed.
 */

#include "pool.h"

#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

static struct dentry *root __ro_after_init;

/* Covers each pool's @dir. */
static DEFINE_MUTEX(dir_mutex);

static int pools_show(struct seq_file *file, void *unused)
{
	struct pool_stats stats;
	struct pool *pool;

	seq_printf(file, "%-20s %11s %11s %11s %11s %12s %8s\n", "name", "held", "peak_held",
		   "in_use", "limit", "allocs", "failures");
	mutex_lock(&dir_mutex);
	for_each_pool(pool) {
		if (!pool->dir)
			continue;
		pool_get_stats(pool, &stats);
		seq_printf(file, "%-20s %11zu %11zu %11zu %11zu %12llu %8llu\n",
			   pool->dir->d_name.name, stats.held, stats.peak_held, stats.in_use,
			   stats.limit, stats.allocs, stats.failures);
		cond_resched();
	}
	mutex_unlock(&dir_mutex);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(pools);

static int stats_show(struct seq_file *file, void *unused)
{
	struct pool *pool = file->private;
	struct pool_stats stats;
	unsigned int cause;

	pool_get_stats(pool, &stats);
	seq_printf(file, "held %zu\npeak_held %zu\nin_use %zu\noverhead %zu\n", stats.held,
		   stats.peak_held, stats.in_use, stats.overhead);
	seq_printf(file, "allocs %llu\nfailures %llu\nreclaim_calls %llu\n", stats.allocs,
		   stats.failures, stats.reclaim_calls);
	seq_printf(file, "shared_locks %llu\nlimit %zu\nsoft_limit %zu\n", stats.shared_locks,
		   stats.limit, stats.soft_limit);
	for (cause = 0; cause < POOL_NR_FAILURES; cause++)
		seq_printf(file, "failures_%s %lld\n", pool_stats_failure_names[cause],
			   atomic64_read(&pool->failures[cause]));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static void show_class(struct seq_file *file, const struct pool_census *stats, size_t pinned)
{
	seq_printf(file, " %10ld %8lu %10lu %8lu %11zu %11zu %12llu\n", stats->live, stats->cached,
		   stats->free, stats->runs, stats->held, pinned, stats->allocs);
}

static size_t pinned_bytes(struct pool_class *class, const struct pool_census *stats)
{
	return stats->live ? stats->free * class->size : 0;
}

static void show_columns(struct seq_file *file)
{
	seq_printf(file, " %10s %8s %10s %8s %11s %11s %12s\n", "live", "cached", "free", "runs",
		   "held", "pinned", "allocs");
}

static int classes_show(struct seq_file *file, void *unused)
{
	struct pool *pool = file->private;
	struct pool_census large = {};
	unsigned int number;

	seq_printf(file, "%-5s", "size");
	show_columns(file);
	for (number = 0; number < POOL_NR_CLASSES; number++) {
		struct pool_class *class = pool_heap_class(&pool->heap, number);
		struct pool_census stats = {};

		if (!class)
			continue;
		if (pool_class_is_large(class)) {
			pool_census_add(&pool->mags, class, &large);
			continue;
		}
		pool_census_add(&pool->mags, class, &stats);
		seq_printf(file, "%-5u", class->size);
		show_class(file, &stats, pinned_bytes(class, &stats));
	}
	seq_puts(file, "large");
	show_class(file, &large, 0);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(classes);

static void show_cache(struct pool_cache *cache, const struct pool_census *stats, void *file)
{
	seq_printf(file, "%-20s %7u", cache->name, cache->class->size);
	show_class(file, stats, pinned_bytes(cache->class, stats));
}

static int caches_show(struct seq_file *file, void *unused)
{
	seq_printf(file, "%-20s %7s", "name", "size");
	show_columns(file);
	pool_cache_visit(file->private, show_cache, file);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(caches);

static int owners_show(struct seq_file *file, void *unused)
{
	struct pool *pool = file->private;

	return pool_owners_show(pool->heap.tracker, file);
}
DEFINE_SHOW_ATTRIBUTE(owners);

static ssize_t fail_nth_read(struct file *file, char __user *to, size_t count, loff_t *pos)
{
	struct pool *pool = file->private_data;
	char text[16];

	return simple_read_from_buffer(to, count, pos, text,
				       sprintf(text, "%d\n", atomic_read(&pool->fail_nth)));
}

static ssize_t fail_nth_write(struct file *file, const char __user *from, size_t count, loff_t *pos)
{
	struct pool *pool = file->private_data;
	char text[POOL_NUMBER_MAX] = {};
	unsigned long nth;
	int error;

	if (copy_from_user(text, from, min(count, sizeof(text) - 1)))
		return -EFAULT;
	error = count < sizeof(text) ? pool_sysfs_parse(text, "", &nth) : -EINVAL;
	if (error || nth > INT_MAX) {
		pr_warn("%s: fail_nth must be a number from 0 to %d\n", pool->base.name, INT_MAX);
		return error ?: -ERANGE;
	}
	pool_fail_nth(pool, nth);
	return count;
}

static const struct file_operations fail_nth_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.read = fail_nth_read,
	.write = fail_nth_write,
	.llseek = default_llseek,
};

static int probability_get(void *data, u64 *value)
{
	*value = pool_fault_probability(&((struct pool *)data)->fault);
	return 0;
}

static int probability_set(void *data, u64 value)
{
	struct pool *pool = data;

	pool_fault_set_probability(&pool->fault, value);
	pool_route_allocs(pool);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(probability_fops, probability_get, probability_set, "%llu\n");

/* The kernel's own file would not tell the pool when to leave the inline path. */
static void add_fault_files(struct pool *pool, struct dentry *parent)
{
	struct dentry *dir = pool_fault_add_folder(&pool->fault, parent);

	if (dir)
		debugfs_create_file_unsafe("probability", 0600, dir, pool, &probability_fops);
}

bool pool_debugfs_has(const char *name)
{
	struct dentry *dentry = debugfs_lookup(name, root);

	if (IS_ERR_OR_NULL(dentry))
		return false;
	dput(dentry);
	return true;
}

static void link_to_controls(struct dentry *dir, const char *name)
{
	char target[sizeof("/sys/kernel/" POOL_COPY_NAME "//soft_limit") + POOL_FOLDER_MAX];
	unsigned int i;

	for (i = 0; i < POOL_NR_CONTROLS; i++) {
		const char *file = pool_sysfs_files[i].attr.name;

		snprintf(target, sizeof(target), "/sys/kernel/" POOL_COPY_NAME "/%s/%s", name,
			 file);
		debugfs_create_symlink(file, dir, target);
	}
}

void pool_debugfs_add(struct pool *pool, const char *name)
{
	struct dentry *dir = debugfs_create_dir(name, root);

	if (IS_ERR(dir))
		return;
	debugfs_create_file("stats", 0400, dir, pool, &stats_fops);
	debugfs_create_file("classes", 0400, dir, pool, &classes_fops);
	debugfs_create_file("caches", 0400, dir, pool, &caches_fops);
	debugfs_create_file("fail_nth", 0600, dir, pool, &fail_nth_fops);
	if (pool->heap.tracker)
		debugfs_create_file("owners", 0400, dir, pool, &owners_fops);
	add_fault_files(pool, dir);
	link_to_controls(dir, name);

	mutex_lock(&dir_mutex);
	pool->dir = dir;
	mutex_unlock(&dir_mutex);
}

void pool_debugfs_remove(struct pool *pool)
{
	struct dentry *dir = NULL;

	mutex_lock(&dir_mutex);
	swap(dir, pool->dir);
	mutex_unlock(&dir_mutex);
	debugfs_remove(dir);
}

void pool_debugfs_init(void)
{
	root = debugfs_create_dir(POOL_COPY_NAME, NULL);
	debugfs_create_file("pools", 0400, root, NULL, &pools_fops);
}

void pool_debugfs_exit(void)
{
	debugfs_remove(root);
}
