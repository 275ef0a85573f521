// SPDX-License-Identifier: GPL-2.0
/*
 * The init and exit of a module with POOL_ALLOC_REDIRECT or POOL_ALLOC_EMBED. client.mk gives the
 * module's own init and exit other names, so that its pool and its copy of the allocator are there
 * before the one starts and until the other has finished.
 */

#include <linux/module.h>

#include "../include/pool_copy.h"
#include "redirect.h"

bool pool_client_has_begun;

static bool pool_debug;
module_param(pool_debug, bool, 0400);
MODULE_PARM_DESC(pool_debug, "Run the module's memory pool in checking mode");

/* For a module that has no init, or no exit. */
static int no_init(void)
{
	return 0;
}

static void no_exit(void)
{
}

int __weak __alias(no_init) pool_client_init(void);
void __weak __alias(no_exit) pool_client_exit(void);

/* The kernel never unloads a module that has an init but no exit. */
static bool __ref is_permanent(void)
{
	return IS_ENABLED(CONFIG_MODULE_UNLOAD) && pool_client_init != no_init &&
	       pool_client_exit == no_exit;
}

static void stop(void)
{
	if (__is_defined(POOL_REDIRECTED))
		pool_redirect_stop();
	if (__is_defined(POOL_EMBEDDED))
		pool_copy_stop();
	if (__is_defined(POOL_REDIRECTED))
		pool_redirect_free_routes();
}

static int __init pool_client_start(void)
{
	int error = 0;

	pool_client_has_begun = true;
	if (__is_defined(POOL_EMBEDDED)) {
		pool_copy_debug = pool_debug;
		error = pool_copy_start();
		if (error)
			return error;
	}
	if (__is_defined(POOL_REDIRECTED))
		error = pool_redirect_start(pool_debug ? POOL_DEBUG : 0);
	if (!error)
		error = pool_client_init();

	if (error < 0)
		stop();
	else if (is_permanent())
		__module_get(THIS_MODULE);
	return error;
}
module_init(pool_client_start);

static void __exit pool_client_stop(void)
{
	pool_client_exit();
	stop();
}
module_exit(pool_client_stop);
