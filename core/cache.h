/* SPDX-License-Identifier: GPL-2.0 */
/* What cache.c and drain.c share. The pool_cpu's lock is held, except in a drain's IPI. */
#ifndef _POOL_CACHE_H
#define _POOL_CACHE_H

#include "pool.h"

/**
 * struct pool_hand - one CPU's batches for one class
 * @loaded: the batch that the slot points into, unless the slot is closed
 * @spare: a second, so that a working set on the edge of the first takes no shared lock
 */
struct pool_hand {
	struct pool_batch *loaded;
	struct pool_batch *spare;
};

/* The top of a closed slot: a stack that is both empty and full. */
extern void *pool_closed[2];

/*
 * Whether the caller may change @cpu's slots at will. The lock pins the caller to a CPU, and
 * a guard that is free now cannot be an interrupted one later.
 */
static inline bool pool_cpu_is_mine(struct pool_cpu *cpu)
{
	return cpu == raw_cpu_ptr(cpu->pool->cpu) && !raw_cpu_read(pool_guard.busy);
}

/* A slot has just been taken from @batch, at @top. */
static inline void pool_batch_note_top(struct pool_batch *batch, void **top)
{
	if (top != pool_closed)
		WRITE_ONCE(batch->count, top - batch->blocks);
}

void pool_hand_discard(struct pool_batch **batch, struct pool_bin *bin);
void pool_hand_thin(struct pool_cpu *cpu, struct pool_bin *bin);
void pool_hand_empty(struct pool_cpu *cpu, struct pool_bin *bin);

#endif /* _POOL_CACHE_H */
