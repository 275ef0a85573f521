// SPDX-License-Identifier: GPL-2.0
/* Random orders and traces. The seed is fixed: every contender and run gets the same. */

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/prandom.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "bench.h"

/* Too many for a branch predictor to learn. */
#define MIN_CHURN_STEPS 65536U

/* Sizes are spread evenly over the multiples of 8 from size to max_size. */
int plan_churn(struct plan *plan, const struct row *row)
{
	unsigned int i, nr_sizes = (row->max_size - row->size) / 8 + 1;
	struct rnd_state random;
	struct step *step;

	plan->length = max(MIN_CHURN_STEPS, 2 * row->count);
	plan->steps = vmalloc(array_size(plan->length, sizeof(*plan->steps)));
	plan->sizes = vmalloc(array_size(row->count, sizeof(*plan->sizes)));
	if (!plan->steps || !plan->sizes)
		return -ENOMEM;

	prandom_seed_state(&random, SEED);
	for (i = 0; i < row->count; i++)
		plan->sizes[i] = row->size + i % nr_sizes * 8;
	for (step = plan->steps; step < plan->steps + plan->length; step++) {
		step->slot = prandom_u32_state(&random) % row->count;
		step->new_size = row->size + prandom_u32_state(&random) % nr_sizes * 8;
		plan->sizes[step->slot] = step->new_size;
	}
	/* Starting from the sizes that they end with, the steps can be repeated. */
	for (step = plan->steps; step < plan->steps + plan->length; step++) {
		step->old_size = plan->sizes[step->slot];
		plan->sizes[step->slot] = step->new_size;
	}
	return 0;
}

int plan_shuffle(struct plan *plan, const struct row *row)
{
	struct rnd_state random;
	unsigned int i;

	plan->order = vmalloc(array_size(row->count, sizeof(*plan->order)));
	if (!plan->order)
		return -ENOMEM;

	prandom_seed_state(&random, SEED);
	for (i = 0; i < row->count; i++) {
		unsigned int other = prandom_u32_state(&random) % (i + 1);

		plan->order[i] = i;
		swap(plan->order[i], plan->order[other]);
	}
	return 0;
}

/* bench/replay.py explains a bad trace. This only keeps a wrong file from doing harm. */
static int check_events(struct plan *plan)
{
	s32 *live_size = vzalloc(array_size(plan->length, sizeof(*live_size)));
	unsigned int i, live = 0;

	if (!live_size)
		return -ENOMEM;
	for (i = 0; i < plan->length; i++) {
		const struct event *event = &plan->events[i];

		if (event->slot >= plan->length)
			break;
		if (live_size[event->slot]) {
			if (event->size != -live_size[event->slot])
				break;
			live_size[event->slot] = 0;
			live--;
		} else {
			if (event->size <= 0 || event->size > KMALLOC_MAX_SIZE)
				break;
			live_size[event->slot] = event->size;
			live++;
		}
		plan->nr_slots = max(plan->nr_slots, event->slot + 1);
	}
	vfree(live_size);
	return i == plan->length && !live ? 0 : -EINVAL;
}

static int read_events(struct plan *plan, struct file *file)
{
	loff_t bytes = i_size_read(file_inode(file)), pos = 0;

	if (!bytes || bytes > MAX_RW_COUNT || (size_t)bytes % sizeof(*plan->events))
		return -EINVAL;
	plan->length = (size_t)bytes / sizeof(*plan->events);
	plan->events = vmalloc(bytes);
	if (!plan->events)
		return -ENOMEM;
	return kernel_read(file, plan->events, bytes, &pos) == bytes ? 0 : -EIO;
}

int plan_replay(struct plan *plan, const char *path)
{
	struct file *file = filp_open(path ?: "", O_RDONLY, 0);
	int err;

	if (IS_ERR(file))
		return PTR_ERR(file);
	err = read_events(plan, file);
	fput(file);
	return err ?: check_events(plan);
}

void plan_release(struct plan *plan)
{
	vfree(plan->steps);
	vfree(plan->events);
	vfree(plan->order);
	vfree(plan->sizes);
}
