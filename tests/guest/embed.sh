# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kernels: 6.12 + 5.10 6.1 7.3 debug
# guest: --module tests/embedded --module tests/embedded/shared --program pooltop
#
# Two modules with POOL_ALLOC_EMBED, and a third on pool_alloc.ko, side by side.

DEBUG=/sys/kernel/debug
EVENTS=/sys/kernel/tracing/events

names() {
	pooltop -d 0 -s name "$@" | awk 'NR > 2 { printf "%s ", $NF }'
}

# show MODULE OWNER
show() {
	put "$(cat "$DEBUG/$2/object")" "$DEBUG/$1/other"
}

in_use() {
	field "$DEBUG/$1/shop/stats" in_use
}

check "an embedded module needs no pool_alloc.ko" insmod left.ko
check "nor does pooltop" [ "$(names)" = 'left/default left/shop ' ]
insmod pool_alloc.ko
insmod plain.ko
insmod right.ko pool_debug=1

check "pooltop shows each one's pools" \
	[ "$(names)" = 'default left/default left/shop plain right/default right/shop shop ' ]
check "and one by its full name" [ "$(names right/shop)" = 'right/shop ' ]
check "or all of a name" [ "$(names shop)" = 'left/shop right/shop shop ' ]
pooltop -d 0 -c left/shop >/tmp/classes
# Under a sanitizer, redzones make the class larger.
check "with its classes" grep -qE '^ +[0-9]+ ' /tmp/classes
check "pool_debug=1 is for its own module" [ -e $DEBUG/pool_alloc_right/shop/owners ]
[ "$KERNEL" = debug ] || check "and no other" [ ! -e $DEBUG/pool_alloc_left/shop/owners ]
put 1M $DEBUG/pool_alloc_left/shop/limit
check "a limit is too" [ "$(cat /sys/kernel/pool_alloc_left/shop/limit)" = 1048576 ]
check "and no other's" [ "$(cat "$CONTROLS/shop/limit")" = 0 ]

for module in left right plain; do
	for owner in left right plain; do
		show $module $owner
		if [ $module = $owner ]; then
			check "$module owns its object" [ "$(cat $DEBUG/$module/owns)" = 1 ]
			continue
		fi
		check "$module does not own that of $owner" [ "$(cat $DEBUG/$module/owns)" = 0 ]
		reports "and will not free it" 'foreign pointer' put 1 $DEBUG/$module/free
	done
done
check "all three are still live" \
	[ "$(in_use pool_alloc_left) $(in_use pool_alloc_right) $(in_use pool_alloc)" = '64 64 64' ]

if mount -t tracefs trace /sys/kernel/tracing 2>/dev/null; then
	put 1 $EVENTS/pool_alloc_left/pool_alloc/enable
fi
for module in left right plain; do
	put "from $module" $DEBUG/$module/text
	check "pool_memdup_user() copies in $module" [ "$(cat $DEBUG/$module/text)" = "from $module" ]
done
if [ -d $EVENTS ]; then
	check "each has its own trace events" [ "$(grep -c pool=shop $EVENTS/../trace)" = 1 ]
	put 0 $EVENTS/pool_alloc_left/pool_alloc/enable
fi

# Each copy follows the CPUs by itself.
put 0 /sys/devices/system/cpu/cpu1/online
put 1 /sys/devices/system/cpu/cpu1/online

rmmod left plain pool_alloc
check "one goes, and the other stays" [ "$(names)" = 'right/default right/shop ' ]
insmod left.ko
show left right
check "a copy that comes back is still told apart" [ "$(cat $DEBUG/left/owns)" = 0 ]
rmmod left right
check "nothing is left" [ -z "$(find $DEBUG /sys/kernel -maxdepth 1 -name 'pool_alloc*')" ]
