// SPDX-License-Identifier: GPL-2.0
/*
 * Lets a guest script use and misuse a pool, one call at a time.
 *
 * The module owns a pool called "probe" and a table of pointers. Writing
 *
 *	VERB [SLOTS [A [B]]]
 *
 * to the parameter "run" calls probe_VERB() on each slot of a list like "0-99,120".
 * A slot keeps its pointer after a free, so that the script can go on to misuse it.
 */
#include <linux/bitmap.h>
#include <linux/mempool.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/vmalloc.h>
#include <pool_alloc.h>

#define NR_SLOTS	16384
#define BULK		8

static bool checking;
module_param(checking, bool, 0444);
MODULE_PARM_DESC(checking, "Create the pool with POOL_DEBUG");

static bool account;
module_param(account, bool, 0444);
MODULE_PARM_DESC(account, "Create the pool with POOL_ACCOUNT");

static unsigned long result;
module_param(result, ulong, 0444);
MODULE_PARM_DESC(result, "The sum, over its slots, of what the last command measured");

/* A verb returns an error, or a number to add to the result. */
struct verb {
	const char *name;
	long (*call)(void **slot, long a, long b);
};

struct deferred {
	struct rcu_head rcu;
};

static struct pool *pool;
static mempool_t *reserve;
static void *slots[NR_SLOTS];
static LIST_HEAD(hoard);

static long store(void **slot, void *object)
{
	WRITE_ONCE(*slot, object);
	return object ? 0 : -ENOMEM;
}

/* Allocation */

static long probe_alloc(void **slot, long size, long b)
{
	return store(slot, pool_alloc(pool, size, GFP_KERNEL));
}

static long probe_zalloc(void **slot, long size, long b)
{
	return store(slot, pool_zalloc(pool, size, GFP_KERNEL));
}

static long probe_alloc_atomic(void **slot, long size, long b)
{
	return store(slot, pool_alloc(pool, size, GFP_NOWAIT | __GFP_NOWARN));
}

/* A constant size takes another path through the header. */
static long probe_alloc_64(void **slot, long a, long b)
{
	return store(slot, pool_alloc(pool, 64, GFP_KERNEL));
}

/* Fills BULK slots, starting with this one. */
static long probe_alloc_bulk(void **slot, long size, long b)
{
	if (slot + BULK > slots + NR_SLOTS)
		return -ERANGE;
	return pool_alloc_bulk(pool, size, GFP_KERNEL, BULK, slot) ? 0 : -ENOMEM;
}

static long probe_realloc(void **slot, long size, long zero)
{
	void *object = pool_realloc(pool, *slot, size, GFP_KERNEL | (zero ? __GFP_ZERO : 0));

	return object ? store(slot, object) : -ENOMEM;
}

static long probe_usable_size(void **slot, long a, long b)
{
	return pool_usable_size(*slot);
}

/* Freeing */

static long probe_free(void **slot, long offset, long b)
{
	pool_free(*slot + offset);
	return 0;
}

static long probe_free_sized(void **slot, long size, long b)
{
	pool_free_sized(*slot, size);
	return 0;
}

static long probe_free_sensitive(void **slot, long a, long b)
{
	pool_free_sensitive(*slot);
	return 0;
}

static long probe_free_bulk(void **slot, long a, long b)
{
	if (slot + BULK > slots + NR_SLOTS)
		return -ERANGE;
	pool_free_bulk(BULK, slot);
	return 0;
}

static long probe_free_rcu(void **slot, long a, long b)
{
	struct deferred *object = *slot;

	pool_free_rcu(object, rcu);
	return 0;
}

/* Reads the object as a reader may, between its deferred free and the grace period. */
static long probe_free_rcu_and_read(void **slot, long offset, long b)
{
	u8 byte;

	rcu_read_lock();
	probe_free_rcu(slot, 0, 0);
	byte = READ_ONCE(*(u8 *)(*slot + offset));
	rcu_read_unlock();
	return byte;
}

/* A mempool on top of the pool */

static long probe_reserve_create(void **slot, long min_nr, long size)
{
	mempool_destroy(reserve);
	reserve = pool_mempool_create(pool, min_nr, size);
	return reserve ? 0 : -ENOMEM;
}

static long probe_reserve_alloc(void **slot, long a, long b)
{
	return store(slot, mempool_alloc(reserve, GFP_NOWAIT));
}

static long probe_reserve_free(void **slot, long a, long b)
{
	mempool_free(*slot, reserve);
	return 0;
}

/* The kernel's allocators */

static long probe_kmalloc(void **slot, long size, long b)
{
	return store(slot, kmalloc(size, GFP_KERNEL));
}

static long probe_kfree(void **slot, long a, long b)
{
	kfree(*slot);
	return 0;
}

static long probe_kfree_rcu(void **slot, long a, long b)
{
	struct deferred *object = *slot;

	kfree_rcu(object, rcu);
	return 0;
}

static long probe_vmalloc(void **slot, long size, long b)
{
	return store(slot, vmalloc(size));
}

static long probe_vfree(void **slot, long a, long b)
{
	vfree(*slot);
	return 0;
}

/* Takes @count blocks of @order from the page allocator, and writes over them. */
static long probe_hoard_pages(void **slot, long count, long order)
{
	struct folio *folio;

	for (; count && (folio = folio_alloc(GFP_KERNEL, order)); count--) {
		memset(folio_address(folio), 0xee, folio_size(folio));
		list_add(&folio->lru, &hoard);
	}
	return count ? -ENOMEM : 0;
}

static long probe_release_pages(void **slot, long a, long b)
{
	struct folio *folio, *next;

	list_for_each_entry_safe(folio, next, &hoard, lru)
		folio_put(folio);
	INIT_LIST_HEAD(&hoard);
	return 0;
}

/* An object's bytes */

static long probe_read(void **slot, long offset, long b)
{
	return READ_ONCE(*(u8 *)(*slot + offset));
}

static long probe_write(void **slot, long offset, long byte)
{
	WRITE_ONCE(*(u8 *)(*slot + offset), byte);
	return 0;
}

static long probe_atomic_inc(void **slot, long offset, long b)
{
	atomic_inc(*slot + offset);
	return 0;
}

/* Byte by byte, because older compilers give KASAN no view of memset(). */
static long probe_fill(void **slot, long length, long byte)
{
	while (length--)
		probe_write(slot, length, byte);
	return 0;
}

static long probe_memchr(void **slot, long length, long byte)
{
	return !!memchr(*slot, byte, length);
}

/* Counts the first @length bytes that equal @byte, by whole words: no link is one by chance. */
static long probe_count(void **slot, long length, long byte)
{
	const unsigned long *word;
	long matches = 0;

	for (word = *slot; (void *)(word + 1) <= *slot + length; word++)
		if (*word == REPEAT_BYTE(byte))
			matches += sizeof(*word);
	return matches;
}

/* KMSAN reports a value only once something depends on it. */
static long probe_branch_on(void **slot, long offset, long b)
{
	if (*(u8 *)(*slot + offset) == 0x5a)
		cpu_relax();
	return 0;
}

/* The pointers themselves */

static long probe_page_offset(void **slot, long a, long b)
{
	return offset_in_page(*slot);
}

/* Counts the other slots that hold the same pointer. */
static long probe_aliases(void **slot, long a, long b)
{
	long i, aliases = -1;

	for (i = 0; i < NR_SLOTS; i++)
		aliases += slots[i] == *slot;
	return aliases;
}

/* Copies the pointer to the slot that is @distance further on. */
static long probe_copy(void **slot, long distance, long b)
{
	if (distance < 0 || distance >= slots + NR_SLOTS - slot)
		return -ERANGE;
	return store(slot + distance, *slot);
}

static long probe_forget(void **slot, long a, long b)
{
	*slot = NULL;
	return 0;
}

/* Hides a pointer from kmemleak; a second call brings it back. */
static long probe_flip(void **slot, long a, long b)
{
	*slot = (void *)~(unsigned long)*slot;
	return 0;
}

/* Gives the object the only visible pointer to a new kmalloc object, hidden in the next slot. */
static long probe_adopt(void **slot, long offset, long size)
{
	if (slot + 1 == slots + NR_SLOTS)
		return -ERANGE;
	return store(slot + 1, kzalloc(size, GFP_KERNEL)) ?: store(*slot + offset, slot[1]) ?:
	       probe_flip(slot + 1, 0, 0);
}

/* The whole pool */

static size_t evict(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	size_t released = 0;
	unsigned int i;

	for (i = 0; i < NR_SLOTS && released < bytes; i++) {
		void *object = xchg(&slots[i], NULL);

		if (object) {
			released += pool_usable_size(object);
			pool_free(object);
		}
	}
	return released;
}

/* From now on the slots are a cache, whose lowest objects go when memory is short. */
static long probe_evict_on_demand(void **slot, long a, long b)
{
	static struct pool_reclaimer reclaimer = { .reclaim = evict };

	return pool_register_reclaim(pool, &reclaimer);
}

static long probe_trim(void **slot, long a, long b)
{
	return pool_trim(pool);
}

static long probe_reset(void **slot, long a, long b)
{
	pool_reset(pool);
	return 0;
}

static long probe_destroy(void **slot, long a, long b)
{
	mempool_destroy(reserve);
	reserve = NULL;
	pool_destroy(pool);
	pool = NULL;
	return 0;
}

#define VERB(verb) { #verb, probe_##verb }

static const struct verb verbs[] = {
	VERB(alloc), VERB(zalloc), VERB(alloc_atomic), VERB(alloc_64), VERB(alloc_bulk),
	VERB(realloc), VERB(usable_size),
	VERB(free), VERB(free_sized), VERB(free_sensitive), VERB(free_bulk), VERB(free_rcu),
	VERB(free_rcu_and_read),
	VERB(reserve_create), VERB(reserve_alloc), VERB(reserve_free),
	VERB(kmalloc), VERB(kfree), VERB(kfree_rcu), VERB(vmalloc), VERB(vfree),
	VERB(hoard_pages), VERB(release_pages),
	VERB(read), VERB(write), VERB(atomic_inc), VERB(fill), VERB(memchr), VERB(count),
	VERB(branch_on),
	VERB(page_offset), VERB(aliases), VERB(copy), VERB(forget), VERB(flip), VERB(adopt),
	VERB(evict_on_demand), VERB(trim), VERB(reset), VERB(destroy),
};

static const struct verb *find_verb(const char *name)
{
	const struct verb *verb;

	for (verb = verbs; verb < verbs + ARRAY_SIZE(verbs); verb++)
		if (!strcmp(verb->name, name))
			return verb;
	return NULL;
}

/* The kernel runs one write to a module's parameters at a time. */
static int run_command(const char *command, const struct kernel_param *param)
{
	static DECLARE_BITMAP(chosen, NR_SLOTS);
	char name[32] = "", list[32] = "0";
	const struct verb *verb;
	long a = 0, b = 0;
	unsigned int i;

	if (sscanf(command, "%31s %31s %li %li", name, list, &a, &b) < 1)
		return -EINVAL;
	verb = find_verb(name);
	if (!verb || bitmap_parselist(list, chosen, NR_SLOTS))
		return -EINVAL;

	result = 0;
	for_each_set_bit(i, chosen, NR_SLOTS) {
		long value = verb->call(&slots[i], a, b);

		if (value < 0)
			return value;
		result += value;
		cond_resched();
	}
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = run_command };
module_param_cb(run, &run_ops, NULL, 0200);
MODULE_PARM_DESC(run, "VERB [SLOTS [A [B]]]");

static int __init probe_init(void)
{
	struct pool_config config = {
		.flags = (checking ? POOL_DEBUG : 0) | (account ? POOL_ACCOUNT : 0),
	};

	pool = pool_create("probe", &config);
	return pool ? 0 : -ENOMEM;
}
module_init(probe_init);

static void __exit probe_exit(void)
{
	probe_destroy(NULL, 0, 0);
	probe_release_pages(NULL, 0, 0);
}
module_exit(probe_exit);

MODULE_DESCRIPTION("Uses and misuses a pool on a script's command");
MODULE_LICENSE("GPL");
