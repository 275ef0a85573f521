/* SPDX-License-Identifier: GPL-2.0 */
/* What generic KASAN and KMSAN are told about a pool's memory. Without them these do nothing. */
#ifndef _POOL_SANITIZE_H
#define _POOL_SANITIZE_H

#include <linux/kasan.h>

#ifdef POOL_LACKS_KMSAN
static inline void kmsan_poison_memory(const void *start, size_t size, gfp_t gfp)
{
}
#else
#include <linux/kmsan-checks.h>
#endif

/* Shadow values, which decide what KASAN calls the fault. */
#define POOL_SHADOW_OPEN	0x00
#define POOL_SHADOW_REDZONE	0xfc
#define POOL_SHADOW_FREED	0xff
#define POOL_SHADOW_GRANULE	8

#ifdef CONFIG_KASAN_GENERIC
#ifdef POOL_LACKS_KASAN_POISON
#error "With KASAN, pool_alloc needs the kasan_poison() of Linux 5.13 or later"
#endif

/* Exported, but declared in no public header. */
void kasan_poison(const void *addr, size_t size, u8 value, bool init);

static inline void pool_kasan_set(const void *start, size_t size, u8 shadow)
{
	kasan_poison(start, round_up(size, POOL_SHADOW_GRANULE), shadow, false);
}
#else
static inline void pool_kasan_set(const void *start, size_t size, u8 shadow)
{
}
#endif

static inline void pool_kasan_freed(const void *start, size_t size)
{
	pool_kasan_set(start, size, POOL_SHADOW_FREED);
}

static inline void pool_kasan_redzone(const void *start, size_t size)
{
	pool_kasan_set(start, size, POOL_SHADOW_REDZONE);
}

/* Exactly @size bytes become valid. */
static inline void pool_kasan_open(const void *start, size_t size)
{
	size_t whole = round_down(size, POOL_SHADOW_GRANULE);

	pool_kasan_set(start, whole, POOL_SHADOW_OPEN);
	pool_kasan_set(start + whole, size - whole, size - whole);
}

#endif /* _POOL_SANITIZE_H */
