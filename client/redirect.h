/* SPDX-License-Identifier: GPL-2.0 */
/*
 * POOL_ALLOC_REDIRECT. The module is compiled as it is for slab. The linker's --wrap then sends
 * each of its calls of f(), for the functions in client.mk, to our __wrap_f(), and our calls of
 * __real_f() to the kernel's f().
 *
 * The module always holds a real kmem_cache, so kernel code that is given one can use it. A route
 * leads from it to a named cache. An object of either kind may reach any free, which looks at the
 * object's page to find its owner.
 */
#ifndef _POOL_REDIRECT_H
#define _POOL_REDIRECT_H

#undef pr_fmt
#define pr_fmt(fmt) "pool_alloc: " KBUILD_MODNAME ": " fmt

#include <linux/hashtable.h>

#include "../pool_alloc.h"
#include "compat.h"

/* With the kernel's own type, so that a change to that is a compile error. */
#define POOL_WRAPS(function)	typeof(function) POOL_REAL(function), POOL_WRAP(function)
#define POOL_REAL(function)	__PASTE(__real_, function)
#define POOL_WRAP(function)	__PASTE(__wrap_, function)

#define POOL_ROUTE_BITS		8

/**
 * struct pool_redirect - the route from one of the module's kmem_caches to its named cache
 * @link: in pool_redirect_table
 * @open: @slab while allocations go to @cache, and else NULL
 * @cache: the named cache
 * @slab: the kmem_cache, or NULL once it is destroyed and the route can be used again
 * @name: of both
 *
 * A route stays in the table until the module ends, so a look-up needs no lock and no RCU.
 */
struct pool_redirect {
	struct hlist_node link;
	struct kmem_cache *open;
	struct pool_cache *cache;
	struct kmem_cache *slab;
	char name[64];
};

extern struct hlist_head pool_redirect_table[1 << POOL_ROUTE_BITS];

#define pool_redirect_for_each(route, slab) \
	hash_for_each_possible_rcu_notrace(pool_redirect_table, route, link, (unsigned long)(slab))

/* The route for @slab's allocations, or NULL if they stay on slab. */
static __always_inline struct pool_redirect *pool_redirect_find(const struct kmem_cache *slab)
{
	struct pool_redirect *route;

	pool_redirect_for_each(route, slab) {
		if (likely(READ_ONCE(route->open) == slab))
			break;
	}
	return route;
}

/* life.c. Linux 6.1 runs a module's KUnit suites while this is still false. */
extern bool pool_client_has_begun;

/* The module's own init and exit, which life.c calls. */
int pool_client_init(void);
void pool_client_exit(void);

/* routes.c */
int pool_redirect_start(unsigned int flags);
void pool_redirect_stop(void);
void pool_redirect_free_routes(void);
void pool_redirect_close(struct pool_redirect *route, const char *why);

/* free.c */
bool pool_redirect_deferred(void *head, void *ptr, unsigned long site);

#endif /* _POOL_REDIRECT_H */
