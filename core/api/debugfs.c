// SPDX-License-Identifier: GPL-2.0
/*
 * The files under pool_alloc/ in debugfs. They show no kernel address. A pool's files hold no
 * reference to it: its folder is removed, which waits for their users, before the pool is freed.
 */

#include "pool.h"

#include <linux/ctype.h>
#include <linux/debugfs.h>
#include <linux/random.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

static struct dentry *root __ro_after_init;

/* Covers each pool's @dir, and keeps a free name free. Allocations are made under it. */
static DEFINE_MUTEX(dir_mutex);

static int pools_show(struct seq_file *file, void *unused)
{
	struct pool_stats stats;
	struct pool *pool;

	seq_printf(file, "%-20s %11s %11s %11s %11s %12s %8s\n", "name", "held", "peak_held",
		   "in_use", "limit", "allocs", "failures");
	mutex_lock(&dir_mutex);
	for_each_pool(pool) {
		if (IS_ERR_OR_NULL(pool->dir))
			continue;
		pool_get_stats(pool, &stats);
		seq_printf(file, "%-20s %11zu %11zu %11zu %11zu %12llu %8llu\n",
			   pool->dir->d_name.name, stats.held, stats.peak_held, stats.in_use,
			   READ_ONCE(pool->heap.limit), stats.allocs, stats.failures);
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
	seq_printf(file, "shared_locks %llu\nlimit %zu\n", stats.shared_locks,
		   READ_ONCE(pool->heap.limit));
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

static int classes_show(struct seq_file *file, void *unused)
{
	struct pool_census stats;
	struct pool *pool = file->private;
	unsigned int class;

	seq_printf(file, "%-5s %10s %8s %10s %8s %11s %11s %12s\n", "size", "live", "cached",
		   "free", "runs", "held", "pinned", "allocs");
	for_each_set_bit(class, pool->heap.classes, POOL_NR_SMALL) {
		pool_census_take(&pool->mags, class, class + 1, &stats);
		seq_printf(file, "%-5zu", pool_class_size(class));
		show_class(file, &stats, stats.live ? stats.free * pool_class_size(class) : 0);
	}
	pool_census_take(&pool->mags, POOL_NR_SMALL, POOL_NR_CLASSES, &stats);
	seq_puts(file, "large");
	show_class(file, &stats, 0);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(classes);

static int owners_show(struct seq_file *file, void *unused)
{
	struct pool *pool = file->private;

	return pool_owners_show(pool->heap.tracker, file);
}
DEFINE_SHOW_ATTRIBUTE(owners);

static ssize_t read_number(unsigned long number, char __user *to, size_t count, loff_t *pos)
{
	char text[24];

	return simple_read_from_buffer(to, count, pos, text, sprintf(text, "%lu\n", number));
}

/* Reads decimal digits, and one of @units after them, with any white space around either. */
static int parse_number(const char __user *from, size_t count, const char *units,
			unsigned long *number)
{
	char buffer[64] = {}, *text, *unit;
	size_t digits;
	int error;

	if (count >= sizeof(buffer))
		return -EINVAL;
	if (copy_from_user(buffer, from, count))
		return -EFAULT;

	/* memparse() would take "010" for 8, and wrap around without a word. */
	text = strim(buffer);
	digits = strspn(text, "0123456789");
	unit = skip_spaces(text + digits);
	if (*unit && (unit[1] || !strchr(units, toupper(*unit))))
		return -EINVAL;
	count = *unit ? strchr(units, toupper(*unit)) - units + 1 : 0;
	text[digits] = '\0';

	error = kstrtoul(text, 10, number);
	return error ?: check_shl_overflow(*number, 10 * count, number) ? -ERANGE : 0;
}

static ssize_t limit_read(struct file *file, char __user *to, size_t count, loff_t *pos)
{
	struct pool *pool = file->private_data;

	return read_number(READ_ONCE(pool->heap.limit), to, count, pos);
}

static ssize_t limit_write(struct file *file, const char __user *from, size_t count, loff_t *pos)
{
	struct pool *pool = file->private_data;
	unsigned long limit;
	int error = parse_number(from, count, "KMGT", &limit);

	if (error) {
		pr_warn("%s: the limit %s\n", pool->base.name, error == -ERANGE ? "is too large" :
			"must be a number of bytes, with K, M, G or T if you like, or 0 for none");
		return error;
	}
	return pool_control_set(pool, &(size_t){ limit }, NULL) ?: count;
}

static const struct file_operations limit_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.read = limit_read,
	.write = limit_write,
	.llseek = default_llseek,
};

static ssize_t trim_write(struct file *file, const char __user *from, size_t count, loff_t *pos)
{
	pool_trim(file->private_data);
	return count;
}

static const struct file_operations trim_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.write = trim_write,
	.llseek = noop_llseek,
};

static ssize_t fail_nth_read(struct file *file, char __user *to, size_t count, loff_t *pos)
{
	struct pool *pool = file->private_data;

	return read_number(atomic_read(&pool->fail_nth), to, count, pos);
}

static ssize_t fail_nth_write(struct file *file, const char __user *from, size_t count, loff_t *pos)
{
	struct pool *pool = file->private_data;
	unsigned long nth;
	int error = parse_number(from, count, "", &nth);

	if (error || nth > INT_MAX) {
		pr_warn("%s: fail_nth must be a number from 0 to %d\n", pool->base.name, INT_MAX);
		return error ?: -ERANGE;
	}
	atomic_set(&pool->fail_nth, nth);
	pool_route_allocs(pool);
	return count;
}

static const struct file_operations fail_nth_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.read = fail_nth_read,
	.write = fail_nth_write,
	.llseek = default_llseek,
};

static bool is_taken(const char *name)
{
	struct dentry *dentry = debugfs_lookup(name, root);

	dput(dentry);
	return dentry;
}

static void create_dir(struct pool *pool)
{
	char name[sizeof(pool->base.name) + sizeof("-4294967295")];
	u32 suffix = 1;

	lockdep_assert_held(&dir_mutex);

	/* Past the first few, counting up would make many pools of one name quadratic. */
	strscpy(name, pool->base.name, sizeof(name));
	while (is_taken(name)) {
		suffix += suffix < 16 ? 1 : 1 + get_random_u32() % suffix;
		snprintf(name, sizeof(name), "%s-%u", pool->base.name, suffix);
	}

	pool->dir = debugfs_create_dir(name, root);
	debugfs_create_file("stats", 0400, pool->dir, pool, &stats_fops);
	debugfs_create_file("classes", 0400, pool->dir, pool, &classes_fops);
	debugfs_create_file("limit", 0600, pool->dir, pool, &limit_fops);
	debugfs_create_file("trim", 0200, pool->dir, pool, &trim_fops);
	debugfs_create_file("fail_nth", 0600, pool->dir, pool, &fail_nth_fops);
	if (pool->heap.tracker)
		debugfs_create_file("owners", 0400, pool->dir, pool, &owners_fops);
#ifdef CONFIG_FAULT_INJECTION_DEBUG_FS
	fault_create_debugfs_attr("fault", pool->dir, &pool->fault);
#endif
}

/* A pool has a folder until it is dead. */
static void update_dir(struct pool *pool)
{
	struct dentry *old = NULL;

	mutex_lock(&dir_mutex);
	if (pool_is_dead(&pool->base))
		swap(old, pool->dir);
	else if (!pool->dir)
		create_dir(pool);
	mutex_unlock(&dir_mutex);
	debugfs_remove(old);
}

static void update_dir_work(struct work_struct *work)
{
	struct pool *pool = container_of(work, struct pool, dir_work);

	update_dir(pool);
	pool_list_put(&pool->reclaim);
}

/* debugfs allocates under its locks, so a task in reclaim must leave them to a worker. */
static void update_dir_safely(struct pool *pool)
{
	if (IS_ERR(root))
		return;
	if (!pool_callback_in_any_reclaim()) {
		update_dir(pool);
		return;
	}
	pool_list_get(&pool->reclaim);
	if (!queue_work(pool_work_blocking, &pool->dir_work))
		pool_list_put(&pool->reclaim);
}

void pool_debugfs_add(struct pool *pool)
{
	INIT_WORK(&pool->dir_work, update_dir_work);
	update_dir_safely(pool);
}

/* @pool is dead. */
void pool_debugfs_remove(struct pool *pool)
{
	update_dir_safely(pool);
}

void pool_debugfs_init(void)
{
	root = debugfs_create_dir("pool_alloc", NULL);
	debugfs_create_file("pools", 0400, root, NULL, &pools_fops);
}

void pool_debugfs_exit(void)
{
	debugfs_remove(root);
}
