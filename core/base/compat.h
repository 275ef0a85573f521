/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that differs between the supported kernels. */
#ifndef _POOL_COMPAT_H
#define _POOL_COMPAT_H

#include <linux/mm.h>
#include <linux/sched/isolation.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/swap.h>
#include <linux/version.h>

#define POOL_SHRINKER_FLAGS (SHRINKER_NUMA_AWARE | SHRINKER_MEMCG_AWARE)

typedef unsigned long (*pool_shrink_fn)(struct shrinker *shrinker, struct shrink_control *sc);

/* shrinker_alloc() came with this flag, in 6.7. */
#ifdef SHRINKER_ALLOCATED

static inline struct shrinker *pool_shrinker_create(pool_shrink_fn count, pool_shrink_fn scan)
{
	struct shrinker *shrinker = shrinker_alloc(POOL_SHRINKER_FLAGS, "pool_alloc");

	if (shrinker) {
		shrinker->count_objects = count;
		shrinker->scan_objects = scan;
		shrinker_register(shrinker);
	}
	return shrinker;
}

#else

static inline struct shrinker *pool_shrinker_create(pool_shrink_fn count, pool_shrink_fn scan)
{
	static struct shrinker shrinker = { .seeks = DEFAULT_SEEKS, .flags = POOL_SHRINKER_FLAGS };

	shrinker.count_objects = count;
	shrinker.scan_objects = scan;
	return register_shrinker(&shrinker, "pool_alloc") ? NULL : &shrinker;
}

#define shrinker_free unregister_shrinker

#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 8, 0)
#define list_lru_add_obj list_lru_add
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 4, 0)
static inline void mm_account_reclaimed_pages(unsigned long pages)
{
	if (current->reclaim_state)
		current->reclaim_state->reclaimed_slab += pages;
}

#define cpu_is_isolated(cpu) (!housekeeping_test_cpu(cpu, HK_TYPE_DOMAIN))
#endif

/* __assign_str() lost its second argument in 6.10. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 10, 0)
#define pool_assign_str(field, source) __assign_str(field, source)
#else
#define pool_assign_str(field, source) __assign_str(field)
#endif

#endif /* _POOL_COMPAT_H */
