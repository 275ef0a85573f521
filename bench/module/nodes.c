// SPDX-License-Identifier: GPL-2.0
/* Memory of another NUMA node: because the CPU's own is full, or because another CPU took it. */

#include <linux/delay.h>
#include <linux/moduleparam.h>
#include <linux/sched.h>
#include <linux/topology.h>

#include "heap.h"

/* A sample moves this many objects or more, so that it takes in the rare slow paths. */
#define MIN_OBJECTS	8000U

/* No reclaim, and part of the reserves too, so that a few frees do not end the shortage. */
#define GFP_FILL	(__GFP_HIGH | __GFP_THISNODE | __GFP_NOWARN)

static bool fill_allowed;
module_param_named(may_fill_node, fill_allowed, bool, 0444);
MODULE_PARM_DESC(may_fill_node, "Offer the rows that take all of one NUMA node's memory");

static unsigned int first_cpu(void)
{
	return cpumask_first(cpu_online_mask);
}

bool may_fill_node(void)
{
	return fill_allowed && num_node_state(N_MEMORY) > 1;
}

void fill_node(struct list_head *pages)
{
	int nid = cpu_to_mem(first_cpu()), order;
	struct page *page;

	for (order = PAGE_ALLOC_COSTLY_ORDER; order >= 0; order--) {
		while ((page = alloc_pages_node(nid, GFP_FILL | __GFP_COMP, order))) {
			list_add(&page->lru, pages);
			cond_resched();
		}
	}
}

void unfill_node(struct list_head *pages)
{
	struct page *page, *next;

	list_for_each_entry_safe(page, next, pages, lru) {
		list_del(&page->lru);
		put_page(page);
		cond_resched();
	}
}

/* Returns nr_cpu_ids if every CPU has the memory of the first. */
static unsigned int remote_cpu(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
		if (cpu_to_mem(cpu) != cpu_to_mem(first_cpu()))
			return cpu;
	return nr_cpu_ids;
}

static bool have_remote_cpu(void)
{
	return remote_cpu() < nr_cpu_ids;
}

static void move_to(struct job *job, unsigned int cpu)
{
	if (cpu >= nr_cpu_ids || set_cpus_allowed_ptr(current, cpumask_of(cpu)))
		job->failed = true;
	/* A clock that counts instructions would count the other CPU's way to idle. */
	usleep_range(100, 200);
}

/* Allocates on one node and frees on another, in turns. The move is off the clock. */
static __always_inline void remote_free(struct job *job, enum contender who, size_t size)
{
	unsigned int taken;

	while (job->ops < (u64)job->repeats * MIN_OBJECTS && !job->failed) {
		move_to(job, first_cpu());
		start_clock(job);
		taken = take_many(job, who, size, GFP_KERNEL, job->row->count);
		stop_clock(job, 0);

		move_to(job, remote_cpu());
		start_clock(job);
		give_many(job, who, size, taken);
		stop_clock(job, taken);
	}
}

WORKLOAD(remote_64, VS_ALL, remote_free, 64);
WORKLOAD(remote_1024, VS_ALL, remote_free, 1024);

#define REMOTE .possible = have_remote_cpu, .counts_locks = true

const struct row node_rows[] = {
	{ "node/remote-free-64x1000", &remote_64, 64, 1000, REMOTE },
	{ "node/remote-free-1024x1000", &remote_1024, 1024, 1000, REMOTE },
	{ }
};
