// SPDX-License-Identifier: GPL-2.0
/*
 * Polling for an RCU grace period, on a kernel that cannot. One callback counts grace periods,
 * and queues itself again for as long as a cookie is waiting. Elsewhere nothing starts it.
 */

#include "base.h"

static DEFINE_SPINLOCK(lock);
static struct rcu_head head;	/* queued while the next two differ */
static unsigned long completed, wanted;

static void count(struct rcu_head *unused)
{
	unsigned long flags;

	spin_lock_irqsave(&lock, flags);
	completed++;
	if (completed != wanted)
		call_rcu(&head, count);
	spin_unlock_irqrestore(&lock, flags);
}

/* Returns a cookie whose grace period is over. */
unsigned long pool_grace_completed(void)
{
	unsigned long cookie, flags;

	spin_lock_irqsave(&lock, flags);
	cookie = completed;
	spin_unlock_irqrestore(&lock, flags);
	return cookie;
}

/* Returns a cookie for a grace period that starts after this call does. */
unsigned long pool_grace_start(void)
{
	unsigned long cookie, flags;

	spin_lock_irqsave(&lock, flags);
	if (completed == wanted) {
		cookie = completed + 1;
		call_rcu(&head, count);
	} else {
		/* The one under way started too early. */
		cookie = completed + 2;
	}
	wanted = cookie;
	spin_unlock_irqrestore(&lock, flags);
	return cookie;
}

bool pool_grace_is_over(unsigned long cookie)
{
	return ULONG_CMP_GE(pool_grace_completed(), cookie);
}

/* Call once nothing can start another. The callback runs twice more at most. */
void pool_grace_exit(void)
{
	if (!wanted)
		return;
	rcu_barrier();
	rcu_barrier();
}
