// SPDX-License-Identifier: GPL-2.0
/* When a pool's folders in sysfs and debugfs come and go, and the one name that both have. */

#include "pool.h"

#include <linux/random.h>

/* Covers each pool's @has_folders, and keeps a free name free. Allocations are made under it. */
static DEFINE_MUTEX(folder_mutex);

static void add_folders(struct pool *pool)
{
	char name[POOL_FOLDER_MAX];
	u32 suffix = 1;

	lockdep_assert_held(&folder_mutex);

	/* Past the first few, counting up would make many pools of one name quadratic. */
	strscpy(name, pool->base.name, sizeof(name));
	while (pool_sysfs_has(name) || pool_debugfs_has(name)) {
		suffix += suffix < 16 ? 1 : 1 + get_random_u32() % suffix;
		snprintf(name, sizeof(name), "%s-%u", pool->base.name, suffix);
	}

	if (pool_sysfs_add(pool, name))
		pr_warn("%s: no memory for its controls in sysfs\n", pool->base.name);
	pool_debugfs_add(pool, name);
}

/* A pool has folders until it is dead. */
static void update(struct pool *pool)
{
	bool had, needs;

	mutex_lock(&folder_mutex);
	had = pool->has_folders;
	needs = !pool_is_dead(&pool->base);
	pool->has_folders = needs;
	if (needs && !had)
		add_folders(pool);
	mutex_unlock(&folder_mutex);

	/* Outside the lock, because this waits for a write that may be running callbacks. */
	if (had && !needs) {
		pool_debugfs_remove(pool);
		pool_sysfs_remove(pool);
	}
}

static void update_work(struct work_struct *work)
{
	struct pool *pool = container_of(work, struct pool, folder_work);

	update(pool);
	pool_list_put(&pool->reclaim);
}

/* Both file systems allocate under their locks, so a task in reclaim leaves them to a worker. */
static void update_safely(struct pool *pool)
{
	if (!pool_callback_in_any_reclaim()) {
		update(pool);
		return;
	}
	pool_list_get(&pool->reclaim);
	if (!queue_work(pool_work_blocking, &pool->folder_work))
		pool_list_put(&pool->reclaim);
}

void pool_folder_add(struct pool *pool)
{
	INIT_WORK(&pool->folder_work, update_work);
	update_safely(pool);
}

/* @pool is dead. */
void pool_folder_remove(struct pool *pool)
{
	update_safely(pool);
}

int __init pool_folder_init(void)
{
	pool_debugfs_init();
	return pool_sysfs_init();
}

/* Undoes as much of pool_folder_init() as succeeded. */
void pool_folder_exit(void)
{
	pool_sysfs_exit();
	pool_debugfs_exit();
}
