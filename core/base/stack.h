/* SPDX-License-Identifier: GPL-2.0 */
/* Stack traces for checking mode. Without a stack depot, a report still has the call site. */
#ifndef _POOL_STACK_H
#define _POOL_STACK_H

#include <linux/stackdepot.h>
#include <linux/stacktrace.h>

#define POOL_STACK_DEPTH	16

static inline int pool_stacks_init(void)
{
#if defined(CONFIG_STACKDEPOT) && !defined(POOL_LACKS_STACK_DEPOT_INIT)
	return stack_depot_init();
#else
	return 0;
#endif
}

/* Returns 0 if the depot has no room. */
static __always_inline depot_stack_handle_t pool_stack_save(void)
{
#ifdef CONFIG_STACKDEPOT
	unsigned long frames[POOL_STACK_DEPTH];

	return stack_depot_save(frames, stack_trace_save(frames, POOL_STACK_DEPTH, 0),
				GFP_NOWAIT | __GFP_NOWARN);
#else
	return 0;
#endif
}

static inline void pool_stack_print(depot_stack_handle_t stack)
{
#if defined(CONFIG_STACKDEPOT) && defined(POOL_LACKS_STACK_DEPOT_PRINT)
	unsigned long *frames;
	unsigned int depth = stack_depot_fetch(stack, &frames);

	stack_trace_print(frames, depth, 0);
#elif defined(CONFIG_STACKDEPOT)
	stack_depot_print(stack);
#endif
}

#endif /* _POOL_STACK_H */
