// SPDX-License-Identifier: GPL-2.0
/*
 * Frees that cannot happen yet: those that wait for RCU, and those from a context that can
 * take no lock. Each goes on a lockless per-CPU list, for a work item to finish.
 */

#include "check.h"

#include <linux/llist.h>

/* What an object's rcu_head holds meanwhile. Readers still use the rest of it. */
struct rcu_link {
	struct llist_node node;
	unsigned long inverted_block;	/* which also shows that it is queued */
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

/* All queues of all CPUs in turn, from *@index 0 on. */
static struct queue *next_queue(unsigned int *index)
{
	while (*index < nr_cpu_ids * NR_QUEUES) {
		unsigned int id = *index / NR_QUEUES, kind = (*index)++ % NR_QUEUES;

		if (cpu_possible(id))
			return per_cpu_ptr(&queues[kind], id);
	}
	return NULL;
}

#define for_each_queue(queue, index) for (index = 0; (queue = next_queue(&index));)

static void enqueue(struct pool *pool, struct queue *queue, struct llist_node *node)
{
	if (unlikely(!READ_ONCE(pool->defers)))
		WRITE_ONCE(pool->defers, true);
	if (llist_add(node, &queue->list))
		irq_work_queue(&queue->kick);
}

static void kick(struct irq_work *work)
{
	queue_work(pool_wq, &container_of(work, struct queue, kick)->work);
}

void pool_defer_rcu(const void *ptr, struct rcu_head *head, unsigned long site)
{
	struct rcu_link *link = (struct rcu_link *)head;
	struct pool_slot __percpu *slot;
	void *block = (void *)ptr;
	struct pool_place place;

	if (!pool_local_slot(ptr, &slot))
		block = pool_take_back(ptr, &place, site, POOL_GFP_NOLOCK);
	else if (!pool_find(ptr, &place))
		return;
	if (!block)
		return;
	if (unlikely(!place.pool->check && link->inverted_block == ~(unsigned long)block)) {
		pool_report(place.pool, "double free", "%p is already waiting for RCU", ptr);
		return;
	}
	link->inverted_block = ~(unsigned long)block;
	enqueue(place.pool, raw_cpu_ptr(&queues[AFTER_RCU]), &link->node);
}

bool pool_defer_has_newest(const void *block)
{
	return READ_ONCE(raw_cpu_ptr(&queues[AT_ONCE])->list.first) == block;
}

/* @block has been through pool_take_back(). */
void pool_defer_free(struct pool *pool, void *block)
{
	enqueue(pool, raw_cpu_ptr(&queues[AT_ONCE]), block);
}

static void finish_free(void *block)
{
	struct pool_place place;

	if (!pool_try_free(block) && pool_find_block(block, &place))
		pool_free_block(&place, block);
	if (need_resched())	/* saves a call for each object */
		cond_resched();
}

static void free_after_rcu(struct work_struct *work)
{
	struct queue *queue = container_of(work, struct queue, work);
	struct llist_node *list = llist_del_all(&queue->list);
	struct rcu_link *link, *next;

	if (list)
		synchronize_rcu();
	llist_for_each_entry_safe(link, next, list, node) {
		void *block = (void *)~link->inverted_block;

		link->inverted_block = 0;
		finish_free(block);
	}
	WRITE_ONCE(queue->rounds, queue->rounds + 1);
}

static void free_at_once(struct work_struct *work)
{
	struct queue *queue = container_of(work, struct queue, work);
	struct llist_node *block, *next;

	llist_for_each_safe(block, next, llist_del_all(&queue->list))
		finish_free(block);
	WRITE_ONCE(queue->rounds, queue->rounds + 1);
}

/* The irq_work may not have run yet. Returns whether @queue has anything to finish. */
static bool start(struct queue *queue)
{
	if (!llist_empty(&queue->list))
		queue_work(pool_wq, &queue->work);
	return work_busy(&queue->work);
}

/* May @queue still hold a free from round @first? That round may have missed the latest. */
static bool is_behind(struct queue *queue, unsigned long first)
{
	return start(queue) && READ_ONCE(queue->rounds) - first < 2;
}

/* Waits for each free of @pool that was deferred before the call. */
void pool_defer_flush(struct pool *pool)
{
	struct queue *queue;
	unsigned int index;

	if (!READ_ONCE(pool->defers))
		return;
	for_each_queue(queue, index)
		start(queue);
	for_each_queue(queue, index) {
		unsigned long first = READ_ONCE(queue->rounds);

		/* flush_work() misses work that another CPU is in the act of queueing. */
		while (is_behind(queue, first))
			flush_work(&queue->work);
	}
}

/*
 * The same for an allocation, which must return even if a real-time task starves the worker
 * or RCU. Returns whether there was anything to wait for.
 */
bool pool_defer_settle(struct pool *pool, unsigned long deadline)
{
	struct queue *queue;
	bool waited = false;
	unsigned int index;

	if (!READ_ONCE(pool->defers))
		return false;
	for_each_queue(queue, index) {
		unsigned long first = READ_ONCE(queue->rounds);

		while (is_behind(queue, first) && time_before(jiffies, deadline)) {
			schedule_timeout_uninterruptible(1);
			waited = true;
		}
	}
	return waited;
}

/* Waits until @deadline at most for frees through RCU, be they ours or a client's call_rcu(). */
void pool_defer_await(struct pool *pool, unsigned long deadline)
{
	unsigned long cookie = start_poll_synchronize_rcu();

	while (!poll_state_synchronize_rcu(cookie) && time_before(jiffies, deadline))
		schedule_timeout_uninterruptible(1);
	/* RCU runs its callbacks at each CPU's next tick. */
	schedule_timeout_uninterruptible(2);
	pool_defer_settle(pool, deadline);
}

void pool_defer_init(void)
{
	struct queue *queue;
	unsigned int index;

	for_each_queue(queue, index) {
		bool rcu = (index - 1) % NR_QUEUES == AFTER_RCU;

		INIT_WORK(&queue->work, rcu ? free_after_rcu : free_at_once);
		queue->kick = IRQ_WORK_INIT_HARD(kick);
	}
}

void pool_defer_exit(void)
{
	struct queue *queue;
	unsigned int index;

	for_each_queue(queue, index) {
		if (irq_work_is_busy(&queue->kick))
			irq_work_sync(&queue->kick);
		start(queue);
		flush_work(&queue->work);
	}
}
