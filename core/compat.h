/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that differs between the supported kernels. */
#ifndef _POOL_COMPAT_H
#define _POOL_COMPAT_H

#include <linux/mm.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/swap.h>
#include <linux/version.h>

typedef unsigned long (*pool_shrink_fn)(struct shrinker *shrinker, struct shrink_control *sc);

/* shrinker_alloc() came with this flag, in 6.7. */
#ifdef SHRINKER_ALLOCATED

static inline struct shrinker *
pool_shrinker_create(const char *name, pool_shrink_fn count, pool_shrink_fn scan, void *data)
{
	struct shrinker *shrinker = shrinker_alloc(0, "pool_alloc:%s", name);

	if (shrinker) {
		shrinker->count_objects = count;
		shrinker->scan_objects = scan;
		shrinker->private_data = data;
		shrinker_register(shrinker);
	}
	return shrinker;
}

static inline void *pool_shrinker_data(struct shrinker *shrinker)
{
	return shrinker->private_data;
}

#else

struct pool_shrinker {
	struct shrinker shrinker;
	void *data;
};

static inline struct shrinker *
pool_shrinker_create(const char *name, pool_shrink_fn count, pool_shrink_fn scan, void *data)
{
	struct pool_shrinker *outer = kzalloc(sizeof(*outer), GFP_KERNEL);

	if (!outer)
		return NULL;
	outer->shrinker.count_objects = count;
	outer->shrinker.scan_objects = scan;
	outer->shrinker.seeks = DEFAULT_SEEKS;
	outer->data = data;
	if (register_shrinker(&outer->shrinker, "pool_alloc:%s", name)) {
		kfree(outer);
		return NULL;
	}
	return &outer->shrinker;
}

static inline void *pool_shrinker_data(struct shrinker *shrinker)
{
	return container_of(shrinker, struct pool_shrinker, shrinker)->data;
}

static inline void shrinker_free(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(container_of(shrinker, struct pool_shrinker, shrinker));
}

#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 4, 0)
static inline void mm_account_reclaimed_pages(unsigned long pages)
{
	if (current->reclaim_state)
		current->reclaim_state->reclaimed_slab += pages;
}
#endif

/* __assign_str() lost its second argument in 6.10. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 10, 0)
#define pool_assign_str(field, source) __assign_str(field, source)
#else
#define pool_assign_str(field, source) __assign_str(field)
#endif

#endif /* _POOL_COMPAT_H */
