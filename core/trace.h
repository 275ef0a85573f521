/* SPDX-License-Identifier: GPL-2.0 */
/* The inline paths have no tracepoints. While these are on, they pass each call down. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM pool_alloc

#if !defined(_POOL_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _POOL_TRACE_H

#include <linux/tracepoint.h>
#include <trace/events/mmflags.h>

#include "pool.h"

TRACE_EVENT_FN(pool_alloc,
	TP_PROTO(struct pool *pool, const void *ptr, size_t size, gfp_t gfp, unsigned long site),
	TP_ARGS(pool, ptr, size, gfp, site),
	TP_STRUCT__entry(
		__string(pool, pool->name)
		__field(const void *, ptr)
		__field(size_t, size)
		__field(unsigned long, gfp)
		__field(unsigned long, site)
	),
	TP_fast_assign(
		pool_assign_str(pool, pool->name);
		__entry->ptr = ptr;
		__entry->size = size;
		__entry->gfp = (__force unsigned long)gfp;
		__entry->site = site;
	),
	TP_printk("pool=%s ptr=%p size=%zu gfp=%s site=%pS", __get_str(pool), __entry->ptr,
		  __entry->size, show_gfp_flags(__entry->gfp), (void *)__entry->site),
	pool_tracing_on, pool_tracing_off
);

TRACE_EVENT_FN(pool_free,
	TP_PROTO(struct pool *pool, const void *ptr, unsigned long site),
	TP_ARGS(pool, ptr, site),
	TP_STRUCT__entry(
		__string(pool, pool->name)
		__field(const void *, ptr)
		__field(unsigned long, site)
	),
	TP_fast_assign(
		pool_assign_str(pool, pool->name);
		__entry->ptr = ptr;
		__entry->site = site;
	),
	TP_printk("pool=%s ptr=%p site=%pS", __get_str(pool), __entry->ptr, (void *)__entry->site),
	pool_tracing_on, pool_tracing_off
);

TRACE_EVENT(pool_failure,
	TP_PROTO(struct pool *pool, size_t size, gfp_t gfp, const char *cause),
	TP_ARGS(pool, size, gfp, cause),
	TP_STRUCT__entry(
		__string(pool, pool->name)
		__string(cause, cause)
		__field(size_t, size)
		__field(unsigned long, gfp)
	),
	TP_fast_assign(
		pool_assign_str(pool, pool->name);
		pool_assign_str(cause, cause);
		__entry->size = size;
		__entry->gfp = (__force unsigned long)gfp;
	),
	TP_printk("pool=%s size=%zu gfp=%s cause=%s", __get_str(pool), __entry->size,
		  show_gfp_flags(__entry->gfp), __get_str(cause))
);

TRACE_EVENT(pool_refill,
	TP_PROTO(struct pool *pool, unsigned int size, unsigned int blocks),
	TP_ARGS(pool, size, blocks),
	TP_STRUCT__entry(
		__string(pool, pool->name)
		__field(unsigned int, size)
		__field(unsigned int, blocks)
	),
	TP_fast_assign(
		pool_assign_str(pool, pool->name);
		__entry->size = size;
		__entry->blocks = blocks;
	),
	TP_printk("pool=%s size=%u blocks=%u", __get_str(pool), __entry->size, __entry->blocks)
);

TRACE_EVENT(pool_reclaim,
	TP_PROTO(struct pool *pool, void *callback, size_t asked, size_t released, gfp_t gfp),
	TP_ARGS(pool, callback, asked, released, gfp),
	TP_STRUCT__entry(
		__string(pool, pool->name)
		__field(void *, callback)
		__field(size_t, asked)
		__field(size_t, released)
		__field(unsigned long, gfp)
	),
	TP_fast_assign(
		pool_assign_str(pool, pool->name);
		__entry->callback = callback;
		__entry->asked = asked;
		__entry->released = released;
		__entry->gfp = (__force unsigned long)gfp;
	),
	TP_printk("pool=%s callback=%ps asked=%zu released=%zu gfp=%s", __get_str(pool),
		  __entry->callback, __entry->asked, __entry->released,
		  show_gfp_flags(__entry->gfp))
);

#endif /* _POOL_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
