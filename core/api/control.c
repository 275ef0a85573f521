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
