// SPDX-License-Identifier: GPL-2.0
/* What makes the allocator pool_alloc.ko. An embedded copy has client/life.c instead. */

#include "pool.h"

#include <linux/module.h>

module_param_named(debug, pool_copy_debug, bool, 0600);
MODULE_PARM_DESC(debug, "Create every pool in checking mode, as if with POOL_DEBUG");

static int __init pool_alloc_init(void)
{
	return pool_copy_start();
}

/* Built in, it is ready before the drivers that use it. */
subsys_initcall(pool_alloc_init);

static void __exit pool_alloc_exit(void)
{
	pool_copy_stop();
}
module_exit(pool_alloc_exit);

MODULE_DESCRIPTION("Memory pools with limits, reclaim callbacks and an inline fast path");
MODULE_LICENSE("GPL");
