// SPDX-License-Identifier: GPL-2.0
/* WireGuard's table of handshake rates. */
#define DEBUG

#include <linux/mm.h>
#include <linux/siphash.h>
#include <net/ip.h>

#include "clients.h"

/* With either of these the self-test passes without running, and Debian's 7.3 has UBSAN. */
#undef CONFIG_KASAN
#undef CONFIG_UBSAN

#include <drivers/net/wireguard/ratelimiter.c>

int __init run_ratelimiter(unsigned int rounds)
{
	while (rounds--)
		if (!wg_ratelimiter_selftest())
			return -EINVAL;
	return 0;
}
