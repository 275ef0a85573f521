/* SPDX-License-Identifier: GPL-2.0 */
/* How a module that has a copy of the allocator in it starts and ends that copy. */
#ifndef _POOL_COPY_H
#define _POOL_COPY_H

#include <linux/types.h>

/* Create every pool in checking mode. */
extern bool pool_copy_debug;

int pool_copy_start(void);
void pool_copy_stop(void);

#endif /* _POOL_COPY_H */
