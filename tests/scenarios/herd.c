// SPDX-License-Identifier: GPL-2.0
/* Herds of objects. These calls may sleep. */
#include "scenarios.h"

#include <linux/hash.h>
#include <linux/prandom.h>

static void breathe(unsigned long iteration)
{
	if (iteration % 64 == 63)
		cond_resched();
}

/* Adds up to @n objects, and returns how many: it stops at the first failure. */
unsigned long herd_grow(struct herd *herd, struct pool *pool, size_t size, unsigned long n,
			gfp_t gfp)
{
	unsigned long i;
	void **object;

	for (i = 0; i < n && (object = pool_alloc(pool, size, gfp)); i++) {
		herd_add(herd, object);
		breathe(i);
	}
	return i;
}

static void free_at(struct herd *herd, void ***link)
{
	void **object = *link;

	*link = *object;
	herd->count--;
	pool_free(object);
}

/* Frees the newest @n objects, or all there are, and returns how many. */
unsigned long herd_shrink(struct herd *herd, unsigned long n)
{
	unsigned long i;

	for (i = 0; i < n && herd->newest; i++) {
		free_at(herd, &herd->newest);
		breathe(i);
	}
	return i;
}

/* Frees all but @survivors objects, each of which is equally likely to stay. */
void herd_thin(struct herd *herd, unsigned long survivors)
{
	static u64 seed;
	void ***link = &herd->newest;
	struct rnd_state random;
	unsigned long unseen;

	prandom_seed_state(&random, ++seed * GOLDEN_RATIO_64);
	for (unseen = herd->count; unseen; unseen--) {
		if (reciprocal_scale(prandom_u32_state(&random), unseen) < survivors) {
			link = (void ***)*link;
			survivors--;
		} else {
			free_at(herd, link);
		}
		breathe(unseen);
	}
}
