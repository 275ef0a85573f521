// SPDX-License-Identifier: GPL-2.0
/*
 * The list of all pools, and their reference counts.
 *
 * A pool is on the list for as long as it has a reference. A walk holds a reference and no lock,
 * so it may sleep, allocate, or run a callback that creates and destroys pools. A walk that does
 * not sleep may use RCU instead.
 */

#include "pool.h"

static DEFINE_SPINLOCK(list_lock);
LIST_HEAD(pool_list);

/* Gives the caller the first reference. */
void pool_list_add(struct pool *pool)
{
	refcount_set(&pool->refs, 1);
	spin_lock(&list_lock);
	list_add_tail_rcu(&pool->link, &pool_list);
	spin_unlock(&list_lock);
}

/* The free of a dead pool's last object may still be looking at it, under rcu_read_lock(). */
void pool_put(struct pool *pool)
{
	if (!refcount_dec_and_lock(&pool->refs, &list_lock))
		return;
	list_del_rcu(&pool->link);
	spin_unlock(&list_lock);
	queue_rcu_work(pool_callback_wq, &pool->release);
}

/* Exchanges the reference to @prev, or NULL, for one to the pool after it. */
struct pool *pool_list_next(struct pool *prev)
{
	struct pool *pool = NULL;
	struct list_head *next;

	spin_lock(&list_lock);
	next = prev ? prev->link.next : pool_list.next;
	if (next != &pool_list) {
		pool = list_entry(next, struct pool, link);
		refcount_inc(&pool->refs);
	}
	spin_unlock(&list_lock);
	if (prev)
		pool_put(prev);
	return pool;
}
