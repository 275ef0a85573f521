/* SPDX-License-Identifier: GPL-2.0 */
#ifndef POOL_TESTS_SHRINK_H
#define POOL_TESTS_SHRINK_H

#include <linux/fs.h>

/* Runs every shrinker in the calling task until they have little left. Needs /proc. */
static inline int run_shrinkers(void)
{
	struct file *file = filp_open("/proc/sys/vm/drop_caches", O_WRONLY, 0);
	loff_t position = 0;
	ssize_t written;

	if (IS_ERR(file))
		return PTR_ERR(file);
	written = kernel_write(file, "2", 1, &position);
	filp_close(file, NULL);
	return min_t(ssize_t, written, 0);
}

#endif /* POOL_TESTS_SHRINK_H */
