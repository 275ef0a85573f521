// SPDX-License-Identifier: GPL-2.0
/* Verbs that act on a whole pool, or on the pile of objects that it has for a client. */
#include "driver.h"

#include <linux/delay.h>
#include <linux/moduleparam.h>

#include "../compat.h"
#include "../shrink.h"

static unsigned int callbacks_running;
module_param(callbacks_running, uint, 0444);
MODULE_PARM_DESC(callbacks_running, "1 while the slow callback runs");

static struct subject subjects[1024];

/* The pile */

/* Stops at the first NULL. */
static long subject_grow(struct subject *subject, long size, long count)
{
	size_t added;

	if ((size_t)size < sizeof(void *))
		return -EINVAL;
	WRITE_ONCE(subject->filler, current);
	added = pile_fill(&subject->pile, subject->pool, size, count, GFP_QUIET);
	WRITE_ONCE(subject->filler, NULL);
	return added < (size_t)count ? -ENOMEM : 0;
}

static long subject_grow_to_limit(struct subject *subject, long size, long b)
{
	long err = subject_grow(subject, size, LONG_MAX);

	return err == -ENOMEM ? 0 : err;
}

static long subject_free_newest(struct subject *subject, long count, long b)
{
	return pile_shrink(&subject->pile, count);
}

static long subject_free_all(struct subject *subject, long a, long b)
{
	return pile_empty(&subject->pile);
}

static long subject_thin(struct subject *subject, long survivors, long b)
{
	pile_thin(&subject->pile, survivors);
	return 0;
}

static long subject_count_on_node(struct subject *subject, long node, long b)
{
	return count_on_node(&subject->pile, node);
}

/* In each wave the pile grows by a fifth, and then as many die at random. */
static long subject_churn(struct subject *subject, long size, long waves)
{
	size_t population = subject->pile.count;
	long err = 0;

	while (!err && waves-- > 0) {
		err = subject_grow(subject, size, population / 5);
		pile_thin(&subject->pile, population);
	}
	return err;
}

/* Callbacks, one at most. Unregistering is left to pool_destroy(). */

static long add_callback(struct subject *subject,
			 size_t (*reclaim)(struct pool_reclaimer *self, size_t bytes, gfp_t gfp))
{
	if (subject->reclaimer.reclaim)
		return -EBUSY;
	subject->reclaimer.reclaim = reclaim;
	if (!require(!pool_register_reclaim(subject->pool, &subject->reclaimer), "registering"))
		return -EINVAL;
	return 0;
}

static size_t evict_pile(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	struct subject *subject = container_of(self, struct subject, reclaimer);
	bool has_lock = READ_ONCE(subject->filler) == current;
	size_t freed = 0;

	if (!has_lock && !mutex_trylock(&subject->lock))
		return 0;
	while (subject->pile.count) {
		freed += pool_usable_size(subject->pile.top);
		pile_free(&subject->pile, 1);
	}
	if (!has_lock)
		mutex_unlock(&subject->lock);
	return freed;
}

/* From now on the whole pile goes when memory is short. */
static long subject_evict_pile_on_demand(struct subject *subject, long a, long b)
{
	return add_callback(subject, evict_pile);
}

static size_t reclaim_slowly(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	WRITE_ONCE(callbacks_running, 1);
	msleep(200);
	pool_free(pool_alloc(container_of(self, struct subject, reclaimer)->pool, 64, gfp));
	WRITE_ONCE(callbacks_running, 0);
	return 0;
}

static long subject_add_slow_callback(struct subject *subject, long a, long b)
{
	return add_callback(subject, reclaim_slowly);
}

/* The whole pool */

/* Leaves something idle in every layer, in many classes, by every way of freeing. */
static long subject_use_widely(struct subject *subject, long a, long b)
{
	struct pool *pool = subject->pool;
	struct pile brief = {};
	size_t bytes;
	int pass;

	for (bytes = 8; bytes <= SZ_64K; bytes += max_t(size_t, 8, bytes / 8)) {
		/* The second pass finds the cache too small, and may grow it. */
		for (pass = 0; pass < 2; pass++) {
			pile_fill(&brief, pool, bytes, min_t(size_t, SZ_128K / bytes, 2000),
				  GFP_KERNEL);
			pile_empty(&brief);
		}
		pool_free_nolock(pool_alloc(pool, bytes, GFP_KERNEL));
		pool_free_nolock(pool_alloc_nolock(pool, bytes));
	}
	for (pass = 0; pass < 1000; pass++) {
		struct { struct rcu_head rcu; } *object = pool_alloc(pool, SZ_1K, GFP_KERNEL);

		pool_free_rcu(object, rcu);
	}
	return 0;
}

static long subject_stats(struct subject *subject, long size, long b)
{
	size_t in_use = stats_of(subject->pool).in_use, count = subject->pile.count;

	if (in_use < count * size)
		check_fail("%zu objects of %ld bytes count as %zu", count, size, in_use);
	return 0;
}

static long subject_trim(struct subject *subject, long a, long b)
{
	return pool_trim(subject->pool);
}

/* Reclaim learns of a shrinker's work through the task's reclaim_state. */
static long subject_shrink_with_credit(struct subject *subject, long a, long b)
{
	size_t credited, released = stats_of(subject->pool).held;
	struct reclaim_state state = {};
	int err;

	current->reclaim_state = &state;
	err = run_shrinkers();
	current->reclaim_state = NULL;
	released -= stats_of(subject->pool).held;
	credited = reclaim_state_pages(&state) << PAGE_SHIFT;
	check(!err && released >= SZ_8M && credited >= released - released / 8 &&
	      credited <= released + released / 8,
	      "the shrinker released %zu KiB and credited %zu", released / SZ_1K, credited / SZ_1K);
	return 0;
}

static long subject_reset(struct subject *subject, long a, long b)
{
	pool_reset(subject->pool);
	subject->pile = (struct pile){};
	return 0;
}

/* Objects in slots stay live, and so are a leak. */
static long subject_destroy(struct subject *subject, long a, long b)
{
	pile_empty(&subject->pile);
	mempool_destroy(subject->reserve);
	pool_destroy(subject->pool);
	if (READ_ONCE(callbacks_running))
		check_fail("a callback outlived its pool");
	subject->pool = NULL;
	subject->cache = NULL;
	subject->reserve = NULL;
	subject->reclaimer = (struct pool_reclaimer){};
	return 0;
}

const struct verb subject_verbs[] = {
	SUBJECT_VERB(grow), SUBJECT_VERB(grow_to_limit), SUBJECT_VERB(free_newest),
	SUBJECT_VERB(free_all), SUBJECT_VERB(thin), SUBJECT_VERB(churn),
	SUBJECT_VERB(count_on_node),
	SUBJECT_VERB(evict_pile_on_demand), SUBJECT_VERB(add_slow_callback),
	SUBJECT_VERB(use_widely), SUBJECT_VERB(stats), SUBJECT_VERB(trim),
	SUBJECT_VERB(shrink_with_credit), SUBJECT_VERB(reset), SUBJECT_VERB(destroy),
	{}
};

struct subject *subject_find(unsigned long number)
{
	return number < ARRAY_SIZE(subjects) ? &subjects[number] : NULL;
}

long subject_create(struct subject *subject, const char *name, long limit, long flags)
{
	long err = -EBUSY;

	mutex_lock(&subject->lock);
	if (!subject->pool) {
		subject->pool = create_pool(name, limit, flags);
		err = subject->pool ? 0 : -EINVAL;
	}
	mutex_unlock(&subject->lock);
	return err;
}

long subject_run(struct subject *subject, const struct verb *verb, long a, long b)
{
	long value;

	mutex_lock(&subject->lock);
	value = subject->pool ? verb->on_subject(subject, a, b) : -ENOENT;
	mutex_unlock(&subject->lock);
	return value;
}

void subjects_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(subjects); i++)
		mutex_init(&subjects[i].lock);
}

void subjects_exit(void)
{
	static const struct verb destroy = SUBJECT_VERB(destroy);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(subjects); i++)
		subject_run(&subjects[i], &destroy, 0, 0);
}
