/* SPDX-License-Identifier: GPL-2.0 */
/* Reads of an LRU cache, with an insert for each miss. */
#ifndef BENCH_TRAFFIC_H
#define BENCH_TRAFFIC_H

#include <linux/prandom.h>

#include "lru.h"

enum pattern {
	FIFO,		/* every read misses */
	RANDOM,		/* even reads of twice as many keys as fit */
	ZIPF,		/* the nth key is read 1/n as often as the first */
};

struct sizes {
	unsigned int least, most;
};

struct tally {
	u64 reads, inserts, failed;
	u64 aside;		/* nanoseconds spent on reads and on choosing keys */
	u64 samples, live_sum;	/* of the cache's bytes, after each burst */
	size_t live_least;
};

struct traffic {
	struct lru *lru;
	enum pattern pattern;
	struct sizes sizes;
	u32 first_key, nr_keys, turn;
	struct rnd_state random;
	struct tally tally;	/* of the last run */
};

u32 traffic_keys(enum pattern pattern, struct sizes sizes, size_t limit);
void traffic_init(struct traffic *traffic, struct lru *lru, enum pattern pattern,
		  struct sizes sizes, u32 first_key);
struct lru_item traffic_next_miss(struct traffic *traffic);
void traffic_run(struct traffic *traffic, u64 bytes);

#endif /* BENCH_TRAFFIC_H */
