// SPDX-License-Identifier: GPL-2.0
/* Runs actors in tasks, softirqs, hard interrupts and NMIs: a crew of them for each CPU. */
#include "torture.h"

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/sched/mm.h>

#include "../compat.h"

/* Objects in one operation. A sanitizer makes each a hundred times dearer. */
#define TASK_BURST	(SANITIZED ? 16 : 256)
#define ATOMIC_BURST	(SANITIZED ? 2 : 8)

/* Both run in a hard interrupt, but lockdep holds a "hard" timer to PREEMPT_RT's rules. */
#define HARDIRQ_MODE	(IS_ENABLED(CONFIG_PREEMPT_RT) ? HRTIMER_MODE_REL_PINNED_HARD : \
							 HRTIMER_MODE_REL_PINNED)

struct thread {
	struct actor *actor;
	struct task_struct *task;
};

struct ticker {
	struct actor *actor;
	struct hrtimer timer;
	enum hrtimer_mode mode;
	struct rnd_state random;
};

struct crew {
	/* Two that preempt each other, and one real-time preempter. */
	struct thread threads[3];
	struct ticker softirq, hardirq;
	struct actor *nmi;
};

static DEFINE_PER_CPU(struct crew, crews);
static struct cpumask crewed_cpus;
static int hotplug_state;
static bool nmi_registered;

unsigned long contexts_roles(void)
{
	/* KMSAN takes no note of a memset() in an NMI, or in an interrupt of its own runtime. */
	if (IS_ENABLED(CONFIG_KMSAN))
		return GENMASK(ROLE_SOFTIRQ, ROLE_TASK);
	return GENMASK(HAVE_TEST_NMI ? ROLE_NMI : ROLE_HARDIRQ, ROLE_TASK);
}

static void run_steps(struct actor *actor, gfp_t gfp, unsigned int burst)
{
	unsigned int n = 1 + random_below(actor, 4);

	actor->gfp = gfp;
	actor->burst = burst;
	while (n-- && !checks_failed())
		operations_step(actor);
}

static void run_atomic(struct actor *actor)
{
	run_steps(actor, one_in(actor, 4) ? GFP_NOWAIT : GFP_ATOMIC, ATOMIC_BURST);
}

/* Mostly as a plain task, and sometimes inside each kind of critical section. */
static void run_task(struct actor *actor)
{
	static const gfp_t masks[] = { GFP_KERNEL, GFP_KERNEL, GFP_KERNEL | __GFP_NORETRY, GFP_NOFS,
				       GFP_NOIO, GFP_NOWAIT, GFP_ATOMIC };
	unsigned int scope;

	actor->nolock_only = false;
	switch (random_below(actor, 16)) {
	case 0:
		local_bh_disable();
		run_atomic(actor);
		local_bh_enable();
		break;
	case 1:
		actor->nolock_only = IS_ENABLED(CONFIG_PREEMPT_RT);
		preempt_disable();
		run_atomic(actor);
		preempt_enable();
		break;
	case 2:
		actor->nolock_only = IS_ENABLED(CONFIG_PREEMPT_RT);
		local_irq_disable();
		run_atomic(actor);
		local_irq_enable();
		break;
	case 3:
		scope = memalloc_nofs_save();
		run_steps(actor, GFP_KERNEL, TASK_BURST);
		memalloc_nofs_restore(scope);
		break;
	default:
		run_steps(actor, masks[random_below(actor, ARRAY_SIZE(masks))], TASK_BURST);
	}
}

static int task_thread(void *data)
{
	unsigned long woke = jiffies, nap;
	struct actor *actor = data;

	while (!kthread_should_stop()) {
		nap = 1;
		if (actor_enter(actor)) {
			run_task(actor);
			nap = time_after(jiffies, woke + 1) ?
			      msecs_to_jiffies(random_below(actor, torture_nap_ms)) : 0;
			actor_leave(actor);
		}
		if (nap) {
			schedule_timeout_interruptible(nap);
			woke = jiffies;
		}
		cond_resched();
	}
	return 0;
}

/*
 * When the next interruption is due, after one that was @due and began at @start. The slower
 * the machine, the longer the gap: the tasks must get time even when hotplug has moved every
 * crew to one CPU.
 */
static ktime_t next_due(struct rnd_state *random, ktime_t due, ktime_t start)
{
	ktime_t now = ktime_get();
	s64 late = clamp_t(s64, ktime_sub(start, due), 0, 4 * NSEC_PER_MSEC);
	s64 work = ktime_sub(now, start) * cpumask_weight(&crewed_cpus);
	u32 gap = min_t(s64, torture_gap_us * NSEC_PER_USEC + 3 * (late + work), NSEC_PER_SEC);

	return ktime_add_ns(now, gap + reciprocal_scale(prandom_u32_state(random), gap));
}

/* Wakes often, and so takes the CPU from a task at whatever instruction allows it. */
static int preempter_thread(void *data)
{
	struct actor *actor = data;
	ktime_t start, due = ktime_get();

	test_become_urgent();
	while (!kthread_should_stop()) {
		if (!actor_enter(actor)) {
			schedule_timeout_interruptible(1);
			continue;
		}
		start = ktime_get();
		run_steps(actor, one_in(actor, 8) ? GFP_KERNEL : GFP_NOWAIT, ATOMIC_BURST);
		due = next_due(&actor->random, due, start);
		actor_leave(actor);
		set_current_state(TASK_INTERRUPTIBLE);
		schedule_hrtimeout(&due, HRTIMER_MODE_ABS);
	}
	return 0;
}

static void run_interrupt(struct actor *actor)
{
	if (actor && actor_enter(actor)) {
		run_atomic(actor);
		actor_leave(actor);
	}
}

static void nmi_tick(void)
{
	run_interrupt(this_cpu_ptr(&crews)->nmi);
}

static enum hrtimer_restart timer_tick(struct hrtimer *timer)
{
	struct ticker *ticker = container_of(timer, struct ticker, timer);
	u32 dice = prandom_u32_state(&ticker->random);
	ktime_t start = ktime_get();
	unsigned int target;

	/* With interrupts off here, the target cannot go offline. */
	if (ticker->actor->role == ROLE_HARDIRQ) {
		target = dice % nr_cpu_ids;
		if (cpu_online(target) && (dice & BIT(16)))
			test_nmi_send(target);
	}
	run_interrupt(ticker->actor);
	hrtimer_set_expires(timer, next_due(&ticker->random, hrtimer_get_expires(timer), start));
	return HRTIMER_RESTART;
}

static void ticker_restart(struct ticker *ticker)
{
	if (!ticker->actor)
		return;
	hrtimer_cancel(&ticker->timer);
	hrtimer_start(&ticker->timer, NSEC_PER_MSEC, ticker->mode);
}

/*
 * Tickers run on through their CPU's way down, to refill its caches as late as possible,
 * and then move to another CPU. This brings them home.
 */
static int start_tickers(unsigned int cpu)
{
	struct crew *crew = per_cpu_ptr(&crews, cpu);

	ticker_restart(&crew->softirq);
	ticker_restart(&crew->hardirq);
	return 0;
}

static struct actor *crew_actor(enum role role)
{
	struct actor *actor = actor_create(role, role_names[role], role == ROLE_TASK ? 1024 : 64);

	if (actor)
		actor->nolock_only = role_is_nolock_only(role);
	return actor;
}

static int ticker_create(struct ticker *ticker, enum role role, enum hrtimer_mode mode)
{
	if (!(contexts_roles() & BIT(role)))
		return 0;
	ticker->actor = crew_actor(role);
	if (!ticker->actor)
		return -ENOMEM;
	ticker->mode = mode;
	prandom_seed_state(&ticker->random, next_tag(ticker->actor));
	hrtimer_setup(&ticker->timer, timer_tick, CLOCK_MONOTONIC, mode);
	return 0;
}

static int thread_create(struct thread *thread, enum role role, int (*function)(void *))
{
	struct task_struct *task;

	thread->actor = crew_actor(role);
	if (!thread->actor)
		return -ENOMEM;
	task = kthread_run(function, thread->actor, "torture_%s", role_names[role]);
	if (IS_ERR(task))
		return PTR_ERR(task);
	thread->task = task;
	return 0;
}

static int crew_create(struct crew *crew)
{
	if (contexts_roles() & BIT(ROLE_NMI)) {
		crew->nmi = crew_actor(ROLE_NMI);
		if (!crew->nmi)
			return -ENOMEM;
	}
	return ticker_create(&crew->softirq, ROLE_SOFTIRQ, HRTIMER_MODE_REL_PINNED_SOFT) ?:
	       ticker_create(&crew->hardirq, ROLE_HARDIRQ, HARDIRQ_MODE) ?:
	       thread_create(&crew->threads[0], ROLE_TASK, task_thread) ?:
	       thread_create(&crew->threads[1], ROLE_TASK, task_thread) ?:
	       thread_create(&crew->threads[2], ROLE_PREEMPTER, preempter_thread);
}

/* Forces a thread onto some other CPU, wherever in its work it is. */
void contexts_migrate_one(struct actor *actor)
{
	struct crew *crew = per_cpu_ptr(&crews, cpumask_nth(random_below(actor,
				cpumask_weight(&crewed_cpus)), &crewed_cpus));
	struct task_struct *task = crew->threads[random_below(actor, 3)].task;

	/* This fails for an offline CPU, but would strand a kthread on one that is going down. */
	cpus_read_lock();
	set_cpus_allowed_ptr(task, cpumask_of(random_below(actor, nr_cpu_ids)));
	set_cpus_allowed_ptr(task, cpu_possible_mask);
	cpus_read_unlock();
}

int contexts_start(void)
{
	unsigned int cpu;
	int err;

	cpumask_copy(&crewed_cpus, cpu_online_mask);
	for_each_cpu(cpu, &crewed_cpus) {
		err = crew_create(per_cpu_ptr(&crews, cpu));
		if (err)
			return err;
	}

	err = test_nmi_register(nmi_tick);
	if (err)
		return err;
	nmi_registered = true;

	hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pool_torture:online",
					  start_tickers, NULL);
	return min(hotplug_state, 0);
}

/* Also undoes a contexts_start() that failed half-way. */
void contexts_stop(void)
{
	unsigned int cpu, i;

	/* Without hotplug support, success is state 0. */
	if (hotplug_state > 0)
		cpuhp_remove_state_nocalls(hotplug_state);

	for_each_cpu(cpu, &crewed_cpus) {
		struct crew *crew = per_cpu_ptr(&crews, cpu);

		if (crew->softirq.actor)
			hrtimer_cancel(&crew->softirq.timer);
		if (crew->hardirq.actor)
			hrtimer_cancel(&crew->hardirq.timer);
		for (i = 0; i < ARRAY_SIZE(crew->threads); i++) {
			if (crew->threads[i].task)
				kthread_stop(crew->threads[i].task);
		}
	}

	if (nmi_registered) {
		/* A CPU that answers an IPI has taken the NMIs sent before it. */
		kick_all_cpus_sync();
		test_nmi_unregister();
	}
}
