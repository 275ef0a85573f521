// SPDX-License-Identifier: GPL-2.0
/*
 * Runs one client's self-test as the module loads, and fails to load if it fails.
 * The pool, named after the client, stays for a look until the module is unloaded.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/kernel_stat.h>
#include <linux/module.h>
#include <linux/string.h>
#include <linux/tick.h>

#include "../../kunit/helpers.h"
#include "clients.h"

#define DEFERRED_FREE_TIMEOUT	(30 * HZ)

static char *client = "";
module_param(client, charp, 0444);
MODULE_PARM_DESC(client, "allowedips, objagg or ratelimiter");

static unsigned int rounds = 1;
module_param(rounds, uint, 0444);
MODULE_PARM_DESC(rounds, "How often to run the self-test");

static bool checking;
module_param(checking, bool, 0444);
MODULE_PARM_DESC(checking, "Create the pool with POOL_DEBUG");

static unsigned long busy_us;
module_param(busy_us, ulong, 0444);
MODULE_PARM_DESC(busy_us, "Result: the time that CPU 0 was not idle, deferred frees included");

struct pool *client_pool;

/* The self-tests wait for grace periods, and waiting is no allocator's cost. */
static u64 __init busy_clock_us(void)
{
	u64 now, idle = get_cpu_idle_time_us(0, &now);

	return now - idle;
}

static int __init run_client(void)
{
	if (!strcmp(client, "objagg"))
		return run_objagg(rounds);
	if (IS_ENABLED(CONFIG_NET) && !strcmp(client, "allowedips"))
		return run_allowedips(rounds);
	if (IS_ENABLED(CONFIG_NET) && !strcmp(client, "ratelimiter"))
		return run_ratelimiter(rounds);
	pr_err("no client called '%s' on this kernel\n", client);
	return -EINVAL;
}

static int __init wait_until_empty(void)
{
	unsigned long deadline = jiffies + DEFERRED_FREE_TIMEOUT;

	do {
		if (!stats_of(client_pool).in_use)
			return 0;
		msleep(20);
	} while (time_before(jiffies, deadline));
	pr_err("%s left %zu bytes in the pool\n", client, stats_of(client_pool).in_use);
	return -EBUSY;
}

static int __init clients_init(void)
{
	struct pool_config config = { .flags = checking ? POOL_DEBUG : 0 };
	u64 start;
	int err;

	client_pool = pool_create(client, &config);
	if (!client_pool)
		return -EINVAL;

	start = busy_clock_us();
	err = run_client() ?: wait_until_empty();
	busy_us = busy_clock_us() - start;
	if (err)
		pool_destroy(client_pool);
	return err;
}
module_init(clients_init);

static void __exit clients_exit(void)
{
	pool_destroy(client_pool);
}
module_exit(clients_exit);

MODULE_DESCRIPTION("Runs the self-tests of kernel code that was written for slab");
MODULE_LICENSE("GPL");
