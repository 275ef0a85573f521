# SPDX-License-Identifier: GPL-2.0
# Adds to each module in obj-m what POOL_ALLOC_REDIRECT and POOL_ALLOC_EMBED need.
#
# Kbuild compiles only what is in the module's folder. So the module NAME gets a folder
# NAME.pool_alloc, with a file for each of our sources that does nothing but include it.

include $(pool_alloc_dir)/features.mk

pool_alloc_parts := client/life.c
pool_alloc_flags := -I$(pool_alloc_dir) $(pool_features)

ifneq ($(filter REDIRECT,$(pool_alloc_chosen)),)
pool_alloc_parts += $(addprefix client/,alloc.c compat.c free.c routes.c)
pool_alloc_flags += -DPOOL_REDIRECTED

# Under the names that they have in any kernel. Each needs a wrapper only where it exists.
pool_alloc_wrapped := __kmem_cache_create_args kmem_cache_create kmem_cache_create_usercopy \
	kmem_cache_destroy kmem_cache_shrink kmem_cache_charge \
	$(foreach call,alloc alloc_node alloc_lru alloc_bulk, \
		kmem_cache_$(call) kmem_cache_$(call)_noprof) \
	kmem_cache_free kmem_cache_free_bulk mempool_alloc_slab mempool_free_slab \
	kfree kfree_const kfree_sensitive kvfree kvfree_atomic kvfree_sensitive ksize \
	kvfree_call_rcu kfree_call_rcu_nolock $(if $(CONFIG_TINY_RCU),call_rcu)
endif

ifneq ($(filter EMBED,$(pool_alloc_chosen)),)
ifeq ($(wildcard $(pool_alloc_dir)/core/sources.mk),)
$(error POOL_ALLOC_EMBED needs the source of pool_alloc, and $(pool_alloc_dir) has only its \
	headers. Include the client.mk of a checkout)
endif
include $(pool_alloc_dir)/core/sources.mk
pool_alloc_parts += pool_alloc.c $(pool_sources)
pool_alloc_flags += -DPOOL_EMBEDDED -D__DISABLE_EXPORTS
endif

# client/life.c has the real ones, and calls these.
ccflags-y += -Dinit_module=pool_client_init -Dcleanup_module=pool_client_exit

filechk_pool_alloc_include = echo '\#include "$(pool_alloc_source)"'

# $(call pool_alloc_add,MODULE,FILE,SOURCE)
define pool_alloc_add
$1-y += $1.pool_alloc/$(2:.c=.o)
$(obj)/$1.pool_alloc/$2: pool_alloc_source := $3
$(obj)/$1.pool_alloc/$2: FORCE
	$$(call filechk,pool_alloc_include)

endef

# A module of one source file becomes a module of several.
define pool_alloc_add_own_source
CFLAGS_$1.pool_alloc/own/$(notdir $1).o := $(CFLAGS_$1.o)
$(call pool_alloc_add,$1,own/$(notdir $1).c,$(abspath $(src)/$1.c))
endef

# Our files get none of the client's flags.
define pool_alloc_module
$(if $(strip $($1-y) $($1-objs) $($1-m)),,$(call pool_alloc_add_own_source,$1))
$(foreach part,$(pool_alloc_parts),$(call pool_alloc_add,$1,$(part),$(pool_alloc_dir)/$(part)))
$(pool_alloc_parts:%.c=$(obj)/$1.pool_alloc/%.o): ccflags-y := $(pool_alloc_flags) \
	-DPOOL_COPY=pool_alloc_$(subst -,_,$(notdir $1))
LDFLAGS_$(notdir $1).o += $(pool_alloc_wrapped:%=--wrap=%)
clean-files += $1.pool_alloc
endef

pool_alloc_modules = $(sort $(basename $(filter %.o,$(obj-m))))
$(foreach module,$(pool_alloc_modules),$(eval $(call pool_alloc_module,$(module))))

# For client.mk to expand once the whole Kbuild has been read. A module that lacks our parts
# would load, and never run its init. One in a subfolder would quietly stay on slab.
pool_alloc_in_file := $(filter file,$(origin POOL_ALLOC_REDIRECT) $(origin POOL_ALLOC_EMBED))
pool_alloc_missed = $(foreach module,$(pool_alloc_modules), \
	$(if $(filter %.pool_alloc/client/life.o,$($(module)-y)),, \
		$(error $(module) is set up after client.mk, which must be the last line))) \
	$(if $(and $(pool_alloc_in_file),$(filter %/,$(obj-m))), \
		$(if $(pool_alloc_modules),$(warning $(pool_alloc_below)),$(error $(pool_alloc_below))))
pool_alloc_below = the modules in $(filter %/,$(obj-m)) get no pool from this Kbuild. Set \
	POOL_ALLOC_REDIRECT or POOL_ALLOC_EMBED in their own, and include client.mk in both
