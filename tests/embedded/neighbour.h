/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The whole of a module that has a pool called "shop", and can be shown other modules' objects.
 * Its files in debugfs are in a folder named after it:
 *
 *   object   the address of its one live object
 *   other    an address to try
 *   owns     is that one of its allocator's?
 *   free     a write frees it, with kfree() if the module is redirected
 *   text     a write is copied with pool_memdup_user(), and a read gives it back
 */

#include <linux/debugfs.h>
#include <linux/module.h>

#include <pool_alloc.h>

static struct dentry *folder;
static struct pool *shop;
static unsigned long object, other;
static struct debugfs_blob_wrapper text;

static int owns_get(void *unused, u64 *value)
{
	*value = pool_owns((void *)other);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(owns_fops, owns_get, NULL, "%llu\n");

static int free_set(void *unused, u64 value)
{
	if (__is_defined(REDIRECTED))
		kfree((void *)other);
	else
		pool_free((void *)other);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(free_fops, NULL, free_set, "%llu\n");

static ssize_t text_write(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	void *copy = pool_memdup_user(shop, from, size);

	if (IS_ERR(copy))
		return PTR_ERR(copy);
	pool_free(text.data);
	text = (struct debugfs_blob_wrapper){ copy, size };
	return size;
}

static ssize_t text_read(struct file *file, char __user *to, size_t size, loff_t *pos)
{
	return simple_read_from_buffer(to, size, pos, text.data, text.size);
}

static const struct file_operations text_fops = {
	.owner = THIS_MODULE,
	.read = text_read,
	.write = text_write,
};

static int __init neighbour_init(void)
{
	shop = pool_create("shop", NULL);
	if (!shop)
		return -ENOMEM;
	object = (unsigned long)pool_alloc(shop, 64, GFP_KERNEL | __GFP_NOFAIL);

	folder = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_ulong("object", 0400, folder, &object);
	debugfs_create_ulong("other", 0200, folder, &other);
	debugfs_create_file_unsafe("owns", 0400, folder, NULL, &owns_fops);
	debugfs_create_file_unsafe("free", 0200, folder, NULL, &free_fops);
	debugfs_create_file("text", 0600, folder, NULL, &text_fops);
	return 0;
}
module_init(neighbour_init);

static void __exit neighbour_exit(void)
{
	debugfs_remove(folder);
	pool_free(text.data);
	pool_free((void *)object);
	pool_destroy(shop);
}
module_exit(neighbour_exit);

MODULE_DESCRIPTION("One of several modules with allocators side by side");
MODULE_LICENSE("GPL");
