/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sends the slab calls of the code that follows to client_pool.
 *
 * Include it after every header that this code uses: their inline functions free
 * memory that the rest of the kernel allocated, and must keep the real kfree().
 * Kbuild refuses an object that still calls slab.
 */
#ifndef REDIRECT_H
#define REDIRECT_H

#include <linux/overflow.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "clients.h"

#ifdef ON_POOL

#undef kzalloc
#undef kvzalloc
#undef kcalloc
#undef kvcalloc
#undef kfree_rcu
#undef KMEM_CACHE
#undef kmem_cache_alloc
#undef kmem_cache_zalloc

/* kzalloc_obj() and its relatives expand to the first two. */
#define kzalloc(size, gfp)		pool_zalloc(client_pool, size, gfp)
#define kvzalloc(size, gfp)		kzalloc(size, gfp)
#define kcalloc(n, size, gfp)		kzalloc(array_size(n, size), gfp)
#define kvcalloc(n, size, gfp)		kcalloc(n, size, gfp)
#define kfree(ptr)			pool_free(ptr)
#define kvfree(ptr)			pool_free(ptr)
#define kfree_rcu(ptr, member)		pool_free_rcu(ptr, member)

/* All that a pool needs of a cache is its object size, so the pointer holds that. */
#define KMEM_CACHE(name, ...)		((struct kmem_cache *)sizeof(struct name))
#define kmem_cache_alloc(cache, gfp)	pool_alloc(client_pool, (size_t)(cache), gfp)
#define kmem_cache_zalloc(cache, gfp)	pool_zalloc(client_pool, (size_t)(cache), gfp)
#define kmem_cache_free(cache, ptr)	((void)(cache), pool_free(ptr))
#define kmem_cache_destroy(cache)	((void)(cache))

#endif /* ON_POOL */
#endif
