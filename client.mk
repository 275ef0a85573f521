# SPDX-License-Identifier: GPL-2.0
# Include this from a client's Kbuild to build against the pool_alloc beside it. With either of
# these, it must be the last line:
#
#   POOL_ALLOC_REDIRECT := y   the module's kmem_caches become named caches of a pool
#   POOL_ALLOC_EMBED := y      the module has its own copy of the allocator

ifndef pool_alloc_dir
pool_alloc_dir := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))

ccflags-y += -I$(pool_alloc_dir)

# $(call pool_alloc_option,VARIABLE): y, or nothing.
pool_alloc_option = $(if $(filter y Y yes Yes YES 1,$($1)),y,$(if $(filter-out n N no No NO 0, \
	$($1)),$(error $1 must be y or n, not "$(strip $($1))")))
pool_alloc_options = $(strip $(foreach option,REDIRECT EMBED, \
	$(if $(call pool_alloc_option,POOL_ALLOC_$(option)),$(option))))
pool_alloc_chosen := $(pool_alloc_options)

ifneq ($(pool_alloc_chosen),)
include $(pool_alloc_dir)/client/parts.mk
endif

# A build with MO= leaves a link to its output, one for each kernel.
pool_alloc_symvers := $(firstword $(wildcard $(addprefix $(pool_alloc_dir)/, \
	.output-$(KERNELRELEASE)/Module.symvers Module.symvers)))

# A kernel with pool_alloc in its own tree lists the symbols itself, and so may the client.
# modpost refuses to read them twice.
pool_alloc_listed = $(or $(filter EMBED,$(pool_alloc_chosen)),$(CONFIG_POOL_ALLOC), \
	$(shell grep -lsw pool_destroy $(KBUILD_EXTRA_SYMBOLS) /dev/null))

pool_alloc_unbuilt = $(error pool_alloc in $(pool_alloc_dir) is not built for $(KERNELRELEASE). \
	Build it, add its Module.symvers to KBUILD_EXTRA_SYMBOLS, or set POOL_ALLOC_EMBED := y)

# Or the module would build, and quietly have no pool.
pool_alloc_too_late = $(if $(filter-out $(pool_alloc_chosen),$(pool_alloc_options)), \
	$(error POOL_ALLOC_REDIRECT and POOL_ALLOC_EMBED must be set before client.mk is included), \
	$(pool_alloc_missed))

# KBUILD_EXTRA_SYMBOLS is the client's. What is added to it here is lost to the command line
# or to a later ":=", and "override" would lose the client's later "+=".
# Older kernels keep modpost's arguments with its name.
$(if $(filter undefined,$(origin modpost-args)),MODPOST,modpost-args) += $(pool_alloc_too_late) \
	$(if $(pool_alloc_listed),,-i $(or $(pool_alloc_symvers),$(pool_alloc_unbuilt)))
endif
