// SPDX-License-Identifier: GPL-2.0
/* Who has a checked pool's live objects: counts by call site, kept without a lock. */

#include "check.h"

#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/seq_file.h>

#define MAX_PROBES	32

unsigned int pool_site_index(struct pool_check *check, unsigned long ip)
{
	unsigned int hash = hash_long(ip, ilog2(POOL_NR_SITES)), probe;

	for (probe = 0; probe < MAX_PROBES; probe++) {
		unsigned int index = (hash + probe) % (POOL_NR_SITES - 1) + 1;
		unsigned long *entry = &check->sites[index].ip;

		if ((READ_ONCE(*entry) ?: cmpxchg(entry, 0, ip) ?: ip) == ip)
			return index;
	}
	return 0;
}

/* @change is 1 for a new object, and -1 for one that is gone. */
void pool_owners_count(struct pool_check *check, unsigned int site, size_t usable, int change)
{
	atomic_long_add(change, &check->sites[site].objects);
	atomic_long_add(change * usable, &check->sites[site].bytes);
	atomic_long_add(change, &check->live[pool_class_of(usable)]);
	atomic_long_add(change * usable, &check->in_use);
}

/* Steps through the sites that have objects, most bytes first. @shown starts clear. */
static struct pool_site *next_site(struct pool_check *check, unsigned long *shown)
{
	struct pool_site *best = NULL;
	unsigned int index;

	for_each_clear_bit(index, shown, POOL_NR_SITES) {
		struct pool_site *site = &check->sites[index];

		if (atomic_long_read(&site->objects) > 0 &&
		    (!best || atomic_long_read(&site->bytes) > atomic_long_read(&best->bytes)))
			best = site;
	}
	if (best)
		__set_bit(best - check->sites, shown);
	return best;
}

/* %pS prints a bare address for code that has been unloaded. */
static const char *site_name(struct pool_site *site, char *name)
{
	unsigned long ip = READ_ONCE(site->ip);

	if (!ip)
		return "(other sites)";
	sprint_symbol(name, ip);
	return strstarts(name, "0x") || !*name ? "(unknown code)" : name;
}

int pool_owners_show(struct pool_check *check, struct seq_file *file)
{
	DECLARE_BITMAP(shown, POOL_NR_SITES) = {};
	char name[KSYM_SYMBOL_LEN];
	struct pool_site *site;

	seq_printf(file, "%10s %12s site\n", "objects", "bytes");
	while ((site = next_site(check, shown)))
		seq_printf(file, "%10ld %12ld %s\n", atomic_long_read(&site->objects),
			   atomic_long_read(&site->bytes), site_name(site, name));
	return 0;
}

void pool_owners_log(struct pool *pool)
{
	DECLARE_BITMAP(shown, POOL_NR_SITES) = {};
	char name[KSYM_SYMBOL_LEN];
	struct pool_site *site;

	while (pool->check && (site = next_site(pool->check, shown)))
		pr_warn("%s: leak: %ld objects, %ld bytes, from %s\n", pool->name,
			atomic_long_read(&site->objects), atomic_long_read(&site->bytes),
			site_name(site, name));
}
