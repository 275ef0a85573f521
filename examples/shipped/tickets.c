// SPDX-License-Identifier: GPL-2.0
/*
 * A module that was written for slab, and whose Kbuild moves it to a pool.
 * Writing N to its parameter "issue" allocates N more tickets, which it keeps.
 */
#include <linux/list.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/slab.h>

struct ticket {
	struct list_head link;
	char holder[48];
};

static struct kmem_cache *tickets;
static LIST_HEAD(issued);	/* kernel_param_lock() guards both */

static int issue(const char *text, const struct kernel_param *param)
{
	struct ticket *ticket;
	unsigned int count;
	int err = tickets ? kstrtouint(text, 0, &count) : -ENODEV;

	for (; !err && count; count--) {
		ticket = kmem_cache_zalloc(tickets, GFP_KERNEL);
		if (!ticket)
			return -ENOMEM;
		list_add(&ticket->link, &issued);
		cond_resched();
	}
	return err;
}
module_param_call(issue, issue, NULL, NULL, 0200);
MODULE_PARM_DESC(issue, "How many more tickets to allocate");

static int __init tickets_init(void)
{
	kernel_param_lock(THIS_MODULE);
	tickets = KMEM_CACHE(ticket, 0);
	kernel_param_unlock(THIS_MODULE);
	return tickets ? 0 : -ENOMEM;
}
module_init(tickets_init);

static void __exit tickets_exit(void)
{
	struct ticket *ticket, *next;

	kernel_param_lock(THIS_MODULE);
	list_for_each_entry_safe(ticket, next, &issued, link)
		kfree(ticket);
	kmem_cache_destroy(tickets);
	tickets = NULL;
	kernel_param_unlock(THIS_MODULE);
}
module_exit(tickets_exit);

MODULE_DESCRIPTION("An example of a module that ships with pool_alloc inside it");
MODULE_LICENSE("GPL");
