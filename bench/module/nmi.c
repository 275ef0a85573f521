// SPDX-License-Identifier: GPL-2.0
/*
 * Bursts of allocations in an NMI, which a task on another CPU frees before the next burst.
 * The cost is the percentage that fails.
 */

#include <linux/workqueue.h>

#include "../../tests/compat.h"
#include "heap.h"

/* These calls may fail on a cold cache. */
#define WARM_UP_BURSTS	32
#define BURSTS		512

static struct job *pending;

static void take_burst(void)
{
	struct job *job = READ_ONCE(pending);
	unsigned int i;

	if (!job || raw_smp_processor_id() != cpumask_first(cpu_online_mask))
		return;
	for (i = 0; i < job->row->count; i++) {
		if (job->who == BY_POOL)
			job->slots[i] = pool_alloc_nolock(job->heaps[0]->pool, job->row->size);
		else
			job->slots[i] = kmalloc_nolock(job->row->size, 0, NUMA_NO_NODE);
	}
	WRITE_ONCE(pending, NULL);
}

/* Returns how many of the burst's allocations failed. */
static long give_burst(void *data)
{
	struct job *job = data;
	unsigned int i, failures = 0;

	for (i = 0; i < job->row->count; i++) {
		if (!job->slots[i])
			failures++;
		else if (job->who == BY_POOL)
			pool_free(job->slots[i]);
		else
			kfree_nolock(job->slots[i]);
	}
	return failures;
}

static void bursts(struct job *job)
{
	unsigned int cpu = smp_processor_id(), other = cpumask_any_but(cpu_online_mask, cpu), i;

	if (other >= nr_cpu_ids || test_nmi_register(take_burst)) {
		job->failed = true;
		return;
	}
	for (i = 0; i < WARM_UP_BURSTS + BURSTS; i++) {
		long failures;

		WRITE_ONCE(pending, job);
		test_nmi_send(cpu);
		while (READ_ONCE(pending))
			cpu_relax();
		failures = work_on_cpu(other, give_burst, job);
		if (i >= WARM_UP_BURSTS) {
			job->cost += 100 * failures;
			job->ops += job->row->count;
		}
	}
	test_nmi_unregister();
}

static bool have_nmi_and_another_cpu(void)
{
	return HAVE_TEST_NMI && num_online_cpus() > 1;
}

static const struct workload burst = {
	HAVE_KMALLOC_NOLOCK ? VS_KMALLOC : POOL_ONLY, { [BY_POOL] = bursts, [BY_KMALLOC] = bursts }
};

#define BURST(size, count) { "nmi/burst-" #size "x" #count, &burst, size, count, \
			     .untimed = true, .possible = have_nmi_and_another_cpu }

const struct row nmi_rows[] = {
	BURST(64, 4), BURST(64, 24), BURST(64, 100), BURST(1024, 24), BURST(4096, 6),
	{ }
};
