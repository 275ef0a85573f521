// SPDX-License-Identifier: GPL-2.0
/* A module that was written for slab. Write a word to its parameter "run" to have it act. */

#include "slab_user.h"

#include <linux/module.h>

struct kmem_cache *things;

static bool fail;
module_param(fail, bool, 0400);
MODULE_PARM_DESC(fail, "Have the init fail, after it has used a cache");

static unsigned long kept;
module_param(kept, ulong, 0400);
MODULE_PARM_DESC(kept, "Result: the objects that \"keep\" has got");

static struct thing *newest;

/* Stops at the first failure. */
static noinline void keep_things(void)
{
	struct thing *thing;

	while (kept < 20000 && (thing = kmem_cache_alloc(things, GFP_KERNEL | __GFP_NOWARN))) {
		thing->before = (unsigned long)newest;
		newest = thing;
		kept++;
	}
}

static void drop_things(void)
{
	struct thing *thing;

	for (; (thing = newest); kept--) {
		newest = (struct thing *)thing->before;
		kmem_cache_free(things, thing);
	}
}

static noinline void overflow_a_thing(void)
{
	char *bytes = kmem_cache_alloc(things, GFP_KERNEL);

	bytes[sizeof(struct thing)] = 1;
	kfree(bytes);
}

static void mix_up_caches(void)
{
	struct kmem_cache *other = kmem_cache_create("other", sizeof(struct thing), 0, 0, NULL);

	kmem_cache_free(other, kmem_cache_alloc(things, GFP_KERNEL));
	kmem_cache_destroy(other);
}

static void leak_things(void)
{
	newest = NULL;
}

static int run(const char *word, const struct kernel_param *unused)
{
	static const struct {
		const char *word;
		void (*act)(void);
	} acts[] = {
		{ "caches", try_caches }, { "frees", try_frees }, { "keep", keep_things },
		{ "drop", drop_things }, { "overflow", overflow_a_thing }, { "mix", mix_up_caches },
		{ "leak", leak_things },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(acts); i++) {
		if (sysfs_streq(word, acts[i].word)) {
			acts[i].act();
			return 0;
		}
	}
	return -EINVAL;
}
module_param_call(run, run, NULL, NULL, 0200);
MODULE_PARM_DESC(run, "What to do");

static void end_things(void)
{
	drop_things();
	kmem_cache_destroy(things);
}

static int __init slab_user_init(void)
{
	things = KMEM_CACHE(thing, 0);
	if (!things)
		return -ENOMEM;
	if (!fail)
		return 0;
	keep_things();
	end_things();
	return -EIO;
}
module_init(slab_user_init);

static void __exit slab_user_exit(void)
{
	end_things();
}
module_exit(slab_user_exit);

MODULE_DESCRIPTION("A module that was written for slab");
MODULE_LICENSE("GPL");
