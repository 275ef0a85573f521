// SPDX-License-Identifier: GPL-2.0
/*
 * The list of all pools, and their reference counts.
 *
 * A pool is on the list for as long as it has a reference. A walk holds a reference and no lock,
 * so it may sleep, allocate, or run a callback that creates and destroys pools. A walk that does
 * not sleep may use RCU instead.
 */

#include "reclaim.h"

static DEFINE_SPINLOCK(list_lock);
LIST_HEAD(pool_list);

/* Gives the caller the first reference. @last_put will be run to free the pool. */
void pool_list_add(struct pool_reclaim *reclaim, work_func_t last_put)
{
	INIT_RCU_WORK(&reclaim->last_put, last_put);
	refcount_set(&reclaim->refs, 1);
	spin_lock(&list_lock);
	list_add_tail_rcu(&reclaim->link, &pool_list);
	spin_unlock(&list_lock);
}

/* The pool outlives this by a grace period, for the walks and frees that rely on RCU. */
void pool_list_put(struct pool_reclaim *reclaim)
{
	if (!refcount_dec_and_lock(&reclaim->refs, &list_lock))
		return;
	list_del_rcu(&reclaim->link);
	spin_unlock(&list_lock);
	queue_rcu_work(pool_work_blocking, &reclaim->last_put);
}

/* Exchanges the reference to @prev, or NULL, for one to the pool after it. */
struct pool_reclaim *pool_list_next(struct pool_reclaim *prev)
{
	struct pool_reclaim *reclaim = NULL;
	struct list_head *next;

	spin_lock(&list_lock);
	next = prev ? prev->link.next : pool_list.next;
	if (next != &pool_list) {
		reclaim = list_entry(next, struct pool_reclaim, link);
		pool_list_get(reclaim);
	}
	spin_unlock(&list_lock);
	if (prev)
		pool_list_put(prev);
	return reclaim;
}
