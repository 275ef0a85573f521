/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints for calls. The inline paths have none, and are bypassed while these are on. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM POOL_COPY

#if !defined(_POOL_API_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _POOL_API_TRACE_H

#include <linux/tracepoint.h>
#include <trace/events/mmflags.h>

#include "pool.h"

TRACE_EVENT_FN(pool_alloc,
	TP_PROTO(struct pool_base *base, const void *ptr, size_t size, gfp_t gfp,
		 unsigned long site),
	TP_ARGS(base, ptr, size, gfp, site),
	TP_STRUCT__entry(
		__string(pool, base->name)
		__field(const void *, ptr)
		__field(size_t, size)
		__field(unsigned long, gfp)
		__field(unsigned long, site)
	),
	TP_fast_assign(
		pool_assign_str(pool, base->name);
		__entry->ptr = ptr;
		__entry->size = size;
		__entry->gfp = (__force unsigned long)gfp;
		__entry->site = site;
	),
	TP_printk("pool=%s ptr=%p size=%zu gfp=%s site=%pS", __get_str(pool), __entry->ptr,
		  __entry->size, show_gfp_flags(__entry->gfp), (void *)__entry->site),
	pool_route_tracing_on, pool_route_tracing_off
);

TRACE_EVENT_FN(pool_free,
	TP_PROTO(struct pool_base *base, const void *ptr, unsigned long site),
	TP_ARGS(base, ptr, site),
	TP_STRUCT__entry(
		__string(pool, base->name)
		__field(const void *, ptr)
		__field(unsigned long, site)
	),
	TP_fast_assign(
		pool_assign_str(pool, base->name);
		__entry->ptr = ptr;
		__entry->site = site;
	),
	TP_printk("pool=%s ptr=%p site=%pS", __get_str(pool), __entry->ptr, (void *)__entry->site),
	pool_route_tracing_on, pool_route_tracing_off
);

TRACE_EVENT(pool_failure,
	TP_PROTO(struct pool_base *base, size_t size, gfp_t gfp, const char *cause),
	TP_ARGS(base, size, gfp, cause),
	TP_STRUCT__entry(
		__string(pool, base->name)
		__string(cause, cause)
		__field(size_t, size)
		__field(unsigned long, gfp)
	),
	TP_fast_assign(
		pool_assign_str(pool, base->name);
		pool_assign_str(cause, cause);
		__entry->size = size;
		__entry->gfp = (__force unsigned long)gfp;
	),
	TP_printk("pool=%s size=%zu gfp=%s cause=%s", __get_str(pool), __entry->size,
		  show_gfp_flags(__entry->gfp), __get_str(cause))
);

#endif /* _POOL_API_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core/api
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
