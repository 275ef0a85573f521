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
 * the only thing kept about it is its call site, in the run's @bare_caller.
 */

#include "check.h"
#include "sanitize.h"
#include "stack.h"

#include <linux/debug_locks.h>
#include <linux/kmemleak.h>
#include <linux/kmsan-checks.h>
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
	u16 site;
	bool nolock;		/* so neither the stack depot nor kmemleak was told */
};

/* An overrun from either side has to cross @state or @seal to reach the rest. */
struct track {
	unsigned long link;	/* the free list's, or a deferred free's */
	u32 state;
	u32 offset;		/* of the object */
	u32 usable;
	struct event allocated;
	struct event freed;
	u32 seal;
};

static_assert(POOL_NR_SITES < BIT(POOL_CALLER_BITS));

static bool is_debug(struct pool *pool)
{
	return pool->flags & POOL_DEBUG;
}

int pool_check_init(struct pool *pool)
{
	if (is_debug(pool) && pool_stacks_init())
		return -ENOMEM;
	pool->check = pool_meta_alloc(pool, sizeof(*pool->check), GFP_KERNEL, NUMA_NO_NODE);
	if (!pool->check)
		return -ENOMEM;
	kmemleak_no_scan(pool->check);	/* its ring keeps stale pointers */
	spin_lock_init(&pool->check->lock);
	return 0;
}

/* Checking mode leaves no slack for an overrun to hide in. */
static size_t usable_for(struct pool *pool, size_t size)
{
	return is_debug(pool) ? size : pool_round_size(size);
}

static size_t offset_for(size_t usable)
{
	return ALIGN(sizeof(struct track) + MIN_REDZONE, pool_alignment(usable));
}

static size_t padded_for(size_t usable)
{
	return ALIGN(offset_for(usable) + usable + MIN_REDZONE, pool_alignment(usable));
}

size_t pool_check_padded_size(struct pool *pool, size_t size)
{
	size_t padded = padded_for(usable_for(pool, size));

	return padded <= POOL_MAX_SIZE ? padded : size;
}

static struct pool_run *bare_run(const struct pool_place *place)
{
	struct pool_run *run = pool_run_of(place->page);

	/* The free list in the same word may be changing, but then the field is 0 throughout. */
	return place->class >= POOL_NR_SMALL && data_race(run->bare_caller != 0) ? run : NULL;
}

static u32 seal_for(const struct track *track)
{
	return ~(u32)(unsigned long)track ^ track->offset ^ track->usable;
}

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

static __always_inline void record(struct pool *pool, struct event *event, unsigned long ip,
				   gfp_t gfp)
{
	event->pid = in_task() ? current->pid : 0;
	event->site = pool_site_index(pool->check, ip);
	event->nolock = gfp & POOL_GFP_NOLOCK;
	event->stack = is_debug(pool) && !event->nolock ? pool_stack_save() : 0;
}

static void show_event(struct pool *pool, const char *what, const struct event *event)
{
	pr_warn("%s by task %d at %pS\n", what, event->pid,
		(void *)READ_ONCE(pool->check->sites[event->site % POOL_NR_SITES].ip));
	if (event->stack)
		pool_stack_print(event->stack);
}

/* @where is the byte at fault. */
static void report(struct pool *pool, const char *fault, struct track *track, const void *where)
{
	pool_report(pool, fault, "byte %td of the %u-byte object at %p", where - object_of(track),
		    track->usable, object_of(track));
	show_event(pool, "allocated", &track->allocated);
	if (READ_ONCE(track->state) != LIVE)
		show_event(pool, "freed", &track->freed);
}

static void expect_bytes(struct pool *pool, const char *fault, struct track *track, void *start,
			 void *end, u8 pattern)
{
	void *wrong = memchr_inv(start, pattern, end - start);

	if (likely(!wrong))
		return;
	report(pool, fault, track, wrong);
	memset(start, pattern, end - start);
}

static void check_redzones(struct pool *pool, struct track *track, size_t block_size)
{
	void *object = object_of(track), *end = (void *)track + block_size;

	expect_bytes(pool, "redzone overwritten", track, track + 1, object, SLUB_RED_ACTIVE);
	expect_bytes(pool, "redzone overwritten", track, object + track->usable, end,
		     SLUB_RED_ACTIVE);
}

/* Opens a free block to KASAN, and looks for writes since it was freed. */
static void check_freed(struct pool *pool, struct track *track, size_t block_size)
{
	pool_kasan_open(track, block_size);
	if (is_debug(pool) && is_sound(track) && track->state == FREED)
		expect_bytes(pool, "write after free", track, track + 1,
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
	if (pool_wants_zero(gfp))
		memset(object, 0, usable);
	else
		kmsan_poison_memory(object, usable, gfp & GFP_KERNEL);
}

static void *alloc_bare(const struct pool_place *place, size_t size, gfp_t gfp, unsigned int site)
{
	struct pool_run *run = pool_run_of(place->page);
	size_t usable = pool_block_size(place);
	void *object = pool_run_start(run);

	check_freed(place->pool, object, usable);
	run->bare_caller = site + 1;
	pool_owners_count(place->pool->check, site, usable, 1);
	initialise(object, usable, gfp);
	kmemleak_alloc(object, usable, 1, gfp);
	fence_bare(run, size);
	return object;
}

void *pool_check_alloc(struct pool *pool, void *block, size_t size, gfp_t gfp, unsigned long ip)
{
	size_t usable = usable_for(pool, size), block_size;
	struct track *track = block;
	struct pool_place place;
	void *object;

	pool_locate(block, &place);
	if (padded_for(usable) > POOL_MAX_SIZE)
		return alloc_bare(&place, size, gfp, pool_site_index(pool->check, ip));

	block_size = pool_block_size(&place);
	check_freed(pool, track, block_size);

	*track = (struct track){ .offset = offset_for(usable), .usable = usable };
	track->seal = seal_for(track);
	record(pool, &track->allocated, ip, gfp);
	WRITE_ONCE(track->state, LIVE);
	pool_owners_count(pool->check, track->allocated.site, usable, 1);

	object = object_of(track);
	if (is_debug(pool)) {
		memset(track + 1, SLUB_RED_ACTIVE, block_size - sizeof(*track));
		memset(object, POISON_INUSE, usable);
	}
	initialise(object, usable, gfp);
	if (!track->allocated.nolock)
		kmemleak_alloc(object, usable, 1, gfp);
	fence(track, block_size, size);
	return object;
}

/* Returns the block of the live or claimed object at @ptr. Reports anything else. */
static void *live_block(const struct pool_place *place, const void *ptr)
{
	struct track *track = pool_block_of(place, ptr);
	struct pool_run *run = pool_run_of(place->page);
	void *last = pool_run_start(run) + pool_run_bytes(run) - pool_block_size(place);
	struct pool *pool = place->pool;

	if (bare_run(place)) {
		if (ptr == track)
			return track;
		pool_report(pool, "interior pointer", "%p is inside a large object", ptr);
	} else if ((void *)track > last || (!READ_ONCE(track->state) && !track->seal)) {
		pool_report(pool, "foreign pointer", "%p was never handed out, or long freed", ptr);
	} else if (!is_sound(track)) {
		pool_report(pool, "redzone overwritten",
			    "and the record before the object at %p too; it cannot be freed", ptr);
	} else if (ptr != object_of(track)) {
		report(pool, "interior pointer", track, ptr);
	} else if (READ_ONCE(track->state) == FREED) {
		report(pool, "double free", track, ptr);
	} else {
		return track;
	}
	return NULL;
}

/* Of two frees of one object, however close, only one gets its block. */
void *pool_check_claim(const struct pool_place *place, const void *ptr, unsigned long site,
		       gfp_t gfp)
{
	struct track *track = live_block(place, ptr);

	if (!track || bare_run(place))
		return track;
	if (cmpxchg(&track->state, LIVE, CLAIMED) != LIVE) {
		report(place->pool, "double free", track, ptr);
		return NULL;
	}
	record(place->pool, &track->freed, site, gfp);
	return track;
}

static void forget(struct pool *pool, struct track *track)
{
	if (!track->allocated.nolock)
		kmemleak_free(object_of(track));
	pool_owners_count(pool->check, track->allocated.site, track->usable, -1);
}

static void forget_bare(struct pool *pool, struct pool_run *run, size_t usable)
{
	kmemleak_free(pool_run_start(run));
	pool_owners_count(pool->check, run->bare_caller - 1, usable, -1);
}

void pool_check_free(const struct pool_place *place, void *block)
{
	size_t block_size = pool_block_size(place);
	struct pool *pool = place->pool;
	struct track *track = block;
	void *object;

	pool_kasan_open(block, block_size);
	if (bare_run(place)) {
		if (want_init_on_free())
			memset(block, 0, block_size);
		/* Retiring the run forgets the object. */
		pool_bin_free(place, block);
		pool_decay_soon(pool);
		return;
	}

	object = object_of(track);
	forget(pool, track);
	debug_check_no_locks_freed(object, track->usable);
	if (is_debug(pool)) {
		check_redzones(pool, track, block_size);
		memset(track + 1, POISON_FREE, block_size - sizeof(*track));
	} else {
		if (want_init_on_free())
			memset(object, 0, track->usable);
		kmsan_poison_memory(object, track->usable, GFP_ATOMIC);
	}
	fence_freed(track, block_size);
	WRITE_ONCE(track->state, FREED);
	pool_delay_reuse(place, block);
}

/* The usable size of the live object at @ptr. */
size_t pool_check_bound(const struct pool_place *place, const void *ptr)
{
	struct track *track = pool_block_of(place, ptr);

	return bare_run(place) ? pool_block_size(place) : track->usable;
}

/* Whoever asks may use all of it, so KASAN is told. Returns 0 after a report. */
size_t pool_check_usable(const struct pool_place *place, const void *ptr)
{
	size_t usable;

	if (!live_block(place, ptr))
		return 0;
	usable = pool_check_bound(place, ptr);
	pool_kasan_open(ptr, usable);
	return usable;
}

/* Follows a report on the live object at @ptr. */
void pool_check_show_owner(const struct pool_place *place, const void *ptr)
{
	struct track *track = pool_block_of(place, ptr);

	if (!bare_run(place))
		show_event(place->pool, "allocated", &track->allocated);
}

/* The live object at @ptr stays where it is, with a new @size within its usable size. */
void pool_check_resize(const struct pool_place *place, const void *ptr, size_t size)
{
	if (bare_run(place))
		fence_bare(bare_run(place), size);
	else
		fence(pool_block_of(place, ptr), pool_block_size(place), size);
}

/* Takes a bin's free blocks out, so as to look at them with no lock held, and puts them back. */
static void check_bin(struct pool *pool, struct pool_bin *bin)
{
	unsigned long left, flags;
	struct track *taken = NULL;
	void *block;

	pool_bin_lock(bin, &flags);
	for (left = bin->nr_free; left && pool_bin_take(bin, &block + 1, 1, POOL_NO_RUN); left--) {
		struct track *track = block;

		pool_bin_unlock(bin, &flags);
		check_freed(pool, track, bin->size);
		if (is_sound(track))
			fence_freed(track, bin->size);
		track->link = (unsigned long)taken;
		taken = track;
		cond_resched();
		pool_bin_lock(bin, &flags);
	}
	pool_bin_unlock(bin, &flags);

	while ((block = taken)) {
		struct pool_place place;

		taken = (struct track *)taken->link;
		pool_locate(block, &place);
		pool_bin_free(&place, block);
		cond_resched();
	}
}

/* Looks for writes to the free blocks that have live neighbours. May sleep. */
void pool_check_free_blocks(struct pool *pool)
{
	struct pool_bin *bin;

	if (!is_debug(pool))
		return;
	for_each_pool_bin(bin, pool)
		check_bin(pool, bin);
}

void pool_check_prepare_run(struct pool_bin *bin, struct pool_run *run)
{
	size_t bytes = pool_run_bytes(run), offset;

	pool_kasan_open(pool_run_start(run), bytes);
	if (!bin->node->pool->check)
		return;
	/* What the pages held before must not pass for a track. */
	for (offset = 0; offset + bin->size <= bytes; offset += bin->size)
		memset(pool_run_start(run) + offset, 0, sizeof(struct track));
}

/* The last look at a run's blocks. After a reset, some are still live. */
void pool_check_retire_run(struct pool_bin *bin, struct pool_run *run)
{
	size_t bytes = pool_run_bytes(run), block_size = bin->size, offset;
	struct pool *pool = bin->node->pool;

	if (run->bare_caller) {
		pool_kasan_open(pool_run_start(run), bytes);
		forget_bare(pool, run, block_size);
		return;
	}
	for (offset = 0; offset + block_size <= bytes; offset += block_size) {
		struct track *track = pool_run_start(run) + offset;

		check_freed(pool, track, block_size);
		if (!is_sound(track) || track->state == FREED)
			continue;
		if (is_debug(pool))
			check_redzones(pool, track, block_size);
		forget(pool, track);
	}
}
