# SPDX-License-Identifier: GPL-2.0
#
#   make                   for the running kernel, against the installed pool_alloc
#   make KDIR=DIR          for the kernel whose build tree is DIR
#   make POOL_ALLOC=DIR    against a checkout of pool_alloc, once that is built
#   make MO=DIR            with the output in DIR, from Linux 6.13

KDIR ?= /lib/modules/$(shell uname -r)/build

release = $(shell cut -d'"' -f2 $(KDIR)/include/generated/utsrelease.h)
POOL_ALLOC ?= /lib/modules/$(or $(KERNELRELEASE),$(release))/pool_alloc
include $(POOL_ALLOC)/toolchain.mk

# Kbuild runs in another folder, so the paths must be absolute.
paths := M=$(CURDIR) POOL_ALLOC=$(abspath $(POOL_ALLOC)) $(if $(MO),MO=$(abspath $(MO)))

.PHONY: modules modules_install clean
modules modules_install clean:
	$(MAKE) -C $(KDIR) $(paths) $(call kernel_toolchain,$(KDIR)) $@
