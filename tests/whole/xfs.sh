# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034,SC2154
# For guest.sh: XFS on a RAM disk. $COUNT is of files.

MODULE=xfs
DISK=/dev/ram0

format() {
	mkfs.xfs -qf -m uuid=00000000-0000-4000-8000-000000000001 $DISK
}

set_up() {
	insmod brd.ko rd_nr=1 rd_size=$((400 * 1024))
	mkdir /mnt
	format
}

start() {
	mount -t xfs $DISK /mnt
}

fill() {
	work create "$COUNT"
	sync
	# The contents are read back from the disk.
	put 1 /proc/sys/vm/drop_caches
	work verify "$COUNT"
}

empty() {
	work delete "$COUNT"
	sync
}

stop() {
	umount /mnt
}

check_filled() {
	local cache

	check "the inode cache stays on slab" logged 'xfs_inode\b.*stays on slab'
	check "and is not in the pool" [ -z "$(live xfs_inode)" ]
	check "the pool has each inode's log item" [ "$(live xfs_ili)" -ge "$COUNT" ]
	for cache in xfs_buf xfs_buf_item xfs_trans xfs_log_ticket xfs_icr xfs_bnobt_cur; do
		check "$cache comes from the pool" [ "$(cell "$pool/caches" $cache allocs)" -gt 0 ]
	done
}

check_emptied() {
	stop
	start
	check "after a new mount, only the right files are left" work survivors "$COUNT"
}

is_clean() {
	xfs_repair -n $DISK >/tmp/repair 2>&1 || { cat /tmp/repair && false; }
}

check_stopped() {
	check "xfs_repair finds nothing" is_clean
	check "XFS frees its log items as it unmounts" within 10 none_live xfs_ili
	# For the next side.
	format
}
