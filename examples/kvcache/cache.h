/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KVCACHE_CACHE_H
#define KVCACHE_CACHE_H

#include <linux/types.h>

struct kvcache;

struct kvcache *kvcache_create(const char *name);
void kvcache_destroy(struct kvcache *cache);
int kvcache_set_limits(struct kvcache *cache, size_t limit, size_t soft_limit);
int kvcache_put(struct kvcache *cache, const char *key, const char *value);
ssize_t kvcache_get(struct kvcache *cache, const char *key, char *value, size_t size);
int kvcache_delete(struct kvcache *cache, const char *key);

#endif
