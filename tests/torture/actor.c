// SPDX-License-Identifier: GPL-2.0
/* Actors, and the gates with which the director stops them. */
#include "torture.h"

#include <linux/delay.h>
#include <linux/slab.h>

/* A gate is taken by one atomic operation and never waited for, so it works in an NMI. */
#define GATE_BUSY	BIT(0)
#define GATE_HELD	BIT(1)

LIST_HEAD(actors);

const char *const role_names[NR_ROLES] = {
	[ROLE_TASK] = "task",
	[ROLE_PREEMPTER] = "preempter",
	[ROLE_SOFTIRQ] = "softirq",
	[ROLE_HARDIRQ] = "hardirq",
	[ROLE_NMI] = "nmi",
	[ROLE_CALLBACK] = "callback",
};

/* The new actor is held, and can own @capacity objects. */
struct actor *actor_create(enum role role, const char *name, unsigned int capacity)
{
	static u64 serial;
	struct actor *actor = kzalloc(sizeof(*actor), GFP_KERNEL);

	if (!actor)
		return NULL;
	list_add_tail(&actor->node, &actors);
	actor->role = role;
	actor->name = name;
	atomic_set(&actor->gate, GATE_HELD);
	prandom_seed_state(&actor->random, (torture_seed * 1024 + ++serial) * GOLDEN_RATIO_64);
	prandom_bytes_state(&actor->random, &actor->last_tag, sizeof(actor->last_tag));

	actor->items = kcalloc(capacity, sizeof(*actor->items), GFP_KERNEL);
	if (!actor->items)
		return NULL;
	for (; actor->capacity < capacity; actor->capacity++) {
		actor->items[actor->capacity] = item_create();
		if (!actor->items[actor->capacity])
			return NULL;
	}
	return actor;
}

void actors_destroy(void)
{
	struct actor *actor, *next;

	list_for_each_entry_safe(actor, next, &actors, node) {
		list_del(&actor->node);
		kfree(actor->items);
		kfree(actor);
	}
}

bool actor_enter(struct actor *actor)
{
	return !checks_failed() && !atomic_cmpxchg_acquire(&actor->gate, 0, GATE_BUSY);
}

void actor_leave(struct actor *actor)
{
	atomic_fetch_andnot_release(GATE_BUSY, &actor->gate);
}

/* Returns once no actor in @roles is at work. Their state is then the caller's. */
void actors_hold(unsigned long roles)
{
	struct actor *actor;

	for_each_actor(actor) {
		if (roles & BIT(actor->role))
			atomic_or(GATE_HELD, &actor->gate);
	}
	for_each_actor(actor) {
		if (!(roles & BIT(actor->role)))
			continue;
		while (atomic_read_acquire(&actor->gate) & GATE_BUSY)
			usleep_range(500, 1000);
	}
}

/* The director may have emptied any item. */
static void move_objects_to_front(struct actor *actor)
{
	unsigned int i;

	actor->count = 0;
	for (i = 0; i < actor->capacity; i++) {
		if (actor->items[i]->ptr) {
			swap(actor->items[i], actor->items[actor->count]);
			actor->count++;
		}
	}
}

void actors_release(unsigned long roles)
{
	struct actor *actor;

	for_each_actor(actor) {
		if ((roles & BIT(actor->role)) && (atomic_read(&actor->gate) & GATE_HELD)) {
			move_objects_to_front(actor);
			atomic_fetch_andnot_release(GATE_HELD, &actor->gate);
		}
	}
}
