/* SPDX-License-Identifier: GPL-2.0 */
/* A pool's share in the kernel's fault injection. Without its debugfs files, nothing fails. */
#ifndef _POOL_FAULT_H
#define _POOL_FAULT_H

#include <linux/debugfs.h>
#include <linux/fault-inject.h>

#ifdef CONFIG_FAULT_INJECTION_DEBUG_FS
struct pool_fault {
	struct fault_attr attr;
};

static inline void pool_fault_init(struct pool_fault *fault)
{
	fault->attr = (struct fault_attr)FAULT_ATTR_INITIALIZER;
	raw_spin_lock_init(&fault->attr.ratelimit_state.lock);
}

static inline bool pool_fault_strikes(struct pool_fault *fault, size_t size)
{
	return should_fail(&fault->attr, size);
}

static inline unsigned long pool_fault_probability(struct pool_fault *fault)
{
	return READ_ONCE(fault->attr.probability);
}

static inline void pool_fault_set_probability(struct pool_fault *fault, unsigned long percent)
{
	WRITE_ONCE(fault->attr.probability, percent);
}

/* Makes the kernel's usual folder, less the file "probability". */
static inline struct dentry *pool_fault_add_folder(struct pool_fault *fault, struct dentry *parent)
{
	struct dentry *dir = fault_create_debugfs_attr("fault", parent, &fault->attr);

	debugfs_lookup_and_remove("probability", dir);
	return dir;
}
#else
struct pool_fault {};

static inline void pool_fault_init(struct pool_fault *fault)
{
}

static inline bool pool_fault_strikes(struct pool_fault *fault, size_t size)
{
	return false;
}

static inline unsigned long pool_fault_probability(struct pool_fault *fault)
{
	return 0;
}

static inline void pool_fault_set_probability(struct pool_fault *fault, unsigned long percent)
{
}

static inline struct dentry *pool_fault_add_folder(struct pool_fault *fault, struct dentry *parent)
{
	return NULL;
}
#endif

#endif /* _POOL_FAULT_H */
