/* SPDX-License-Identifier: GPL-2.0 */
#ifndef POOL_TESTS_SHRINK_H
#define POOL_TESTS_SHRINK_H

#include <linux/fs.h>

/* Not from a kernel thread, which on 7.3 sees no mounted filesystem. */
static inline struct file *open_drop_caches(void)
{
	return filp_open("/proc/sys/vm/drop_caches", O_WRONLY, 0);
}

/* Runs every shrinker in the calling task until they have little left. */
static inline int run_shrinkers_with(struct file *drop_caches)
{
	loff_t position = 0;
	ssize_t written = kernel_write(drop_caches, "2", 1, &position);

	return written < 0 ? written : 0;
}

static inline int run_shrinkers(void)
{
	struct file *file = open_drop_caches();
	int err;

	if (IS_ERR(file))
		return PTR_ERR(file);
	err = run_shrinkers_with(file);
	filp_close(file, NULL);
	return err;
}

#endif /* POOL_TESTS_SHRINK_H */
