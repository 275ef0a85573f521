// SPDX-License-Identifier: GPL-2.0
/*
 * A cache of tenants, named "tenants". Each has 1 MiB in it, and a pool of its own. To evict
 * one, the callback destroys that pool, and creates and destroys another.
 */
#include "driver.h"

#include <linux/list.h>
#include <linux/oom.h>

#define OBJECT_SIZE SZ_4K

struct tenant {
	struct list_head node;
	struct pool *own;
	struct pile pile;
};

static struct pool *pool;
static LIST_HEAD(tenants);
static DEFINE_SPINLOCK(lock);
static atomic_t destroyed, created;
static bool holding_back;

static struct tenant *take_tenant(void)
{
	struct tenant *tenant;

	spin_lock(&lock);
	tenant = list_first_entry_or_null(&tenants, struct tenant, node);
	if (tenant)
		list_del(&tenant->node);
	spin_unlock(&lock);
	return tenant;
}

static size_t end_tenant(struct tenant *tenant)
{
	size_t freed = pile_empty(&tenant->pile) * OBJECT_SIZE;

	pool_destroy(tenant->own);
	pool_free(tenant);
	return freed;
}

static size_t evict_tenants(struct pool_reclaimer *self, size_t bytes, gfp_t gfp)
{
	struct tenant *tenant;
	struct pool *scratch;
	size_t freed = 0;

	while (freed < bytes && !READ_ONCE(holding_back) && (tenant = take_tenant())) {
		freed += end_tenant(tenant);
		atomic_inc(&destroyed);
		/* With memory short, this may fail. */
		scratch = pool_create("scratch", NULL);
		atomic_add(!!scratch, &created);
		pool_destroy(scratch);
	}
	return freed;
}

static int stop_holding_back(struct notifier_block *self, unsigned long unused, void *freed)
{
	WRITE_ONCE(holding_back, false);
	return NOTIFY_OK;
}

static struct pool_reclaimer reclaimer = { .reclaim = evict_tenants };
static struct notifier_block notifier = { .notifier_call = stop_holding_back, .priority = INT_MAX };

static void tenants_create(unsigned long count)
{
	struct tenant *tenant;

	if (!require_true(!pool))
		return;
	pool = create_pool("tenants", 0, 0);
	if (!pool)
		return;
	atomic_set(&destroyed, 0);
	atomic_set(&created, 0);
	register_oom_notifier(&notifier);
	require_true(!pool_register_reclaim(pool, &reclaimer));
	while (count--) {
		tenant = pool_zalloc_obj(pool, struct tenant, GFP_KERNEL);
		if (!require_true(tenant))
			return;
		tenant->own = create_pool("tenant", 0, 0);
		if (tenant->own)
			pool_free(pool_alloc(tenant->own, 64, GFP_KERNEL));
		pile_fill(&tenant->pile, pool, OBJECT_SIZE, SZ_1M / OBJECT_SIZE, GFP_KERNEL);
		spin_lock(&lock);
		list_add_tail(&tenant->node, &tenants);
		spin_unlock(&lock);
	}
}

/* The callback gives nothing until the kernel is about to kill. */
static void tenants_hold_back(unsigned long unused)
{
	WRITE_ONCE(holding_back, true);
}

void tenants_exit(void)
{
	struct tenant *tenant;

	if (!pool)
		return;
	pool_unregister_reclaim(pool, &reclaimer);
	unregister_oom_notifier(&notifier);
	while ((tenant = take_tenant()))
		end_tenant(tenant);
	pool_destroy(pool);
	pool = NULL;
}

static void tenants_destroy(unsigned long unused)
{
	tenants_exit();
	check(atomic_read(&destroyed) && atomic_read(&created),
	      "the callback destroyed %d pools, and created %d", atomic_read(&destroyed),
	      atomic_read(&created));
}

const struct verb tenant_verbs[] = {
	SCENARIO(tenants_create), SCENARIO(tenants_hold_back), SCENARIO(tenants_destroy),
	{}
};
