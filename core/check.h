/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checked pools: those in checking mode (POOL_DEBUG), and all pools under a sanitizer.
 * The hooks that any pool reaches do nothing for the others.
 */
#ifndef _POOL_CHECK_H
#define _POOL_CHECK_H

#include "pool.h"

/* Marks a call that may take no lock. A client's mask never gets that far with this flag. */
#define POOL_GFP_NOLOCK		__GFP_MOVABLE

#define POOL_DELAY_BLOCKS	1024
#define POOL_NR_SITES		512

/**
 * struct pool_site - the live objects from one call site
 * @ip: the site; 0 in an unused entry, and in entry 0, which takes what does not fit
 * @objects: how many
 * @bytes: their usable sizes
 */
struct pool_site {
	unsigned long ip;
	atomic_long_t objects;
	atomic_long_t bytes;
};

/**
 * struct pool_check - what a checked pool has besides
 * @in_use: usable bytes of live objects
 * @live: live objects, by the class that they would have had in a plain pool
 * @sites: a hash table that only grows
 * @lock: covers all below
 * @delayed: a ring of freed blocks that may not be reused yet
 * @oldest: index in @delayed
 * @nr_delayed: entries in @delayed
 * @delayed_bytes: their size
 * @delayed_by_class: their classes
 * @active: a block was added since the last decay
 */
struct pool_check {
	atomic_long_t in_use;
	atomic_long_t live[POOL_NR_CLASSES];
	struct pool_site sites[POOL_NR_SITES];

	spinlock_t lock;	/* see above */
	void *delayed[POOL_DELAY_BLOCKS];
	unsigned int oldest;
	unsigned int nr_delayed;
	size_t delayed_bytes;
	unsigned int delayed_by_class[POOL_NR_CLASSES];
	bool active;
};

/* check.c */
int pool_check_init(struct pool *pool);
size_t pool_check_padded_size(struct pool *pool, size_t size);
void *pool_check_alloc(struct pool *pool, void *block, size_t size, gfp_t gfp, unsigned long site);
void *pool_check_claim(const struct pool_place *place, const void *ptr, unsigned long site,
		       gfp_t gfp);
void pool_check_free(const struct pool_place *place, void *block);
size_t pool_check_bound(const struct pool_place *place, const void *ptr);
size_t pool_check_usable(const struct pool_place *place, const void *ptr);
void pool_check_show_owner(const struct pool_place *place, const void *ptr);
void pool_check_resize(const struct pool_place *place, const void *ptr, size_t size);
void pool_check_free_blocks(struct pool *pool);
void pool_check_prepare_run(struct pool_bin *bin, struct pool_run *run);
void pool_check_retire_run(struct pool_bin *bin, struct pool_run *run);

/* delay.c */
void pool_delay_reuse(const struct pool_place *place, void *block);
void pool_check_flush(struct pool *pool);
void pool_check_decay(struct pool *pool);

/* owners.c */
struct seq_file;
unsigned int pool_site_index(struct pool_check *check, unsigned long ip);
void pool_owners_count(struct pool_check *check, unsigned int site, size_t usable, int change);
int pool_owners_show(struct pool_check *check, struct seq_file *file);
void pool_owners_log(struct pool *pool);

/* The size of the block that an object of @size needs. */
static inline size_t pool_padded_size(struct pool *pool, size_t size)
{
	return pool->check ? pool_check_padded_size(pool, size) : size;
}

static inline size_t pool_check_delayed(struct pool *pool)
{
	return pool->check ? READ_ONCE(pool->check->delayed_bytes) : 0;
}

static inline void pool_check_new_run(struct pool_bin *bin, struct pool_run *run)
{
	if (POOL_SANITIZED || unlikely(bin->node->pool->check))
		pool_check_prepare_run(bin, run);
}

static inline void pool_check_old_run(struct pool_bin *bin, struct pool_run *run)
{
	if (unlikely(bin->node->pool->check))
		pool_check_retire_run(bin, run);
}

#endif /* _POOL_CHECK_H */
