# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash source=/dev/null
# Runs on a kernel from the throwaway root, with the /lib/modules that was installed there.

. /kvcache.sh

check "nothing is loaded at first" [ ! -e /sys/module/pool_alloc ]
check "modprobe finds the example" modprobe kvcache
check "and pulls pool_alloc in" [ -e /sys/module/pool_alloc/holders/kvcache ]
kv_put greeting hello
check "the example works" [ "$(kv_get greeting)" = hello ]
check "from its pool" [ "$(pool_stat kvcache allocs)" = 1 ]
check "both unload" rmmod kvcache pool_alloc
