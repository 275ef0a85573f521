// SPDX-License-Identifier: GPL-2.0
/* A plain client for scripts to steer: one pool, named "subject", and one herd in it. */
#include "scenarios.h"

#include <linux/delay.h>
#include <linux/moduleparam.h>

#include "../compat.h"
#include "../shrink.h"

static unsigned int size = 64;
module_param(size, uint, 0644);
MODULE_PARM_DESC(size, "Bytes in each object that the fill step allocates");

static unsigned int callbacks_running;
module_param(callbacks_running, uint, 0444);
MODULE_PARM_DESC(callbacks_running, "1 while the slow callback runs");

static struct pool *subject;
static struct herd herd;

static void create(unsigned long limit)
{
	subject = create_pool("subject", limit);
}

static void fill(unsigned long n)
{
	if (herd_grow(&herd, subject, size, n, GFP_KERNEL) < n)
		check(false, "allocating %lu objects of %u bytes", n, size);
}

static void fill_to_limit(unsigned long unused)
{
	herd_fill_to_limit(&herd, subject, size);
}

static void free_newest(unsigned long n)
{
	herd_shrink(&herd, n);
}

static void free_all(unsigned long unused)
{
	herd_free(&herd);
}

static void thin(unsigned long survivors)
{
	herd_thin(&herd, survivors);
}

/* In each wave the herd grows by a fifth, and then as many die at random. */
static void churn(unsigned long waves)
{
	unsigned long population = herd.count;

	while (waves--) {
		fill(population / 5);
		thin(population);
	}
}

/* Leaves something idle in every tier, in many classes, by every way of freeing. */
static void use_widely(unsigned long unused)
{
	struct herd brief = {};
	size_t bytes;
	int pass;

	for (bytes = 8; bytes <= SZ_64K; bytes += max_t(size_t, 8, bytes / 8)) {
		/* The second pass finds the cache too small, and may grow it. */
		for (pass = 0; pass < 2; pass++) {
			herd_grow(&brief, subject, bytes, min_t(size_t, SZ_128K / bytes, 2000),
				  GFP_KERNEL);
			herd_free(&brief);
		}
		pool_free_nolock(pool_alloc(subject, bytes, GFP_KERNEL));
		pool_free_nolock(pool_alloc_nolock(subject, bytes));
	}
	for (pass = 0; pass < 1000; pass++) {
		struct { struct rcu_head rcu; } *object = pool_alloc(subject, SZ_1K, GFP_KERNEL);

		pool_free_rcu(object, rcu);
	}
}

static void stats(unsigned long unused)
{
	size_t in_use = stats_of(subject).in_use;

	if (in_use < herd.count * size)
		check(false, "%lu objects of %u bytes count as %zu", herd.count, size, in_use);
}

static void trim(unsigned long unused)
{
	pool_trim(subject);
}

/* Reclaim learns of a shrinker's work through the task's reclaim_state. */
static void shrink_with_credit(unsigned long unused)
{
	size_t credited, released = stats_of(subject).held;
	struct reclaim_state state = {};
	int err;

	current->reclaim_state = &state;
	err = run_shrinkers();
	current->reclaim_state = NULL;
	released -= stats_of(subject).held;
	credited = reclaim_state_pages(&state) << PAGE_SHIFT;
	check(!err && released >= SZ_8M && credited >= released - released / 8 &&
	      credited <= released + released / 8,
	      "the shrinker released %zu KiB and credited %zu", released / SZ_1K, credited / SZ_1K);
}

static void reset(unsigned long unused)
{
	pool_reset(subject);
	herd = (struct herd){};
}

static size_t reclaim_slowly(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	WRITE_ONCE(callbacks_running, 1);
	msleep(200);
	pool_free(pool_alloc(subject, size, gfp));
	WRITE_ONCE(callbacks_running, 0);
	return 0;
}

/* It is never unregistered: that is left to pool_destroy(). */
static void add_slow_callback(unsigned long unused)
{
	static struct pool_reclaimer reclaimer = { .reclaim = reclaim_slowly };

	if (pool_register_reclaim(subject, &reclaimer))
		check(false, "registering a callback");
}

void client_exit(void)
{
	herd_free(&herd);
	pool_destroy(subject);
	subject = NULL;
	WARN(READ_ONCE(callbacks_running), "a callback outlived its pool");
}

static void destroy(unsigned long unused)
{
	client_exit();
}

const struct step client_steps[] = {
	STEP(create), STEP(fill), STEP(fill_to_limit), STEP(free_newest), STEP(free_all),
	STEP(thin), STEP(churn), STEP(use_widely), STEP(stats), STEP(trim),
	STEP(shrink_with_credit), STEP(reset), STEP(add_slow_callback), STEP(destroy),
	{}
};
