/* SPDX-License-Identifier: GPL-2.0 */
/* slab_user knows nothing of pools: it includes none of their headers, and links with no name. */
#ifndef SLAB_USER_H
#define SLAB_USER_H

#include <linux/mm.h>
#include <linux/slab.h>

/* Names that pool_alloc.h has too. */
struct pool {
	int pool_alloc;
};

#define MUST(condition) ({							\
	bool __holds = (condition);						\
										\
	if (!__holds)								\
		pr_err("not ok 0 %s:%d: %s\n", __FILE__, __LINE__, #condition);	\
	__holds;								\
})

struct thing {
	unsigned long before;
	struct rcu_head rcu;
	char text[80];
};

extern struct kmem_cache *things;

static inline bool is_on_slab(const void *ptr)
{
	return PageSlab(virt_to_head_page(ptr));
}

void try_caches(void);
void try_frees(void);

#endif
