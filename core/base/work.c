// SPDX-License-Identifier: GPL-2.0
/* The module's workqueues. All are unbound, which keeps their work off isolated CPUs. */

#include "base.h"

/* For work that only frees memory. Reclaim may wait for it, so it never allocates or blocks. */
struct workqueue_struct *pool_work_freeing __ro_after_init;
/* For work that may allocate, or runs a client's code. Reclaim never waits for it. */
struct workqueue_struct *pool_work_blocking __ro_after_init;
/* For the work that the OOM notifier waits for, which in turn waits for pool_work_freeing. */
struct workqueue_struct *pool_work_oom __ro_after_init;

int __init pool_work_init(void)
{
	pool_work_freeing = alloc_workqueue("pool_alloc", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	pool_work_blocking = alloc_workqueue("pool_callbacks", WQ_UNBOUND, 0);
	pool_work_oom = alloc_workqueue("pool_oom", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	return pool_work_freeing && pool_work_blocking && pool_work_oom ? 0 : -ENOMEM;
}

/* Undoes as much of pool_work_init() as succeeded. */
void pool_work_exit(void)
{
	if (pool_work_oom)
		destroy_workqueue(pool_work_oom);
	if (pool_work_blocking)
		destroy_workqueue(pool_work_blocking);
	if (pool_work_freeing)
		destroy_workqueue(pool_work_freeing);
}

/* Must background work leave CPU @id alone? Newer kernels replace the masks under RCU. */
bool pool_work_is_isolated(unsigned int id)
{
	bool isolated;

	rcu_read_lock();
	isolated = cpu_is_isolated(id) || !housekeeping_cpu(id, HK_TYPE_TICK);
	rcu_read_unlock();
	return isolated;
}
