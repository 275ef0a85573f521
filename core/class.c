// SPDX-License-Identifier: GPL-2.0
/* The tables that map sizes and addresses, and clearing a block by its class. */

#include "pool.h"

struct pool_tables pool_tables __ro_after_init;
EXPORT_SYMBOL_GPL(pool_tables);

u32 pool_class_sizes[POOL_NR_SLOTS] __ro_after_init;

/* The inverse of pool_compute_class(). */
static size_t __init compute_grains(unsigned int class)
{
	if (class < POOL_SMALL_MAX / POOL_GRAIN)
		return class + 1;
	return (class % 8 + 9) << (class / 8 - 1);
}

void __init pool_classes_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pool_tables.class_of); i++)
		pool_tables.class_of[i] = pool_compute_class((i + 1) * POOL_GRAIN);
	for (i = 0; i < POOL_NR_SMALL; i++)
		pool_class_sizes[i] = compute_grains(i) * POOL_GRAIN;
	for (; i < POOL_NR_CLASSES; i++)
		pool_class_sizes[i] = compute_grains(i - POOL_NR_SMALL) * PAGE_SIZE;

	pool_tables.direct_start = PAGE_OFFSET;
	pool_tables.direct_size = (unsigned long)high_memory - PAGE_OFFSET;
	pool_tables.first_page = virt_to_page(high_memory - 1) -
				 ((pool_tables.direct_size - 1) >> PAGE_SHIFT);
}

/* Clears the first 1, 2, 4 or 8 words, as @mask is 0, 1, 3 or 7, always with eight stores. */
static __always_inline void clear_words(u64 *words, unsigned long mask)
{
	unsigned int i;

#pragma GCC unroll 8
	for (i = 0; i < 8; i++)
		words[(i & 1 ? mask & 1 : 0) + (i & 2 ? mask & 2 : 0) + (i & 4 ? mask & 4 : 0)] = 0;
}

static void *clear_large(void *block, size_t size)
{
	/* This is "rep stosq", which has no branch to mispredict; memset() may be a loop. */
	if (IS_ENABLED(CONFIG_X86_64) && size > SZ_256)
		memset64(block, 0, size / sizeof(u64));
	else
		memset(block, 0, size);
	return block;
}

/*
 * With mixed sizes, memset() costs more in mispredicted branches than in stores. A small block
 * is therefore cleared with no branch on its size: from each end, overlapping as need be.
 */
void *pool_zero_block(void *block, unsigned long class)
{
	static const u8 masks[] = { 0, 0, 1, 1, 3, 3, 3, 3, 7, 7, 7, 7, 7, 7, 7, 7 };
	unsigned long mask;

	if (class >= ARRAY_SIZE(masks))
		return clear_large(block, pool_class_size(class));

	mask = masks[class];
	clear_words(block, mask);
	clear_words((u64 *)block + class - mask, mask);
	return block;
}
EXPORT_SYMBOL_GPL(pool_zero_block);

/* Clears 1 to 8 words, always with eight stores. */
static __always_inline void clear_few(u64 *words, size_t count)
{
	size_t i;

#pragma GCC unroll 8
	for (i = 0; i < 8; i++)
		words[min(i, count - 1)] = 0;
}

/* With one size throughout, a branch on it is predicted, and saves half the stores. */
void pool_zero_blocks(void **blocks, size_t n, unsigned int class)
{
	size_t words = pool_class_size(class) / sizeof(u64);

	for (; n--; blocks++) {
		if (words <= 8)
			clear_few(*blocks, words);
		else
			pool_zero_block(*blocks, class);
	}
}
