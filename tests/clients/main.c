// SPDX-License-Identifier: GPL-2.0
/*
 * Runs one client's self-test as the module loads, and fails to load if it fails.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kernel_stat.h>
#include <linux/module.h>
#include <linux/string.h>
#include <linux/tick.h>

#include "clients.h"

static char *client = "";
module_param(client, charp, 0444);
MODULE_PARM_DESC(client, "allowedips, objagg, ratelimiter, cache-pairs or kmalloc-pairs");

static unsigned int rounds = 1;
module_param(rounds, uint, 0444);
MODULE_PARM_DESC(rounds, "How often to run the self-test");

static unsigned long busy_us;
module_param(busy_us, ulong, 0444);
MODULE_PARM_DESC(busy_us, "Result: the time that CPU 0 was not idle");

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
	if (!strcmp(client, "cache-pairs"))
		return run_cache_pairs(rounds);
	if (!strcmp(client, "kmalloc-pairs"))
		return run_kmalloc_pairs(rounds);
	if (IS_ENABLED(CONFIG_NET) && !strcmp(client, "allowedips"))
		return run_allowedips(rounds);
	if (IS_ENABLED(CONFIG_NET) && !strcmp(client, "ratelimiter"))
		return run_ratelimiter(rounds);
	pr_err("no client called '%s' on this kernel\n", client);
	return -EINVAL;
}

static int __init clients_init(void)
{
	u64 start = busy_clock_us();
	int err = run_client();

	busy_us = busy_clock_us() - start;
	return err;
}
module_init(clients_init);

static void __exit clients_exit(void)
{
}
module_exit(clients_exit);

MODULE_DESCRIPTION("Runs the self-tests of kernel code that was written for slab");
MODULE_LICENSE("GPL");
