// SPDX-License-Identifier: GPL-2.0
/* Patterns of plain allocation and free. An operation is one of each. */

#include <linux/sizes.h>

#include "heap.h"

enum order { FIFO, LIFO, SHUFFLED };

static __always_inline void pair(struct job *job, enum contender who, size_t size, gfp_t gfp)
{
	struct heap *heap = job->heaps[0];
	unsigned int left;

	start_clock(job);
	for (left = job->repeats; left; left--) {
		void *object = take(job, who, heap, each_time(size), gfp_each_time(gfp));

		if (!object)
			break;
		give(who, heap, object, size);
	}
	stop_clock(job, job->repeats);
}

static __always_inline void batch(struct job *job, enum contender who, size_t size, gfp_t gfp,
				  enum order order)
{
	unsigned int count = job->row->count, left, taken, i;
	const u32 *shuffle = job->plan->order;
	struct heap *heap = job->heaps[0];
	void **slots = job->slots;

	start_clock(job);
	for (left = job->repeats; left; left--) {
		taken = take_many(job, who, size, gfp, count);
		if (order == FIFO || taken < count)
			give_many(job, who, size, taken);
		else if (order == LIFO)
			for (i = count; i--;)
				give(who, heap, slots[i], size);
		else
			for (i = 0; i < count; i++)
				give(who, heap, slots[shuffle[i]], size);
	}
	stop_clock(job, (u64)job->repeats * count);
}

/* A batch whose objects come from each of the row's heaps in turn. */
static __always_inline void spread(struct job *job, enum contender who, size_t size)
{
	struct heap **first = job->heaps, **last = first + job->row->heaps - 1, **heap;
	unsigned int count = job->row->count, left, taken, i;
	void **slots = job->slots;

	start_clock(job);
	for (left = job->repeats; left; left--) {
		for (taken = 0, heap = first; taken < count; taken++) {
			slots[taken] = take(job, who, *heap, size, GFP_KERNEL);
			if (!slots[taken])
				break;
			heap = heap == last ? first : heap + 1;
		}
		for (i = 0, heap = first; i < taken; i++) {
			give(who, *heap, slots[i], size);
			heap = heap == last ? first : heap + 1;
		}
	}
	stop_clock(job, (u64)job->repeats * count);
}

/* Returns the step whose allocation failed, or @end. */
static __always_inline const struct step *take_steps(struct job *job, enum contender who, gfp_t gfp,
						     const struct step *step,
						     const struct step *end)
{
	struct heap *heap = job->heaps[0];
	void **slots = job->slots;

	for (; step < end; step++) {
		void **slot = &slots[step->slot], *object;

		give(who, heap, *slot, step->old_size);
		object = take(job, who, heap, step->new_size, gfp);
		*slot = object;
		if (!object)
			break;
	}
	return step;
}

/* What a failure left in @slot: the size of the last step that came to it. */
static size_t size_before(const struct plan *plan, const struct step *stop, unsigned int slot)
{
	while (stop-- > plan->steps)
		if (stop->slot == slot)
			return stop->new_size;
	return plan->sizes[slot];
}

static __always_inline void churn(struct job *job, enum contender who, gfp_t gfp)
{
	const struct plan *plan = job->plan;
	const struct step *end = plan->steps + plan->length, *stop = end;
	struct heap *heap = job->heaps[0];
	unsigned int left, i;

	for (i = 0; i < plan->nr_slots; i++)
		job->slots[i] = take(job, who, heap, plan->sizes[i], gfp);

	start_clock(job);
	for (left = job->repeats; left && !job->failed; left--)
		stop = take_steps(job, who, gfp, plan->steps, end);
	stop_clock(job, (u64)job->repeats * plan->length);

	for (i = 0; i < plan->nr_slots; i++)
		if (job->slots[i])
			give(who, heap, job->slots[i],
			     stop == end ? plan->sizes[i] : size_before(plan, stop, i));
}

/* After the allocation at @event failed, frees what is live. */
static noinline void abandon_replay(struct job *job, const struct event *event)
{
	for (; event < job->plan->events + job->plan->length; event++) {
		if (event->size < 0 && job->slots[event->slot])
			give(job->who, job->heaps[0], job->slots[event->slot], -event->size);
		job->slots[event->slot] = NULL;
	}
}

static __always_inline void replay(struct job *job, enum contender who)
{
	const struct event *event, *end = job->plan->events + job->plan->length;
	struct heap *heap = job->heaps[0];
	void **slots = job->slots;
	unsigned int left;

	start_clock(job);
	for (left = job->repeats; left; left--) {
		for (event = job->plan->events; event < end; event++) {
			void *object;

			if (event->size < 0) {
				give(who, heap, slots[event->slot], -event->size);
				continue;
			}
			object = take(job, who, heap, event->size, GFP_KERNEL);
			if (!object)
				return abandon_replay(job, event);
			slots[event->slot] = object;
		}
	}
	stop_clock(job, (u64)job->repeats * job->plan->length / 2);
}

WORKLOAD(pair_1, VS_ALL, pair, 1, GFP_KERNEL);
WORKLOAD(pair_16, VS_ALL, pair, 16, GFP_KERNEL);
WORKLOAD(pair_64, VS_ALL, pair, 64, GFP_KERNEL);
WORKLOAD(pair_200, VS_ALL, pair, 200, GFP_KERNEL);
WORKLOAD(pair_256, VS_ALL, pair, 256, GFP_KERNEL);
WORKLOAD(pair_1k, VS_ALL, pair, SZ_1K, GFP_KERNEL);
WORKLOAD(pair_4k, VS_ALL, pair, SZ_4K, GFP_KERNEL);
WORKLOAD(pair_8k, VS_ALL, pair, SZ_8K, GFP_KERNEL);
WORKLOAD(pair_1m, VS_ALL, pair, SZ_1M, GFP_KERNEL);
WORKLOAD(pair_var, VS_ALL, pair, VARIABLE, GFP_KERNEL);
WORKLOAD(pair_atomic, VS_ALL, pair, 64, GFP_ATOMIC);
WORKLOAD(pair_any_gfp, VS_ALL, pair, 64, VARIABLE_GFP);
WORKLOAD(pair_charged, VS_ALL, pair, 64, GFP_KERNEL_ACCOUNT);
WORKLOAD(batch_16, VS_ALL, batch, 16, GFP_KERNEL, FIFO);
WORKLOAD(batch_64, VS_ALL, batch, 64, GFP_KERNEL, FIFO);
WORKLOAD(batch_256, VS_ALL, batch, 256, GFP_KERNEL, FIFO);
WORKLOAD(batch_1k, VS_ALL, batch, SZ_1K, GFP_KERNEL, FIFO);
WORKLOAD(batch_var, VS_ALL, batch, VARIABLE, GFP_KERNEL, FIFO);
WORKLOAD(batch_atomic, VS_ALL, batch, 64, GFP_ATOMIC, FIFO);
WORKLOAD(batch_any_gfp, VS_ALL, batch, 64, VARIABLE_GFP, FIFO);
WORKLOAD(batch_charged, VS_ALL, batch, 64, GFP_KERNEL_ACCOUNT, FIFO);
WORKLOAD(fifo_32, VS_ALL, batch, 32, GFP_KERNEL, FIFO);
WORKLOAD(lifo_32, VS_ALL, batch, 32, GFP_KERNEL, LIFO);
WORKLOAD(shuffled_32, VS_ALL, batch, 32, GFP_KERNEL, SHUFFLED);
WORKLOAD(spread_64, VS_ALL, spread, 64);
WORKLOAD(churn_var, VS_ALL, churn, GFP_KERNEL);
WORKLOAD(churn_atomic, VS_ALL, churn, GFP_ATOMIC);
WORKLOAD(trace, VS_ALL, replay);

#define CHURN_UP_TO(bytes)	.max_size = (bytes), .make_plan = plan_churn
#define ACCOUNTED		.accounted = true, .possible = in_a_cgroup
#define NODE_FULL		.node_full = true, .possible = may_fill_node, .counts_locks = true

/* Names read pattern-size, then xCOUNT for the objects that are live at once. */
const struct row pattern_rows[] = {
	{ "headline/pair-16", &pair_16, 16 },
	{ "headline/pair-64", &pair_64, 64 },
	{ "headline/pair-256", &pair_256, 256 },
	{ "headline/pair-1024", &pair_1k, SZ_1K },
	{ "headline/batch-16x256", &batch_16, 16, 256 },
	{ "headline/batch-64x256", &batch_64, 64, 256 },
	{ "headline/batch-256x256", &batch_256, 256, 256 },
	{ "headline/batch-1024x256", &batch_1k, SZ_1K, 256 },
	{ "headline/batch-16x102400", &batch_16, 16, 102400 },
	{ "headline/batch-64x102400", &batch_64, 64, 102400 },
	{ "headline/batch-256x102400", &batch_256, 256, 102400 },
	{ "headline/batch-1024x102400", &batch_1k, SZ_1K, 102400 },
	{ "headline/churn-8..128x1024", &churn_var, 8, 1024, CHURN_UP_TO(128) },
	{ "headline/churn-8..128x65536", &churn_var, 8, 65536, CHURN_UP_TO(128) },
	{ "headline/churn-8..1024x1024", &churn_var, 8, 1024, CHURN_UP_TO(SZ_1K) },
	{ "headline/churn-8..1024x65536", &churn_var, 8, 65536, CHURN_UP_TO(SZ_1K) },
	{ "headline/trace-*", &trace, .replays = true },

	{ "size/pair-1", &pair_1, 1 },
	{ "size/pair-200", &pair_200, 200 },
	{ "size/pair-4096", &pair_4k, SZ_4K },
	{ "size/pair-variable-1", &pair_var, 1 },
	{ "size/pair-variable-64", &pair_var, 64 },
	{ "size/pair-variable-200", &pair_var, 200 },
	{ "size/pair-variable-1500", &pair_var, 1500 },
	{ "size/pair-variable-4096", &pair_var, SZ_4K },
	{ "size/batch-variable-40x1000", &batch_var, 40, 1000 },
	{ "size/batch-variable-600x1000", &batch_var, 600, 1000 },
	{ "size/batch-variable-4096x1000", &batch_var, SZ_4K, 1000 },
	{ "size/churn-8..4096x1024", &churn_var, 8, 1024, CHURN_UP_TO(SZ_4K) },

	{ "large/pair-8K", &pair_8k, SZ_8K },
	{ "large/pair-1M", &pair_1m, SZ_1M },
	{ "large/pair-variable-5000", &pair_var, 5000 },
	{ "large/pair-variable-16K", &pair_var, SZ_16K },
	{ "large/pair-variable-64K", &pair_var, SZ_64K },
	{ "large/pair-variable-256K", &pair_var, SZ_256K },
	{ "large/pair-variable-1M", &pair_var, SZ_1M },
	{ "large/batch-variable-8Kx64", &batch_var, SZ_8K, 64 },
	{ "large/batch-variable-64Kx64", &batch_var, SZ_64K, 64 },
	{ "large/batch-variable-1Mx16", &batch_var, SZ_1M, 16 },
	{ "large/churn-4K..32Kx256", &churn_var, SZ_4K, 256, CHURN_UP_TO(SZ_32K) },

	{ "scale/lifo-32x10", &lifo_32, 32, 10 },
	{ "scale/lifo-32x1000", &lifo_32, 32, 1000 },
	{ "scale/lifo-32x100000", &lifo_32, 32, 100000 },
	{ "scale/lifo-32x10000000", &lifo_32, 32, 10000000 },
	{ "scale/fifo-32x10", &fifo_32, 32, 10 },
	{ "scale/fifo-32x1000", &fifo_32, 32, 1000 },
	{ "scale/fifo-32x100000", &fifo_32, 32, 100000 },
	{ "scale/fifo-32x10000000", &fifo_32, 32, 10000000 },
	{ "scale/random-32x10", &shuffled_32, 32, 10, .make_plan = plan_shuffle },
	{ "scale/random-32x1000", &shuffled_32, 32, 1000, .make_plan = plan_shuffle },
	{ "scale/random-32x100000", &shuffled_32, 32, 100000, .make_plan = plan_shuffle },
	{ "scale/random-32x10000000", &shuffled_32, 32, 10000000, .make_plan = plan_shuffle },
	{ "scale/1-pool-64x1000", &spread_64, 64, 1000, .heaps = 1 },
	{ "scale/100-pools-64x1000", &spread_64, 64, 1000, .heaps = 100 },

	{ "softirq/pair-64", &pair_atomic, 64, .context = IN_SOFTIRQ },
	{ "softirq/batch-64x256", &batch_atomic, 64, 256, .context = IN_SOFTIRQ },
	{ "softirq/batch-64x10000", &batch_atomic, 64, 10000, .context = IN_SOFTIRQ },
	{ "softirq/churn-8..128x1024", &churn_atomic, 8, 1024, CHURN_UP_TO(128),
	  .context = IN_SOFTIRQ },

	{ "gfp/variable-pair-64", &pair_any_gfp, 64 },
	{ "gfp/variable-batch-64x256", &batch_any_gfp, 64, 256 },

	{ "account/pair-64", &pair_charged, 64, ACCOUNTED },
	{ "account/batch-64x256", &batch_charged, 64, 256, ACCOUNTED },
	{ "account/batch-64x10000", &batch_charged, 64, 10000, ACCOUNTED },

	{ "node/full-pair-64", &pair_64, 64, NODE_FULL },
	{ "node/full-batch-64x256", &batch_64, 64, 256, NODE_FULL },
	{ "node/full-batch-64x10000", &batch_64, 64, 10000, NODE_FULL },

	{ "cpus/all-pair-64", &pair_64, 64, .context = ON_ALL_CPUS },
	{ "cpus/all-batch-64x256", &batch_64, 64, 256, .context = ON_ALL_CPUS },
	{ "cpus/all-batch-64x20000", &batch_64, 64, 20000, .context = ON_ALL_CPUS },
	{ "cpus/all-churn-8..128x1024", &churn_var, 8, 1024, CHURN_UP_TO(128),
	  .context = ON_ALL_CPUS },
	{ }
};
