// SPDX-License-Identifier: GPL-2.0
/* Never called: bench/run reads the size of each function, less that of site_empty(). */

#include "heap.h"

#define SITE(name, expression)								\
	static __used void site_##name(void *from, size_t size, void **slot)		\
	{										\
		*slot = (expression);							\
	}

SITE(empty, NULL)
SITE(pool_alloc_constant, pool_alloc(from, 64, GFP_KERNEL))
SITE(named_alloc_constant, pool_cache_alloc(from, GFP_KERNEL))
SITE(kmalloc_alloc_constant, kmalloc(64, GFP_KERNEL))
SITE(pool_alloc_variable, pool_alloc(from, size, GFP_KERNEL))
SITE(kmalloc_alloc_variable, kmalloc(size, GFP_KERNEL))
SITE(pool_zalloc_constant, pool_zalloc(from, 64, GFP_KERNEL))
SITE(named_zalloc_constant, pool_cache_zalloc(from, GFP_KERNEL))
SITE(kmalloc_zalloc_constant, kzalloc(64, GFP_KERNEL))
SITE(pool_free, (pool_free(*slot), NULL))
SITE(named_free, (pool_cache_free(from, *slot), NULL))
SITE(kmalloc_free, (kfree(*slot), NULL))
