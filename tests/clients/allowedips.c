// SPDX-License-Identifier: GPL-2.0
/* WireGuard's routing trie. */
#define DEBUG

#include <linux/siphash.h>
#include <drivers/net/wireguard/peer.h>

#include "clients.h"

#include <drivers/net/wireguard/allowedips.c>

/* The one thing that the trie needs from the rest of WireGuard. */
struct wg_peer *wg_peer_get_maybe_zero(struct wg_peer *peer)
{
	return peer && kref_get_unless_zero(&peer->refcount) ? peer : NULL;
}

int __init run_allowedips(unsigned int rounds)
{
	int err = wg_allowedips_slab_init();

	if (err)
		return err;
	while (!err && rounds--)
		err = wg_allowedips_selftest() ? 0 : -EINVAL;
	wg_allowedips_slab_uninit();
	return err;
}
