/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The heap layer: a pool's pages, and the free lists in them. It is a whole allocator by itself,
 * the SGI one, with a lock taken for every call. The magazine layer above only makes it fast.
 *
 *   page.c     the first level: runs from the page allocator, within the limit
 *   arena.c    the idle runs on one NUMA node
 *   bin.c      one class in one arena: its runs, and their free lists
 *   pick.c     choosing runs that are to be emptied
 *   track.c    redzones and a record for each object of a checked pool
 *   owners.c   who has those objects
 */
#ifndef _POOL_HEAP_H
#define _POOL_HEAP_H

#include "../base/base.h"
#include "run.h"

/* Larger chunks would be costly orders, and leave more of a small pool unused. */
#define POOL_CHUNK_PAGES	PFN_UP(SZ_32K)
#define POOL_HEADROOM_SHARE	64	/* of a limit */
#define POOL_FULLNESS_LEVELS	4
#define POOL_PICKED_LEVEL	(POOL_FULLNESS_LEVELS + 1)

/* One arena for each NUMA node, by its number, and then this one for the emergency reserves. */
#define POOL_ARENA_RESERVE	nr_node_ids

/**
 * struct pool_bin - one class in one arena
 * @lock: covers all below, the runs' free lists, and the depot that contains the bin
 * @class: the class
 * @size: its block size
 * @arena: the arena
 * @runs: [0] those with nothing on their free list, then by level, fullest first, then the picked
 * @carving: the newest run, while some of its blocks have never been handed out
 * @carve_next: the next of those, as a place in the class's struct pool_class_order
 * @carve_left: how many there are
 * @nr_out: blocks that are live or in a magazine
 * @nr_free: blocks on free lists, and not yet carved
 * @nr_runs: runs
 * @nr_pages: their pages
 * @picked_blocks: the capacity of the picked runs
 * @picked_free: their part of @nr_free
 * @allocs: allocations that bypassed the magazines
 * @locks: times that @lock was taken
 *
 * @nr_out + @nr_free is the capacity of the runs, and no run is wholly free.
 */
struct pool_bin {
	spinlock_t lock;	/* see above */
	unsigned int class;
	unsigned int size;
	struct pool_arena *arena;

	struct hlist_head runs[POOL_PICKED_LEVEL + 1];
	struct pool_run *carving;
	unsigned int carve_next;
	unsigned int carve_left;

	unsigned long nr_out;
	unsigned long nr_free;
	unsigned long nr_runs;
	unsigned long nr_pages;
	unsigned long picked_blocks;
	unsigned long picked_free;
	u64 allocs;
	u64 locks;
};

/**
 * struct pool_arena - a pool's memory on one NUMA node, or from the emergency reserves
 * @heap: the owner
 * @id: the NUMA node, or POOL_ARENA_RESERVE
 * @bins: each made on first use
 * @nr_pages: the bins' pages, and @nr_idle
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
struct pool_arena {
	struct pool_heap *heap;
	unsigned int id;
	struct pool_bin *bins[POOL_NR_CLASSES];
	atomic_long_t nr_pages;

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

/**
 * struct pool_heap - the heap layer's part of a pool
 * @base: the layer below
 * @table: each CPU's slots, whose addresses label the pages
 * @tracker: NULL unless the pool is checked
 * @arenas: by id; each made on first use
 * @limit: the most bytes of pages, or 0
 * @secret: encodes the free lists
 * @memcg: whom the pages are charged to, with POOL_ACCOUNT
 * @classes: those that have a bin
 * @fail_pages: lets a test make the page allocator fail
 * @held: pages, those being allocated included
 * @peak_held: the most that @held has been
 * @released: pages ever given back to the kernel
 * @picked: pages of picked runs
 * @out: bytes of the blocks that are out of their runs
 */
struct pool_heap {
	struct pool_base *base;
	struct pool_slot_table __percpu *table;
	struct pool_tracker *tracker;
	struct pool_arena **arenas;
	size_t limit;
	unsigned long secret;
	struct mem_cgroup *memcg;
	DECLARE_BITMAP(classes, POOL_NR_CLASSES);
#if IS_ENABLED(CONFIG_KUNIT)
	bool (*fail_pages)(gfp_t gfp, unsigned int order);
#endif

	atomic_long_t held ____cacheline_aligned_in_smp;
	atomic_long_t peak_held;
	atomic_long_t released;
	atomic_long_t picked;
	atomic_long_t out;
};

/**
 * struct pool_slot_table - one CPU's slots for one pool
 * @slots: by class
 * @heap: the owner
 *
 * The table is aligned to POOL_TABLE_ALIGN, so a slot's address gives both its class and the
 * table. That lets one word in struct page tell a free all that it needs to know.
 */
struct pool_slot_table {
	struct pool_slot slots[POOL_NR_SLOTS];
	struct pool_heap *heap;
};

#define POOL_TABLE_ALIGN	roundup_pow_of_two(POOL_NR_SLOTS * sizeof(struct pool_slot))

static inline struct pool_slot __percpu *pool_heap_slot(struct pool_heap *heap, unsigned int class)
{
	return &heap->table->slots[class];
}

static inline unsigned int pool_slot_class(struct pool_slot __percpu *slot)
{
	return (unsigned long)raw_cpu_ptr(slot) % POOL_TABLE_ALIGN / sizeof(*slot);
}

/* This CPU's copy of the table that @slot is in. */
static inline struct pool_slot_table *pool_slot_table(struct pool_slot __percpu *slot)
{
	return (struct pool_slot_table *)raw_cpu_ptr(slot - pool_slot_class(slot));
}

/* In pages. */
static inline unsigned long pool_heap_held(struct pool_heap *heap)
{
	return atomic_long_read(&heap->held);
}

/* In pages. */
static inline unsigned long pool_heap_limit(struct pool_heap *heap)
{
	return READ_ONCE(heap->limit) >> PAGE_SHIFT ?: ULONG_MAX;
}

static inline struct pool_arena *pool_heap_arena(struct pool_heap *heap, unsigned int id)
{
	return READ_ONCE(heap->arenas[id]);
}

static inline struct pool_bin *pool_arena_bin(struct pool_arena *arena, unsigned int class)
{
	return arena ? READ_ONCE(arena->bins[class]) : NULL;
}

static inline struct pool_arena *pool_heap_next_arena(struct pool_heap *heap,
						      struct pool_arena *prev)
{
	struct pool_arena *arena = NULL;
	unsigned int id;

	for (id = prev ? prev->id + 1 : 0; !arena && id <= POOL_ARENA_RESERVE; id++)
		arena = pool_heap_arena(heap, id);
	return arena;
}

/* The bin after @prev, in order of class and then of arena. */
static inline struct pool_bin *pool_heap_next_bin(struct pool_heap *heap, struct pool_bin *prev)
{
	struct pool_arena *arena = prev ? prev->arena : NULL;
	unsigned int class = prev ? prev->class : 0;

	for_each_set_bit_from(class, heap->classes, POOL_NR_CLASSES) {
		while ((arena = pool_heap_next_arena(heap, arena))) {
			if (pool_arena_bin(arena, class))
				return pool_arena_bin(arena, class);
		}
	}
	return NULL;
}

#define for_each_pool_arena(arena, heap) \
	for (arena = NULL; (arena = pool_heap_next_arena(heap, arena));)
#define for_each_pool_bin(bin, heap) for (bin = NULL; (bin = pool_heap_next_bin(heap, bin));)

/**
 * struct pool_place - where an address lies
 * @heap: its pool's heap
 * @page: its page
 * @class: its class, or POOL_CLASS_IDLE
 */
struct pool_place {
	struct pool_heap *heap;
	struct page *page;
	unsigned int class;
};

/* Returns false if @ptr is no pool's. Safe in any context. */
static inline bool pool_place_find(const void *ptr, struct pool_place *place)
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
	place->heap = pool_slot_table(slot)->heap;
	return true;
}

static inline size_t pool_place_size(const struct pool_place *place)
{
	return pool_class_size(place->class);
}

/* The start of the block that @ptr is in. */
static inline void *pool_place_block(const struct pool_place *place, const void *ptr)
{
	u32 size = pool_place_size(place);
	void *first = pool_run_blocks(pool_run_of(place->page), size);

	return ptr < first ? first : (void *)ptr - (u32)(ptr - first) % size;
}

static inline unsigned int pool_page_arena_id(struct page *page)
{
	if (unlikely(pool_page_mark(page) & POOL_MARK_RESERVE))
		return POOL_ARENA_RESERVE;
	return page_to_nid(page);
}

static inline struct pool_bin *pool_place_bin(const struct pool_place *place)
{
	return pool_arena_bin(pool_heap_arena(place->heap, pool_page_arena_id(place->page)),
			      place->class);
}

/* page.c */
void pool_page_init(void);
void pool_page_cover_memory(void);
struct page *pool_page_get(struct pool_heap *heap, int nid, unsigned int nr_runs,
			   unsigned int run_pages, gfp_t gfp);
void pool_page_put(struct pool_heap *heap, struct pool_run *run);
void pool_page_disown(struct pool_heap *heap, struct pool_run *run);
void pool_page_check_refs(struct pool_heap *heap, struct pool_run *run);
void pool_page_show(int nid, long pages);

/* arena.c */
unsigned int pool_arena_chunk_pages(struct pool_heap *heap, unsigned int class);
struct pool_arena *pool_arena_grow(struct pool_heap *heap, int nid, unsigned int nr_runs,
				   unsigned int run_pages, gfp_t gfp);
struct pool_run *pool_arena_get_run(struct pool_arena *arena, unsigned int class,
				    unsigned int least, unsigned int pages);
void pool_arena_put_runs(struct pool_arena *arena, struct hlist_head *runs);
unsigned long pool_arena_release(struct pool_arena *arena, unsigned long goal, bool may_sleep);
unsigned long pool_arena_unused(struct pool_arena *arena);
unsigned long pool_arena_idle_pages(struct pool_heap *heap, int nid);

/* The pages that a class could still be given. */
static inline unsigned long pool_heap_room(struct pool_heap *heap)
{
	unsigned long idle = pool_arena_idle_pages(heap, NUMA_NO_NODE);

	return pool_excess(size_add(pool_heap_limit(heap), idle), pool_heap_held(heap));
}

static inline unsigned long pool_heap_over_limit(struct pool_heap *heap)
{
	return pool_excess(pool_heap_held(heap), pool_heap_limit(heap));
}

/* The last of those, which are kept for a class that has no other way to get a block. */
static inline unsigned long pool_heap_headroom(struct pool_heap *heap)
{
	return READ_ONCE(heap->limit) / POOL_HEADROOM_SHARE >> PAGE_SHIFT;
}

/* Would a run of @pages come out of the headroom? */
static inline bool pool_heap_is_near_limit(struct pool_heap *heap, unsigned int pages)
{
	return READ_ONCE(heap->limit) && pool_heap_room(heap) < pool_heap_headroom(heap) + pages;
}

/* Where the bookkeeping for the arena with this @id should lie. */
static inline int pool_arena_nid(unsigned int id)
{
	return id == POOL_ARENA_RESERVE ? NUMA_NO_NODE : id;
}

/* bin.c */
/* What run a bin may make from idle pages, if it has no free block. */
enum pool_fit {
	POOL_NO_RUN,
	POOL_BEST_RUN,	/* of the length that suits its class */
	POOL_ANY_RUN,
};

bool pool_bin_install(struct pool_bin *bin, struct pool_arena *arena, unsigned int class);
unsigned int pool_bin_run_pages(struct pool_bin *bin);
unsigned int pool_bin_take(struct pool_bin *bin, void **end, unsigned int n, unsigned int needed,
			   enum pool_fit fit);
void pool_bin_give(struct pool_bin *bin, void **blocks, unsigned int n);
void *pool_bin_alloc(struct pool_bin *bin, enum pool_fit fit);
bool pool_bin_has_newest(const struct pool_place *place, const void *block);
void pool_bin_free(const struct pool_place *place, void *block);
void pool_bin_count_picked(struct pool_bin *bin, struct pool_run *run, long change);
void pool_bin_reset(struct pool_bin *bin);
void pool_bin_check_refs(struct pool_bin *bin);
void pool_bin_disown(struct pool_bin *bin);

static inline unsigned int pool_bin_run_capacity(struct pool_bin *bin, struct pool_run *run)
{
	return (u32)pool_run_bytes(run) / bin->size;
}

/* The index in bin->runs for a run with this many free blocks, unless it is picked. */
static inline unsigned int pool_bin_level(unsigned int nr_free, unsigned int capacity)
{
	return DIV_ROUND_UP(nr_free * POOL_FULLNESS_LEVELS, capacity);
}

/* Does the bin seem to have a free block to give? Takes no lock. */
static inline bool pool_bin_has_free(struct pool_bin *bin)
{
	/* A wrong answer costs a lock, or an eviction that comes a little early. */
	return data_race(bin->nr_free > bin->picked_free);
}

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

/* pick.c */
unsigned int pool_pick_run(struct pool_bin *bin, unsigned int level, bool moved);
bool pool_pick_undo(struct pool_bin *bin);
void pool_pick_undo_all(struct pool_heap *heap);
unsigned long pool_pick_gain(struct pool_heap *heap);

/* A sanitizer needs to see each object, so it makes every pool a checked one. */
#define POOL_SANITIZED		(IS_ENABLED(CONFIG_KASAN_GENERIC) || IS_ENABLED(CONFIG_KMSAN) || \
				 IS_ENABLED(CONFIG_DEBUG_KMEMLEAK))

#define POOL_NR_OWNERS		512

/**
 * struct pool_owner - the live objects from one call site
 * @site: its address; 0 in an unused entry, and in entry 0, which takes what does not fit
 * @objects: how many
 * @bytes: their usable sizes
 */
struct pool_owner {
	unsigned long site;
	atomic_long_t objects;
	atomic_long_t bytes;
};

/**
 * struct pool_tracker - a checked pool's counts of live objects
 * @in_use: their usable bytes
 * @live: by the class that they would have had in a plain pool
 * @owners: a hash table that only grows
 */
struct pool_tracker {
	atomic_long_t in_use;
	atomic_long_t live[POOL_NR_CLASSES];
	struct pool_owner owners[POOL_NR_OWNERS];
};

/**
 * struct pool_caller - who allocates or frees
 * @site: the address of the call
 * @nolock: it is one of the any-context calls, and may take no lock
 */
struct pool_caller {
	unsigned long site;
	bool nolock;
};

/* track.c */
int pool_track_init(struct pool_heap *heap);
size_t pool_track_padded_size(struct pool_heap *heap, size_t size);
void *pool_track_alloc(void *block, size_t size, gfp_t gfp, struct pool_caller caller);
void *pool_track_claim(const struct pool_place *place, const void *ptr, struct pool_caller caller);
bool pool_track_free(const struct pool_place *place, void *block);
size_t pool_track_bound(const struct pool_place *place, const void *ptr);
size_t pool_track_usable(const struct pool_place *place, const void *ptr);
void pool_track_show_owner(const struct pool_place *place, const void *ptr);
void pool_track_resize(const struct pool_place *place, const void *ptr, size_t size);
void pool_track_check_free_block(struct pool_bin *bin, void *block);
void pool_track_begin_run(struct pool_bin *bin, struct pool_run *run);
void pool_track_end_run(struct pool_bin *bin, struct pool_run *run);

/* The size of the block that an object of @size needs. */
static inline size_t pool_heap_block_size(struct pool_heap *heap, size_t size)
{
	return heap->tracker ? pool_track_padded_size(heap, size) : size;
}

/* owners.c */
struct seq_file;
unsigned int pool_owners_find(struct pool_tracker *tracker, unsigned long site);
void pool_owners_count(struct pool_tracker *tracker, unsigned int owner, size_t usable, int change);
int pool_owners_show(struct pool_tracker *tracker, struct seq_file *file);
void pool_owners_log(struct pool_heap *heap);

#endif /* _POOL_HEAP_H */
