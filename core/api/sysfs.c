// SPDX-License-Identifier: GPL-2.0
/*
 * A pool's controls, in /sys/kernel/pool_alloc/NAME/. They are not in debugfs because lockdown
 * refuses to open a writable file there. The files hold no reference to the pool: its folder is
 * removed, which waits for their users, before the pool is freed.
 */

#include "pool.h"

#include <linux/ctype.h>
#include <linux/sysfs.h>

static struct kobject *root __ro_after_init;

struct control {
	struct kobj_attribute attribute;
	struct pool *pool;
};

/* The kobject is the kernel's own kind, so its release needs no code of this module. */
struct pool_controls {
	struct kobject *folder;
	struct control files[POOL_NR_CONTROLS];
	size_t trimmed;		/* by the last write to "trim" */
};

static struct pool *pool_behind(struct kobj_attribute *attribute)
{
	return container_of(attribute, struct control, attribute)->pool;
}

/* Reads decimal digits, and one of @units after them, with any white space around either. */
int pool_sysfs_parse(const char *from, const char *units, unsigned long *number)
{
	char buffer[POOL_NUMBER_MAX], *text, *unit;
	unsigned int shift;
	size_t digits;
	int error;

	if (strscpy(buffer, from, sizeof(buffer)) < 0)
		return -EINVAL;

	/* memparse() would take "010" for 8, and wrap around without a word. */
	text = strim(buffer);
	digits = strspn(text, "0123456789");
	unit = skip_spaces(text + digits);
	if (*unit && (unit[1] || !strchr(units, toupper(*unit))))
		return -EINVAL;
	shift = *unit ? 10 * (strchr(units, toupper(*unit)) - units + 1) : 0;
	text[digits] = '\0';

	error = kstrtoul(text, 10, number);
	return error ?: check_shl_overflow(*number, shift, number) ? -ERANGE : 0;
}

static int set_limit(struct pool *pool, const char *text, bool soft)
{
	unsigned long number;
	size_t bytes;
	int error = pool_sysfs_parse(text, "KMGT", &number);

	if (error) {
		pr_warn("%s: the %s %s\n", pool->base.name, soft ? "soft limit" : "limit",
			error == -ERANGE ? "is too large" :
			"must be a number of bytes, with K, M, G or T if you like, or 0 for none");
		return error;
	}
	bytes = number;
	return pool_control_set(pool, soft ? NULL : &bytes, soft ? &bytes : NULL);
}

static ssize_t limit_show(struct kobject *folder, struct kobj_attribute *attribute, char *text)
{
	return sysfs_emit(text, "%zu\n", READ_ONCE(pool_behind(attribute)->heap.limit));
}

static ssize_t limit_store(struct kobject *folder, struct kobj_attribute *attribute,
			   const char *text, size_t count)
{
	return set_limit(pool_behind(attribute), text, false) ?: (ssize_t)count;
}

static ssize_t soft_limit_show(struct kobject *folder, struct kobj_attribute *attribute, char *text)
{
	return sysfs_emit(text, "%zu\n", READ_ONCE(pool_behind(attribute)->reclaim.soft_limit));
}

static ssize_t soft_limit_store(struct kobject *folder, struct kobj_attribute *attribute,
				const char *text, size_t count)
{
	return set_limit(pool_behind(attribute), text, true) ?: (ssize_t)count;
}

static ssize_t trim_show(struct kobject *folder, struct kobj_attribute *attribute, char *text)
{
	return sysfs_emit(text, "%zu\n", READ_ONCE(pool_behind(attribute)->controls->trimmed));
}

static ssize_t trim_store(struct kobject *folder, struct kobj_attribute *attribute,
			  const char *text, size_t count)
{
	struct pool *pool = pool_behind(attribute);

	WRITE_ONCE(pool->controls->trimmed, pool_trim(pool));
	return count;
}

const struct kobj_attribute pool_sysfs_files[POOL_NR_CONTROLS] = {
	__ATTR_RW_MODE(limit, 0600),
	__ATTR_RW_MODE(soft_limit, 0600),
	__ATTR_RW_MODE(trim, 0600),
};

bool pool_sysfs_has(const char *name)
{
	/* Without CONFIG_SYSFS a kobject has no node. */
	struct kernfs_node *node = root->sd ? sysfs_get_dirent(root->sd, name) : NULL;

	sysfs_put(node);
	return node;
}

/* Undoes as much of pool_sysfs_add() as succeeded. */
void pool_sysfs_remove(struct pool *pool)
{
	if (!pool->controls)
		return;
	kobject_del(pool->controls->folder);
	kobject_put(pool->controls->folder);
	kfree(pool->controls);
	pool->controls = NULL;
}

int pool_sysfs_add(struct pool *pool, const char *name)
{
	struct pool_controls *controls = kzalloc(sizeof(*controls), GFP_KERNEL);
	unsigned int i;
	int error;

	if (!controls)
		return -ENOMEM;
	pool->controls = controls;
	controls->folder = kobject_create_and_add(name, root);
	error = controls->folder ? 0 : -ENOMEM;
	for (i = 0; i < POOL_NR_CONTROLS && !error; i++) {
		struct control *control = &controls->files[i];

		*control = (struct control){ pool_sysfs_files[i], pool };
		sysfs_attr_init(&control->attribute.attr);
		error = sysfs_create_file(controls->folder, &control->attribute.attr);
	}
	return error;
}

int __init pool_sysfs_init(void)
{
	root = kobject_create_and_add(POOL_COPY_NAME, kernel_kobj);
	return root ? 0 : -ENOMEM;
}

void pool_sysfs_exit(void)
{
	kobject_del(root);
	kobject_put(root);
}
