// SPDX-License-Identifier: GPL-2.0
/* Kbuild makes this header. Its include guard keeps the real one out. */
#include "other/pool_alloc.h"

#include "same_layout.c"
