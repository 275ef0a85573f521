/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's side of the guest tests. Each write to /proc/pool_driver is a command, and runs
 * in the writer's task. It fails when the call behind it does, or once any check has.
 *
 *	[@N] create NAME [LIMIT [FLAGS]]	makes the pool of subject N, by default 0
 *	[@N] cache NAME SIZE [ALIGN]		makes a named cache there, for the cache_* verbs
 *	[@N] VERB [A [B]]			acts on that pool: subject.c, named.c
 *	[@N] VERB [SLOTS [A [B]]]		on each pointer of a list like "0-99,120": slots.c
 *	SCENARIO [A]				a test with pools of its own: the other files
 */
#ifndef POOL_DRIVER_H
#define POOL_DRIVER_H

#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <pool_alloc.h>

#include "../../kunit/helpers.h"
#include "../check.h"

#define GFP_QUIET (GFP_KERNEL | __GFP_NOWARN)

/* A pool that a script steers. */
struct subject {
	struct pool *pool;
	struct pool_cache *cache;	/* the newest */
	mempool_t *reserve;
	struct pool_reclaimer reclaimer;

	struct mutex lock;		/* held by a verb of subject.c; protects the pile */
	struct task_struct *filler;	/* holds the lock, and is allocating */
	struct pile pile;
};

/* One function is set. The first two return an error, or a number to add to the result. */
struct verb {
	const char *name;
	long (*on_subject)(struct subject *subject, long a, long b);
	long (*on_slot)(void **slot, long a, long b);
	void (*scenario)(unsigned long a);
};

#define SUBJECT_VERB(verb)	{ #verb, .on_subject = subject_##verb }
#define SLOT_VERB(verb)		{ #verb, .on_slot = slot_##verb }
#define SCENARIO(function)	{ #function, .scenario = function }

/* Each ends with an empty entry. */
extern const struct verb subject_verbs[], slot_verbs[], cache_verbs[], callback_verbs[],
	fault_verbs[], fortify_verbs[], latency_verbs[], lifetime_verbs[], limit_verbs[],
	nolock_verbs[], numa_verbs[], page_verbs[], pipeline_verbs[], tenant_verbs[],
	trickle_verbs[], headroom_verbs[], survival_verbs[], named_verbs[];

/* main.c */
void move_to(unsigned int cpu);
struct pool *create_pool(const char *name, size_t limit, unsigned int flags);
struct pool_cache *create_cache(struct pool *pool, size_t size);

/* subject.c */
void subjects_init(void);
struct subject *subject_find(unsigned long number);
long subject_create(struct subject *subject, const char *name, long limit, long flags);
long subject_run(struct subject *subject, const struct verb *verb, long a, long b);

/* named.c */
long subject_add_cache(struct subject *subject, const char *name, long size, long align);

/* slots.c */
long slots_run(struct subject *subject, const struct verb *verb, const char *list, long a, long b);

/* What must not outlive the module. */
void cache_exit(void);
void latency_exit(void);
void slots_exit(void);
void subjects_exit(void);
void survival_exit(void);
void tenants_exit(void);
void trickle_exit(void);

/* pile.c */
size_t pile_fill_from(struct pile *pile, struct pool_cache *cache, size_t most, gfp_t gfp);
size_t pile_shrink(struct pile *pile, size_t most);
void pile_thin(struct pile *pile, size_t survivors);
unsigned long count_on_node(const struct pile *pile, int node);

static inline size_t pile_fill_to_limit(struct pile *pile, struct pool *pool, size_t size)
{
	return pile_fill(pile, pool, size, SIZE_MAX, GFP_QUIET);
}

static inline size_t pile_empty(struct pile *pile)
{
	return pile_shrink(pile, SIZE_MAX);
}

#endif /* POOL_DRIVER_H */
