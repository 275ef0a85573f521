// SPDX-License-Identifier: GPL-2.0
/* Light use: each millisecond, a timer takes one object from each of some pools, and frees it. */
#include "driver.h"

#include "../compat.h"

static struct pool *pools[8];
static struct hrtimer timer;
static unsigned long served;
static bool running;

static enum hrtimer_restart use_each_pool(struct hrtimer *self)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pools) && pools[i]; i++) {
		void *object = pool_alloc(pools[i], 200, GFP_ATOMIC | __GFP_NOWARN);

		served += !!object;
		pool_free(object);
	}
	hrtimer_forward_now(self, ms_to_ktime(1));
	return HRTIMER_RESTART;
}

static void trickle_start(unsigned long unused)
{
	unsigned int i;

	if (!require_true(!running))
		return;
	for (i = 0; i < ARRAY_SIZE(pools); i++)
		pools[i] = create_pool("trickle", 0, 0);
	served = 0;
	running = true;
	hrtimer_setup(&timer, use_each_pool, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
	hrtimer_start(&timer, 0, HRTIMER_MODE_REL_SOFT);
}

void trickle_exit(void)
{
	unsigned int i;

	if (!running)
		return;
	hrtimer_cancel(&timer);
	for (i = 0; i < ARRAY_SIZE(pools); i++)
		pool_destroy(pools[i]);
	running = false;
}

static void trickle_stop(unsigned long unused)
{
	trickle_exit();
	check(served > ARRAY_SIZE(pools), "the timer was served %lu objects", served);
}

const struct verb trickle_verbs[] = {
	SCENARIO(trickle_start), SCENARIO(trickle_stop),
	{}
};
