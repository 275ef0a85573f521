// SPDX-License-Identifier: GPL-2.0
/*
 * A key-value cache whose entries live in a pool.
 *
 * The cache keeps no count of its size. The pool calls kvcache_evict() when it
 * nears its limit, and when the system runs short of memory. Entries that are
 * read at random are evicted from all over the pool's pages, so no page empties.
 * The pool then calls kvcache_compact() to have a few pages cleared.
 *
 * Those calls can come from inside any allocation that may sleep, ours or anyone
 * else's. Hence the one locking rule: never allocate while holding a lock that
 * a callback takes. Freeing is fine.
 */
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/list.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/string.h>

#include <pool_alloc.h>

#include "cache.h"

struct kvcache {
	struct pool *pool;
	struct pool_reclaimer reclaimer;
	spinlock_t lock;	/* guards lru, table and their entries; tasks only */
	struct list_head lru;	/* the most recently used comes first */
	DECLARE_HASHTABLE(table, 14);
};

struct kvcache_entry {
	struct hlist_node in_table;
	struct list_head in_lru;
	const char *value;	/* follows the key */
	char key[];
};

static u32 hash_key(const char *key)
{
	return jhash(key, strlen(key), 0);
}

static struct kvcache_entry *find_entry(struct kvcache *cache, const char *key)
{
	struct kvcache_entry *entry;

	lockdep_assert_held(&cache->lock);
	hash_for_each_possible(cache->table, entry, in_table, hash_key(key))
		if (!strcmp(entry->key, key))
			return entry;
	return NULL;
}

/* Returns the bytes freed: 0 when @entry is NULL. */
static size_t drop_entry(struct kvcache *cache, struct kvcache_entry *entry)
{
	size_t size;

	lockdep_assert_held(&cache->lock);
	if (!entry)
		return 0;

	size = pool_usable_size(entry);
	hash_del(&entry->in_table);
	list_del(&entry->in_lru);
	pool_free(entry);
	return size;
}

static size_t drop_oldest(struct kvcache *cache)
{
	struct kvcache_entry *oldest = NULL;
	size_t size;

	spin_lock(&cache->lock);
	if (!list_empty(&cache->lru))
		oldest = list_last_entry(&cache->lru, struct kvcache_entry, in_lru);
	size = drop_entry(cache, oldest);
	spin_unlock(&cache->lock);
	return size;
}

/*
 * Eviction does no I/O and enters no file system, so it suits any @gfp. Without
 * POOL_RECLAIM_ATOMIC it runs only in a task that may sleep, which is why the
 * lock can leave interrupts on.
 */
static size_t kvcache_evict(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	struct kvcache *cache = container_of(self, struct kvcache, reclaimer);
	size_t freed = 0, size;

	do {
		size = drop_oldest(cache);
		freed += size;
		cond_resched();
	} while (size && freed < bytes);

	return freed;
}

static size_t entry_size(const struct kvcache_entry *entry)
{
	return entry->value + strlen(entry->value) + 1 - (const char *)entry;
}

static struct kvcache_entry *first_to_move(struct kvcache *cache, struct hlist_head *bucket)
{
	struct kvcache_entry *entry;

	lockdep_assert_held(&cache->lock);
	hlist_for_each_entry(entry, bucket, in_table)
		if (pool_should_move(entry))
			return entry;
	return NULL;
}

/* The copy takes the entry's place in the LRU list: being moved is not being used. */
static void move_entry(struct kvcache_entry *entry, struct kvcache_entry *copy)
{
	memcpy(copy, entry, entry_size(entry));
	copy->value = copy->key + (entry->value - entry->key);
	list_replace(&entry->in_lru, &copy->in_lru);
	hlist_add_before(&copy->in_table, &entry->in_table);
	hash_del(&entry->in_table);
	pool_free(entry);
}

static void compact_bucket(struct kvcache *cache, struct hlist_head *bucket, gfp_t gfp)
{
	struct kvcache_entry *entry, *copy;
	size_t size;

	spin_lock(&cache->lock);
	while ((entry = first_to_move(cache, bucket))) {
		size = entry_size(entry);
		spin_unlock(&cache->lock);
		copy = pool_alloc(cache->pool, size, gfp | __GFP_NOWARN);
		spin_lock(&cache->lock);

		/* The entry may have gone while the lock was open, so look again. */
		entry = first_to_move(cache, bucket);
		if (!copy)
			drop_entry(cache, entry);
		else if (entry && entry_size(entry) == size)
			move_entry(entry, copy);
		else
			pool_free(copy);
	}
	spin_unlock(&cache->lock);
}

/* Walks the table and not the LRU list, because a bucket is a place to let go of the lock. */
static void kvcache_compact(struct pool_reclaimer *self, gfp_t gfp)
{
	struct kvcache *cache = container_of(self, struct kvcache, reclaimer);
	size_t i;

	for (i = 0; i < HASH_SIZE(cache->table); i++) {
		if (hlist_empty(&cache->table[i]))
			continue;
		compact_bucket(cache, &cache->table[i], gfp);
		cond_resched();
	}
}

/**
 * kvcache_put() - store a copy of a value, in place of any that the key had
 * @cache: the cache
 * @key: the key
 * @value: the value
 *
 * Context: May sleep, and may evict other entries.
 * Return: 0, or -ENOMEM when evicting did not make room.
 */
int kvcache_put(struct kvcache *cache, const char *key, const char *value)
{
	size_t key_size = strlen(key) + 1, value_size = strlen(value) + 1;
	struct kvcache_entry *entry;

	/* Before the lock is taken: this may run the callbacks. */
	entry = pool_alloc(cache->pool, struct_size(entry, key, key_size + value_size), GFP_KERNEL);
	if (!entry)
		return -ENOMEM;
	memcpy(entry->key, key, key_size);
	entry->value = memcpy(entry->key + key_size, value, value_size);

	spin_lock(&cache->lock);
	drop_entry(cache, find_entry(cache, key));
	hash_add(cache->table, &entry->in_table, hash_key(key));
	list_add(&entry->in_lru, &cache->lru);
	spin_unlock(&cache->lock);
	return 0;
}

/**
 * kvcache_get() - look a key up, and mark it as just used
 * @cache: the cache
 * @key: the key
 * @value: gets a copy, because the entry may be evicted at any time
 * @size: the room at @value
 *
 * Return: the value's length, -ENOENT, or -E2BIG when it does not fit.
 */
ssize_t kvcache_get(struct kvcache *cache, const char *key, char *value, size_t size)
{
	struct kvcache_entry *entry;
	ssize_t length = -ENOENT;

	spin_lock(&cache->lock);
	entry = find_entry(cache, key);
	if (entry) {
		list_move(&entry->in_lru, &cache->lru);
		length = strscpy(value, entry->value, size);
	}
	spin_unlock(&cache->lock);
	return length;
}

/**
 * kvcache_delete() - forget a key
 * @cache: the cache
 * @key: the key
 *
 * Return: 0 or -ENOENT.
 */
int kvcache_delete(struct kvcache *cache, const char *key)
{
	size_t freed;

	spin_lock(&cache->lock);
	freed = drop_entry(cache, find_entry(cache, key));
	spin_unlock(&cache->lock);
	return freed ? 0 : -ENOENT;
}

/**
 * kvcache_set_limits() - resize a cache, in use or not
 * @cache: the cache
 * @limit: the most bytes of pages that its entries may hold; 0 for no limit
 * @soft_limit: the bytes of entries past which the oldest go in the background; 0 for none
 *
 * Context: May sleep, and may evict entries.
 * Return: 0, or -EINVAL when @soft_limit is above @limit.
 */
int kvcache_set_limits(struct kvcache *cache, size_t limit, size_t soft_limit)
{
	return pool_set_limits(cache->pool, limit, soft_limit);
}

/**
 * kvcache_create() - make an empty cache, with no limit
 * @name: the name of its pool
 *
 * Return: the cache, or NULL.
 */
struct kvcache *kvcache_create(const char *name)
{
	struct kvcache *cache = kvzalloc(sizeof(*cache), GFP_KERNEL);

	if (!cache)
		return NULL;
	spin_lock_init(&cache->lock);
	INIT_LIST_HEAD(&cache->lru);
	hash_init(cache->table);
	cache->reclaimer.reclaim = kvcache_evict;
	cache->reclaimer.compact = kvcache_compact;

	/* Register last: the callbacks may run at once. */
	cache->pool = pool_create(name, NULL);
	if (!cache->pool || pool_register_reclaim(cache->pool, &cache->reclaimer)) {
		pool_destroy(cache->pool);
		kvfree(cache);
		return NULL;
	}
	return cache;
}

/**
 * kvcache_destroy() - free a cache that nobody uses any more
 * @cache: the cache
 */
void kvcache_destroy(struct kvcache *cache)
{
	/* This waits for a running callback, so the lock must not be held. */
	pool_unregister_reclaim(cache->pool, &cache->reclaimer);
	kvcache_evict(&cache->reclaimer, SIZE_MAX, GFP_KERNEL);
	pool_destroy(cache->pool);
	kvfree(cache);
}
