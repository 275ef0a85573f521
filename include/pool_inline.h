/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of the allocator that is compiled into its clients: a push onto, and a pop
 * from, this CPU's batch of free blocks. Nothing here is for clients to use by name.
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

/*
 * Raise this with any change to what the code below assumes. It is part of the name of
 * each symbol that this code uses, so a client built for another layout cannot load.
 */
#define POOL_LAYOUT 2

#define pool_guard	__PASTE(pool_guard_v, POOL_LAYOUT)
#define pool_tables	__PASTE(pool_tables_v, POOL_LAYOUT)
#define pool_alloc_slow	__PASTE(pool_alloc_slow_v, POOL_LAYOUT)
#define pool_free_slow	__PASTE(pool_free_slow_v, POOL_LAYOUT)
#define pool_zero_block	__PASTE(pool_zero_block_v, POOL_LAYOUT)

#define POOL_GRAIN		8
#define POOL_SMALL_MAX		128	/* classes are POOL_GRAIN apart up to here, */
#define POOL_CLASS_MAX		4096	/* then eight to each doubling up to here */
#define POOL_NR_SMALL		56	/* larger classes count pages as these count grains */

/* Flags that every pool refuses, and all that a cached block might not satisfy. */
#define POOL_GFP_REFUSED	(GFP_ZONEMASK | __GFP_COMP)
#define POOL_GFP_SLOW		(POOL_GFP_REFUSED | __GFP_ACCOUNT)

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
 * @busy: a push or pop is under way; whatever interrupts it keeps off the batches
 * @local_refs: the reference count of a page whose blocks may be pushed here. One
 *	comparison thus finds foreign, remote and checked pages.
 */
struct pool_guard {
	bool busy;
	int local_refs;
};

/**
 * struct pool_tables - constants found at load
 * @direct_start: the start of the kernel's direct map
 * @direct_size: its size
 * @first_page: the page at @direct_start
 * @class_of: the class for each (size - 1) / POOL_GRAIN
 */
struct pool_tables {
	unsigned long direct_start;
	unsigned long direct_size;
	struct page *first_page;
	u8 class_of[POOL_CLASS_MAX / POOL_GRAIN];
};

DECLARE_PER_CPU(struct pool_guard, pool_guard);
extern struct pool_tables pool_tables;

void *pool_alloc_slow(struct pool *pool, size_t size, gfp_t gfp);
void pool_free_slow(const void *ptr);
void *pool_zero_block(void *block, unsigned long class);

/* The classes around @size are this power of two apart. */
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
	return pool_tables.class_of[(size - 1) / POOL_GRAIN];
}

/*
 * Preemption is off. An interrupt between the test and the store does no harm: it is
 * over before any batch is looked up.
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

/* The guard is held. */
static __always_inline void pool_slot_move(struct pool_slot __percpu *slot, void **top)
{
	/* Another CPU may be closing the slot; core/drain.c allows for that. */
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

/* Preemption is off. A second free of the newest block fails too; the slow path reports it. */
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

static __always_inline bool pool_in_direct_map(const void *ptr)
{
	return (unsigned long)ptr - pool_tables.direct_start < pool_tables.direct_size;
}

/* virt_to_page() for the direct map alone, which on x86 takes half the instructions. */
static __always_inline struct page *pool_virt_to_page(const void *ptr)
{
	if (IS_ENABLED(CONFIG_SPARSEMEM) && !IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP))
		return virt_to_page(ptr);
	return pool_tables.first_page +
	       (((unsigned long)ptr - pool_tables.direct_start) >> PAGE_SHIFT);
}

static __always_inline struct pool_slot __percpu *pool_page_slot(const struct page *page)
{
	return (struct pool_slot __percpu *)page_private(page);
}

/* Finds the slot for @ptr, if that is in a plain pool's page on this CPU's node. */
static __always_inline bool pool_local_slot(const void *ptr, struct pool_slot __percpu **slot)
{
	struct page *page;

	if (unlikely(!pool_in_direct_map(ptr)))
		return false;
	page = pool_virt_to_page(ptr);
	/* Tracing changes local_refs from another CPU; a late look only misses an event. */
	if (unlikely(page_ref_count(page) != data_race(raw_cpu_read(pool_guard.local_refs))))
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
		size = round_up(size, 1UL << pool_class_shift(size));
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

/* @size is 1 to KMALLOC_MAX_SIZE. The block is not cleared, whatever @gfp asks. */
static __always_inline bool pool_try_block(struct pool *pool, size_t size, gfp_t gfp, void **block)
{
	const struct pool_head *head = (const struct pool_head *)pool;

	return likely(!(gfp & POOL_GFP_SLOW)) &&
	       pool_slot_pop(READ_ONCE(head->slots) + pool_class_of(size), block);
}

static __always_inline bool pool_try_class(struct pool *pool, size_t size, gfp_t gfp, void **ptr)
{
	if (!pool_try_block(pool, size, gfp, ptr))
		return false;
	if (want_init_on_alloc(gfp))
		*ptr = pool_zero(*ptr, size);
	return true;
}

/* Finding a large class at run time is not worth the bytes at each call site. */
static __always_inline bool pool_try_alloc(struct pool *pool, size_t size, gfp_t gfp, void **ptr)
{
	size_t most = __builtin_constant_p(size) ? KMALLOC_MAX_SIZE : POOL_CLASS_MAX;

	pool_might_alloc(gfp);
	return likely(size - 1 < most) && pool_try_class(pool, size, gfp, ptr);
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

static __always_inline void *pool_alloc_inline(struct pool *pool, size_t size, gfp_t gfp)
{
	void *ptr;

	if (likely(pool_try_alloc(pool, size, gfp, &ptr)))
		return ptr;
	return pool_alloc_slow(pool, size, gfp);
}

static __always_inline void pool_free_inline(const void *ptr)
{
	if (unlikely(!pool_try_free(ptr)))
		pool_free_slow(ptr);
}

/* @size is SIZE_MAX after an overflow, which fails quietly, as in kmalloc_array(). */
static __always_inline void *pool_alloc_counted(struct pool *pool, size_t size, gfp_t gfp)
{
	if (unlikely(size == SIZE_MAX))
		return pool_alloc_slow(pool, size, gfp | __GFP_NOWARN);
	return pool_alloc_inline(pool, size, gfp);
}

#endif /* _POOL_INLINE_H */
