# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash source=/dev/null
# What "make demo" does in the guest.

. /kvcache.sh

comment() {
	printf '\n# %s\n' "$*"
}

run() {
	echo "\$ $*"
	eval "$*"
}

comment "Linux $(uname -r), $(nproc) CPUs. Load the allocator, and a cache limited to 4 MiB."
run insmod pool_alloc.ko
run insmod kvcache.ko limit_mb=4
run kv_put greeting hello
run kv_get greeting

comment "Two writers push 6 MB through it. At the limit its callback evicts the oldest entries."
run 'kv_fill a 12000 & first=$!'
run 'kv_fill b 12000 & second=$!'
until [ "$(pool_stat kvcache reclaim_calls)" -gt 0 ]; do
	sleep 0.1
done
run "cd $POOLS"
run cat pools
run cat kvcache/classes
wait "${first:?}"
wait "${second:?}"
run cat kvcache/stats

comment "The first entry has been evicted; a new one is there."
run kv_get greeting || true
run kv_put farewell goodbye
run kv_get farewell

comment "Fill it with small values, and read them at random: the oldest now lie in every page."
run kv_fill small 12000 300
run kv_read small 12000

comment "The size shifts: 1 MB of large values needs a quarter of the pages. The cache moves entries"
echo "# to clear them, so about two thirds of the small ones stay."
run kv_fill large 700 1400
run kv_read large 700
run kv_read small 12000
run cat pools

comment "Lower the limit while it runs."
run "echo 1M >$CONTROLS/kvcache/limit"
run cat pools

comment "Unload. Every page goes back."
run "cd /"
run rmmod kvcache
run "echo 1 >$CONTROLS/default/trim"
run cat "$POOLS/pools"
run rmmod pool_alloc
