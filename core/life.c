// SPDX-License-Identifier: GPL-2.0
/*
 * A pool's life. One that is destroyed with live objects stays on, dead: it caches nothing
 * and keeps no empty page, and it ends with its last object.
 */

#include "pool.h"
#include "check.h"

#include <linux/random.h>

/* kmalloc() would align the pools so that they all compete for a few cache lines. */
struct kmem_cache *pool_descriptors __ro_after_init;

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
	pool_cgroup_exit(pool);
	pool_cache_exit(pool);
	kfree(pool->check);
	kmem_cache_free(pool_descriptors, pool);
}

static void release(struct work_struct *work)
{
	struct pool *pool = container_of(to_rcu_work(work), struct pool, release);

	cancel_work_sync(&pool->background);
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
	pool->secret = get_random_long();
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
	    pool_cgroup_init(pool)) {
		free_metadata(pool);
		goto no_memory;
	}

	pool_list_add(pool);
	pool_route_allocs(pool);
	pool_debugfs_add(pool);
	return pool;

no_memory:
	pr_err("%s: no memory to create the pool\n", name);
	return NULL;
}
POOL_EXPORT_FOR_TESTS(pool_new);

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
	struct pool_bin *bin;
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
	if (!total)
		return;
	for_each_pool_bin(bin, pool)
		pool_bin_check_refs(bin);
	pool_report(pool, "leak", "destroyed with %lu live objects; they stay valid", total);
}

static bool has_survivors(struct pool *pool)
{
	struct pool_class_stats stats;

	pool_class_stats(pool, 0, POOL_NR_CLASSES, &stats);
	return stats.live || stats.cached;
}

static void drop_survivors_reference(struct pool *pool)
{
	if (atomic_xchg(&pool->has_survivors, false))
		pool_put(pool);
}

/* The caller has a reference of its own. */
static void end_if_empty(struct pool *pool)
{
	if (!atomic_read(&pool->has_survivors) || has_survivors(pool))
		return;
	/* A run whose free list was corrupted never empties by itself. */
	if (pool_held(pool))
		pool_free_all(pool);
	drop_survivors_reference(pool);
}

static void reap(struct work_struct *work)
{
	struct pool *pool;

	for_each_pool(pool)
		end_if_empty(pool);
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
	atomic_long_set(&pool->background_bytes, 0);
}

/* Drops the creator's reference. Nothing here waits for a lock that reclaim may be under. */
void pool_end(struct pool *pool)
{
	pool_quiesce(pool);
	pool_reclaim_exit(pool);
	WRITE_ONCE(pool->dead, true);
	pool_debugfs_remove(pool);

	cancel_delayed_work_sync(&pool->decay);
	pool_trim_pages(pool);
	report_leaks(pool);

	refcount_inc(&pool->refs);
	atomic_xchg(&pool->has_survivors, true);
	end_if_empty(pool);
	pool_put(pool);
}

/*
 * The module is unloading, so no client is left. Their survivors' pages stay allocated, as
 * ordinary pages that a later pool_alloc.ko will not take for its own.
 */
void pool_end_all(void)
{
	struct pool_bin *bin;
	struct pool *pool;

	for_each_pool(pool) {
		if (pool->dead)
			continue;
		if (pool != pool_default)
			pr_warn("%s: leak: the pool was never destroyed\n", pool->name);
		/* Whatever callbacks it still has went away with their module. */
		spin_lock_irq(&pool->reclaim_lock);
		INIT_LIST_HEAD(&pool->reclaimers);
		spin_unlock_irq(&pool->reclaim_lock);
		pool_end(pool);
	}

	cancel_delayed_work_sync(&reaper);
	flush_workqueue(pool_callback_wq);
	for_each_pool(pool) {
		end_if_empty(pool);
		for_each_pool_bin(bin, pool)
			pool_bin_disown(bin);
		drop_survivors_reference(pool);
	}
	rcu_barrier();
}
