/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The magazine layer: free blocks kept out of the heap, so that most calls take no shared lock.
 * The design and the words are from Bonwick and Adams, "Magazines and Vmem" (USENIX 2001).
 *
 *   sizing.c      how many free blocks a class may keep here
 *   magazine.c    a magazine: an array of free blocks
 *   depot.c       the full magazines of one class in one arena
 *   cpu.c         a CPU's own two magazines for each depot
 *   drain.c       taking those away again
 *   shed.c        giving some up before the pool grows
 *   quarantine.c  delayed reuse in a checked pool
 *   census.c      counting blocks, wherever they are
 */
#ifndef _POOL_MAGAZINE_H
#define _POOL_MAGAZINE_H

#include "../heap/heap.h"

#include <linux/irq_work.h>
#include <linux/mutex.h>

/* A pool that holds no more pages than this keeps its magazines, however long it idles. */
#define POOL_IDLE_FLOOR		(SZ_256K / PAGE_SIZE)

/* About how many blocks a caller that cannot sleep sends back to their runs in one go. */
#define POOL_ATOMIC_BLOCKS	64

/* A free may need a magazine, so this neither waits nor wakes kswapd. It can do without one. */
#define POOL_GFP_MAGAZINE	(__GFP_NOWARN | __GFP_NOMEMALLOC)

/**
 * struct pool_magazine - an array of free blocks of one class
 * @next: link in a depot
 * @count: how many blocks. While a slot points into the magazine, only the slot knows.
 * @capacity: the most that fit
 * @seen: a digest of the slot, as decay last saw it
 * @blocks: NULL, then @capacity entries with the newest block last, then NULL. No entry is NULL,
 *	in use or not, so the inline paths find both ends without a count.
 */
struct pool_magazine {
	struct pool_magazine *next;
	u16 count;
	u16 capacity;
	u16 seen;
	void *blocks[];
};

/**
 * struct pool_sizing - how much one class in one arena may keep
 * @quota: blocks; see sizing.c
 * @capacity: what its magazines should hold, as last worked out
 * @drained: blocks that went back to their runs since any was last fetched
 * @spilled: the same, less those that were fetched
 */
struct pool_sizing {
	unsigned int quota;
	unsigned int capacity;
	unsigned long drained;
	struct pool_spill spilled;
};

/**
 * struct pool_depot - one class in one arena, as this layer sees it
 * @bin: the free lists behind the depot. Its lock covers the depot too, so a miss takes only one.
 * @mags: the owner
 * @sizing: the policy's state
 * @full: magazines with blocks in them
 * @empty: the magazines that CPUs gave in exchange for those
 * @nr_blocks: blocks in @full
 * @low: the lowest @nr_blocks since the last decay
 * @quarantined: its blocks in the quarantine, under that one's lock
 * @caches: by CPU; each made by its CPU on first use
 */
struct pool_depot {
	struct pool_bin bin;
	struct pool_magazines *mags;
	struct pool_sizing sizing;
	struct pool_magazine *full;
	struct pool_magazine *empty;
	unsigned int nr_blocks;
	unsigned int low;
	unsigned int quarantined;
	struct pool_cpu_cache *caches[];
};

/**
 * struct pool_cpu_cache - one CPU's magazines for one depot
 * @own: used in place of the class's slot if the blocks are large, or of another node
 * @slot: that one or the class's, as chosen when the cache last had no magazine
 * @depot: the depot
 * @next: the CPU's next cache, largest blocks first
 * @loaded: the magazine that the slot points into, unless the slot is closed
 * @previous: a second, so that calls that go to and fro at the edge of the first stay on the CPU
 * @id: the CPU, whose lock covers the rest
 * @pops_judged: the slot's count of pops when the pool last tried to shed it
 * @revoked: another CPU has closed the slot, to take @loaded
 *
 * It lasts as long as its pool, so the list can be walked with no lock. Its size is a power of two,
 * so that kmalloc() aligns it as @own needs, and away from other CPUs' caches.
 */
struct pool_cpu_cache {
	struct pool_lone_slot own;
	struct pool_slot *slot;
	struct pool_depot *depot;
	struct pool_cpu_cache *next;
	struct pool_magazine *loaded;
	struct pool_magazine *previous;
	unsigned int id;
	u16 pops_judged;
	bool revoked;
} __aligned(128);

/**
 * struct pool_cpu - one CPU's state for one pool
 * @table: the slots of the size classes
 * @lock: covers @caches, each of them, and @allocs_judged
 * @id: the CPU
 * @caches: its first cache
 * @allocs_judged: how many of the slots' pops have gone to show that blocks were unused
 * @next: the next CPU that has a cache
 * @detour_nid: the node that gave memory when this CPU's own had none
 * @detours_left: how many more allocations go straight there
 * @wanted: size classes that pool_alloc_nolock() is running out of
 * @refill: loads those
 *
 * Every pool has one for each possible CPU, so it is kept under 1 KiB.
 */
struct pool_cpu {
	struct pool_slot_table table;
	spinlock_t lock;	/* see above */
	unsigned int id;
	struct pool_cpu_cache *caches;
	unsigned long allocs_judged;
	struct pool_cpu *next;
	int detour_nid;
	int detours_left;
	DECLARE_BITMAP(wanted, POOL_NR_CLASSES);
	struct irq_work refill;
};

/**
 * struct pool_magazines - the magazine layer's part of a pool
 * @heap: the layer below
 * @cpu: per-CPU state
 * @quarantine: NULL unless the pool is checked
 * @budget: the most that @capacity may be
 * @first_cpu: the head of the list of CPUs that have a cache
 * @nr_cpus: its length
 * @weights: the sum of the depots' claims on the budget
 * @capacity: bytes of blocks that all magazines could hold
 * @in_depots: bytes of the blocks in depots
 * @drain_mutex: one task at a time takes other CPUs' magazines, or gives pages back
 * @census_lock: keeps a census from seeing blocks that a drain has in transit
 * @revoked_at: RCU's state when decay last revoked a magazine
 */
struct pool_magazines {
	struct pool_heap *heap;
	struct pool_cpu __percpu *cpu;
	struct pool_quarantine *quarantine;
	size_t budget;
	struct pool_cpu *first_cpu;
	atomic_t nr_cpus;
	atomic_t weights;

	atomic_long_t capacity ____cacheline_aligned_in_smp;
	atomic_long_t in_depots;
	struct mutex drain_mutex;	/* see above */
	spinlock_t census_lock;		/* see above */
	unsigned long revoked_at;
};

static inline struct pool_depot *pool_depot_of(struct pool_bin *bin)
{
	return container_of(bin, struct pool_depot, bin);
}

/* sizing.c */
void pool_sizing_add_depot(struct pool_depot *depot, unsigned int size);
void pool_sizing_drop_depot(struct pool_depot *depot, unsigned int size);
void pool_sizing_set_closed(struct pool_magazines *mags, struct pool_class *class, bool closed);
void pool_sizing_set_limit(struct pool_magazines *mags, size_t limit);
bool pool_sizing_allows_magazines(struct pool_magazines *mags, unsigned int size);
bool pool_sizing_may_add(struct pool_magazines *mags, size_t bytes);
unsigned int pool_sizing_capacity(struct pool_depot *depot);
unsigned int pool_sizing_needed(struct pool_depot *depot);
bool pool_sizing_depot_has_room(struct pool_depot *depot);
bool pool_sizing_is_draining(struct pool_depot *depot);
bool pool_sizing_is_nearly_drained(struct pool_depot *depot);
void pool_sizing_spilled(struct pool_depot *depot, unsigned int blocks);
void pool_sizing_fetched(struct pool_depot *depot, unsigned int blocks);
void pool_sizing_unused(struct pool_depot *depot, unsigned int blocks);
bool pool_sizing_finds_unused(struct pool_cpu *cpu, unsigned long allocs, unsigned long blocks);
bool pool_sizing_finds_in_use(struct pool_cpu_cache *cache, unsigned int blocks);

/* The capacities that magazines are made in. Each makes an odd number of cache lines. */
#define POOL_MAGAZINE_MAX		500U
#define POOL_MAGAZINE_CAPACITIES	{ POOL_REFILL_BLOCKS, 52, 116, 244, POOL_MAGAZINE_MAX }

/* magazine.c */
int pool_magazine_init(void);
void pool_magazine_exit(void);
struct pool_magazine *pool_magazine_new(struct pool_depot *depot, bool essential);
void pool_magazine_free(struct pool_depot *depot, struct pool_magazine *mag);
void pool_magazine_fill(struct pool_depot *depot, struct pool_magazine *mag, enum pool_fit fit,
			unsigned int needed);
void pool_magazine_empty(struct pool_depot *depot, struct pool_magazine *mag);
void pool_magazine_discard(struct pool_depot *depot, struct pool_magazine **mag);
void pool_magazine_keep_newest(struct pool_depot *depot, struct pool_magazine *mag);

/* depot.c */
struct pool_depot *pool_depot_get(struct pool_magazines *mags, struct pool_arena *arena,
				  struct pool_class *class, gfp_t gfp);
struct pool_magazine *pool_depot_refill(struct pool_depot *depot, struct pool_magazine *mag,
					enum pool_fit fit, unsigned int least);
struct pool_magazine *pool_depot_spill(struct pool_depot *depot, struct pool_magazine *mag);
bool pool_depot_flush(struct pool_magazines *mags, int nid, unsigned long goal, bool may_sleep);
void pool_depot_empty(struct pool_depot *depot);
void pool_depot_free_empties(struct pool_magazines *mags);
void pool_depot_note_unused(struct pool_depot *depot, unsigned int blocks);
void pool_depot_decay(struct pool_depot *depot);
void pool_depot_forget(struct pool_depot *depot);

/* Does the depot or its bin seem to have a block to give? Takes no lock. */
static inline bool pool_depot_has_free(struct pool_depot *depot)
{
	return READ_ONCE(depot->full) || pool_bin_has_free(&depot->bin);
}

/* drain.c */
/* Whose magazines a drain may take. */
enum pool_reach {
	POOL_THIS_CPU,		/* does not sleep */
	POOL_OFFLINE_CPUS,
	POOL_HOUSEKEEPING,	/* the caller's own CPU, and those that are not isolated */
	POOL_QUIETLY,		/* the isolated too, with a grace period in place of an IPI */
	POOL_ALL_CPUS,
};

/* One step of a drain, on one cache, with its CPU's lock held. */
typedef void pool_drain_step(struct pool_cpu_cache *cache);

bool pool_drain_cache(struct pool_cpu_cache *cache, pool_drain_step *step);
pool_drain_step pool_drain_own;
void pool_drain_cpus(struct pool_magazines *mags, enum pool_reach reach, int nid);
void pool_drain_class(struct pool_magazines *mags, struct pool_class *class);
void pool_drain_unused(struct pool_magazines *mags);

/* shed.c */
bool pool_shed(struct pool_magazines *mags, struct pool_class *needy);

/* quarantine.c */
int pool_quarantine_init(struct pool_magazines *mags);
void pool_quarantine_free(struct pool_magazines *mags, const struct pool_place *place, void *block);
void pool_quarantine_flush(struct pool_magazines *mags);
void pool_quarantine_decay(struct pool_magazines *mags);
void pool_quarantine_check_bins(struct pool_magazines *mags);
size_t pool_quarantine_bytes(struct pool_magazines *mags);

/* census.c */
/**
 * struct pool_census - some classes, over all arenas and CPUs
 * @live: objects
 * @live_bytes: bytes of their blocks
 * @cached: blocks in magazines, or in quarantine
 * @free: blocks in the runs
 * @runs: runs
 * @held: bytes of those
 * @allocs: objects handed out
 * @alloc_bytes: bytes of their blocks
 * @locks: times that a bin's lock was taken
 */
struct pool_census {
	long live, live_bytes;
	unsigned long cached, free, runs;
	size_t held;
	u64 allocs, alloc_bytes, locks;
};

void pool_census_add(struct pool_magazines *mags, struct pool_class *class,
		     struct pool_census *census);
void pool_census_take(struct pool_magazines *mags, struct pool_census *census);
size_t pool_census_usable(struct pool_magazines *mags, const struct pool_census *census);
size_t pool_census_in_use(struct pool_magazines *mags);
u64 pool_census_freed(struct pool_magazines *mags);
size_t pool_census_most_cached(struct pool_magazines *mags);

/* Bytes of all the blocks ever freed. Unlike a fall in live bytes, no allocation can hide it. */
static inline u64 pool_census_freed_of(const struct pool_census *census)
{
	return census->alloc_bytes - census->live_bytes;
}

/* Bytes of the blocks that are live, or kept by a CPU. Takes no lock. */
static inline size_t pool_census_on_cpus(struct pool_magazines *mags)
{
	return pool_excess(atomic_long_read(&mags->heap->out), atomic_long_read(&mags->in_depots));
}

#endif /* _POOL_MAGAZINE_H */
