# SPDX-License-Identifier: GPL-2.0

include toolchain.mk

# Not exported: to the scripts, KDIR means "use my kernel, not one of Debian's".
kdir := $(or $(KDIR),/lib/modules/$(shell uname -r)/build)
# Kbuild would look for a relative MO in the kernel's folder.
output := $(abspath $(or $(MO),$(KBUILD_EXTMOD_OUTPUT),.))
apart := $(filter-out $(CURDIR),$(output))
kbuild = $(MAKE) -C $(kdir) M=$(CURDIR) MO=$(apart) $(call kernel_toolchain,$(kdir))

.PHONY: modules headers install clean help demo shell test test-all test-slow test-builds \
	test-whole slab-calls kunit lint model torture coverage faults bench pooltop deb

modules: headers	## Build pool_alloc.ko (KDIR= chooses the kernel, MO= the output folder)
	+$(kbuild) modules

headers:
	@test -f $(kdir)/Makefile || { \
		echo "No kernel headers in $(kdir). Install them, or set KDIR= to a build tree:"; \
		echo "  Debian, Ubuntu:  sudo apt install linux-headers-$$(uname -r)"; \
		echo "  Fedora, RHEL:    sudo dnf install kernel-devel-$$(uname -r)"; \
		echo "  Arch:            sudo pacman -S linux-headers"; \
		exit 1; } >&2
ifneq ($(apart),)
	@awk '$$2 == "LINUX_VERSION_CODE" { exit $$3 < 6 * 65536 + 13 * 256 }' \
		$(kdir)/include/generated/uapi/linux/version.h || \
		{ echo "MO= needs Linux 6.13 or later; this kernel would ignore it." >&2; exit 1; }
endif

# Kbuild skips depmod where the headers have no System.map, as on Debian.
install: modules	## Install it, and what clients build against
	+$(kbuild) modules_install
	packaging/client-files install $(output)
	$(if $(INSTALL_MOD_PATH),,depmod -a $$(modinfo -F vermagic $(output)/pool_alloc.ko | cut -d' ' -f1))

clean:			## Remove what was built in this folder, or in MO=
	+$(if $(wildcard $(kdir)/Makefile),$(kbuild) clean)
	$(MAKE) -C tools/pooltop clean

slab-calls:		## List the slab calls that need a look in a built module (KO=its path)
	@client/slab-calls '$(subst ','\'',$(KO))'

help:			## Show this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 12

demo:			## Show the module and the example at work in QEMU
	@scripts/demo

shell:			## Open a shell in that guest
	@scripts/demo --shell

test: model		## Run KUnit on UML, then the guest tests on a stock kernel
	@tests/run quick

test-all:		## Run the guest tests on each stock kernel and a debug kernel
	@tests/run all

test-slow:		## Run them with KCSAN, RT lockdep, arm64 and 32 bits (KERNELS= picks)
	@tests/run $(or $(KERNELS),slow)

model:			## Search the Spin model of the lock-free paths
	@tests/model/run

test-builds:		## Build in each documented way, with clang, and for other architectures
	@tests/builds

test-whole:		## Run Jool and XFS from Debian on a pool
	@tests/whole/run

kunit:			## Run kunit.py alone
	@scripts/kunit

lint:			## Run checkpatch, sparse, kernel-doc and the other linters
	@scripts/lint

DURATION ?= 60
torture:		## Run the torture test (DURATION=seconds SEED= KERNEL=)
	@scripts/guest $(or $(KERNEL),6.12) tests/guest/torture.sh --env DURATION=$(DURATION) \
		$(if $(SEED),--env SEED=$(SEED)) --timeout $$(($(DURATION) + 450))

coverage:		## Measure line coverage with gcovr
	@tests/coverage

faults:			## Check that the tests catch each planted fault
	@tests/faults/run

bench:			## Race the pool against SLUB, and draw the chart
	@bench/run

pooltop:		## Build tools/pooltop/pooltop
	$(MAKE) -C tools/pooltop

deb:			## Build the Debian package
	@packaging/build-deb
