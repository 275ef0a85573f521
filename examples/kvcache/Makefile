# SPDX-License-Identifier: GPL-2.0
#
#   make                   for the running kernel, against the installed pool_alloc
#   make KDIR=DIR          for the kernel whose build tree is DIR
#   make POOL_ALLOC=DIR    against a checkout of pool_alloc, once that is built

KDIR ?= /lib/modules/$(shell uname -r)/build

# Kbuild runs in another folder, so the path must be absolute.
checkout := $(if $(POOL_ALLOC),POOL_ALLOC=$(abspath $(POOL_ALLOC)))

.PHONY: modules modules_install clean
modules modules_install clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) $(checkout) $@
