/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The contenders behind one interface. @who is a constant wherever a loop is
 * timed, so each call here compiles to just what a user would have written.
 */
#ifndef BENCH_HEAP_H
#define BENCH_HEAP_H

#include <linux/mm.h>
#include <linux/slab.h>
#include <pool_alloc.h>

#include "bench.h"
#include "compat.h"

#define CACHE_STEP 8

union cache {
	struct kmem_cache *slab;
	struct pool_cache *named;
};

/*
 * The loops read this for each object, and it often starts a page. A load waits for any pending
 * store to the same offset in another page, so no pointer here lies where objects tend to start.
 */
struct heap {
	unsigned int nr_caches;
	struct pool *pool;
	void *scratch;			/* the floor's one object */
	union cache caches[];		/* by size, in steps of CACHE_STEP */
};

struct kmem_cache *cache_create(enum contender who, size_t size);
int heap_add_cache(struct heap *heap, enum contender who, size_t size);
struct heap *heap_create(enum contender who, const struct row *row, const struct plan *plan);
size_t nth_size(const struct row *row, const struct plan *plan, unsigned int n);
void heap_destroy(struct heap *heap);

static __always_inline union cache *cache_for(struct heap *heap, size_t size)
{
	return &heap->caches[DIV_ROUND_UP(size, CACHE_STEP)];
}

static __always_inline void *heap_alloc(enum contender who, struct heap *heap, size_t size,
					gfp_t gfp)
{
	switch (who) {
	case BY_POOL:
		return pool_alloc(heap->pool, size, gfp);
	case BY_KMALLOC:
		return kmalloc(size, gfp);
	case BY_NAMED:
		return pool_cache_alloc(cache_for(heap, size)->named, gfp);
	case BY_FLOOR:
		if (want_init_on_alloc(gfp))
			memset(heap->scratch, 0, size);
		return heap->scratch;
	default:
		return kmem_cache_alloc(cache_for(heap, size)->slab, gfp);
	}
}

static inline void heap_trim(enum contender who, struct heap *heap, size_t size)
{
	if (uses_pool(who))
		pool_trim(heap->pool);
	else if (who == BY_CACHE)
		kmem_cache_shrink(cache_for(heap, size)->slab);
}

/* Hides from the compiler where an object came from, as a real user's code would. */
static __always_inline void *opaque(void *object)
{
	asm volatile("" : "+r" (object) : : "memory");
	return object;
}

static __always_inline void give(enum contender who, struct heap *heap, void *object, size_t size)
{
	object = opaque(object);
	switch (who) {
	case BY_POOL:
		pool_free(object);
		break;
	case BY_KMALLOC:
		kfree(object);
		break;
	case BY_NAMED:
		pool_cache_free(cache_for(heap, size)->named, object);
		break;
	case BY_FLOOR:
		break;
	default:
		kmem_cache_free(cache_for(heap, size)->slab, object);
	}
}

/* Checks a new object and writes to it. */
static __always_inline void *use(struct job *job, void *object)
{
	if (likely(object))
		WRITE_ONCE(*(u8 *)object, 1);
	else
		job->failed = true;
	return object;
}

static __always_inline void *take(struct job *job, enum contender who, struct heap *heap,
				  size_t size, gfp_t gfp)
{
	return use(job, heap_alloc(who, heap, size, gfp));
}

/* As a loop's size: the row's, unknown to the compiler at each call. */
#define VARIABLE (job->row->size)

static __always_inline size_t each_time(size_t size)
{
	if (!__builtin_constant_p(size))
		asm volatile("" : "+r" (size));
	return size;
}

/* As a loop's flags: GFP_KERNEL, unknown to the compiler at each call. */
#define VARIABLE_GFP ((__force gfp_t)(uintptr_t)opaque((void *)(__force uintptr_t)GFP_KERNEL))

static __always_inline gfp_t gfp_each_time(gfp_t gfp)
{
	if (!__builtin_constant_p(gfp))
		asm volatile("" : "+r" (gfp));
	return gfp;
}

/* Fills the first @count slots. Returns how many it could. */
static __always_inline unsigned int take_many(struct job *job, enum contender who, size_t size,
					      gfp_t gfp, unsigned int count)
{
	struct heap *heap = job->heaps[0];
	void **slots = job->slots;
	unsigned int i;

	for (i = 0; i < count; i++) {
		void *object = take(job, who, heap, each_time(size), gfp_each_time(gfp));

		if (!object)
			break;
		slots[i] = object;
	}
	return i;
}

static __always_inline void give_many(struct job *job, enum contender who, size_t size,
				      unsigned int count)
{
	struct heap *heap = job->heaps[0];
	void **slots = job->slots;
	unsigned int i;

	for (i = 0; i < count; i++)
		give(who, heap, slots[i], size);
}

#define POOL_ONLY	BIT(BY_POOL)
#define BOTH_POOLS	(POOL_ONLY | BIT(BY_NAMED))
#define VS_KMALLOC	(POOL_ONLY | BIT(BY_KMALLOC))
#define VS_CACHE	(BOTH_POOLS | BIT(BY_CACHE))
#define VS_SLAB		(VS_KMALLOC | VS_CACHE | (HAVE_SHEAVES ? BIT(BY_SHEAVES) : 0))
#define VS_ALL		(VS_SLAB | BIT(BY_FLOOR))

#define INSTANCE(function, who, loop, ...)			\
	static __aligned(64) void function(struct job *job)	\
	{							\
		loop(job, who, ##__VA_ARGS__);			\
	}

/* Defines the workload @name: loop(job, who, ...) compiled once for each contender. */
#define WORKLOAD(name, entrants, ...)				\
	INSTANCE(name##_by_pool, BY_POOL, __VA_ARGS__)		\
	INSTANCE(name##_by_kmalloc, BY_KMALLOC, __VA_ARGS__)	\
	INSTANCE(name##_by_named, BY_NAMED, __VA_ARGS__)	\
	INSTANCE(name##_by_cache, BY_CACHE, __VA_ARGS__)	\
	INSTANCE(name##_by_floor, BY_FLOOR, __VA_ARGS__)	\
	static const struct workload name = { (entrants), {	\
		[BY_POOL] = name##_by_pool,			\
		[BY_KMALLOC] = name##_by_kmalloc,		\
		[BY_NAMED] = name##_by_named,			\
		[BY_CACHE] = name##_by_cache,			\
		[BY_SHEAVES] = name##_by_cache,			\
		[BY_FLOOR] = name##_by_floor,			\
	} }

#endif /* BENCH_HEAP_H */
