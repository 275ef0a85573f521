// SPDX-License-Identifier: GPL-2.0
/* Walks over piles that may be very large. The calls that free may sleep. */
#include "driver.h"

#include <linux/hash.h>
#include <linux/prandom.h>

#define BETWEEN_YIELDS 64

/* pile_fill() for a named cache. */
size_t pile_fill_from(struct pile *pile, struct pool_cache *cache, size_t most, gfp_t gfp)
{
	size_t added;
	void *object;

	for (added = 0; added < most && (object = pool_cache_alloc(cache, gfp)); added++) {
		pile_push(pile, object);
		if (added % BETWEEN_YIELDS == BETWEEN_YIELDS - 1 && gfpflags_allow_blocking(gfp))
			cond_resched();
	}
	return added;
}

/* Frees the newest @most objects, or all there are, and returns how many. */
size_t pile_shrink(struct pile *pile, size_t most)
{
	size_t total = min(most, pile->count), left;

	for (left = total; left >= BETWEEN_YIELDS; left -= BETWEEN_YIELDS) {
		pile_free(pile, BETWEEN_YIELDS);
		cond_resched();
	}
	pile_free(pile, left);
	return total;
}

/* Frees all but @survivors objects, each of which is equally likely to stay. */
void pile_thin(struct pile *pile, size_t survivors)
{
	static u64 seed;
	void **link = &pile->top;
	struct rnd_state random;
	size_t unseen;

	prandom_seed_state(&random, ++seed * GOLDEN_RATIO_64);
	for (unseen = pile->count; unseen; unseen--) {
		void **object = *link;

		if (reciprocal_scale(prandom_u32_state(&random), unseen) < survivors) {
			link = object;
			survivors--;
		} else {
			*link = *object;
			pile->count--;
			pool_free(object);
		}
		if (unseen % BETWEEN_YIELDS == 0)
			cond_resched();
	}
}

unsigned long count_on_node(const struct pile *pile, int node)
{
	unsigned long count = 0;
	void **object;

	for (object = pile->top; object; object = *object)
		count += page_to_nid(virt_to_page(object)) == node;
	return count;
}
