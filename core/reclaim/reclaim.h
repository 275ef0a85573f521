/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The reclaim layer: when and how a pool's memory goes back to the kernel.
 *
 *   list.c      all pools, and their reference counts
 *   callback.c  the client's reclaim callbacks
 *   release.c   giving back free memory, on request
 *   decay.c     the same with time
 *   limit.c     getting back under the limit
 *   cgroup.c    which cgroup's pressure reaches a pool
 *   pressure.c  the shrinker, and the OOM notifier
 */
#ifndef _POOL_RECLAIM_H
#define _POOL_RECLAIM_H

#include "../magazine/magazine.h"

#include <linux/refcount.h>
#include <linux/wait.h>

/**
 * struct pool_callbacks - a pool's reclaim callbacks
 * @lock: covers all below but @calls, and nests with no other lock
 * @list: the registered struct pool_reclaimer, in order
 * @running: a struct pool_call for each call that is under way
 * @growing: one for each task that may be in the kernel's reclaim for the pool's sake
 * @last_serial: numbers the registrations, so that a walk can resume after a call
 * @paused: no new call starts
 * @wait: woken when a call ends
 * @calls: ever made
 */
struct pool_callbacks {
	spinlock_t lock;	/* see above */
	struct list_head list;
	struct list_head running;
	struct list_head growing;
	u64 last_serial;
	bool paused;
	wait_queue_head_t wait;
	atomic64_t calls;
};

/**
 * struct pool_shortage - what a pool has given the kernel on one node while memory has been short
 * @time: jiffies at the last shrink
 * @pages: the arena's size after it
 * @given: pages given, and not taken back
 * @retaken: pages taken back, and not given again
 */
struct pool_shortage {
	unsigned long time, pages, given, retaken;
};

/**
 * struct pool_reclaim - the reclaim layer's part of a pool
 * @mags: the layer below
 * @heap: the layer below that
 * @callbacks: the client's
 * @decay: gives back what goes unused
 * @background: runs the callbacks for a caller that could not
 * @background_bytes: how much it is to ask for
 * @awaited: pages evicted under pressure, and not yet seen freed
 * @shortages: by NUMA node, under drain_mutex
 * @cgroup: NULL without POOL_ACCOUNT
 * @link: in pool_list
 * @refs: the creator, the objects that survive the pool, and whoever is working on it
 * @last_put: frees the pool, a grace period after the last reference
 */
struct pool_reclaim {
	struct pool_magazines *mags;
	struct pool_heap *heap;
	struct pool_callbacks callbacks;
	struct delayed_work decay;
	struct work_struct background;
	atomic_long_t background_bytes;
	atomic_long_t awaited;
	struct pool_shortage *shortages;
	struct pool_cgroup *cgroup;
	struct list_head link;
	refcount_t refs;
	struct rcu_work last_put;
};

/* list.c */
extern struct list_head pool_list;
void pool_list_add(struct pool_reclaim *reclaim, work_func_t last_put);
void pool_list_put(struct pool_reclaim *reclaim);
struct pool_reclaim *pool_list_next(struct pool_reclaim *prev);

static inline void pool_list_get(struct pool_reclaim *reclaim)
{
	refcount_inc(&reclaim->refs);
}

/* The body may sleep, and must not leave the loop early. */
#define for_each_pool_reclaim(reclaim) for (reclaim = NULL; (reclaim = pool_list_next(reclaim));)

/* callback.c */
/**
 * struct pool_demand - what the reclaim callbacks are run for
 * @bytes: how much to ask of them
 * @gfp: the mask that they must obey
 * @claimed: receives how much they say that they freed
 * @retry: if set, it alone decides whether the demand is met; otherwise @bytes does
 */
struct pool_demand {
	size_t bytes;
	gfp_t gfp;
	size_t claimed;
	bool (*retry)(struct pool_reclaim *reclaim, struct pool_demand *demand);
};

/**
 * struct pool_call - a task that is in a callback, or in the page allocator for the pool's sake
 * @link: in the pool's list of either
 * @sleeper_link: among all pools' running callbacks that may sleep
 * @reclaimer: the callback
 * @task: the task
 */
struct pool_call {
	struct list_head link;
	struct list_head sleeper_link;
	struct pool_reclaimer *reclaimer;
	struct task_struct *task;
};

void pool_callback_init(struct pool_callbacks *callbacks);
int pool_callback_register(struct pool_callbacks *callbacks, struct pool_reclaimer *reclaimer);
void pool_callback_unregister(struct pool_callbacks *callbacks, struct pool_reclaimer *reclaimer);
void pool_callback_unregister_all(struct pool_callbacks *callbacks);
void pool_callback_forget_all(struct pool_callbacks *callbacks);
void pool_callback_pause(struct pool_callbacks *callbacks, bool paused);
bool pool_callback_run(struct pool_reclaim *reclaim, struct pool_demand *demand);
bool pool_callback_is_running_here(struct pool_callbacks *callbacks);
bool pool_callback_in_any_reclaim(void);
void pool_callback_begin_growth(struct pool_callbacks *callbacks, struct pool_call *call,
				gfp_t gfp);
void pool_callback_end_growth(struct pool_callbacks *callbacks, struct pool_call *call);

static inline bool pool_callback_any(struct pool_callbacks *callbacks)
{
	return !list_empty_careful(&callbacks->list);
}

/* release.c */
void pool_release_cached(struct pool_magazines *mags, enum pool_reach reach, int nid);
unsigned long pool_release_idle(struct pool_heap *heap, unsigned long goal, bool may_sleep);
void pool_release_all_free(struct pool_magazines *mags);
void pool_release_objects(struct pool_magazines *mags);

/* decay.c */
void pool_decay_init(struct pool_reclaim *reclaim);
void pool_decay_soon(struct pool_reclaim *reclaim);

/* limit.c */
void pool_limit_init(struct pool_reclaim *reclaim);
bool pool_limit_is_valid(const char *name, size_t limit);
void pool_limit_set(struct pool_reclaim *reclaim, size_t limit);
void pool_limit_reclaim_later(struct pool_reclaim *reclaim, size_t bytes);

/* cgroup.c */
int pool_cgroup_init(struct pool_reclaim *reclaim, struct shrinker *shrinker);
void pool_cgroup_exit(struct pool_reclaim *reclaim);
void pool_cgroup_add_nodes(struct pool_reclaim *reclaim);
bool pool_cgroup_is_shrunk(struct pool_reclaim *reclaim, struct shrink_control *sc);
int pool_cgroup_module_init(void);
void pool_cgroup_module_exit(void);

/* pressure.c */
int pool_pressure_module_init(void);
void pool_pressure_module_exit(void);
int pool_pressure_init(struct pool_reclaim *reclaim);
void pool_pressure_exit(struct pool_reclaim *reclaim);
unsigned long pool_pressure_count(struct pool_reclaim *reclaim, struct shrink_control *sc);
unsigned long pool_pressure_scan(struct pool_reclaim *reclaim, struct shrink_control *sc,
				 unsigned long goal);
void pool_pressure_avert_oom(struct pool_reclaim *reclaim, int nid, unsigned long *gained);

#endif /* _POOL_RECLAIM_H */
