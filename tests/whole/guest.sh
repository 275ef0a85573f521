# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash source=/dev/null
# guest: --memory 1024
#
# Tests $SUBJECT on every side, or measures it on the side $MEASURE. The subject's file gives
# $MODULE and the steps: set_up, start, fill, empty, stop, and the checks between them.

. "/$SUBJECT.sh"

# load SIDE DEBUG: sets $side, and the folders $pool and $controls.
load() {
	local folder=pool_alloc/$MODULE

	side=$1
	case $side in
	slab)
		insmod "$side/$MODULE.ko"
		;;
	redirected)
		insmod pool_alloc.ko debug="$2"
		insmod "$side/$MODULE.ko"
		;;
	embedded)
		insmod "$side/$MODULE.ko" pool_debug="$2"
		folder=pool_alloc_$MODULE/$MODULE
		;;
	esac
	pool=/sys/kernel/debug/$folder controls=/sys/kernel/$folder
}

# live CACHE
live() {
	cell "$pool/caches" "$1" live
}

none_live() {
	[ "$(live "$1")" -eq 0 ]
}

# test_side SIDE DEBUG
test_side() {
	echo "$SUBJECT, $1, debug=$2"
	dmesg -c >/dev/null
	load "$@"
	check "the pool has its controls" [ -e "$controls/limit" ]
	start
	fill
	check_filled
	[ "$2" = 0 ] || check "checking mode knows the call sites" grep -q "\[$MODULE\]" "$pool/owners"
	empty
	check_emptied
	stop
	check_stopped
	rmmod "$MODULE"
	check "the pool goes with the module" [ ! -e "$pool" ]
	[ "$side" = embedded ] || rmmod pool_alloc
	check "with no leak" refuses logged leak
}

# mark LABEL: a line of figures. With $DETAIL, the pool's own and slab's too.
mark() {
	work gauge "$1"
	[ "$DETAIL" ] || return 0
	[ "$side" = slab ] || cat "$pool/stats" "$pool/caches" | sed "s/^/# $1: /"
	awk -v label="$1" 'NR > 2 && $15 { print "# " label ": slab", $1, $2, $4, $15 * $6 * 4 " KiB" }' \
		/proc/slabinfo
}

measure_side() {
	# Boot leaves work behind.
	sleep 10
	work gauge unloaded
	load "$1" 0
	mark loaded
	start
	fill
	mark filled
	empty
	mark emptied
	work rest 60
	mark later
	stop
	mark stopped
	sed 's/^/gauge /' /tmp/gauge
	awk -v module="$MODULE" '$1 == module || $1 == "pool_alloc" { print "module", $2 }' /proc/modules
	echo "kernel $(uname -r)"
}

set_up
if [ "$MEASURE" ]; then
	measure_side "$MEASURE"
else
	test_side redirected 0
	test_side redirected 1
	test_side embedded 0
	test_side embedded 1
fi
