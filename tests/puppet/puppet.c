// SPDX-License-Identifier: GPL-2.0
/*
 * Lets a shell script drive pools. Each write to /sys/module/puppet/parameters/run is a
 * command for the pool in a numbered slot, and fails when the call behind it does.
 *
 *	create SLOT LIMIT FLAGS NAME
 *	alloc SLOT SIZE COUNT	keeps the objects; stops at the first NULL
 *	free SLOT		frees them all
 *	evict SLOT		registers a callback that frees them all
 *	destroy SLOT
 *
 * It takes no lock of its own: the kernel serialises writes to a module's parameters, and
 * the callback only takes the list of objects, which is lockless.
 */
#include <linux/llist.h>
#include <linux/module.h>
#include <linux/string.h>

#include <pool_alloc.h>

#define NR_SLOTS 1024

static struct slot {
	struct pool *pool;
	struct llist_head objects;
	struct pool_reclaimer reclaimer;
} slots[NR_SLOTS];

static size_t free_objects(struct slot *slot)
{
	struct llist_node *object, *next;
	size_t freed = 0;

	llist_for_each_safe(object, next, llist_del_all(&slot->objects)) {
		freed += pool_usable_size(object);
		pool_free(object);
	}
	return freed;
}

static size_t evict(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	return free_objects(container_of(self, struct slot, reclaimer));
}

static int create(struct slot *slot, const char *arguments)
{
	struct pool_config config = {};
	char name[128];
	int start = 0;

	/* Not %s, which takes some bytes of UTF-8 for white space. */
	if (sscanf(arguments, "%zu %u%n", &config.limit, &config.flags, &start) != 2 ||
	    !arguments[start] || strscpy(name, arguments + start + 1, sizeof(name)) < 0)
		return -EINVAL;
	*strchrnul(name, '\n') = '\0';
	slot->pool = pool_create(name, &config);
	return slot->pool ? 0 : -EINVAL;
}

static int allocate(struct slot *slot, const char *arguments)
{
	struct llist_node *object;
	size_t size, count;

	if (sscanf(arguments, "%zu %zu", &size, &count) != 2 || size < sizeof(*object))
		return -EINVAL;
	while (count--) {
		object = pool_alloc(slot->pool, size, GFP_KERNEL | __GFP_NOWARN);
		if (!object)
			return -ENOMEM;
		llist_add(object, &slot->objects);
	}
	return 0;
}

static void destroy(struct slot *slot)
{
	if (slot->reclaimer.reclaim)
		pool_unregister_reclaim(slot->pool, &slot->reclaimer);
	free_objects(slot);
	pool_destroy(slot->pool);
	memset(slot, 0, sizeof(*slot));
}

static int run(const char *command, const struct kernel_param *param)
{
	unsigned int number;
	struct slot *slot;
	char verb[16];
	int end = 0;

	if (sscanf(command, "%15s %u%n", verb, &number, &end) != 2 || number >= NR_SLOTS)
		return -EINVAL;
	slot = &slots[number];

	if (!strcmp(verb, "create"))
		return slot->pool ? -EBUSY : create(slot, command + end);
	if (!slot->pool)
		return -ENOENT;
	if (!strcmp(verb, "alloc"))
		return allocate(slot, command + end);
	if (!strcmp(verb, "evict")) {
		slot->reclaimer.reclaim = evict;
		return pool_register_reclaim(slot->pool, &slot->reclaimer);
	}
	if (!strcmp(verb, "free"))
		free_objects(slot);
	else if (!strcmp(verb, "destroy"))
		destroy(slot);
	else
		return -EINVAL;
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = run };
module_param_cb(run, &run_ops, NULL, 0200);
MODULE_PARM_DESC(run, "A command");

static int __init puppet_init(void)
{
	return 0;
}
module_init(puppet_init);

static void __exit puppet_exit(void)
{
	size_t i;

	for (i = 0; i < NR_SLOTS; i++)
		destroy(&slots[i]);
}
module_exit(puppet_exit);

MODULE_DESCRIPTION("Lets a shell script drive pools");
MODULE_LICENSE("GPL");
