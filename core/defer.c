// SPDX-License-Identifier: GPL-2.0
/*
 * Frees that cannot happen yet: those that wait for RCU, and those from a context that can
 * take no lock. Each goes on a lockless per-CPU list, for a work item to finish.
 */

#include "pool.h"

#include <linux/llist.h>

/* What an object's rcu_head holds meanwhile. Readers still use the rest of it. */
struct rcu_link {
	struct llist_node node;
	const void *object;
};

static_assert(sizeof(struct rcu_link) == sizeof(struct rcu_head));

struct queue {
	struct llist_head list;
	struct irq_work kick;
	struct work_struct work;
	unsigned long rounds;
};

enum { AFTER_RCU, AT_ONCE, NR_QUEUES };

static DEFINE_PER_CPU(struct queue, queues[NR_QUEUES]);

#define for_each_queue(queue, id) \
	for_each_possible_cpu(id) \
		for (queue = per_cpu_ptr(&queues[0], id); \
		     queue <= per_cpu_ptr(&queues[NR_QUEUES - 1], id); queue++)

static void enqueue(struct queue *queue, struct llist_node *node)
{
	if (unlikely(READ_ONCE(queue->list.first) == node))
		pool_report(NULL, "double free", "%p is already waiting to be freed", node);
	else if (llist_add(node, &queue->list))
		irq_work_queue(&queue->kick);
}

static void kick(struct irq_work *work)
{
	queue_work(pool_wq, &container_of(work, struct queue, kick)->work);
}

void pool_defer_rcu(const void *ptr, struct rcu_head *head)
{
	struct rcu_link *link = (struct rcu_link *)head;

	link->object = ptr;
	enqueue(raw_cpu_ptr(&queues[AFTER_RCU]), &link->node);
}

/* @block has been through pool_take_back(). */
void pool_defer_free(void *block)
{
	enqueue(raw_cpu_ptr(&queues[AT_ONCE]), block);
}

static void free_after_rcu(struct work_struct *work)
{
	struct queue *queue = container_of(work, struct queue, work);
	struct llist_node *list = llist_del_all(&queue->list);
	struct rcu_link *link, *next;

	if (list)
		synchronize_rcu();
	llist_for_each_entry_safe(link, next, list, node) {
		pool_free(link->object);
		if (need_resched())
			cond_resched();
	}
	WRITE_ONCE(queue->rounds, queue->rounds + 1);
}

static void free_at_once(struct work_struct *work)
{
	struct queue *queue = container_of(work, struct queue, work);
	struct llist_node *block, *next;
	struct pool_place place;

	llist_for_each_safe(block, next, llist_del_all(&queue->list)) {
		if (pool_find(block, &place))
			pool_free_block(&place, block);
		cond_resched();
	}
	WRITE_ONCE(queue->rounds, queue->rounds + 1);
}

/* The irq_work may not have run yet. Returns whether @queue has anything to finish. */
static bool start(struct queue *queue)
{
	if (!llist_empty(&queue->list))
		queue_work(pool_wq, &queue->work);
	return work_busy(&queue->work);
}

/* Waits for every free that was deferred before the call. */
void pool_defer_flush(void)
{
	struct queue *queue;
	unsigned int id;

	for_each_queue(queue, id)
		start(queue);
	for_each_queue(queue, id)
		flush_work(&queue->work);
}

/*
 * The same for an allocation, which must return even if a real-time task starves the worker
 * or RCU. Returns whether there was anything to wait for.
 */
bool pool_defer_settle(void)
{
	unsigned long deadline = jiffies + HZ;
	struct queue *queue;
	bool waited = false;
	unsigned int id;

	for_each_queue(queue, id) {
		/* The round that is under way may have missed the latest frees. */
		unsigned long first = READ_ONCE(queue->rounds);

		while (start(queue) && READ_ONCE(queue->rounds) - first < 2 &&
		       time_before(jiffies, deadline)) {
			schedule_timeout_uninterruptible(1);
			waited = true;
		}
	}
	return waited;
}

void pool_defer_init(void)
{
	struct queue *queue;
	unsigned int id;

	for_each_possible_cpu(id) {
		INIT_WORK(&per_cpu(queues[AFTER_RCU].work, id), free_after_rcu);
		INIT_WORK(&per_cpu(queues[AT_ONCE].work, id), free_at_once);
	}
	for_each_queue(queue, id)
		init_irq_work(&queue->kick, kick);
}

void pool_defer_exit(void)
{
	struct queue *queue;
	unsigned int id;

	for_each_queue(queue, id)
		irq_work_sync(&queue->kick);
	pool_defer_flush();
}
