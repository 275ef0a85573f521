# SPDX-License-Identifier: GPL-2.0

here := $(dir $(lastword $(MAKEFILE_LIST))).

# Out of tree there is no Kconfig to ask.
ifneq ($(KBUILD_EXTMOD),)
CONFIG_POOL_ALLOC := m
endif

obj-$(CONFIG_POOL_ALLOC) += pool_alloc.o
obj-$(CONFIG_POOL_ALLOC_KUNIT_TEST) += kunit/

include $(here)/features.mk
subdir-ccflags-y += $(pool_features)

include $(here)/core/sources.mk
pool_alloc-y := main.o $(pool_sources:.c=.o) core/api/module.o

# define_trace.h includes each trace.h by its path from here.
ccflags-y += -I$(src) -DPOOL_COPY=pool_alloc

GCOV_PROFILE := y

# A module of several objects cannot have one with its own name.
$(obj)/main.o: $(src)/pool_alloc.c FORCE
	$(call if_changed_rule,cc_o_c)
	$(call cmd,force_checksrc)

# Tells client.mk where this kernel's Module.symvers is after MO=, unless the source is read-only.
ifneq ($(and $(KBUILD_EXTMOD),$(srcroot),$(KERNELRELEASE)),)
output-link := $(srcroot)/.output-$(KERNELRELEASE)
$(shell { rm -f $(output-link); [ $(srcroot) -ef . ] || ln -s $(CURDIR) $(output-link); } 2>/dev/null)
endif
