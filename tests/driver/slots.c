// SPDX-License-Identifier: GPL-2.0
/*
 * Verbs that use and misuse single objects, through a table of pointers. A slot keeps its
 * pointer after a free, so that the script can go on to misuse it.
 */
#include "driver.h"

#include <linux/bitmap.h>
#include <linux/mm.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#define NR_SLOTS	16384
#define BULK		8

struct deferred {
	struct rcu_head rcu;
};

/* One command runs at a time, for this subject. */
static DEFINE_MUTEX(command_lock);
static struct subject *subject;

static void *slots[NR_SLOTS];
static LIST_HEAD(hoard);

static long store(void **slot, void *object)
{
	WRITE_ONCE(*slot, object);
	return object ? 0 : -ENOMEM;
}

/* Allocation */

static long slot_alloc(void **slot, long size, long b)
{
	return store(slot, pool_alloc(subject->pool, size, GFP_KERNEL));
}

static long slot_zalloc(void **slot, long size, long b)
{
	return store(slot, pool_zalloc(subject->pool, size, GFP_KERNEL));
}

static long slot_alloc_atomic(void **slot, long size, long b)
{
	return store(slot, pool_alloc(subject->pool, size, GFP_NOWAIT | __GFP_NOWARN));
}

static long slot_alloc_accounted(void **slot, long size, long b)
{
	return store(slot, pool_alloc(subject->pool, size, GFP_KERNEL_ACCOUNT));
}

/* A constant size takes another path through the header. */
static long slot_alloc_bh(void **slot, long size, long b)
{
	long error;

	local_bh_disable();
	error = slot_alloc_atomic(slot, size, b);
	local_bh_enable();
	return error;
}

static long slot_alloc_64(void **slot, long a, long b)
{
	return store(slot, pool_alloc(subject->pool, 64, GFP_KERNEL));
}

/* Fills BULK slots, starting with this one. */
static long slot_alloc_bulk(void **slot, long size, long b)
{
	if (slot + BULK > slots + NR_SLOTS)
		return -ERANGE;
	return pool_alloc_bulk(subject->pool, size, GFP_KERNEL, BULK, slot) ? 0 : -ENOMEM;
}

static long slot_realloc(void **slot, long size, long zero)
{
	gfp_t gfp = GFP_KERNEL | (zero ? __GFP_ZERO : 0);
	void *object = pool_realloc(subject->pool, *slot, size, gfp);

	return object ? store(slot, object) : -ENOMEM;
}

static long slot_usable_size(void **slot, long a, long b)
{
	return pool_usable_size(*slot);
}

/* Freeing */

static long slot_free(void **slot, long offset, long b)
{
	pool_free(*slot + offset);
	return 0;
}

static long slot_free_sized(void **slot, long size, long b)
{
	pool_free_sized(*slot, size);
	return 0;
}

static long slot_free_sensitive(void **slot, long a, long b)
{
	pool_free_sensitive(*slot);
	return 0;
}

static long slot_free_nolock(void **slot, long a, long b)
{
	pool_free_nolock(*slot);
	return 0;
}

static long slot_free_bulk(void **slot, long a, long b)
{
	if (slot + BULK > slots + NR_SLOTS)
		return -ERANGE;
	pool_free_bulk(BULK, slot);
	return 0;
}

static long slot_free_rcu(void **slot, long a, long b)
{
	struct deferred *object = *slot;

	pool_free_rcu(object, rcu);
	return 0;
}

/* Reads the object as a reader may, between its deferred free and the grace period. */
static long slot_free_rcu_and_read(void **slot, long offset, long b)
{
	u8 byte;

	rcu_read_lock();
	slot_free_rcu(slot, 0, 0);
	byte = READ_ONCE(*(u8 *)(*slot + offset));
	rcu_read_unlock();
	return byte;
}

/* The subject's newest named cache */

static long slot_cache_alloc(void **slot, long a, long b)
{
	return store(slot, pool_cache_alloc(subject->cache, GFP_KERNEL));
}

static long slot_cache_zalloc(void **slot, long a, long b)
{
	return store(slot, pool_cache_zalloc(subject->cache, GFP_KERNEL));
}

static long slot_cache_alloc_accounted(void **slot, long a, long b)
{
	return store(slot, pool_cache_alloc(subject->cache, GFP_KERNEL_ACCOUNT));
}

static long slot_cache_alloc_bulk(void **slot, long a, long b)
{
	if (slot + BULK > slots + NR_SLOTS)
		return -ERANGE;
	return pool_cache_alloc_bulk(subject->cache, GFP_KERNEL, BULK, slot) ? 0 : -ENOMEM;
}

static long slot_cache_free(void **slot, long offset, long b)
{
	pool_cache_free(subject->cache, *slot + offset);
	return 0;
}

/* A mempool on top of the pool */

static long slot_reserve_create(void **slot, long min_nr, long size)
{
	mempool_destroy(subject->reserve);
	subject->reserve = pool_mempool_create(subject->pool, min_nr, size);
	return subject->reserve ? 0 : -ENOMEM;
}

static long slot_reserve_alloc(void **slot, long a, long b)
{
	return store(slot, mempool_alloc(subject->reserve, GFP_NOWAIT));
}

static long slot_reserve_free(void **slot, long a, long b)
{
	mempool_free(*slot, subject->reserve);
	return 0;
}

/* The kernel's allocators */

static long slot_kmalloc(void **slot, long size, long b)
{
	return store(slot, kmalloc(size, GFP_KERNEL));
}

static long slot_kfree(void **slot, long a, long b)
{
	kfree(*slot);
	return 0;
}

/* For a kernel where this kills the caller. Unlike a slot's verb, a scenario holds no lock. */
static void kfree_new(unsigned long size)
{
	kfree(pool_alloc(subject_find(0)->pool, size, GFP_KERNEL));
}

static long slot_kfree_rcu(void **slot, long a, long b)
{
	struct deferred *object = *slot;

	kfree_rcu(object, rcu);
	return 0;
}

static long slot_vmalloc(void **slot, long size, long b)
{
	return store(slot, vmalloc(size));
}

static long slot_vfree(void **slot, long a, long b)
{
	vfree(*slot);
	return 0;
}

/* Takes @count blocks of @order from the page allocator, and writes over them. */
static long slot_hoard_pages(void **slot, long count, long order)
{
	struct page *page;

	for (; count && (page = alloc_pages(GFP_KERNEL | __GFP_COMP, order)); count--) {
		memset(page_address(page), 0xee, page_size(page));
		list_add(&page->lru, &hoard);
	}
	return count ? -ENOMEM : 0;
}

static long slot_release_pages(void **slot, long a, long b)
{
	struct page *page, *next;

	list_for_each_entry_safe(page, next, &hoard, lru)
		put_page(page);
	INIT_LIST_HEAD(&hoard);
	return 0;
}

/* An object's bytes */

static long slot_read(void **slot, long offset, long b)
{
	return READ_ONCE(*(u8 *)(*slot + offset));
}

static long slot_write(void **slot, long offset, long byte)
{
	WRITE_ONCE(*(u8 *)(*slot + offset), byte);
	return 0;
}

static long slot_atomic_inc(void **slot, long offset, long b)
{
	atomic_inc(*slot + offset);
	return 0;
}

/* Byte by byte, because older compilers give KASAN no view of memset(). */
static long slot_fill(void **slot, long length, long byte)
{
	while (length--)
		slot_write(slot, length, byte);
	return 0;
}

static long slot_memchr(void **slot, long length, long byte)
{
	return !!memchr(*slot, byte, length);
}

/* Counts the first @length bytes that equal @byte, by whole words: no link is one by chance. */
static long slot_count(void **slot, long length, long byte)
{
	const unsigned long *word;
	long matches = 0;

	for (word = *slot; (void *)(word + 1) <= *slot + length; word++)
		if (*word == REPEAT_BYTE(byte))
			matches += sizeof(*word);
	return matches;
}

/* KMSAN reports a value only once something depends on it. */
static long slot_branch_on(void **slot, long offset, long b)
{
	if (*(u8 *)(*slot + offset) == 0x5a)
		cpu_relax();
	return 0;
}

/* The pointers themselves */

static long slot_page_offset(void **slot, long a, long b)
{
	return offset_in_page(*slot);
}

/* Points at an address in the direct map that has no struct page, nor any near it. */
static long slot_point_into_hole(void **slot, long a, long b)
{
	unsigned long pfn, step = SZ_128M >> PAGE_SHIFT, first = PHYS_PFN(__pa(PAGE_OFFSET));

	for (pfn = first + step / 2; pfn < PHYS_PFN(__pa(high_memory - 1)); pfn += step) {
		if (!pfn_valid(pfn))
			return store(slot, __va(PFN_PHYS(pfn)));
	}
	return -ENOENT;
}

/* Counts the other slots that hold the same pointer. */
static long slot_aliases(void **slot, long a, long b)
{
	long i, aliases = -1;

	for (i = 0; i < NR_SLOTS; i++)
		aliases += slots[i] == *slot;
	return aliases;
}

/* Copies the pointer to the slot that is @distance further on. */
static long slot_copy(void **slot, long distance, long b)
{
	if (distance < 0 || distance >= slots + NR_SLOTS - slot)
		return -ERANGE;
	return store(slot + distance, *slot);
}

static long slot_forget(void **slot, long a, long b)
{
	*slot = NULL;
	return 0;
}

/* Hides a pointer from kmemleak; a second call brings it back. */
static long slot_flip(void **slot, long a, long b)
{
	*slot = (void *)~(unsigned long)*slot;
	return 0;
}

/* Gives the object the only visible pointer to a new kmalloc object, hidden in the next slot. */
static long slot_adopt(void **slot, long offset, long size)
{
	if (slot + 1 == slots + NR_SLOTS)
		return -ERANGE;
	return store(slot + 1, kzalloc(size, GFP_KERNEL)) ?: store(*slot + offset, slot[1]) ?:
	       slot_flip(slot + 1, 0, 0);
}

/* The slots as a cache */

static size_t evict_slots(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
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
static long slot_evict_on_demand(void **slot, long a, long b)
{
	static struct pool_reclaimer reclaimer = { .reclaim = evict_slots };

	return pool_register_reclaim(subject->pool, &reclaimer);
}

const struct verb slot_verbs[] = {
	SLOT_VERB(alloc), SLOT_VERB(zalloc), SLOT_VERB(alloc_atomic), SLOT_VERB(alloc_64),
	SLOT_VERB(alloc_accounted), SLOT_VERB(alloc_bulk), SLOT_VERB(realloc),
	SLOT_VERB(usable_size), SLOT_VERB(alloc_bh),
	SLOT_VERB(free), SLOT_VERB(free_sized), SLOT_VERB(free_sensitive), SLOT_VERB(free_bulk),
	SLOT_VERB(free_nolock), SLOT_VERB(free_rcu), SLOT_VERB(free_rcu_and_read),
	SLOT_VERB(cache_alloc), SLOT_VERB(cache_zalloc), SLOT_VERB(cache_alloc_accounted),
	SLOT_VERB(cache_alloc_bulk), SLOT_VERB(cache_free),
	SLOT_VERB(reserve_create), SLOT_VERB(reserve_alloc), SLOT_VERB(reserve_free),
	SLOT_VERB(kmalloc), SLOT_VERB(kfree), SLOT_VERB(kfree_rcu), SLOT_VERB(vmalloc),
	SLOT_VERB(vfree), SLOT_VERB(hoard_pages), SLOT_VERB(release_pages),
	SLOT_VERB(read), SLOT_VERB(write), SLOT_VERB(atomic_inc), SLOT_VERB(fill),
	SLOT_VERB(memchr), SLOT_VERB(count), SLOT_VERB(branch_on),
	SLOT_VERB(point_into_hole),
	SLOT_VERB(page_offset), SLOT_VERB(aliases), SLOT_VERB(copy), SLOT_VERB(forget),
	SLOT_VERB(flip), SLOT_VERB(adopt),
	SLOT_VERB(evict_on_demand),
	SCENARIO(kfree_new),
	{}
};

long slots_run(struct subject *whose, const struct verb *verb, const char *list, long a, long b)
{
	static DECLARE_BITMAP(chosen, NR_SLOTS);
	long sum = 0, value;
	unsigned int i;

	mutex_lock(&command_lock);
	subject = whose;
	value = bitmap_parselist(list, chosen, NR_SLOTS);
	for_each_set_bit(i, chosen, NR_SLOTS) {
		if (value < 0)
			break;
		value = verb->on_slot(&slots[i], a, b);
		sum += value;
		cond_resched();
	}
	mutex_unlock(&command_lock);
	return value < 0 ? value : sum;
}

void slots_exit(void)
{
	slot_release_pages(NULL, 0, 0);
}
