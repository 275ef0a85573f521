# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For tests/whole/run: fetches and builds what its guests need. A subject is jool or xfs, and a
# side is slab, redirected or embedded.

# Jool does not build for 7.3.
declare -A KERNEL_OF=([jool]=6.12 [xfs]=7.3)
FROM=trixie/amd64
out=$WORK/whole

# Parts of XFS that the workload never reaches, and that would double the time of its build.
XFS_LEFT_OUT=(CONFIG_XFS_{ONLINE_SCRUB,ONLINE_SCRUB_STATS,ONLINE_REPAIR,DRAIN_INTENTS,LIVE_HOOKS}
	      CONFIG_XFS_{MEMORY_BUFS,BTREE_IN_MEM,RT,QUOTA})

# take_programs ROOT DIR PROGRAM...: copies them to DIR/bin, and their libraries to DIR/lib*.
take_programs() {
	local root=$1 dir=$2 libraries=$1/usr/lib/x86_64-linux-gnu program
	local loader=$libraries/ld-linux-x86-64.so.2
	shift 2

	mkdir -p "$dir"/{bin,lib,lib64}
	cp "$loader" "$dir/lib64"
	for program; do
		cp "$root/usr/$program" "$dir/bin"
		"$loader" --library-path "$libraries" --list "$root/usr/$program" |
			awk '$2 == "=>" { print $3 }' | xargs cp -t "$dir/lib"
	done
}

fetch_jool() {
	merged_usr "$1/debian"
	WITH_DEPENDS=1 unpack $FROM "$1/debian" jool-tools iproute2
	take_programs "$1/debian" "$1/root" bin/jool bin/ip
	# Together, so that the tool and the module are of one version.
	unpack $FROM "$1/debian" jool-dkms
	mv "$1"/debian/usr/src/jool-* "$1/source"
	rm -r "$1/debian"
}

fetch_xfs() {
	merged_usr "$1/debian"
	WITH_DEPENDS=1 unpack $FROM "$1/debian" xfsprogs
	take_programs "$1/debian" "$1/root" sbin/mkfs.xfs sbin/xfs_repair
	rm -r "$1/debian"
}

# kbuild_for SIDE ORIGINAL: prints a module's Kbuild with the lines that a user would add.
kbuild_for() {
	cat "$2"
	[[ $1 != slab ]] || return 0
	echo 'POOL_ALLOC_REDIRECT := y'
	[[ $1 != embedded ]] || echo 'POOL_ALLOC_EMBED := y'
	echo "include $pool_alloc/client.mk"
}

# make_modules FOLDER VARIABLE=VALUE...: without debug information, which changes no code.
make_modules() {
	"$kernel/make" -j"$(nproc)" M="$1" "${@:2}" CONFIG_DEBUG_INFO= CONFIG_DEBUG_INFO_BTF_MODULES= \
		modules
}

# build_jool SIDE TREE DESTINATION
build_jool() {
	local source=$fetched/source/src

	rsync -a --exclude=/mod/common/Kbuild "$source/" "$2"
	# jool_common has every cache.
	kbuild_for "$1" "$source/mod/common/Kbuild" >"$2/mod/common/Kbuild"
	make_modules "$2/mod/common"
	make_modules "$2/mod/nat64"
	cp "$2/mod/common/jool_common.ko" "$2/mod/nat64/jool.ko" "$3"
}

# build_xfs SIDE TREE DESTINATION
build_xfs() {
	local source

	source=$(kernel_source "${KERNEL_OF[xfs]}")/fs/xfs
	rsync -a "$source/" "$2"
	printf '#undef %s\n' "${XFS_LEFT_OUT[@]}" >"$2/left-out.new"
	rsync -c "$2"/left-out.{new,h}
	kbuild_for "$1" "$source/Makefile" >"$2/Kbuild"
	make_modules "$2" "${XFS_LEFT_OUT[@]/%/=}" KCPPFLAGS="-include $2/left-out.h"
	cp "$2/xfs.ko" "$3"
}

# stock_modules DESTINATION NAME...: the kernel's own.
stock_modules() {
	local name

	for name in "${@:2}"; do
		find "$kernel/root" -name "$name.ko.xz" -exec xz -dc {} + >"$1/$name.ko"
		[[ -s $1/$name.ko ]] || die "no $name.ko.xz in $kernel"
	done
}

# prepare SUBJECT SIDE...: fills $out/SUBJECT/root with the files of its guest.
prepare() {
	local subject=$1 fetched=$CACHE/whole/$1 root=$out/$1/root kernel pool_alloc side tree
	shift

	need_gcc
	need rsync:rsync xz:xz-utils
	kernel=$("$TOP/scripts/kernel" "${KERNEL_OF[$subject]}")
	pool_alloc=$("$TOP/scripts/build" "${KERNEL_OF[$subject]}")
	once "$fetched" step "Fetching Debian's packages for $subject" "$fetched.log" \
		"fetch_$subject" "$fetched"

	rm -rf "$root"
	mkdir -p "$root"
	cp -r "$fetched"/root/* "$HERE/$subject.sh" "$root"
	gcc -std=gnu23 -O2 -Wall -Wextra -Werror -static -s -o "$root/bin/work" "$HERE"/*.c
	case $subject in
	jool)	stock_modules "$root" veth nf_defrag_ipv4 nf_defrag_ipv6 x_tables ;;
	xfs)	stock_modules "$root" brd ;;
	esac

	for side; do
		# The module's own objects are the same, redirected or embedded.
		tree=$out/$subject/$([[ $side == slab ]] && echo slab || echo pool)
		mkdir -p "$tree" "$root/$side"
		step "Building $subject: $side" "$out/$subject/$side.log" \
			"build_$subject" "$side" "$tree" "$root/$side"
	done
}
