// SPDX-License-Identifier: GPL-2.0
/*
 * How late a real-time task wakes from a short sleep. That takes in every stretch with
 * interrupts off or a spinlock held and, where the kernel does not preempt, every loop
 * that does not yield. With one CPU whose clock counts instructions, it is exact to
 * within PERIOD_NS.
 */
#include "driver.h"

#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/moduleparam.h>

#define PERIOD_NS 50000

static unsigned long longest_wait;
module_param(longest_wait, ulong, 0644);
MODULE_PARM_DESC(longest_wait, "The watcher's worst delay in nanoseconds; write 0 to start anew");

static struct task_struct *watcher;

static int watch_clock(void *unused)
{
	ktime_t due;

	while (!kthread_should_stop()) {
		due = ktime_add_ns(ktime_get(), PERIOD_NS);
		set_current_state(TASK_UNINTERRUPTIBLE);
		schedule_hrtimeout(&due, HRTIMER_MODE_ABS);
		longest_wait = max_t(s64, longest_wait, ktime_sub(ktime_get(), due));
	}
	return 0;
}

static void watch_latency(unsigned long unused)
{
	struct task_struct *task = kthread_run(watch_clock, NULL, "watcher");

	if (!require(!IS_ERR(task), "starting the watcher"))
		return;
	watcher = task;
	/* Until it has run once, it watches nothing. */
	sched_set_fifo(task);
	schedule_timeout_uninterruptible(1);
}

/* Shows that the gauge works. */
static void hold_a_lock(unsigned long nanoseconds)
{
	static DEFINE_RAW_SPINLOCK(lock);
	ktime_t end = ktime_add_ns(ktime_get(), nanoseconds);

	raw_spin_lock(&lock);
	while (ktime_before(ktime_get(), end))
		barrier();
	raw_spin_unlock(&lock);
	cond_resched();
}

void latency_exit(void)
{
	if (watcher)
		kthread_stop(watcher);
}

const struct verb latency_verbs[] = {
	SCENARIO(watch_latency), SCENARIO(hold_a_lock),
	{}
};
