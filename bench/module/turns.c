// SPDX-License-Identifier: GPL-2.0
/* A limit that several CPUs share: atomic bursts on each in turn, and IPIs when all insert. */

#include <linux/fs.h>
#include <linux/workqueue.h>

#include "trial.h"

#define LAPS		8
#define MAX_INSERTERS	4U

static long burst(void *data)
{
	struct traffic *traffic = data;

	traffic_run(traffic, traffic->lru->limit / 8);
	lru_evict(traffic->lru, SIZE_MAX);
	return 0;
}

/* With no callbacks, only what the other CPUs have cached can make room. */
static int turns(struct attempt *attempt)
{
	u64 inserts = 0, failed = 0;
	int lap, cpu;

	for (lap = 0; lap < LAPS; lap++) {
		for_each_online_cpu(cpu) {
			work_on_cpu(cpu, burst, &attempt->traffic);
			inserts += attempt->traffic.tally.inserts;
			failed += attempt->traffic.tally.failed;
		}
	}
	report(attempt, NULL, failed, 1);
	report(attempt, "inserts", inserts, 1);
	return 0;
}

/* Adds up the numbers that follow. */
static s64 sum_of_line(char *text)
{
	s64 sum = 0;
	u64 count;
	int length;

	for (; sscanf(text, "%llu%n", &count, &length) == 1; text += length)
		sum += count;
	return sum;
}

/* Function-call IPIs so far, on x86. The kernel's own counter differs between versions. */
static s64 count_ipis(void)
{
	struct file *file = filp_open("/proc/interrupts", O_RDONLY, 0);
	char *line = NULL, *text;
	loff_t pos = 0;
	s64 count;

	if (IS_ERR(file))
		return PTR_ERR(file);
	text = kvzalloc(SZ_1M, GFP_KERNEL);
	if (text) {
		while (kernel_read(file, text + pos, SZ_1M - 1 - pos, &pos) > 0)
			cond_resched();
		line = strstr(text, "CAL:");
	}
	count = line ? sum_of_line(line + strlen("CAL:")) : -ENODATA;
	kvfree(text);
	filp_close(file, NULL);
	return count;
}

static void insert_steadily(struct job *job)
{
	traffic_run(job->traffic, 2 * job->traffic->lru->limit);
}

static int ipis(struct attempt *attempt)
{
	unsigned int i, nr_jobs = min(num_online_cpus(), MAX_INSERTERS);
	const struct trial *trial = attempt->trial;
	struct traffic traffic[MAX_INSERTERS];
	struct job jobs[MAX_INSERTERS];
	u64 elapsed, inserts = 0, failed = 0;
	s64 before, after;
	int err;

	for (i = 0; i < nr_jobs; i++) {
		traffic_init(&traffic[i], attempt->lru, trial->pattern, trial->sizes,
			     i * attempt->traffic.nr_keys);
		jobs[i] = (struct job) { .row = attempt->row, .traffic = &traffic[i] };
	}
	/* The first run is the warm-up. */
	err = run_jobs(jobs, nr_jobs, &elapsed);
	before = count_ipis();
	err = err ?: run_jobs(jobs, nr_jobs, &elapsed);
	after = count_ipis();
	if (err || before < 0 || after < 0)
		return err ?: -ENODATA;
	for (i = 0; i < nr_jobs; i++) {
		inserts += traffic[i].tally.inserts;
		failed += traffic[i].tally.failed;
	}
	report(attempt, NULL, 100 * (after - before), inserts);
	report(attempt, "failed", failed, 1);
	return 0;
}

static const struct workload inserter = { .loop = { insert_steadily } };

#define TURNS(name, limit, ...)								\
	{ TRIAL("turns/" name, turns, limit, FIFO, .flags = LRU_ATOMIC | LRU_NO_RECLAIM,	\
		.sizes = __VA_ARGS__), .context = ON_ALL_CPUS }
#define IPIS(name, pattern, flags)						\
	{ TRIAL("ipis/mixed-8M-" name, ipis, SZ_8M, pattern, MIXED_SIZES, flags),	\
	  .workload = &inserter, .context = ON_ALL_CPUS }

const struct row turn_rows[] = {
	TURNS("256-1M", SZ_1M, ONE_SIZE(256)),
	TURNS("mixed-1M", SZ_1M, MIXED_SIZES),
	TURNS("mixed-8M", SZ_8M, MIXED_SIZES),
	IPIS("fifo", FIFO, 0),
	IPIS("zipf-softirq", ZIPF, LRU_ATOMIC),
	{ }
};
