/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of the allocator that is compiled into its clients: a push onto, and a pop
 * from, this CPU's loaded magazine. Nothing here is for clients to use by name.
 *
 * There is no test for debugging, tracing or fault injection on these paths. Whatever
 * needs to see a call makes one of the existing tests fail instead.
 */
#ifndef _POOL_INLINE_H
#define _POOL_INLINE_H

#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/version.h>

/*
 * Raise this with any change to what the code below assumes. It is part of the name of
 * each symbol that this code uses, so a client built for another layout cannot load.
 */
#define POOL_LAYOUT 3

#define pool_guard	__PASTE(pool_guard_v, POOL_LAYOUT)
#define pool_tables	__PASTE(pool_tables_v, POOL_LAYOUT)
#define pool_alloc_slow	__PASTE(pool_alloc_slow_v, POOL_LAYOUT)
#define pool_free_slow	__PASTE(pool_free_slow_v, POOL_LAYOUT)
#define pool_bound_of	__PASTE(pool_bound_of_v, POOL_LAYOUT)
#define pool_zero_block	__PASTE(pool_zero_block_v, POOL_LAYOUT)

#define POOL_GRAIN		8
#define POOL_SMALL_MAX		128	/* classes are POOL_GRAIN apart up to here, */
#define POOL_CLASS_MAX		4096	/* then eight to each doubling up to here */
#define POOL_NR_SMALL		56	/* larger classes count pages as these count grains */

/* Flags that every pool refuses, and all that a cached block might not satisfy. */
#define POOL_GFP_REFUSED	(GFP_ZONEMASK | __GFP_COMP)
#define POOL_GFP_SLOW		(POOL_GFP_REFUSED | __GFP_ACCOUNT)

/*
 * Each of a pool's pages has a mark: a page type that the kernel does not use, in 6.1 or later.
 * Like slab's own type, it keeps the page from being mapped into user space. The inline free
 * takes only blocks whose mark has this CPU's node and no flag.
 */
#define POOL_MARK		0xfe001f80U
#define POOL_MARK_MASK		0xff001f80U
#define POOL_MARK_NODE_SHIFT	13
#define POOL_MARK_CHECKED	0x01U	/* the pool tracks each object */
#define POOL_MARK_RESERVE	0x02U	/* from the kernel's emergency reserves */
#define POOL_MARK_LARGE		0x04U	/* blocks are over POOL_CLASS_MAX */
#define POOL_MARK_LIVE		0x08U	/* a live large object starts here */
#define POOL_MARK_PICKED	0x10U	/* the run is to be emptied, and gives no new object */
#define POOL_MARK_NEVER		0x40U	/* no page has this */

struct pool;

/**
 * struct pool_slot - one CPU's stack of free blocks of one class
 * @allocs: blocks ever popped
 * @top: the newest block. The stack has a NULL at each end and none between, so it is
 *	empty if @top[0] is NULL and full if @top[1] is. An unused slot is both.
 */
struct pool_slot {
	u64 allocs;
	void **top;
};

/**
 * struct pool_head - the start of a struct pool
 * @slots: each CPU's slot for each class
 */
struct pool_head {
	struct pool_slot __percpu *slots;
};

/**
 * struct pool_guard - one CPU's state, for all pools
 * @busy: a push or pop is under way; whatever interrupts it keeps off the magazines
 * @local_mark: the mark of a page whose blocks may be pushed here. One comparison thus
 *	finds foreign, remote and checked pages.
 */
struct pool_guard {
	bool busy;
	unsigned int local_mark;
};

/**
 * struct pool_tables - values found at load
 * @direct_start: the start of the kernel's direct map
 * @direct_size: its size, which grows when memory is added
 * @first_page: the page at @direct_start
 * @class_of: the class for each (size - 1) / POOL_GRAIN
 * @size_of: the block size of each class up to POOL_CLASS_MAX
 */
struct pool_tables {
	unsigned long direct_start;
	unsigned long direct_size;
	struct page *first_page;
	u8 class_of[POOL_CLASS_MAX / POOL_GRAIN];
	u16 size_of[POOL_NR_SMALL];
};

DECLARE_PER_CPU(struct pool_guard, pool_guard);
extern struct pool_tables pool_tables;

void *pool_alloc_slow(struct pool *pool, size_t size, gfp_t gfp);
void pool_free_slow(const void *ptr);
size_t __pure pool_bound_of(const void *ptr);
void *pool_zero_block(void *block, unsigned long class);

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
	if (size > POOL_CLASS_MAX)
		return POOL_NR_SMALL + pool_compute_class(PFN_UP(size) * POOL_GRAIN);
	if (__builtin_constant_p(size))
		return pool_compute_class(size);
	/* Not a subscript, to which UBSAN would add a test of what we know already. */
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
 * The guard keeps interrupts and NMIs off this CPU's slots without disabling them: one that finds
 * it busy takes the slow path. It needs preemption off. An interrupt between the test and the
 * store does no harm, because it has finished before we read any slot.
 */
static __always_inline bool pool_guard_enter(void)
{
	if (unlikely(raw_cpu_read(pool_guard.busy)))
		return false;
	raw_cpu_write(pool_guard.busy, true);
	barrier();
	return true;
}

static __always_inline void pool_guard_leave(void)
{
	barrier();
	raw_cpu_write(pool_guard.busy, false);
}

/* Needs the guard. */
static __always_inline void pool_slot_move(struct pool_slot __percpu *slot, void **top)
{
	/* Another CPU may be closing the slot; core/magazine/drain.c allows for that. */
	data_race(({ raw_cpu_write(slot->top, top); 0; }));
}

static __always_inline bool pool_slot_pop(struct pool_slot __percpu *slot, void **block)
{
	preempt_disable();
	if (pool_guard_enter()) {
		void **top = this_cpu_read(slot->top);

		*block = *top;
		if (likely(*block)) {
			pool_slot_move(slot, top - 1);
			raw_cpu_inc(slot->allocs);
			pool_guard_leave();
			preempt_enable();
			return true;
		}
		pool_guard_leave();
	}
	preempt_enable();
	return false;
}

/* Needs preemption off. A second free of the newest block fails, for the slow path to report. */
static __always_inline bool pool_slot_push(struct pool_slot __percpu *slot, const void *block)
{
	if (pool_guard_enter()) {
		void **top = this_cpu_read(slot->top);

		if (likely(top[1]) && likely(top[0] != block)) {
			top[1] = (void *)block;
			pool_slot_move(slot, top + 1);
			pool_guard_leave();
			return true;
		}
		pool_guard_leave();
	}
	return false;
}

/* Finds the page of any address, and reads its mark. Returns false if there is no such page. */
static __always_inline bool pool_find_page(const void *ptr, struct page **page, unsigned int *mark)
{
	unsigned long offset = (unsigned long)ptr - pool_tables.direct_start;

	if (IS_ENABLED(CONFIG_SPARSEMEM) && !IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP)) {
		if (unlikely(!virt_addr_valid(ptr)))
			return false;
		*page = virt_to_page(ptr);
	} else {
		/* The size only grows, and does so before the new memory can be allocated. */
		if (unlikely(offset >= data_race(pool_tables.direct_size)))
			return false;
		/* On x86 this takes half the instructions of virt_to_page(). */
		*page = pool_tables.first_page + (offset >> PAGE_SHIFT);
	}

#ifdef CONFIG_SPARSEMEM_VMEMMAP
	/* A hole in the direct map has no struct page. The exception table costs no test. */
	__get_kernel_nofault(mark, &(*page)->page_type, unsigned int, hole);
	return true;
hole:
	return false;
#else
	*mark = READ_ONCE((*page)->page_type);
	return true;
#endif
}

static __always_inline struct pool_slot __percpu *pool_page_slot(const struct page *page)
{
	return (struct pool_slot __percpu *)page_private(page);
}

static __always_inline unsigned int pool_local_mark(void)
{
	/* Tracing changes this from another CPU; a late look only misses an event. */
	return data_race(raw_cpu_read(pool_guard.local_mark));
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
		return pool_zero_block(block, pool_class_of(size));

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

/* Takes a block that this CPU has cached. It is not cleared, whatever @gfp asks. */
static __always_inline bool pool_try_block(struct pool *pool, size_t size, gfp_t gfp, void **block)
{
	const struct pool_head *head = (const struct pool_head *)pool;

	return likely(!(gfp & POOL_GFP_SLOW)) &&
	       pool_slot_pop(READ_ONCE(head->slots) + pool_class_of(size), block);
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

static __always_inline bool pool_try_free(const void *ptr)
{
	struct pool_slot __percpu *slot;

	preempt_disable();
	if (pool_local_slot(ptr, &slot) && pool_slot_push(slot, ptr)) {
		preempt_enable();
		return true;
	}
	preempt_enable();
	return false;
}

/*
 * FORTIFY_SOURCE works with sizes known only at run time from 6.2 and GCC 12 on. Before that, a
 * bound has to be a constant, so no object may be larger than its class.
 */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0) && !defined(__CHECKER__) && \
	(defined(CONFIG_CC_IS_CLANG) || CONFIG_GCC_VERSION >= 120000)
#define POOL_DYNAMIC_BOUNDS	1
#else
#define POOL_DYNAMIC_BOUNDS	0
#endif

/* The compiler forgets a function's alloc_size once it inlines or clones it. */
static noinline notrace __noclone __maybe_unused __realloc_size(2)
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
#if POOL_DYNAMIC_BOUNDS
	/*
	 * The sum is @ptr either way, but GCC sees that only after it has worked out object sizes.
	 * It then drops the call, unless something in the caller checks the bound.
	 */
	declared = pool_declare_bound(ptr, bound);
	return declared +
	       (-(long)(__builtin_dynamic_object_size(declared, 0) == bound) & (ptr - declared));
#else
	declared = __builtin_constant_p(bound) ? pool_declare_bound(ptr, bound) : ptr;
	return declared;
#endif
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
