# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.1 + 5.10 7.3
# guest: --module tests/driver --file tests/driver
# guest: --cpus 5 --append isolcpus=3 --append nohz_full=4
#
# With no pressure, idle memory decays on every CPU, offline ones too, and the work that
# does it stays off isolated CPUs.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
load

ordinary='00[01]' isolated='00[34]'
# That kernel ignores this nohz_full=.
[ "$KERNEL" != 5.10 ] || ordinary='00[014]' isolated=003

step create subject
for cpu in 0 1 2; do
	move_to $cpu
	step use_widely
done
fill_with 64 50000
move_to 0
step free_all
put 0 /sys/devices/system/cpu/cpu2/online

# The default pool is the one that isolated CPUs have used.
for cpu in 3 4; do
	move_to $cpu
	step use_default_pool_here
done
move_to 0
sleep 1
trace_background

echo "the pool holds $(pool_kib subject held) KiB"
check 'it decays to 256 KiB within 30 s' within 29 holds_at_most subject 256
shrink
sleep 1
check 'the trace saw that work' test "$(background_runs "$ordinary")" -gt 0
grep -E '\[00[34]\].*\[pool_alloc\]' $TRACING/trace || :
check 'none ran on an isolated CPU' test "$(background_runs "$isolated")" = 0

put 1 "$POOLS/default/trim"
check 'a trim does reach their caches' holds_at_most default 0
unload
