// SPDX-License-Identifier: GPL-2.0
/* A library: it has neither init nor exit, and so can be unloaded. */

#include <linux/module.h>

#ifndef OWN_FLAG
#error "the file has lost its own flags"
#endif

MODULE_DESCRIPTION("A redirected module with no init");
MODULE_LICENSE("GPL");
