# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12-rt + 5.10 6.1 7.3 debug arm64
# guest: --module tests/driver --file tests/driver
# guest: --cpus 4 --append maxcpus=2
#
# CPUs that are offline when the module loads, come online, and go with full caches.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

# set_online 0|1 CPU...
set_online() {
	local state="$1" cpu
	shift

	for cpu; do
		put "$state" "/sys/devices/system/cpu/cpu$cpu/online"
	done
}

check 'two CPUs are offline at load' grep -qx 2-3 /sys/devices/system/cpu/offline
load
step create subject
step grow 64 1000
one=$(($(pool_stat subject in_use) / 1000))

set_online 1 2 3
for cpu in 1 2 3; do
	move_to $cpu
	step grow 64 3000
	step free_newest 1000
done
move_to 0
set_online 0 1 2 3
check 'statistics take in offline CPUs' test \
	"$(pool_stat subject allocs) $(pool_stat subject in_use)" = "10000 $((7000 * one))"
step free_all
step trim
check 'a trim takes in their caches' holds_at_most subject 0

set_online 1 3
move_to 3
step grow 64 1000
check 'a CPU that is back counts on from there' test \
	"$(pool_stat subject allocs) $(pool_stat subject in_use)" = "11000 $((1000 * one))"
step destroy

step create subject $((1024 * 1024))
step grow_to_limit 64
full=$(pool_stat subject in_use)
step free_newest 10
move_to 0
set_online 0 3
# Under a sanitizer, blocks that wait for reuse count as cached too.
[ "$KERNEL" = debug ] || check "a dead CPU's cache is emptied at once" \
	test "$(awk 'NR > 1 { cached += $3 } END { print cached }' "$POOLS/subject/classes")" = 0
step grow_to_limit 64
check 'at the limit, the blocks that a dead CPU had cached are found' \
	test "$(pool_stat subject in_use)" = "$full"
step destroy

# Deferred frees, and a module that unloads, with their CPU gone.
set_online 1 2
step create subject
move_to 2
step use_widely
step use_default_pool
move_to 0
set_online 0 2
nothing_in_use() {
	[ "$(pool_stat subject in_use)" = 0 ]
}
check "a dead CPU's deferred frees complete" within 20 nothing_in_use
unload
set_online 1 1 2 3
