# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 5.10 6.1 6.12 6.12-rt
# guest: --module tests/driver --file tests/driver
# guest: --memory 256
#
# Memory goes to whoever needs it, with no OOM kill: the log is searched for one.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
load

echo 'Memory that one class has freed goes to another, and then to another allocator'
step create subject
fill_with 24 "$(of_ram 60)"
step free_all
fill_with 200 "$(of_ram 60)"
check "a second class made do with $(pool_kib subject peak_held) KiB" \
	test "$(pool_kib subject peak_held)" -lt "$(of_ram 66)"
step reset
check 'another allocator gets 60% of RAM' demand "$(of_ram 60)"
end_demand
step destroy

for queues in 1 8; do
	echo "A cache with no limit, evicting from $queues queues"
	step cache_create $queues
	step cache_push "$(of_ram 150)" &
	step cache_push "$(of_ram 150)"
	wait $!
	check "three times RAM went through; it holds $(pool_kib cache in_use) KiB" \
		test "$(pool_stat cache failures)" = 0 -a "$(pool_stat cache reclaim_calls)" -gt 0
	step cache_destroy

	step cache_create $queues
	step cache_push "$(of_ram 60)"
	check "it sits on $(pool_kib cache held) KiB" test "$(pool_kib cache held)" -ge "$(of_ram 60)"
	check 'another allocator gets 60% of RAM' demand "$(of_ram 60)"
	check "the cache shrank to $(pool_kib cache held) KiB" holds_at_most cache "$(of_ram 40)"
	end_demand
	step cache_destroy
done
unload
