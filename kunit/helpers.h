/* SPDX-License-Identifier: GPL-2.0 */
/* What the KUnit suites and the guest tests' modules share. It needs no KUnit. */
#ifndef _POOL_KUNIT_HELPERS_H
#define _POOL_KUNIT_HELPERS_H

#include <linux/sched.h>

#include "../pool_alloc.h"

static inline struct pool_stats stats_of(struct pool *pool)
{
	struct pool_stats stats;

	pool_get_stats(pool, &stats);
	return stats;
}

static inline bool is_filled(const void *ptr, u8 value, size_t size)
{
	return !memchr_inv(ptr, value, size);
}

/* Objects linked through their first word, newest first: millions cost nothing to track. */
struct pile {
	void *top;
	size_t count;
};

static inline void pile_push(struct pile *pile, void *object)
{
	*(void **)object = pile->top;
	pile->top = object;
	pile->count++;
}

static inline void *pile_pop(struct pile *pile)
{
	void **object = pile->top;

	if (object) {
		pile->top = *object;
		pile->count--;
	}
	return object;
}

/* Returns how many were added before the pool ran out. Not inlined, so that reports name it. */
static noinline __noclone __maybe_unused size_t
pile_fill(struct pile *pile, struct pool *pool, size_t size, size_t most, gfp_t gfp)
{
	size_t added;
	void *object;

	for (added = 0; added < most && (object = pool_alloc(pool, size, gfp)); added++) {
		pile_push(pile, object);
		if (added % 64 == 63 && gfpflags_allow_blocking(gfp))
			cond_resched();
	}
	return added;
}

/* Never sleeps. */
static inline void pile_free(struct pile *pile, size_t most)
{
	while (most-- && pile->count)
		pool_free(pile_pop(pile));
}

#endif /* _POOL_KUNIT_HELPERS_H */
