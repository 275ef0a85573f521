// SPDX-License-Identifier: GPL-2.0
/* Awkward reclaim callbacks: at a pool's limit, under the shrinker, and with RAM used up. */
#include "driver.h"

#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/oom.h>
#include <linux/sched/mm.h>

#include "../shrink.h"

#define OBJECT_SIZE	64
#define REQUEST_SIZE	2048	/* another class, so that whole pages have to empty */
#define MAX_IDLE_CALLS	16

struct client {
	struct pool_reclaimer reclaimer;
	const struct habit *habit;
	struct pool *pool;
	struct mutex pile_lock;	/* never held around an allocation */
	struct pile pile;

	/* Calls in other tasks, such as kswapd, are not counted. */
	struct task_struct *task;
	unsigned int calls, depth;
	unsigned int most_calls;	/* for one allocation */
};

struct habit {
	const char *name;
	size_t (*reclaim)(struct client *client, size_t bytes, gfp_t gfp);
	void *(*alloc)(struct pool *pool, gfp_t gfp);
	bool helps;
};

/* The first is held around allocations and only tried in reclaim; the second as in a filesystem. */
static DEFINE_MUTEX(client_lock);
static DEFINE_MUTEX(fs_lock);

static size_t free_some(struct client *client, size_t bytes, gfp_t gfp)
{
	unsigned long freed;

	mutex_lock(&client->pile_lock);
	freed = pile_shrink(&client->pile, DIV_ROUND_UP(bytes, OBJECT_SIZE));
	mutex_unlock(&client->pile_lock);
	return freed * OBJECT_SIZE;
}

static size_t free_one(struct client *client, size_t bytes, gfp_t gfp)
{
	return free_some(client, 1, gfp);
}

static size_t free_but_deny_it(struct client *client, size_t bytes, gfp_t gfp)
{
	free_some(client, bytes, gfp);
	return 0;
}

static size_t free_nothing(struct client *client, size_t bytes, gfp_t gfp)
{
	return 0;
}

static size_t lie(struct client *client, size_t bytes, gfp_t gfp)
{
	return client->calls % 2 ? bytes : SIZE_MAX - 2;
}

static size_t allocate(struct client *client, size_t bytes, gfp_t gfp)
{
	pool_free(pool_alloc(client->pool, REQUEST_SIZE, gfp | __GFP_NOWARN));
	return bytes;
}

/* Really frees an object, and takes it straight back. */
static size_t tread_water(struct client *client, size_t bytes, gfp_t gfp)
{
	size_t freed = free_one(client, bytes, gfp);
	void *object = freed ? pool_alloc(client->pool, OBJECT_SIZE, gfp | __GFP_NOWARN) : NULL;

	if (object) {
		mutex_lock(&client->pile_lock);
		pile_push(&client->pile, object);
		mutex_unlock(&client->pile_lock);
	}
	return freed;
}

static size_t try_client_lock(struct client *client, size_t bytes, gfp_t gfp)
{
	if (!mutex_trylock(&client_lock))
		return 0;
	bytes = free_some(client, bytes, gfp);
	mutex_unlock(&client_lock);
	return bytes;
}

static size_t take_fs_lock(struct client *client, size_t bytes, gfp_t gfp)
{
	if (!(gfp & __GFP_FS) ||
	    !require(current != client->task || !(current->flags & PF_MEMALLOC_NOFS),
		     "a callback gets no __GFP_FS in a NOFS scope"))
		return 0;
	mutex_lock(&fs_lock);
	bytes = free_some(client, bytes, gfp);
	mutex_unlock(&fs_lock);
	return bytes;
}

static void *alloc_plainly(struct pool *pool, gfp_t gfp)
{
	return pool_alloc(pool, REQUEST_SIZE, gfp);
}

static void *alloc_under(struct mutex *lock, struct pool *pool, gfp_t gfp)
{
	void *object;

	mutex_lock(lock);
	object = alloc_plainly(pool, gfp);
	mutex_unlock(lock);
	return object;
}

static void *alloc_under_client_lock(struct pool *pool, gfp_t gfp)
{
	return alloc_under(&client_lock, pool, gfp);
}

static void *alloc_nofs(struct pool *pool, gfp_t gfp)
{
	return alloc_under(&fs_lock, pool, gfp & ~__GFP_FS);
}

static void *alloc_in_nofs_scope(struct pool *pool, gfp_t gfp)
{
	unsigned int scope = memalloc_nofs_save();
	void *object = alloc_under(&fs_lock, pool, gfp);

	memalloc_nofs_restore(scope);
	return object;
}

static const struct habit habits[] = {
	{ "frees nothing", free_nothing, alloc_plainly, false },
	{ "lies", lie, alloc_plainly, false },
	{ "allocates", allocate, alloc_plainly, false },
	{ "takes back what it frees", tread_water, alloc_plainly, false },
	{ "frees one object a call", free_one, alloc_plainly, true },
	{ "frees, but returns 0", free_but_deny_it, alloc_plainly, true },
	{ "tries a free lock", try_client_lock, alloc_plainly, true },
	{ "tries the caller's lock", try_client_lock, alloc_under_client_lock, false },
	{ "takes a filesystem's lock", take_fs_lock, alloc_plainly, true },
	{ "runs under GFP_NOFS", take_fs_lock, alloc_nofs, false },
	{ "runs in a NOFS scope", take_fs_lock, alloc_in_nofs_scope, false },
};

static size_t reclaim(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	struct client *client = container_of(self, struct client, reclaimer);

	might_sleep();
	if (current != client->task)
		return client->habit->reclaim(client, bytes, gfp);
	if (!require(!client->depth, "a callback that %s is not re-entered", client->habit->name))
		return 0;
	client->calls++;
	client->depth++;
	bytes = client->habit->reclaim(client, bytes, gfp);
	client->depth--;
	return bytes;
}

/* Starts @client with 1 MiB of objects, or as many as @limit allows. */
static bool client_start(struct client *client, const struct habit *habit, size_t limit)
{
	*client = (struct client){ .reclaimer.reclaim = reclaim, .habit = habit, .task = current };
	mutex_init(&client->pile_lock);
	client->pool = create_pool("awkward", limit, 0);
	if (!client->pool)
		return false;
	pile_fill(&client->pile, client->pool, OBJECT_SIZE, SZ_1M / OBJECT_SIZE + 1, GFP_QUIET);
	return require(!pool_register_reclaim(client->pool, &client->reclaimer), "registering");
}

static void client_stop(struct client *client)
{
	pool_unregister_reclaim(client->pool, &client->reclaimer);
	pile_empty(&client->pile);
	pool_destroy(client->pool);
}

/* Allocates until the pool refuses or has made @calls calls. Returns the last result. */
static void *alloc_until(struct client *client, unsigned int calls, struct pile *extra, gfp_t gfp)
{
	unsigned int before;
	void **object;

	do {
		before = client->calls;
		object = client->habit->alloc(client->pool, gfp);
		client->most_calls = max(client->most_calls, client->calls - before);
		if (object)
			pile_push(extra, object);
		cond_resched();
	} while (object && client->calls < calls);
	return object;
}

static void callbacks_at_limit(unsigned long unused)
{
	const struct habit *habit;
	struct client client;
	struct pile extra = {};
	unsigned int calls;
	bool served;

	for (habit = habits; habit < habits + ARRAY_SIZE(habits); habit++) {
		if (!client_start(&client, habit, SZ_1M))
			return;
		served = alloc_until(&client, 1, &extra, GFP_QUIET);
		calls = client.calls;
		check(calls && served == habit->helps && (served || calls <= MAX_IDLE_CALLS),
		      "at the limit, a callback that %s: %s after %u calls",
		      habit->name, served ? "an object" : "NULL", calls);

		/* This also tells lockdep which locks reclaim takes. */
		if (run_shrinkers() || client.calls == calls)
			check_fail("the shrinker reaches a callback that %s", habit->name);
		pile_empty(&extra);
		client_stop(&client);
	}
}

/* Pages that keep RAM nearly full. Should a bystander run out, it gets some of them. */
static LIST_HEAD(ballast);
static DEFINE_SPINLOCK(ballast_lock);

static unsigned long drop_ballast(unsigned long pages)
{
	unsigned long dropped;
	struct page *page;

	for (dropped = 0; dropped < pages; dropped++) {
		spin_lock(&ballast_lock);
		page = list_first_entry_or_null(&ballast, struct page, lru);
		if (page)
			list_del(&page->lru);
		spin_unlock(&ballast_lock);
		if (!page)
			break;
		__free_page(page);
	}
	return dropped;
}

static void take_ballast(void)
{
	struct page *page;

	while ((page = alloc_page(GFP_QUIET | __GFP_NORETRY))) {
		spin_lock(&ballast_lock);
		list_add(&page->lru, &ballast);
		spin_unlock(&ballast_lock);
		cond_resched();
	}
	drop_ballast(SZ_4M >> PAGE_SHIFT);
}

static int spare_bystander(struct notifier_block *self, unsigned long unused, void *freed)
{
	*(unsigned long *)freed += drop_ballast(SZ_256K >> PAGE_SHIFT);
	return NOTIFY_OK;
}

static void callbacks_without_memory(unsigned long unused)
{
	struct notifier_block notifier = { .notifier_call = spare_bystander };
	const struct habit *habit;
	struct client client;
	struct pile extra = {};
	unsigned long before;

	register_oom_notifier(&notifier);
	take_ballast();
	for (habit = habits; habit < habits + ARRAY_SIZE(habits); habit++) {
		if (!client_start(&client, habit, 0))
			break;
		before = client.pile.count;
		alloc_until(&client, UINT_MAX, &extra, GFP_QUIET | __GFP_RETRY_MAYFAIL);
		pile_empty(&extra);
		check(client.calls && (habit->helps ? client.pile.count < before / 2 :
						      client.most_calls <= MAX_IDLE_CALLS),
		      "out of RAM, a callback that %s: up to %u calls, %zu of %lu objects left",
		      habit->name, client.most_calls, client.pile.count, before);
		client_stop(&client);
	}
	drop_ballast(ULONG_MAX);
	unregister_oom_notifier(&notifier);
}

/* A caller that cannot sleep fails, but its failure starts the callback in the background. */
static void callbacks_in_background(unsigned long unused)
{
	static const struct habit habit = { "sleeps", free_some, alloc_plainly, true };
	unsigned long deadline = jiffies + 20 * HZ;
	struct client client;
	struct pile extra = {};

	if (!client_start(&client, &habit, SZ_1M))
		return;
	pile_fill(&extra, client.pool, OBJECT_SIZE, SZ_1M, GFP_NOWAIT | __GFP_NOWARN);
	while (!stats_of(client.pool).reclaim_calls && time_before(jiffies, deadline))
		msleep(20);
	check(!client.calls && stats_of(client.pool).reclaim_calls,
	      "a failure that cannot sleep runs the callback in another task");
	pile_empty(&extra);
	client_stop(&client);
}

const struct verb callback_verbs[] = {
	SCENARIO(callbacks_at_limit), SCENARIO(callbacks_without_memory),
	SCENARIO(callbacks_in_background),
	{}
};
