// SPDX-License-Identifier: GPL-2.0
/*
 * Frees that cannot happen yet: those that wait for RCU, and those from a context that can
 * take no lock. Each goes on a lockless per-CPU queue, which all pools share.
 *
 * An NMI may not queue a work item, so whoever finds a queue empty raises an irq_work, and that
 * queues the work item. A queue that is not empty thus always has one of the two pending.
 */

#include "base.h"

#include <linux/delay.h>
#include <linux/irq_work.h>

enum kind { AFTER_RCU, AFTER_RCU_WORD, AT_ONCE, NR_QUEUES };

struct queue {
	struct llist_head list;
	struct irq_work kick;
	struct work_struct work;
	unsigned long rounds;	/* how often @work has finished */
	enum kind kind;
};

static DEFINE_PER_CPU(struct queue, queues[NR_QUEUES]);
static void (*finish_free)(void *ptr, unsigned int how) __ro_after_init;
static bool hurried;	/* see pool_defer_hurry() */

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

static void enqueue(struct pool_base *base, struct queue *queue, struct llist_node *entry)
{
	if (unlikely(!READ_ONCE(base->defers)))
		WRITE_ONCE(base->defers, true);
	if (llist_add(entry, &queue->list))
		irq_work_queue(&queue->kick);
}

static void kick(struct irq_work *work)
{
	queue_work(pool_work_freeing, &container_of(work, struct queue, kick)->work);
}

/* @counted is added to base->deferred, for whoever finishes the free to take off again. */
void pool_defer_rcu(struct pool_base *base, struct rcu_head *head, void *block, size_t counted)
{
	struct pool_rcu_link *link = (struct pool_rcu_link *)head;

	if (counted)
		atomic_long_add(counted, &base->deferred);
	link->inverted_block = ~((unsigned long)block | (counted ? POOL_DEFER_COUNTED : 0));
	enqueue(base, raw_cpu_ptr(&queues[AFTER_RCU]), &link->entry);
}

/* The same for a block that has only one @word to spare. It is always counted. */
void pool_defer_rcu_word(struct pool_base *base, void *word, size_t counted)
{
	struct queue *queue = raw_cpu_ptr(&queues[AFTER_RCU_WORD]);

	if (unlikely(READ_ONCE(queue->list.first) == word)) {
		pool_report(base, "double free", "the head at %p is already waiting for RCU", word);
		return;
	}
	atomic_long_add(counted, &base->deferred);
	enqueue(base, queue, word);
}

/* Was @block the last that this CPU passed to pool_defer_now()? */
bool pool_defer_has_newest(const void *block)
{
	return READ_ONCE(raw_cpu_ptr(&queues[AT_ONCE])->list.first) == block;
}

/* Has @block freed as soon as a worker can. Its first word becomes the link. */
void pool_defer_now(struct pool_base *base, void *block)
{
	enqueue(base, raw_cpu_ptr(&queues[AT_ONCE]), block);
}

static void finish(void *ptr, unsigned int how)
{
	finish_free(ptr, how);
	if (need_resched())	/* saves a call for each object */
		cond_resched();
}

/* Asks for the next grace period to be short, because a pool is running out for want of it. */
void pool_defer_hurry(void)
{
	if (!READ_ONCE(hurried))
		WRITE_ONCE(hurried, true);
}

/* An expedited grace period interrupts every CPU, so none may be isolated. */
static bool should_expedite(void)
{
	unsigned int id;

	if (!READ_ONCE(hurried))
		return false;
	WRITE_ONCE(hurried, false);
	for_each_online_cpu(id) {
		if (pool_work_is_isolated(id))
			return false;
	}
	return true;
}

static void finish_link(struct pool_rcu_link *link)
{
	unsigned long word = ~link->inverted_block;

	link->inverted_block = 0;
	finish((void *)(word & ~POOL_DEFER_COUNTED), word & POOL_DEFER_COUNTED);
}

/* A second free of a word that is queued makes a loop. Reversing such a list ends at its start. */
static struct llist_node *unless_looped(struct llist_node *list)
{
	struct llist_node *reversed = llist_reverse_order(list);

	if (likely(reversed != list) || !list || !list->next)
		return reversed;
	pool_report(NULL, "double free", "an object went to kfree_rcu() twice; its batch is lost");
	return NULL;
}

static void run_queue(struct work_struct *work)
{
	struct queue *queue = container_of(work, struct queue, work);
	struct llist_node *list = llist_del_all(&queue->list), *entry, *next;
	enum kind kind = queue->kind;

	if (list && kind != AT_ONCE) {
		if (should_expedite())
			synchronize_rcu_expedited();
		else
			synchronize_rcu();
	}
	if (kind == AFTER_RCU_WORD)
		list = unless_looped(list);
	llist_for_each_safe(entry, next, list) {
		if (kind == AFTER_RCU)
			finish_link(container_of(entry, struct pool_rcu_link, entry));
		else
			finish(entry, kind == AT_ONCE ? 0 : POOL_DEFER_COUNTED | POOL_DEFER_INSIDE);
	}
	WRITE_ONCE(queue->rounds, queue->rounds + 1);
}

/* Starts the work without waiting for the irq_work. Returns whether there is any to do. */
static bool start(struct queue *queue)
{
	if (!llist_empty(&queue->list))
		queue_work(pool_work_freeing, &queue->work);
	return work_busy(&queue->work);
}

/*
 * May @queue still hold a free that was there when @queue->rounds was @first? The round that was
 * running then may have started too early for it, so two have to finish.
 */
static bool is_behind(struct queue *queue, unsigned long first)
{
	return start(queue) && READ_ONCE(queue->rounds) - first < 2;
}

static void flush_queues(void)
{
	struct queue *queue;
	unsigned int index;

	for_each_queue(queue, index)
		start(queue);
	for_each_queue(queue, index) {
		unsigned long first = READ_ONCE(queue->rounds);

		/* flush_work() misses work that another CPU is in the act of queueing. */
		while (is_behind(queue, first))
			flush_work(&queue->work);
	}
}

/* Waits for each free of the pool that was deferred before the call. */
void pool_defer_flush(struct pool_base *base)
{
	if (READ_ONCE(base->defers))
		flush_queues();
	pool_report_to_test(base);
}

/*
 * The same for an allocation, which must return even if a real-time task starves the worker
 * or RCU. Returns whether there was anything to wait for.
 */
bool pool_defer_settle(struct pool_base *base, unsigned long deadline)
{
	struct queue *queue;
	bool waited = false;
	unsigned int index;

	if (!READ_ONCE(base->defers))
		return false;
	if (pool_defer_bytes(base))
		pool_defer_hurry();
	for_each_queue(queue, index) {
		unsigned long first = READ_ONCE(queue->rounds);
		unsigned long sleep_us = 50;

		while (is_behind(queue, first) && time_before(jiffies, deadline)) {
			fsleep(sleep_us);
			sleep_us = min(2 * sleep_us, 1000UL);
			waited = true;
		}
	}
	return waited;
}

/* Waits until @deadline at most for frees through RCU, be they ours or a client's call_rcu(). */
void pool_defer_await(struct pool_base *base, unsigned long deadline)
{
	unsigned long cookie = start_poll_synchronize_rcu();

	while (!poll_state_synchronize_rcu(cookie) && time_before(jiffies, deadline))
		schedule_timeout_uninterruptible(1);
	/* RCU runs its callbacks at each CPU's next tick. */
	schedule_timeout_uninterruptible(2);
	pool_defer_settle(base, deadline);
}

/* @function does each free once its time has come, in a task that may sleep. */
void __init pool_defer_init(void (*function)(void *ptr, unsigned int how))
{
	struct queue *queue;
	unsigned int index;

	finish_free = function;
	for_each_queue(queue, index) {
		queue->kind = (index - 1) % NR_QUEUES;
		INIT_WORK(&queue->work, run_queue);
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
