// SPDX-License-Identifier: GPL-2.0
/* The 99.9th percentile of single calls, allocations and frees together. */

#include "heap.h"

#define MIN_CALLS	50000
#define NR_BUCKETS	65536	/* of one tick each; the last takes all that are slower */

/* UML's clock moves in steps of 256 ns, so x86 reads its own. */
static __always_inline u64 ticks(void)
{
#if defined(CONFIG_X86) || defined(CONFIG_UML_X86)
	u32 low, high;

	asm volatile("lfence; rdtsc; lfence" : "=a" (low), "=d" (high) : : "memory");
	return (u64)high << 32 | low;
#else
	return ktime_get_ns();
#endif
}

static __always_inline void count_call(u32 *histogram, u64 start)
{
	u64 spent = ticks() - start;

	histogram[min_t(u64, spent, NR_BUCKETS - 1)]++;
}

static unsigned int slowest_thousandth(const u32 *histogram, u64 calls)
{
	unsigned int bucket = NR_BUCKETS - 1;
	u64 slower = histogram[bucket];

	while (bucket && slower * 1000 < calls)
		slower += histogram[--bucket];
	return bucket;
}

/* Returns the number of calls. */
static __always_inline unsigned int time_batch(struct job *job, enum contender who, size_t size,
					       u32 *histogram)
{
	struct heap *heap = job->heaps[0];
	unsigned int taken, i;
	void *object;
	u64 start;

	for (taken = 0; taken < job->row->count; taken++) {
		start = ticks();
		object = heap_alloc(who, heap, size, GFP_KERNEL);
		count_call(histogram, start);
		if (!use(job, object))
			break;
		job->slots[taken] = object;
	}
	for (i = 0; i < taken; i++) {
		object = job->slots[i];
		start = ticks();
		give(who, heap, object, size);
		count_call(histogram, start);
	}
	return 2 * taken;
}

static __always_inline void tail(struct job *job, enum contender who, size_t size, bool from_empty)
{
	u32 *histogram = kvcalloc(NR_BUCKETS, sizeof(*histogram), GFP_KERNEL);
	u64 calls = 0, start_ns = ktime_get_ns(), start = ticks();

	if (!histogram) {
		job->failed = true;
		return;
	}
	while (calls < (u64)job->repeats * MIN_CALLS && !job->failed) {
		if (from_empty)
			heap_trim(who, job->heaps[0], size);
		calls += time_batch(job, who, size, histogram);
	}
	/* cost / ops turns ticks into nanoseconds. */
	job->ops = ticks() - start;
	job->cost = (ktime_get_ns() - start_ns) * slowest_thousandth(histogram, calls);
	kvfree(histogram);
}

WORKLOAD(warm_64, VS_ALL, tail, 64, false);
WORKLOAD(warm_1024, VS_ALL, tail, 1024, false);
WORKLOAD(growing_64, VS_ALL, tail, 64, true);

const struct row latency_rows[] = {
	{ "p99.9/batch-64x256", &warm_64, 64, 256 },
	{ "p99.9/batch-64x102400", &warm_64, 64, 102400 },
	{ "p99.9/batch-1024x10000", &warm_1024, 1024, 10000 },
	{ "p99.9/after-trim-64x102400", &growing_64, 64, 102400 },
	{ }
};
