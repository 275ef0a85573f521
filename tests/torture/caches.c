// SPDX-License-Identifier: GPL-2.0
/* The stages' named caches, and how they come and go while the actors work. */
#include "torture.h"

/* A cache that no actor can find any more, on its way to pool_cache_destroy(). */
static struct {
	struct named named;
	struct stage *stage;
	struct item last;	/* keeps the report of a leak certain */
} retired;

static unsigned int destroyed_empty, destroyed_with_survivors;

/* Most caches have one of a few shapes, since those can take over from one that was destroyed. */
bool cache_open(struct actor *actor, struct stage *stage, struct named *named)
{
	static const unsigned int common[] = { 8, 20, 64, 100, 264, 1032, 5000 };
	size_t align = 0;

	named->size = common[random_below(actor, ARRAY_SIZE(common))];
	if (one_in(actor, 3)) {
		named->size += random_below(actor, named->size);
		align = 1 << random_below(actor, 9);
	}
	named->align = max_t(size_t, align, 8);
	named->usable = stage->config.flags & POOL_DEBUG ? named->size :
							   ALIGN(named->size, named->align);
	named->cache = pool_cache_create(stage->pool, "torture", named->size, align);
	return require(named->cache, "%s: no cache of %zu bytes, aligned to %zu",
		       stage->name, named->size, align);
}

/* A cache that lives for a moment in a busy pool, and ends with frees of each kind pending. */
bool cache_flicker(struct actor *actor)
{
	struct stage *stage = &stages[random_below(actor, NR_STAGES)];
	unsigned int count = 0, wanted = random_below(actor, 12);
	gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;
	struct item items[12];
	struct named named;

	if (!cache_open(actor, stage, &named))
		return false;
	while (count < wanted && book_cache_alloc(actor, &items[count], stage, &named,
						  pool_cache_alloc(named.cache, gfp), gfp))
		item_fill(actor, &items[count++]);
	while (count--) {
		struct { struct rcu_head rcu; } *object = item_release(actor, &items[count]);

		if (count % 4 == 3 && named.size >= sizeof(*object))
			pool_free_rcu(object, rcu);
		else if (count % 4 == 2)
			pool_free_nolock(object);
		else
			pool_cache_free(named.cache, object);
	}
	pool_cache_destroy(named.cache);
	return true;
}

static struct named *outgoing;

static void disown_item(struct actor *director, struct item *item)
{
	if (item->named != outgoing)
		return;
	if (retired.last.ptr)
		item->named = NULL;
	else
		item_free(director, item);
}

/* At a quiet point: gives one of @stage's caches a successor. Its objects are freed or orphaned. */
void cache_retire(struct actor *director, struct stage *stage)
{
	gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;

	outgoing = &stage->caches[random_below(director, NR_CACHES)];
	if (destroyed_with_survivors * 4 < destroyed_empty &&
	    book_cache_alloc(director, &retired.last, stage, outgoing,
			     pool_cache_alloc(outgoing->cache, gfp), gfp))
		item_fill(director, &retired.last);
	items_visit(director, stage, disown_item);
	operations_defer_frees(director, stage);
	retired.named = *outgoing;
	retired.stage = stage;
	cache_open(director, stage, outgoing);
}

/* Every CPU may have its blocks, and the actors free any survivors meanwhile. */
void cache_destroy_retired(struct actor *director)
{
	if (!retired.stage)
		return;
	if (retired.last.ptr) {
		pr_notice("expect-begin: pool_alloc: %s: leak: cache\n", retired.stage->name);
		pool_cache_destroy(retired.named.cache);
		pr_notice("expect-end\n");
		pool_free(item_release(director, &retired.last));
		destroyed_with_survivors++;
	} else {
		pool_cache_destroy(retired.named.cache);
		destroyed_empty++;
	}
	retired.stage = NULL;
}

bool caches_covered(bool complain)
{
	if (!destroyed_with_survivors && complain)
		check_fail("no cache was destroyed with survivors");
	return destroyed_with_survivors;
}

void caches_print(void)
{
	note("%u caches destroyed empty, %u with survivors", destroyed_empty,
	     destroyed_with_survivors);
}
