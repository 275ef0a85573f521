// SPDX-License-Identifier: GPL-2.0
/* Reclaim callbacks that evict and move what is in the mailboxes, and check how they are called. */
#include "torture.h"

#include <linux/sched.h>

/* What a run must have seen. */
enum event { EVICTED_BY_RCU, EVICTED_FOR_SOFT, EVICTED_LIMIT_ONLY, MOVED, DROPPED, NR_EVENTS };

static const char *const event_names[NR_EVENTS] = {
	[EVICTED_BY_RCU] = "rcu eviction",
	[EVICTED_FOR_SOFT] = "soft limit",
	[EVICTED_LIMIT_ONLY] = "limit only",
	[MOVED] = "compact: move",
	[DROPPED] = "compact: free",
};

static atomic_long_t events[NR_EVENTS];

static void check_call(struct callback *callback, gfp_t gfp)
{
	const char *name = callback->stage->name;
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

static void evict_item(struct actor *actor, struct item *item)
{
	struct { struct rcu_head rcu; } *object;

	if (READ_ONCE(torture_rcu_round) && item->usable >= sizeof(*object) && one_in(actor, 2)) {
		object = item_release(actor, item);
		pool_free_rcu(object, rcu);
		atomic_long_inc(&events[EVICTED_BY_RCU]);
	} else {
		item_free(actor, item);
	}
}

/* Objects of other stages go back into another mailbox, or are freed as well. */
static size_t evict(struct actor *actor, struct stage *stage, size_t bytes)
{
	struct item **item = &actor->items[0];
	size_t released = 0;
	unsigned int tries;

	for (tries = 0; tries < 16 && released < bytes; tries++) {
		item_exchange(actor, item);
		if (!(*item)->ptr)
			continue;
		if ((*item)->stage == stage)
			released += (*item)->usable;
		else if (!one_in(actor, 4))
			continue;
		evict_item(actor, *item);
	}
	return released;
}

static void allocate_briefly(struct actor *actor, struct stage *stage, gfp_t gfp)
{
	size_t size = 1 + random_below(actor, 256);
	struct item item;

	gfp = (gfp & (GFP_KERNEL | GFP_ATOMIC)) | __GFP_NOWARN;
	if (book_alloc(actor, &item, stage, pool_alloc(stage->pool, size, gfp), size, gfp)) {
		item_fill(actor, &item);
		pool_free(item_release(actor, &item));
	}
}

/* Returns whether the callback's actor is free to work. Call end_call() either way. */
static bool begin_call(struct callback *callback, gfp_t gfp)
{
	check_call(callback, gfp);
	if (!actor_enter(callback->actor))
		return false;
	WRITE_ONCE(callback->running_in, in_task() ? current : NULL);
	return true;
}

static void end_call(struct callback *callback, bool worked)
{
	if (worked) {
		WRITE_ONCE(callback->running_in, NULL);
		callback->actor->steps++;
		actor_leave(callback->actor);
	}
	if (!READ_ONCE(callback->registered))
		check_fail("%s: a callback outlived its registration", callback->stage->name);
}

static size_t reclaim(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	struct callback *callback = container_of(self, struct callback, reclaimer);
	struct actor *actor = callback->actor;
	struct stage *stage = callback->stage;
	bool limit_only = self->flags & POOL_RECLAIM_LIMIT_ONLY, works;
	size_t released = 0;

	/* Not so for compact(), which pool_trim() runs too. */
	if (limit_only && !stage->config.limit && !stage->config.soft_limit)
		check_fail("%s: a limit-only callback evicts in a pool with no limit", stage->name);
	atomic_long_inc(&stage->reclaim_calls);
	works = begin_call(callback, gfp);
	if (works) {
		if (one_in(actor, 16))
			allocate_briefly(actor, stage, gfp);
		if (gfpflags_allow_blocking(gfp) && one_in(actor, 256))
			schedule_timeout_uninterruptible(1);
		released = evict(actor, stage, bytes);
	}
	/* With no hard limit, only the soft one can have run a limit-only callback. */
	if (released && limit_only)
		atomic_long_inc(&events[stage->config.limit ? EVICTED_LIMIT_ONLY :
							      EVICTED_FOR_SOFT]);
	end_call(callback, works);
	return released;
}

static void move_item(struct actor *actor, struct item *item, gfp_t gfp)
{
	struct stage *stage = item->stage;
	struct named *named = item->named;
	struct item copy;
	size_t kept;
	bool booked;

	gfp |= __GFP_NOWARN;
	if (named)
		booked = book_cache_alloc(actor, &copy, stage, named,
					  pool_cache_alloc(named->cache, gfp), gfp);
	else
		booked = book_alloc(actor, &copy, stage, pool_alloc(stage->pool, item->size, gfp),
				    item->size, gfp);
	if (!booked)
		return;
	/* The old pattern goes on in the copy, so a fault in either shows at the next check. */
	kept = min(item->usable, copy.usable);
	copy.tag = item->tag;
	pattern_write(copy.ptr, copy.usable, copy.tag);
	memcpy(copy.ptr, item->ptr, kept);
	item_free(actor, item);
	*item = copy;
	atomic_long_inc(&events[MOVED]);
}

/* Objects that actors hold stay where they are, so some picked runs never empty. */
static void compact(struct pool_reclaimer *self, gfp_t gfp)
{
	struct callback *callback = container_of(self, struct callback, reclaimer);
	struct actor *actor = callback->actor;
	struct item **item = &actor->items[0];
	bool works = begin_call(callback, gfp);
	unsigned int mailbox;

	require(gfpflags_allow_blocking(gfp), "%s() gets %pGg", __func__, &gfp);
	for (mailbox = 0; works && mailbox < NR_MAILBOXES; mailbox++) {
		item_exchange_at(mailbox, item);
		if (!(*item)->ptr || (*item)->stage != callback->stage ||
		    !pool_should_move((*item)->ptr))
			continue;
		if (one_in(actor, 4)) {
			evict_item(actor, *item);
			atomic_long_inc(&events[DROPPED]);
		} else {
			move_item(actor, *item, gfp);
		}
	}
	end_call(callback, works);
}

bool callbacks_covered(bool complain)
{
	unsigned int i;

	/* Under a sanitizer, a run makes too few objects to be sure of each. KUnit tries them. */
	for (i = 0; i < NR_EVENTS && !SANITIZED; i++) {
		if (atomic_long_read(&events[i]))
			continue;
		if (complain)
			check_fail("no callback did '%s'", event_names[i]);
		return false;
	}
	return true;
}

void callbacks_print(void)
{
	unsigned int i;

	for (i = 0; i < NR_EVENTS; i++)
		note("%-15s %10ld", event_names[i], atomic_long_read(&events[i]));
}

int callbacks_create(struct stage *stage)
{
	static const struct pool_reclaimer kinds[NR_CALLBACKS] = {
		{ .reclaim = reclaim, .flags = POOL_RECLAIM_LIMIT_ONLY, .compact = compact },
		{ .reclaim = reclaim, .compact = compact },
		{ .reclaim = reclaim, .flags = POOL_RECLAIM_ATOMIC },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(stage->callbacks); i++) {
		struct callback *callback = &stage->callbacks[i];

		callback->reclaimer = kinds[i];
		callback->stage = stage;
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
	err = pool_register_reclaim(callback->stage->pool, &callback->reclaimer);
	if (err != expected)
		check_fail("registering a callback gave %d, not %d", err, expected);
}

void callback_unregister(struct callback *callback)
{
	if (callback->registered)
		pool_unregister_reclaim(callback->stage->pool, &callback->reclaimer);
	WRITE_ONCE(callback->registered, false);
}
