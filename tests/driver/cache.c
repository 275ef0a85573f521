// SPDX-License-Identifier: GPL-2.0
/* A cache in a pool with no limit, named "cache". Only its callback ever evicts. */
#include "driver.h"

#include <linux/hash.h>
#include <linux/list.h>
#include <linux/spinlock.h>

#define MAX_QUEUES 16

struct entry {
	struct list_head node;
	struct rcu_head rcu;
};

static struct pool *pool;
static DEFINE_SPINLOCK(lock);
static unsigned int nr_entered;
static bool through_rcu;

/*
 * Entries join a queue at random, and one queue is emptied before the next. With several
 * queues, the victims are thus scattered, and a page empties only after many calls.
 */
static struct list_head queues[MAX_QUEUES];
static unsigned int nr_queues, victim_queue;

static struct entry *take_victim(void)
{
	struct entry *entry = NULL;
	unsigned int i;

	spin_lock(&lock);
	for (i = 0; i < nr_queues && list_empty(&queues[victim_queue]); i++)
		victim_queue = (victim_queue + 1) % nr_queues;
	if (i < nr_queues) {
		entry = list_first_entry(&queues[victim_queue], struct entry, node);
		list_del(&entry->node);
	}
	spin_unlock(&lock);
	return entry;
}

static size_t evict(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	struct entry *entry;
	size_t released = 0;

	while (released < bytes && (entry = take_victim())) {
		released += pool_usable_size(entry);
		if (through_rcu)
			pool_free_rcu(entry, rcu);
		else
			pool_free(entry);
		cond_resched();
	}
	return released;
}

static struct pool_reclaimer reclaimer = { .reclaim = evict };

static void cache_create(unsigned long n)
{
	unsigned int i;

	nr_queues = clamp(n, 1UL, (unsigned long)MAX_QUEUES);
	victim_queue = 0;
	for (i = 0; i < nr_queues; i++)
		INIT_LIST_HEAD(&queues[i]);
	pool = create_pool("cache", 0, 0);
	if (pool && pool_register_reclaim(pool, &reclaimer))
		check_fail("registering the cache's callback");
}

static void cache_create_rcu(unsigned long n)
{
	through_rcu = true;
	cache_create(n);
}

/* Entries of 32 to 2,079 bytes, and now and then one of several pages. */
static void cache_push(unsigned long kib)
{
	u64 bytes = (u64)kib * SZ_1K, pushed = 0;
	struct entry *entry;
	unsigned int i;
	size_t size;

	for (i = 0; pushed < bytes; i++, pushed += size) {
		size = i % 512 ? 32 + hash_32(i, 11) : 10000;
		entry = pool_alloc(pool, size, GFP_KERNEL);
		if (!require(entry, "an entry of %zu bytes after %llu KiB", size, pushed >> 10))
			return;
		spin_lock(&lock);
		list_add_tail(&entry->node, &queues[hash_32(nr_entered++, 16) % nr_queues]);
		spin_unlock(&lock);
		cond_resched();
	}
}

void cache_exit(void)
{
	if (!pool)
		return;
	pool_unregister_reclaim(pool, &reclaimer);
	evict(&reclaimer, SIZE_MAX, GFP_KERNEL);
	pool_destroy(pool);
	pool = NULL;
	through_rcu = false;
}

static void cache_destroy(unsigned long unused)
{
	cache_exit();
}

const struct verb cache_verbs[] = {
	SCENARIO(cache_create), SCENARIO(cache_create_rcu),
	SCENARIO(cache_push), SCENARIO(cache_destroy),
	{}
};
