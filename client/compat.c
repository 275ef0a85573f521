// SPDX-License-Identifier: GPL-2.0
/* The wrappers that only older kernels need. */

#include "redirect.h"

#ifdef POOL_LACKS_CACHE_ARGS
POOL_WRAPS(__kmem_cache_create_args);
POOL_WRAPS(kmem_cache_create_usercopy);
POOL_WRAPS(kmem_cache_create);

struct kmem_cache *__wrap_kmem_cache_create_usercopy(const char *name, unsigned int size,
						     unsigned int align, slab_flags_t flags,
						     unsigned int useroffset, unsigned int usersize,
						     void (*ctor)(void *))
{
	struct kmem_cache_args args = { align, useroffset, usersize, ctor };

	return __wrap___kmem_cache_create_args(name, size, &args, flags);
}

struct kmem_cache *__wrap_kmem_cache_create(const char *name, unsigned int size, unsigned int align,
					    slab_flags_t flags, void (*ctor)(void *))
{
	return __wrap_kmem_cache_create_usercopy(name, size, align, flags, 0, 0, ctor);
}
#endif

#ifdef CONFIG_TINY_RCU
POOL_WRAPS(call_rcu);

void __wrap_call_rcu(struct rcu_head *head, rcu_callback_t function)
{
	unsigned long offset = (unsigned long)function;

	if (offset >= SZ_4K || !pool_redirect_deferred(head, (void *)head - offset, _RET_IP_))
		__real_call_rcu(head, function);
}
#endif
