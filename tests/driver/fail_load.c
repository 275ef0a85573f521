// SPDX-License-Identifier: GPL-2.0
/*
 * Fails the Nth allocation of pool_alloc's init function. From user space, the count
 * would start at exec, and take in the hundreds that the module loader makes.
 */
#include <linux/module.h>

#include "fail_nth.h"

static unsigned int nth;
module_param(nth, uint, 0644);
MODULE_PARM_DESC(nth, "Which allocation fails in the next load of pool_alloc");

static bool fired;
module_param(fired, bool, 0444);
MODULE_PARM_DESC(fired, "That load made so many allocations");

static int result;
module_param(result, int, 0444);
MODULE_PARM_DESC(result, "What its init function returned");

static int (*real_init)(void);

static int failing_init(void)
{
	fail_nth_arm(nth);
	result = real_init();
	fired = fail_nth_disarm();
	nth = 0;
	return result;
}

static int module_event(struct notifier_block *self, unsigned long state, void *data)
{
	struct module *module = data;

	if (state == MODULE_STATE_COMING && nth && !strcmp(module->name, "pool_alloc")) {
		real_init = module->init;
		module->init = failing_init;
	}
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = module_event };

static int __init fail_load_init(void)
{
	return register_module_notifier(&notifier);
}
module_init(fail_load_init);

static void __exit fail_load_exit(void)
{
	unregister_module_notifier(&notifier);
}
module_exit(fail_load_exit);

MODULE_DESCRIPTION("Makes allocations fail while pool_alloc loads");
MODULE_LICENSE("GPL");
