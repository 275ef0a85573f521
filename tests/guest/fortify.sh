# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.1 7.3 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --cpus 1 --append kfence.sample_interval=0
#
# FORTIFY_SOURCE knows the size of a pool's object, as it does that of kmalloc's.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

# It stops an overrun with BUG(), which kills the writer.
CAUGHT='detected buffer overflow|WARNING:.*fortify_report|BUG at lib/string|invalid opcode'
CALLS='kmalloc pool_alloc pool_zalloc pool_alloc_obj pool_realloc pool_memdup pool_cache_alloc'

is_killed() {
	! (drive "$@")
}

load
check "all of the usable size can be used" drive use_usable_size 300
for call in $CALLS; do
	check "$call: 16 bytes fit in 16" drive "copy_into_$call" 16
done

# Each death leaves the driver's file in use, so the modules stay loaded.
put 0 /proc/sys/kernel/panic_on_oops
for call in $CALLS; do
	case $KERNEL:$call in
	# These need a constant bound. A cache has none, nor an object that pool_realloc() leaves in place.
	5.10:pool_realloc | 5.10:pool_cache_alloc | 6.1:pool_realloc | 6.1:pool_cache_alloc) continue ;;
	# There, kmalloc() itself has no bound.
	5.10:kmalloc) continue ;;
	esac
	reports "$call: 32 bytes are stopped" "$CAUGHT" is_killed "copy_into_$call" 32
	check "as an overflow" grep -q 'detected buffer overflow' /tmp/report
done
