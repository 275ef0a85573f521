// SPDX-License-Identifier: GPL-2.0
/* The counterparts of kmalloc()'s relatives, built on allocation and free. */

#include "pool.h"

#include <linux/device.h>
#include <linux/mempool.h>

/* The usable size of an object that the inline free would take, and else 0. */
static __always_inline size_t plain_size(const void *ptr)
{
	struct pool_slot __percpu *slot;

	return pool_local_slot(ptr, &slot) ? pool_slot_size(raw_cpu_ptr(slot)) : 0;
}

static size_t size_at(const struct pool_place *place, const void *ptr)
{
	return place->heap->tracker ? pool_track_usable(place, ptr) : pool_place_size(place);
}

static noinline size_t other_size(const void *ptr)
{
	struct pool_place place;

	return pool_free_find(ptr, &place) ? size_at(&place, ptr) : 0;
}

/* Returns 0 for what is no object, after a report unless it is NULL or ZERO_SIZE_PTR. */
static __always_inline size_t usable_size(const void *ptr)
{
	return plain_size(ptr) ?: other_size(ptr);
}

size_t pool_usable_size(const void *ptr)
{
	struct pool_place place;
	size_t size = plain_size(ptr);

	/* A large object that waits for RCU is no longer marked live, but readers may still ask. */
	if (likely(size) || ZERO_OR_NULL_PTR(ptr) || !pool_free_find_block(ptr, &place))
		return size;
	return size_at(&place, ptr);
}
EXPORT_SYMBOL_GPL(pool_usable_size);

static noinline void report_size(const void *ptr, size_t usable, size_t size)
{
	struct pool_place place;

	pool_place_find(ptr, &place);
	pool_report(place.heap->base, "wrong size", "the %zu-byte object at %p was freed as %zu",
		    usable, ptr, size);
	if (place.heap->tracker)
		pool_track_show_owner(&place, ptr);
}

void pool_free_sized(const void *ptr, size_t size)
{
	size_t usable = usable_size(ptr);

	if (unlikely(!usable))
		return;
	if (unlikely(size > usable))
		report_size(ptr, usable, size);
	pool_free_for(ptr, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_free_sized);

void pool_free_sensitive(const void *ptr)
{
	size_t usable = usable_size(ptr);
	struct pool_place place;

	if (unlikely(!usable) || !pool_place_find(ptr, &place))
		return;
	if (!place.heap->tracker && unlikely(pool_place_block(&place, ptr) != ptr)) {
		/* The inline free would take it. This reports it, and frees nothing. */
		pool_free_claim(ptr, &place, (struct pool_caller){ .site = _RET_IP_ });
		return;
	}
	/* If this is a second free, which will be refused, the block holds a free list's link. */
	if (!pool_bin_has_newest(&place, ptr))
		memzero_explicit((void *)ptr, usable);
	pool_free_for(ptr, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_free_sensitive);

static __always_inline void clear_from(const void *ptr, size_t used, size_t usable, gfp_t gfp)
{
	if (want_init_on_alloc(gfp) && used < usable)
		memset((void *)ptr + used, 0, usable - used);
}

/* A new object of @size that starts with @length bytes of @src, which are not cleared first. */
static __always_inline void *copy_of(struct pool *pool, const void *src, size_t length,
				     size_t size, gfp_t gfp, unsigned long site)
{
	void *copy;

	pool_might_alloc(gfp);
	if (likely(size - 1 < POOL_CLASS_MAX) && likely(pool_try_block(pool, size, gfp, &copy)))
		clear_from(copy, length, pool_small_size(size), gfp);
	else
		copy = pool_alloc_object(pool, size, gfp, site);
	return likely(copy) ? memcpy(copy, src, length) : NULL;
}

/* Leave room to grow, or an object that grows in small steps would move at every class. */
static size_t with_slack(struct pool *pool, size_t size, size_t usable)
{
	if (size <= POOL_SMALL_MAX || size > POOL_CLASS_MAX || pool->heap.tracker)
		return size;
	return ALIGN(clamp_t(size_t, usable + usable / 2, size, POOL_CLASS_MAX),
		     pool_size_alignment(size));
}

static noinline void *move(struct pool *pool, const void *ptr, size_t usable, size_t size,
			   gfp_t gfp, unsigned long site)
{
	void *moved = copy_of(pool, ptr, min(size, usable), with_slack(pool, size, usable), gfp,
			      site);

	if (likely(moved) && usable)
		pool_free_for(ptr, site);
	return moved;
}

/* For what the inline free would not take, and for flags that may be refused. */
static noinline void *reallocate(struct pool *pool, const void *ptr, size_t size, gfp_t gfp,
				 unsigned long site)
{
	size_t usable = usable_size(ptr);
	struct pool_place place;

	if (unlikely(!usable) && !ZERO_OR_NULL_PTR(ptr))
		return NULL;
	if (size - 1 >= usable)
		return move(pool, ptr, usable, size, gfp, site);

	if (pool_alloc_refuses(pool, size, gfp))
		return NULL;
	clear_from(ptr, size, usable, gfp);
	if (pool_place_find(ptr, &place) && place.heap->tracker)
		pool_track_resize(&place, ptr, size);
	return (void *)ptr;
}

#undef pool_realloc
void *pool_realloc(struct pool *pool, const void *ptr, size_t size, gfp_t gfp)
{
	size_t usable = plain_size(ptr);

	pool_might_alloc(gfp);
	if (unlikely(!usable || (gfp & POOL_GFP_SLOW)))
		return reallocate(pool, ptr, size, gfp, _RET_IP_);
	if (size - 1 >= usable)
		return move(pool, ptr, usable, size, gfp, _RET_IP_);

	/* What is given up now must read as zero if it is taken back. */
	clear_from(ptr, size, usable, gfp);
	return (void *)ptr;
}
EXPORT_SYMBOL_GPL(pool_realloc);

#undef pool_memdup
void *pool_memdup(struct pool *pool, const void *src, size_t size, gfp_t gfp)
{
	return copy_of(pool, src, size, size, gfp, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_memdup);

#undef pool_memdup_user
void *pool_memdup_user(struct pool *pool, const void __user *src, size_t size)
{
	void *copy = pool_alloc_for(pool, size, GFP_USER | __GFP_NOWARN, _RET_IP_);

	if (!copy)
		return ERR_PTR(-ENOMEM);
	if (copy_from_user(copy, src, size)) {
		pool_free_for(copy, _RET_IP_);
		return ERR_PTR(-EFAULT);
	}
	return copy;
}
EXPORT_SYMBOL_GPL(pool_memdup_user);

static __always_inline char *string_of(struct pool *pool, const char *s, size_t length, gfp_t gfp,
				       unsigned long site)
{
	/* The end is not copied: @s may have none, or have changed since it was measured. */
	char *copy = copy_of(pool, s, length, length + 1, gfp, site);

	if (copy)
		copy[length] = '\0';
	return copy;
}

char *pool_strdup(struct pool *pool, const char *s, gfp_t gfp)
{
	return s ? string_of(pool, s, strlen(s), gfp, _RET_IP_) : NULL;
}
EXPORT_SYMBOL_GPL(pool_strdup);

char *pool_strndup(struct pool *pool, const char *s, size_t max, gfp_t gfp)
{
	return s ? string_of(pool, s, strnlen(s, max), gfp, _RET_IP_) : NULL;
}
EXPORT_SYMBOL_GPL(pool_strndup);

/* Printing costs far more than copying, so a short string is printed only once. */
static __printf(3, 0) char *print(struct pool *pool, gfp_t gfp, const char *format, va_list args,
				  unsigned long site)
{
	char draft[128], *text;
	size_t length;
	va_list first;

	va_copy(first, args);
	length = vsnprintf(draft, sizeof(draft), format, first);
	va_end(first);
	if (length < sizeof(draft))
		return string_of(pool, draft, length, gfp, site);

	text = pool_alloc_for(pool, length + 1, gfp, site);
	if (text)
		vsnprintf(text, length + 1, format, args);
	return text;
}

char *pool_vasprintf(struct pool *pool, gfp_t gfp, const char *format, va_list args)
{
	return print(pool, gfp, format, args, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_vasprintf);

char *pool_asprintf(struct pool *pool, gfp_t gfp, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = print(pool, gfp, format, args, _RET_IP_);
	va_end(args);
	return text;
}
EXPORT_SYMBOL_GPL(pool_asprintf);

static void destroy_action(void *pool)
{
	pool_destroy(pool);
}

struct pool *devm_pool_create(struct device *dev, const char *name,
			      const struct pool_config *config)
{
	struct pool *pool = pool_create(name, config);

	return pool && !devm_add_action_or_reset(dev, destroy_action, pool) ? pool : NULL;
}
EXPORT_SYMBOL_GPL(devm_pool_create);

/* mempool_destroy() frees the mempool with kfree(), and so frees all of this. */
struct reserve {
	mempool_t mempool;
	struct pool *pool;
	size_t size;
};

static void *reserve_alloc(gfp_t gfp, void *data)
{
	struct reserve *reserve = data;

	return pool_alloc(reserve->pool, reserve->size, gfp);
}

static void reserve_free(void *element, void *data)
{
	pool_free(element);
}

mempool_t *pool_mempool_create(struct pool *pool, int min_nr, size_t size)
{
	struct reserve *reserve;

	BUILD_BUG_ON(offsetof(struct reserve, mempool));
	if (min_nr < 0 || !size) {
		pr_err("%s: cannot reserve %d objects of %zu bytes\n", pool->base.name, min_nr,
		       size);
		return NULL;
	}
	reserve = kzalloc(sizeof(*reserve), GFP_KERNEL);
	if (!reserve)
		return NULL;
	reserve->pool = pool;
	reserve->size = size;
	if (mempool_init(&reserve->mempool, min_nr, reserve_alloc, reserve_free, reserve)) {
		kfree(reserve);
		return NULL;
	}
	return &reserve->mempool;
}
EXPORT_SYMBOL_GPL(pool_mempool_create);
