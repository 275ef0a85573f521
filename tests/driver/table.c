// SPDX-License-Identifier: GPL-2.0
/* A table of entries of one size, for scenarios to fill. It evicts the least recently used. */
#include "table.h"

#include <linux/random.h>
#include <linux/vmalloc.h>

struct table_entry {
	struct list_head link;
	struct rcu_head rcu;
	unsigned int slot;
};

static void drop(struct table *table, struct table_entry *entry)
{
	if (!entry)
		return;
	require_true(entry->slot < TABLE_SLOTS && table->slots[entry->slot] == entry);
	table->slots[entry->slot % TABLE_SLOTS] = NULL;
	list_del(&entry->link);
	WRITE_ONCE(table->count, table->count - 1);
	if (table->through_rcu)
		pool_free_rcu(entry, rcu);
	else
		pool_free(entry);
}

size_t table_evict(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	struct table *table = container_of(self, struct table, reclaimer);
	struct table_entry *entry;
	size_t freed;

	for (freed = 0; freed < bytes; freed += table->size) {
		spin_lock_bh(&table->lock);
		entry = list_first_entry_or_null(&table->lru, struct table_entry, link);
		drop(table, entry);
		spin_unlock_bh(&table->lock);
		if (!entry)
			break;
		if (gfpflags_allow_blocking(gfp))
			cond_resched();
	}
	return freed;
}

/* Returns the entry in @slot if it should move. */
static struct table_entry *to_move(struct table *table, unsigned int slot)
{
	struct table_entry *entry = table->slots[slot];

	return entry && pool_should_move(entry) ? entry : NULL;
}

void table_compact(struct pool_reclaimer *self, gfp_t gfp)
{
	struct table *table = container_of(self, struct table, reclaimer);
	struct table_entry *entry, *copy;
	unsigned int slot;

	spin_lock_bh(&table->lock);
	for (slot = 0; slot < TABLE_SLOTS; slot++) {
		entry = to_move(table, slot);
		if (!entry && slot % 1024)
			continue;
		spin_unlock_bh(&table->lock);
		copy = entry ? pool_alloc(table->pool, table->size, gfp | __GFP_NOWARN) : NULL;
		cond_resched();
		spin_lock_bh(&table->lock);

		entry = to_move(table, slot);
		if (entry && copy) {
			table->slots[slot] = memcpy(copy, entry, table->size);
			list_replace(&entry->link, &copy->link);
			copy = entry;
		}
		pool_free(copy);
	}
	spin_unlock_bh(&table->lock);
}

bool table_insert(struct table *table, gfp_t gfp)
{
	struct table_entry *entry = pool_alloc(table->pool, table->size, gfp | __GFP_NOWARN);

	if (!entry)
		return false;
	spin_lock_bh(&table->lock);
	entry->slot = table->inserts++ % TABLE_SLOTS;
	drop(table, table->slots[entry->slot]);
	table->slots[entry->slot] = entry;
	list_add_tail(&entry->link, &table->lru);
	WRITE_ONCE(table->count, table->count + 1);
	spin_unlock_bh(&table->lock);
	return true;
}

/* Returns how many of the inserts failed. */
unsigned long table_fill(struct table *table, unsigned long count)
{
	unsigned long failures = 0;

	while (count--) {
		failures += !table_insert(table, GFP_KERNEL);
		cond_resched();
	}
	return failures;
}

/* Reads often enough that few entries keep the order in which they came. */
void table_read_at_random(struct table *table)
{
	unsigned long used = min_t(unsigned long, table->inserts, TABLE_SLOTS), reads;
	struct table_entry *entry;

	for (reads = 0; reads < 6 * used; reads++) {
		spin_lock_bh(&table->lock);
		entry = table->slots[get_random_u32() % used];
		if (entry)
			list_move_tail(&entry->link, &table->lru);
		spin_unlock_bh(&table->lock);
		cond_resched();
	}
}

/* On failure, a check has failed and there is nothing to close. */
bool table_open(struct table *table, const char *name, size_t limit, unsigned int flags)
{
	spin_lock_init(&table->lock);
	INIT_LIST_HEAD(&table->lru);
	table->reclaimer.reclaim = table->reclaimer.reclaim ?: table_evict;
	table->slots = vzalloc(TABLE_SLOTS * sizeof(*table->slots));
	table->pool = create_pool(name, limit, flags);
	if (require_true(table->slots && table->pool &&
			 !pool_register_reclaim(table->pool, &table->reclaimer)))
		return true;
	table_close(table);
	return false;
}

/* Leaves @table zeroed, which may be closed again. */
void table_close(struct table *table)
{
	if (table->pool) {
		pool_unregister_reclaim(table->pool, &table->reclaimer);
		table_evict(&table->reclaimer, SIZE_MAX, GFP_KERNEL);
		pool_destroy(table->pool);
	}
	vfree(table->slots);
	memset(table, 0, sizeof(*table));
}
