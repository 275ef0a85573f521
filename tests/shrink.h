/* SPDX-License-Identifier: GPL-2.0 */
#ifndef POOL_TESTS_SHRINK_H
#define POOL_TESTS_SHRINK_H

#include <linux/fs.h>
#include <linux/uio.h>

/* Not from a kernel thread, which on 7.3 sees no mounted filesystem. */
static inline struct file *open_drop_caches(void)
{
	return filp_open("/proc/sys/vm/drop_caches", O_WRONLY, 0);
}

/* Runs every shrinker in the calling task until they have little left. */
static inline int run_shrinkers_with(struct file *drop_caches)
{
	struct kvec text = { .iov_base = "2", .iov_len = 1 };
	struct iov_iter iter;
	struct kiocb kiocb;
	ssize_t written;

	/* kernel_write() would take the write lock of /proc, which a command already holds. */
	init_sync_kiocb(&kiocb, drop_caches);
	iov_iter_kvec(&iter, WRITE, &text, 1, text.iov_len);
	written = drop_caches->f_op->write_iter(&kiocb, &iter);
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
