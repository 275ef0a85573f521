// SPDX-License-Identifier: GPL-2.0

#include "fixture.h"

#include <linux/kmsg_dump.h>
#include <linux/module.h>

#define MAX_POOLS 5

struct fixture {
	bool plain;
	unsigned int flags;
	struct pool *pools[MAX_POOLS];
	struct kmsg_dump_iter log;
	const char *watched;
	struct kunit decoy;	/* takes the failure that a watched report brings */
	char line[512];
};

static int init(struct kunit *test, bool plain, unsigned int flags)
{
	struct fixture *fixture = kunit_kzalloc(test, sizeof(*fixture), GFP_KERNEL);

	if (!fixture)
		return -ENOMEM;
	fixture->plain = plain;
	fixture->flags = flags;
	test->priv = fixture;
	/* What a test says of "this CPU" needs it to stay on one. */
	return set_cpus_allowed_ptr(current, cpumask_of(cpumask_first(cpu_online_mask)));
}

int init_plain(struct kunit *test)
{
	return init(test, true, 0);
}

int init_stock(struct kunit *test)
{
	return init(test, false, 0);
}

int init_checking(struct kunit *test)
{
	return init(test, false, POOL_DEBUG);
}

void exit_test(struct kunit *test)
{
	struct fixture *fixture = test->priv;
	unsigned int i;

	for (i = 0; fixture && i < MAX_POOLS; i++) {
		if (!fixture->pools[i])
			continue;
		pool_reset(fixture->pools[i]);
		pool_destroy(fixture->pools[i]);
	}
}

static struct pool **find_pool(struct kunit *test, struct pool *pool)
{
	struct fixture *fixture = test->priv;
	unsigned int i = 0;

	while (i < MAX_POOLS && fixture->pools[i] != pool)
		i++;
	KUNIT_ASSERT_LT(test, i, MAX_POOLS);
	return &fixture->pools[i];
}

struct pool *new_pool(struct kunit *test, size_t limit)
{
	struct fixture *fixture = test->priv;
	struct pool_config config = { .limit = limit, .flags = fixture->flags };
	struct pool **pool = find_pool(test, NULL);

	*pool = fixture->plain ? pool_life_create("kunit", &config, false) :
				 pool_create("kunit", &config);
	KUNIT_ASSERT_NOT_NULL(test, *pool);
	return *pool;
}

void destroy_pool(struct kunit *test, struct pool *pool)
{
	*find_pool(test, pool) = NULL;
	pool_destroy(pool);
}

void *must_alloc(struct kunit *test, struct pool *pool, size_t size)
{
	void *ptr = pool_alloc(pool, size, GFP_KERNEL);

	KUNIT_ASSERT_FALSE_MSG(test, ZERO_OR_NULL_PTR(ptr), "%zu bytes", size);
	return ptr;
}

struct remote_call {
	struct work_struct work;
	long (*fn)(void *arg);
	void *arg;
};

static void make_remote_call(struct work_struct *work)
{
	struct remote_call *call = container_of(work, struct remote_call, work);

	call->fn(call->arg);
}

void on_other_cpu(struct kunit *test, long (*fn)(void *), void *arg)
{
	unsigned int cpu = cpumask_any_but(cpu_online_mask, raw_smp_processor_id());
	struct remote_call call = { .fn = fn, .arg = arg };

	if (cpu >= nr_cpu_ids || cpu_to_node(cpu) != numa_node_id())
		kunit_skip(test, "needs a second CPU on this node");
	INIT_WORK_ONSTACK(&call.work, make_remote_call);
	schedule_work_on(cpu, &call.work);
	flush_work(&call.work);
	destroy_work_on_stack(&call.work);
}

/* The markers tell scripts/check-log.awk that the report is no failure. */
void watch_log(struct kunit *test, const char *text)
{
	struct fixture *fixture = test->priv;

	pr_notice("expect-begin: %s\n", text);
	fixture->watched = text;
	fixture->decoy.status = KUNIT_SUCCESS;
	current->kunit_test = &fixture->decoy;
	kmsg_dump_rewind(&fixture->log);
	fixture->log.cur_seq = fixture->log.next_seq;
}

/* Counts the lines since watch_log(). */
unsigned int count_logged(struct kunit *test, const char *text)
{
	struct fixture *fixture = test->priv;
	struct kmsg_dump_iter log = fixture->log;
	unsigned int lines = 0;
	size_t length;

	while (kmsg_dump_get_line(&log, false, fixture->line, sizeof(fixture->line), &length))
		lines += !!strnstr(fixture->line, text, length);
	return lines;
}

void end_watch(struct kunit *test, unsigned int lines)
{
	struct fixture *fixture = test->priv;
	unsigned int i;

	current->kunit_test = test;
	for (i = 0; i < MAX_POOLS; i++) {
		if (fixture->pools[i])
			fixture->pools[i]->base.untested_report = false;
	}
	pr_notice("expect-end\n");
	KUNIT_EXPECT_EQ_MSG(test, count_logged(test, fixture->watched), lines, "\"%s\"",
			    fixture->watched);
}

/* Would the test have failed for what was reported since watch_log()? */
bool report_failed_test(struct kunit *test)
{
	return ((struct fixture *)test->priv)->decoy.status == KUNIT_FAILURE;
}

MODULE_DESCRIPTION("KUnit tests for pool_alloc");
MODULE_LICENSE("GPL");
