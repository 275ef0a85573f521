/* SPDX-License-Identifier: GPL-2.0 */
/*
 * pool_alloc: memory pools with a limit, reclaim callbacks and an inline fast path.
 *
 * A pool serves objects of any size wherever kmalloc() is legal with the same flags.
 * Its memory is not slab memory: it must never reach kfree(), kfree_rcu() or code that
 * calls them. It is safe for DMA only with POOL_DMA.
 */
#ifndef _POOL_ALLOC_H
#define _POOL_ALLOC_H

#include <linux/mempool.h>
#include <linux/overflow.h>
#include <linux/slab.h>

#include "include/pool_inline.h"

struct device;

/* The largest object. */
#define POOL_MAX_SIZE	KMALLOC_MAX_SIZE

/* Checking mode: redzones, poison, delayed reuse, and a record of who allocated and freed. */
#define POOL_DEBUG	BIT(0)
/* Charge the pool's pages to the cgroup that creates it. */
#define POOL_ACCOUNT	BIT(1)
/* Objects are as safe for streaming DMA as kmalloc()'s: where it matters, none shares a line. */
#define POOL_DMA	BIT(2)

/**
 * struct pool_config - options for pool_create()
 * @limit: the most bytes of pages that the pool may hold, or 0 for no limit
 * @flags: %POOL_DEBUG, %POOL_ACCOUNT, %POOL_DMA
 * @soft_limit: bytes of live objects that the callbacks keep the pool near, or 0 for none. No
 *	allocation fails for it. It may not be above a @limit.
 */
struct pool_config {
	size_t limit;
	unsigned int flags;
	size_t soft_limit;
};

/* A pool with no limit, for any module's use. */
extern struct pool *pool_default;

/* With POOL_ALLOC_REDIRECT, the pool of this module's caches. It is there from init to exit. */
extern struct pool *pool_this_module;

/**
 * pool_create() - make a pool
 * @name: 1 to 63 bytes with no '/', white space or control character, and not "." or
 *	"..". It is copied, and need not be unique.
 * @config: options, or NULL for none
 *
 * Context: May sleep.
 * Return: The pool, or NULL with the cause in the kernel's log.
 */
struct pool *pool_create(const char *name, const struct pool_config *config);

/**
 * devm_pool_create() - pool_create(), destroyed when the driver leaves the device
 * @dev: the owner
 * @name: as for pool_create()
 * @config: as for pool_create()
 *
 * Context: May sleep.
 * Return: The pool, or NULL.
 */
struct pool *devm_pool_create(struct device *dev, const char *name,
			      const struct pool_config *config);

/**
 * pool_destroy() - end a pool and give back its pages
 * @pool: the pool, or NULL
 *
 * Waits for deferred frees and running callbacks, unregisters the callbacks, and destroys the
 * pool's named caches. Objects that are still live are reported as a leak. They stay valid,
 * and may still be freed.
 *
 * Context: May sleep. Refused for pool_default, and from one of the pool's own callbacks.
 */
void pool_destroy(struct pool *pool);

/**
 * pool_alloc() - allocate an object
 * @pool: the pool
 * @size: bytes, up to %POOL_MAX_SIZE
 * @gfp: as for kmalloc(). Zone flags and %__GFP_COMP are refused, and so is
 *	%__GFP_ACCOUNT unless the pool has %POOL_ACCOUNT. %__GFP_ZERO clears the whole
 *	usable size. %__GFP_NOFAIL goes past the limit rather than fail.
 *
 * The object is aligned to 8, and to the largest power of two that divides @size.
 * A direct call is inlined; the function's address can be taken too.
 *
 * Context: Wherever kmalloc() is legal with @gfp. May run the pool's reclaim callbacks.
 * Return: The object, %ZERO_SIZE_PTR if @size is 0, or NULL.
 */
void *pool_alloc(struct pool *pool, size_t size, gfp_t gfp);
#define pool_alloc(pool, size, gfp) pool_alloc_inline(pool, size, gfp)

/**
 * pool_zalloc() - pool_alloc() with %__GFP_ZERO
 * @pool: the pool
 * @size: bytes
 * @gfp: as for pool_alloc()
 *
 * Return: As for pool_alloc().
 */
static __always_inline void *pool_zalloc(struct pool *pool, size_t size, gfp_t gfp)
{
	return pool_alloc(pool, size, gfp | __GFP_ZERO);
}

/**
 * pool_free() - free an object of any pool
 * @ptr: the object, NULL or %ZERO_SIZE_PTR
 *
 * An address that is no pool's, and an immediate second free, are reported and ignored. So is
 * any second free of an object over 4096 bytes, or in a named cache over a page, until its block
 * is reused.
 * A direct call is inlined; the function's address can be taken too.
 *
 * Context: Wherever kfree() is legal, on any CPU. Never sleeps.
 */
void pool_free(const void *ptr);
#define pool_free(ptr) pool_free_inline(ptr)

/* For "struct foo *p __free(pool_free) = ...". */
POOL_DEFINE_FREE(pool_free, void *, IS_ERR_OR_NULL(_T) ? (void)0 : pool_free(_T))

/**
 * pool_free_sized() - pool_free(), with a check of the size
 * @ptr: as for pool_free()
 * @size: what the caller takes the size to be. More than the usable size is reported.
 */
void pool_free_sized(const void *ptr, size_t size);

/**
 * pool_free_sensitive() - clear an object's whole usable size, and free it
 * @ptr: as for pool_free()
 */
void pool_free_sensitive(const void *ptr);

/**
 * pool_usable_size() - how much of an object may be used
 * @ptr: a live object, NULL or %ZERO_SIZE_PTR
 *
 * Context: Any.
 * Return: At least the size asked for, or 0 if @ptr is no object.
 */
size_t pool_usable_size(const void *ptr);

/**
 * pool_owns() - is an address in a pool's memory?
 * @ptr: any pointer. For a live object of any allocator, the answer does not change.
 *
 * The pools of another copy of the allocator, such as one embedded in another module, do not count.
 *
 * Context: Any.
 * Return: Whether @ptr points into a pool's pages, and so is for pool_free() and not kfree().
 */
static __always_inline bool pool_owns(const void *ptr)
{
	struct page *page;
	unsigned int mark;

	return pool_find_page(ptr, &page, &mark) && pool_mark_is_ours(mark);
}

/**
 * pool_alloc_obj() - allocate one object of a type
 * @pool: the pool
 * @type: the type
 * @gfp: as for pool_alloc()
 *
 * Return: A pointer to @type, or NULL.
 */
#define pool_alloc_obj(pool, type, gfp) pool_alloc_objs(pool, type, 1, gfp)

/**
 * pool_zalloc_obj() - pool_alloc_obj(), cleared
 * @pool: the pool
 * @type: the type
 * @gfp: as for pool_alloc()
 *
 * Return: A pointer to @type, or NULL.
 */
#define pool_zalloc_obj(pool, type, gfp) pool_alloc_obj(pool, type, (gfp) | __GFP_ZERO)

/**
 * pool_alloc_objs() - allocate an array
 * @pool: the pool
 * @type: the type of an element
 * @n: the number of elements
 * @gfp: as for pool_alloc()
 *
 * Return: A pointer to @type, or NULL, also when the size overflows.
 */
#define pool_alloc_objs(pool, type, n, gfp) \
	((typeof(type) *)pool_alloc_typed(pool, size_mul(sizeof(type), n), __alignof__(type), gfp))

/**
 * pool_zalloc_objs() - pool_alloc_objs(), cleared
 * @pool: the pool
 * @type: the type of an element
 * @n: the number of elements
 * @gfp: as for pool_alloc()
 *
 * Return: A pointer to @type, or NULL, also when the size overflows.
 */
#define pool_zalloc_objs(pool, type, n, gfp) pool_alloc_objs(pool, type, n, (gfp) | __GFP_ZERO)

/**
 * pool_zalloc_flex() - allocate a cleared structure that ends in a flexible array
 * @pool: the pool
 * @type: the structure's type
 * @member: the array's name
 * @n: the number of elements
 * @gfp: as for pool_alloc()
 *
 * Return: A pointer to @type, or NULL, also when the size overflows.
 */
#define pool_zalloc_flex(pool, type, member, n, gfp)					\
	((typeof(type) *)pool_alloc_typed(pool,						\
		size_add(sizeof(type), size_mul(sizeof_field(type, member[0]), n)),	\
		__alignof__(type), (gfp) | __GFP_ZERO))

/**
 * pool_realloc() - change an object's size, by the rules of krealloc()
 * @pool: where a new object comes from, if one is needed
 * @ptr: the object; with NULL or %ZERO_SIZE_PTR this is pool_alloc()
 * @size: the new size; 0 frees @ptr
 * @gfp: as for pool_alloc(). For %__GFP_ZERO to clear all that is added, each earlier
 *	call for the object must have had it too.
 *
 * The object does not move while @size is within its usable size. When it does move, it may
 * be given half as much again as it had, even if @size is less.
 *
 * Context: As for pool_alloc().
 * Return: The object, %ZERO_SIZE_PTR if @size is 0, or NULL with @ptr untouched.
 */
void * __must_check pool_realloc(struct pool *pool, const void *ptr, size_t size, gfp_t gfp);

static __always_inline void * __must_check
pool_realloc_inline(struct pool *pool, const void *ptr, size_t size, gfp_t gfp)
{
	return pool_bounded_old(pool_realloc(pool, ptr, size, gfp));
}

#define pool_realloc(pool, ptr, size, gfp) pool_realloc_inline(pool, ptr, size, gfp)

/**
 * pool_memdup() - copy memory into a new object
 * @pool: the pool
 * @src: what to copy
 * @size: bytes
 * @gfp: as for pool_alloc()
 *
 * Return: As for pool_alloc().
 */
void *pool_memdup(struct pool *pool, const void *src, size_t size, gfp_t gfp);

static __always_inline void *
pool_memdup_inline(struct pool *pool, const void *src, size_t size, gfp_t gfp)
{
	return pool_bounded_new(pool_memdup(pool, src, size, gfp), size);
}

#define pool_memdup(pool, src, size, gfp) pool_memdup_inline(pool, src, size, gfp)

/**
 * pool_strdup() - copy a string into a new object
 * @pool: the pool
 * @s: the string, or NULL
 * @gfp: as for pool_alloc()
 *
 * Return: The copy, or NULL on failure or if @s is NULL.
 */
char *pool_strdup(struct pool *pool, const char *s, gfp_t gfp);

/**
 * pool_strndup() - pool_strdup() of at most @max bytes, and then a NUL
 * @pool: the pool
 * @s: the string, or NULL. It need have no NUL in those bytes.
 * @max: the most to copy
 * @gfp: as for pool_alloc()
 *
 * Return: As for pool_strdup().
 */
char *pool_strndup(struct pool *pool, const char *s, size_t max, gfp_t gfp);

/**
 * pool_asprintf() - print into a new object
 * @pool: the pool
 * @gfp: as for pool_alloc()
 * @format: as for sprintf()
 * @...: its arguments
 *
 * Return: The string, or NULL.
 */
__printf(3, 4) char *pool_asprintf(struct pool *pool, gfp_t gfp, const char *format, ...);

/**
 * pool_vasprintf() - pool_asprintf() with a va_list
 * @pool: the pool
 * @gfp: as for pool_alloc()
 * @format: as for sprintf()
 * @args: its arguments
 *
 * Return: The string, or NULL.
 */
__printf(3, 0) char *pool_vasprintf(struct pool *pool, gfp_t gfp, const char *format, va_list args);

/**
 * pool_memdup_user() - copy user memory into a new object
 * @pool: the pool
 * @src: what to copy
 * @size: bytes. One that is too large is not reported, since users choose it.
 *
 * Context: May sleep.
 * Return: The object, ERR_PTR(-ENOMEM) or ERR_PTR(-EFAULT).
 */
void *pool_memdup_user(struct pool *pool, const void __user *src, size_t size);

static __always_inline void *
pool_memdup_user_inline(struct pool *pool, const void __user *src, size_t size)
{
	void *copy = pool_memdup_user(pool, src, size);

	return IS_ERR(copy) ? copy : pool_bounded_new(copy, size);
}

#define pool_memdup_user(pool, src, size) pool_memdup_user_inline(pool, src, size)

/**
 * pool_alloc_bulk() - allocate several objects of one size, all or none
 * @pool: the pool
 * @size: bytes in each
 * @gfp: as for pool_alloc()
 * @n: how many
 * @objects: receives them
 *
 * Context: As for pool_alloc().
 * Return: Whether it succeeded. If not, @objects holds nothing to free.
 */
bool __must_check pool_alloc_bulk(struct pool *pool, size_t size, gfp_t gfp, size_t n,
				  void **objects);

/**
 * pool_free_bulk() - free several objects
 * @n: how many
 * @objects: any mix of sizes, pools and NULLs
 *
 * Context: As for pool_free().
 */
void pool_free_bulk(size_t n, void **objects);

void __pool_free_rcu(const void *ptr, struct rcu_head *head);

/**
 * pool_free_rcu() - free an object after an RCU grace period
 * @ptr: the object, or NULL
 * @member: the name of a struct rcu_head in it, at any offset
 *
 * pool_trim(), pool_reset() and pool_destroy() wait for such frees; rcu_barrier() does not.
 *
 * Context: Any.
 */
#define pool_free_rcu(ptr, member)							\
do {											\
	typeof(ptr) __pool_ptr = (ptr);							\
											\
	if (__pool_ptr)									\
		__pool_free_rcu(__pool_ptr, &__pool_ptr->member);			\
} while (0)

/**
 * pool_alloc_nolock() - allocate where no lock may be taken
 * @pool: the pool
 * @size: bytes
 *
 * Takes only what this CPU has cached, which is refilled in the background once half of it is
 * gone. If it runs out even so, as on the first call for a size, the call fails.
 *
 * Context: Any, NMI included.
 * Return: The object, %ZERO_SIZE_PTR if @size is 0, or NULL.
 */
void *pool_alloc_nolock(struct pool *pool, size_t size);

static __always_inline void *pool_alloc_nolock_inline(struct pool *pool, size_t size)
{
	return pool_bounded_new(pool_alloc_nolock(pool, size), size);
}

#define pool_alloc_nolock(pool, size) pool_alloc_nolock_inline(pool, size)

/**
 * pool_free_nolock() - free where no lock may be taken
 * @ptr: as for pool_free(), from any of the calls that allocate
 *
 * Context: Any, NMI included.
 */
void pool_free_nolock(const void *ptr);

/**
 * pool_mempool_create() - make a guaranteed reserve of a pool's objects
 * @pool: the pool, which must outlive the reserve
 * @min_nr: how many objects to keep in reserve
 * @size: bytes in each
 *
 * Use it with mempool_alloc() and mempool_free(), and end it with mempool_destroy().
 *
 * Context: May sleep.
 * Return: The reserve, or NULL.
 */
mempool_t *pool_mempool_create(struct pool *pool, int min_nr, size_t size);

/**
 * pool_cache_create() - make a named cache: objects of one type, in runs of their own
 * @pool: the pool, whose limit, callbacks and idle pages the cache shares
 * @name: as for pool_create()
 * @size: bytes in an object, 1 to %POOL_MAX_SIZE. It is rounded up to @align, and no further.
 * @align: a power of two, or 0. The least is 8.
 *
 * Every call that takes an object takes one of a named cache.
 *
 * Context: May sleep.
 * Return: The cache, or NULL with the cause in the kernel's log.
 */
struct pool_cache *pool_cache_create(struct pool *pool, const char *name, size_t size,
				     size_t align);

/**
 * POOL_CACHE() - pool_cache_create() with a structure's name, size and alignment
 * @pool: the pool
 * @tag: the name that follows "struct"
 *
 * Return: As for pool_cache_create().
 */
#define POOL_CACHE(pool, tag) \
	pool_cache_create(pool, #tag, sizeof(struct tag), __alignof__(struct tag))

/**
 * pool_cache_destroy() - end a named cache
 * @cache: the cache, or NULL. Its pool must not have been destroyed.
 *
 * Waits for deferred frees. Objects that are still live are reported as a leak. They stay valid,
 * and may still be freed with pool_free(). The pool keeps the cache's bookkeeping, for the next
 * one of the same size and alignment.
 *
 * Context: May sleep.
 */
void pool_cache_destroy(struct pool_cache *cache);

/**
 * pool_cache_alloc() - allocate an object of a named cache
 * @cache: the cache
 * @gfp: as for pool_alloc()
 *
 * A direct call is inlined; the function's address can be taken too.
 *
 * Context: As for pool_alloc().
 * Return: The object, or NULL.
 */
void *pool_cache_alloc(struct pool_cache *cache, gfp_t gfp);
#define pool_cache_alloc(cache, gfp) pool_cache_alloc_inline(cache, gfp)

/**
 * pool_cache_zalloc() - pool_cache_alloc() with %__GFP_ZERO
 * @cache: the cache
 * @gfp: as for pool_alloc()
 *
 * Return: The object, or NULL.
 */
static __always_inline void *pool_cache_zalloc(struct pool_cache *cache, gfp_t gfp)
{
	return pool_cache_alloc(cache, gfp | __GFP_ZERO);
}

/**
 * pool_cache_alloc_bulk() - pool_alloc_bulk() for a named cache
 * @cache: the cache
 * @gfp: as for pool_alloc()
 * @n: how many
 * @objects: receives them
 *
 * Return: As for pool_alloc_bulk().
 */
bool __must_check pool_cache_alloc_bulk(struct pool_cache *cache, gfp_t gfp, size_t n,
					void **objects);

/**
 * pool_cache_free() - pool_free(), faster for being told the cache
 * @cache: the cache
 * @ptr: one of its objects, or NULL. Any other object is reported, and freed where it belongs.
 *
 * A direct call is inlined; the function's address can be taken too.
 *
 * Context: As for pool_free().
 */
void pool_cache_free(struct pool_cache *cache, const void *ptr);
#define pool_cache_free(cache, ptr) pool_cache_free_inline(cache, ptr)

/**
 * pool_set_limits() - change a pool's limits
 * @pool: the pool; not pool_default
 * @limit: as in struct pool_config
 * @soft_limit: as in struct pool_config
 *
 * A lower @limit trims the pool and evicts the excess. If it still holds more, because the
 * objects that are left lie in all its pages, it stops growing and gives back pages as they empty.
 *
 * Context: May sleep. May run the pool's reclaim callbacks.
 * Return: 0, or -EINVAL with the cause in the kernel's log.
 */
int pool_set_limits(struct pool *pool, size_t limit, size_t soft_limit);

/* @reclaim is also safe where sleeping is not. */
#define POOL_RECLAIM_ATOMIC	BIT(0)
/* Only the pool's own limits run the callbacks, never a shortage in the system or a cgroup. */
#define POOL_RECLAIM_LIMIT_ONLY	BIT(1)

/**
 * struct pool_reclaimer - a client's way to give memory back
 * @reclaim: frees about @bytes of the pool's objects, and returns how many bytes it freed,
 *	or 0 if it has nothing to give. It obeys @gfp as a shrinker would. It can run inside
 *	any allocation in the system, so it only trylocks a lock that is held around one.
 *	It may free and allocate, and create and destroy other pools. It holds no lock of the
 *	pool, and is never re-entered in one task, though several tasks may run it at once.
 * @flags: %POOL_RECLAIM_ATOMIC, %POOL_RECLAIM_LIMIT_ONLY
 * @compact: optional. Walks the client's objects, and moves or frees each for which
 *	pool_should_move() is true. To move one, it allocates with @gfp, copies, and frees; it may
 *	leave any where it is. It runs only where it may sleep, under the rules for @reclaim.
 *
 * The client leaves all other fields zero.
 */
struct pool_reclaimer {
	size_t (*reclaim)(struct pool_reclaimer *self, size_t bytes, gfp_t gfp);
	unsigned int flags;
	void (*compact)(struct pool_reclaimer *self, gfp_t gfp);
	/* private: */
	struct pool_callbacks *owner;
	struct list_head link;
	u64 serial;
};

/**
 * pool_should_move() - is an object in pages that its pool is trying to empty?
 * @ptr: a live object
 *
 * Context: Any.
 * Return: Whether a compact callback should move or free it.
 */
static __always_inline bool pool_should_move(const void *ptr)
{
	struct page *page;
	unsigned int mark;

	return pool_find_page(ptr, &page, &mark) && (mark & POOL_MARK_PICKED) &&
	       pool_mark_is_ours(mark);
}

/**
 * pool_register_reclaim() - have a callback run when memory is short
 * @pool: the pool
 * @reclaimer: the callback
 *
 * Callbacks run in order of registration: at the pool's limit, and when the cgroup or a
 * NUMA node that has the pool's pages is short of memory.
 *
 * Return: 0, -EBUSY if @reclaimer is registered, or -EINVAL if it has no function or an
 * unknown flag.
 */
int pool_register_reclaim(struct pool *pool, struct pool_reclaimer *reclaimer);

/**
 * pool_unregister_reclaim() - remove a callback, and wait for its running calls
 * @pool: the pool
 * @reclaimer: the callback. Nothing happens if it is not registered with @pool.
 *
 * Context: May sleep. Not from the callback itself.
 */
void pool_unregister_reclaim(struct pool *pool, struct pool_reclaimer *reclaimer);

/**
 * pool_trim() - give every page without a live object back to the kernel
 * @pool: the pool
 *
 * If the pool has many free blocks among the live ones, its compact callbacks run first.
 *
 * Context: May sleep.
 * Return: The bytes given back.
 */
size_t pool_trim(struct pool *pool);

/**
 * pool_reset() - free all of a pool's objects at once
 * @pool: a pool that nothing else is using, a mempool included
 *
 * Waits for deferred frees and running callbacks. The time grows with the number of pages,
 * which the pool keeps for reuse. Named caches lose their objects too, and stay usable.
 *
 * Context: May sleep. Refused for pool_default, and from one of the pool's own callbacks.
 */
void pool_reset(struct pool *pool);

/**
 * pool_fail_nth() - make one allocation fail, to test an error path
 * @pool: the pool, whose named caches count too
 * @n: 1 for the next allocation, 2 for the one after it, and so on; 0 for none
 *
 * Calls with %__GFP_NOFAIL do not count. &pool_stats.failures tells if the failure has come.
 *
 * Context: Any.
 */
void pool_fail_nth(struct pool *pool, unsigned int n);

/**
 * struct pool_stats - what pool_get_stats() reports
 * @held: bytes of pages
 * @peak_held: the most that @held has been
 * @in_use: bytes in live objects, at their usable size
 * @overhead: bytes outside those pages: per-CPU state, magazines, descriptors
 * @allocs: objects handed out
 * @failures: calls that returned NULL
 * @reclaim_calls: calls of reclaim callbacks
 * @shared_locks: times that a lock shared between CPUs was taken to move memory
 * @limit: as in struct pool_config
 * @soft_limit: as in struct pool_config
 */
struct pool_stats {
	size_t held, peak_held;
	size_t in_use;
	size_t overhead;
	u64 allocs;
	u64 failures;
	u64 reclaim_calls;
	u64 shared_locks;
	size_t limit, soft_limit;
};

/**
 * pool_get_stats() - read a pool's statistics, which are exact while it is quiet
 * @pool: the pool
 * @stats: receives them
 *
 * Context: As for pool_free().
 */
void pool_get_stats(struct pool *pool, struct pool_stats *stats);

#endif /* _POOL_ALLOC_H */
