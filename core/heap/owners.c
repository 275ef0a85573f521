// SPDX-License-Identifier: GPL-2.0
/* Who has a checked pool's live objects: counts by call site, kept without a lock. */

#include "heap.h"

#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/seq_file.h>

#define MAX_PROBES	32

/* The index of the owner for @site, which is added if it is new. */
unsigned int pool_owners_find(struct pool_tracker *tracker, unsigned long site)
{
	unsigned int hash = hash_long(site, ilog2(POOL_NR_OWNERS)), probe;

	for (probe = 0; probe < MAX_PROBES; probe++) {
		unsigned int index = (hash + probe) % (POOL_NR_OWNERS - 1) + 1;
		unsigned long *entry = &tracker->owners[index].site;

		if ((READ_ONCE(*entry) ?: cmpxchg(entry, 0, site) ?: site) == site)
			return index;
	}
	return 0;
}

/* @change is 1 for a new object, and -1 for one that is gone. */
void pool_owners_count(struct pool_class *class, unsigned int owner, size_t usable, int change)
{
	struct pool_tracker *tracker = class->heap->tracker;

	atomic_long_add(change, &tracker->owners[owner].objects);
	atomic_long_add(change * usable, &tracker->owners[owner].bytes);
	if (pool_class_is_named(class))
		atomic_long_add(change, &class->tracked);
	else
		atomic_long_add(change, &tracker->live[pool_class_of(usable)]);
	atomic_long_add(change * usable, &tracker->in_use);
}

/* Steps through the owners that have objects, most bytes first. @shown starts clear. */
static struct pool_owner *next_owner(struct pool_tracker *tracker, unsigned long *shown)
{
	struct pool_owner *best = NULL;
	unsigned int index;

	for_each_clear_bit(index, shown, POOL_NR_OWNERS) {
		struct pool_owner *owner = &tracker->owners[index];

		if (atomic_long_read(&owner->objects) > 0 &&
		    (!best || atomic_long_read(&owner->bytes) > atomic_long_read(&best->bytes)))
			best = owner;
	}
	if (best)
		__set_bit(best - tracker->owners, shown);
	return best;
}

/* %pS prints a bare address for code that has been unloaded. */
static const char *site_name(struct pool_owner *owner, char *name)
{
	unsigned long site = READ_ONCE(owner->site);

	if (!site)
		return "(other sites)";
	sprint_symbol(name, site);
	return strstarts(name, "0x") || !*name ? "(unknown code)" : name;
}

int pool_owners_show(struct pool_tracker *tracker, struct seq_file *file)
{
	DECLARE_BITMAP(shown, POOL_NR_OWNERS) = {};
	char name[KSYM_SYMBOL_LEN];
	struct pool_owner *owner;

	seq_printf(file, "%10s %12s site\n", "objects", "bytes");
	while ((owner = next_owner(tracker, shown)))
		seq_printf(file, "%10ld %12ld %s\n", atomic_long_read(&owner->objects),
			   atomic_long_read(&owner->bytes), site_name(owner, name));
	return 0;
}

void pool_owners_log(struct pool_heap *heap)
{
	DECLARE_BITMAP(shown, POOL_NR_OWNERS) = {};
	char name[KSYM_SYMBOL_LEN];
	struct pool_owner *owner;

	while (heap->tracker && (owner = next_owner(heap->tracker, shown)))
		pr_warn("%s: leak: %ld objects, %ld bytes, from %s\n", heap->base->name,
			atomic_long_read(&owner->objects), atomic_long_read(&owner->bytes),
			site_name(owner, name));
}
