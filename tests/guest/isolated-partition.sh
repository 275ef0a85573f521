# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 7.3 + 6.12
# guest: --module tests/driver --file tests/driver
# guest: --cpus 3 --memory 192
#
# Reclaim does not interrupt a CPU that a cpuset partition has isolated.

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

# Leaves blocks in the cache of the isolated CPU, and starts a new trace.
use_from_partition() {
	enter quiet
	step use_widely
	enter .
	: >$TRACING/trace
}

# The calls that pool_alloc has sent to that CPU.
interrupts() {
	grep -cE 'csd_queue_cpu: cpu=2 .*\[pool_alloc\]' $TRACING/trace || :
}

mount_cgroups cpuset
mkdir $CGROUPS/quiet
put 2 $CGROUPS/quiet/cpuset.cpus
put isolated $CGROUPS/quiet/cpuset.cpus.partition
check "CPU 2 is isolated" grep -qx 2 $CGROUPS/cpuset.cpus.isolated
mount_tracing
put csd_queue_cpu $TRACING/set_event
load
step create subject

use_from_partition
step trim
check "the trace sees a trim interrupt it" [ "$(interrupts)" -gt 0 ]

fill_with 256 16384
step reset
use_from_partition
before=$(pool_kib subject held)
shrink
check "the shrinker takes what it can reach" holds_at_most subject $((before - 8192))
check "and sends that CPU nothing" [ "$(interrupts)" = 0 ]

use_from_partition
expect "$OOM_REPORT" refuses hog "$(of_ram 200)"
check "reclaim goes as far as an OOM kill" [ "$(oom_kills)" = 1 ]
check "and still sends it nothing" [ "$(interrupts)" = 0 ]
unload
