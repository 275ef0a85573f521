// SPDX-License-Identifier: GPL-2.0
/*
 * Tracking each object of a checked pool. A block is laid out as
 *
 *	struct track | redzone | object | redzone
 *
 * and the object keeps the alignment that its size calls for. A sanitizer sees the redzones
 * and freed objects through its shadow memory; checking mode fills them with patterns, and
 * looks at those later.
 *
 * An object that padding would take past POOL_MAX_SIZE is "bare": it is a whole run, and
 * the only thing kept about it is its owner, in the run's @bare_owner.
 */

#include "heap.h"
#include "../base/sanitize.h"
#include "../base/stack.h"

#include <linux/debug_locks.h>
#include <linux/kmemleak.h>
#include <linux/poison.h>

#define MIN_REDZONE	16

enum state {
	UNUSED = 0,
	LIVE = 0x4c69ba57,
	CLAIMED = 0x43c1d3e9,	/* on its way to being freed */
	FREED = 0x46e7a2b1,
};

struct event {
	depot_stack_handle_t stack;
	pid_t pid;
	u16 owner;		/* index in tracker->owners */
	bool nolock;		/* so neither the stack depot nor kmemleak was told */
};

/* An object's record. An overrun from either side spoils @state or @seal first, so it shows. */
struct track {
	unsigned long link;	/* the free list's, or that of whoever holds the free block */
	u32 state;
	u32 offset;		/* of the object */
	u32 usable;
	struct event allocated;
	struct event freed;
	u32 seal;
};

static_assert(POOL_NR_OWNERS < BIT(POOL_OWNER_BITS));

static bool is_debug(struct pool_heap *heap)
{
	return heap->base->flags & POOL_DEBUG;
}

int pool_track_init(struct pool_heap *heap)
{
	if (is_debug(heap) && pool_stacks_init())
		return -ENOMEM;
	heap->tracker = pool_meta_alloc(heap->base, sizeof(*heap->tracker), GFP_KERNEL,
					NUMA_NO_NODE);
	return heap->tracker ? 0 : -ENOMEM;
}

/* An object's shape within its block. */
struct layout {
	size_t offset, usable, padded;
};

/* @align is a named class's, or 0. Checking mode leaves no slack for an overrun to hide in. */
static struct layout layout_for(struct pool_heap *heap, size_t size, size_t align)
{
	struct layout layout = { .usable = size };

	if (!is_debug(heap))
		layout.usable = align ? ALIGN(size, align) : pool_size_round(size);
	align = align ?: max(pool_size_alignment(layout.usable), heap->min_align);
	layout.offset = ALIGN(sizeof(struct track) + MIN_REDZONE, align);
	layout.padded = ALIGN(layout.offset + layout.usable + MIN_REDZONE, align);
	return layout;
}

size_t pool_track_padded_size(struct pool_heap *heap, size_t size, size_t align)
{
	size_t padded = layout_for(heap, size, align).padded;

	return padded <= POOL_MAX_SIZE ? padded : ALIGN(size, align ?: 1);
}

static struct pool_run *bare_run(const struct pool_place *place)
{
	struct pool_run *run = pool_run_of(place->page);

	/* The free list in the same word may be changing, but then the field is 0 throughout. */
	return pool_class_is_large(place->class) && data_race(run->bare_owner != 0) ? run : NULL;
}

static u32 seal_for(const struct track *track)
{
	return ~(u32)(unsigned long)track ^ track->offset ^ track->usable;
}

/* Has the record been written by us, and by nobody else since? */
static bool is_sound(const struct track *track)
{
	u32 state = READ_ONCE(track->state);

	return (state == LIVE || state == CLAIMED || state == FREED) &&
	       track->seal == seal_for(track);
}

static void *object_of(struct track *track)
{
	return (void *)track + track->offset;
}

static __always_inline void record(struct pool_heap *heap, struct event *event,
				   struct pool_caller caller)
{
	event->pid = in_task() ? current->pid : 0;
	event->owner = pool_owners_find(heap->tracker, caller.site);
	event->nolock = caller.nolock;
	event->stack = is_debug(heap) && !event->nolock ? pool_stack_save() : 0;
}

static void show_event(struct pool_heap *heap, const char *what, const struct event *event)
{
	pr_warn("%s by task %d at %pS\n", what, event->pid,
		(void *)READ_ONCE(heap->tracker->owners[event->owner % POOL_NR_OWNERS].site));
	if (event->stack)
		pool_stack_print(event->stack);
}

/* @where is the byte at fault. */
static void report(struct pool_heap *heap, const char *fault, struct track *track,
		   const void *where)
{
	pool_report(heap->base, fault, "byte %td of the %u-byte object at %p",
		    where - object_of(track),
		    track->usable, object_of(track));
	show_event(heap, "allocated", &track->allocated);
	if (READ_ONCE(track->state) != LIVE)
		show_event(heap, "freed", &track->freed);
}

static void expect_bytes(struct pool_heap *heap, const char *fault, struct track *track,
			 void *start,
			 void *end, u8 pattern)
{
	void *wrong = memchr_inv(start, pattern, end - start);

	if (likely(!wrong))
		return;
	report(heap, fault, track, wrong);
	memset(start, pattern, end - start);
}

static void check_redzones(struct pool_heap *heap, struct track *track, size_t block_size)
{
	void *object = object_of(track), *end = (void *)track + block_size;

	expect_bytes(heap, "redzone overwritten", track, track + 1, object, SLUB_RED_ACTIVE);
	expect_bytes(heap, "redzone overwritten", track, object + track->usable, end,
		     SLUB_RED_ACTIVE);
}

/* Opens a free block to KASAN, and looks for writes since it was freed. */
static void check_freed(struct pool_heap *heap, struct track *track, size_t block_size)
{
	pool_kasan_open(track, block_size);
	if (is_debug(heap) && is_sound(track) && track->state == FREED)
		expect_bytes(heap, "write after free", track, track + 1,
			     (void *)track + block_size, POISON_FREE);
}

/* Lets KASAN allow the track, and the first @size bytes of the object. */
static void fence(struct track *track, size_t block_size, size_t size)
{
	size_t skip = round_up(sizeof(*track), POOL_SHADOW_GRANULE);

	pool_kasan_redzone((void *)track + skip, block_size - skip);
	pool_kasan_open(object_of(track), size);
}

static void fence_freed(struct track *track, size_t block_size)
{
	fence(track, block_size, 0);
	pool_kasan_freed(object_of(track), track->usable);
}

static void fence_bare(struct pool_run *run, size_t size)
{
	pool_kasan_redzone(pool_run_start(run), pool_run_bytes(run));
	pool_kasan_open(pool_run_start(run), size);
}

static void initialise(void *object, size_t usable, gfp_t gfp)
{
	/* With init_on_free, clients count on cleared memory, but here it has held redzones. */
	if (want_init_on_alloc(gfp) || want_init_on_free())
		memset(object, 0, usable);
	else
		kmsan_poison_memory(object, usable, gfp & GFP_KERNEL);
}

static void *alloc_bare(const struct pool_place *place, size_t size, gfp_t gfp, unsigned int owner)
{
	struct pool_run *run = pool_run_of(place->page);
	size_t usable = pool_place_size(place);
	void *object = pool_run_start(run);

	check_freed(place->heap, object, usable);
	run->bare_owner = owner + 1;
	pool_owners_count(place->class, owner, usable, 1);
	initialise(object, usable, gfp);
	kmemleak_alloc(object, usable, 1, gfp);
	fence_bare(run, size);
	return object;
}

/* Turns @block into an object of @size. */
void *pool_track_alloc(void *block, size_t size, gfp_t gfp, struct pool_caller caller)
{
	struct track *track = block;
	size_t usable, block_size;
	struct pool_place place;
	struct pool_heap *heap;
	struct layout layout;
	void *object;

	pool_place_find(block, &place);
	heap = place.heap;
	layout = layout_for(heap, size, place.class->align);
	usable = layout.usable;
	if (layout.padded > POOL_MAX_SIZE)
		return alloc_bare(&place, size, gfp, pool_owners_find(heap->tracker, caller.site));

	block_size = pool_place_size(&place);
	check_freed(heap, track, block_size);

	*track = (struct track){ .offset = layout.offset, .usable = usable };
	track->seal = seal_for(track);
	record(heap, &track->allocated, caller);
	WRITE_ONCE(track->state, LIVE);
	pool_owners_count(place.class, track->allocated.owner, usable, 1);

	object = object_of(track);
	if (is_debug(heap)) {
		memset(track + 1, SLUB_RED_ACTIVE, block_size - sizeof(*track));
		memset(object, POISON_INUSE, usable);
	}
	initialise(object, usable, gfp);
	if (!track->allocated.nolock)
		kmemleak_alloc(object, usable, 1, gfp);
	fence(track, block_size, size);
	return object;
}

/* Is @block a block, and not the slack at the end of a run? */
static bool is_in_run(const struct pool_place *place, void *block)
{
	struct pool_run *run = pool_run_of(place->page);

	return block + pool_place_size(place) <= pool_run_start(run) + pool_run_bytes(run);
}

/* Returns the block of the live or claimed object at @ptr. Reports anything else. */
static void *live_block(const struct pool_place *place, const void *ptr)
{
	struct track *track = pool_place_block(place, ptr);
	struct pool_heap *heap = place->heap;

	if (bare_run(place)) {
		if (ptr == track)
			return track;
		pool_report(heap->base, "interior pointer", "%p is inside a large object", ptr);
	} else if (!is_in_run(place, track) || (!READ_ONCE(track->state) && !track->seal)) {
		pool_report(heap->base, "foreign pointer", "%p was never handed out, or long freed",
			    ptr);
	} else if (!is_sound(track)) {
		pool_report(heap->base, "redzone overwritten",
			    "and the record before the object at %p too; it cannot be freed", ptr);
	} else if (ptr != object_of(track)) {
		report(heap, "interior pointer", track, ptr);
	} else if (READ_ONCE(track->state) == FREED) {
		report(heap, "double free", track, ptr);
	} else {
		return track;
	}
	return NULL;
}

/* The first half of a free. If two frees of one object race, only one is given the block. */
void *pool_track_claim(const struct pool_place *place, const void *ptr, struct pool_caller caller)
{
	struct track *track = live_block(place, ptr);

	if (!track || bare_run(place))
		return track;
	if (cmpxchg(&track->state, LIVE, CLAIMED) != LIVE) {
		report(place->heap, "double free", track, ptr);
		return NULL;
	}
	record(place->heap, &track->freed, caller);
	return track;
}

static void forget(struct pool_class *class, struct track *track)
{
	if (!track->allocated.nolock)
		kmemleak_free(object_of(track));
	pool_owners_count(class, track->allocated.owner, track->usable, -1);
}

static void forget_bare(struct pool_class *class, struct pool_run *run)
{
	kmemleak_free(pool_run_start(run));
	pool_owners_count(class, run->bare_owner - 1, class->size, -1);
}

/* The second half. Returns false for a bare object, which has no record to keep in quarantine. */
bool pool_track_free(const struct pool_place *place, void *block)
{
	size_t block_size = pool_place_size(place);
	struct pool_heap *heap = place->heap;
	struct track *track = block;
	void *object;

	pool_kasan_open(block, block_size);
	if (bare_run(place)) {
		if (want_init_on_free())
			memset(block, 0, block_size);
		/* pool_track_end_run() forgets the object. */
		return false;
	}

	object = object_of(track);
	forget(place->class, track);
	debug_check_no_locks_freed(object, track->usable);
	if (is_debug(heap)) {
		check_redzones(heap, track, block_size);
		memset(track + 1, POISON_FREE, block_size - sizeof(*track));
	} else {
		if (want_init_on_free())
			memset(object, 0, track->usable);
		kmsan_poison_memory(object, track->usable, GFP_ATOMIC);
	}
	fence_freed(track, block_size);
	WRITE_ONCE(track->state, FREED);
	return true;
}

/* The usable size of the live object at @ptr. */
size_t pool_track_bound(const struct pool_place *place, const void *ptr)
{
	struct track *track = pool_place_block(place, ptr);

	return bare_run(place) ? pool_place_size(place) : track->usable;
}

/* The usable size, all of which KASAN then allows. Returns 0 after a report. */
size_t pool_track_usable(const struct pool_place *place, const void *ptr)
{
	size_t usable;

	if (!live_block(place, ptr))
		return 0;
	usable = pool_track_bound(place, ptr);
	pool_kasan_open(ptr, usable);
	return usable;
}

/* Adds who allocated the object at @ptr to a report on it, if that is known. */
void pool_track_show_owner(const struct pool_place *place, const void *ptr)
{
	struct track *track = pool_place_block(place, ptr);

	if (!bare_run(place) && is_in_run(place, track) && is_sound(track))
		show_event(place->heap, "allocated", &track->allocated);
}

/* The live object at @ptr stays where it is, with a new @size within its usable size. */
void pool_track_resize(const struct pool_place *place, const void *ptr, size_t size)
{
	if (bare_run(place))
		fence_bare(bare_run(place), size);
	else
		fence(pool_place_block(place, ptr), pool_place_size(place), size);
}

/* Looks for writes to a block that the caller has taken from its free list. */
void pool_track_check_free_block(struct pool_bin *bin, void *block)
{
	check_freed(bin->arena->heap, block, bin->size);
	if (is_sound(block))
		fence_freed(block, bin->size);
}

void pool_track_begin_run(struct pool_bin *bin, struct pool_run *run)
{
	size_t bytes = pool_run_bytes(run), offset;

	pool_kasan_open(pool_run_start(run), bytes);
	if (!bin->arena->heap->tracker)
		return;
	/* What the pages held before must not pass for a track. */
	for (offset = 0; offset + bin->size <= bytes; offset += bin->size)
		memset(pool_run_blocks(run, bin->size) + offset, 0, sizeof(struct track));
}

/* The last look at a run's blocks. After a reset, some are still live. */
void pool_track_end_run(struct pool_bin *bin, struct pool_run *run)
{
	size_t bytes = pool_run_bytes(run), block_size = bin->size, offset;
	struct pool_heap *heap = bin->arena->heap;

	if (run->bare_owner) {
		pool_kasan_open(pool_run_start(run), bytes);
		forget_bare(bin->class, run);
		return;
	}
	for (offset = 0; offset + block_size <= bytes; offset += block_size) {
		struct track *track = pool_run_blocks(run, block_size) + offset;

		check_freed(heap, track, block_size);
		if (!is_sound(track) || track->state == FREED)
			continue;
		if (is_debug(heap))
			check_redzones(heap, track, block_size);
		forget(bin->class, track);
	}
}
