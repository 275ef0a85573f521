// SPDX-License-Identifier: GPL-2.0
/* The object aggregation library and its test module. */
#include <linux/idr.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/rhashtable.h>
#include <linux/sort.h>
#include <linux/tracepoint.h>

#include "clients.h"

/* It has no kmem_cache to redirect, so it gets the edit that a port would make. */
#ifdef ON_POOL
#undef kzalloc
#define kzalloc(size, gfp) pool_zalloc(pool_this_module, size, gfp)
#endif

/* The two files are modules of their own; here they are parts of one. */
#undef EXPORT_SYMBOL
#undef module_init
#undef module_exit
#undef pr_fmt
#define EXPORT_SYMBOL(symbol)
#define module_init(function)
#define module_exit(function)	static_assert(__same_type(function, void (void)))

#include <lib/test_objagg.c>
#include <lib/objagg.c>

int __init run_objagg(unsigned int rounds)
{
	int err = 0;

	while (!err && rounds--)
		err = test_objagg_init();
	return err;
}
