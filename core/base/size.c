// SPDX-License-Identifier: GPL-2.0
/*
 * Size classes, and how their blocks lie in a run. The tables are filled at load, and the same
 * for every pool.
 *
 * A class's size is a multiple of the alignment of each request that it serves. A run is aligned
 * to its length, so every block is aligned with no padding.
 */

#include "base.h"

#include <linux/kmemleak.h>
#include <linux/random.h>

struct pool_tables pool_tables __read_mostly;
EXPORT_SYMBOL_GPL(pool_tables);

u32 pool_size_of_class[POOL_NR_CLASSES] __ro_after_init;
struct pool_order pool_size_orders[POOL_NR_CLASSES] __ro_after_init;

/* The inverse of pool_compute_class(). */
static size_t __init compute_grains(unsigned int class)
{
	if (class < POOL_SMALL_MAX / POOL_GRAIN)
		return class + 1;
	return (class % 8 + 9) << (class / 8 - 1);
}

/* The shortest run of up to @most pages that wastes little at its end, or else the best. */
unsigned int pool_size_run_pages(unsigned int size, unsigned long most)
{
	unsigned int best = pool_size_min_pages(size), pages;

	if (size <= POOL_SMALL_MAX)
		return best;
	most = min(most, size <= POOL_CLASS_MAX ? POOL_SMALL_RUN_PAGES : POOL_LARGE_RUN_PAGES);
	for (pages = 2 * best; pages <= most; pages *= 2) {
		unsigned int waste = (u32)(best * PAGE_SIZE) % size;

		if (waste <= best * PAGE_SIZE / 32)
			break;
		if ((u32)(pages * PAGE_SIZE) % size * best < waste * pages)
			best = pages;
	}
	return best;
}
EXPORT_SYMBOL_FOR_POOL_TESTS(pool_size_run_pages);

/* The numbers below @count: in order, or shuffled if the kernel shuffles new slabs. */
void pool_size_make_order(u16 *order, unsigned int count)
{
	unsigned int i, other;

	for (i = 0; i < count; i++) {
		order[i] = i;
		if (IS_ENABLED(CONFIG_SLAB_FREELIST_RANDOM) && i) {
			other = reciprocal_scale(get_random_u32(), i + 1);
			swap(order[i], order[other]);
		}
	}
}

/* All the orders share one allocation, which starts with the first. */
static int __init make_orders(void)
{
	unsigned int i, total = 0;
	u16 *blocks;

	for (i = 0; i < POOL_NR_CLASSES; i++) {
		pool_size_orders[i].count = pool_size_most_blocks(pool_size_of_class[i]);
		total += pool_size_orders[i].count;
	}
	blocks = kvmalloc_array(total, sizeof(*blocks), GFP_KERNEL);
	if (!blocks)
		return -ENOMEM;
	/* kmemleak does not scan a module's __ro_after_init, which has the only pointers. */
	kmemleak_not_leak(blocks);

	for (i = 0; i < POOL_NR_CLASSES; i++) {
		pool_size_orders[i].blocks = blocks;
		pool_size_make_order(blocks, pool_size_orders[i].count);
		blocks += pool_size_orders[i].count;
	}
	return 0;
}

void pool_size_exit(void)
{
	kvfree(pool_size_orders[0].blocks);
}

int __init pool_size_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pool_tables.class_of); i++)
		pool_tables.class_of[i] = pool_compute_class((i + 1) * POOL_GRAIN);
	for (i = 0; i < ARRAY_SIZE(pool_tables.large_class_of); i++)
		pool_tables.large_class_of[i] = POOL_NR_SMALL +
						pool_compute_class((i + 1) * POOL_GRAIN);
	for (i = 0; i < POOL_NR_SMALL; i++) {
		pool_size_of_class[i] = compute_grains(i) * POOL_GRAIN;
		pool_tables.size_of[i] = pool_size_of_class[i];
	}
	for (; i < POOL_NR_CLASSES; i++)
		pool_size_of_class[i] = compute_grains(i - POOL_NR_SMALL) * PAGE_SIZE;
	return make_orders();
}
