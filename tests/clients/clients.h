/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CLIENTS_H
#define CLIENTS_H

#include <linux/init.h>
#include <pool_alloc.h>

/* Each runs a client's own self-test @rounds times. Returns 0 if it always passes. */
int __init run_allowedips(unsigned int rounds);
int __init run_objagg(unsigned int rounds);
int __init run_ratelimiter(unsigned int rounds);
int __init run_cache_pairs(unsigned int rounds);
int __init run_kmalloc_pairs(unsigned int rounds);

#endif
