// SPDX-License-Identifier: GPL-2.0
/* Verbs for a subject's newest named cache. The older ones end with the pool. */
#include "driver.h"

long subject_add_cache(struct subject *subject, const char *name, long size, long align)
{
	long err = -ENOENT;

	mutex_lock(&subject->lock);
	if (subject->pool) {
		subject->cache = pool_cache_create(subject->pool, name, size, align);
		err = subject->cache ? 0 : -EINVAL;
	}
	mutex_unlock(&subject->lock);
	return err;
}

/* Its objects stay where they are, in slots or on the pile. */
static long subject_end_cache(struct subject *subject, long a, long b)
{
	pool_cache_destroy(subject->cache);
	subject->cache = NULL;
	return 0;
}

/* Stops at the first NULL. */
static long subject_cache_grow(struct subject *subject, long count, long b)
{
	size_t added;

	if (!require(subject->cache, "there is no cache"))
		return -ENOENT;
	WRITE_ONCE(subject->filler, current);
	added = pile_fill_from(&subject->pile, subject->cache, count, GFP_QUIET);
	WRITE_ONCE(subject->filler, NULL);
	return added < (size_t)count ? -ENOMEM : 0;
}

const struct verb named_verbs[] = {
	SUBJECT_VERB(end_cache), SUBJECT_VERB(cache_grow),
	{}
};
