// SPDX-License-Identifier: GPL-2.0
/*
 * A clock for a machine with one CPU that stops while the idle task runs, so it counts workers
 * but not sleep. The kernel's own idle time can be off by a tick for each sleep.
 *
 * It misses the interrupts of an idle CPU: RCU callbacks count only with rcutree.use_softirq=0.
 */

#include <linux/sched.h>
#include <linux/tracepoint.h>

#include "trial.h"

static u64 idle_ns;

u64 busy_ns(void)
{
	u64 busy;

	preempt_disable();
	busy = ktime_get_ns() - idle_ns;
	preempt_enable();
	return busy;
}

#ifdef CONFIG_TRACEPOINTS
static struct tracepoint *sched_switch;

static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	if (is_idle_task(next))
		idle_ns -= ktime_get_ns();
	else if (is_idle_task(prev))
		idle_ns += ktime_get_ns();
}

/* It is not exported by name. */
static void find_sched_switch(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "sched_switch"))
		sched_switch = tracepoint;
}

int busy_clock_start(void)
{
	for_each_kernel_tracepoint(find_sched_switch, NULL);
	return sched_switch ? tracepoint_probe_register(sched_switch, on_switch, NULL) : -ENOENT;
}

void busy_clock_stop(void)
{
	tracepoint_probe_unregister(sched_switch, on_switch, NULL);
	tracepoint_synchronize_unregister();
}
#else
int busy_clock_start(void)
{
	return -EOPNOTSUPP;
}

void busy_clock_stop(void)
{
}
#endif
