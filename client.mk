# SPDX-License-Identifier: GPL-2.0
# Include this from a client's Kbuild to build against the pool_alloc beside it.

ifndef pool_alloc_dir
pool_alloc_dir := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))

ccflags-y += -I$(pool_alloc_dir)

# A build with MO= leaves a link to its output, one for each kernel.
pool_alloc_symvers := $(firstword $(wildcard $(addprefix $(pool_alloc_dir)/, \
	.output-$(KERNELRELEASE)/Module.symvers Module.symvers)))

# A kernel with pool_alloc in its own tree lists the symbols itself, and so may the client.
# modpost refuses to read them twice.
pool_alloc_listed = $(or $(CONFIG_POOL_ALLOC), \
	$(shell grep -lsw pool_destroy $(KBUILD_EXTRA_SYMBOLS) /dev/null))

pool_alloc_unbuilt = $(error pool_alloc in $(pool_alloc_dir) is not built for $(KERNELRELEASE). \
	Build it, or add its Module.symvers to KBUILD_EXTRA_SYMBOLS)

# KBUILD_EXTRA_SYMBOLS is the client's. What is added to it here is lost to the command line
# or to a later ":=", and "override" would lose the client's later "+=".
modpost-args += $(if $(pool_alloc_listed),,-i $(or $(pool_alloc_symvers),$(pool_alloc_unbuilt)))
endif
