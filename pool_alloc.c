// SPDX-License-Identifier: GPL-2.0
/*
 * pool_alloc: the core of the exported interface, and the module's life cycle.
 * pool_alloc.h documents the calls; core/pool.h has the map of the tiers and the lock order.
 */

#include "core/pool.h"

#include <linux/module.h>

static bool debug;
module_param(debug, bool, 0600);
MODULE_PARM_DESC(debug, "Create every pool in checking mode, as if with POOL_DEBUG");

struct pool *pool_default __ro_after_init;
EXPORT_SYMBOL_GPL(pool_default);

DEFINE_PER_CPU(struct pool_guard, pool_guard);
EXPORT_PER_CPU_SYMBOL_GPL(pool_guard);

struct workqueue_struct *pool_wq __ro_after_init;
struct workqueue_struct *pool_callback_wq __ro_after_init;

/* The inline code knows these; a change to them needs a new POOL_LAYOUT. */
static_assert(offsetof(struct pool, head) == 0);
static_assert(offsetof(struct pool_slot, top) == sizeof(u64));
static_assert(sizeof(struct pool_guard) == 2 * sizeof(int));

struct pool *pool_create(const char *name, const struct pool_config *config)
{
	struct pool_config chosen = config ? *config : (struct pool_config){};

	might_sleep();
	if (READ_ONCE(debug))
		chosen.flags |= POOL_DEBUG;
	return pool_new(name, &chosen, POOL_SANITIZED);
}
EXPORT_SYMBOL_GPL(pool_create);

/* Reports why @pool may not be destroyed or reset by this caller, if it may not. */
static bool may_be_emptied(struct pool *pool, const char *verb)
{
	if (pool == pool_default)
		pool_report(pool, "refused", "the default pool is shared, and cannot be %s", verb);
	else if (pool_in_own_callback(pool))
		pool_report(pool, "refused", "a pool cannot be %s by its own callback", verb);
	else
		return true;
	return false;
}

void pool_destroy(struct pool *pool)
{
	might_sleep();
	if (pool && may_be_emptied(pool, "destroyed"))
		pool_end(pool);
}
EXPORT_SYMBOL_GPL(pool_destroy);

void *pool_alloc_slow(struct pool *pool, size_t size, gfp_t gfp)
{
	return pool_alloc_object(pool, size, gfp, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_alloc_slow);

void pool_free_slow(const void *ptr)
{
	pool_free_object(ptr, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_free_slow);

#undef pool_alloc
void *pool_alloc(struct pool *pool, size_t size, gfp_t gfp)
{
	return pool_alloc_for(pool, size, gfp, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_alloc);

#undef pool_free
void pool_free(const void *ptr)
{
	pool_free_for(ptr, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_free);

void __pool_free_rcu(const void *ptr, struct rcu_head *head)
{
	pool_defer_rcu(ptr, head, _RET_IP_);
}
EXPORT_SYMBOL_GPL(__pool_free_rcu);

#undef pool_alloc_nolock
void *pool_alloc_nolock(struct pool *pool, size_t size)
{
	void *ptr;

	if (likely(pool_try_alloc(pool, size, 0, &ptr)))
		return ptr;
	return pool_nolock_alloc(pool, size, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_alloc_nolock);

void pool_free_nolock(const void *ptr)
{
	if (unlikely(!pool_try_free(ptr)))
		pool_nolock_free(ptr, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_free_nolock);

size_t pool_trim(struct pool *pool)
{
	long before = atomic_long_read(&pool->released);

	might_sleep();
	pool_defer_flush(pool);
	pool_trim_pages(pool);
	return (atomic_long_read(&pool->released) - before) << PAGE_SHIFT;
}
EXPORT_SYMBOL_GPL(pool_trim);

void pool_reset(struct pool *pool)
{
	might_sleep();
	if (!may_be_emptied(pool, "reset"))
		return;
	pool_quiesce(pool);
	pool_free_all(pool);
	pool_reclaim_pause(pool, false);
}
EXPORT_SYMBOL_GPL(pool_reset);

/* Undoes as much of get_resources() as succeeded. */
static void put_resources(void)
{
	if (pool_callback_wq)
		destroy_workqueue(pool_callback_wq);
	if (pool_wq)
		destroy_workqueue(pool_wq);
	pool_batches_exit();
	kmem_cache_destroy(pool_descriptors);
	pool_classes_exit();
}

static int __init get_resources(void)
{
	size_t size = struct_size(pool_default, nodes, POOL_HOME_RESERVE + 1);

	pool_descriptors = kmem_cache_create("pool_alloc", size, 0, SLAB_HWCACHE_ALIGN, NULL);
	pool_wq = alloc_workqueue("pool_alloc", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	pool_callback_wq = alloc_workqueue("pool_callbacks", WQ_UNBOUND, 0);
	if (!pool_descriptors || !pool_wq || !pool_callback_wq)
		return -ENOMEM;
	return pool_classes_init() ?: pool_batches_init();
}

static void tear_down(void)
{
	pool_pressure_exit();
	pool_defer_exit();
	pool_end_all();
	pool_debugfs_exit();
	pool_cpus_exit();
	put_resources();
}

static int __init pool_alloc_init(void)
{
	int error;

	pool_defer_init();
	error = get_resources() ?: pool_cpus_init();
	if (error)
		goto no_cpus;
	error = pool_pressure_init();
	if (error)
		goto no_pressure;

	pool_debugfs_init();
	pool_default = pool_create("default", NULL);
	if (!pool_default) {
		tear_down();
		return -ENOMEM;
	}
	return 0;

no_pressure:
	pool_cpus_exit();
no_cpus:
	put_resources();
	return error;
}

/* Built in, it is ready before the drivers that use it. */
subsys_initcall(pool_alloc_init);

static void __exit pool_alloc_exit(void)
{
	tear_down();
}
module_exit(pool_alloc_exit);

MODULE_DESCRIPTION("Memory pools with limits, reclaim callbacks and an inline fast path");
MODULE_LICENSE("GPL");
