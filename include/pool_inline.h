/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of the allocator that is compiled into its clients: a push onto, and a pop
 * from, this CPU's loaded magazine. Nothing here is for clients to use by name.
 *
 * There is no test for debugging or tracing on these paths. Whatever needs to see a call
 * makes one of the existing tests fail instead.
 *
 * Their speed is set less by instructions than by stores, and by how early each store's address
 * is known. So all that they write, but for a pushed pointer, lies in one 16-byte slot.
 */
#ifndef _POOL_INLINE_H
#define _POOL_INLINE_H

#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "pool_compat.h"

/*
 * Raise this with any change to what the code below assumes. It is part of the name of
 * each symbol that this code uses, so a client built for another layout cannot load.
 */
#define POOL_LAYOUT 5

#define pool_cpu_mark		__PASTE(pool_cpu_mark_v, POOL_LAYOUT)
#define pool_cpu_last		__PASTE(pool_cpu_last_v, POOL_LAYOUT)
#define pool_tables		__PASTE(pool_tables_v, POOL_LAYOUT)
#define pool_alloc_slow		__PASTE(pool_alloc_slow_v, POOL_LAYOUT)
#define pool_free_slow		__PASTE(pool_free_slow_v, POOL_LAYOUT)
#define pool_cache_alloc_slow	__PASTE(pool_cache_alloc_slow_v, POOL_LAYOUT)
#define pool_cache_free_slow	__PASTE(pool_cache_free_slow_v, POOL_LAYOUT)
#define pool_class_wrapped	__PASTE(pool_class_wrapped_v, POOL_LAYOUT)
#define pool_bound_of		__PASTE(pool_bound_of_v, POOL_LAYOUT)
#define pool_zero_block		__PASTE(pool_zero_block_v, POOL_LAYOUT)
#define pool_zero_fixed		__PASTE(pool_zero_fixed_v, POOL_LAYOUT)

#define POOL_GRAIN		8
#define POOL_SMALL_MAX		128	/* classes are POOL_GRAIN apart up to here, */
#define POOL_CLASS_MAX		4096	/* then eight to each doubling up to here */
#define POOL_NR_SMALL		56	/* larger classes count pages as these count grains */

/* Flags that every pool refuses, and all that some pool does. */
#define POOL_GFP_REFUSED	(GFP_ZONEMASK | __GFP_COMP)
#define POOL_GFP_SLOW		(POOL_GFP_REFUSED | __GFP_ACCOUNT)

/*
 * Each of a pool's pages has a mark: a page type that the kernel does not use. Like slab's own
 * type, it keeps the page from being mapped into user space. The bits in POOL_MARK_MASK tell which
 * loaded copy of the allocator has the page. The inline free takes only blocks whose mark has this
 * copy, this CPU's node and no flag.
 */
#define POOL_MARK_COPIES	31
#define POOL_MARK_MASK		0xff801f80U
#define POOL_MARK_NODE_SHIFT	13
#define POOL_MARK_CHECKED	0x01U	/* the pool tracks each object */
#define POOL_MARK_RESERVE	0x02U	/* from the kernel's emergency reserves */
#define POOL_MARK_NO_SLOT	0x04U	/* the blocks are large, or the page is idle */
#define POOL_MARK_LIVE		0x08U	/* a live large object starts here */
#define POOL_MARK_PICKED	0x10U	/* the run is to be emptied, and gives no new object */
#define POOL_MARK_CLEAR		0x20U	/* a free clears the block: init_on_free */
#define POOL_MARK_NEVER		0x40U	/* no page has this */

struct pool;
struct pool_cache;

/**
 * struct pool_slot - one CPU's stack of free blocks of one class
 * @top: the newest block. The stack has a NULL at each end and none between, so it is
 *	empty if @top[0] is NULL and full if @top[1] is. An unused slot is both.
 * @pops: blocks ever popped: the low bits. The class counts how often they wrap.
 * @busy: the guard: a push or pop is under way. On some CPUs a narrower store is slower.
 */
struct pool_slot {
	void **top;
	u32 pops;
	u32 busy;
} __aligned(8);

/**
 * struct pool_head - the start of a struct pool
 * @slots: each CPU's slot for each class
 * @accounted: the same for a call with __GFP_ACCOUNT
 *
 * Either points at closed slots while the module has to see such calls.
 */
struct pool_head {
	struct pool_slot __percpu *slots;
	struct pool_slot __percpu *accounted;
};

/**
 * struct pool_cache_head - the start of a struct pool_cache
 * @head: as for a pool that has one class
 * @usable: the size of a block, all of which an object from the inline path may use
 */
struct pool_cache_head {
	struct pool_head head;
	size_t usable;
};

/**
 * struct pool_tables - values found at load
 * @direct_start: the start of the kernel's direct map
 * @direct_size: its size, which grows when memory is added
 * @first_page: the page at @direct_start
 * @mark: the bits in POOL_MARK_MASK of this copy's pages
 * @class_of: the class for each (size - 1) / POOL_GRAIN
 * @size_of: the block size of each class up to POOL_CLASS_MAX
 * @large_class_of: the class above those for each (size - 1) / PAGE_SIZE
 */
struct pool_tables {
	unsigned long direct_start;
	unsigned long direct_size;
	struct page *first_page;
	unsigned int mark;
	u8 class_of[POOL_CLASS_MAX / POOL_GRAIN];
	u16 size_of[POOL_NR_SMALL];
	u8 large_class_of[KMALLOC_MAX_SIZE / PAGE_SIZE];
};

/* The mark of a page whose blocks may be pushed here. One comparison turns away all others. */
DECLARE_PER_CPU(unsigned int, pool_cpu_mark);
/* The slot that this CPU's last inline pool_free() used. */
DECLARE_PER_CPU(unsigned long, pool_cpu_last);
extern struct pool_tables pool_tables;

void *pool_alloc_slow(struct pool *pool, size_t size, gfp_t gfp);
void pool_free_slow(const void *ptr);
void *pool_cache_alloc_slow(struct pool_cache *cache, gfp_t gfp);
void pool_cache_free_slow(struct pool_cache *cache, const void *ptr);
void __cold pool_class_wrapped(struct pool_slot *slot);
size_t __pure pool_bound_of(const void *ptr);
void *pool_zero_block(void *block, size_t size);
void *pool_zero_fixed(void *block, size_t size);

/* For a function that stands in for another, and passes on its own caller as the @site. */
void *pool_alloc_named(struct pool_cache *cache, gfp_t gfp, unsigned long site);
void pool_free_object(const void *ptr, unsigned long site);
void pool_free_named(struct pool_cache *cache, const void *ptr, unsigned long site);
void pool_later_free_word(const void *ptr, void *word, unsigned long site);

/* The log of the distance between the classes around @size. */
static __always_inline unsigned int pool_class_shift(size_t size)
{
	return ilog2((size - 1) | (POOL_SMALL_MAX / 2)) - 3;
}

static __always_inline unsigned long pool_compute_class(size_t size)
{
	unsigned int shift = pool_class_shift(size);

	return ((size - 1) >> shift) + 8 * (shift - 3);
}

/* @size is 1 to KMALLOC_MAX_SIZE. */
static __always_inline unsigned long pool_class_of(size_t size)
{
	/* Not subscripts, to which UBSAN would add a test of what we know already. */
	if (size > POOL_CLASS_MAX)
		return *(&pool_tables.large_class_of[0] + (size - 1) / PAGE_SIZE);
	if (__builtin_constant_p(size))
		return pool_compute_class(size);
	return *(&pool_tables.class_of[0] + (size - 1) / POOL_GRAIN);
}

/* The usable size that a request for 1 to POOL_CLASS_MAX bytes gets. */
static __always_inline size_t pool_small_size(size_t size)
{
	if (__builtin_constant_p(size))
		return round_up(size, 1UL << pool_class_shift(size));
	return *(&pool_tables.size_of[0] + pool_class_of(size));
}

/*
 * The guard keeps interrupts and NMIs off a slot without disabling them: one that finds it busy
 * takes the slow path. It needs preemption off. An interrupt between the test and the store does
 * no harm, because it has finished before we read the rest of the slot.
 */
static __always_inline bool pool_guard_enter(struct pool_slot *slot)
{
	/* Testing one bit is one instruction on x86, and testing the word two. */
	if (unlikely(slot->busy & 1))
		return false;
	WRITE_ONCE(slot->busy, 1);
	barrier();
	return true;
}

static __always_inline void pool_guard_leave(struct pool_slot *slot)
{
	barrier();
	WRITE_ONCE(slot->busy, 0);
}

/* Needs the guard. Another CPU may be closing the slot; core/magazine/drain.c allows for that. */
static __always_inline void pool_slot_move(struct pool_slot *slot, void **top)
{
	WRITE_ONCE(slot->top, top);
}

/* Needs the guard. */
static __always_inline void pool_slot_count(struct pool_slot *slot, u32 blocks)
{
	slot->pops += blocks;
	if (unlikely(slot->pops < blocks))
		pool_class_wrapped(slot);
}

/* @slot is this CPU's, and preemption is off. The same goes for the next three. */
static __always_inline bool pool_slot_pop(struct pool_slot *slot, void **block)
{
	if (pool_guard_enter(slot)) {
		void **top = READ_ONCE(slot->top);

		*block = *top;
		if (likely(*block)) {
			pool_slot_move(slot, top - 1);
			pool_slot_count(slot, 1);
			pool_guard_leave(slot);
			return true;
		}
		pool_guard_leave(slot);
	}
	return false;
}

/* A second free of the newest block fails, for the slow path to report. */
static __always_inline bool pool_slot_begin_push(struct pool_slot *slot, const void *block,
						 void ***top)
{
	if (pool_guard_enter(slot)) {
		*top = READ_ONCE(slot->top);
		if (likely((*top)[1]) && likely((*top)[0] != block))
			return true;
		pool_guard_leave(slot);
	}
	return false;
}

static __always_inline void pool_slot_end_push(struct pool_slot *slot, const void *block,
					       void **top)
{
	top[1] = (void *)block;
	pool_slot_move(slot, top + 1);
	pool_guard_leave(slot);
}

static __always_inline bool pool_slot_push(struct pool_slot *slot, const void *block)
{
	void **top;

	if (!pool_slot_begin_push(slot, block, &top))
		return false;
	pool_slot_end_push(slot, block, top);
	return true;
}

#define POOL_PAGES_ARE_LINEAR \
	(!IS_ENABLED(CONFIG_SPARSEMEM) || IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP))

/* virt_to_page(), in half the instructions on x86. */
static __always_inline struct page *pool_page_of(const void *ptr)
{
	unsigned long offset = (unsigned long)ptr - pool_tables.direct_start;

	if (!POOL_PAGES_ARE_LINEAR)
		return virt_to_page(ptr);
	return pool_tables.first_page + (offset >> PAGE_SHIFT);
}

/* Finds the page of any address, and reads its mark. Returns false if there is no such page. */
static __always_inline bool pool_find_page(const void *ptr, struct page **page, unsigned int *mark)
{
	unsigned long offset = (unsigned long)ptr - pool_tables.direct_start;

	/* The size only grows, and does so before the new memory can be allocated. */
	if (unlikely(POOL_PAGES_ARE_LINEAR ? offset >= data_race(pool_tables.direct_size) :
					     !virt_addr_valid(ptr)))
		return false;
	*page = pool_page_of(ptr);
	return pool_read_page_type(*page, mark);
}

static __always_inline bool pool_mark_is_ours(unsigned int mark)
{
	return (mark & POOL_MARK_MASK) == pool_tables.mark;
}

static __always_inline struct pool_slot __percpu *pool_page_slot(const struct page *page)
{
	return (struct pool_slot __percpu *)page_private(page);
}

static __always_inline unsigned int pool_local_mark(void)
{
	/* Tracing changes this from another CPU; a late look only misses an event. */
	return data_race(raw_cpu_read(pool_cpu_mark));
}

/* Finds the slot for @ptr, if that is a small block of a plain pool, on this CPU's node. */
static __always_inline bool pool_local_slot(const void *ptr, struct pool_slot __percpu **slot)
{
	struct page *page;
	unsigned int mark;

	if (unlikely(!pool_find_page(ptr, &page, &mark) || mark != pool_local_mark()))
		return false;
	*slot = pool_page_slot(page);
	return true;
}

static __always_inline void *pool_zero(void *block, size_t size)
{
	unsigned long *words = block, zero = 0;
	unsigned int i;

	if (!__builtin_constant_p(size) || size >= POOL_CLASS_MAX / 2)
		return pool_zero_block(block, pool_small_size(size));

	/* Left to itself the compiler picks "rep stos", which is slow to start. */
	if (size > POOL_SMALL_MAX) {
		size = pool_small_size(size);
		OPTIMIZER_HIDE_VAR(size);
		return memset(block, 0, size);
	}
	OPTIMIZER_HIDE_VAR(zero);
#pragma GCC unroll 32
	for (i = 0; i < round_up(size, POOL_GRAIN) / sizeof(zero); i++)
		words[i] = zero;
	return block;
}

/* A cache hit must not hide a caller that sleeps where it may not. */
static __always_inline void pool_might_alloc(gfp_t gfp)
{
	if (IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP) || IS_ENABLED(CONFIG_LOCKDEP))
		might_alloc(gfp);
}

/* Finds the slots that an allocation with @gfp may use. Returns false if there are none. */
static __always_inline bool pool_head_slots(const struct pool_head *head, gfp_t gfp,
					    struct pool_slot __percpu **slots)
{
	/* Nothing tells the module of a write to /proc/PID/fail-nth. */
	if (unlikely(pool_task_may_fail()))
		return false;
	if (likely(!(gfp & POOL_GFP_SLOW)))
		*slots = READ_ONCE(head->slots);
	else if (!(gfp & POOL_GFP_REFUSED))
		*slots = READ_ONCE(head->accounted);
	else
		return false;
	return true;
}

/* Takes a block that this CPU has cached. It is not cleared, whatever @gfp asks. */
static __always_inline bool pool_head_pop(const struct pool_head *head, unsigned long class,
					  gfp_t gfp, void **block)
{
	struct pool_slot __percpu *slots;

	if (!pool_head_slots(head, gfp, &slots))
		return false;
	preempt_disable();
	if (pool_slot_pop(raw_cpu_ptr(slots) + class, block)) {
		preempt_enable();
		return true;
	}
	preempt_enable();
	return false;
}

/* @size is 1 to POOL_CLASS_MAX. */
static __always_inline bool pool_try_block(struct pool *pool, size_t size, gfp_t gfp, void **block)
{
	return pool_head_pop((const struct pool_head *)pool, pool_class_of(size), gfp, block);
}

/* Large objects are left to the module, which marks each as live. */
static __always_inline bool pool_try_alloc(struct pool *pool, size_t size, gfp_t gfp, void **ptr)
{
	if (unlikely(size - 1 >= POOL_CLASS_MAX) || !pool_try_block(pool, size, gfp, ptr))
		return false;
	if (want_init_on_alloc(gfp))
		*ptr = pool_zero(*ptr, size);
	return true;
}

/*
 * Returns @found, but sooner. The page gives the slot late, and on some CPUs the next allocation
 * then waits to see if the push has touched its slot. A branch lets the CPU bet on the last one.
 */
static __always_inline struct pool_slot __percpu *pool_predict(struct pool_slot __percpu *found)
{
	unsigned long slot = raw_cpu_read(pool_cpu_last);

	/* An interrupt may change the variable, so the compiler must not read it again. */
	OPTIMIZER_HIDE_VAR(slot);
	if (slot != (__force unsigned long)found) {
		slot = (__force unsigned long)found;
		/* Or the compiler would see that the result is @found either way. */
		OPTIMIZER_HIDE_VAR(slot);
		raw_cpu_write(pool_cpu_last, slot);
	}
	return (struct pool_slot __percpu *)slot;
}

static __always_inline bool pool_try_free(const void *ptr)
{
	struct pool_slot __percpu *slot;

	preempt_disable();
	if (pool_local_slot(ptr, &slot) && pool_slot_push(raw_cpu_ptr(pool_predict(slot)), ptr)) {
		preempt_enable();
		return true;
	}
	preempt_enable();
	return false;
}

static __always_inline bool pool_cache_try_alloc(struct pool_cache *cache, gfp_t gfp, void **ptr)
{
	const struct pool_cache_head *head = (const struct pool_cache_head *)cache;

	if (!pool_head_pop(&head->head, 0, gfp, ptr))
		return false;
	if (want_init_on_alloc(gfp))
		*ptr = pool_zero_fixed(*ptr, head->usable);
	return true;
}

/* The page only confirms the slot, so the CPU can make the push while it waits for the page. */
static __always_inline bool pool_cache_try_free(struct pool_cache *cache, const void *ptr)
{
	struct pool_slot __percpu *own = READ_ONCE(((const struct pool_head *)cache)->slots);
	struct pool_slot __percpu *found;

	preempt_disable();
	if (pool_local_slot(ptr, &found) && likely(found == own) &&
	    pool_slot_push(raw_cpu_ptr(own), ptr)) {
		preempt_enable();
		return true;
	}
	preempt_enable();
	return false;
}

/* The compiler forgets a function's alloc_size once it inlines or clones it. */
static noinline notrace __noclone __maybe_unused __pool_sized_by(2)
void *pool_declare_bound(void *ptr, size_t bound)
{
	OPTIMIZER_HIDE_VAR(ptr);
	return ptr;
}

/* Returns @ptr, with the compiler told that it has @bound bytes. */
static __always_inline void *pool_bounded(void *ptr, size_t bound)
{
	void *declared;

	if (!IS_ENABLED(CONFIG_FORTIFY_SOURCE))
		return ptr;
	/* A constant has to allow for the padding of a pool with POOL_DMA. */
	if (!POOL_DYNAMIC_BOUNDS)
		return __builtin_constant_p(bound) && bound != SIZE_MAX ?
		       pool_declare_bound(ptr, ALIGN(bound, POOL_DMA_ALIGN)) : ptr;
	/*
	 * The sum is @ptr either way, but GCC sees that only after it has worked out object sizes.
	 * It then drops the call, unless something in the caller checks the bound.
	 */
	declared = pool_declare_bound(ptr, bound);
	return declared + (-(long)(pool_object_size(declared) == bound) & (ptr - declared));
}

/* The bound of @ptr, which the module has just returned for a request of @size bytes. */
static __always_inline size_t pool_new_bound(const void *ptr, size_t size)
{
	size_t grains = PFN_UP(size) * POOL_GRAIN;

	if (POOL_DYNAMIC_BOUNDS || !__builtin_constant_p(size) || size - 1 >= KMALLOC_MAX_SIZE)
		return pool_bound_of(ptr);
	if (size <= POOL_CLASS_MAX)
		return pool_small_size(size);
	return round_up(grains, 1UL << pool_class_shift(grains)) / POOL_GRAIN * PAGE_SIZE;
}

static __always_inline void *pool_bounded_new(void *ptr, size_t size)
{
	return pool_bounded(ptr, pool_new_bound(ptr, size));
}

static __always_inline void *pool_bounded_old(void *ptr)
{
	return pool_bounded(ptr, pool_bound_of(ptr));
}

static __always_inline void *pool_alloc_inline(struct pool *pool, size_t size, gfp_t gfp)
{
	size_t bound;
	void *ptr;

	pool_might_alloc(gfp);
	if (likely(pool_try_alloc(pool, size, gfp, &ptr))) {
		bound = pool_small_size(size);
	} else {
		ptr = pool_alloc_slow(pool, size, gfp);
		bound = pool_new_bound(ptr, size);
	}
	return pool_bounded(ptr, bound);
}

static __always_inline void pool_free_inline(const void *ptr)
{
	if (unlikely(!pool_try_free(ptr)))
		pool_free_slow(ptr);
}

static __always_inline void *pool_cache_alloc_inline(struct pool_cache *cache, gfp_t gfp)
{
	size_t bound;
	void *ptr;

	pool_might_alloc(gfp);
	if (likely(pool_cache_try_alloc(cache, gfp, &ptr))) {
		bound = ((const struct pool_cache_head *)cache)->usable;
	} else {
		ptr = pool_cache_alloc_slow(cache, gfp);
		bound = pool_bound_of(ptr);
	}
	return pool_bounded(ptr, bound);
}

static __always_inline void pool_cache_free_inline(struct pool_cache *cache, const void *ptr)
{
	if (unlikely(!pool_cache_try_free(cache, ptr)))
		pool_cache_free_slow(cache, ptr);
}

/*
 * A size that is a multiple of @align gets that alignment. @size is SIZE_MAX after an overflow,
 * which fails quietly, as in kmalloc_array().
 */
static __always_inline void *pool_alloc_typed(struct pool *pool, size_t size, size_t align,
					      gfp_t gfp)
{
	if (unlikely(size > SIZE_MAX - align))
		gfp |= __GFP_NOWARN;
	else if (align > POOL_GRAIN)
		size = ALIGN(size, align);
	return pool_alloc_inline(pool, size, gfp);
}

#endif /* _POOL_INLINE_H */
