// SPDX-License-Identifier: GPL-2.0
/* Runs jobs where their row wants them: each on a CPU of its own, in a task or a softirq. */

#include <linux/completion.h>
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "bench.h"

struct runner {
	struct job *job;
	struct task_struct *thread;
	struct mem_cgroup *memcg;	/* of the task that asked for the row */
	struct tasklet_struct tasklet;
	struct completion done;
	atomic_t *absent;	/* runners not yet at the start line */
	u64 elapsed;
};

unsigned int cpus_needed(const struct row *row)
{
	switch (row->context) {
	case ON_TWO_CPUS:
		return 2;
	case ON_ALL_CPUS:
		return max(2U, num_online_cpus());
	default:
		return 1;
	}
}

/* Nothing is charged in the root cgroup. */
bool in_a_cgroup(void)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(current->mm);
	bool charged = memcg && parent_mem_cgroup(memcg);

	mem_cgroup_put(memcg);
	return charged;
}

static void run_loop(struct runner *runner)
{
	/* On this CPU's stack, so that no cache line is shared with another job. */
	struct job job = *runner->job;
	u64 start = ktime_get_ns();

	job.row->workload->loop[job.who](&job);
	runner->elapsed = ktime_get_ns() - start;
	*runner->job = job;
	complete(&runner->done);
}

static void runner_tasklet(struct tasklet_struct *tasklet)
{
	run_loop(container_of(tasklet, struct runner, tasklet));
}

static int runner_thread(void *data)
{
	struct runner *runner = data;

	atomic_dec(runner->absent);
	while (atomic_read(runner->absent))
		cond_resched();

	if (runner->job->row->context == IN_SOFTIRQ) {
		tasklet_setup(&runner->tasklet, runner_tasklet);
		tasklet_schedule(&runner->tasklet);
		tasklet_kill(&runner->tasklet);
	} else {
		struct mem_cgroup *before = set_active_memcg(runner->memcg);

		run_loop(runner);
		set_active_memcg(before);
	}
	return 0;
}

/* Sets @elapsed to the first job's time, with what it does off the clock. */
int run_jobs(struct job *jobs, unsigned int nr_jobs, u64 *elapsed)
{
	struct runner *runners = kcalloc(nr_jobs, sizeof(*runners), GFP_KERNEL);
	atomic_t absent = ATOMIC_INIT(nr_jobs);
	unsigned int cpu, i, ready = 0;
	struct mem_cgroup *memcg;

	if (!runners)
		return -ENOMEM;

	memcg = get_mem_cgroup_from_mm(current->mm);
	for_each_online_cpu(cpu) {
		struct runner *runner = &runners[ready];

		runner->job = &jobs[ready];
		runner->memcg = memcg;
		runner->absent = &absent;
		init_completion(&runner->done);
		runner->thread = kthread_create(runner_thread, runner, "pool_bench/%u", cpu);
		if (IS_ERR(runner->thread))
			break;
		get_task_struct(runner->thread);
		kthread_bind(runner->thread, cpu);
		if (++ready == nr_jobs)
			break;
	}
	if (ready == nr_jobs) {
		for (i = 0; i < ready; i++)
			wake_up_process(runners[i].thread);
		for (i = 0; i < ready; i++)
			wait_for_completion(&runners[i].done);
	}
	for (i = 0; i < ready; i++) {
		kthread_stop(runners[i].thread);
		put_task_struct(runners[i].thread);
	}
	*elapsed = runners[0].elapsed;
	mem_cgroup_put(memcg);
	kfree(runners);
	return ready == nr_jobs ? 0 : -EAGAIN;
}
