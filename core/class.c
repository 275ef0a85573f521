// SPDX-License-Identifier: GPL-2.0
/* The tables that map sizes and addresses, and clearing a block by its class. */

#include "pool.h"

#include <linux/random.h>

struct pool_tables pool_tables __read_mostly;
EXPORT_SYMBOL_GPL(pool_tables);

u32 pool_class_sizes[POOL_NR_SLOTS] __ro_after_init;
struct pool_order pool_class_orders[POOL_NR_CLASSES] __ro_after_init;

/* The inverse of pool_compute_class(). */
static size_t __init compute_grains(unsigned int class)
{
	if (class < POOL_SMALL_MAX / POOL_GRAIN)
		return class + 1;
	return (class % 8 + 9) << (class / 8 - 1);
}

/* The shortest run of up to @most pages that wastes little at its end, or else the best. */
unsigned int pool_class_run_pages(unsigned int class, unsigned long most)
{
	unsigned int size = pool_class_size(class), best = pool_class_min_pages(class), pages;

	if (size <= POOL_SMALL_MAX)
		return best;
	most = min(most, class < POOL_NR_SMALL ? POOL_SMALL_RUN_PAGES : POOL_LARGE_RUN_PAGES);
	for (pages = 2 * best; pages <= most; pages *= 2) {
		unsigned int waste = (u32)(best * PAGE_SIZE) % size;

		if (waste <= best * PAGE_SIZE / 32)
			break;
		if ((u32)(pages * PAGE_SIZE) % size * best < waste * pages)
			best = pages;
	}
	return best;
}

/* The numbers below @count: in order, or shuffled if the kernel shuffles new slabs. */
void pool_make_order(u16 *order, unsigned int count)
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

/* Extends the inline free's view of the direct map over all nodes, as they are now. */
void pool_cover_memory(void)
{
	unsigned long size;
	int nid;

	/* In the other memory models, the direct map is fixed or the free does not use this. */
	if (!IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP))
		return;
	for_each_online_node(nid) {
		if (!node_spanned_pages(nid))
			continue;
		size = (pfn_to_page(node_end_pfn(nid)) - pool_tables.first_page) << PAGE_SHIFT;
		WRITE_ONCE(pool_tables.direct_size, max(size, pool_tables.direct_size));
	}
}

void pool_classes_exit(void)
{
	unsigned int class;

	for (class = 0; class < POOL_NR_CLASSES; class++)
		kfree(pool_class_orders[class].blocks);
}

int __init pool_classes_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pool_tables.class_of); i++)
		pool_tables.class_of[i] = pool_compute_class((i + 1) * POOL_GRAIN);
	for (i = 0; i < POOL_NR_SMALL; i++) {
		pool_class_sizes[i] = compute_grains(i) * POOL_GRAIN;
		pool_tables.size_of[i] = pool_class_sizes[i];
	}
	for (; i < POOL_NR_CLASSES; i++)
		pool_class_sizes[i] = compute_grains(i - POOL_NR_SMALL) * PAGE_SIZE;

	pool_tables.direct_start = PAGE_OFFSET;
	pool_tables.direct_size = (unsigned long)high_memory - PAGE_OFFSET;
	pool_tables.first_page = virt_to_page(high_memory - 1) -
				 ((pool_tables.direct_size - 1) >> PAGE_SHIFT);

	for (i = 0; i < POOL_NR_CLASSES; i++) {
		struct pool_order *order = &pool_class_orders[i];

		order->count = pool_class_run_pages(i, ULONG_MAX) * PAGE_SIZE / pool_class_size(i);
		order->blocks = kmalloc_array(order->count, sizeof(*order->blocks), GFP_KERNEL);
		if (!order->blocks)
			return -ENOMEM;
		pool_make_order(order->blocks, order->count);
	}
	return 0;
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
