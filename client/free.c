// SPDX-License-Identifier: GPL-2.0
/* A redirected module's frees, and other calls that take an object. Each goes to its owner. */

#include "redirect.h"

#include <linux/mempool.h>

POOL_WRAPS(kmem_cache_free);
POOL_WRAPS(kmem_cache_free_bulk);
POOL_WRAPS(mempool_free_slab);
POOL_WRAPS(kfree_sensitive);
POOL_WRAPS(kvfree_sensitive);
POOL_WRAPS(ksize);
POOL_WRAPS(kvfree_call_rcu);
POOL_WRAPS(kfree_call_rcu_nolock);

/* Another copy's object counts too: the pool reports it, where slab would corrupt memory. */
static __always_inline bool is_pooled(const void *ptr)
{
	struct page *page;
	unsigned int mark;

	return pool_find_page(ptr, &page, &mark) &&
	       ror32((mark & POOL_MARK_MASK) - POOL_MARK_BASE, POOL_MARK_COPY_SHIFT) <
	       POOL_MARK_COPIES;
}

/* Returns false if @ptr is in no pool. */
static __always_inline bool freed(const void *ptr, unsigned long site)
{
	if (!is_pooled(ptr))
		return false;
	if (unlikely(!pool_try_free(ptr)))
		pool_free_object(ptr, site);
	return true;
}

static __always_inline void cache_free(struct kmem_cache *slab, void *ptr, unsigned long site)
{
	struct pool_redirect *route = pool_redirect_find(slab);

	if (route && likely(pool_cache_try_free(route->cache, ptr)))
		return;
	if (!is_pooled(ptr))
		__real_kmem_cache_free(slab, ptr);
	else if (route)
		pool_free_named(route->cache, ptr, site);
	else
		pool_free_object(ptr, site);
}

void __wrap_kmem_cache_free(struct kmem_cache *slab, void *ptr)
{
	cache_free(slab, ptr, _RET_IP_);
}

void __wrap_mempool_free_slab(void *ptr, void *slab)
{
	cache_free(slab, ptr, _RET_IP_);
}

/* Like slab's own, it may reorder @objects. */
void __wrap_kmem_cache_free_bulk(struct kmem_cache *slab, size_t n, void **objects)
{
	size_t on_slab = 0, i;

	for (i = 0; i < n; i++) {
		if (!freed(objects[i], _RET_IP_))
			objects[on_slab++] = objects[i];
	}
	if (on_slab)
		__real_kmem_cache_free_bulk(slab, on_slab, objects);
}

#define WRAP_FREE(function)				\
	POOL_WRAPS(function);				\
	void POOL_WRAP(function)(const void *ptr)	\
	{						\
		if (!freed(ptr, _RET_IP_))		\
			POOL_REAL(function)(ptr);	\
	}

WRAP_FREE(kfree)
WRAP_FREE(kfree_const)
WRAP_FREE(kvfree)
WRAP_FREE(kvfree_atomic)

void __wrap_kfree_sensitive(const void *ptr)
{
	if (is_pooled(ptr))
		pool_free_sensitive(ptr);
	else
		__real_kfree_sensitive(ptr);
}

void __wrap_kvfree_sensitive(const void *ptr, size_t size)
{
	if (is_pooled(ptr))
		pool_free_sensitive(ptr);
	else
		__real_kvfree_sensitive(ptr, size);
}

size_t __wrap_ksize(const void *ptr)
{
	return is_pooled(ptr) ? pool_usable_size(ptr) : __real_ksize(ptr);
}

/* kfree_rcu(). Returns false if @ptr is in no pool. With no @head, the caller may sleep. */
bool pool_redirect_deferred(void *head, void *ptr, unsigned long site)
{
	if (!is_pooled(ptr))
		return false;
	if (head) {
		pool_later_free_word(ptr, head, site);
	} else {
		synchronize_rcu();
		pool_free_object(ptr, site);
	}
	return true;
}

void __wrap_kvfree_call_rcu(struct kvfree_rcu_head *head, POOL_RCU_ARGUMENT argument)
{
	void *ptr = (void *)argument;

	if (POOL_RCU_ARGUMENT_IS_OFFSET && head)
		ptr = (void *)head - (unsigned long)argument;
	if (!pool_redirect_deferred(head, ptr, _RET_IP_))
		__real_kvfree_call_rcu(head, argument);
}

void __wrap_kfree_call_rcu_nolock(struct kvfree_rcu_head *head, void *ptr)
{
	if (!pool_redirect_deferred(head, ptr, _RET_IP_))
		__real_kfree_call_rcu_nolock(head, ptr);
}
