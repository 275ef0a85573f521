/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the code that clients compile needs to know about the kernel and the compiler. A client may
 * be built without features.mk, so each test here is for a macro that came with the feature.
 */
#ifndef _POOL_CLIENT_COMPAT_H
#define _POOL_CLIENT_COMPAT_H

#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

/* The most that POOL_DMA aligns to. */
#ifdef ARCH_DMA_MINALIGN
#define POOL_DMA_ALIGN		ARCH_DMA_MINALIGN
#else
#define POOL_DMA_ALIGN		POOL_GRAIN
#endif

/* A page type that the kernel does not use, and where it has room for the number of a copy. */
#if defined(PAGE_TYPE_BASE) && PAGE_TYPE_BASE == 0xf0000000
/* The kernel's own types each clear one of bits 7 to 12. */
#define POOL_MARK_BASE		0xf0001f80U
#define POOL_MARK_COPY_SHIFT	23
#else
/* The kernel's own types are in the top byte. */
#define POOL_MARK_BASE		0xfe000000U
#define POOL_MARK_COPY_SHIFT	7
#endif

/* Returns false if there is no @page, as for a hole in the direct map. */
static __always_inline bool pool_read_page_type(const struct page *page, unsigned int *type)
{
#ifndef CONFIG_SPARSEMEM_VMEMMAP
	*type = READ_ONCE(page->page_type);
	return true;
#elif defined(__get_kernel_nofault)
	/* The exception table costs no test. */
	__get_kernel_nofault(type, &page->page_type, unsigned int, hole);
	return true;
hole:
	return false;
#else
	return !copy_from_kernel_nofault(type, &page->page_type, sizeof(*type));
#endif
}

/* Has this task's /proc/PID/fail-nth been set? */
static __always_inline bool pool_task_may_fail(void)
{
#ifdef CONFIG_FAULT_INJECTION_DEBUG_FS
	return READ_ONCE(current->fail_nth);
#else
	return false;
#endif
}

/*
 * FORTIFY_SOURCE works with sizes known only at run time from Linux 6.2 and GCC 12 on. Before that,
 * a bound has to be a constant, so no object may be larger than its class.
 */
#if defined(__pass_dynamic_object_size) && !defined(__CHECKER__) && \
	(defined(CONFIG_CC_IS_CLANG) || CONFIG_GCC_VERSION >= 120000)
#define POOL_DYNAMIC_BOUNDS	1
#define pool_object_size(ptr)	__builtin_dynamic_object_size(ptr, 0)
#else
#define POOL_DYNAMIC_BOUNDS	0
#define pool_object_size(ptr)	__builtin_object_size(ptr, 0)
#endif

#ifdef __realloc_size
#define __pool_sized_by(argument)	__realloc_size(argument)
#else
#define __pool_sized_by(argument)	__attribute__((__alloc_size__(argument)))
#endif

#ifdef DEFINE_FREE
#define POOL_DEFINE_FREE(name, type, free)	DEFINE_FREE(name, type, free)
#else
#define POOL_DEFINE_FREE(name, type, free)
#endif

#endif /* _POOL_CLIENT_COMPAT_H */
