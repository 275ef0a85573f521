# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: kmsan
# guest: --module tests/probes --file tests/probes/probe.sh --memory 2048 --timeout 900
#
# KMSAN reports the use of pool memory that was never written, and nothing else.

# shellcheck source=tests/probes/probe.sh
. /probe.sh

uninitialised() {
	reports "$1" 'BUG: KMSAN: (uninit-value|use-after-free) in probe_branch_on' \
		probe branch_on "$2" "$3"
}

insmod pool_alloc.ko
insmod probe.ko
for size in 24 1000 10000; do
	last=$((size - 1))

	probe alloc 0 $size
	uninitialised "a new object of $size bytes" 0 $last
	probe fill 0 $last 1
	check "written bytes can be used" probe branch_on 0 $((last - 1))
	uninitialised "the byte after them cannot" 0 $last
	probe fill 0 $size 1
	probe free 0

	# Enough of them to get past any delay before reuse.
	for _ in 1 2 3; do
		probe alloc 0-999 $size
		probe fill 0-999 $size 1
		probe free 0-999
	done
	probe alloc 0 $size
	uninitialised "a reused object" 0 $last
	probe free 0
	probe zalloc 0-999 $size
	check "zeroed objects can be used" probe branch_on 0-999 $last

	probe realloc 0 $((size * 3))
	check "realloc keeps what was initialised" probe branch_on 0 $last
	uninitialised "and what it adds is not" 0 $((size * 3 - 1))
	probe free 0-999
done
check "the pool ends empty" ends_empty
rmmod probe
rmmod pool_alloc
