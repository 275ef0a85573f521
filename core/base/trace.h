/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints for what the lower layers do. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM POOL_COPY

#if !defined(_POOL_BASE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _POOL_BASE_TRACE_H

#include <linux/tracepoint.h>
#include <trace/events/mmflags.h>

#include "base.h"

TRACE_EVENT(pool_refill,
	TP_PROTO(struct pool_base *base, unsigned int size, unsigned int blocks),
	TP_ARGS(base, size, blocks),
	TP_STRUCT__entry(
		__string(pool, base->name)
		__field(unsigned int, size)
		__field(unsigned int, blocks)
	),
	TP_fast_assign(
		pool_assign_str(pool, base->name);
		__entry->size = size;
		__entry->blocks = blocks;
	),
	TP_printk("pool=%s size=%u blocks=%u", __get_str(pool), __entry->size, __entry->blocks)
);

TRACE_EVENT(pool_reclaim,
	TP_PROTO(struct pool_base *base, void *callback, size_t asked, size_t released, gfp_t gfp),
	TP_ARGS(base, callback, asked, released, gfp),
	TP_STRUCT__entry(
		__string(pool, base->name)
		__field(void *, callback)
		__field(size_t, asked)
		__field(size_t, released)
		__field(unsigned long, gfp)
	),
	TP_fast_assign(
		pool_assign_str(pool, base->name);
		__entry->callback = callback;
		__entry->asked = asked;
		__entry->released = released;
		__entry->gfp = (__force unsigned long)gfp;
	),
	TP_printk("pool=%s callback=%ps asked=%zu released=%zu gfp=%s", __get_str(pool),
		  __entry->callback, __entry->asked, __entry->released,
		  show_gfp_flags(__entry->gfp))
);

#endif /* _POOL_BASE_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core/base
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
