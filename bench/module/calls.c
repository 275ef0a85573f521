// SPDX-License-Identifier: GPL-2.0
/* Each call of the wider family beside its kernel counterpart, with the free that it needs. */

#include <linux/mempool.h>
#include <linux/string.h>

#include "heap.h"

struct record {
	u64 words[8];
};

struct message {
	u64 length;
	u32 words[];
};

typedef void call_fn(struct job *job, enum contender who, struct heap *heap, size_t size);

static __always_inline void repeat(struct job *job, enum contender who, call_fn *call, size_t size)
{
	struct heap *heap = job->heaps[0];
	unsigned int left;

	start_clock(job);
	for (left = job->repeats; left; left--)
		call(job, who, heap, each_time(size));
	stop_clock(job, job->repeats);
}

static __always_inline void *cache_zalloc(enum contender who, struct heap *heap, size_t size)
{
	if (who == BY_NAMED)
		return pool_cache_zalloc(cache_for(heap, size)->named, GFP_KERNEL);
	return heap_alloc(who, heap, size, GFP_KERNEL | __GFP_ZERO);
}

/* Defines a call_fn that uses and frees what the contender's expression allocates. */
#define ALLOCATOR(name, by_pool, by_kmalloc)						\
	static __always_inline void name(struct job *job, enum contender who,		\
					 struct heap *heap, size_t size)		\
	{										\
		void *object = who == BY_POOL ? (void *)(by_pool) :			\
			       who == BY_KMALLOC ? (void *)(by_kmalloc) :		\
			       cache_zalloc(who, heap, size);				\
											\
		if (use(job, object))							\
			give(who, heap, object, size);					\
	}

static const char text[1000] = { [0 ... 998] = 'x' };

/* A string that takes @size bytes. It must not look constant, or strlen() folds away. */
static __always_inline const char *string_of(size_t size)
{
	return opaque((void *)&text[sizeof(text) - size]);
}

ALLOCATOR(zalloc, pool_zalloc(heap->pool, size, GFP_KERNEL), kzalloc(size, GFP_KERNEL))
ALLOCATOR(alloc_obj, pool_alloc_obj(heap->pool, struct record, GFP_KERNEL),
	  kmalloc(sizeof(struct record), GFP_KERNEL))
ALLOCATOR(zalloc_obj, pool_zalloc_obj(heap->pool, struct record, GFP_KERNEL),
	  kzalloc(sizeof(struct record), GFP_KERNEL))
ALLOCATOR(alloc_objs, pool_alloc_objs(heap->pool, u64, size / sizeof(u64), GFP_KERNEL),
	  kmalloc_array(size / sizeof(u64), sizeof(u64), GFP_KERNEL))
ALLOCATOR(zalloc_objs, pool_zalloc_objs(heap->pool, u64, size / sizeof(u64), GFP_KERNEL),
	  kcalloc(size / sizeof(u64), sizeof(u64), GFP_KERNEL))
ALLOCATOR(zalloc_flex, pool_zalloc_flex(heap->pool, struct message, words, size / 4, GFP_KERNEL),
	  kzalloc(struct_size((struct message *)NULL, words, size / 4), GFP_KERNEL))
ALLOCATOR(copy_bytes, pool_memdup(heap->pool, text, size, GFP_KERNEL),
	  kmemdup(text, size, GFP_KERNEL))
ALLOCATOR(copy_string, pool_strdup(heap->pool, string_of(size), GFP_KERNEL),
	  kstrdup(string_of(size), GFP_KERNEL))
ALLOCATOR(copy_prefix, pool_strndup(heap->pool, string_of(sizeof(text)), size - 1, GFP_KERNEL),
	  kstrndup(string_of(sizeof(text)), size - 1, GFP_KERNEL))
ALLOCATOR(print_string, pool_asprintf(heap->pool, GFP_KERNEL, "%s-%d", string_of(size - 2), 7),
	  kasprintf(GFP_KERNEL, "%s-%d", string_of(size - 2), 7))

static __always_inline void free_sized(struct job *job, enum contender who, struct heap *heap,
				       size_t size)
{
	void *object = take(job, who, heap, size, GFP_KERNEL);

	if (!object)
		return;
	if (who == BY_POOL)
		pool_free_sized(opaque(object), size);
	else
		give(who, heap, object, size);
}

static __always_inline void free_sensitive(struct job *job, enum contender who, struct heap *heap,
					   size_t size)
{
	void *object = opaque(take(job, who, heap, size, GFP_KERNEL));

	if (who == BY_POOL)
		pool_free_sensitive(object);
	else
		kfree_sensitive(object);
}

static __always_inline void leave_pool_scope(void *new)
{
	void *object __free(pool_free) = new;
}

static __always_inline void leave_kmalloc_scope(void *new)
{
	void *object __free(kfree) = new;
}

static __always_inline void free_on_exit(struct job *job, enum contender who, struct heap *heap,
					 size_t size)
{
	void *object = opaque(take(job, who, heap, size, GFP_KERNEL));

	if (who == BY_POOL)
		leave_pool_scope(object);
	else
		leave_kmalloc_scope(object);
}

static __always_inline void *resize(enum contender who, struct heap *heap, void *object,
				    size_t size)
{
	if (who == BY_POOL)
		return pool_realloc(heap->pool, object, size, GFP_KERNEL);
	return krealloc(object, size, GFP_KERNEL);
}

/* Grows a buffer from nothing to @size, by doubling it or by 8 bytes at a time. */
static __always_inline void grow(struct job *job, enum contender who, struct heap *heap,
				 size_t size, bool doubling)
{
	void *object = NULL, *grown;
	size_t now;

	for (now = 8; now <= size; now += doubling ? now : 8) {
		grown = use(job, resize(who, heap, object, now));
		if (!grown)
			break;
		object = grown;
	}
	give(who, heap, object, size);
}

static __always_inline void grow_doubling(struct job *job, enum contender who, struct heap *heap,
					  size_t size)
{
	grow(job, who, heap, size, true);
}

static __always_inline void grow_by_8(struct job *job, enum contender who, struct heap *heap,
				      size_t size)
{
	grow(job, who, heap, size, false);
}

/* Calls on one live object, which they leave where it is. */
static __always_inline void on_live_object(struct job *job, enum contender who, call_fn *call)
{
	if (take_many(job, who, VARIABLE, GFP_KERNEL, 1)) {
		repeat(job, who, call, VARIABLE);
		give_many(job, who, VARIABLE, 1);
	}
}

static __always_inline void resize_in_place(struct job *job, enum contender who, struct heap *heap,
					    size_t size)
{
	job->slots[0] = use(job, resize(who, heap, job->slots[0], size)) ?: job->slots[0];
}

static __always_inline void usable_size(struct job *job, enum contender who, struct heap *heap,
					size_t size)
{
	void *object = opaque(job->slots[0]);

	if ((who == BY_POOL ? pool_usable_size(object) : ksize(object)) < size)
		job->failed = true;
}

static __always_inline void get_stats(struct job *job, enum contender who, struct heap *heap,
				      size_t size)
{
	struct pool_stats stats;

	pool_get_stats(heap->pool, &stats);
}

/* The slab allocation calls are macros, so their users need these. */
static void *kmalloc_function(size_t size, gfp_t gfp)
{
	return kmalloc(size, gfp);
}

static void *cache_alloc_function(struct kmem_cache *cache, gfp_t gfp)
{
	return kmem_cache_alloc(cache, gfp);
}

/* In the form that a mempool wants. */
static void *named_alloc_function(gfp_t gfp, void *cache)
{
	return pool_cache_alloc(cache, gfp);
}

static void named_free_function(void *object, void *cache)
{
	pool_cache_free(cache, object);
}

#define BY_POINTER(function) ({ __auto_type _call = function; (typeof(_call))opaque(_call); })

static __always_inline void by_pointer(struct job *job, enum contender who, struct heap *heap,
				       size_t size)
{
	void *object;

	if (who == BY_POOL) {
		object = use(job, BY_POINTER(pool_alloc)(heap->pool, size, GFP_KERNEL));
		BY_POINTER(pool_free)(object);
	} else if (who == BY_KMALLOC) {
		object = use(job, BY_POINTER(kmalloc_function)(size, GFP_KERNEL));
		BY_POINTER(kfree)(object);
	} else if (who == BY_NAMED) {
		object = BY_POINTER(named_alloc_function)(GFP_KERNEL, cache_for(heap, size)->named);
		if (use(job, object))
			BY_POINTER(named_free_function)(object, cache_for(heap, size)->named);
	} else {
		object = BY_POINTER(cache_alloc_function)(cache_for(heap, size)->slab, GFP_KERNEL);
		if (use(job, object))
			BY_POINTER(kmem_cache_free)(cache_for(heap, size)->slab, object);
	}
}

static __always_inline void any_context(struct job *job, enum contender who, struct heap *heap,
					size_t size)
{
	if (who == BY_POOL)
		pool_free_nolock(opaque(use(job, pool_alloc_nolock(heap->pool, size))));
	else
		kfree_nolock(opaque(use(job, kmalloc_nolock(size, 0, NUMA_NO_NODE))));
}

static __always_inline void nolock(struct job *job, enum contender who, size_t size)
{
	/* These calls may fail on a cold cache. */
	give_many(job, who, size, take_many(job, who, size, GFP_KERNEL, 1));
	repeat(job, who, any_context, size);
}

static __always_inline bool take_bulk(enum contender who, struct heap *heap, size_t size,
				      unsigned int count, void **objects)
{
	union cache *cache = cache_for(heap, size);

	if (who == BY_POOL)
		return pool_alloc_bulk(heap->pool, size, GFP_KERNEL, count, objects);
	if (who == BY_NAMED)
		return pool_cache_alloc_bulk(cache->named, GFP_KERNEL, count, objects);
	return kmem_cache_alloc_bulk(cache->slab, GFP_KERNEL, count, objects);
}

static __always_inline void bulk(struct job *job, enum contender who, size_t size)
{
	unsigned int count = job->row->count, left, i;
	struct heap *heap = job->heaps[0];
	void **slots = job->slots;

	start_clock(job);
	for (left = job->repeats; left; left--) {
		if (!take_bulk(who, heap, size, count, slots)) {
			job->failed = true;
			break;
		}
		for (i = 0; i < count; i++)
			use(job, slots[i]);
		if (uses_pool(who))
			pool_free_bulk(count, slots);
		else
			kmem_cache_free_bulk(cache_for(heap, size)->slab, count, slots);
	}
	stop_clock(job, (u64)job->repeats * count);
}

static __always_inline void reserve(struct job *job, enum contender who, size_t size)
{
	struct heap *heap = job->heaps[0];
	const int reserved = 16;
	mempool_t *mempool;
	unsigned int left;

	if (who == BY_POOL)
		mempool = pool_mempool_create(heap->pool, reserved, size);
	else if (who == BY_KMALLOC)
		mempool = mempool_create_kmalloc_pool(reserved, size);
	else if (who == BY_NAMED)
		mempool = mempool_create(reserved, named_alloc_function, named_free_function,
					 cache_for(heap, size)->named);
	else
		mempool = mempool_create_slab_pool(reserved, cache_for(heap, size)->slab);
	if (!mempool) {
		job->failed = true;
		return;
	}
	start_clock(job);
	for (left = job->repeats; left; left--)
		mempool_free(use(job, mempool_alloc(mempool, GFP_KERNEL)), mempool);
	stop_clock(job, job->repeats);
	mempool_destroy(mempool);
}

WORKLOAD(zalloc_64, VS_ALL, repeat, zalloc, 64);
WORKLOAD(zalloc_var, VS_ALL, repeat, zalloc, VARIABLE);
WORKLOAD(obj, VS_KMALLOC, repeat, alloc_obj, sizeof(struct record));
WORKLOAD(zeroed_obj, VS_ALL, repeat, zalloc_obj, sizeof(struct record));
WORKLOAD(objs, VS_KMALLOC, repeat, alloc_objs, VARIABLE);
WORKLOAD(zeroed_objs, VS_KMALLOC, repeat, zalloc_objs, VARIABLE);
WORKLOAD(flex, VS_KMALLOC, repeat, zalloc_flex, VARIABLE);
WORKLOAD(memdup, VS_KMALLOC, repeat, copy_bytes, VARIABLE);
WORKLOAD(strdup, VS_KMALLOC, repeat, copy_string, VARIABLE);
WORKLOAD(strndup, VS_KMALLOC, repeat, copy_prefix, VARIABLE);
WORKLOAD(asprintf, VS_KMALLOC, repeat, print_string, VARIABLE);
WORKLOAD(sized, VS_ALL, repeat, free_sized, 64);
WORKLOAD(sensitive, VS_KMALLOC, repeat, free_sensitive, 64);
WORKLOAD(scoped, VS_KMALLOC, repeat, free_on_exit, 64);
WORKLOAD(doubling, VS_KMALLOC, repeat, grow_doubling, VARIABLE);
WORKLOAD(creeping, VS_KMALLOC, repeat, grow_by_8, VARIABLE);
WORKLOAD(in_place, VS_KMALLOC, on_live_object, resize_in_place);
WORKLOAD(usable, VS_KMALLOC, on_live_object, usable_size);
WORKLOAD(stats, POOL_ONLY, on_live_object, get_stats);
WORKLOAD(pointer, VS_SLAB, repeat, by_pointer, VARIABLE);
WORKLOAD(nolock_64, HAVE_KMALLOC_NOLOCK ? VS_KMALLOC : POOL_ONLY, nolock, 64);
WORKLOAD(mempool_64, VS_SLAB, reserve, 64);
WORKLOAD(bulk_64, VS_SLAB & ~BIT(BY_KMALLOC), bulk, 64);

const struct row call_rows[] = {
	{ "call/zalloc-64", &zalloc_64, 64 },
	{ "call/zalloc-variable-64", &zalloc_var, 64 },
	{ "call/zalloc-variable-1500", &zalloc_var, 1500 },
	{ "call/alloc_obj-64", &obj, sizeof(struct record) },
	{ "call/zalloc_obj-64", &zeroed_obj, sizeof(struct record) },
	{ "call/alloc_objs-96", &objs, 96 },
	{ "call/zalloc_objs-96", &zeroed_objs, 96 },
	{ "call/zalloc_flex-96", &flex, 96 - sizeof(struct message) },
	{ "call/memdup-40", &memdup, 40 },
	{ "call/memdup-1000", &memdup, 1000 },
	{ "call/strdup-24", &strdup, 24 },
	{ "call/strdup-200", &strdup, 200 },
	{ "call/strndup-24", &strndup, 24 },
	{ "call/asprintf-24", &asprintf, 24 },
	{ "call/asprintf-200", &asprintf, 200 },
	{ "call/realloc-doubling-to-4096", &doubling, 4096 },
	{ "call/realloc-by-8-to-512", &creeping, 512 },
	{ "call/realloc-in-place-64", &in_place, 64, 1 },
	{ "call/usable_size-64", &usable, 64, 1 },
	{ "call/free_sized-64", &sized, 64 },
	{ "call/free_sensitive-64", &sensitive, 64 },
	{ "call/__free-64", &scoped, 64 },
	{ "call/function-pointer-64", &pointer, 64 },
	{ "call/nolock-64", &nolock_64, 64, 1 },
	{ "call/mempool-64", &mempool_64, 64 },
	{ "call/get_stats", &stats, 64, 1 },

	{ "bulk/64x16", &bulk_64, 64, 16 },
	{ "bulk/64x256", &bulk_64, 64, 256 },
	{ "bulk/64x4096", &bulk_64, 64, 4096 },
	{ }
};
