// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/kvcache: one cache, for a shell to use. Each write is one request.
 *
 *	KEY=VALUE	store
 *	KEY=		delete
 *	KEY		look up; the same open file then reads the value
 */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/overflow.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>

#include <pool_alloc.h>

#include "cache.h"

#define MAX_REQUEST 4000

/* The parameters can be written at any time, so kernel_param_lock() guards changes to these. */
static struct kvcache *cache;
static unsigned int limit_mb = 4, soft_limit_mb;

static int apply_limits(void)
{
	return kvcache_set_limits(cache, size_mul(limit_mb, SZ_1M), size_mul(soft_limit_mb, SZ_1M));
}

static int set_limit(const char *text, const struct kernel_param *param)
{
	unsigned int *mb = param->arg, old = *mb;
	int err = param_set_uint(text, param);

	if (!err && cache)
		err = apply_limits();
	if (err)
		*mb = old;
	return err;
}

static const struct kernel_param_ops limit_ops = { .set = set_limit, .get = param_get_uint };

module_param_cb(limit_mb, &limit_ops, &limit_mb, 0644);
MODULE_PARM_DESC(limit_mb, "Most MiB that the entries may hold; 0 for no limit (default: 4)");
module_param_cb(soft_limit_mb, &limit_ops, &soft_limit_mb, 0644);
MODULE_PARM_DESC(soft_limit_mb, "MiB of entries to stay near; 0 for no soft limit (default)");

/* What an open file last looked up. */
struct answer {
	struct mutex lock;	/* guards the rest */
	size_t length;
	char text[MAX_REQUEST];
};

static int look_up(struct answer *answer, const char *key)
{
	ssize_t length;

	mutex_lock(&answer->lock);
	answer->length = 0;
	length = kvcache_get(cache, key, answer->text, sizeof(answer->text));
	if (length >= 0) {
		answer->text[length] = '\n';
		answer->length = length + 1;
	}
	mutex_unlock(&answer->lock);
	return length < 0 ? length : 0;
}

static int serve(struct answer *answer, char *request)
{
	char *value = strim(request), *key;

	if (strchr(value, '\n'))
		return -EINVAL;
	key = strim(strsep(&value, "="));
	if (!*key)
		return -EINVAL;
	if (!value)
		return look_up(answer, key);
	value = skip_spaces(value);
	return *value ? kvcache_put(cache, key, value) : kvcache_delete(cache, key);
}

static ssize_t device_write(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	char *request;
	int err;

	if (size > MAX_REQUEST)
		return -EMSGSIZE;
	request = memdup_user_nul(from, size);
	if (IS_ERR(request))
		return PTR_ERR(request);
	err = strlen(request) == size ? serve(file->private_data, request) : -EINVAL;
	kfree(request);
	*pos = 0;
	return err ? err : (ssize_t)size;
}

static ssize_t device_read(struct file *file, char __user *to, size_t size, loff_t *pos)
{
	struct answer *answer = file->private_data;
	ssize_t copied;

	mutex_lock(&answer->lock);
	copied = simple_read_from_buffer(to, size, pos, answer->text, answer->length);
	mutex_unlock(&answer->lock);
	return copied;
}

static int device_open(struct inode *inode, struct file *file)
{
	/* What needs no limit of its own can come from the shared pool. */
	struct answer *answer = pool_zalloc_obj(pool_default, struct answer, GFP_KERNEL);

	if (!answer)
		return -ENOMEM;
	mutex_init(&answer->lock);
	file->private_data = answer;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	pool_free(file->private_data);
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.read = device_read,
	.write = device_write,
	.release = device_release,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &device_fops,
	.mode = 0600,
};

static void destroy_cache(void)
{
	kernel_param_lock(THIS_MODULE);
	kvcache_destroy(cache);
	cache = NULL;
	kernel_param_unlock(THIS_MODULE);
}

static int __init kvcache_init(void)
{
	int err;

	kernel_param_lock(THIS_MODULE);
	cache = kvcache_create(KBUILD_MODNAME);
	err = cache ? apply_limits() : -ENOMEM;
	kernel_param_unlock(THIS_MODULE);

	if (!err)
		err = misc_register(&device);
	if (err && cache)
		destroy_cache();
	return err;
}
module_init(kvcache_init);

static void __exit kvcache_exit(void)
{
	misc_deregister(&device);
	destroy_cache();
}
module_exit(kvcache_exit);

MODULE_DESCRIPTION("An example client of pool_alloc: a key-value cache with a limit");
MODULE_LICENSE("GPL");
