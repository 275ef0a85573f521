/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The heap layer: a pool's pages, and the free lists in them. It is a whole allocator by itself,
 * the SGI one, with a lock taken for every call. The magazine layer above only makes it fast.
 *
 *   page.c     the first level: runs from the page allocator, within the limit
 *   arena.c    the idle runs on one NUMA node
 *   class.c    a pool's size classes and named ones
 *   bin.c      one class in one arena: its runs, and their free lists
 *   pick.c     choosing runs that are to be emptied
 *   track.c    redzones and a record for each object of a checked pool
 *   owners.c   who has those objects
 */
#ifndef _POOL_HEAP_H
#define _POOL_HEAP_H

#include "../base/base.h"
#include "../base/spill.h"
#include "run.h"

/* Larger chunks would be costly orders, and leave more of a small pool unused. */
#define POOL_CHUNK_PAGES	PFN_UP(SZ_32K)
#define POOL_HEADROOM_SHARE	64	/* of a limit */
#define POOL_FULLNESS_LEVELS	4
#define POOL_PICKED_LEVEL	(POOL_FULLNESS_LEVELS + 1)

/* One arena for each NUMA node, by its number, and then this one for the emergency reserves. */
#define POOL_ARENA_RESERVE	nr_node_ids

/**
 * struct pool_class - a pool's blocks of one size class, or of one named cache
 * @heap: the owner
 * @next: the pool's next class, largest first
 * @slot: each CPU's slot for the inline paths, or NULL if the blocks are large
 * @size: of a block
 * @id: the number of a size class; a named one's is POOL_NR_CLASSES or more
 * @align: of a named class's objects, and 0 in a size class
 * @closed: its named cache has been destroyed, so it gets no magazine
 * @order: in which its new runs are carved
 * @tracked: a named class's live objects, in a checked pool
 * @wraps: how often a count of pops has wrapped, in any of its slots
 * @bins: by the arena's id; each made on first use
 *
 * A class lasts as long as its pool, so the list can be walked in any context, with no lock.
 */
struct pool_class {
	struct pool_heap *heap;
	struct pool_class *next;
	struct pool_slot __percpu *slot;
	unsigned int size;
	unsigned int id;
	unsigned int align;
	bool closed;
	struct pool_order order;
	atomic_long_t tracked;
	atomic_t wraps;
	struct pool_bin *bins[];
};

/**
 * struct pool_bin - one class in one arena
 * @lock: covers all below, the runs' free lists, and the depot that contains the bin
 * @size: of a block
 * @class: the class
 * @arena: the arena
 * @runs: [0] those with nothing on their free list, then by level, fullest first, then the picked
 * @carving: the newest run, while some of its blocks have never been handed out
 * @carve_next: the next of those, as a place in the class's struct pool_order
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
	unsigned int size;
	struct pool_class *class;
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
 * @nr_pages: its bins' pages, and @nr_idle
 * @lock: covers all below
 * @chunk: the newest chunk of single pages
 * @chunk_order: its pages, in the order in which they are used
 * @start_free: the next of those
 * @end_free: their end
 * @idle: other idle runs, by the log of their length
 * @nr_idle: pages in the chunk and in those runs
 * @idle_low: the lowest @nr_idle since the last decay
 * @idle_shown: how much of @nr_idle MemAvailable knows of
 * @quota: how many more than a few idle pages a free leaves here; see arena.c
 * @spilled: pages that frees gave to the kernel
 * @locks: times that @lock was taken
 */
struct pool_arena {
	struct pool_heap *heap;
	unsigned int id;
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
	unsigned long quota;
	struct pool_spill spilled;
	u64 locks;
};

/**
 * struct pool_heap - the heap layer's part of a pool
 * @base: the layer below
 * @table: each CPU's slots, whose addresses label the pages
 * @tracker: NULL unless the pool is checked
 * @arenas: by id; each made on first use
 * @limit: the most bytes of pages, or 0
 * @min_align: of every block and object
 * @secret: encodes the free lists
 * @memcg: whom the pages are charged to, with POOL_ACCOUNT
 * @largest: the head of the list of classes
 * @by_number: the size classes; each made on first use
 * @class_lock: covers changes to those two, and @nr_named
 * @nr_named: named classes
 * @warned_uncharged: the log has said that some pages could not be charged to @memcg
 * @fail_pages: lets a KUnit test make the page allocator fail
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
	size_t min_align;
	unsigned long secret;
	struct mem_cgroup *memcg;
	struct pool_class *largest;
	struct pool_class *by_number[POOL_NR_CLASSES];
	spinlock_t class_lock;	/* see above */
	unsigned int nr_named;
	bool warned_uncharged;
	bool (*fail_pages)(gfp_t gfp, unsigned int order);

	atomic_long_t held ____cacheline_aligned_in_smp;
	atomic_long_t peak_held;
	atomic_long_t released;
	atomic_long_t picked;
	atomic_long_t out;
};

/*
 * A page's label, in page->private, leads to its class. For the inline free, it is the per-CPU
 * address of the class's slot if there is one. Its low bits tell the four kinds apart:
 *
 *   0   a slot in a struct pool_slot_table, whose alignment gives the table and the number
 *   8   the slot in a struct pool_lone_slot
 *   1   a struct pool_class with large blocks
 *   2   the struct pool_heap of an idle page
 */
#define POOL_LABEL_LARGE	1UL
#define POOL_LABEL_IDLE		2UL

/**
 * struct pool_slot_table - one CPU's slots for a pool's size classes
 * @slots: by number
 * @heap: the owner
 */
struct pool_slot_table {
	struct pool_slot slots[POOL_NR_SMALL];
	struct pool_heap *heap;
};

#define POOL_TABLE_ALIGN	roundup_pow_of_two(sizeof(struct pool_slot_table))

/**
 * struct pool_lone_slot - a slot that is in no table, such as a named class's
 * @class: the owner
 * @slot: the slot
 */
struct pool_lone_slot {
	struct pool_class *class;
	struct pool_slot slot;
} __aligned(32);

static_assert(sizeof(struct pool_slot) == 16 && offsetof(struct pool_lone_slot, slot) == 8);

/* The top of a closed slot: a stack that is both empty and full. */
extern void *pool_class_closed[2];

static inline void pool_slot_init(struct pool_slot *slot)
{
	*slot = (struct pool_slot){ .top = pool_class_closed };
}

/* The low 32 bits. */
static inline u32 pool_slot_pops(const struct pool_slot *slot)
{
	/* Its CPU may be popping, but then no answer is exact for long. */
	return data_race(slot->pops);
}

static inline bool pool_slot_is_lone(const struct pool_slot *slot)
{
	return (unsigned long)slot % sizeof(*slot);
}

static inline unsigned long pool_slot_number(const struct pool_slot *slot)
{
	return (unsigned long)slot % POOL_TABLE_ALIGN / sizeof(*slot);
}

static inline struct pool_class *pool_slot_class(struct pool_slot *slot)
{
	unsigned long number = pool_slot_number(slot);

	if (pool_slot_is_lone(slot))
		return container_of(slot, struct pool_lone_slot, slot)->class;
	return ((struct pool_slot_table *)(slot - number))->heap->by_number[number];
}

/* The size of that class's blocks, with fewer loads. */
static inline size_t pool_slot_size(struct pool_slot *slot)
{
	if (pool_slot_is_lone(slot))
		return pool_slot_class(slot)->size;
	return *(&pool_tables.size_of[0] + pool_slot_number(slot));
}

static inline bool pool_class_is_named(const struct pool_class *class)
{
	return class->align;
}

static inline bool pool_class_is_large(const struct pool_class *class)
{
	return !class->slot;
}

static inline unsigned long pool_class_label(struct pool_class *class)
{
	return (__force unsigned long)class->slot ?: (unsigned long)class | POOL_LABEL_LARGE;
}

static inline struct pool_class *pool_label_large(unsigned long label)
{
	return (struct pool_class *)(label - POOL_LABEL_LARGE);
}

static inline unsigned long pool_heap_idle_label(struct pool_heap *heap)
{
	return (unsigned long)heap | POOL_LABEL_IDLE;
}

/* The class's bin in the arena with this @id, or NULL. */
static inline struct pool_bin *pool_class_bin(struct pool_class *class, unsigned int id)
{
	return READ_ONCE(class->bins[id]);
}

/* The size class with this @number, or NULL. */
static inline struct pool_class *pool_heap_class(struct pool_heap *heap, unsigned long number)
{
	return READ_ONCE(*(&heap->by_number[0] + number));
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
	struct pool_class *class = prev ? prev->class : READ_ONCE(heap->largest);
	unsigned int id = prev ? prev->arena->id + 1 : 0;

	for (; class; class = READ_ONCE(class->next), id = 0) {
		for (; id <= POOL_ARENA_RESERVE; id++) {
			if (pool_class_bin(class, id))
				return pool_class_bin(class, id);
		}
	}
	return NULL;
}

#define for_each_pool_class(class, heap) \
	for (class = READ_ONCE((heap)->largest); class; class = READ_ONCE(class->next))
#define for_each_pool_arena(arena, heap) \
	for (arena = NULL; (arena = pool_heap_next_arena(heap, arena));)
#define for_each_pool_bin(bin, heap) for (bin = NULL; (bin = pool_heap_next_bin(heap, bin));)

/**
 * struct pool_place - where an address lies
 * @heap: its pool's heap
 * @page: its page
 * @class: its class, or NULL if the page is idle
 * @mark: the page's
 */
struct pool_place {
	struct pool_heap *heap;
	struct page *page;
	struct pool_class *class;
	unsigned int mark;
};

/* Returns false if @ptr is no pool's. Safe in any context. */
static __always_inline bool pool_place_find(const void *ptr, struct pool_place *place)
{
	unsigned int mark;	/* GCC 12 crashes if this is read straight into @place */
	unsigned long label;

	if (unlikely(!pool_find_page(ptr, &place->page, &mark) || !pool_mark_is_ours(mark)))
		return false;

	place->mark = mark;
	label = READ_ONCE(place->page->private);
	if (label & POOL_LABEL_LARGE) {
		place->class = pool_label_large(label);
	} else if (likely(label && !(label & POOL_LABEL_IDLE))) {
		place->class = pool_slot_class(raw_cpu_ptr((struct pool_slot __percpu *)label));
	} else {
		place->class = NULL;
		place->heap = (struct pool_heap *)(label & ~POOL_LABEL_IDLE);
		return label;
	}
	place->heap = place->class->heap;
	return true;
}

static inline size_t pool_place_size(const struct pool_place *place)
{
	return place->class->size;
}

/* The start of the block that @ptr is in. */
static inline void *pool_place_block(const struct pool_place *place, const void *ptr)
{
	return pool_page_block(place->page, pool_place_size(place), ptr);
}

static inline unsigned int pool_mark_arena_id(unsigned int mark)
{
	return unlikely(mark & POOL_MARK_RESERVE) ? POOL_ARENA_RESERVE : pool_mark_nid(mark);
}

static inline struct pool_bin *pool_place_bin(const struct pool_place *place)
{
	return pool_class_bin(place->class, pool_mark_arena_id(place->mark));
}

/* class.c */
struct pool_class *pool_class_get(struct pool_heap *heap, unsigned int number, gfp_t gfp);
struct pool_class *pool_class_create(struct pool_heap *heap, size_t size, size_t align);
void pool_class_free_all(struct pool_heap *heap);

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
unsigned int pool_arena_chunk_pages(struct pool_class *class);
struct pool_arena *pool_arena_grow(struct pool_heap *heap, int nid, unsigned int nr_runs,
				   unsigned int run_pages, gfp_t gfp);
struct pool_run *pool_arena_get_run(struct pool_arena *arena, struct pool_class *class,
				    unsigned int least, unsigned int pages);
void pool_arena_put_runs(struct pool_arena *arena, struct hlist_head *runs);
unsigned long pool_arena_release(struct pool_arena *arena, unsigned long goal, bool may_sleep);
void pool_arena_spill(struct pool_arena *arena, unsigned int size);
void pool_arena_keep_idle(struct pool_arena *arena);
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

bool pool_bin_install(struct pool_bin *bin, struct pool_arena *arena, struct pool_class *class);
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
 * @live: by the size class that they would have had in a plain pool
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
size_t pool_track_padded_size(struct pool_heap *heap, size_t size, size_t align);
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

/* The size of the block that an object of @size needs. @align is a named class's, or 0. */
static inline size_t pool_heap_block_size(struct pool_heap *heap, size_t size, size_t align)
{
	return heap->tracker ? pool_track_padded_size(heap, size, align) :
			       ALIGN(size, align ?: heap->min_align);
}

/* owners.c */
struct seq_file;
unsigned int pool_owners_find(struct pool_tracker *tracker, unsigned long site);
void pool_owners_count(struct pool_class *class, unsigned int owner, size_t usable, int change);
int pool_owners_show(struct pool_tracker *tracker, struct seq_file *file);
void pool_owners_log(struct pool_heap *heap);

#endif /* _POOL_HEAP_H */
