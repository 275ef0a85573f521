# SPDX-License-Identifier: GPL-2.0
# What every copy of the allocator is built from, besides pool_alloc.c.

pool_layer_base := defer grace meta report size trace work zero
pool_layer_heap := arena bin class owners page pick track
pool_layer_magazine := census cpu depot drain magazine quarantine shed sizing
pool_layer_reclaim := callback cgroup compact decay evict headroom limit list oom pressure \
		      release target worker
pool_layer_api := alloc bulk cache control debugfs family folder free hotplug later life name \
		  nolock route slowpath stats sysfs trace

# From the bottom up. scripts/check-layers reads this line.
pool_layers := base heap magazine reclaim api
pool_sources := $(foreach layer,$(pool_layers),$(pool_layer_$(layer):%=core/$(layer)/%.c))
