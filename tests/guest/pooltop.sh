# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016
# pooltop against the real module: its messages, its reports, and the live view inside tmux.
# kernels: 6.12 + 5.10
# guest: --module tests/driver --file tests/driver
# guest: --program pooltop --program jq --program tmux

# shellcheck source=tests/driver/driver.sh
. /driver/driver.sh
export LANG=C.UTF-8

names() {
	pooltop -d 0 "$@" | awk 'NR > 2 { printf "%s ", $NF }'
}

# json FILTER [JQ_OPTION...]: holds for /tmp/json.
json() {
	jq -e "$@" /tmp/json >/dev/null
}

only_ascii() {
	[ "$(tr -d '\n -~' <"$1" | wc -c)" = 0 ]
}

on_screen() {
	tmux capture-pane -p | grep -qE -e "$1"
}

# soon COMMAND...: shows the screen if the command does not come to succeed.
soon() {
	within 30 "$@" || { tmux capture-pane -p && false; }
}

line_is() {
	tmux capture-pane -p | sed -n "$1p" | grep -qE -e "$2"
}

resize_to() {
	tmux resize-window -x "$1" -y "$2"
}

mkdir -p /dev/pts
mount -t devpts pts /dev/pts

# Messages
check "it says when the module is not loaded" says 'module is not loaded' pooltop
load
check "when the user is not root" says 'only root' as_nobody pooltop
umount /sys/kernel/debug
check "when debugfs is not mounted" says 'debugfs is not mounted' pooltop
mkdir /elsewhere
mount -t debugfs debug /elsewhere
check "it finds debugfs elsewhere" [ "$(names)" = 'default ' ]
umount /elsewhere
mount -t debugfs debug /sys/kernel/debug
check "an unknown pool is an error" says "no pool is called 'nope'" pooltop nope
check "so is an unknown sort key" says "cannot sort by 'z'" pooltop -s z
for delay in soon -1 nan 1e9 0.001 ''; do
	check "and a delay of '$delay'" says 'the delay must be' pooltop -d "$delay"
done
check "and a full disk" says 'No space left' sh -c 'pooltop -d 0 >/dev/full'

# Figures
drive create big 8388608
drive @1 create tight 1048576
drive grow 4096 512
drive grow 24 1000
drive grow 8192 1
refuses drive @1 grow 64 20000
check "the largest pool comes first" [ "$(names)" = 'big tight default ' ]
check "sorting takes a letter" [ "$(names -s u)" = 'tight big default ' ]
check "or a word, and reverses" [ "$(names --sort=NAME -r)" = 'tight default big ' ]
check "pools can be named" [ "$(names default tight)" = 'tight default ' ]
put 6M "$POOLS/big/soft_limit"
pooltop -c -d 0 >/tmp/text
check "a row shows limit, use and failures" grep -qE ' 1\.0M +(9.|100)% +- +[0-9]+ +1 tight$' /tmp/text
check "failures have a cause" grep -qE '^tight: .*failures_limit 1' /tmp/text
check "a soft limit is shown" grep -qE '^big: .*soft_limit 6\.0M' /tmp/text
check "only where there is one" refuses grep -q '^tight: .*soft_limit' /tmp/text
check "classes are listed" grep -qE '^ +4096 +2\..M +512 ' /tmp/text

pooltop --json -d 0 big >/tmp/json
for key in held peak_held in_use overhead limit soft_limit allocs failures reclaim_calls; do
	check "JSON has $key" json ".pools[0].$key == $(pool_stat big $key)"
done
check "and waste" json '.pools[0] | .waste == .held - .in_use and .rate == null'
check "and classes" json '[.pools[0].classes[] | [.size, .live]] | sort ==
	[[null, 1], [24, 1000], [4096, 512]]'

check "with no cache, there is no column of names" refuses grep -q 'SIZE.*NAME' /tmp/text

# Named caches, among them twins, and two that could pass for size classes
drive @2 create typed
for cache in 'twin 40:7' 'large 5000:2' '24 264:30' 'huge 1048576:1' 'twin 40:9'; do
	drive @2 cache "${cache%:*}"
	drive @2 cache_grow "${cache#*:}"
done
drive @2 grow 24 5
pooltop -c -d 0 -s size typed | awk 'NR > 6 { print $1, $3, $11 }' | xargs >/tmp/rows
check "each cache has a row among the classes" [ "$(cat /tmp/rows)" = \
	'24 5 40 7 twin 40 9 twin 264 30 24 5000 2 large 1.0M 1 huge large 0' ]
pooltop -c -d 0 -s name typed | awk 'NR > 6 { print $1 }' | xargs >/tmp/rows
check "they sort by name, before the classes" [ "$(cat /tmp/rows)" = '264 1.0M 5000 40 40 24 large' ]
pooltop --json -d 0 -s size typed >/tmp/json
check "JSON has the caches" json '[.pools[0].caches[] | [.name, .size, .live]] == [["twin", 40, 7],
	["twin", 40, 9], ["24", 264, 30], ["large", 5000, 2], ["huge", 1048576, 1]]'
check "with their waste" json 'all(.pools[0].caches[]; .waste == .held - .size * .live)'
check "apart from the classes" json '[.pools[0].classes[] | [.size, .live]] == [[24, 5], [null, 0]]'

(while [ ! -e /tmp/stop ]; do
	drive grow 8 100 && drive free_all && drive @2 cache_alloc 0-9 && drive @2 cache_free 0-9
done) &
pooltop --json >/tmp/json
touch /tmp/stop
wait
check "a busy pool has a rate" json '.pools[] | select(.name == "big") | .rate > 0'
check "an idle one has 0" json '.pools[] | select(.name == "tight") | .rate == 0'
check "twins have a rate each" json '[.pools[].caches[] | select(.name == "twin")] |
	sort_by(.allocs) | .[0].rate == 0 and .[1].rate > 0'
drive @2 destroy

# Names: quotes, UTF-8, broken UTF-8, an 8-bit escape sequence, a right-to-left override
slot=10
for name in '"q"\\%s%n' 'voilà-池' 'bad\0377\0303' 'csi\02332J' 'rtl\0342\0200\0256x'; do
	drive @$((slot += 1)) create "$(printf '%b' "$name")"
	drive @1 cache "$(printf '%b' "$name")" 8
done
pooltop --json -d 0 >/tmp/json
check "JSON is plain ASCII" only_ascii /tmp/json
for name in '"\"q\"\\%s%n"' '"voilà-池"' '"rtl\u202ex"'; do
	check "and keeps the name $name" json "any(.pools[]; .name == $name and (.name_escaped | not))"
	check "of a cache too" json "any(.pools[].caches[]; .name == $name and (.name_escaped | not))"
done
check "broken UTF-8 is escaped" json 'any(.pools[]; .name == "bad\\xff\\xc3" and .name_escaped)'
check "in a cache too" json 'any(.pools[].caches[]; .name == "bad\\xff\\xc3" and .name_escaped)'
pooltop -c -d 0 >/tmp/text
for name in '"q"\x5c%s%n' 'voilà-池' 'bad\xff\xc3' 'csi\x9b2J' 'rtl\xe2\x80\xaex'; do
	check "the pools and the caches show $name" [ "$(grep -cF -e " $name" /tmp/text)" = 2 ]
done
LANG=C pooltop -c -d 0 >/tmp/text
check "and plain ASCII in the C locale" only_ascii /tmp/text

# The live view
drive grow 4096 512
tmux new-session -d -x 80 -y 24 'TERM=screen pooltop -d 0.2; echo "exit $?"; sleep 1000'
check "the live view lists the pools" soon on_screen '^8 pools: '
check "in UTF-8" soon on_screen ' voilà-池$'
check "with the first one's classes" soon on_screen '^ +4096 +2\..M +512 '
drive grow 4096 100
check "it follows the pool" soon on_screen '^ +4096 +2\..M +612 '
tmux send-keys Down
check "the cursor chooses a pool" soon on_screen '^tight: '
check "and shows its caches" soon on_screen '^ +8 +0 +0 .* csi.x9b2J$'
drive @1 destroy
check "which may vanish" soon on_screen '^7 pools: '
tmux send-keys n R
check "keys sort" soon line_is 3 ' voilà-池$'
tmux send-keys R h
resize_to 36 6
check "a narrow terminal keeps the names" soon line_is 2 '^ +HELD +USE +ALLOC/S NAME$'
tmux send-keys Tab
check "a short one shows the classes on Tab" soon line_is 4 '^ +4096 '
tmux send-keys Tab
resize_to 1 1
tmux send-keys End Tab NPage Tab Home
resize_to 100 30
check "it comes back from one cell" soon line_is 2 'HELD +PEAK +IN-USE'

# Many pools, and pools that come and go
for slot in $(seq 20 1019); do
	drive "@$slot" create "many$slot"
done
check "it shows 1,000 more" soon on_screen '^1007 pools: '
tmux send-keys n End PPage
check "and scrolls through them" soon on_screen ' many1019$'
tmux send-keys q
check "q quits" soon on_screen '^exit 0$'
pooltop --json -d 0 >/tmp/json
check "JSON has each of them once" json '[.pools[].name] | length == 1007 and (unique | length) == 1007'
for slot in $(seq 40 1019); do
	drive "@$slot" destroy
done

# A stale list stands for a pool that goes between the list and its own files.
cp "$POOLS/pools" /tmp/stale
drive destroy
mount --bind /tmp/stale "$POOLS/pools"
pooltop --json -d 0 >/tmp/json
umount "$POOLS/pools"
check "a pool that goes mid-read is left out" \
	json '[.pools[].name] | length == 26 and all(. != "big")'

rm /tmp/stop
(while [ ! -e /tmp/stop ]; do
	for slot in $(seq 20 39); do drive "@$slot" destroy && drive "@$slot" create "churn$slot"; done
done) &
for _ in $(seq 10); do
	pooltop --json -d 0 || fail "a report failed while pools came and went" >&2
done >/tmp/json
touch /tmp/stop
wait
check "reports stay whole while pools come and go" \
	json --slurp 'length == 10 and all(.[].pools[]; .overhead != null)'

tmux respawn-pane -k 'TERM=screen pooltop -d 0.2; echo "exit $?"; sleep 1000'
soon on_screen ' pools: '
unload
check "the live view ends when the module goes" soon on_screen '^exit 1$'
check "and says why" on_screen 'module is not loaded|cannot read'
tmux kill-server
