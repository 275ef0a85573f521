// SPDX-License-Identifier: GPL-2.0
/* A pool at its limit, whose only free memory sits in the cache of another CPU. */
#include "driver.h"
#include "../compat.h"

#include <linux/completion.h>
#include <linux/kthread.h>

#define LIMIT		SZ_1M
#define OBJECT_SIZE	512
#define FEW		4	/* any cache has room for this many */
#define OUR_CPU		0
#define OTHER_CPU	1

/* Redzones take their share of the limit, and make blocks that pack unevenly. */
#define PADDED		IS_ENABLED(CONFIG_KASAN)

/* Well under the time at which RCU would report a stall. */
#define SPIN_TIME	(15 * HZ)

struct spinner {
	struct completion spinning;
	bool gave_up;
};

/* Fills @pool from the other CPU, and frees @n objects there. Returns how many it freed. */
static unsigned long strand(struct pile *pile, struct pool *pool, unsigned long n)
{
	move_to(OTHER_CPU);
	pile_fill_to_limit(pile, pool, OBJECT_SIZE);
	n = pile_shrink(pile, n);
	move_to(OUR_CPU);
	return n;
}

static void limit_with_remote_cache(unsigned long unused)
{
	struct pool *pool = create_pool("stranded", LIMIT, 0);
	struct pile pile = {};
	unsigned long freed, got;

	if (!pool)
		return;
	freed = strand(&pile, pool, FEW);
	got = pile_fill_to_limit(&pile, pool, OBJECT_SIZE);
	check(freed == FEW && (PADDED ? got >= FEW : got == FEW),
	      "%lu of the %lu blocks cached on another CPU were had", got, freed);

	freed = strand(&pile, pool, ULONG_MAX);
	got = pile_fill_to_limit(&pile, pool, OBJECT_SIZE);
	check(got >= freed - (PADDED ? freed / 10 : 0),
	      "%lu of the %lu blocks freed on another CPU were had", got, freed);

	pile_empty(&pile);
	strand(&pile, pool, ULONG_MAX);
	pile_fill_to_limit(&pile, pool, 40);
	check(stats_of(pool).held == LIMIT && stats_of(pool).in_use >= LIMIT / 4 * (PADDED ? 1 : 3),
	      "another class got %zu KiB of them", stats_of(pool).in_use / SZ_1K);

	pile_empty(&pile);
	check(stats_of(pool).peak_held <= LIMIT, "the limit was never passed");
	pool_destroy(pool);
}

static int spin(void *data)
{
	unsigned long deadline = jiffies + SPIN_TIME;
	struct spinner *spinner = data;

	sched_set_fifo(current);
	complete(&spinner->spinning);
	while (!kthread_should_stop()) {
		if (time_after(jiffies, deadline)) {
			WRITE_ONCE(spinner->gave_up, true);
			schedule_timeout_interruptible(1);
		}
		/* Lets RCU see a quiescent state, as a spinner in user space would. */
		cond_resched();
	}
	return 0;
}

static void check_in_time(struct spinner *spinner, const char *what, unsigned long *start)
{
	check(!READ_ONCE(spinner->gave_up), "with that CPU spinning, %s returned in %u ms",
	      what, jiffies_to_msecs(jiffies - *start));
	*start = jiffies;
}

/* The script turns real-time throttling off, so no worker runs on the other CPU. */
static void limit_with_spinning_cpu(unsigned long unused)
{
	struct pool *pool = create_pool("stranded", LIMIT, 0);
	struct spinner spinner = {};
	struct task_struct *task;
	struct pile pile = {};
	unsigned long start;

	if (!pool)
		return;
	strand(&pile, pool, FEW);
	init_completion(&spinner.spinning);
	task = kthread_run_on_cpu(spin, &spinner, OTHER_CPU, "spinner/%u");
	if (!require(!IS_ERR(task), "starting the spinner"))
		return;
	wait_for_completion(&spinner.spinning);

	start = jiffies;
	pile_fill(&pile, pool, OBJECT_SIZE, 1, GFP_QUIET);
	check_in_time(&spinner, "an allocation", &start);
	pile_empty(&pile);
	pool_trim(pool);
	check_in_time(&spinner, "pool_trim", &start);
	pool_destroy(pool);
	check_in_time(&spinner, "pool_destroy", &start);
	kthread_stop(task);
}

const struct verb limit_verbs[] = {
	SCENARIO(limit_with_remote_cache), SCENARIO(limit_with_spinning_cpu),
	{}
};
