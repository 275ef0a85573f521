// SPDX-License-Identifier: GPL-2.0
/* Each way to free, given a cache's object and given slab's. The script looks for leaks. */

#include "slab_user.h"

#include <linux/delay.h>
#include <linux/vmalloc.h>

#ifndef kfree_rcu_mightsleep
#define kfree_rcu_mightsleep(ptr) kvfree_rcu(ptr)
#endif

static struct thing *from_cache(void)
{
	struct thing *thing = kmem_cache_zalloc(things, GFP_KERNEL);

	MUST(!is_on_slab(thing));
	return thing;
}

static struct thing *from_kmalloc(void)
{
	struct thing *thing = kzalloc(sizeof(*thing), GFP_KERNEL);

	MUST(is_on_slab(thing));
	return thing;
}

static void try_rcu(struct thing *thing)
{
	thing->before = 7;
	strscpy(thing->text, "still here", sizeof(thing->text));
	rcu_read_lock();
	kfree_rcu(thing, rcu);
	mdelay(20);
	MUST(thing->before == 7 && !strcmp(thing->text, "still here"));
	rcu_read_unlock();
}

/* Newer kernels have a head of one word. */
static void try_short_head(void)
{
#ifdef kfree_rcu_nolock
	struct {
		struct kvfree_rcu_head head;
		unsigned long after;
	} *object;
	unsigned int i;

	for (i = 0; i < 2; i++) {
		object = (void *)from_cache();
		object->after = 7;
		rcu_read_lock();
		if (i)
			kfree_rcu(object, head);
		else
			kfree_rcu_nolock(object, head);
		MUST(object->after == 7);
		rcu_read_unlock();
	}
	kvfree_atomic(from_cache());
#endif
}

static void try_each(struct thing *(*make)(void))
{
	void (*stored_free)(const void *ptr) = kfree;
	struct thing *thing;

	OPTIMIZER_HIDE_VAR(stored_free);
	kfree(make());
	kvfree(make());
	kfree_const(make());
	kfree_sensitive(make());
	kvfree_sensitive(make(), sizeof(struct thing));
	stored_free(make());
	try_rcu(make());
	thing = make();
	kfree_rcu_mightsleep(thing);
}

void try_frees(void)
{
	void *mixed[] = { from_kmalloc(), from_cache(), from_cache(), from_kmalloc() };

	try_each(from_cache);
	try_each(from_kmalloc);
	try_short_head();
	kfree_bulk(ARRAY_SIZE(mixed), mixed);
	kfree(NULL);
	kfree(ZERO_SIZE_PTR);
	kvfree(vmalloc(PAGE_SIZE));
	kfree(kmalloc(SZ_64K, GFP_KERNEL));
}
