/* SPDX-License-Identifier: GPL-2.0 */
/* How the pool's rivals differ between kernels. A rival that is missing sits out. */
#ifndef BENCH_COMPAT_H
#define BENCH_COMPAT_H

#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 18, 0)
#define HAVE_SHEAVES 1
/* It needs a double-word cmpxchg, which UML lacks. */
#define HAVE_KMALLOC_NOLOCK (!IS_ENABLED(CONFIG_UML))

static inline struct kmem_cache *create_unmerged(const char *name, size_t size,
						 unsigned int sheaf_capacity)
{
	struct kmem_cache_args args = { .sheaf_capacity = sheaf_capacity };

	return kmem_cache_create(name, size, &args, SLAB_NO_MERGE);
}
#else
#define HAVE_SHEAVES 0
#define HAVE_KMALLOC_NOLOCK 0
#define kmalloc_nolock(...) NULL
#define kfree_nolock(object) ((void)(object))

/* SLAB_NO_MERGE is newer than 6.1. This flag has the same effect. */
static inline struct kmem_cache *create_unmerged(const char *name, size_t size,
						 unsigned int sheaf_capacity)
{
	return kmem_cache_create(name, size, 0, SLAB_NOLEAKTRACE, NULL);
}
#endif

/* kmem_cache_destroy() waits for kfree_rcu(). */
#define HAVE_CACHE_FREE_RCU (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0))

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 7, 0)
#define HAVE_SHRINKER_ALLOC 1
#else
#define HAVE_SHRINKER_ALLOC 0
#define shrinker_alloc(...) NULL
#define shrinker_register(shrinker) ((void)(shrinker))
#define shrinker_free(shrinker) ((void)(shrinker))
#endif

#endif /* BENCH_COMPAT_H */
