# SPDX-License-Identifier: GPL-2.0
# Finds what the kernel lacks, by looking: backports make its version number no guide.
# Include this from any Kbuild, and compile the allocator with $(pool_features).
# The compat.h headers make up for each lack. include/pool_compat.h has to do without this file.

ifndef pool_features_probed
pool_features_probed := y

ifneq ($(shell test $$(($(VERSION) * 100 + $(PATCHLEVEL))) -lt 510 && echo old),)
$(error pool_alloc needs Linux 5.10 or later, and this is $(VERSION).$(PATCHLEVEL))
endif

# $(call pool_lacks,NAME,WORDS,FILES): -DPOOL_LACKS_NAME, unless one of the files has the words.
pool_lacks = $(shell grep -qsw '$(strip $2)' $3 || echo -DPOOL_LACKS_$1)
# The same for a header in include/linux.
pool_header_lacks = $(call pool_lacks,$1,$2,$(srctree)/include/linux/$(strip $3))

pool_features := $(strip \
	$(call pool_header_lacks,CACHE_ARGS,		struct kmem_cache_args,	slab.h) \
	$(call pool_header_lacks,CACHE_CHARGE,		kmem_cache_charge,	slab.h) \
	$(call pool_header_lacks,CPU_IS_ISOLATED,	cpu_is_isolated,	sched/isolation.h) \
	$(call pool_header_lacks,HK_TYPE,		HK_TYPE_DOMAIN,		sched/isolation.h) \
	$(call pool_header_lacks,IRQ_WORK_INIT,		IRQ_WORK_INIT_HARD,	irq_work.h) \
	$(call pool_header_lacks,IRQ_WORK_IS_BUSY,	irq_work_is_busy,	irq_work.h) \
	$(call pool_header_lacks,KASAN_POISON,		bool init,		kasan.h) \
	$(call pool_header_lacks,KFREE_RCU_NOLOCK,	kfree_call_rcu_nolock,	rcupdate.h) \
	$(call pool_header_lacks,KMALLOC_ROUNDUP,	kmalloc_size_roundup,	slab.h) \
	$(call pool_header_lacks,KMSAN,			kmsan_poison_memory,	kmsan-checks.h) \
	$(call pool_header_lacks,KVFREE_ATOMIC,		kvfree_atomic,		slab.h) \
	$(call pool_header_lacks,KVFREE_RCU_HEAD,	struct kvfree_rcu_head,	types.h) \
	$(call pool_header_lacks,KVFREE_RCU_PTR,	kvfree_call_rcu.NULL. .void, rcupdate.h) \
	$(call pool_header_lacks,LRU_ADD_OBJ,		list_lru_add_obj,	list_lru.h) \
	$(call pool_header_lacks,LRU_ALLOC,		kmem_cache_alloc_lru,	slab.h) \
	$(call pool_header_lacks,POLICY_NODES,		^.nodemask_t nodes,	mempolicy.h) \
	$(call pool_header_lacks,RCU_POLL,		get_completed_synchronize_rcu, rcupdate.h) \
	$(call pool_header_lacks,RECLAIM_ACCOUNT,	mm_account_reclaimed_pages, swap.h) \
	$(call pool_header_lacks,RETRY_WAIT,		memalloc_retry_wait,	sched/mm.h) \
	$(call pool_header_lacks,SHRINKER_ALLOC,	shrinker_alloc,		shrinker.h) \
	$(call pool_header_lacks,SHRINKER_NAME,		const char .fmt,	shrinker.h) \
	$(call pool_header_lacks,SLAB_MINALIGN,		arch_slab_minalign,	slab.h) \
	$(call pool_header_lacks,STACK_DEPOT_INIT,	stack_depot_init,	stackdepot.h) \
	$(call pool_header_lacks,STACK_DEPOT_PRINT,	stack_depot_print,	stackdepot.h) \
	$(call pool_header_lacks,TINY_KFREE_RCU,	inline void kvfree_call_rcu, rcutiny.h) \
	$(call pool_lacks,SHORT_ASSIGN_STR, define __assign_str(dst), \
		$(srctree)/include/trace/stages/stage6_event_callback.h) \
	$(call pool_lacks,IRQ_MEMCG, int_active_memcg.*EXPORT_SYMBOL_GPL\|EXPORT.*int_active_memcg, \
		$(srctree)/mm/memcontrol.c $(objtree)/Module.symvers))
endif
