// SPDX-License-Identifier: GPL-2.0
/* What an actor does in one step: each call of the interface, with its checks. */
#include "torture.h"

#include <linux/cleanup.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>

#define MAX_BULK	24

/* The sizes for which with_known_size() has a case. */
static const unsigned int known_sizes[] = { 8, 24, 64, 100, 128, 320, 1024, 4096 };

struct request {
	struct stage *stage;
	struct pool *pool;
	size_t size;
	gfp_t gfp;
	struct named *named;	/* NULL for a size class */
};

/* Readers look at @data until a grace period after pool_free_rcu(). */
struct record {
	struct item item;
	struct rcu_head rcu;
	unsigned long data[];
};

static struct record __rcu *published[32];

/*
 * Most requests go to one class of one pool. A race in the per-CPU cache shows only when
 * an interrupt uses the very cache that the task below it is changing.
 */
static unsigned int hot_stage, hot_cache, hot_size = 64;

static size_t random_size(struct actor *actor)
{
	unsigned int dice = random_below(actor, 1024);

	if (dice < 640)
		return 1 + random_below(actor, 128);
	if (dice < 700)
		return 8 << random_below(actor, 11);
	if (dice < 1000)
		return 1 + random_below(actor, 256 << random_below(actor, 5));
	if (dice < 1023 || !gfpflags_allow_blocking(actor->gfp))
		return SZ_4K + 1 + random_below(actor, SZ_16K);
	return 1 + random_below(actor, SZ_512K);
}

void operations_refocus(struct actor *actor)
{
	struct stage *stage = &stages[random_below(actor, NR_STAGES)];

	/* A pool at its limit keeps its callers off the fast path, so it gets fewer turns. */
	if (stage->config.limit)
		stage = &stages[random_below(actor, NR_STAGES)];
	WRITE_ONCE(hot_stage, stage - stages);
	WRITE_ONCE(hot_cache, random_below(actor, NR_CACHES));
	if (one_in(actor, 2))
		WRITE_ONCE(hot_size, known_sizes[random_below(actor, ARRAY_SIZE(known_sizes))]);
	else
		WRITE_ONCE(hot_size, 8 + random_below(actor, one_in(actor, 4) ? SZ_8K : 256));
}

static struct request make_request(struct actor *actor, struct stage *stage, size_t size)
{
	struct request request = { stage, stage->pool, size, actor->gfp | __GFP_NOWARN };

	if (stage->config.flags & POOL_ACCOUNT && one_in(actor, 2))
		request.gfp |= __GFP_ACCOUNT;
	if (stage->overdraws && actor->gfp == GFP_KERNEL && size <= SZ_1K && one_in(actor, 4))
		request.gfp |= __GFP_NOFAIL;
	return request;
}

static struct request hot_request(struct actor *actor)
{
	return make_request(actor, &stages[READ_ONCE(hot_stage)], READ_ONCE(hot_size));
}

static struct request any_request(struct actor *actor)
{
	if (!one_in(actor, 3))
		return hot_request(actor);
	return make_request(actor, &stages[random_below(actor, NR_STAGES)], random_size(actor));
}

static struct request cache_request(struct actor *actor)
{
	bool hot = !one_in(actor, 4);
	struct stage *stage = &stages[hot ? READ_ONCE(hot_stage) : random_below(actor, NR_STAGES)];
	struct named *named =
		&stage->caches[hot ? READ_ONCE(hot_cache) : random_below(actor, NR_CACHES)];
	struct request request = make_request(actor, stage, named->size);

	request.named = named;
	return request;
}

static bool book(struct actor *actor, struct item *item, const struct request *request, void *ptr)
{
	if (request->named)
		return book_cache_alloc(actor, item, request->stage, request->named, ptr,
					request->gfp);
	return book_alloc(actor, item, request->stage, ptr, request->size, request->gfp);
}

/* Makes the result of an allocation the actor's newest object. */
static bool keep(struct actor *actor, const struct request *request, void *ptr)
{
	struct item *item = actor->items[actor->count];

	if (!book(actor, item, request, ptr))
		return false;
	item_fill(actor, item);
	actor->count++;
	return true;
}

/* Moves one of the actor's objects, often the newest, to the top of its stack. */
static struct item **pick(struct actor *actor)
{
	struct item **top = &actor->items[actor->count - 1];
	struct item **other = &actor->items[random_below(actor, actor->count)];

	if (one_in(actor, 2))
		swap(*top, *other);
	return top;
}

/* Returns one of the actor's objects, for the caller to free. */
static void *give_up(struct actor *actor)
{
	struct item *item = *pick(actor);

	actor->count--;
	return item_release(actor, item);
}

static bool do_alloc(struct actor *actor)
{
	struct request r = any_request(actor);

	if (one_in(actor, 4))
		r.gfp |= __GFP_ZERO;
	return keep(actor, &r, pool_alloc(r.pool, r.size, r.gfp));
}

static bool do_zalloc(struct actor *actor)
{
	struct request r = any_request(actor);
	void *ptr = pool_zalloc(r.pool, r.size, r.gfp);

	r.gfp |= __GFP_ZERO;
	return keep(actor, &r, ptr);
}

static bool do_typed(struct actor *actor)
{
	struct request r = any_request(actor);
	size_t n = 1 + random_below(actor, 20);
	gfp_t gfp = r.gfp;
	void *ptr;

	switch (random_below(actor, 5)) {
	case 0:
		r.size = sizeof(struct item);
		return keep(actor, &r, pool_alloc_obj(r.pool, struct item, gfp));
	case 1:
		r.size = n * sizeof(struct item);
		return keep(actor, &r, pool_alloc_objs(r.pool, struct item, n, gfp));
	case 2:
		r.size = sizeof(struct ledger);
		ptr = pool_zalloc_obj(r.pool, struct ledger, gfp);
		break;
	case 3:
		r.size = n * sizeof(u16);
		ptr = pool_zalloc_objs(r.pool, u16, n, gfp);
		break;
	default:
		r.size = sizeof(struct record) + n * sizeof(long);
		ptr = pool_zalloc_flex(r.pool, struct record, data, n, gfp);
	}
	r.gfp |= __GFP_ZERO;
	return keep(actor, &r, ptr);
}

static bool do_alloc_indirect(struct actor *actor)
{
	void *(*alloc)(struct pool *pool, size_t size, gfp_t gfp) = pool_alloc;
	struct request r = any_request(actor);

	OPTIMIZER_HIDE_VAR(alloc);
	return keep(actor, &r, alloc(r.pool, r.size, r.gfp));
}

static bool do_alloc_nolock(struct actor *actor)
{
	struct request r = any_request(actor);

	r.gfp = 0;
	return keep(actor, &r, pool_alloc_nolock(r.pool, r.size));
}

static bool do_cache_alloc(struct actor *actor)
{
	struct request r = cache_request(actor);
	void *ptr;

	if (!one_in(actor, 3))
		return keep(actor, &r, pool_cache_alloc(r.named->cache, r.gfp));
	ptr = pool_cache_zalloc(r.named->cache, r.gfp);
	r.gfp |= __GFP_ZERO;
	return keep(actor, &r, ptr);
}

static bool alloc_bulk(struct actor *actor, struct request r)
{
	unsigned int i, n = 1 + random_below(actor, MAX_BULK);
	void *objects[MAX_BULK];

	n = min3(n, actor->burst, actor->capacity - actor->count);
	if (r.size > SZ_16K)
		n = 1;
	if (one_in(actor, 4))
		r.gfp |= __GFP_ZERO;
	if (r.named ? !pool_cache_alloc_bulk(r.named->cache, r.gfp, n, objects) :
		      !pool_alloc_bulk(r.pool, r.size, r.gfp, n, objects))
		return keep(actor, &r, NULL);
	for (i = 0; i < n; i++) {
		if (require(objects[i], "%s: a bulk allocation has a hole", r.stage->name))
			keep(actor, &r, objects[i]);
	}
	return true;
}

static bool do_alloc_bulk(struct actor *actor)
{
	return alloc_bulk(actor, any_request(actor));
}

static bool do_cache_bulk(struct actor *actor)
{
	return alloc_bulk(actor, cache_request(actor));
}

/* From the cache @named, or with NULL from the class of @size. */
static __always_inline void *take(const struct request *r, struct named *named, size_t size)
{
	return named ? pool_cache_alloc(named->cache, r->gfp) : pool_alloc(r->pool, size, r->gfp);
}

static __always_inline void put(struct named *named, void *ptr)
{
	if (named)
		pool_cache_free(named->cache, ptr);
	else
		pool_free(ptr);
}

/* Many of one class in a row, so that magazines empty and are exchanged. */
static bool do_alloc_burst(struct actor *actor)
{
	unsigned int n = min(1 + random_below(actor, actor->burst), actor->capacity - actor->count);
	struct request r = one_in(actor, 3) ? cache_request(actor) : hot_request(actor);

	while (n && keep(actor, &r, take(&r, r.named, r.size)))
		n--;
	return !n;
}

static bool do_memdup(struct actor *actor)
{
	const struct item *source;
	struct request r;
	void *copy;

	if (!actor->count)
		return false;
	source = *pick(actor);
	r = make_request(actor, any_request(actor).stage, source->size);
	copy = pool_memdup(r.pool, source->ptr, r.size, r.gfp);
	if (copy)
		pattern_check(copy, r.size, source->tag, "pool_memdup");
	return keep(actor, &r, copy);
}

static bool do_strdup(struct actor *actor)
{
	static const char text[] = "Each suffix of this text is a string of another length.";
	const char *source = text + random_below(actor, sizeof(text));
	struct request r = make_request(actor, any_request(actor).stage, strlen(source) + 1);
	char *copy = pool_strdup(r.pool, source, r.gfp);

	if (copy && strcmp(copy, source))
		check_fail("%s: pool_strdup changed %zu bytes", r.stage->name, r.size);
	return keep(actor, &r, copy);
}

static bool do_free(struct actor *actor)
{
	pool_free(give_up(actor));
	return true;
}

/* The other ways of freeing get a cache's objects by chance. */
static bool do_cache_free(struct actor *actor)
{
	struct item **top = &actor->items[actor->count - 1], **item = top;

	while (!(*item)->named) {
		if (item == actor->items)
			return false;
		item--;
	}
	swap(*item, *top);
	actor->count--;
	item_free(actor, *top);
	return true;
}

static bool do_free_sized(struct actor *actor)
{
	struct item *item = *pick(actor);

	actor->count--;
	pool_free_sized(item_release(actor, item), item->size);
	return true;
}

static bool do_free_indirect(struct actor *actor)
{
	void (*free)(const void *ptr) = pool_free;

	OPTIMIZER_HIDE_VAR(free);
	free(give_up(actor));
	return true;
}

static bool do_free_sensitive(struct actor *actor)
{
	pool_free_sensitive(give_up(actor));
	return true;
}

static bool do_free_scoped(struct actor *actor)
{
	void *ptr __free(pool_free) = give_up(actor);

	return ptr;
}

static bool do_free_nolock(struct actor *actor)
{
	pool_free_nolock(give_up(actor));
	return true;
}

static bool do_free_bulk(struct actor *actor)
{
	unsigned int i, n = min(1 + random_below(actor, MAX_BULK), actor->burst);
	void *objects[MAX_BULK];

	for (i = 0; i < n; i++)
		objects[i] = actor->count && !one_in(actor, 8) ? give_up(actor) : NULL;
	pool_free_bulk(n, objects);
	return true;
}

static bool do_free_burst(struct actor *actor)
{
	unsigned int n = min(1 + random_below(actor, actor->burst), actor->count);

	for (; n; n--, actor->count--)
		item_free(actor, *pick(actor));
	return true;
}

/* Resizes @item's object to @request, and books the outcome. Leaves the contents alone. */
static bool resize(struct actor *actor, struct item *item, const struct request *request)
{
	void *ptr = pool_realloc(request->pool, item->ptr, request->size, request->gfp);
	struct item old = *item;

	if (ptr == old.ptr) {
		item->size = request->size;
		item->usable = pool_usable_size(ptr);
		ledger_of(actor, old.stage)->in_use += item->usable - old.usable;
		return require(item->usable >= item->size, "%s: realloc left %zu bytes for %zu",
			       old.stage->name, item->usable, item->size);
	}
	if (request->size >= old.size && request->size <= old.usable)
		check_fail("%s: growing from %zu to %zu of %zu usable bytes moved the object",
			   old.stage->name, old.size, request->size, old.usable);
	if (!book_alloc(actor, item, old.stage, ptr, request->size, request->gfp & ~__GFP_ZERO))
		return false;
	book_free(actor, &old);
	return true;
}

static bool do_realloc(struct actor *actor)
{
	struct item *item, old;
	struct request r;
	size_t size;

	if (!actor->count)
		return false;
	item = *pick(actor);
	old = *item;
	if (!old.stage->pool || !item_check(item))
		return false;
	size = one_in(actor, 2) ? random_size(actor) : old.size + random_below(actor, 16);
	r = make_request(actor, old.stage, size);
	if (!resize(actor, item, &r))
		return false;
	pattern_check(item->ptr, min(old.size, r.size), old.tag, "pool_realloc");
	item_fill(actor, item);
	return true;
}

/* With __GFP_ZERO on every call, whatever an object gains is zero, also after it shrank. */
static bool do_realloc_zero(struct actor *actor)
{
	struct request r = any_request(actor);
	unsigned long tag = next_tag(actor);
	unsigned int resized = 0;
	struct item item;

	r.gfp = (r.gfp | __GFP_ZERO) & ~__GFP_NOFAIL;
	if (!book(actor, &item, &r, pool_realloc(r.pool, NULL, r.size, r.gfp)))
		return false;
	for (; resized < 3; resized++) {
		size_t kept = item.size;

		pattern_write(item.ptr, kept, tag);
		r.size = 1 + random_below(actor, min_t(size_t, 2 * kept, SZ_32K));
		if (!resize(actor, &item, &r))
			break;
		kept = min(kept, r.size);
		pattern_check(item.ptr, kept, tag, "pool_realloc");
		if (memchr_inv(item.ptr + kept, 0, r.size - kept))
			check_fail("%s: growing from %zu to %zu bytes did not zero them",
				   r.stage->name, kept, r.size);
	}
	book_free(actor, &item);
	return require(pool_realloc(r.pool, item.ptr, 0, r.gfp) == ZERO_SIZE_PTR,
		       "%s: pool_realloc to 0 bytes gave an object", r.stage->name) && resized;
}

static bool do_pass_on(struct actor *actor)
{
	bool give = actor->count == actor->capacity || (actor->count && one_in(actor, 2));
	struct item **item = give ? pick(actor) : &actor->items[actor->count];

	item_exchange(actor, item);
	actor->count += !!(*item)->ptr - give;
	return true;
}

static struct record *record_create(struct actor *actor, struct stage *stage)
{
	size_t size = sizeof(struct record) + random_below(actor, one_in(actor, 64) ? SZ_8K : 200);
	struct named *named = &stage->caches[random_below(actor, NR_CACHES)];
	struct record *record;
	struct request r;
	struct item item;

	if (named->size >= sizeof(*record) && one_in(actor, 2))
		size = named->size;
	else
		named = NULL;
	r = make_request(actor, stage, size);
	r.named = named;
	record = take(&r, named, size);
	if (!book(actor, &item, &r, record))
		return NULL;
	item.tag = next_tag(actor);
	record->item = item;
	pattern_write(record->data, size - sizeof(*record), item.tag);
	return record;
}

static void record_retire(struct actor *actor, struct record *record)
{
	if (record)
		book_free(actor, &record->item);
	pool_free_rcu(record, rcu);
}

static void publish(struct actor *actor, unsigned int slot, struct record *record)
{
	record_retire(actor, unrcu_pointer(xchg(&published[slot], RCU_INITIALIZER(record))));
}

static bool do_free_rcu(struct actor *actor)
{
	if (!READ_ONCE(torture_rcu_round))
		return false;
	publish(actor, random_below(actor, ARRAY_SIZE(published)),
		record_create(actor, any_request(actor).stage));
	return true;
}

/* Reads until the record has been retired, if that happens soon, and then once more. */
static bool do_read_rcu(struct actor *actor)
{
	struct record __rcu **slot = &published[random_below(actor, ARRAY_SIZE(published))];
	unsigned int patience = actor->burst;
	struct record *record;
	struct item item;

	rcu_read_lock();
	record = rcu_dereference(*slot);
	if (record) {
		item = record->item;
		while (patience-- && rcu_access_pointer(*slot) == record)
			prandom_u32_state(&actor->random);
		if (require(item.ptr == record && READ_ONCE(record->item.ptr) == record &&
			    READ_ONCE(record->item.tag) == item.tag,
			    "an object changed under an RCU reader"))
			pattern_check(record->data, item.size - sizeof(*record), item.tag,
				      "an RCU reader");
	}
	rcu_read_unlock();
	return record;
}

void operations_unpublish(struct actor *director)
{
	unsigned int slot;

	for (slot = 0; slot < ARRAY_SIZE(published); slot++)
		publish(director, slot, NULL);
}

/* Leaves frees of both deferred kinds pending in @stage. */
void operations_defer_frees(struct actor *director, struct stage *stage)
{
	unsigned int n = random_below(director, 200);
	struct record *record;

	while (n-- && (record = record_create(director, stage))) {
		if (n % 2) {
			record_retire(director, record);
		} else {
			book_free(director, &record->item);
			pool_free_nolock(record);
		}
	}
}

/* The reserve has an element for every actor, so this may never fail. */
static bool do_mempool(struct actor *actor)
{
	struct stage *stage = &stages[random_below(actor, NR_STAGES)];
	unsigned long tag = next_tag(actor);
	void *element;

	if (!stage->reserve)
		return false;
	element = mempool_alloc(stage->reserve, actor->gfp);
	if (!require(element, "%s: the reserve ran out", stage->name))
		return false;
	pattern_write(element, RESERVE_SIZE, tag);
	pattern_check(element, RESERVE_SIZE, tag, "a mempool's element");
	mempool_free(element, stage->reserve);
	return true;
}

static bool do_edges(struct actor *actor)
{
	struct request r = any_request(actor);
	void *nothing = pool_alloc(r.pool, 0, r.gfp);
	struct pool_stats stats;

	if (one_in(actor, 16))
		stage_get_stats(r.stage, &stats);
	pool_free(nothing);
	pool_free(NULL);
	ledger_of(actor, r.stage)->failures++;
	return require(nothing == ZERO_SIZE_PTR, "%s: 0 bytes gave an object", r.stage->name) &&
	       require(!pool_alloc(r.pool, POOL_MAX_SIZE + r.size, r.gfp),
		       "%s: more than POOL_MAX_SIZE gave an object", r.stage->name);
}

/*
 * Little but the fast paths, so that most interrupts land inside them. An object handed
 * out twice spoils a stamp here, or the pattern of whoever else got it.
 */
static __always_inline bool
hammer(struct actor *actor, const struct request *r, struct named *named, size_t size)
{
	struct ledger *ledger = ledger_of(actor, r->stage);
	unsigned long stamp = next_tag(actor);
	unsigned long *first, *second;
	unsigned int i;

	for (i = 0; i < actor->burst; i++) {
		first = take(r, named, size);
		if (!first)
			break;
		WRITE_ONCE(*first, stamp + i);
		ledger->allocs++;

		second = take(r, named, size);
		if (!second) {
			put(named, first);
			break;
		}
		WRITE_ONCE(*second, stamp - i - 1);
		ledger->allocs++;

		if (READ_ONCE(*first) != stamp + i)
			goto shared;
		put(named, first);
		if (READ_ONCE(*second) != stamp - i - 1)
			goto shared;
		put(named, second);
	}
	return i == actor->burst || book(actor, NULL, r, NULL);

shared:
	check_fail("%s: an object of %zu bytes has two owners", r->stage->name, size);
	return false;
}

enum sized_work { ALLOC, ZALLOC, HAMMER };

static __always_inline bool
with_size(struct actor *actor, struct request *r, enum sized_work work, size_t size)
{
	void *ptr;

	if (work == HAMMER)
		return hammer(actor, r, NULL, size);
	if (work == ALLOC)
		return keep(actor, r, pool_alloc(r->pool, size, r->gfp));
	ptr = pool_zalloc(r->pool, size, r->gfp);
	r->gfp |= __GFP_ZERO;
	return keep(actor, r, ptr);
}

/* Where the compiler sees the size, it resolves the class and zeroes with plain stores. */
static bool with_known_size(struct actor *actor, enum sized_work work)
{
	struct request r = hot_request(actor);

	switch (r.size) {
	case 8:
		return with_size(actor, &r, work, 8);
	case 24:
		return with_size(actor, &r, work, 24);
	case 64:
		return with_size(actor, &r, work, 64);
	case 100:
		return with_size(actor, &r, work, 100);
	case 128:
		return with_size(actor, &r, work, 128);
	case 320:
		return with_size(actor, &r, work, 320);
	case 1024:
		return with_size(actor, &r, work, 1024);
	case 4096:
		return with_size(actor, &r, work, 4096);
	}
	return work == HAMMER && hammer(actor, &r, NULL, r.size);
}

static bool do_constant(struct actor *actor)
{
	return with_known_size(actor, one_in(actor, 2) ? ALLOC : ZALLOC);
}

static bool do_hammer(struct actor *actor)
{
	return with_known_size(actor, HAMMER);
}

static bool do_cache_hammer(struct actor *actor)
{
	struct request r = cache_request(actor);

	return hammer(actor, &r, r.named, r.size);
}

#define GROWS		BIT(0)	/* needs an empty item */
#define SHRINKS		BIT(1)	/* needs an object */
#define ANY_CONTEXT	BIT(2)
#define OPERATION(name, weight, flags) { #name, do_##name, weight, flags }

static const struct operation {
	const char *name;
	bool (*run)(struct actor *actor);	/* false: it achieved nothing */
	unsigned int weight, flags;
} operations[] = {
	OPERATION(hammer, 12, 0),
	OPERATION(alloc, 10, GROWS),
	OPERATION(free, 12, SHRINKS),
	OPERATION(pass_on, 10, ANY_CONTEXT),
	OPERATION(alloc_nolock, 6, GROWS | ANY_CONTEXT),
	OPERATION(free_nolock, 6, SHRINKS | ANY_CONTEXT),
	OPERATION(cache_hammer, 8, 0),
	OPERATION(cache_alloc, 10, GROWS),
	OPERATION(cache_bulk, 1, GROWS),
	OPERATION(cache_free, 8, SHRINKS),
	OPERATION(zalloc, 3, GROWS),
	OPERATION(constant, 6, GROWS),
	OPERATION(typed, 2, GROWS),
	OPERATION(alloc_indirect, 2, GROWS),
	OPERATION(alloc_bulk, 2, GROWS),
	OPERATION(alloc_burst, 1, GROWS),
	OPERATION(memdup, 1, GROWS),
	OPERATION(strdup, 1, GROWS),
	OPERATION(free_sized, 3, SHRINKS),
	OPERATION(free_indirect, 2, SHRINKS),
	OPERATION(free_sensitive, 2, SHRINKS),
	OPERATION(free_scoped, 2, SHRINKS),
	OPERATION(free_bulk, 2, SHRINKS),
	OPERATION(free_burst, 1, SHRINKS),
	OPERATION(realloc, 2, 0),
	OPERATION(realloc_zero, 1, 0),
	OPERATION(free_rcu, 4, 0),
	OPERATION(read_rcu, 2, 0),
	OPERATION(mempool, 3, 0),
	OPERATION(edges, 1, 0),
};

static_assert(ARRAY_SIZE(operations) <= MAX_OPERATIONS);

#define MAX_WEIGHT 12

static bool suits(struct actor *actor, const struct operation *operation)
{
	if (actor->nolock_only && !(operation->flags & ANY_CONTEXT))
		return false;
	if (operation->flags & GROWS)
		return actor->count < actor->capacity && (!actor->ebbing || one_in(actor, 3));
	if (operation->flags & SHRINKS)
		return actor->count && (actor->ebbing || one_in(actor, 3));
	return true;
}

/* Runs one operation that the actor's context and stock allow. */
void operations_step(struct actor *actor)
{
	unsigned int i;

	if (!actor->count || actor->count == actor->capacity)
		actor->ebbing = actor->count;
	/* What the actor has yet to do goes first, so that a slow kernel gets round to it all. */
	do {
		i = random_below(actor, ARRAY_SIZE(operations));
	} while ((actor->done[i] && random_below(actor, MAX_WEIGHT) >= operations[i].weight) ||
		 !suits(actor, &operations[i]));

	actor->done[i] += operations[i].run(actor);
	actor->steps++;
}

static u64 times_done(enum role role, unsigned int operation)
{
	struct actor *actor;
	u64 sum = 0;

	for_each_actor(actor) {
		if (actor->role == role)
			sum += actor->done[operation];
	}
	return sum;
}

/* Whether each of @roles has succeeded at every operation that is legal for it. */
bool operations_covered(unsigned long roles, bool complain)
{
	unsigned int role, i;

	for_each_set_bit(role, &roles, NR_ROLES) {
		for (i = 0; i < ARRAY_SIZE(operations); i++) {
			if (times_done(role, i) ||
			    (role_is_nolock_only(role) && !(operations[i].flags & ANY_CONTEXT)))
				continue;
			if (complain)
				check_fail("no %s did %s", role_names[role], operations[i].name);
			return false;
		}
	}
	return true;
}

void operations_print(void)
{
	unsigned int i;

	note("%-15s %10s %10s %10s %10s %10s", "operation", role_names[ROLE_TASK],
	     role_names[ROLE_PREEMPTER], role_names[ROLE_SOFTIRQ], role_names[ROLE_HARDIRQ],
	     role_names[ROLE_NMI]);
	for (i = 0; i < ARRAY_SIZE(operations); i++)
		note("%-15s %10llu %10llu %10llu %10llu %10llu", operations[i].name,
		     times_done(ROLE_TASK, i), times_done(ROLE_PREEMPTER, i),
		     times_done(ROLE_SOFTIRQ, i), times_done(ROLE_HARDIRQ, i),
		     times_done(ROLE_NMI, i));
}
