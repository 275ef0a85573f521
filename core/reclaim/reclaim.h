/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The reclaim layer: when and how a pool's memory goes back to the kernel.
 *
 *   list.c      all pools, and their reference counts
 *   callback.c  the client's reclaim callbacks
 *   evict.c     having them free objects
 *   release.c   giving back free memory, on request
 *   compact.c   having them move objects, so that pages empty
 *   headroom.c  keeping some pages spare under the limit
 *   target.c    evicting ahead of need: the soft limit, and late evictions
 *   worker.c    doing those in the background
 *   limit.c     changing the limits
 *   decay.c     giving back free memory with time
 *   cgroup.c    which cgroup's pressure reaches a pool
 *   pressure.c  the shrinker
 *   oom.c       the last chance before the OOM killer
 */
#ifndef _POOL_RECLAIM_H
#define _POOL_RECLAIM_H

#include "../magazine/magazine.h"

#include <linux/refcount.h>
#include <linux/wait.h>

/* What a callback can be called for. Each is for the sake of the pool's own limits, */
enum pool_job {
	POOL_EVICT = BIT(0),
	POOL_EVICT_ATOMIC = BIT(1),
	POOL_COMPACT = BIT(2),
};

/* and this is the same job for the sake of the system or a cgroup. */
#define POOL_FOR_SYSTEM(job)	((job) << 3)

/* Do evictions arrive too late for the allocation that asks for them? */
enum pool_lag {
	POOL_LAG_UNKNOWN,
	POOL_LAG_NONE,
	POOL_LAG_SUSPECTED,	/* the worker is to find out */
	POOL_LAG_SEEN,
};

/**
 * struct pool_callbacks - a pool's reclaim callbacks
 * @lock: covers all below but @calls, and nests with no other lock
 * @list: the registered struct pool_reclaimer, in order
 * @running: a struct pool_call for each call that is under way
 * @growing: one for each task that may be in the kernel's reclaim for the pool's sake
 * @last_serial: numbers the registrations, so that a walk can resume after a call
 * @jobs: all that the registered callbacks can do
 * @asked: bytes that the running calls were asked for
 * @exhausted: no call has freed anything since an allocation last gave up on them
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
	unsigned int jobs;
	size_t asked;
	bool exhausted;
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
 * @fruitless: pages evicted since one was last given
 */
struct pool_shortage {
	unsigned long time, pages, given, retaken, fruitless;
};

/**
 * struct pool_reclaim - the reclaim layer's part of a pool
 * @mags: the layer below
 * @heap: the layer below that
 * @callbacks: the client's
 * @decay: gives back what goes unused
 * @soft_limit: bytes, or 0
 * @background: the worker that runs callbacks outside any allocation
 * @failed: bytes that it is to evict after a failure: for the limit, and for the system
 * @wants_compaction: decay has found many free blocks
 * @lag: whether it has to evict ahead of need
 * @cached: bytes that the CPUs kept when it last looked
 * @in_vain: classes whose last eviction freed no block of theirs, as a hashed set
 * @unspent: bytes of that eviction that have not yet paid for a page
 * @shifting: no eviction has helped its own class since room was last made by compacting
 * @making_room: a task is evicting a share of the pool, in order to compact it
 * @compacting: a task is picking runs, or having them emptied
 * @misses: calls in a row that have gained little
 * @gain_left: pages that the last compaction could have gained, and did not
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
	size_t soft_limit;
	struct work_struct background;
	atomic_long_t failed[2];
	bool wants_compaction;
	enum pool_lag lag;
	size_t cached;
	unsigned long in_vain;
	size_t unspent;
	bool shifting;
	atomic_t making_room;
	atomic_t compacting;
	unsigned int misses;
	unsigned long gain_left;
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
 * struct pool_turn - one call of a callback
 * @job: what for
 * @gfp: the mask that it must obey
 * @bytes: how much to evict
 * @serial: the first callback to consider; receives the one that was called
 * @claimed: receives how much it says that it freed
 * @contended: receives whether another task is in the same callback, and so may hold its lock
 */
struct pool_turn {
	enum pool_job job;
	gfp_t gfp;
	size_t bytes;
	u64 serial;
	size_t claimed;
	bool contended;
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
bool pool_callback_call(struct pool_reclaim *reclaim, struct pool_turn *turn);
bool pool_callback_is_running_here(struct pool_callbacks *callbacks);
bool pool_callback_in_any_reclaim(void);
void pool_callback_begin_growth(struct pool_callbacks *callbacks, struct pool_call *call,
				gfp_t gfp);
void pool_callback_end_growth(struct pool_callbacks *callbacks, struct pool_call *call);

static inline bool pool_callback_can(struct pool_callbacks *callbacks, enum pool_job job)
{
	return READ_ONCE(callbacks->jobs) & job;
}

/* evict.c */
/**
 * struct pool_demand - what objects are evicted for
 * @bytes: how much to ask of the callbacks
 * @gfp: the mask that they must obey
 * @for_system: it is not the pool's own limit that is short
 * @claimed: receives how much they say that they freed
 * @retry: if set, it alone decides whether the demand is met; otherwise @bytes does
 */
struct pool_demand {
	size_t bytes;
	gfp_t gfp;
	bool for_system;
	size_t claimed;
	bool (*retry)(struct pool_demand *demand);
};

void pool_evict_once(struct pool_reclaim *reclaim, struct pool_demand *demand);
bool pool_evict_until_met(struct pool_reclaim *reclaim, struct pool_demand *demand);
bool pool_evict_bytes(struct pool_reclaim *reclaim, size_t bytes, gfp_t gfp, bool for_system);

/* Is this a caller that must not be kept long, and that may fail instead? */
static inline bool pool_evict_is_hurried(gfp_t gfp)
{
	return !gfpflags_allow_blocking(gfp) || (gfp & __GFP_NORETRY);
}

/* Bytes that wait for RCU, or that callbacks in other tasks are being asked for. */
static inline size_t pool_evict_on_its_way(struct pool_reclaim *reclaim)
{
	return pool_defer_bytes(reclaim->heap->base) + READ_ONCE(reclaim->callbacks.asked);
}

/* compact.c */
bool pool_compact_would_gain(struct pool_reclaim *reclaim, unsigned long pages);
bool pool_compact(struct pool_reclaim *reclaim, enum pool_job job, unsigned long pages,
		  enum pool_reach reach, gfp_t gfp);
unsigned long pool_compact_idle_gain(struct pool_heap *heap);
void pool_compact_slowly(struct pool_reclaim *reclaim, unsigned long pages);
void pool_compact_forget(struct pool_reclaim *reclaim);
void pool_compact_start_afresh(struct pool_reclaim *reclaim);
bool pool_compact_wait(struct pool_reclaim *reclaim);

static inline bool pool_compact_is_running(struct pool_reclaim *reclaim)
{
	return atomic_read(&reclaim->compacting);
}

/* release.c */
void pool_release_cached(struct pool_magazines *mags, enum pool_reach reach, int nid);
void pool_release_uncache(struct pool_magazines *mags, enum pool_reach reach);
unsigned long pool_release_idle(struct pool_heap *heap, unsigned long goal, bool may_sleep);
void pool_release_all_free(struct pool_magazines *mags);
void pool_release_class(struct pool_magazines *mags, struct pool_class *class);
void pool_release_objects(struct pool_magazines *mags);

/* decay.c */
void pool_decay_init(struct pool_reclaim *reclaim);
void pool_decay_soon(struct pool_reclaim *reclaim);

/* headroom.c */
/* If evictions arrive late, this share of the limit may be on its way. */
#define POOL_LEAD_SHARE		8

bool pool_headroom_is_near(struct pool_reclaim *reclaim, unsigned int pages);
bool pool_headroom_is_low(struct pool_reclaim *reclaim);
size_t pool_headroom_eviction(struct pool_reclaim *reclaim, size_t size, gfp_t gfp);
bool pool_headroom_should_evict(struct pool_reclaim *reclaim, struct pool_bin *bin,
				struct pool_class *class, unsigned int pages, gfp_t gfp);
void pool_headroom_evicted(struct pool_reclaim *reclaim, struct pool_class *class, size_t bytes,
			   bool helped);
bool pool_headroom_make_now(struct pool_reclaim *reclaim, unsigned int pages, gfp_t gfp);
void pool_headroom_refill_slowly(struct pool_reclaim *reclaim);
void pool_headroom_refill(struct pool_reclaim *reclaim);

/* target.c */
bool pool_target_seems_passed(struct pool_reclaim *reclaim);
void pool_target_learn(struct pool_reclaim *reclaim, gfp_t gfp, bool grew);
void pool_target_keep(struct pool_reclaim *reclaim);

/* worker.c */
void pool_worker_init(struct pool_reclaim *reclaim);
void pool_worker_wake(struct pool_reclaim *reclaim);
void pool_worker_allocated(struct pool_reclaim *reclaim, gfp_t gfp, bool grew);
void pool_worker_failed(struct pool_reclaim *reclaim, size_t size, bool for_system);
void pool_worker_compact(struct pool_reclaim *reclaim);
void pool_worker_forget(struct pool_reclaim *reclaim);

/* limit.c */
bool pool_limit_are_valid(const char *name, size_t limit, size_t soft_limit);
void pool_limit_set(struct pool_reclaim *reclaim, size_t limit, size_t soft_limit);
void pool_limit_enforce(struct pool_reclaim *reclaim);

/* cgroup.c */
int pool_cgroup_init(struct pool_reclaim *reclaim, struct shrinker *shrinker);
void pool_cgroup_exit(struct pool_reclaim *reclaim);
void pool_cgroup_add_nodes(struct pool_reclaim *reclaim);
bool pool_cgroup_is_shrunk(struct pool_reclaim *reclaim, struct shrink_control *sc);
bool pool_cgroup_is_full(struct pool_reclaim *reclaim, unsigned int pages);
int pool_cgroup_module_init(void);
void pool_cgroup_module_exit(void);

/* pressure.c */
int pool_pressure_module_init(void);
void pool_pressure_module_exit(void);
bool pool_pressure_node_has_plenty(int nid, bool with_page_cache);
bool pool_pressure_compact(struct pool_reclaim *reclaim, gfp_t gfp);
int pool_pressure_init(struct pool_reclaim *reclaim);
void pool_pressure_exit(struct pool_reclaim *reclaim);
unsigned long pool_pressure_count(struct pool_reclaim *reclaim, struct shrink_control *sc);
unsigned long pool_pressure_scan(struct pool_reclaim *reclaim, struct shrink_control *sc,
				 unsigned long goal);
bool pool_pressure_shrink_hard(struct pool_reclaim *reclaim, int nid, unsigned long *gained);

/* Enough to lift a zone over its watermark in a few tries. */
#define POOL_OOM_PAGES		(SZ_1M / PAGE_SIZE)

/* oom.c */
void pool_oom_init(void);
void pool_oom_exit(void);
bool pool_oom_is_near(struct pool_reclaim *reclaim, unsigned int pages);

#endif /* _POOL_RECLAIM_H */
