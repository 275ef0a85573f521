// SPDX-License-Identifier: GPL-2.0
/* Objects in the kernel's interfaces that take a page and an offset. */
#include "driver.h"

#include <linux/bvec.h>
#include <linux/net.h>
#include <linux/uio.h>
#include <net/net_namespace.h>

#define SENT		0x5e
#define LATER		0x1a
#define REUSE_TRIES	1000

/* As nvme-tcp and ceph do it: the socket keeps the page itself, if sendpage_ok() allows. */
static int splice_or_copy(struct socket *socket, void *data, size_t size)
{
	struct page *page = virt_to_page(data);
	struct msghdr message = {};

#ifdef MSG_SPLICE_PAGES
	struct bio_vec piece;

	if (sendpage_ok(page))
		message.msg_flags = MSG_SPLICE_PAGES;
	bvec_set_page(&piece, page, size, offset_in_page(data));
	iov_iter_bvec(&message.msg_iter, ITER_SOURCE, &piece, 1, size);
	return sock_sendmsg(socket, &message);
#else
	if (sendpage_ok(page))
		return kernel_sendpage(socket, page, offset_in_page(data), size, 0);
	return kernel_sendmsg(socket, &message, &(struct kvec){ data, size }, 1, size);
#endif
}

static bool send_by_pages(struct socket *socket, void *data, size_t size)
{
	size_t piece;

	for (; size; data += piece, size -= piece) {
		piece = min_t(size_t, size, PAGE_SIZE - offset_in_page(data));
		if (splice_or_copy(socket, data, piece) != piece)
			return false;
	}
	return true;
}

/* Frees @object, and allocates into @pile until its memory has a new owner, who writes to it. */
static bool reuse(struct pile *pile, struct pool *pool, void *object, size_t size)
{
	pool_free(object);
	while (pile->count < REUSE_TRIES && pile_fill(pile, pool, size, 1, GFP_KERNEL)) {
		memset(pile->top + sizeof(void *), LATER, size - sizeof(void *));
		if (pile->top == object)
			return true;
	}
	return false;
}

static void send_between(struct socket *from, struct socket *to, struct pool *pool, size_t size)
{
	void *object = pool_alloc(pool, size, GFP_KERNEL), *inbox = kzalloc(size, GFP_KERNEL);
	struct kvec vector = { inbox, size };
	struct msghdr message = {};
	struct pile pile = {};
	int received;

	if (require_true(object && inbox)) {
		require_true(send_by_pages(from, memset(object, SENT, size), size));
		require_true(reuse(&pile, pool, object, size));
		received = kernel_recvmsg(to, &message, &vector, 1, size, MSG_DONTWAIT);
		check(received == size && is_filled(inbox, SENT, size),
		      "%zu bytes arrive intact after their object was reused", size);
	}
	pile_empty(&pile);
	kfree(inbox);
}

static void send_then_reuse(unsigned long size)
{
	struct pool *pool = create_pool("sender", 0, 0);
	struct socket *from, *to;

	if (pool && require_true(!sock_create_kern(&init_net, AF_UNIX, SOCK_STREAM, 0, &from))) {
		if (require_true(!sock_create_kern(&init_net, AF_UNIX, SOCK_STREAM, 0, &to))) {
			if (require_true(!from->ops->socketpair(from, to)))
				send_between(from, to, pool, size);
			sock_release(to);
		}
		sock_release(from);
	}
	pool_destroy(pool);
}

static bool copies_whole(void *object, void *copy, size_t size)
{
	struct kvec vector = { memset(copy, 0, size), size };
	struct iov_iter to;

	memset(object + sizeof(void *), SENT, size - sizeof(void *));
	iov_iter_kvec(&to, READ, &vector, 1, size);
	return copy_page_to_iter(virt_to_page(object), offset_in_page(object), size, &to) == size &&
	       !memcmp(object, copy, size);
}

/* Enough objects that, if any of this size can cross a page boundary, some do. */
static void copy_from_pages(unsigned long size)
{
	struct pool *pool = create_pool("copied", 0, 0);
	size_t wanted = SZ_8M / size, spanning = 0;
	void **object, *copy = kmalloc(size, GFP_KERNEL);
	struct pile pile = {};

	if (require_true(pool && copy && pile_fill(&pile, pool, size, wanted, GFP_KERNEL))) {
		for (object = pile.top; object; object = *object) {
			spanning += offset_in_page(object) + size > PAGE_SIZE;
			if (!copies_whole(object, copy, size))
				break;
		}
		check(!object && pile.count == wanted,
		      "copy_page_to_iter() copies all of %lu bytes; %zu of those tried span pages",
		      size, spanning);
	}
	pile_empty(&pile);
	kfree(copy);
	pool_destroy(pool);
}

const struct verb page_verbs[] = {
	SCENARIO(send_then_reuse), SCENARIO(copy_from_pages),
	{}
};
