// SPDX-License-Identifier: GPL-2.0
/* Clearing a block whose size is not known at compile time. */

#include "pool.h"

void *pool_zero_block(void *block, unsigned long class)
{
	return memset(block, 0, pool_compute_size(class));
}
EXPORT_SYMBOL_GPL(pool_zero_block);
