/* SPDX-License-Identifier: GPL-2.0 */
/* What test modules need that differs between kernel versions and architectures. */
#ifndef POOL_TESTS_COMPAT_H
#define POOL_TESTS_COMPAT_H

#include <linux/cpumask.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/swap.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
/* Under another name, in case a stable tree has gained the real one. */
static inline void compat_hrtimer_setup(struct hrtimer *timer,
					enum hrtimer_restart (*function)(struct hrtimer *),
					clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

#define hrtimer_setup compat_hrtimer_setup
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
static inline struct task_struct *compat_kthread_run_on_cpu(int (*function)(void *), void *data,
							    unsigned int cpu, const char *format)
{
	struct task_struct *task = kthread_create(function, data, format, cpu);

	if (!IS_ERR(task)) {
		kthread_bind(task, cpu);
		wake_up_process(task);
	}
	return task;
}

static inline unsigned int compat_cpumask_nth(unsigned int n, const struct cpumask *mask)
{
	unsigned int cpu;

	for_each_cpu(cpu, mask) {
		if (!n--)
			return cpu;
	}
	return nr_cpu_ids;
}

#define kthread_run_on_cpu compat_kthread_run_on_cpu
#define cpumask_nth compat_cpumask_nth
#endif

/* 5.10's scheduler can pull a real-time task onto a CPU that is going offline, and strand it. */
static inline void test_become_urgent(void)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 11, 0)
	set_user_nice(current, MIN_NICE);
#else
	sched_set_fifo_low(current);
#endif
}

#ifndef in_hardirq
#define in_hardirq() in_irq()
#endif

#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(function) { .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (function) }
#endif

/* The pages that shrinkers have credited to @state. */
static inline unsigned long reclaim_state_pages(const struct reclaim_state *state)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 4, 0)
	return state->reclaimed_slab;
#else
	return state->reclaimed;
#endif
}

/*
 * Real NMIs, where HAVE_TEST_NMI is 1. Between test_nmi_register() and
 * test_nmi_unregister(), every NMI calls @function, and test_nmi_send() raises one.
 * NMIs sent close together may merge. Let the last one land before unregistering.
 * The calls belong in one source file.
 */
#ifdef CONFIG_X86_LOCAL_APIC
#include <asm/apic.h>
#include <asm/nmi.h>

#define HAVE_TEST_NMI 1

static void (*test_nmi_function)(void) __maybe_unused;
static atomic_t test_nmi_irqs_off __maybe_unused;

static inline int test_nmi_handler(unsigned int type, struct pt_regs *regs)
{
	if (!(regs->flags & X86_EFLAGS_IF))
		atomic_inc(&test_nmi_irqs_off);
	test_nmi_function();
	return NMI_HANDLED;
}

static inline int test_nmi_register(void (*function)(void))
{
	test_nmi_function = function;
	return register_nmi_handler(NMI_LOCAL, test_nmi_handler, 0, KBUILD_MODNAME);
}

static inline void test_nmi_unregister(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}

static inline void test_nmi_send(unsigned int cpu)
{
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
}

/* How many NMIs have landed in code that had interrupts off. */
static inline unsigned int test_nmi_count_irqs_off(void)
{
	return atomic_read(&test_nmi_irqs_off);
}
#else
#define HAVE_TEST_NMI 0

static inline int test_nmi_register(void (*function)(void)) { return 0; }
static inline void test_nmi_unregister(void) { }
static inline void test_nmi_send(unsigned int cpu) { }
static inline unsigned int test_nmi_count_irqs_off(void) { return 0; }
#endif

#endif /* POOL_TESTS_COMPAT_H */
