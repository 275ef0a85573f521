/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How slab's functions differ between kernels, as features.mk finds. For one that the kernel lacks,
 * this gives a declaration and a stand-in for the real one, so its wrapper compiles and is unused.
 */
#ifndef _POOL_REDIRECT_COMPAT_H
#define _POOL_REDIRECT_COMPAT_H

#include <linux/slab.h>

/* Allocation profiling made each call a macro, in front of a function with a longer name. */
#ifdef kmem_cache_alloc
#define POOL_UNPROFILED(function)	function##_noprof
#else
#define POOL_UNPROFILED(function)	function
#endif

/* Before there was a flag for it, this one had the same effect. */
#ifndef SLAB_NO_MERGE
#define SLAB_NO_MERGE			SLAB_NOLEAKTRACE
#endif

#ifndef SLAB_MEM_SPREAD
#define SLAB_MEM_SPREAD			0
#endif

#ifdef POOL_LACKS_SLAB_MINALIGN
#define arch_slab_minalign()		ARCH_SLAB_MINALIGN
#endif

/* compat.c wraps the two older functions. */
#ifdef POOL_LACKS_CACHE_ARGS
struct kmem_cache_args {
	unsigned int align, useroffset, usersize;
	void (*ctor)(void *object);
};

struct kmem_cache *__kmem_cache_create_args(const char *name, unsigned int size,
					    struct kmem_cache_args *args, slab_flags_t flags);
typeof(kmem_cache_create_usercopy) __real_kmem_cache_create_usercopy;

#define __real___kmem_cache_create_args(name, size, args, flags) ({			\
	const struct kmem_cache_args *__a = (args);					\
											\
	__real_kmem_cache_create_usercopy(name, size, __a->align, flags, __a->useroffset,	\
					  __a->usersize, __a->ctor);			\
})
#endif

#ifdef POOL_LACKS_LRU_ALLOC
struct list_lru;
void *kmem_cache_alloc_lru(struct kmem_cache *slab, struct list_lru *lru, gfp_t gfp);
#define __real_kmem_cache_alloc_lru(...)	NULL
#endif

#ifdef POOL_LACKS_CACHE_CHARGE
bool kmem_cache_charge(void *ptr, gfp_t gfp);
#define __real_kmem_cache_charge(...)		false
#endif

#ifdef POOL_LACKS_KVFREE_ATOMIC
void kvfree_atomic(const void *ptr);
#define __real_kvfree_atomic(...)		((void)0)
#endif

#ifdef POOL_LACKS_KVFREE_RCU_HEAD
#define kvfree_rcu_head				rcu_head
#endif

#ifdef POOL_LACKS_KFREE_RCU_NOLOCK
void kfree_call_rcu_nolock(struct kvfree_rcu_head *head, void *ptr);
#define __real_kfree_call_rcu_nolock(...)	((void)0)
#endif

/* Beside its head, kfree_rcu() passes on the object, or in older kernels the head's offset. */
#ifdef POOL_LACKS_KVFREE_RCU_PTR
#define POOL_RCU_ARGUMENT			rcu_callback_t
#define POOL_RCU_ARGUMENT_IS_OFFSET		true
#else
#define POOL_RCU_ARGUMENT			void *
#define POOL_RCU_ARGUMENT_IS_OFFSET		false
#endif

/* There kfree_rcu() is a call_rcu() with the offset for a function, which compat.c wraps. */
#if defined(CONFIG_TINY_RCU) && !defined(POOL_LACKS_TINY_KFREE_RCU) && \
	!defined(CONFIG_KASAN_GENERIC)
#define __real_kvfree_call_rcu(...)		((void)0)
#endif

#endif /* _POOL_REDIRECT_COMPAT_H */
