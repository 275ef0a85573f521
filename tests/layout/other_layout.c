// SPDX-License-Identifier: GPL-2.0
/* Kbuild makes this header. Its include guard keeps the real one out. */
#include "other_inline.inc"

#include "same_layout.c"
