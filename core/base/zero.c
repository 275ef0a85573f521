// SPDX-License-Identifier: GPL-2.0
/* Clearing blocks, faster than memset() can when their sizes are small and mixed. */

#include "base.h"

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
	/* This is "rep stosq", slow to start, but then faster than a memset() that is a loop. */
	if (IS_ENABLED(CONFIG_X86_64) && size > SZ_1K)
		memset64(block, 0, size / sizeof(u64));
	else
		memset(block, 0, size);
	return block;
}

/*
 * With mixed sizes, memset() costs more in mispredicted branches than in stores. A small block
 * is therefore cleared with no branch on its size: from each end, overlapping as need be.
 */
void *pool_zero_block(void *block, size_t size)
{
	static const u8 masks[] = { 0, 0, 1, 1, 3, 3, 3, 3, 7, 7, 7, 7, 7, 7, 7, 7 };
	unsigned long last = size / sizeof(u64) - 1, mask;

	if (last >= ARRAY_SIZE(masks))
		return clear_large(block, size);

	mask = masks[last];
	clear_words(block, mask);
	clear_words((u64 *)block + last - mask, mask);
	return block;
}
EXPORT_SYMBOL_GPL(pool_zero_block);

/* Clears @count to twice @count words, from each end. */
static __always_inline void clear_ends(u64 *words, size_t size, unsigned int count)
{
	u64 *end = (void *)words + size, zero = 0;
	unsigned int i;

	/* Left to itself the compiler may pick "rep stos", which is slow to start. */
	OPTIMIZER_HIDE_VAR(zero);
#pragma GCC unroll 8
	for (i = 0; i < count; i++)
		words[i] = zero;
#pragma GCC unroll 8
	for (i = count; i; i--)
		*(end - i) = zero;
}

/* For a caller whose size is always the same, so that a branch on it is predicted. */
void *pool_zero_fixed(void *block, size_t size)
{
	if (size > 128)
		return clear_large(block, size);
	if (size > 64)
		clear_ends(block, size, 8);
	else if (size > 32)
		clear_ends(block, size, 4);
	else if (size > 16)
		clear_ends(block, size, 2);
	else
		clear_ends(block, size, 1);
	return block;
}
EXPORT_SYMBOL_GPL(pool_zero_fixed);

void pool_zero_blocks(void **blocks, size_t n, size_t size)
{
	while (n--)
		pool_zero_fixed(*blocks++, size);
}
