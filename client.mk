# SPDX-License-Identifier: GPL-2.0
# Include this from a client's Kbuild to build against the pool_alloc beside it.

pool_alloc_dir := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))

ccflags-y += -I$(pool_alloc_dir)

# A kernel with pool_alloc in its own tree lists the symbols itself.
ifndef CONFIG_POOL_ALLOC
KBUILD_EXTRA_SYMBOLS += $(pool_alloc_dir)/Module.symvers
endif
