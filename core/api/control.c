// SPDX-License-Identifier: GPL-2.0
/* The exported calls that govern how much memory a pool holds. */

#include "pool.h"

struct pool *pool_default __ro_after_init;
EXPORT_SYMBOL_GPL(pool_default);

/* A trim has the client compact the pool if that would gain this share of it. */
#define TRIM_GAIN_SHARE	16

size_t pool_trim(struct pool *pool)
{
	long before = atomic_long_read(&pool->heap.released);

	might_sleep();
	pool_defer_flush(&pool->base);
	pool_release_all_free(&pool->mags);
	pool_compact_forget(&pool->reclaim);
	if (pool_compact(&pool->reclaim, POOL_COMPACT,
			 pool_heap_held(&pool->heap) / TRIM_GAIN_SHARE,
			 POOL_ALL_CPUS, current_gfp_context(GFP_KERNEL)))
		pool_release_all_free(&pool->mags);
	return (atomic_long_read(&pool->heap.released) - before) << PAGE_SHIFT;
}
EXPORT_SYMBOL_GPL(pool_trim);

void pool_fail_nth(struct pool *pool, unsigned int n)
{
	atomic_set(&pool->fail_nth, min_t(unsigned int, n, INT_MAX));
	pool_route_allocs(pool);
}
EXPORT_SYMBOL_GPL(pool_fail_nth);

/* Changes the limits that are not NULL. Returns 0, or -EINVAL with the cause in the log. */
int pool_control_set(struct pool *pool, const size_t *limit, const size_t *soft_limit)
{
	static DEFINE_SPINLOCK(lock);	/* keeps each pair of limits a valid one */
	size_t hard, soft;
	bool valid;

	spin_lock(&lock);
	hard = limit ? *limit : pool->heap.limit;
	soft = soft_limit ? *soft_limit : pool->reclaim.soft_limit;
	valid = pool_limit_are_valid(pool->base.name, hard, soft);
	if (valid)
		pool_limit_set(&pool->reclaim, hard, soft);
	spin_unlock(&lock);
	if (!valid)
		return -EINVAL;
	pool_limit_enforce(&pool->reclaim);
	return 0;
}

int pool_set_limits(struct pool *pool, size_t limit, size_t soft_limit)
{
	might_sleep();
	if (pool != pool_default)
		return pool_control_set(pool, &limit, &soft_limit);
	pr_err("%s: the default pool is shared, and one client cannot limit it\n", pool->base.name);
	return -EINVAL;
}
EXPORT_SYMBOL_GPL(pool_set_limits);

int pool_register_reclaim(struct pool *pool, struct pool_reclaimer *reclaimer)
{
	return pool_callback_register(&pool->reclaim.callbacks, reclaimer);
}
EXPORT_SYMBOL_GPL(pool_register_reclaim);

void pool_unregister_reclaim(struct pool *pool, struct pool_reclaimer *reclaimer)
{
	pool_callback_unregister(&pool->reclaim.callbacks, reclaimer);
}
EXPORT_SYMBOL_GPL(pool_unregister_reclaim);
