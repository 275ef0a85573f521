/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The torture test. Actors in every context use a few shared pools (stages), while
 * disturbers trim, shrink and unplug CPUs under them. Each actor books what it did in a
 * ledger of its own. Between rounds the director stops them all, compares the ledgers
 * with the pools' statistics, and resets or destroys some of the pools and their caches.
 *
 * Actors share nothing but xchg(), so the test adds no lock that could hide a race.
 */
#ifndef POOL_TORTURE_H
#define POOL_TORTURE_H

#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/mempool.h>
#include <linux/prandom.h>
#include <linux/sizes.h>
#include <pool_alloc.h>

#include "../check.h"

enum role {
	/* These allocate and free. */
	ROLE_TASK,
	ROLE_PREEMPTER,
	ROLE_SOFTIRQ,
	ROLE_HARDIRQ,
	ROLE_NMI,
	ROLE_CALLBACK,
	/* A disturber that calls into the pools, and one that acts on the whole system. */
	ROLE_MEDDLER,
	ROLE_SYSTEM,
	ROLE_DIRECTOR,
	NR_ROLES
};

#define ALL_ROLES	GENMASK(NR_ROLES - 1, 0)
#define NR_STAGES	9
#define NR_CALLBACKS	3
#define NR_CACHES	3
#define NR_MAILBOXES	512
#define MAX_OPERATIONS	32
#define RESERVE_SIZE	96

/* A named cache, and what it promises of each object. */
struct named {
	struct pool_cache *cache;
	size_t size, align, usable;
};

/* An object and what it must contain. An item with no object is empty. */
struct item {
	void *ptr;
	struct stage *stage;
	struct named *named;	/* NULL if it is of a size class, or has outlived its cache */
	unsigned long tag;
	size_t size, usable;
};

struct ledger {
	long in_use;
	u64 allocs, failures;
};

struct actor {
	struct list_head node;
	const char *name;
	enum role role;
	atomic_t gate;
	struct rnd_state random;
	unsigned long last_tag;

	/* What the context of the current step allows. */
	gfp_t gfp;
	bool nolock_only;
	unsigned int burst;

	/* The first @count items hold objects. The tide turns when none or all do. */
	struct item **items;
	unsigned int count, capacity;
	bool ebbing;

	/* One for each stage, and one for the survivors of destroyed pools. */
	struct ledger ledgers[NR_STAGES + 1];
	u64 steps, done[MAX_OPERATIONS];
};

struct callback {
	struct pool_reclaimer reclaimer;
	struct stage *stage;
	struct actor *actor;
	struct task_struct *running_in;
	bool registered;
};

/* A series of pools of one kind. Actors find it changed only after a quiet point. */
struct stage {
	const char *name;
	struct pool_config config;
	size_t ceiling;		/* what held may never pass; 0: anything goes */
	bool is_default;
	bool is_managed;	/* made by devm_pool_create() */
	bool overdraws;		/* sees __GFP_NOFAIL at its limit */
	bool is_steered;	/* pool_set_limits() moves its limits */

	struct pool *pool;
	struct named caches[NR_CACHES];
	struct device *device;
	mempool_t *reserve;
	struct ledger total;
	atomic_long_t reclaim_calls;
	struct callback callbacks[NR_CALLBACKS];
};

/* main.c */
extern unsigned long long torture_seed;
extern unsigned int torture_gap_us, torture_nap_ms;
extern bool torture_rcu_round;

#define SANITIZED	(IS_ENABLED(CONFIG_KASAN) || IS_ENABLED(CONFIG_KMSAN))

/* actor.c */
extern struct list_head actors;
extern const char *const role_names[NR_ROLES];

#define for_each_actor(actor) list_for_each_entry(actor, &actors, node)

struct actor *actor_create(enum role role, const char *name, unsigned int capacity);
void actors_destroy(void);
bool actor_enter(struct actor *actor);
void actor_leave(struct actor *actor);
void actors_hold(unsigned long roles);
void actors_release(unsigned long roles);

static inline bool role_is_nolock_only(enum role role)
{
	return role == ROLE_NMI || (role == ROLE_HARDIRQ && IS_ENABLED(CONFIG_PREEMPT_RT));
}

static inline u32 random_below(struct actor *actor, u32 bound)
{
	return reciprocal_scale(prandom_u32_state(&actor->random), bound);
}

static inline bool one_in(struct actor *actor, u32 n)
{
	return !random_below(actor, n);
}

/* A value whose every byte differs from one call to the next, and between actors. */
static inline unsigned long next_tag(struct actor *actor)
{
	actor->last_tag += (unsigned long)GOLDEN_RATIO_64;
	return actor->last_tag;
}

/* item.c */
int items_create(void);
void items_destroy(void);
struct item *item_create(void);
void pattern_write(void *ptr, size_t size, unsigned long tag);
bool pattern_check(const void *ptr, size_t size, unsigned long tag, const char *what);
bool book_alloc(struct actor *actor, struct item *item, struct stage *stage, void *ptr,
		size_t size, gfp_t gfp);
bool book_cache_alloc(struct actor *actor, struct item *item, struct stage *stage,
		      struct named *named, void *ptr, gfp_t gfp);
void book_free(struct actor *actor, struct item *item);
void item_fill(struct actor *actor, struct item *item);
bool item_check(const struct item *item);
void *item_release(struct actor *actor, struct item *item);
void item_free(struct actor *actor, struct item *item);
void item_exchange(struct actor *actor, struct item **item);
void item_exchange_at(unsigned int mailbox, struct item **item);
void items_check_all(void);
void items_visit(struct actor *director, struct stage *stage,
		 void (*visit)(struct actor *director, struct item *item));

/* operations.c */
void operations_refocus(struct actor *actor);
void operations_step(struct actor *actor);
void operations_defer_frees(struct actor *director, struct stage *stage);
void operations_unpublish(struct actor *director);
bool operations_covered(unsigned long roles, bool complain);
void operations_print(void);

/* stage.c */
extern struct stage stages[NR_STAGES + 1];

static inline struct ledger *ledger_of(struct actor *actor, const struct stage *stage)
{
	return &actor->ledgers[stage - stages];
}

int stages_open(struct actor *director);
void stages_audit(struct actor *director);
void stages_renew(struct actor *director, unsigned int round);
void stages_close(struct actor *director);
void stage_get_stats(struct stage *stage, struct pool_stats *stats);
bool stages_covered(bool complain);
void stages_print(void);

/* caches.c */
bool cache_open(struct actor *actor, struct stage *stage, struct named *named);
bool cache_flicker(struct actor *actor);
void cache_retire(struct actor *director, struct stage *stage);
void cache_destroy_retired(struct actor *director);
bool caches_covered(bool complain);
void caches_print(void);

/* reclaim.c */
int callbacks_create(struct stage *stage);
void callback_register(struct callback *callback);
void callback_unregister(struct callback *callback);
bool callbacks_covered(bool complain);
void callbacks_print(void);

/* contexts.c */
int contexts_start(void);
void contexts_stop(void);
unsigned long contexts_roles(void);
void contexts_migrate_one(struct actor *actor);

/* disturbers.c */
int disturbers_start(void);
void disturbers_stop(void);

#endif /* POOL_TORTURE_H */
