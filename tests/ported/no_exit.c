// SPDX-License-Identifier: GPL-2.0
/* With an init but no exit, a module stays for good. */

#include <linux/module.h>

static int __init no_exit_init(void)
{
	return 0;
}
module_init(no_exit_init);

MODULE_DESCRIPTION("A redirected module with no exit");
MODULE_LICENSE("GPL");
