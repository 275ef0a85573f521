# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10 7.3
# guest: --module tests/driver --file tests/driver
# guest: --nodes 2 --memory 768 --append mem=384M
#
# Node 1 starts with a CPU but no memory, which "mem=" hides. It gets some after the module loads.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

# slow_frees SUBJECT: how many of 400 frees into a warm cache leave the inline path.
slow_frees() {
	step "$1" grow 64 8
	step "$1" free_newest 8
	: >$TRACING/trace
	for _ in $(seq 50); do
		step "$1" grow 64 8
		step "$1" free_newest 8
	done
	grep -c ' slow_free: ' $TRACING/trace || :
}

load
move_to 1
check "only node 0 has memory" grep -qx 0 /sys/devices/system/node/has_memory
step @0 create older
step @0 grow 1024 100
step @0 free_all

step add_memory_to_node 1
for state in /sys/devices/system/node/node1/memory[0-9]*/state; do
	grep -qx online "$state" || put online_kernel "$state"
done
check "now both have" grep -qx 0-1 /sys/devices/system/node/has_memory
step @1 create newer

mount_tracing
put "p:slow_free $(awk '$3 ~ /^pool_free_slow(_v[0-9]+)?$/ { print $3 }' /proc/kallsyms)" \
	$TRACING/kprobe_events
put 1 $TRACING/events/kprobes/slow_free/enable
step @2 create checked 0 $POOL_DEBUG
check "the trace sees the frees of a pool that has no inline path" [ "$(slow_frees @2)" -ge 400 ]

for subject in @0 @1; do
	# What the older pool had cached may still be handed out.
	step $subject grow 1024 8192
	local_objects=$(measure $subject count_on_node 1)
	check "$subject: $local_objects of 8192 objects are on the CPU's own node" \
		[ "$local_objects" -ge 7680 ]
	step $subject free_all
	step $subject trim

	step $subject grow 64 8
	check "so are those of another size" gives 8 $subject count_on_node 1
	slow=$(slow_frees $subject)
	check "$slow of 400 frees there leave the inline path" [ "$slow" -le 40 ]
done
put 0 $TRACING/events/kprobes/slow_free/enable
unload
