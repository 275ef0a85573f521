# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The files in debugfs: their figures, modes and names, and what can be written to them.
# kernels: + 5.10 6.1 6.12 7.3
# guest: --module tests/driver --file tests/driver

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh

is() {
	[ "$1" = "$2" ]
}

limit_becomes() {
	put 1G main/limit
	printf '%b' "$1" >main/limit && is "$(cat main/limit)" "$2" &&
		is "$(pool_stat main limit)" "$2"
}

limit_refuses() {
	put 1G main/limit
	! printf '%b' "$1" 2>/dev/null >main/limit && is "$(cat main/limit)" 1073741824
}

load
cd "$POOLS" || exit

# Figures
check "pools has its header" is "$(head -n 1 pools | xargs)" \
	'name held peak_held in_use limit allocs failures'
check "the default pool is listed" is "$(cell pools default limit)" 0
drive create main 8388608
drive grow 20 1000
drive grow 128 10
drive grow 8192 2
check "a size past the maximum fails" refuses drive grow 2147483648 1
check "in_use counts usable sizes" is "$(pool_stat main in_use)" $((24000 + 1280 + 16384))
check "allocs counts objects" is "$(pool_stat main allocs)" 1012
check "a failure is counted" is "$(pool_stat main failures)" 1
check "with its cause" is "$(pool_stat main failures_size)" 1
check "overhead is counted" [ "$(pool_stat main overhead)" -gt 0 ]
check "reclaim_calls starts at 0" is "$(pool_stat main reclaim_calls)" 0
for key in held peak_held in_use limit allocs failures; do
	check "pools and stats agree on $key" is "$(cell pools main $key)" "$(pool_stat main $key)"
done
check "classes has its header" is "$(head -n 1 main/classes | xargs)" \
	'size live cached free runs held pinned allocs'
check "and a row for each class in use" is "$(awk 'NR > 1 { print $1 }' main/classes | xargs)" \
	'24 128 large'
check "a class counts its objects" is "$(cell main/classes 24 live)" 1000
check "and its allocations" is "$(cell main/classes 128 allocs)" 10
check "large objects have a row" is "$(cell main/classes large live)" 2
check "with their pages" is "$(cell main/classes large held)" 16384

# Named caches
drive @7 create typed
check "caches has its header, and no row at first" is "$(xargs <typed/caches)" \
	'name size live cached free runs held pinned allocs'
drive @7 cache inode 260 16
drive @7 cache_alloc 0-99
drive @7 cache_free 60-99
drive @7 cache '%s%n' 5000
drive @7 cache_grow 3
drive @7 grow 24 1
check "a cache's row has its size, with the padding" is "$(cell typed/caches inode size)" 272
check "its objects" is "$(cell typed/caches inode live)" 60
check "and its allocations" is "$(cell typed/caches inode allocs)" 100
check "freed blocks are cached" [ "$(cell typed/caches inode cached)" -gt 0 ]
check "a name stays text" is "$(cell typed/caches '%s%n' size) $(cell typed/caches '%s%n' live)" '5000 3'
check "classes leaves caches out" is "$(awk 'NR > 1 { print $1, $2 }' typed/classes | xargs)" '24 1 large 0'
check "stats counts them in" is "$(pool_stat typed in_use)" $((60 * 272 + 15000 + 24))
put 1 typed/trim
check "after a trim nothing is cached" is "$(cell typed/caches inode cached)" 0
check "free blocks are pinned" is "$(cell typed/caches inode pinned)" $(($(cell typed/caches inode free) * 272))
check "and the rows add up to the pool" is "$(pool_stat typed held)" \
	$(($(cell typed/caches inode held) + $(cell typed/caches '%s%n' held) + $(cell typed/classes 24 held)))
drive @7 cache inode 8
check "caches may share a name" is "$(cell typed/caches inode size | sort -n | xargs)" '8 272'
drive @7 end_cache
check "a destroyed cache's row goes" is "$(cell typed/caches inode size)" 272
drive @7 cache leaky 8
drive @7 cache_alloc 100-101
expect 'typed: leak: cache leaky' drive @7 end_cache
check "but not while it has objects" is "$(cell typed/caches leaky live)" 2
drive free 100-101
check "only with the last" is "$(cell typed/caches leaky live)" ''
drive free 0-59

# Modes and addresses
drive @1 create checked 0 $POOL_DEBUG
drive @1 grow 64 5
check "owners names the call site" grep -qE '^ *5 +320 .*pool_driver' checked/owners
check "no file is open to group or others" is "$(find . "$CONTROLS" -type f -perm +077)" ''
chmod 755 /sys/kernel/debug
check "another user can look into debugfs" as_nobody ls /sys/kernel/debug '>/dev/null'
check "but cannot read pools" says 'Permission denied' as_nobody cat "$POOLS/pools"
check "nor write a limit" says 'Permission denied' as_nobody "echo 1M >$POOLS/main/limit"
find . -type f -perm -400 -exec cat {} + >/tmp/everything
check "no kernel address is shown" refuses grep -E '[0-9a-f]{16}|ptrval' /tmp/everything
drive @7 destroy

# Names
drive @2 create main
drive @3 create main
drive @4 create pools
drive @5 create default
drive @6 create main-2
drive @2 grow 8 7
check "a second pool of one name gets a suffix" is "$(pool_stat main-2 allocs)" 7
check "the first keeps its folder" is "$(pool_stat main allocs)" 1012
check "a third gets the next suffix" [ -f main-3/stats ]
check "so does a pool called pools" [ -f pools-2/stats ]
check "and one called default" [ -f default-2/stats ]
check "each row of pools is one folder" is "$(awk 'NR > 1 { print $1 }' pools | sort | xargs)" \
	"$(find . -mindepth 1 -maxdepth 1 -type d | cut -c 3- | sort | xargs)"
check "and one in sysfs" is "$(awk 'NR > 1 { print $1 }' pools | sort | xargs)" \
	"$(cd "$CONTROLS" && printf '%s\n' * | sort | xargs)"
check "and none is missing" is "$(wc -l <pools)" 9
for slot in 2 3 4 5 6; do
	drive @$slot destroy
done
check "a destroyed pool's folder goes" [ ! -e main-2 ]
check "from sysfs too" [ ! -e "$CONTROLS/main-2" ]
longest=$(printf '%063d' 0)
for name in '%s%n%p' 'a"b\c' 'voilà' "$longest"; do
	drive @2 create "$name"
	drive @3 create "$name"
	check "the name $name stays text" grep -qF -e "$name-2 " pools
	check "and names a folder" [ -f "$name/stats" ]
	check "whose links lead to sysfs" [ "$name-2/limit" -ef "$CONTROLS/$name-2/limit" ]
	drive @2 destroy
	drive @3 destroy
done

# limit
for text in 64M '64M\n' '64m\n' '67108864\n' '65536K\n' ' 64M \r\n'; do
	check "limit takes '$text'" limit_becomes "$text" 67108864
done
check "0 lifts the limit" limit_becomes '0\n' 0
for text in '\n' 'lots\n' 'M\n' '-1\n' '1.5M\n' '64X\n' '64M 1\n' '1\n' \
	'99999999999999999999999\n' '17179869185G\n' "$(printf '%0300d' 0 | tr 0 9)"; do
	check "limit refuses '$(printf %.30s "$text")'" limit_refuses "$text"
done
put 1M main/limit
check "a written limit binds" refuses drive grow 512 4096
check "held stays under it" [ "$(pool_stat main peak_held)" -le 1048576 ]
check "the failure is put down to it" is "$(pool_stat main failures_limit)" 1
put 4M main/limit
check "a raised limit gives room" drive grow 512 4096

# soft_limit
check "there is no soft limit at first" is "$(cat main/soft_limit)" 0
printf ' 3 m\r\n' >main/soft_limit
check "soft_limit takes what limit does" is "$(cat main/soft_limit)" 3145728
check "stats has it" is "$(pool_stat main soft_limit)" 3145728
check "it refuses a word" refuses put lots main/soft_limit
check "and more than the limit" refuses put 5M main/soft_limit
check "the limit cannot go under it" refuses put 2M main/limit
check "and both are as they were" is "$(cat main/limit main/soft_limit | xargs)" '4194304 3145728'
put 0 main/soft_limit
check "0 lifts it" is "$(pool_stat main soft_limit)" 0

# trim
put 1 main/trim
check "trim keeps live objects" [ "$(pool_stat main held)" -ge "$(pool_stat main in_use)" ]
held=$(pool_stat main held)
drive free_all
put 1 main/trim
check "trim reads as what it gave back" [ "$(cat main/trim)" -gt 0 -a "$(cat main/trim)" -le "$held" ]
check "trim gives an empty pool's pages back" is "$(pool_stat main held)" 0

# fail_nth, on a warm cache
drive grow 64 100
drive free_all
put 5 main/fail_nth
check "fail_nth spares other pools" drive @1 grow 64 10
check "and the allocations before the Nth" drive grow 64 4
check "the Nth fails" refuses drive grow 64 1
check "once" drive grow 64 100
check "it is counted as injected" is "$(pool_stat main failures_injected)" 1
put 1 main/fail_nth
put 0 main/fail_nth
check "0 calls it off" drive grow 64 10
drive cache thing 64
drive cache_grow 10
drive free_all
put 4 main/fail_nth
check "a named cache's allocations count too" drive cache_grow 2
check "with those of the size classes" drive grow 64 1
check "and the Nth fails" refuses drive cache_grow 1
check "once" drive cache_grow 100
put 1 main/fail_nth
check "a bulk call can be the Nth" refuses drive cache_alloc_bulk 0
check "both are counted" is "$(pool_stat main failures_injected)" 3
check "fail_nth refuses a word" refuses put soon main/fail_nth
check "and a negative number" refuses put -1 main/fail_nth

cd /
unload
check "the folder goes with the module" [ ! -e "$POOLS" ]
check "in sysfs too" [ ! -e "$CONTROLS" ]
