# SPDX-License-Identifier: GPL-2.0
# Kernel code from $(KERNEL_SOURCE), unedited, which both modules are made of.

parts-y := main.o objagg.o pairs.o
parts-$(CONFIG_NET) += allowedips.o ratelimiter.o

# NOTRACE: objagg's tracepoints would be defined by both modules.
ccflags-y += -idirafter $(KERNEL_SOURCE) -DNOTRACE
