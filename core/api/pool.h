/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The top layer: the exported calls, and struct pool, which has one part from each layer.
 * docs/design.md has a glossary.
 *
 *   api/       objects: flags, checks, tracing, a pool's life, sysfs and debugfs
 *   reclaim/   when memory goes back: callbacks, limits, pressure, decay
 *   magazine/  free blocks kept on each CPU and in depots
 *   heap/      free lists in runs of pages
 *   base/      sizes, reports, deferred frees
 *
 * Calls and includes go down only, and scripts/check-layers holds us to that. A layer sees its
 * own part of a pool, and through it those below. pool_foo_bar() is in foo.c.
 *
 * Lock order:
 *
 *   folder_mutex, then dir_mutex; route_mutex; caches_mutex
 *     mags->drain_mutex
 *       mags->census_lock
 *         pool_cpu->lock
 *           bin->lock
 *             arena->lock
 *
 * The other spinlocks nest with none. Those above are taken with interrupts off, for a time that
 * does not grow with the number of objects. Reclaim takes drain_mutex, so nothing that may sleep
 * is allocated under it, and no callback runs under it. An NMI takes no lock.
 */
#ifndef _POOL_API_H
#define _POOL_API_H

#include "../../include/pool_copy.h"
#include "../base/fault.h"
#include "../magazine/cpu.h"
#include "../reclaim/reclaim.h"

#include <linux/kobject.h>

enum pool_failure {
	POOL_FAIL_LIMIT,
	POOL_FAIL_NOMEM,
	POOL_FAIL_SIZE,
	POOL_FAIL_FLAGS,
	POOL_FAIL_INJECTED,
	POOL_FAIL_NOLOCK,
	POOL_NR_FAILURES
};

/**
 * struct pool_cache - a named cache
 * @head: what the inline paths see
 * @pool: the owner
 * @class: its blocks
 * @next: the pool's next cache, oldest first
 * @size: of an object, as given
 * @allocs_before: the class's allocations when the cache was created
 * @destroyed: the cache can be reused once it has no object
 * @name: as given
 *
 * Like its class, it lasts as long as the pool, so that walks need no lock.
 */
struct pool_cache {
	struct pool_cache_head head;
	struct pool *pool;
	struct pool_class *class;
	struct pool_cache *next;
	size_t size;
	u64 allocs_before;
	bool destroyed;
	char name[POOL_NAME_MAX + 1];
};

#define for_each_pool_cache(cache, pool) \
	for (cache = READ_ONCE((pool)->caches); cache; cache = READ_ONCE(cache->next))

/**
 * struct pool - a pool
 * @head: what the inline paths see
 * @base: the base layer's part
 * @heap: the heap layer's
 * @mags: the magazine layer's
 * @reclaim: the reclaim layer's
 * @caches: its first named cache
 * @undone: allocations of bulk calls that failed
 * @failures: by cause
 * @warned_size: a size over POOL_MAX_SIZE has been reported
 * @has_survivors: the pool is dead, and its live objects hold a reference
 * @has_folders: @controls and @dir have been added, as far as memory allowed, and not removed
 * @controls: its folder in sysfs
 * @dir: its folder in debugfs
 * @folder_work: adds or removes those for a caller in reclaim
 * @fail_nth: counts down to an allocation that is to fail
 * @fault: the kernel's fault injection
 * @arenas: the array behind heap.arenas
 */
struct pool {
	struct pool_head head;
	struct pool_base base;
	struct pool_heap heap;
	struct pool_magazines mags;
	struct pool_reclaim reclaim;

	struct pool_cache *caches;
	atomic64_t undone;
	atomic64_t failures[POOL_NR_FAILURES];
	atomic_t warned_size;
	atomic_t has_survivors;
	bool has_folders;
	struct pool_controls *controls;
	struct dentry *dir;
	struct work_struct folder_work;
	atomic_t fail_nth;
	struct pool_fault fault;
	struct pool_arena *arenas[];
};

static inline struct pool *pool_of(const struct pool_place *place)
{
	return container_of(place->heap, struct pool, heap);
}

static inline struct pool *pool_next(struct pool *prev)
{
	struct pool_reclaim *next = pool_list_next(prev ? &prev->reclaim : NULL);

	return next ? container_of(next, struct pool, reclaim) : NULL;
}

/* As for_each_pool_reclaim(). */
#define for_each_pool(pool) for (pool = NULL; (pool = pool_next(pool));)

/* stats.c */
extern const char * const pool_stats_failure_names[POOL_NR_FAILURES];

/* name.c */
bool pool_name_is_valid(const char *name, const char *within, const char *kind);

/* cache.c */
typedef void pool_cache_visitor(struct pool_cache *cache, const struct pool_census *census,
				void *data);
void pool_cache_visit(struct pool *pool, pool_cache_visitor *visit, void *data);
void pool_cache_free_all(struct pool *pool);

/* route.c */
extern struct pool_slot __percpu *pool_route_closed;
int pool_route_init(void);
void pool_route_exit(void);
void pool_route_allocs(struct pool *pool);
void pool_route_cache(struct pool_cache *cache);
void pool_route_set_copy(unsigned int number);
void pool_route_set_nid(unsigned int id, int nid);
int pool_route_tracing_on(void);
void pool_route_tracing_off(void);

/* May an allocation with @gfp take a cached block, and skip all that the slow path checks? */
static __always_inline bool pool_route_is_open(struct pool *pool, gfp_t gfp)
{
	struct pool_slot __percpu *slots;

	return pool_head_slots(&pool->head, gfp, &slots) && likely(slots != pool_route_closed);
}

/* hotplug.c */
int pool_hotplug_init(void);
void pool_hotplug_exit(void);

/* control.c */
int pool_control_set(struct pool *pool, const size_t *limit, const size_t *soft_limit);

/* sysfs.c */
#define POOL_NR_CONTROLS	3
#define POOL_NUMBER_MAX		64	/* bytes of text, with the NUL */
extern const struct kobj_attribute pool_sysfs_files[POOL_NR_CONTROLS];
int pool_sysfs_init(void);
void pool_sysfs_exit(void);
bool pool_sysfs_has(const char *name);
int pool_sysfs_add(struct pool *pool, const char *name);
void pool_sysfs_remove(struct pool *pool);
int pool_sysfs_parse(const char *from, const char *units, unsigned long *number);

/* debugfs.c */
void pool_debugfs_init(void);
void pool_debugfs_exit(void);
bool pool_debugfs_has(const char *name);
void pool_debugfs_add(struct pool *pool, const char *name);
void pool_debugfs_remove(struct pool *pool);

/* folder.c */
#define POOL_FOLDER_MAX		(POOL_NAME_MAX + sizeof("-4294967295"))
int pool_folder_init(void);
void pool_folder_exit(void);
void pool_folder_add(struct pool *pool);
void pool_folder_remove(struct pool *pool);

/* slowpath.c */
void *pool_slowpath_alloc(struct pool *pool, struct pool_class *class, size_t size, gfp_t gfp,
			  enum pool_failure *cause);
void pool_slowpath_refill(struct irq_work *work);

/* life.c */
int pool_life_init(void);
void pool_life_exit(void);
struct pool *pool_life_create(const char *name, const struct pool_config *config, bool sanitized);
void pool_life_quiesce(struct pool *pool);
void pool_life_destroy(struct pool *pool);
void pool_life_survivor_freed(void);
void pool_life_destroy_abandoned(struct pool *pool);
void pool_life_destroy_all(void);

/* alloc.c */
void *pool_alloc_object(struct pool *pool, size_t size, gfp_t gfp, unsigned long site);
bool pool_alloc_refuses(struct pool *pool, size_t size, gfp_t gfp);
bool pool_alloc_is_nth(struct pool *pool);
void *pool_alloc_fail(struct pool *pool, size_t size, gfp_t gfp, enum pool_failure cause);
void *pool_alloc_finish(struct pool *pool, void *block, size_t size, gfp_t gfp,
			struct pool_caller caller);

/* free.c */
bool pool_free_find_block(const void *ptr, struct pool_place *place);
bool pool_free_find(const void *ptr, struct pool_place *place);
void *pool_free_claim(const void *ptr, struct pool_place *place, struct pool_caller caller);
void pool_free_block(const struct pool_place *place, void *block);

/* later.c */
void pool_later_free_rcu(const void *ptr, struct rcu_head *head, unsigned long site);
void pool_later_finish(void *ptr, unsigned int how);

/* nolock.c */
void *pool_nolock_alloc(struct pool *pool, size_t size, unsigned long site);
void pool_nolock_free(const void *ptr, unsigned long site);

/* The whole of an allocation and of a free, for exported functions to put down to @site. */
static __always_inline void *
pool_alloc_for(struct pool *pool, size_t size, gfp_t gfp, unsigned long site)
{
	void *ptr;

	pool_might_alloc(gfp);
	if (likely(pool_try_alloc(pool, size, gfp, &ptr)))
		return ptr;
	return pool_alloc_object(pool, size, gfp, site);
}

static __always_inline void pool_free_for(const void *ptr, unsigned long site)
{
	if (unlikely(!pool_try_free(ptr)))
		pool_free_object(ptr, site);
}

#endif /* _POOL_API_H */
