// SPDX-License-Identifier: GPL-2.0
/* Drives a cache in bursts: first the reads, whose time is set aside, then the misses' inserts. */

#include <linux/delay.h>
#include <linux/jhash.h>

#include "traffic.h"

/* Inserts between two chances to reschedule: a network driver's budget. */
#define BURST		64

/* With RCU frees, each such share of the limit is followed by time for a grace period. */
#define RCU_SHARE	64
#define RCU_PAUSE_MS	32

u32 traffic_keys(enum pattern pattern, struct sizes sizes, size_t limit)
{
	u32 fit = limit / ((sizes.least + sizes.most) / 2);

	return pattern == ZIPF ? roundup_pow_of_two(8 * fit) : 2 * fit;
}

void traffic_init(struct traffic *traffic, struct lru *lru, enum pattern pattern,
		  struct sizes sizes, u32 first_key)
{
	*traffic = (struct traffic) {
		.lru = lru,
		.pattern = pattern,
		.sizes = sizes,
		.first_key = first_key,
		.nr_keys = traffic_keys(pattern, sizes, lru->limit),
	};
	prandom_seed_state(&traffic->random, SEED + first_key);
}

static u32 random_below(struct traffic *traffic, u32 bound)
{
	return reciprocal_scale(prandom_u32_state(&traffic->random), bound);
}

/* Draws evenly from a random octave, and keeps rank n with a chance in proportion to 1/n. */
static u32 zipf_rank(struct traffic *traffic)
{
	u32 octave, rank;

	do {
		octave = BIT(random_below(traffic, ilog2(traffic->nr_keys)));
		rank = octave + random_below(traffic, octave);
	} while (random_below(traffic, rank) >= octave);
	return rank;
}

static u32 next_key(struct traffic *traffic)
{
	switch (traffic->pattern) {
	case RANDOM:
		return random_below(traffic, traffic->nr_keys);
	case ZIPF:
		return zipf_rank(traffic);
	default:
		return traffic->turn++ % traffic->nr_keys;
	}
}

/* A key always has the same size. Sizes are spread evenly over the multiples of 8. */
struct lru_item traffic_next_miss(struct traffic *traffic)
{
	u32 key, nr_sizes = (traffic->sizes.most - traffic->sizes.least) / LRU_SIZE_STEP + 1;

	do {
		key = traffic->first_key + next_key(traffic);
		traffic->tally.reads++;
	} while (traffic->pattern != FIFO && lru_read(traffic->lru, key));
	return lru_item(traffic->lru, key, traffic->sizes.least +
			reciprocal_scale(jhash_1word(key, SEED), nr_sizes) * LRU_SIZE_STEP);
}

/* Returns the bytes to insert. No worker or RCU callback can hide in the time set aside. */
static size_t read_burst(struct traffic *traffic, struct lru_item *items)
{
	struct tally *tally = &traffic->tally;
	size_t live, bytes = 0;
	unsigned int i;

	local_bh_disable();
	tally->aside -= ktime_get_ns();
	live = READ_ONCE(traffic->lru->bytes);
	tally->live_least = min(tally->live_least, live);
	tally->live_sum += live;
	tally->samples++;
	for (i = 0; i < BURST; i++) {
		items[i] = traffic_next_miss(traffic);
		bytes += items[i].size;
	}
	tally->inserts += BURST;
	tally->aside += ktime_get_ns();
	local_bh_enable();
	return bytes;
}

static void insert_burst(struct traffic *traffic, const struct lru_item *items)
{
	bool atomic = traffic->lru->flags & LRU_ATOMIC;

	if (atomic)
		local_bh_disable();
	traffic->tally.failed += lru_insert(traffic->lru, items, BURST,
					    atomic ? GFP_ATOMIC : GFP_KERNEL);
	if (atomic)
		local_bh_enable();
}

/* Goes on until it has tried to insert @bytes. */
void traffic_run(struct traffic *traffic, u64 bytes)
{
	struct lru_item items[BURST];
	u64 done = 0, paused_at = 0;

	traffic->tally = (struct tally) { .live_least = SIZE_MAX };
	while (done < bytes) {
		done += read_burst(traffic, items);
		insert_burst(traffic, items);
		if (traffic->lru->flags & LRU_RCU &&
		    done - paused_at >= traffic->lru->limit / RCU_SHARE) {
			msleep(RCU_PAUSE_MS);
			paused_at = done;
		}
		cond_resched();
	}
}
