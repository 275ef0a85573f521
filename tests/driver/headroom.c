// SPDX-License-Identifier: GPL-2.0
/* Allocations that must not fail at a limit, though the room for them is not there at once. */
#include "table.h"

#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/random.h>

#define TABLE_LIMIT	SZ_4M
#define FLOW_SIZE	256
#define PACKETS		16

/* Inserts come in bursts from softirq context, and evictions wait for a grace period. */
static void flow_table(unsigned long callback_flags)
{
	struct table table = {
		.size = FLOW_SIZE, .through_rcu = true, .reclaimer.flags = callback_flags,
	};
	unsigned long full = TABLE_LIMIT / FLOW_SIZE, least = ULONG_MAX, failures = 0, i, j;
	unsigned long first_failure = 0, last_failure = 0;

	if (!table_open(&table, "flows", TABLE_LIMIT, 0))
		return;
	for (i = 0; i < 4 * full; i += PACKETS) {
		local_bh_disable();
		for (j = i; j < i + PACKETS; j++) {
			if (table_insert(&table, GFP_ATOMIC))
				continue;
			if (!failures++)
				first_failure = j;
			last_failure = j;
		}
		local_bh_enable();
		if (i >= full)
			least = min(least, READ_ONCE(table.count));
		usleep_range(500, 600);
	}
	check(least * 100 >= full * 85, "the table kept at least %lu of %lu flows", least, full);
	if (failures)
		note("the failures lie between inserts %lu and %lu", first_failure, last_failure);
	check(!failures, "%lu of %lu atomic inserts failed", failures, i);
	table_close(&table);
}

static DEFINE_MUTEX(busy_lock);
static atomic_t times_busy;

static size_t evict_unless_busy(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	size_t freed;

	if (!mutex_trylock(&busy_lock)) {
		atomic_inc(&times_busy);
		return 0;
	}
	freed = table_evict(self, bytes, gfp);
	mutex_unlock(&busy_lock);
	return freed;
}

static void nap(unsigned int most_us)
{
	unsigned int us = 1 + get_random_u32() % most_us;

	usleep_range(us, us + 10);
}

/* Holds the lock for about a quarter of the time. */
static int keep_busy(void *unused)
{
	while (!kthread_should_stop()) {
		mutex_lock(&busy_lock);
		nap(300);
		mutex_unlock(&busy_lock);
		nap(900);
	}
	return 0;
}

static void busy_trylock(unsigned long inserts)
{
	struct table table = { .size = SZ_1K, .reclaimer.reclaim = evict_unless_busy };
	struct task_struct *reader;
	unsigned long failures, i;

	if (!table_open(&table, "trylock", TABLE_LIMIT, 0))
		return;
	atomic_set(&times_busy, 0);
	reader = kthread_run(keep_busy, NULL, "pool_reader");
	if (require_true(!IS_ERR(reader))) {
		failures = table_fill(&table, TABLE_LIMIT / table.size);
		for (i = 0; i < inserts; i += 8) {
			failures += table_fill(&table, 8);
			nap(400);
		}
		kthread_stop(reader);
		check(atomic_read(&times_busy), "the callback found its lock busy %d times",
		      atomic_read(&times_busy));
		check(!failures, "%lu of %lu GFP_KERNEL inserts failed", failures, inserts);
	}
	table_close(&table);
}

/* Returns how many of @count allocations failed. */
static unsigned long atomic_burst(struct pile *pile, struct pool *pool, size_t size,
				  unsigned long count)
{
	local_bh_disable();
	count -= pile_fill(pile, pool, size, count, GFP_ATOMIC | __GFP_NOWARN);
	local_bh_enable();
	return count;
}

/* Each CPU in turn takes an eighth of the limit, and frees it into its own caches. */
static void bursts_in_turn(unsigned long limit)
{
	static const size_t sizes[] = { 64, 512, 4096, 64 };
	struct pool *pool = create_pool("bursts", limit, 0);
	unsigned int i, round, cpu;
	struct pile pile = {};

	for (i = 0; pool && i < ARRAY_SIZE(sizes); i++) {
		unsigned long failures = 0;

		for (round = 0; round < 3; round++) {
			for_each_online_cpu(cpu) {
				move_to(cpu);
				failures += atomic_burst(&pile, pool, sizes[i],
							 limit / 8 / sizes[i]);
				pile_empty(&pile);
			}
		}
		check(!failures, "%lu allocations of %zu bytes failed on %u CPUs, limit %lu KiB",
		      failures, sizes[i], num_online_cpus(), limit / SZ_1K);
	}
	pool_destroy(pool);
}

/* CPU 0 allocates a quarter of the limit at a time, and CPU 1, which is isolated, frees it. */
static void frees_on_isolated_cpu(unsigned long limit)
{
	static const size_t sizes[] = { 4096, 256 };
	struct pool *pool = create_pool("isolated", limit, 0);
	unsigned int i, round;
	struct pile pile = {};

	for (i = 0; pool && i < ARRAY_SIZE(sizes); i++) {
		unsigned long failures = 0, most = limit / 4 / sizes[i];

		for (round = 0; round < 100; round++) {
			move_to(0);
			failures += atomic_burst(&pile, pool, sizes[i], round % 4 ? 1 : most);
			move_to(1);
			pile_empty(&pile);
		}
		check(!failures, "%lu allocations of %zu bytes failed, limit %lu KiB",
		      failures, sizes[i], limit / SZ_1K);
	}
	pool_destroy(pool);
}

const struct verb headroom_verbs[] = {
	SCENARIO(flow_table), SCENARIO(busy_trylock),
	SCENARIO(bursts_in_turn), SCENARIO(frees_on_isolated_cpu),
	{}
};
