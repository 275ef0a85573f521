/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The allocator's tiers. Calls go down only.
 *
 *   alloc.c    one allocation or free that the inline path could not serve
 *   ladder.c   where to look for a block, and what to do when there is none
 *   cache.c    per-CPU batches; drain.c takes them away
 *   depot.c    a class on a node: full batches
 *   bin.c      a class on a node: free lists in runs of pages
 *   chunk.c    a node's idle pages, usable by any class
 *   page.c     the first level: the page allocator and the limit
 *
 * Lock order:
 *
 *   route_mutex
 *     pool->drain_mutex
 *       pool->stats_lock
 *         pool_cpu->lock
 *           bin->lock
 *             node->lock
 *
 * pool->reclaim_lock and check->lock nest with none of the spinlocks. Every spinlock is
 * taken with interrupts off, for a time that does not grow with the number of objects. Nothing
 * that may sleep is allocated under drain_mutex, because reclaim takes it. An NMI takes no lock.
 */
#ifndef _POOL_CORE_H
#define _POOL_CORE_H

#undef pr_fmt
#define pr_fmt(fmt) "pool_alloc: " fmt

#include "../pool_alloc.h"

#include <linux/fault-inject.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "run.h"

#define POOL_NAME_MAX		63

#define POOL_NR_CLASSES		(POOL_NR_SMALL + 8 * (KMALLOC_SHIFT_MAX - PAGE_SHIFT - 2))
#define POOL_CLASS_IDLE		POOL_NR_CLASSES		/* marks pages that no class has */
#define POOL_NR_SLOTS		(POOL_CLASS_IDLE + 1)

#define POOL_CPU_ALIGN		roundup_pow_of_two(POOL_NR_SLOTS * sizeof(struct pool_slot))
#define POOL_FULLNESS_LEVELS	4

/* Larger chunks would be costly orders, and leave more of a small pool unused. */
#define POOL_CHUNK_PAGES	PFN_UP(SZ_32K)

#if IS_ENABLED(CONFIG_KUNIT)
#define POOL_EXPORT_FOR_TESTS(symbol)	EXPORT_SYMBOL_GPL(symbol)
#else
#define POOL_EXPORT_FOR_TESTS(symbol)
#endif

/* What a refill may take for a class that has not yet shown that it reuses its blocks. */
#define POOL_REFILL_BYTES	SZ_32K

/* A pool this small is left as it is, however long it idles. */
#define POOL_IDLE_FLOOR		(SZ_256K / PAGE_SIZE)

/* A free may need a batch, so this neither waits nor wakes kswapd. The caller can do without. */
#define POOL_GFP_BATCH		(__GFP_NOWARN | __GFP_NOMEMALLOC)

/* A sanitizer needs to see each object, so it makes every pool a checked one. */
#define POOL_SANITIZED		(IS_ENABLED(CONFIG_KASAN_GENERIC) || IS_ENABLED(CONFIG_KMSAN) || \
				 IS_ENABLED(CONFIG_DEBUG_KMEMLEAK))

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
 * struct pool_batch - an array of free blocks of one class
 * @next: link in a bin's depot
 * @count: how many blocks. While a slot points into the batch, only the slot knows.
 * @capacity: the most that fit
 * @seen: a digest of the slot, as idle decay last saw it
 * @grown: no larger batch was allowed when this one was made
 * @blocks: NULL, then @capacity cells with the newest block last, then NULL
 */
struct pool_batch {
	struct pool_batch *next;
	u16 count;
	u16 capacity;
	u16 seen;
	bool grown;
	void *blocks[];
};

/**
 * struct pool_cpu - one CPU's cache for one pool
 * @slots: what the inline paths use, under the CPU's pool_guard. Aligned so that the
 *	address of a slot gives this structure, and the class.
 * @pool: the owner
 * @lock: covers the next three
 * @hands: for each class, the batches behind the slot; made on first use
 * @shed_paid: how many of the slots' pops have been spent on shedding
 * @retired: classes whose slot another CPU has closed, to take the batch
 * @wanted: classes that pool_alloc_nolock() has run out of
 * @refill: loads those
 */
struct pool_cpu {
	struct pool_slot slots[POOL_NR_SLOTS];
	struct pool *pool;
	spinlock_t lock;	/* see above */
	struct pool_hand *hands;
	unsigned long shed_paid;
	DECLARE_BITMAP(retired, POOL_NR_CLASSES);
	DECLARE_BITMAP(wanted, POOL_NR_CLASSES);
	struct irq_work refill;
};

/**
 * struct pool_bin - one class on one node
 * @lock: covers all that changes here, and the runs' free lists
 * @class: the class
 * @size: its block size
 * @batch_size: the capacity of new batches; grows without the lock
 * @overflowed: a CPU has run out of room since one last ran out of blocks
 * @cells_earned: progress toward the next @batch_size
 * @node: the node
 * @runs: [0] those with nothing on their free list, then by level, fullest first
 * @carving: the newest run, while part of it has never been handed out
 * @carve_next: where in the class's order of blocks that part starts
 * @carve_left: the blocks in it
 * @depot: full batches
 * @empties: the batches that were exchanged for those
 * @nr_depot: blocks in @depot
 * @depot_low: the lowest @nr_depot since the last decay
 * @depot_room: the most blocks that @depot may take
 * @spilled: blocks that went back to their runs for lack of room, and were not yet missed
 * @nr_out: blocks that are live, on a CPU, or in @depot
 * @nr_free: blocks on free lists, and not yet carved
 * @nr_runs: runs
 * @nr_pages: their pages
 * @allocs: allocations that went past the CPUs' slots
 * @locks: times that @lock was taken
 */
struct pool_bin {
	spinlock_t lock;	/* see above */
	unsigned int class;
	unsigned int size;
	unsigned int batch_size;
	bool overflowed;
	u16 cells_earned;
	struct pool_node *node;

	struct hlist_head runs[POOL_FULLNESS_LEVELS + 1];
	struct pool_run *carving;
	unsigned int carve_next;
	unsigned int carve_left;

	struct pool_batch *depot;
	struct pool_batch *empties;
	unsigned int nr_depot;
	unsigned int depot_low;
	unsigned int depot_room;
	unsigned int spilled;

	unsigned long nr_out;
	unsigned long nr_free;
	unsigned long nr_runs;
	unsigned long nr_pages;
	u64 allocs;
	u64 locks;
};

/**
 * struct pool_shortage - what a node has given the kernel while memory has been short
 * @time: jiffies at the last shrink
 * @pages: the node's size after it
 * @given: pages given, and not taken back
 * @retaken: pages taken back, and not given again
 */
struct pool_shortage {
	unsigned long time, pages, given, retaken;
};

/**
 * struct pool_node - a pool's memory on one NUMA node, or from the emergency reserves
 * @pool: the owner
 * @home: the index in pool->nodes
 * @bins: each made on first use
 * @nr_pages: all of the pool's pages here
 * @shortage: under drain_mutex
 * @lock: covers all below
 * @chunk: the newest chunk of single pages
 * @chunk_order: its pages, in the order in which they are used
 * @start_free: the next of those
 * @end_free: their end
 * @idle: other idle runs, by the log of their length
 * @nr_idle: pages in the chunk and in those runs
 * @idle_low: the lowest @nr_idle since the last decay
 * @idle_shown: how much of @nr_idle MemAvailable knows of
 * @locks: times that @lock was taken
 */
struct pool_node {
	struct pool *pool;
	unsigned int home;
	struct pool_bin *bins[POOL_NR_CLASSES];
	atomic_long_t nr_pages;
	struct pool_shortage shortage;

	spinlock_t lock;	/* see above */
	struct page *chunk;
	u16 chunk_order[POOL_CHUNK_PAGES];
	u16 *start_free;
	u16 *end_free;
	struct hlist_head idle[POOL_NR_ORDERS];
	unsigned long nr_idle;
	unsigned long idle_low;
	unsigned long idle_shown;
	u64 locks;
};

struct pool {
	/* Read on every path, and seldom written. */
	struct pool_head head;
	struct pool_cpu __percpu *cpu;
	struct pool_check *check;	/* NULL unless each object is tracked */
	unsigned int flags;
	bool defers;			/* has ever had a deferred free */
	bool dead;			/* destroyed, but objects survive */
	size_t limit;
	unsigned long secret;		/* encodes the free lists */
	struct mem_cgroup *memcg;
	struct pool_cgroup *cgroup;	/* NULL without POOL_ACCOUNT */
	DECLARE_BITMAP(classes, POOL_NR_CLASSES);	/* those that have a bin */
	char name[POOL_NAME_MAX + 1];

	atomic_long_t held ____cacheline_aligned_in_smp;	/* pages */
	atomic_long_t peak_held;
	atomic_long_t released;		/* pages, ever */
	atomic_long_t overhead;		/* bytes */
	atomic_long_t cache_room;	/* bytes that all batches could hold */
	atomic64_t undone;		/* allocations of failed bulk calls */
	atomic64_t reclaim_calls;
	atomic64_t failures[POOL_NR_FAILURES];
	atomic_t warned_flags;		/* refused gfp flags */
	atomic_t warned_size;

	struct mutex drain_mutex;	/* one task at a time gives memory back */
	spinlock_t stats_lock;		/* hides a drain's blocks in transit from statistics */
	unsigned long retired_at;	/* RCU's state when decay last retired a batch */
	struct delayed_work decay;
	atomic_long_t awaited;		/* pages evicted under pressure, and not yet seen freed */

	spinlock_t reclaim_lock;	/* covers the five below */
	struct list_head reclaimers;
	struct list_head running;	/* calls of reclaimers that are under way */
	struct list_head growing;	/* tasks that may be in reclaim for the pool's sake */
	u64 last_serial;
	bool reclaim_paused;
	wait_queue_head_t reclaim_wait;
	struct work_struct background;
	atomic_long_t background_bytes;

	struct list_head link;		/* in pool_list */
	refcount_t refs;
	atomic_t has_survivors;		/* which hold a reference */
	struct rcu_work release;
	struct dentry *dir;
	struct work_struct dir_work;
	atomic_t fail_nth;
#ifdef CONFIG_FAULT_INJECTION_DEBUG_FS
	struct fault_attr fault;
#endif
#if IS_ENABLED(CONFIG_KUNIT)
	bool (*fail_pages)(struct pool *pool, gfp_t gfp, unsigned int order);
#endif
	struct pool_node *nodes[];	/* by node, then the reserves; made on first use */
};

#define POOL_HOME_RESERVE	nr_node_ids

static inline struct pool_node *pool_node(struct pool *pool, unsigned int home)
{
	return READ_ONCE(pool->nodes[home]);
}

static inline struct pool_bin *pool_bin(struct pool_node *node, unsigned int class)
{
	return node ? READ_ONCE(node->bins[class]) : NULL;
}

static inline struct pool_node *pool_next_node(struct pool *pool, struct pool_node *prev)
{
	struct pool_node *node = NULL;
	unsigned int home;

	for (home = prev ? prev->home + 1 : 0; !node && home <= POOL_HOME_RESERVE; home++)
		node = pool_node(pool, home);
	return node;
}

/* The bin after @prev, in order of class and then of node. */
static inline struct pool_bin *pool_next_bin(struct pool *pool, struct pool_bin *prev)
{
	struct pool_node *node = prev ? prev->node : NULL;
	unsigned int class = prev ? prev->class : 0;

	for_each_set_bit_from(class, pool->classes, POOL_NR_CLASSES) {
		while ((node = pool_next_node(pool, node))) {
			if (pool_bin(node, class))
				return pool_bin(node, class);
		}
	}
	return NULL;
}

#define for_each_pool_node(node, pool) for (node = NULL; (node = pool_next_node(pool, node));)
#define for_each_pool_bin(bin, pool) for (bin = NULL; (bin = pool_next_bin(pool, bin));)

static inline struct pool_slot __percpu *pool_slot(struct pool *pool, unsigned int class)
{
	return &pool->cpu->slots[class];
}

static inline u64 pool_cache_pops(struct pool_cpu *cpu, unsigned int class)
{
	/* The CPU may be popping, but then no answer is exact for long. */
	return data_race(cpu->slots[class].allocs);
}

/* The block size of each class, and 0 for POOL_CLASS_IDLE. */
extern u32 pool_class_sizes[POOL_NR_SLOTS];

static inline size_t pool_class_size(unsigned int class)
{
	return pool_class_sizes[class];
}

/* The usable size that a request for @size bytes gets. */
static inline size_t pool_round_size(size_t size)
{
	return pool_class_size(pool_class_of(size));
}

static inline size_t pool_alignment(size_t size)
{
	return max_t(size_t, size & -size, POOL_GRAIN);
}

/* The shortest run that holds a block of @class. */
static inline unsigned int pool_class_min_pages(unsigned int class)
{
	return 1U << get_order(pool_class_size(class));
}

static inline bool pool_has_callbacks(struct pool *pool)
{
	return !list_empty_careful(&pool->reclaimers);
}

/* With init_on_free, clients count on cleared memory, but idle pages hold old links. */
static inline bool pool_wants_zero(gfp_t gfp)
{
	return want_init_on_alloc(gfp) || want_init_on_free();
}

static inline unsigned long pool_held(struct pool *pool)
{
	return atomic_long_read(&pool->held);
}

/* In pages. */
static inline unsigned long pool_limit(struct pool *pool)
{
	return READ_ONCE(pool->limit) >> PAGE_SHIFT ?: ULONG_MAX;
}

/**
 * struct pool_place - where an address lies
 * @pool: its pool
 * @page: its page
 * @class: its class, or POOL_CLASS_IDLE
 */
struct pool_place {
	struct pool *pool;
	struct page *page;
	unsigned int class;
};

/* The alignment of struct pool_cpu makes this work. */
static inline unsigned int pool_slot_class(struct pool_slot __percpu *slot)
{
	return (unsigned long)raw_cpu_ptr(slot) % POOL_CPU_ALIGN / sizeof(*slot);
}

/* Returns false if @ptr is no pool's. Safe in any context. */
static inline bool pool_locate(const void *ptr, struct pool_place *place)
{
	struct pool_slot __percpu *slot;
	unsigned int mark;

	if (unlikely(!pool_find_page(ptr, &place->page, &mark) ||
		     (mark & POOL_MARK_MASK) != POOL_MARK))
		return false;

	slot = pool_page_slot(place->page);
	if (unlikely(!slot))
		return false;
	place->class = pool_slot_class(slot);
	place->pool = ((struct pool_cpu *)raw_cpu_ptr(slot - place->class))->pool;
	return true;
}

static inline size_t pool_block_size(const struct pool_place *place)
{
	return pool_class_size(place->class);
}

/* The start of the block that @ptr is in. */
static inline void *pool_block_of(const struct pool_place *place, const void *ptr)
{
	u32 offset = ptr - pool_run_start(pool_run_of(place->page));

	return (void *)ptr - offset % (u32)pool_block_size(place);
}

/* ../pool_alloc.c */
extern struct workqueue_struct *pool_wq;
extern struct workqueue_struct *pool_callback_wq;	/* for what runs clients' code */

/* class.c */
/**
 * struct pool_order - the order in which a new run's blocks are handed out
 * @count: the blocks in the class's longest run. A shorter run skips those that it lacks.
 * @blocks: their numbers
 */
struct pool_order {
	unsigned int count;
	u16 *blocks;
};

extern struct pool_order pool_class_orders[POOL_NR_CLASSES];
int pool_classes_init(void);
void pool_classes_exit(void);
void pool_cover_memory(void);
void pool_make_order(u16 *order, unsigned int count);
unsigned int pool_class_run_pages(unsigned int class, unsigned long most);
void pool_zero_blocks(void **blocks, size_t n, unsigned int class);

/* list.c */
extern struct list_head pool_list;
void pool_list_add(struct pool *pool);
void pool_put(struct pool *pool);
struct pool *pool_list_next(struct pool *prev);

/* The body may sleep, and must not leave the loop early. */
#define for_each_pool(pool) for (pool = NULL; (pool = pool_list_next(pool));)

/* life.c */
extern struct kmem_cache *pool_descriptors;
struct pool *pool_new(const char *name, const struct pool_config *config, bool sanitized);
void pool_end(struct pool *pool);
void pool_reap_soon(void);
void pool_end_all(void);
void pool_quiesce(struct pool *pool);
bool pool_limit_is_valid(const char *name, size_t limit);

/* page.c */
struct page *pool_pages_get(struct pool *pool, int nid, unsigned int nr_runs,
			    unsigned int run_pages, gfp_t gfp);
void pool_pages_put(struct pool *pool, struct pool_run *run);
void pool_pages_disown(struct pool *pool, struct pool_run *run);
void pool_pages_check_refs(struct pool *pool, struct pool_run *run);
void pool_pages_show(int nid, long pages);
unsigned int pool_page_home(struct page *page);
void *pool_meta_alloc(struct pool *pool, size_t size, gfp_t gfp, int nid);
void pool_meta_free(struct pool *pool, void *meta, size_t size);

/* chunk.c */
struct pool_node *pool_node_get(struct pool *pool, unsigned int home, gfp_t gfp);
struct pool_node *pool_chunk_add(struct pool *pool, int nid, unsigned int nr_runs,
				 unsigned int run_pages, gfp_t gfp);
unsigned int pool_chunk_pages(struct pool *pool, unsigned int class);
struct pool_run *pool_run_get(struct pool_node *node, unsigned int class, unsigned int least,
			      unsigned int pages);
void pool_runs_put(struct pool_node *node, struct hlist_head *runs);
void pool_node_exchange(struct pool_node *node, unsigned int pages);
unsigned long pool_node_release(struct pool_node *node, unsigned long goal, bool may_sleep);
unsigned long pool_node_unused(struct pool_node *node);

/* What run a bin may make from idle pages, if it has no free block. */
enum pool_fit {
	POOL_NO_RUN,
	POOL_BEST_RUN,	/* of the length that suits its class */
	POOL_ANY_RUN,
};

/* bin.c */
struct pool_bin *pool_bin_get(struct pool_node *node, unsigned int class, gfp_t gfp);
unsigned int pool_bin_run_pages(struct pool_bin *bin);
unsigned int pool_bin_take(struct pool_bin *bin, void **end, unsigned int n,
			   enum pool_fit fit);
void pool_bin_give(struct pool_bin *bin, void **blocks, unsigned int n);
void *pool_bin_alloc(struct pool_bin *bin, enum pool_fit fit);
struct pool_bin *pool_home_bin(const struct pool_place *place);
bool pool_bin_has_newest(const struct pool_place *place, const void *block);
void pool_bin_free(const struct pool_place *place, void *block);
void pool_bin_reset(struct pool_bin *bin);
void pool_bin_check_refs(struct pool_bin *bin);
void pool_bin_disown(struct pool_bin *bin);

static inline void pool_bin_lock(struct pool_bin *bin, unsigned long *flags)
	__acquires(&bin->lock)
{
	spin_lock_irqsave(&bin->lock, *flags);
	bin->locks++;
}

static inline void pool_bin_unlock(struct pool_bin *bin, unsigned long *flags)
	__releases(&bin->lock)
{
	spin_unlock_irqrestore(&bin->lock, *flags);
}

/* depot.c */
int pool_batches_init(void);
void pool_batches_exit(void);
unsigned int pool_first_batch_size(unsigned int class);
bool pool_batch_may_grow(struct pool_bin *bin);
bool pool_class_is_cached(struct pool *pool, unsigned int class);
void pool_batch_ran_out(struct pool_bin *bin);
struct pool_batch *pool_batch_new(struct pool_bin *bin);
void pool_batch_discard(struct pool_bin *bin, struct pool_batch *batch);
void pool_batch_thin(struct pool_bin *bin, struct pool_batch *batch);
struct pool_batch *pool_depot_refill(struct pool_bin *bin, struct pool_batch *batch,
				     enum pool_fit fit);
struct pool_batch *pool_depot_spill(struct pool_bin *bin, struct pool_batch *batch);
bool pool_depot_flush_one(struct pool_bin *bin);
void pool_depot_free_empties(struct pool_bin *bin);
void pool_depot_decay(struct pool_bin *bin);
void pool_depot_forget(struct pool_bin *bin);

/* cache.c */
DECLARE_PER_CPU(int, pool_cpu_node);
DECLARE_PER_CPU(bool, pool_cpu_changes_node);
void pool_slots_init(struct pool_slot *slots, unsigned int count);
int pool_cache_init(struct pool *pool, void (*refill)(struct irq_work *work));
void pool_cache_exit(struct pool *pool);
size_t pool_cache_count(struct pool_cpu *cpu, unsigned int class);
bool pool_cache_load(struct pool_bin *bin, enum pool_fit fit, void **block);
bool pool_cache_swap(struct pool_slot __percpu *slot, const void *block);
bool pool_cache_needs_load(struct pool *pool, unsigned int class);
bool pool_cache_push(const struct pool_place *place, void *block);
bool pool_cache_has_newest(const struct pool_place *place, const void *block);
bool pool_cache_had_newest(const struct pool_place *place, const void *block);
bool pool_cache_store(const struct pool_place *place, void *block);

/* drain.c */
/* Whose batches a drain may take. */
enum pool_reach {
	POOL_THIS_CPU,		/* does not sleep */
	POOL_OFFLINE_CPUS,
	POOL_HOUSEKEEPING,	/* all CPUs but the isolated */
	POOL_ALL_CPUS,
};

void pool_cache_drain(struct pool *pool, enum pool_reach reach, int nid);
bool pool_cache_shed(struct pool *pool, unsigned int needy);
void pool_cache_decay(struct pool *pool);

/* cpus.c */
int pool_cpus_init(void);
void pool_cpus_exit(void);
void pool_route_allocs(struct pool *pool);
int pool_tracing_on(void);
void pool_tracing_off(void);

/* alloc.c */
void *pool_alloc_object(struct pool *pool, size_t size, gfp_t gfp, unsigned long site);
bool pool_refuses(struct pool *pool, size_t size, gfp_t gfp);
bool pool_is_nth(struct pool *pool);
void *pool_fail(struct pool *pool, size_t size, gfp_t gfp, enum pool_failure cause);
void *pool_hand_out(struct pool *pool, void *block, size_t size, gfp_t gfp, unsigned long site);
bool pool_find_block(const void *ptr, struct pool_place *place);
bool pool_find(const void *ptr, struct pool_place *place);
void *pool_take_back(const void *ptr, struct pool_place *place, unsigned long site, gfp_t gfp);
void pool_recycle(const struct pool_place *place, void *block);
void pool_free_object(const void *ptr, unsigned long site);
void pool_free_block(const struct pool_place *place, void *block);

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

/* ladder.c */
void *pool_alloc_block(struct pool *pool, size_t size, gfp_t gfp, enum pool_failure *cause);
void pool_preload(struct pool *pool, unsigned int class);

/* reclaim.c */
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
	bool (*retry)(struct pool *pool, struct pool_demand *demand);
};

/* A task that is in a callback, or in the page allocator on the pool's behalf. */
struct pool_call {
	struct list_head link;
	struct list_head sleeper_link;	/* among all pools' callbacks that may sleep */
	struct pool_reclaimer *reclaimer;
	struct task_struct *task;
};

void pool_reclaim_init(struct pool *pool);
bool pool_reclaim(struct pool *pool, struct pool_demand *demand);
bool pool_in_own_callback(struct pool *pool);
bool pool_in_reclaim(void);
void pool_growth_begin(struct pool *pool, struct pool_call *call, gfp_t gfp);
void pool_growth_end(struct pool *pool, struct pool_call *call);
void pool_reclaim_pause(struct pool *pool, bool paused);
void pool_reclaim_exit(struct pool *pool);

/* idle.c */
void pool_idle_init(struct pool *pool);
void pool_free_empty_batches(struct pool *pool);
size_t pool_cached_bytes(struct pool *pool);
void pool_decay_soon(struct pool *pool);
unsigned long pool_idle_pages(struct pool *pool);
bool pool_flush_depots(struct pool *pool, int nid, unsigned long goal, bool may_sleep);
void pool_drain(struct pool *pool, enum pool_reach reach, int nid);
unsigned long pool_release(struct pool *pool, unsigned long goal, bool may_sleep);
void pool_trim_pages(struct pool *pool);
void pool_reclaim_later(struct pool *pool, size_t bytes);
void pool_set_limit(struct pool *pool, size_t limit);
void pool_free_all(struct pool *pool);

/* pressure.c */
extern struct shrinker *pool_shrinker;
int pool_pressure_init(void);
void pool_pressure_exit(void);
unsigned long pool_pressure_count(struct pool *pool, struct shrink_control *sc);
unsigned long pool_pressure_scan(struct pool *pool, struct shrink_control *sc, unsigned long goal);
void pool_pressure_avert_oom(struct pool_node *node, unsigned long *gained);

/* cgroup.c */
int pool_cgroup_init(struct pool *pool);
void pool_cgroup_exit(struct pool *pool);
void pool_cgroup_add_nodes(struct pool *pool);
bool pool_cgroup_is_shrunk(struct pool *pool, struct shrink_control *sc);

/* defer.c */
void pool_defer_init(void);
void pool_defer_exit(void);
void pool_defer_rcu(const void *ptr, struct rcu_head *head, unsigned long site);
bool pool_defer_has_newest(const void *block);
void pool_defer_free(struct pool *pool, void *block);
void pool_defer_flush(struct pool *pool);
bool pool_defer_settle(struct pool *pool, unsigned long deadline);
void pool_defer_await(struct pool *pool, unsigned long deadline);

/* nolock.c */
void *pool_nolock_alloc(struct pool *pool, size_t size, unsigned long site);
void pool_nolock_free(const void *ptr, unsigned long site);
void pool_nolock_refill(struct irq_work *work);

/* stats.c */
/**
 * struct pool_class_stats - some classes, over all nodes and CPUs
 * @live: objects
 * @live_bytes: bytes of their blocks
 * @cached: blocks in batches, or waiting for reuse in a checked pool
 * @free: blocks in the runs
 * @runs: runs
 * @held: bytes of those
 * @allocs: objects handed out
 * @alloc_bytes: bytes of their blocks
 * @locks: times that a bin's lock was taken
 */
struct pool_class_stats {
	long live, live_bytes;
	unsigned long cached, free, runs;
	size_t held;
	u64 allocs, alloc_bytes, locks;
};

extern const char * const pool_failure_names[POOL_NR_FAILURES];
void pool_class_stats(struct pool *pool, unsigned int first, unsigned int end,
		      struct pool_class_stats *stats);
size_t pool_in_use(struct pool *pool);
u64 pool_freed_bytes(struct pool *pool);

/* debugfs.c */
void pool_debugfs_init(void);
void pool_debugfs_exit(void);
void pool_debugfs_add(struct pool *pool);
void pool_debugfs_remove(struct pool *pool);

/* report.c */
__printf(3, 4) __cold
void pool_report(struct pool *pool, const char *fault, const char *format, ...);
void pool_report_flags(struct pool *pool, gfp_t refused);

#endif /* _POOL_CORE_H */
