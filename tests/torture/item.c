// SPDX-License-Identifier: GPL-2.0
/* What is checked about each object: place, size, contents, and that no other overlaps it. */
#include "torture.h"

#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/sort.h>

#define MAX_ITEMS	65536

static struct item *all_items, **sorted_items;
static unsigned int nr_items;

/* Objects change hands here. Each mailbox always holds one item, full or empty. */
static struct item *mailboxes[NR_MAILBOXES];

struct item *item_create(void)
{
	if (!require(nr_items < MAX_ITEMS, "too many CPUs for %d items", MAX_ITEMS))
		return NULL;
	return &all_items[nr_items++];
}

int items_create(void)
{
	unsigned int i;

	all_items = kvcalloc(MAX_ITEMS, sizeof(*all_items), GFP_KERNEL);
	sorted_items = kvcalloc(MAX_ITEMS, sizeof(*sorted_items), GFP_KERNEL);
	if (!all_items || !sorted_items)
		return -ENOMEM;
	for (i = 0; i < ARRAY_SIZE(mailboxes); i++)
		mailboxes[i] = item_create();
	return 0;
}

void items_destroy(void)
{
	kvfree(all_items);
	kvfree(sorted_items);
}

/* Word i is tag + i. A shorter pattern is a prefix of a longer one, as realloc needs. */
void pattern_write(void *ptr, size_t size, unsigned long tag)
{
	unsigned long *word = ptr;

	for (; size >= sizeof(*word); size -= sizeof(*word))
		*word++ = tag++;
	memcpy(word, &tag, size);
}

bool pattern_check(const void *ptr, size_t size, unsigned long tag, const char *what)
{
	const unsigned long *word = ptr;
	unsigned long expected = tag, found;
	size_t rest = size;

	for (; rest >= sizeof(*word) && *word == expected; rest -= sizeof(*word)) {
		word++;
		expected++;
	}
	if (!rest)
		return true;
	found = expected;
	memcpy(&found, word, min(rest, sizeof(found)));
	return require(found == expected, "%s: byte %zu of %zu holds %#lx, not %#lx",
		       what, size - rest, size, found, expected);
}

/* The machine has memory to spare, so only a limit or the lack of a large block excuses NULL. */
static bool may_fail(const struct actor *actor, const struct stage *stage, size_t size, gfp_t gfp)
{
	if (gfp & __GFP_NOFAIL)
		return false;
	return !gfp || stage->config.limit || size > PAGE_SIZE || actor->role == ROLE_CALLBACK;
}

static bool book_aligned(struct actor *actor, struct item *item, struct stage *stage, void *ptr,
			 size_t size, size_t align, gfp_t gfp)
{
	struct ledger *ledger = ledger_of(actor, stage);
	size_t usable;

	if (!ptr) {
		ledger->failures++;
		if (!may_fail(actor, stage, size, gfp))
			check_fail("%s: no %zu bytes for a %s with %pGg",
				   stage->name, size, actor->name, &gfp);
		return false;
	}

	usable = pool_usable_size(ptr);
	ledger->allocs++;
	ledger->in_use += usable;
	*item = (struct item){ .ptr = ptr, .stage = stage, .size = size, .usable = usable };

	if (usable < size)
		check_fail("%s: %zu bytes have %zu usable", stage->name, size, usable);
	else if (!IS_ALIGNED((unsigned long)ptr, align))
		check_fail("%s: %zu bytes are not aligned to %zu", stage->name, size, align);
	else if ((gfp & __GFP_ZERO) && memchr_inv(ptr, 0, usable))
		check_fail("%s: %zu bytes, %zu usable, not zeroed", stage->name, size, usable);
	return true;
}

/*
 * Checks and books the result of an allocation, and describes the object in @item.
 * @gfp is 0 for pool_alloc_nolock(). Returns whether there is an object.
 */
bool book_alloc(struct actor *actor, struct item *item, struct stage *stage, void *ptr,
		size_t size, gfp_t gfp)
{
	return book_aligned(actor, item, stage, ptr, size,
			    clamp_t(size_t, size & -size, 8, PAGE_SIZE), gfp);
}

/* The same for an object of a named cache. */
bool book_cache_alloc(struct actor *actor, struct item *item, struct stage *stage,
		      struct named *named, void *ptr, gfp_t gfp)
{
	if (!book_aligned(actor, item, stage, ptr, named->size, named->align, gfp))
		return false;
	item->named = named;
	if (item->usable != named->usable)
		check_fail("%s: a cache of %zu usable bytes gave an object of %zu",
			   stage->name, named->usable, item->usable);
	return true;
}

void book_free(struct actor *actor, struct item *item)
{
	ledger_of(actor, item->stage)->in_use -= item->usable;
}

void item_fill(struct actor *actor, struct item *item)
{
	item->tag = next_tag(actor);
	pattern_write(item->ptr, item->usable, item->tag);
}

bool item_check(const struct item *item)
{
	return pattern_check(item->ptr, item->usable, item->tag, item->stage->name);
}

/* Empties @item, and returns its object for the caller to free; NULL if that is unsafe. */
void *item_release(struct actor *actor, struct item *item)
{
	void *ptr = item_check(item) ? item->ptr : NULL;

	book_free(actor, item);
	item->ptr = NULL;
	return ptr;
}

/* Empties @item, and frees its object: through its cache, if it has one. */
void item_free(struct actor *actor, struct item *item)
{
	if (item->named)
		pool_cache_free(item->named->cache, item_release(actor, item));
	else
		pool_free(item_release(actor, item));
}

void item_exchange_at(unsigned int mailbox, struct item **item)
{
	*item = xchg(&mailboxes[mailbox], *item);
}

void item_exchange(struct actor *actor, struct item **item)
{
	item_exchange_at(random_below(actor, NR_MAILBOXES), item);
}

static int compare_addresses(const void *a, const void *b)
{
	const struct item *const *left = a, *const *right = b;

	return ((*left)->ptr > (*right)->ptr) - ((*left)->ptr < (*right)->ptr);
}

/* At a quiet point: every object is intact, has kept its size, and ends before the next. */
void items_check_all(void)
{
	unsigned int i, live = 0;

	for (i = 0; i < nr_items; i++) {
		if (all_items[i].ptr)
			sorted_items[live++] = &all_items[i];
	}
	sort(sorted_items, live, sizeof(*sorted_items), compare_addresses, NULL);

	for (i = 0; i < live && !checks_failed(); i++) {
		const struct item *item = sorted_items[i];
		size_t usable = pool_usable_size(item->ptr);

		if (i + 1 < live && item->ptr + item->usable > sorted_items[i + 1]->ptr)
			check_fail("%s: an object of %zu bytes overlaps one of %zu in %s",
				   item->stage->name, item->usable, sorted_items[i + 1]->usable,
				   sorted_items[i + 1]->stage->name);
		else if (usable != item->usable)
			check_fail("%s: a usable size went from %zu to %zu",
				   item->stage->name, item->usable, usable);
		item_check(item);
		cond_resched();
	}
}

/* At a quiet point: calls @visit for each object of @stage. */
void items_visit(struct actor *director, struct stage *stage,
		 void (*visit)(struct actor *director, struct item *item))
{
	struct item *item;

	for (item = all_items; item < all_items + nr_items; item++) {
		if (item->ptr && item->stage == stage)
			visit(director, item);
	}
}
