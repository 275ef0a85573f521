// SPDX-License-Identifier: GPL-2.0
/* The exported calls that govern how much memory a pool holds. */

#include "pool.h"

size_t pool_trim(struct pool *pool)
{
	long before = atomic_long_read(&pool->heap.released);

	might_sleep();
	pool_defer_flush(&pool->base);
	pool_release_all_free(&pool->mags);
	return (atomic_long_read(&pool->heap.released) - before) << PAGE_SHIFT;
}
EXPORT_SYMBOL_GPL(pool_trim);

int pool_set_limits(struct pool *pool, size_t limit, size_t soft_limit)
{
	might_sleep();
	if (!pool_limit_is_valid(pool->base.name, limit))
		return -EINVAL;
	pool_limit_set(&pool->reclaim, limit);
	return 0;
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
