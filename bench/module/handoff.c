// SPDX-License-Identifier: GPL-2.0
/* One CPU allocates and another frees. The cost is both sides' time, less their waiting. */

#include <linux/sched.h>

#include "heap.h"

/* Objects go over in blocks, so that the ring and the clock cost little. */
#define BLOCK 256

static __always_inline void produce(struct job *job, enum contender who, size_t size)
{
	struct heap *heap = job->heaps[0];
	struct ring *ring = job->ring;
	unsigned int head = ring->head, left, i;

	for (left = job->repeats; left; left--) {
		/* Pairs with the release in consume(): those entries have been read. */
		while (head - smp_load_acquire(&ring->tail) == RING_SIZE)
			cond_resched();
		start_clock(job);
		for (i = 0; i < BLOCK; i++)
			ring->objects[head++ % RING_SIZE] = take(job, who, heap, size, GFP_KERNEL);
		stop_clock(job, 0);
		/* Pairs with the acquire in consume(). */
		smp_store_release(&ring->head, head);
	}
}

static __always_inline void consume(struct job *job, enum contender who, size_t size)
{
	struct heap *heap = job->heaps[0];
	struct ring *ring = job->ring;
	unsigned int tail = ring->tail, left, i;

	for (left = job->repeats; left; left--) {
		/* Pairs with the release in produce(): those entries have been written. */
		while (smp_load_acquire(&ring->head) == tail)
			cond_resched();
		start_clock(job);
		for (i = 0; i < BLOCK; i++) {
			void *object = ring->objects[tail++ % RING_SIZE];

			if (object)
				give(who, heap, object, size);
		}
		stop_clock(job, BLOCK);
		/* Pairs with the acquire in produce(). */
		smp_store_release(&ring->tail, tail);
	}
}

static __always_inline void handoff(struct job *job, enum contender who, size_t size)
{
	if (job->nth_cpu == 0)
		produce(job, who, size);
	else
		consume(job, who, size);
}

WORKLOAD(handoff_64, VS_ALL, handoff, 64);
WORKLOAD(handoff_256, VS_ALL, handoff, 256);
WORKLOAD(handoff_2048, VS_ALL, handoff, 2048);

const struct row handoff_rows[] = {
	{ "cpus/handoff-64", &handoff_64, 64, .context = ON_TWO_CPUS },
	{ "cpus/handoff-256", &handoff_256, 256, .context = ON_TWO_CPUS },
	{ "cpus/handoff-2048", &handoff_2048, 2048, .context = ON_TWO_CPUS },
	{ }
};
