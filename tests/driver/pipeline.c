// SPDX-License-Identifier: GPL-2.0
/* One CPU only allocates and another only frees. */
#include "driver.h"

#include <linux/completion.h>
#include <linux/workqueue.h>

#define OBJECT_SIZE	64
#define PARCEL		4096	/* objects handed over at once */
#define PARCELS		8
#define IN_FLIGHT	(PARCELS * PARCEL * OBJECT_SIZE)

/* What the pool may hold on top of that, however many objects pass. */
#define SLACK		SZ_4M

struct pipeline {
	struct work_struct consumer;
	struct pile parcels[PARCELS];
	struct completion empty, full;	/* each counts parcels */
	unsigned long consumed;
};

/* An empty parcel marks the end. */
static void consume(struct work_struct *work)
{
	struct pipeline *line = container_of(work, struct pipeline, consumer);
	unsigned long freed;
	unsigned int i = 0;

	do {
		wait_for_completion(&line->full);
		freed = pile_shrink(&line->parcels[i++ % PARCELS], PARCEL);
		line->consumed += freed;
		complete(&line->empty);
	} while (freed);
}

static void pipeline(unsigned long n)
{
	struct pool *pool = create_pool("pipeline", 0, 0);
	unsigned long made, left = n;
	struct pipeline line = {};
	struct pool_stats stats;
	unsigned int i;

	if (!pool)
		return;
	init_completion(&line.empty);
	init_completion(&line.full);
	for (i = 0; i < PARCELS; i++)
		complete(&line.empty);
	INIT_WORK_ONSTACK(&line.consumer, consume);
	move_to(0);
	queue_work_on(1, system_long_wq, &line.consumer);
	do {
		wait_for_completion(&line.empty);
		made = pile_fill(&line.parcels[i++ % PARCELS], pool, OBJECT_SIZE,
				 min_t(unsigned long, left, PARCEL), GFP_KERNEL);
		left -= made;
		complete(&line.full);
	} while (made);
	flush_work(&line.consumer);
	destroy_work_on_stack(&line.consumer);

	stats = stats_of(pool);
	check(line.consumed == n && stats.allocs == n && !stats.in_use,
	      "%lu objects went from one CPU to another", line.consumed);
	check(stats.peak_held + stats.overhead <= IN_FLIGHT + SLACK,
	      "with %d KiB in flight, the pool held at most %zu KiB, and %zu of overhead",
	      IN_FLIGHT / SZ_1K, stats.peak_held / SZ_1K, stats.overhead / SZ_1K);
	pool_destroy(pool);
}

const struct verb pipeline_verbs[] = {
	SCENARIO(pipeline),
	{}
};
