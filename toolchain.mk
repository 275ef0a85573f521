# SPDX-License-Identifier: GPL-2.0
# For a Makefile that calls Kbuild. Kbuild uses GCC and GNU ld unless told otherwise, even with
# the flags of a kernel that clang built. This gives the arguments that tell it:
#
#	$(MAKE) -C $(KDIR) M=$(CURDIR) $(call kernel_toolchain,$(KDIR))
#
# It gives none if the user has chosen, with LLVM= or CC=.

kernel_toolchain = $(if $(LLVM)$(filter command,$(origin CC)),,$(strip $(call toolchain_for, \
	$(shell grep -sE '^CONFIG_(CLANG_VERSION|(CC|LD|AS)_IS_[A-Z]+)=' $1/include/config/auto.conf))))

# The rest take those lines of the configuration as $1.
toolchain_for = \
	$(if $(filter CONFIG_CC_IS_CLANG=y,$1), \
		CC=$(call llvm_tool,$1,clang) \
		$(if $(filter CONFIG_AS_IS_GNU=y,$1),LLVM_IAS=0) \
		$(if $(filter CONFIG_LD_IS_LLD=y,$1),$(call llvm_binutils,$1))) \
	$(if $(filter CONFIG_LD_IS_LLD=y,$1), \
		$(if $(filter command,$(origin LD)),,LD=$(call llvm_tool,$1,ld.lld)))

# -22, for clang 22.1.8
llvm_suffix = -$(shell expr $(patsubst CONFIG_CLANG_VERSION=%,%, \
	$(filter CONFIG_CLANG_VERSION=%,$1)) / 10000)

# The tool $2 in the kernel's own version if that is installed, or else in the default one.
llvm_tool = $2$(if $(shell command -v $2$(llvm_suffix)),$(llvm_suffix))

# LTO needs LLVM's ar and nm. Without it, GNU's will do where those are not installed.
llvm_binutils = $(if $(shell command -v llvm-ar$(llvm_suffix)),LLVM=$(llvm_suffix), \
	$(if $(shell command -v llvm-ar),LLVM=1))
