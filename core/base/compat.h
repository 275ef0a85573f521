/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stand-ins for what a kernel lacks, so that the other files can be written for the newest.
 * features.mk defines each POOL_LACKS_ name.
 */
#ifndef _POOL_COMPAT_H
#define _POOL_COMPAT_H

#include <linux/irq_work.h>
#include <linux/list_lru.h>
#include <linux/memcontrol.h>
#include <linux/mempolicy.h>
#include <linux/mm.h>
#include <linux/sched/isolation.h>
#include <linux/sched/mm.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/swap.h>

#if IS_ENABLED(CONFIG_KUNIT)
#define EXPORT_SYMBOL_FOR_POOL_TESTS(symbol)	EXPORT_SYMBOL_GPL(symbol)
#else
#define EXPORT_SYMBOL_FOR_POOL_TESTS(symbol)
#endif

/* pool_shrinker_register() returns an error, after which there is nothing to free. */
#ifdef POOL_LACKS_SHRINKER_ALLOC
/* There is only ever one. */
static inline struct shrinker *pool_shrinker_alloc(unsigned int flags)
{
	static struct shrinker shrinker = { .seeks = DEFAULT_SEEKS };

	shrinker.flags = flags;
	return &shrinker;
}

#define shrinker_alloc(flags, name)		pool_shrinker_alloc(flags)
#define shrinker_free				unregister_shrinker
#ifdef POOL_LACKS_SHRINKER_NAME
#define pool_shrinker_register(shrinker, name)	register_shrinker(shrinker)
#else
#define pool_shrinker_register(shrinker, name)	register_shrinker(shrinker, name)
#endif
#else
#define pool_shrinker_register(shrinker, name)	(shrinker_register(shrinker), 0)
#endif

#ifdef POOL_LACKS_RECLAIM_ACCOUNT
static inline void mm_account_reclaimed_pages(unsigned long pages)
{
	if (current->reclaim_state)
		current->reclaim_state->reclaimed_slab += pages;
}
#endif

#ifdef POOL_LACKS_LRU_ADD_OBJ
#define list_lru_add_obj list_lru_add
#endif

/* There, a list_lru has lists for every cgroup from the start. */
#ifdef POOL_LACKS_LRU_ALLOC
#define kmem_cache_alloc_lru(cache, lru, gfp) kmem_cache_alloc(cache, gfp)
#endif

/* set_active_memcg() needs a variable for interrupts, which not every kernel exports. */
#if defined(POOL_LACKS_IRQ_MEMCG) && defined(CONFIG_MEMCG)
static inline bool pool_can_set_memcg(void)
{
	return !in_interrupt();
}

static inline struct mem_cgroup *pool_set_memcg(struct mem_cgroup *memcg)
{
	if (pool_can_set_memcg())
		swap(current->active_memcg, memcg);
	return memcg;
}

#define set_active_memcg pool_set_memcg
#else
static inline bool pool_can_set_memcg(void)
{
	return true;
}
#endif

/*
 * Where a charged page has a type of its own, the mark has overwritten it. Without it, the page
 * allocator would not take the charge off.
 */
static inline void pool_restore_page_type(struct page *page)
{
#if defined(PG_kmemcg) && defined(CONFIG_MEMCG)
	if (page->mem_cgroup)
		page->page_type &= ~PG_kmemcg;
#endif
}

#ifdef POOL_LACKS_KMALLOC_ROUNDUP
static inline size_t kmalloc_size_roundup(size_t size)
{
	size_t power = roundup_pow_of_two(max_t(size_t, size, KMALLOC_MIN_SIZE));
	size_t between = power / 4 * 3;

	/* Only two of kmalloc()'s sizes are not powers of two. */
	if ((between == 96 || between == 192) && size <= between && between % KMALLOC_MIN_SIZE == 0)
		return between;
	return power;
}
#endif

#ifdef POOL_LACKS_RETRY_WAIT
#define memalloc_retry_wait(gfp) schedule_timeout_uninterruptible(1)
#endif

#ifdef POOL_LACKS_HK_TYPE
#define HK_TYPE_DOMAIN	HK_FLAG_DOMAIN
#define HK_TYPE_TICK	HK_FLAG_TICK
#endif

#ifdef POOL_LACKS_CPU_IS_ISOLATED
#define cpu_is_isolated(cpu) (!housekeeping_cpu(cpu, HK_TYPE_DOMAIN))
#endif

#ifdef POOL_LACKS_IRQ_WORK_INIT
#define IRQ_WORK_INIT_HARD(function) \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (function) })
#endif

#ifdef POOL_LACKS_IRQ_WORK_IS_BUSY
#define irq_work_is_busy(work) (atomic_read(&(work)->flags) & IRQ_WORK_BUSY)
#endif

/* See grace.c. */
#ifdef POOL_LACKS_RCU_POLL
#define get_completed_synchronize_rcu	pool_grace_completed
#define start_poll_synchronize_rcu	pool_grace_start
#define poll_state_synchronize_rcu	pool_grace_is_over
#endif

#ifdef POOL_LACKS_SHORT_ASSIGN_STR
#define pool_assign_str(field, source) __assign_str(field, source)
#else
#define pool_assign_str(field, source) __assign_str(field)
#endif

/* The nodes that this task's memory policy binds it to, or NULL. */
static inline const nodemask_t *pool_bound_nodes(void)
{
#ifdef CONFIG_NUMA
	struct mempolicy *policy = current->mempolicy;

	if (policy && policy->mode == MPOL_BIND)
#ifdef POOL_LACKS_POLICY_NODES
		return &policy->v.nodes;
#else
		return &policy->nodes;
#endif
#endif
	return NULL;
}

/* Would @pages more take @memcg past its own memory.max? */
static inline bool pool_memcg_is_full(struct mem_cgroup *memcg, unsigned int pages)
{
#ifdef CONFIG_MEMCG
	return page_counter_read(&memcg->memory) + pages > READ_ONCE(memcg->memory.max);
#else
	return false;
#endif
}

#endif /* _POOL_COMPAT_H */
