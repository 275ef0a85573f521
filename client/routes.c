// SPDX-License-Identifier: GPL-2.0
/* A redirected module's pool, and which of its kmem_caches get a named cache there. */

#include "redirect.h"

#include <linux/ctype.h>
#include <linux/module.h>

POOL_WRAPS(__kmem_cache_create_args);
POOL_WRAPS(kmem_cache_destroy);
POOL_WRAPS(kmem_cache_shrink);

/* The flags whose effect a named cache has too, and those that are only hints. */
#define SUPPORTED_FLAGS \
	(SLAB_HWCACHE_ALIGN | SLAB_PANIC | SLAB_NO_MERGE | SLAB_RECLAIM_ACCOUNT | SLAB_MEM_SPREAD)

struct pool *pool_this_module __read_mostly;
struct hlist_head pool_redirect_table[1 << POOL_ROUTE_BITS] __read_mostly;
static DEFINE_MUTEX(table_mutex);	/* covers additions to the table, and each route's @slab */

/* Returns NULL if a named cache can do all that is asked. */
static const char *reason_to_stay(const struct kmem_cache_args *args, slab_flags_t flags)
{
	if (args->ctor)
		return "it has a constructor";
	if (flags & SLAB_TYPESAFE_BY_RCU)
		return "it has SLAB_TYPESAFE_BY_RCU";
	if (flags & SLAB_ACCOUNT)
		return "it has SLAB_ACCOUNT";
	if (args->usersize)
		return "it has a usercopy region";
	if (flags & (SLAB_CACHE_DMA | SLAB_CACHE_DMA32))
		return "it needs a DMA zone";
	if (flags & ~SUPPORTED_FLAGS)
		return "it has a flag for slab's own debugging";
	return NULL;
}

/* As slab aligns it. SLAB_HWCACHE_ALIGN packs small objects, but lets none cross a line. */
static size_t alignment(size_t size, size_t align, slab_flags_t flags)
{
	align = max_t(size_t, align, arch_slab_minalign());
	if (flags & SLAB_HWCACHE_ALIGN)
		align = max(align, min_t(size_t, roundup_pow_of_two(size), cache_line_size()));
	return align;
}

/* Slab takes names that a pool does not. */
static void copy_name(char *to, size_t size, const char *from)
{
	for (strscpy(to, from, size); *to; to++) {
		if (!isascii(*to) || !isgraph(*to) || *to == '/')
			*to = '_';
	}
}

static void say_it_stays(const char *name, const char *why)
{
	pr_info("cache %s stays on slab: %s\n", name, why);
}

/* From now on the cache's objects come from slab. Safe in any context. */
void pool_redirect_close(struct pool_redirect *route, const char *why)
{
	if (xchg(&route->open, NULL))
		say_it_stays(route->name, why);
}

static struct pool_redirect *route_in(struct kmem_cache *bucket_of, struct kmem_cache *slab)
{
	struct pool_redirect *route;

	lockdep_assert_held(&table_mutex);
	pool_redirect_for_each(route, bucket_of) {
		if (route->slab == slab)
			break;
	}
	return route;
}

static bool add_route(struct kmem_cache *slab, struct pool_cache *cache, const char *name)
{
	struct pool_redirect *spare = kzalloc(sizeof(*spare), GFP_KERNEL), *route;

	if (!spare)
		return false;
	mutex_lock(&table_mutex);
	route = route_in(slab, NULL);
	if (!route) {
		swap(route, spare);
		hash_add_rcu(pool_redirect_table, &route->link, (unsigned long)slab);
	}
	strscpy(route->name, name, sizeof(route->name));
	route->cache = cache;
	route->slab = slab;
	/* Nobody looks for @slab before its creator has handed it over. */
	WRITE_ONCE(route->open, slab);
	mutex_unlock(&table_mutex);
	kfree(spare);
	return true;
}

struct kmem_cache *__wrap___kmem_cache_create_args(const char *given, unsigned int size,
						   struct kmem_cache_args *args, slab_flags_t flags)
{
	char name[sizeof_field(struct pool_redirect, name)];
	const char *why = reason_to_stay(args, flags);
	struct pool_cache *cache;
	struct kmem_cache *slab;

	/* If it were merged, other caches' calls would take its route. */
	if (pool_this_module && !why)
		flags |= SLAB_NO_MERGE;
	slab = __real___kmem_cache_create_args(given, size, args, flags);
	/* An embedded allocator makes caches of its own, before there is a pool. */
	if (!slab || (pool_client_has_begun && !pool_this_module))
		return slab;

	copy_name(name, sizeof(name), given);
	if (!pool_this_module)
		why = "the module's init has not run yet";
	if (why) {
		say_it_stays(name, why);
		return slab;
	}
	cache = pool_cache_create(pool_this_module, name, size,
				  alignment(size, args->align, flags));
	if (!cache || !add_route(slab, cache, name)) {
		pool_cache_destroy(cache);
		say_it_stays(name, "no named cache could be made");
	}
	return slab;
}

void __wrap_kmem_cache_destroy(struct kmem_cache *slab)
{
	struct pool_cache *cache = NULL;
	struct pool_redirect *route;

	mutex_lock(&table_mutex);
	route = slab ? route_in(slab, slab) : NULL;
	if (route) {
		WRITE_ONCE(route->open, NULL);
		route->slab = NULL;
		cache = route->cache;
	}
	mutex_unlock(&table_mutex);
	pool_cache_destroy(cache);
	__real_kmem_cache_destroy(slab);
}

int __wrap_kmem_cache_shrink(struct kmem_cache *slab)
{
	if (pool_redirect_find(slab))
		pool_trim(pool_this_module);
	return __real_kmem_cache_shrink(slab);
}

int __init pool_redirect_start(unsigned int flags)
{
	pool_this_module = pool_create(KBUILD_MODNAME, &(struct pool_config){ .flags = flags });
	return pool_this_module ? 0 : -ENOMEM;
}

/* Also after a pool_redirect_start() that failed. */
void pool_redirect_stop(void)
{
	pool_destroy(pool_this_module);
	pool_this_module = NULL;
}

/* Last of all: an embedded allocator's own slab calls look for routes too. */
void pool_redirect_free_routes(void)
{
	struct pool_redirect *route;
	struct hlist_node *next;
	unsigned int bucket;

	hash_for_each_safe(pool_redirect_table, bucket, next, route, link) {
		hash_del(&route->link);
		kfree(route);
	}
}
