// SPDX-License-Identifier: GPL-2.0
/* The calls alone: what a redirect saves on a kmem_cache's object, and adds to a kfree(). */
#include "clients.h"

#define SIZE	128
#define BATCH	16

int __init run_cache_pairs(unsigned int rounds)
{
	struct kmem_cache *cache = kmem_cache_create("pairs", SIZE, 0, SLAB_PANIC, NULL);
	void *objects[BATCH];
	unsigned int i;

	for (rounds /= BATCH; rounds; rounds--) {
		for (i = 0; i < BATCH; i++)
			objects[i] = kmem_cache_alloc(cache, GFP_KERNEL | __GFP_NOFAIL);
		for (i = 0; i < BATCH; i++)
			kmem_cache_free(cache, objects[i]);
	}
	kmem_cache_destroy(cache);
	return 0;
}

int __init run_kmalloc_pairs(unsigned int rounds)
{
	while (rounds--)
		kfree(kmalloc(SIZE, GFP_KERNEL));
	return 0;
}
