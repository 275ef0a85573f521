# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: + kmsan
# guest: --module tests/driver --file tests/driver --memory 2048 --timeout 900
#
# KMSAN reports the use of pool memory that was never written, and nothing else.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
# One CPU, so that a free and the next allocation meet in the same cache.
move_to 0

uninitialised() {
	reports "$1" 'BUG: KMSAN: (uninit-value|use-after-free) in slot_branch_on' \
		drive branch_on "$2" "$3"
}

load
drive create subject
for size in 24 1000 10000; do
	last=$((size - 1))

	drive alloc 0 $size
	uninitialised "a new object of $size bytes" 0 $last
	drive fill 0 $last 1
	check "written bytes can be used" drive branch_on 0 $((last - 1))
	uninitialised "the byte after them cannot" 0 $last
	drive fill 0 $size 1
	drive free 0

	# Enough of them to get through the quarantine.
	for _ in 1 2 3; do
		drive alloc 0-999 $size
		drive fill 0-999 $size 1
		drive free 0-999
	done
	drive alloc 0 $size
	uninitialised "a reused object" 0 $last
	drive free 0
	drive zalloc 0-999 $size
	check "zeroed objects can be used" drive branch_on 0-999 $last

	drive realloc 0 $((size * 3))
	check "realloc keeps what was initialised" drive branch_on 0 $last
	uninitialised "and what it adds is not" 0 $((size * 3 - 1))
	drive free 0-999
done
drive cache thing 264
drive cache_alloc 0
uninitialised "a new object of a named cache" 0 263
drive cache_zalloc 1
check "a zeroed one can be used" drive branch_on 1 263
drive cache_free 0-1
check "the pool ends empty" ends_empty
unload
