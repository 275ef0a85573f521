// SPDX-License-Identifier: GPL-2.0
/*
 * A pool's life. One that is destroyed with live objects stays on, dead: it caches nothing
 * and keeps no empty page, and it ends with its last object.
 */

#include "pool.h"
#include "check.h"

#include <linux/debugfs.h>
#include <linux/memcontrol.h>
#include <linux/random.h>

/* Pressure in a cgroup does not reach our shrinker, so a charged pool keeps little idle. */
#define ACCOUNTED_IDLE_PAGES	(SZ_1M / PAGE_SIZE)

/* kmalloc() would align the pools so that they all compete for a few cache lines. */
struct kmem_cache *pool_descriptors __ro_after_init;

DEFINE_MUTEX(pool_list_mutex);	/* covers both lists */
LIST_HEAD(pool_list);
static LIST_HEAD(dead_pools);

static const char *name_fault(const char *name)
{
	const unsigned char *c;

	if (!name || !*name)
		return "is empty";
	if (strnlen(name, POOL_NAME_MAX + 1) > POOL_NAME_MAX)
		return "is over " __stringify(POOL_NAME_MAX) " bytes";
	if (!strcmp(name, ".") || !strcmp(name, ".."))
		return "is a dot or two";
	/* Not isspace() or iscntrl(), which take some bytes of UTF-8 text for Latin-1. */
	for (c = name; *c; c++) {
		if (*c == '/')
			return "has a slash";
		if (*c <= ' ' || *c == 0x7f || (*c == 0xc2 && c[1] >= 0x80 && c[1] <= 0xa0))
			return "has white space or a control character";
	}
	return NULL;
}

bool pool_limit_is_valid(const char *name, size_t limit)
{
	if (!limit || limit >= PAGE_SIZE)
		return true;
	pr_err("%s: a limit of %zu bytes is under one page, %lu\n", name, limit, PAGE_SIZE);
	return false;
}

static bool is_valid(const char *name, const struct pool_config *config)
{
	unsigned int unknown = config->flags & ~(POOL_DEBUG | POOL_ACCOUNT);
	const char *fault = name_fault(name);

	if (fault) {
		pr_err("cannot create a pool: the name \"%*pE\" %s\n",
		       name ? (int)strnlen(name, POOL_NAME_MAX) : 0, name ?: "", fault);
		return false;
	}
	if (unknown) {
		pr_err("%s: unknown flags %#x\n", name, unknown);
		return false;
	}
	return pool_limit_is_valid(name, config->limit);
}

static void free_metadata(struct pool *pool)
{
	unsigned int home, class;

	for (home = 0; home <= POOL_HOME_RESERVE; home++) {
		for (class = 0; class < POOL_NR_CLASSES; class++)
			kfree(pool_bin(pool->nodes[home], class));
		kfree(pool->nodes[home]);
	}
	mem_cgroup_put(pool->memcg);
	pool_cache_exit(pool);
	kfree(pool->check);
	kmem_cache_free(pool_descriptors, pool);
}

static void release(struct work_struct *work)
{
	struct pool *pool = container_of(to_rcu_work(work), struct pool, release);

	/* A free that raced with the destroy may have kept a page, and started this. */
	cancel_delayed_work_sync(&pool->decay);
	pool_release(pool, ULONG_MAX, true);
	free_metadata(pool);
}

/* @sanitized is POOL_SANITIZED, except in tests of the plain layout. */
struct pool *pool_new(const char *name, const struct pool_config *config, bool sanitized)
{
	struct pool *pool;

	if (!is_valid(name, config))
		return NULL;
	pool = kmem_cache_zalloc(pool_descriptors, GFP_KERNEL);
	if (!pool)
		goto no_memory;

	strscpy(pool->name, name, sizeof(pool->name));
	pool->flags = config->flags;
	pool->limit = config->limit;
	pool->idle_max = pool->flags & POOL_ACCOUNT ? ACCOUNTED_IDLE_PAGES : ULONG_MAX;
	pool->secret = get_random_long();
	if (pool->flags & POOL_ACCOUNT)
		pool->memcg = get_mem_cgroup_from_mm(current->mm);
#ifdef CONFIG_FAULT_INJECTION_DEBUG_FS
	pool->fault = (struct fault_attr)FAULT_ATTR_INITIALIZER;
	raw_spin_lock_init(&pool->fault.ratelimit_state.lock);
#endif
	atomic_long_set(&pool->overhead, kmem_cache_size(pool_descriptors));
	INIT_RCU_WORK(&pool->release, release);
	pool_reclaim_init(pool);
	pool_idle_init(pool);

	if (pool_cache_init(pool, pool_nolock_refill) ||
	    ((sanitized || (pool->flags & POOL_DEBUG)) && pool_check_init(pool)) ||
	    pool_pressure_init(pool)) {
		free_metadata(pool);
		goto no_memory;
	}

	mutex_lock(&pool_list_mutex);
	list_add_tail(&pool->link, &pool_list);
	pool_route_allocs(pool);
	pool_debugfs_add(pool);
	mutex_unlock(&pool_list_mutex);
	return pool;

no_memory:
	pr_err("%s: no memory to create the pool\n", name);
	return NULL;
}

static unsigned long live_objects(struct pool *pool, unsigned int class)
{
	struct pool_class_stats stats = {};

	if (pool->check)
		return atomic_long_read(&pool->check->live[class]);
	if (test_bit(class, pool->classes))
		pool_class_stats(pool, class, class + 1, &stats);
	return stats.live;
}

static void report_leaks(struct pool *pool)
{
	unsigned long total = 0, large = 0, live;
	unsigned int class;

	for (class = 0; class < POOL_NR_CLASSES; class++) {
		live = live_objects(pool, class);
		total += live;
		if (class >= POOL_NR_SMALL)
			large += live;
		else if (live)
			pr_warn("%s: leak: %lu objects of %zu bytes\n", pool->name, live,
				pool_class_size(class));
	}
	if (large)
		pr_warn("%s: leak: %lu objects over %u bytes\n", pool->name, large, POOL_CLASS_MAX);
	pool_owners_log(pool);
	if (total)
		pool_report(pool, "leak", "destroyed with %lu live objects; they stay valid",
			    total);
}

static bool has_survivors(struct pool *pool)
{
	struct pool_class_stats stats;

	pool_class_stats(pool, 0, POOL_NR_CLASSES, &stats);
	return stats.live || stats.cached;
}

/* The free of the last survivor may still be looking at the pool, under rcu_read_lock(). */
static void bury(struct pool *pool)
{
	list_del(&pool->link);
	queue_rcu_work(pool_wq, &pool->release);
}

static void bury_if_empty(struct pool *pool)
{
	if (has_survivors(pool))
		return;
	/* A run whose free list was corrupted never empties by itself. */
	if (pool_held(pool))
		pool_free_all(pool);
	bury(pool);
}

static void reap(struct work_struct *work)
{
	struct pool *pool, *next;

	mutex_lock(&pool_list_mutex);
	list_for_each_entry_safe(pool, next, &dead_pools, link)
		bury_if_empty(pool);
	mutex_unlock(&pool_list_mutex);
}

static DECLARE_DELAYED_WORK(reaper, reap);

void pool_reap_soon(void)
{
	queue_delayed_work(pool_wq, &reaper, HZ / 10);
}

/* Waits for all that the pool does by itself, short of giving memory back. */
void pool_quiesce(struct pool *pool)
{
	unsigned int id;

	pool_reclaim_pause(pool, true);
	pool_defer_flush(pool);
	for_each_possible_cpu(id) {
		struct irq_work *refill = &per_cpu_ptr(pool->cpu, id)->refill;

		/* On PREEMPT_RT, each sync would wait for a grace period. */
		if (irq_work_is_busy(refill))
			irq_work_sync(refill);
	}
	cancel_work_sync(&pool->background);
}

void pool_end(struct pool *pool)
{
	struct dentry *dir;

	mutex_lock(&pool_list_mutex);
	dir = pool->dir;
	pool->dir = NULL;
	mutex_unlock(&pool_list_mutex);
	debugfs_remove(dir);
	pool_pressure_exit(pool);
	pool_quiesce(pool);
	pool_reclaim_exit(pool);

	WRITE_ONCE(pool->idle_max, 0);
	WRITE_ONCE(pool->dead, true);
	cancel_delayed_work_sync(&pool->decay);
	pool_trim_pages(pool);
	report_leaks(pool);

	mutex_lock(&pool_list_mutex);
	list_move(&pool->link, &dead_pools);
	bury_if_empty(pool);
	mutex_unlock(&pool_list_mutex);
}

/*
 * The module is unloading, so no client is left. Their survivors' pages stay allocated, as
 * ordinary pages that a later pool_alloc.ko will not take for its own.
 */
void pool_end_all(void)
{
	struct pool *pool, *next;
	struct pool_bin *bin;

	while ((pool = list_first_entry_or_null(&pool_list, struct pool, link))) {
		if (pool != pool_default)
			pr_warn("%s: leak: the pool was never destroyed\n", pool->name);
		/* Whatever callbacks it still has went away with their module. */
		spin_lock_irq(&pool->reclaim_lock);
		INIT_LIST_HEAD(&pool->reclaimers);
		spin_unlock_irq(&pool->reclaim_lock);
		pool_end(pool);
	}

	cancel_delayed_work_sync(&reaper);
	reap(NULL);
	list_for_each_entry_safe(pool, next, &dead_pools, link) {
		for_each_pool_bin(bin, pool)
			pool_bin_disown(bin);
		bury(pool);
	}
	rcu_barrier();
}
