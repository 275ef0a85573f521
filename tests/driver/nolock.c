// SPDX-License-Identifier: GPL-2.0
/*
 * Calls pool_alloc_nolock() and pool_free_nolock() from an NMI or a hard interrupt.
 *
 * CPU 1 sends the interrupts and CPU 0 takes them, so that they land anywhere in what
 * CPU 0 is doing: an NMI even where the allocator has switched interrupts off.
 */
#include "driver.h"

#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <linux/string.h>
#include <linux/workqueue.h>

#include "../compat.h"

#define TARGET_CPU	0
#define SENDER_CPU	1
#define TIMEOUT		(60 * HZ)
#define NR_KEPT		256
#define BURST		16
#define SHORT_BURST	8	/* under half of the smallest magazine of 64-byte blocks */
#define STORM		1000	/* how many interrupts must land inside the allocator */

static const size_t small_sizes[] = { 16, 24, 64, 128, 1000, 4096 };

static struct pool *pool;
static void *kept[NR_KEPT];
static size_t wanted_size;
static unsigned int nr_kept;
static bool nmi;

/* Interrupts */

typedef void action_fn(void);

static action_fn *pending;

static void run_pending(void)
{
	/* Pairs with the release in interrupt(): the action sees what the sender set up. */
	action_fn *action = smp_load_acquire(&pending);

	if (!action || raw_smp_processor_id() != TARGET_CPU)
		return;
	require_true(nmi ? in_nmi() : in_hardirq());
	action();
	/* Pairs with the acquire in interrupt(): the sender sees what the action did. */
	smp_store_release(&pending, NULL);
}

static void handle_irq_work(struct irq_work *work)
{
	run_pending();
}

static struct irq_work hard_work = IRQ_WORK_INIT_HARD(handle_irq_work);

/* An idle CPU may run this with no interrupt at all, so it raises one. */
static void handle_ipi(void *unused)
{
	irq_work_queue(&hard_work);
}

static void send_interrupt(action_fn *action)
{
	/* See run_pending(). */
	smp_store_release(&pending, action);
	preempt_disable();
	if (nmi)
		test_nmi_send(TARGET_CPU);
	else
		smp_call_function_single(TARGET_CPU, handle_ipi, NULL, false);
	preempt_enable();
}

/* Runs @action in an interrupt on the target CPU, and waits for it. */
static void interrupt(action_fn *action)
{
	send_interrupt(action);
	do {
		usleep_range(50, 100);
	} while (smp_load_acquire(&pending));	/* See run_pending(). */
}

static long do_nothing(void *unused)
{
	return 0;
}

/* An ordinary task runs on the target only after a refill, even where that has a thread. */
static void wait_for_refill(void)
{
	work_on_cpu(TARGET_CPU, do_nothing, NULL);
}

/* Objects: the first word is the size, and the other bytes depend on the address. */

static u8 pattern(const void *object)
{
	return (unsigned long)object % 251;
}

static void *stamp(size_t *object, size_t size)
{
	if (object) {
		memset(object, pattern(object), size);
		*object = size;
	}
	return object;
}

static void *verified(size_t *object)
{
	if (object &&
	    require_true(*object >= small_sizes[0] && *object <= pool_usable_size(object)))
		require_true(is_filled(object + 1, pattern(object), *object - sizeof(*object)));
	return object;
}

static void free_kept(void)
{
	unsigned int i;

	for (i = 0; i < NR_KEPT; i++)
		pool_free_nolock(verified(xchg(&kept[i], NULL)));
	nr_kept = 0;
}

/* With no call from a task, what an interrupt freed becomes free. */
static void expect_empty(void)
{
	unsigned long deadline = jiffies + TIMEOUT;

	while (stats_of(pool).in_use && require_true(time_before(jiffies, deadline)))
		msleep(20);
	pool_trim(pool);
	require_true(!stats_of(pool).held);
}

/* Tests */

static void alloc_until_failure(void)
{
	while (nr_kept < NR_KEPT) {
		kept[nr_kept] = stamp(pool_alloc_nolock(pool, wanted_size), wanted_size);
		if (!kept[nr_kept])
			return;
		nr_kept++;
	}
}

/* No task ever allocates this size, so every object comes from a background refill. */
static void refill_in_background(size_t size, unsigned int count)
{
	unsigned long deadline = jiffies + TIMEOUT;

	wanted_size = size;
	while (nr_kept < count && require_true(time_before(jiffies, deadline)))
		interrupt(alloc_until_failure);
	if (nr_kept < count)
		note("got %u of %u objects of %zu bytes", nr_kept, count, size);
	/* The statistics are exact only in a quiet pool. */
	wait_for_refill();
	require_true(stats_of(pool).in_use >= nr_kept * size);
	interrupt(free_kept);
	expect_empty();
}

static void test_cold_classes(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(small_sizes); i++)
		refill_in_background(small_sizes[i], NR_KEPT);
}

static void test_large_objects(void)
{
	refill_in_background(2 * PAGE_SIZE, 8);
	refill_in_background(25 * PAGE_SIZE, 2);
}

static void alloc_edge_sizes(void)
{
	require_true(pool_alloc_nolock(pool, 0) == ZERO_SIZE_PTR);
	pool_free_nolock(ZERO_SIZE_PTR);
	pool_free_nolock(NULL);
}

static void test_edge_sizes(void)
{
	interrupt(alloc_edge_sizes);
}

static void keep_from_task(void)
{
	unsigned int i;

	for (i = 0; i < NR_KEPT; i++) {
		size_t size = small_sizes[0] << (i % 13);

		kept[i] = stamp(pool_alloc(pool, size, GFP_KERNEL), size);
		require_true(kept[i]);
	}
}

/* Small and large objects from another CPU, for which the target has no cache. */
static void test_foreign_frees(void)
{
	keep_from_task();
	interrupt(free_kept);
	expect_empty();
}

/* An interrupt's frees are complete by the end of their cache, which must report no leak. */
static void test_named_frees(void)
{
	static const size_t sizes[] = { 72, PAGE_SIZE + 104 };
	struct pool_cache *cache;
	unsigned int i, j;

	for (i = 0; i < ARRAY_SIZE(sizes) && (cache = create_cache(pool, sizes[i])); i++) {
		/* The target has a magazine for some of them. */
		move_to(TARGET_CPU);
		for (j = 0; j < NR_KEPT; j++)
			kept[j] = stamp(pool_cache_alloc(cache, GFP_KERNEL), sizes[i]);
		move_to(SENDER_CPU);
		require_true(stats_of(pool).in_use == NR_KEPT * sizes[i]);
		interrupt(free_kept);
		pool_cache_destroy(cache);
		require_true(!stats_of(pool).in_use);
	}
	expect_empty();
}

static void alloc_short_burst(void)
{
	for (nr_kept = 0; nr_kept < SHORT_BURST; nr_kept++) {
		kept[nr_kept] = stamp(pool_alloc_nolock(pool, 64), 64);
		if (!kept[nr_kept])
			return;
	}
}

/* Returns how many objects the burst got. They are freed here, and not on the target. */
static unsigned int pass_one_burst(void)
{
	unsigned int got, i;

	interrupt(alloc_short_burst);
	got = nr_kept;
	wait_for_refill();
	for (i = 0; i < got; i++)
		pool_free(verified(xchg(&kept[i], NULL)));
	nr_kept = 0;
	return got;
}

/* The refill starts before the magazine is empty. Only the first burst finds the class cold. */
static void test_bursts_freed_elsewhere(void)
{
	unsigned int burst, got;

	pass_one_burst();
	for (burst = 1; burst <= 100; burst++) {
		got = pass_one_burst();
		require(got == SHORT_BURST, "burst %u got only %u objects", burst, got);
	}
	expect_empty();
}

/* The pool is destroyed right after this, and must report no leak. */
static void test_destroy_after_free(void)
{
	keep_from_task();
	interrupt(free_kept);
}

static void free_first(void)
{
	pool_free_nolock(kept[0]);
}

/* The trim comes while the other CPU is still handing the free to a worker. */
static void test_trim_on_the_heels_of_a_free(void)
{
	unsigned long deadline = jiffies + 3 * HZ;
	unsigned int round;

	for (round = 0; time_before(jiffies, deadline); round++) {
		if (!require_true(!stats_of(pool).in_use))
			break;
		kept[0] = pool_alloc(pool, small_sizes[0], GFP_KERNEL);
		send_interrupt(free_first);
		while (smp_load_acquire(&pending))	/* See run_pending(). */
			cpu_relax();
		udelay(round % 32);
		pool_trim(pool);
	}
	kept[0] = NULL;
	note("%u trims", round);
}

static bool inside_allocator;
static unsigned int landed_inside, served, refused;

/* Uses the ordinary calls, and swaps objects with the interrupts through kept[]. */
static int churn(void *unused)
{
	static void *own[4 * NR_KEPT];
	unsigned int round, i;

	for (round = 0; !kthread_should_stop(); round++) {
		size_t size = small_sizes[round % ARRAY_SIZE(small_sizes)];
		unsigned int count = 1 + round * 97 % ARRAY_SIZE(own);

		for (i = 0; i < count; i++) {
			WRITE_ONCE(inside_allocator, true);
			own[i] = pool_alloc(pool, size, GFP_KERNEL);
			WRITE_ONCE(inside_allocator, false);
			require_true(stamp(own[i], min(size, small_sizes[2])));
		}
		own[0] = xchg(&kept[round % NR_KEPT], own[0]);
		for (i = 0; i < count; i++) {
			verified(own[i]);
			WRITE_ONCE(inside_allocator, true);
			pool_free(own[i]);
			WRITE_ONCE(inside_allocator, false);
		}
		if (round % 64 == 63)
			pool_trim(pool);
		cond_resched();
	}
	return 0;
}

static void replace_some(void)
{
	unsigned int i;

	landed_inside += READ_ONCE(inside_allocator);
	for (i = 0; i < BURST; i++) {
		unsigned int turn = served + refused;
		size_t size = small_sizes[turn % ARRAY_SIZE(small_sizes)];
		void *object = stamp(pool_alloc_nolock(pool, size), size);

		served += !!object;
		refused += !object;
		pool_free_nolock(verified(xchg(&kept[turn % NR_KEPT], object)));
	}
}

static void test_storm(void)
{
	struct task_struct *task = kthread_run_on_cpu(churn, NULL, TARGET_CPU, "churn/%u");
	unsigned long deadline = jiffies + TIMEOUT;

	if (!require_true(!IS_ERR(task)))
		return;
	landed_inside = 0;
	served = 0;
	refused = 0;
	while ((landed_inside < STORM || served < STORM) &&
	       require_true(time_before(jiffies, deadline)))
		interrupt(replace_some);
	kthread_stop(task);
	note("%u interrupts inside the allocator; %u objects served, %u refused",
	     landed_inside, served, refused);
	interrupt(free_kept);
	expect_empty();
}

static void (*const tests[])(void) = {
	test_edge_sizes, test_cold_classes, test_large_objects, test_foreign_frees,
	test_named_frees, test_bursts_freed_elsewhere,
	test_destroy_after_free, test_trim_on_the_heels_of_a_free, test_storm,
};

static void run_tests(unsigned int flags)
{
	unsigned int i;

	move_to(SENDER_CPU);
	for (i = 0; i < ARRAY_SIZE(tests) && !checks_failed(); i++) {
		pool = create_pool("nolock", 0, flags);
		if (pool)
			tests[i]();
		pool_destroy(pool);
		check(!checks_failed(), "%ps", tests[i]);
	}
}

static void nolock_from_hardirq(unsigned long flags)
{
	nmi = false;
	run_tests(flags);
	irq_work_sync(&hard_work);
}

static void nolock_from_nmi(unsigned long flags)
{
	nmi = true;
	if (!require(HAVE_TEST_NMI && !test_nmi_register(run_pending), "handling NMIs"))
		return;
	run_tests(flags);
	test_nmi_unregister();
	pr_info("%u NMIs came while interrupts were off\n", test_nmi_count_irqs_off());
}

const struct verb nolock_verbs[] = {
	SCENARIO(nolock_from_hardirq), SCENARIO(nolock_from_nmi),
	{}
};
