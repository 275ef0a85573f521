// SPDX-License-Identifier: GPL-2.0
/* Reclaim callbacks that evict from the mailboxes, and check how they are called. */
#include "torture.h"

#include <linux/sched.h>

static void check_call(struct callback *callback, gfp_t gfp)
{
	const char *name = callback->arena->name;
	bool may_sleep = gfpflags_allow_blocking(gfp);

	if (may_sleep)
		might_sleep();
	if (!READ_ONCE(callback->registered))
		check_fail("%s: a callback runs while it is not registered", name);
	else if (in_nmi())
		check_fail("%s: a callback runs in an NMI", name);
	else if (in_task() && READ_ONCE(callback->running_in) == current)
		check_fail("%s: a callback is re-entered", name);
	else if (may_sleep && (!in_task() || irqs_disabled()))
		check_fail("%s: a callback gets %pGg where it cannot sleep", name, &gfp);
	else if (!may_sleep && !(callback->reclaimer.flags & POOL_RECLAIM_ATOMIC))
		check_fail("%s: a callback that may sleep gets %pGg", name, &gfp);
	else if (in_task() && (current->flags & PF_MEMALLOC_NOFS) && (gfp & __GFP_FS))
		check_fail("%s: a callback gets __GFP_FS in a NOFS scope", name);
}

/* Objects of other arenas go back into another mailbox, or are freed as well. */
static size_t evict(struct actor *actor, struct arena *arena, size_t bytes)
{
	struct item **item = &actor->items[0];
	size_t released = 0;
	unsigned int tries;

	for (tries = 0; tries < 16 && released < bytes; tries++) {
		item_exchange(actor, item);
		if (!(*item)->ptr)
			continue;
		if ((*item)->arena == arena)
			released += (*item)->usable;
		else if (!one_in(actor, 4))
			continue;
		pool_free(item_release(actor, *item));
	}
	return released;
}

static void allocate_briefly(struct actor *actor, struct arena *arena, gfp_t gfp)
{
	size_t size = 1 + random_below(actor, 256);
	struct item item;

	gfp = (gfp & (GFP_KERNEL | GFP_ATOMIC)) | __GFP_NOWARN;
	if (book_alloc(actor, &item, arena, pool_alloc(arena->pool, size, gfp), size, gfp)) {
		item_fill(actor, &item);
		pool_free(item_release(actor, &item));
	}
}

static size_t reclaim(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	struct callback *callback = container_of(self, struct callback, reclaimer);
	struct actor *actor = callback->actor;
	size_t released = 0;

	atomic_long_inc(&callback->arena->reclaim_calls);
	check_call(callback, gfp);
	if (actor_enter(actor)) {
		WRITE_ONCE(callback->running_in, in_task() ? current : NULL);
		if (one_in(actor, 16))
			allocate_briefly(actor, callback->arena, gfp);
		if (gfpflags_allow_blocking(gfp) && one_in(actor, 256))
			schedule_timeout_uninterruptible(1);
		released = evict(actor, callback->arena, bytes);
		WRITE_ONCE(callback->running_in, NULL);
		actor->steps++;
		actor_leave(actor);
	}
	if (!READ_ONCE(callback->registered))
		check_fail("%s: a callback outlived its registration", callback->arena->name);
	return released;
}

int callbacks_create(struct arena *arena)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(arena->callbacks); i++) {
		struct callback *callback = &arena->callbacks[i];

		callback->reclaimer.reclaim = reclaim;
		callback->reclaimer.flags = i ? POOL_RECLAIM_ATOMIC : 0;
		callback->arena = arena;
		callback->actor = actor_create(ROLE_CALLBACK, role_names[ROLE_CALLBACK], 1);
		if (!callback->actor)
			return -ENOMEM;
	}
	return 0;
}

void callback_register(struct callback *callback)
{
	int expected = callback->registered ? -EBUSY : 0;
	int err;

	WRITE_ONCE(callback->registered, true);
	err = pool_register_reclaim(callback->arena->pool, &callback->reclaimer);
	if (err != expected)
		check_fail("registering a callback gave %d, not %d", err, expected);
}

void callback_unregister(struct callback *callback)
{
	if (callback->registered)
		pool_unregister_reclaim(callback->arena->pool, &callback->reclaimer);
	WRITE_ONCE(callback->registered, false);
}
