// SPDX-License-Identifier: GPL-2.0
/*
 * pool_alloc: the core of the exported interface, and the start and end of a loaded copy.
 * pool_alloc.h documents the calls; core/api/pool.h has the layers and the lock order.
 */

#include "core/api/pool.h"

bool pool_copy_debug;

/* The inline code knows these; a change to them needs a new POOL_LAYOUT. */
static_assert(offsetof(struct pool, head) == 0);
static_assert(offsetof(struct pool_cache, head) == 0);

struct pool *pool_create(const char *name, const struct pool_config *config)
{
	struct pool_config chosen = config ? *config : (struct pool_config){};

	might_sleep();
	/* Linux 6.1 runs a module's KUnit suites before its init, which starts an embedded copy. */
	if (!pool_work_freeing) {
		pr_err("cannot create a pool before the module's init has run\n");
		return NULL;
	}
	if (READ_ONCE(pool_copy_debug))
		chosen.flags |= POOL_DEBUG;
	return pool_life_create(name, &chosen, POOL_SANITIZED);
}
EXPORT_SYMBOL_GPL(pool_create);

/* Reports why @pool may not be destroyed or reset by this caller, if it may not. */
static bool may_be_emptied(struct pool *pool, const char *verb)
{
	if (pool == pool_default)
		pool_report(&pool->base, "refused", "the default pool is shared, and cannot be %s",
			    verb);
	else if (pool_callback_is_running_here(&pool->reclaim.callbacks))
		pool_report(&pool->base, "refused", "a pool cannot be %s by its own callback",
			    verb);
	else
		return true;
	return false;
}

void pool_destroy(struct pool *pool)
{
	might_sleep();
	if (pool && may_be_emptied(pool, "destroyed"))
		pool_life_destroy(pool);
}
EXPORT_SYMBOL_GPL(pool_destroy);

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

#undef pool_cache_alloc
void *pool_cache_alloc(struct pool_cache *cache, gfp_t gfp)
{
	void *ptr;

	pool_might_alloc(gfp);
	if (likely(pool_cache_try_alloc(cache, gfp, &ptr)))
		return ptr;
	return pool_alloc_named(cache, gfp, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_cache_alloc);

#undef pool_cache_free
void pool_cache_free(struct pool_cache *cache, const void *ptr)
{
	if (unlikely(!pool_cache_try_free(cache, ptr)))
		pool_free_named(cache, ptr, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_cache_free);

void __pool_free_rcu(const void *ptr, struct rcu_head *head)
{
	pool_later_free_rcu(ptr, head, _RET_IP_);
}
EXPORT_SYMBOL_GPL(__pool_free_rcu);

#undef pool_alloc_nolock
void *pool_alloc_nolock(struct pool *pool, size_t size)
{
	return pool_nolock_alloc(pool, size, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_alloc_nolock);

void pool_free_nolock(const void *ptr)
{
	if (unlikely(!pool_try_free(ptr)))
		pool_nolock_free(ptr, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_free_nolock);

void pool_reset(struct pool *pool)
{
	might_sleep();
	if (!may_be_emptied(pool, "reset"))
		return;
	pool_life_quiesce(pool);
	pool_release_objects(&pool->mags);
	pool_decay_soon(&pool->reclaim);
	pool_callback_pause(&pool->reclaim.callbacks, false);
}
EXPORT_SYMBOL_GPL(pool_reset);

/* Undoes as much of get_resources() as succeeded. */
static void put_resources(void)
{
	pool_work_exit();
	pool_grace_exit();
	pool_life_exit();
	pool_route_exit();
	pool_cgroup_module_exit();
	pool_magazine_exit();
	pool_size_exit();
}

static int __init get_resources(void)
{
	return pool_work_init() ?: pool_size_init() ?: pool_magazine_init() ?:
	       pool_cgroup_module_init() ?: pool_route_init() ?: pool_life_init();
}

void pool_copy_stop(void)
{
	/* First those that walk the pools, since each walk holds a reference. */
	pool_oom_exit();
	pool_pressure_module_exit();
	pool_hotplug_exit();
	pool_defer_exit();
	if (pool_default)
		pool_life_destroy_abandoned(pool_default);
	pool_life_destroy_all();
	pool_folder_exit();
	put_resources();
}

int __init pool_copy_start(void)
{
	int error;

	pool_page_init();
	pool_defer_init(pool_later_finish);
	error = get_resources() ?: pool_hotplug_init();
	if (error)
		goto no_hotplug;
	error = pool_pressure_module_init();
	if (error)
		goto no_pressure;
	pool_oom_init();

	if (!pool_folder_init())
		pool_default = pool_create("default", NULL);
	if (!pool_default) {
		pool_copy_stop();
		return -ENOMEM;
	}
	return 0;

no_pressure:
	pool_hotplug_exit();
no_hotplug:
	put_resources();
	return error;
}
