// SPDX-License-Identifier: GPL-2.0
/* A table in a pool named "table", for a script to see how much of it survives a shortage. */
#include "table.h"

#include <linux/gfp.h>
#include <linux/mm.h>

#define ENTRY_SIZE	512
#define PIN_ORDER	3
#define MOST_BLOCKS	512

static struct table table;
static LIST_HEAD(pins);

static void open_table(size_t limit, unsigned int flags)
{
	table.size = ENTRY_SIZE;
	table_open(&table, "table", limit, flags);
}

/* With no limit. */
static void table_create(unsigned long compacts)
{
	table.reclaimer.compact = compacts ? table_compact : NULL;
	open_table(0, 0);
}

/* Charged to the caller's cgroup. */
static void table_create_limit_only(unsigned long limit)
{
	table.reclaimer.flags = POOL_RECLAIM_LIMIT_ONLY;
	open_table(limit, POOL_ACCOUNT);
}

static void table_push(unsigned long kib)
{
	require_true(table.pool && !table_fill(&table, kib * SZ_1K / ENTRY_SIZE));
}

static void table_read(unsigned long unused)
{
	if (require_true(table.pool))
		table_read_at_random(&table);
}

/* Asks for large blocks until the few that fragment_ram() has left run out. */
static void table_ask_in_vain(unsigned long no_retry)
{
	gfp_t gfp = GFP_QUIET | (no_retry ? __GFP_NORETRY : 0);
	struct pile blocks = {};

	if (!require_true(table.pool))
		return;
	pile_fill(&blocks, table.pool, PAGE_SIZE << (PIN_ORDER + 1), MOST_BLOCKS, gfp);
	check(blocks.count < MOST_BLOCKS, "large request %zu fails with %pGg", blocks.count + 1,
	      &gfp);
	pile_empty(&blocks);
}

/* Pins one page in every eight of those that are free. */
static void fragment_ram(unsigned long unused)
{
	struct page *page, *next;
	unsigned int i;

	while ((page = alloc_page(GFP_QUIET | __GFP_NORETRY)))
		list_add(&page->lru, &pins);
	list_for_each_entry_safe(page, next, &pins, lru) {
		if (page_to_pfn(page) % BIT(PIN_ORDER)) {
			list_del(&page->lru);
			__free_page(page);
		}
	}
	/* What lay under the watermarks is still whole. */
	while ((page = alloc_pages(__GFP_NOWARN, PIN_ORDER))) {
		split_page(page, PIN_ORDER);
		list_add(&page->lru, &pins);
		for (i = 1; i < BIT(PIN_ORDER); i++)
			__free_page(page + i);
	}
}

void survival_exit(void)
{
	struct page *page, *next;

	table_close(&table);
	list_for_each_entry_safe(page, next, &pins, lru)
		__free_page(page);
	INIT_LIST_HEAD(&pins);
}

static void table_destroy(unsigned long unused)
{
	table_close(&table);
}

const struct verb survival_verbs[] = {
	SCENARIO(table_create), SCENARIO(table_create_limit_only), SCENARIO(table_push),
	SCENARIO(table_read), SCENARIO(table_ask_in_vain), SCENARIO(table_destroy),
	SCENARIO(fragment_ram),
	{}
};
