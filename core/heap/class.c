// SPDX-License-Identifier: GPL-2.0
/*
 * A pool's classes. A size class is made when it is first used, and a named one on request. From
 * then on the two differ only in where their slots lie, and in that a named one never lends or
 * borrows a block.
 */

#include "heap.h"

void *pool_class_closed[2] __ro_after_init;

static size_t class_bytes(void)
{
	struct pool_class *class;

	return struct_size(class, bins, POOL_ARENA_RESERVE + 1);
}

static struct pool_class *new_class(struct pool_heap *heap, size_t size, gfp_t gfp)
{
	struct pool_class *class = pool_meta_alloc(heap->base, class_bytes(), gfp, NUMA_NO_NODE);

	if (class) {
		class->heap = heap;
		class->size = size;
	}
	return class;
}

static void link_class(struct pool_class *class)
{
	struct pool_class **link = &class->heap->largest;

	lockdep_assert_held(&class->heap->class_lock);
	while (*link && (*link)->size > class->size)
		link = &(*link)->next;
	class->next = *link;
	/* Whoever finds the class on the list must see it whole. */
	smp_store_release(link, class);
}

/* The size class with this @number. Returns NULL if it cannot be made. */
struct pool_class *pool_class_get(struct pool_heap *heap, unsigned int number, gfp_t gfp)
{
	struct pool_class *class = pool_heap_class(heap, number);
	unsigned long flags;

	if (likely(class))
		return class;
	class = new_class(heap, pool_size_of_class[number], gfp);
	if (!class)
		return NULL;
	class->id = number;
	class->order = pool_size_orders[number];
	if (number < POOL_NR_SMALL)
		class->slot = &heap->table->slots[number];

	spin_lock_irqsave(&heap->class_lock, flags);
	if (!heap->by_number[number]) {
		link_class(class);
		/* As on the list. */
		smp_store_release(&heap->by_number[number], class);
		class = NULL;
	}
	spin_unlock_irqrestore(&heap->class_lock, flags);

	if (class)
		pool_meta_free(heap->base, class, class_bytes());
	return pool_heap_class(heap, number);
}

static bool add_slots(struct pool_class *class)
{
	struct pool_lone_slot __percpu *slots;
	unsigned int id;

	slots = pool_meta_alloc_percpu(class->heap->base, sizeof(*slots), __alignof__(*slots));
	if (!slots)
		return false;
	for_each_possible_cpu(id) {
		per_cpu_ptr(slots, id)->class = class;
		pool_slot_init(&per_cpu_ptr(slots, id)->slot);
	}
	class->slot = &slots->slot;
	return true;
}

/* A named class with blocks of @size, a multiple of @align. May sleep. */
struct pool_class *pool_class_create(struct pool_heap *heap, size_t size, size_t align)
{
	unsigned int count = pool_size_most_blocks(size);
	u16 *order = pool_meta_alloc(heap->base, count * sizeof(*order), GFP_KERNEL, NUMA_NO_NODE);
	struct pool_class *class;

	if (!order)
		return NULL;
	class = new_class(heap, size, GFP_KERNEL);
	if (!class)
		goto no_class;
	if (size <= PAGE_SIZE && !add_slots(class))
		goto no_slots;
	pool_size_make_order(order, count);
	class->order = (struct pool_order){ .count = count, .blocks = order };
	class->align = align;

	spin_lock_irq(&heap->class_lock);
	class->id = POOL_NR_CLASSES + heap->nr_named++;
	link_class(class);
	spin_unlock_irq(&heap->class_lock);
	return class;

no_slots:
	pool_meta_free(heap->base, class, class_bytes());
no_class:
	pool_meta_free(heap->base, order, count * sizeof(*order));
	return NULL;
}

/* Safe in any context. */
void pool_class_wrapped(struct pool_slot *slot)
{
	atomic_inc(&pool_slot_class(slot)->wraps);
}
EXPORT_SYMBOL_GPL(pool_class_wrapped);

/* The pool is ending, and the bins have gone. */
void pool_class_free_all(struct pool_heap *heap)
{
	struct pool_class *class;

	while ((class = heap->largest)) {
		heap->largest = class->next;
		if (pool_class_is_named(class))
			kfree(class->order.blocks);
		if (pool_class_is_named(class) && class->slot)
			free_percpu((char __percpu *)class->slot -
				    offsetof(struct pool_lone_slot, slot));
		kfree(class);
	}
}
