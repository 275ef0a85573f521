// SPDX-License-Identifier: GPL-2.0
/* A client that uses the inline paths. other_layout.c builds it against another header. */
#include <linux/module.h>
#include <pool_alloc.h>

static int __init layout_init(void)
{
	void *object;

	pr_info("%s is running\n", KBUILD_MODNAME);
	object = pool_alloc(pool_default, 64, GFP_KERNEL);
	if (!object)
		return -ENOMEM;
	pool_free(object);
	return 0;
}
module_init(layout_init);

MODULE_DESCRIPTION("Allocates and frees one object");
MODULE_LICENSE("GPL");
