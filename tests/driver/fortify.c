// SPDX-License-Identifier: GPL-2.0
/* Copies whose length is known only at run time, into objects whose size the compiler sees. */
#include "driver.h"

#include <linux/slab.h>
#include <linux/string.h>

#define SIZE 16

struct sixteen {
	u8 bytes[SIZE];
};

static u8 source[SZ_16K];

/* Returns @length, with as much of what is there now in source[]: an overrun changes nothing. */
static noinline size_t back_up(const void *object, size_t length)
{
	OPTIMIZER_HIDE_VAR(object);
	length = min(length, sizeof(source));
	memcpy(source, object, length);
	OPTIMIZER_HIDE_VAR(length);
	return length;
}

/* A macro, since the compiler has to see the call and the copy together. */
#define COPY_INTO(call, length, release) do {				\
	void *object = (call);						\
									\
	if (require_true(object)) {					\
		memcpy(object, source, back_up(object, length));	\
		barrier_data(object);					\
		release(object);					\
	}								\
} while (0)

static void copy_into_kmalloc(unsigned long length)
{
	COPY_INTO(kmalloc(SIZE, GFP_KERNEL), length, kfree);
}

static void copy_into_pool_alloc(unsigned long length)
{
	COPY_INTO(pool_alloc(pool_default, SIZE, GFP_KERNEL), length, pool_free);
}

static void copy_into_pool_zalloc(unsigned long length)
{
	COPY_INTO(pool_zalloc(pool_default, SIZE, GFP_KERNEL), length, pool_free);
}

static void copy_into_pool_alloc_obj(unsigned long length)
{
	COPY_INTO(pool_alloc_obj(pool_default, struct sixteen, GFP_KERNEL), length, pool_free);
}

static void copy_into_pool_realloc(unsigned long length)
{
	void *smaller = pool_alloc(pool_default, SIZE / 2, GFP_KERNEL);

	COPY_INTO(pool_realloc(pool_default, smaller, SIZE, GFP_KERNEL), length, pool_free);
}

static void copy_into_pool_memdup(unsigned long length)
{
	COPY_INTO(pool_memdup(pool_default, source, SIZE, GFP_KERNEL), length, pool_free);
}

static void copy_into_pool_cache_alloc(unsigned long length)
{
	struct pool_cache *cache = create_cache(pool_default, SIZE);

	if (cache)
		COPY_INTO(pool_cache_alloc(cache, GFP_KERNEL), length, pool_free);
	pool_cache_destroy(cache);
}

#define USE_ALL_OF(call) COPY_INTO(call, pool_usable_size(object), pool_free)

/* Each size is short of its class. From gcc 12 on, the compiler follows @size too. */
static void use_usable_size(unsigned long size)
{
	void *larger = pool_alloc(pool_default, 1000, GFP_KERNEL);
	struct pool_cache *cache = pool_cache_create(pool_default, "padded", 20, 64);

	if (require_true(cache)) {
		USE_ALL_OF(pool_cache_alloc(cache, GFP_KERNEL));
		USE_ALL_OF(pool_cache_zalloc(cache, GFP_KERNEL));
	}
	pool_cache_destroy(cache);
	USE_ALL_OF(pool_alloc(pool_default, 20, GFP_KERNEL));
	USE_ALL_OF(pool_zalloc(pool_default, 1000, GFP_KERNEL));
	USE_ALL_OF(pool_alloc(pool_default, 5000, GFP_KERNEL));
	USE_ALL_OF(pool_memdup(pool_default, source, 130, GFP_KERNEL));
	USE_ALL_OF(pool_alloc(pool_default, size, GFP_KERNEL));
	/* It stays where it is, with far more room than was asked for. */
	USE_ALL_OF(pool_realloc(pool_default, larger, 20, GFP_KERNEL));
}

const struct verb fortify_verbs[] = {
	SCENARIO(copy_into_kmalloc), SCENARIO(copy_into_pool_alloc),
	SCENARIO(copy_into_pool_zalloc), SCENARIO(copy_into_pool_alloc_obj),
	SCENARIO(copy_into_pool_realloc), SCENARIO(copy_into_pool_memdup),
	SCENARIO(copy_into_pool_cache_alloc), SCENARIO(use_usable_size),
	{}
};
