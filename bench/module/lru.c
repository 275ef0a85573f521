// SPDX-License-Identifier: GPL-2.0
/* The cache that the rows at the limit race. Both contenders run this code. */

#include <linux/delay.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "lru.h"

/* Interrupts are off under the lock, so long jobs drop it this often. */
#define EVICT_BYTES	SZ_64K
#define WALK_ENTRIES	256

/* kfree_rcu() holds a batch for up to 5 s, and few kernels let a module flush it. */
#define KFREE_RCU_MS	6000

struct lru_entry {
	struct list_head link;
	struct rcu_head rcu;
	struct lru_item item;
};

static __always_inline void release(struct lru *lru, enum contender who, struct lru_entry *entry)
{
	if (lru->flags & LRU_RCU) {
		if (who == BY_POOL)
			pool_free_rcu(entry, rcu);
		else
			kfree_rcu(entry, rcu);
	} else if (who == BY_POOL) {
		pool_free(entry);
	} else {
		kfree(entry);
	}
}

static __always_inline void unlist(struct lru *lru, struct lru_entry *entry)
{
	if (unlikely(lru->cursor == &entry->link))
		lru->cursor = entry->link.next;
	__list_del_entry(&entry->link);
}

static __always_inline void drop(struct lru *lru, enum contender who, struct lru_entry *entry)
{
	unlist(lru, entry);
	lru->index[entry->item.key] = NULL;
	lru->bytes -= entry->item.charge;
	release(lru, who, entry);
}

static __always_inline void drop_down_to(struct lru *lru, enum contender who, size_t bytes)
{
	while (lru->bytes > bytes)
		drop(lru, who, list_first_entry(&lru->entries, struct lru_entry, link));
}

static __always_inline size_t evict(struct lru *lru, enum contender who, size_t bytes)
{
	size_t before, left, freed = 0;
	unsigned long flags;

	do {
		spin_lock_irqsave(&lru->lock, flags);
		before = lru->bytes;
		drop_down_to(lru, who, before - min3(before, bytes - freed, (size_t)EVICT_BYTES));
		left = lru->bytes;
		spin_unlock_irqrestore(&lru->lock, flags);
		freed += before - left;
	} while (left && freed < bytes);
	return freed;
}

/* Drops the oldest entries, and returns their bytes. */
size_t lru_evict(struct lru *lru, size_t bytes)
{
	return lru->who == BY_POOL ? evict(lru, BY_POOL, bytes) : evict(lru, BY_KMALLOC, bytes);
}

static __always_inline bool insert(struct lru *lru, enum contender who, struct lru_item item,
				   gfp_t gfp)
{
	struct lru_entry *entry = who == BY_POOL ? pool_alloc(lru->pool, item.size, gfp) :
						   kmalloc(item.size, gfp);
	unsigned long flags;

	if (unlikely(!entry))
		return false;
	entry->item = item;

	spin_lock_irqsave(&lru->lock, flags);
	if (unlikely(lru->index[item.key]))
		drop(lru, who, lru->index[item.key]);
	lru->index[item.key] = entry;
	list_add_tail(&entry->link, &lru->entries);
	lru->bytes += item.charge;
	if (who != BY_POOL)
		drop_down_to(lru, who, lru->limit);
	spin_unlock_irqrestore(&lru->lock, flags);
	return true;
}

static __always_inline unsigned int insert_all(struct lru *lru, enum contender who,
					       const struct lru_item *items, unsigned int n,
					       gfp_t gfp)
{
	unsigned int failed = 0;

	while (n--)
		if (!insert(lru, who, *items++, gfp))
			failed++;
	return failed;
}

/* Returns how many failed. */
unsigned int lru_insert(struct lru *lru, const struct lru_item *items, unsigned int n, gfp_t gfp)
{
	gfp |= __GFP_NOWARN;
	return lru->who == BY_POOL ? insert_all(lru, BY_POOL, items, n, gfp) :
				     insert_all(lru, BY_KMALLOC, items, n, gfp);
}

/* A hit makes the entry the newest. */
bool lru_read(struct lru *lru, u32 key)
{
	struct lru_entry *entry;
	unsigned long flags;

	spin_lock_irqsave(&lru->lock, flags);
	entry = lru->index[key];
	if (entry) {
		unlist(lru, entry);
		list_add_tail(&entry->link, &lru->entries);
	}
	spin_unlock_irqrestore(&lru->lock, flags);
	return entry;
}

static size_t reclaim(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	return evict(container_of(self, struct lru, reclaimer), BY_POOL, bytes);
}

/* Called with the lock held, which it drops to allocate. With no room, the entry is evicted. */
static void move(struct lru *lru, struct lru_item item, gfp_t gfp)
{
	struct lru_entry *old, *new;

	spin_unlock_irq(&lru->lock);
	new = pool_alloc(lru->pool, item.size, gfp | __GFP_NOWARN);
	spin_lock_irq(&lru->lock);

	old = lru->index[item.key];
	if (!old || old->item.size != item.size) {
		pool_free(new);
	} else if (!new) {
		drop(lru, BY_POOL, old);
	} else {
		memcpy(new, old, item.size);
		list_add(&new->link, &old->link);
		unlist(lru, old);
		lru->index[item.key] = new;
		release(lru, BY_POOL, old);
	}
}

/* Walks on from the cursor, to the first entry that should move. */
static struct lru_entry *next_to_move(struct lru *lru)
{
	struct list_head *link = lru->cursor;
	unsigned int n;

	for (n = 0; n < WALK_ENTRIES && link != &lru->entries; n++, link = link->next) {
		struct lru_entry *entry = list_entry(link, struct lru_entry, link);

		if (pool_should_move(entry)) {
			lru->cursor = link->next;
			return entry;
		}
	}
	lru->cursor = link;
	return NULL;
}

static void compact(struct pool_reclaimer *self, gfp_t gfp)
{
	struct lru *lru = container_of(self, struct lru, reclaimer);
	struct lru_entry *entry;

	if (!mutex_trylock(&lru->compacting))
		return;
	spin_lock_irq(&lru->lock);
	for (lru->cursor = lru->entries.next; lru->cursor != &lru->entries;) {
		entry = next_to_move(lru);
		if (entry) {
			move(lru, entry->item, gfp);
		} else {
			spin_unlock_irq(&lru->lock);
			cond_resched();
			spin_lock_irq(&lru->lock);
		}
	}
	spin_unlock_irq(&lru->lock);
	mutex_unlock(&lru->compacting);
}

/* Looked up beforehand, so that neither side pays for asking. */
static int learn_charges(struct lru *lru)
{
	struct pool *pool = pool_create("bench-sizes", NULL);
	size_t size;

	if (!pool)
		return -ENOMEM;
	for (size = LRU_SIZE_STEP; size <= LRU_MAX_SIZE; size += LRU_SIZE_STEP) {
		void *object = pool_alloc(pool, size, GFP_KERNEL);

		if (!object)
			break;
		lru->charges[size / LRU_SIZE_STEP] =
			lru->who == BY_POOL ? pool_usable_size(object) : kmalloc_size_roundup(size);
		pool_free(object);
	}
	pool_destroy(pool);
	return size > LRU_MAX_SIZE ? 0 : -ENOMEM;
}

/* A @limit of 0 is none. Returns NULL on failure. */
struct lru *lru_create(enum contender who, size_t limit, unsigned int flags, u32 nr_keys)
{
	struct lru *lru = vzalloc(struct_size(lru, index, nr_keys));

	if (!lru)
		return NULL;
	lru->who = who;
	lru->flags = flags;
	lru->limit = limit ?: SIZE_MAX;
	lru->reclaimer.reclaim = reclaim;
	lru->reclaimer.flags = flags & LRU_ATOMIC ? POOL_RECLAIM_ATOMIC : 0;
	lru->reclaimer.compact = flags & LRU_NO_COMPACT ? NULL : compact;
	mutex_init(&lru->compacting);
	spin_lock_init(&lru->lock);
	INIT_LIST_HEAD(&lru->entries);

	if (who == BY_POOL)
		lru->pool = pool_create("bench", &(struct pool_config) { .limit = limit });
	if ((who == BY_POOL && !lru->pool) || learn_charges(lru) || lru_register(lru)) {
		lru_destroy(lru);
		return NULL;
	}
	return lru;
}

int lru_register(struct lru *lru)
{
	if (!lru->pool || lru->flags & LRU_NO_RECLAIM)
		return 0;
	return pool_register_reclaim(lru->pool, &lru->reclaimer);
}

void lru_destroy(struct lru *lru)
{
	if (lru->pool)
		pool_unregister_reclaim(lru->pool, &lru->reclaimer);
	while (lru_evict(lru, SZ_1M))
		cond_resched();
	pool_destroy(lru->pool);
	/* Or the next row would pay for these frees. */
	if (lru->flags & LRU_RCU && !lru->pool)
		msleep(KFREE_RCU_MS);
	vfree(lru);
}
