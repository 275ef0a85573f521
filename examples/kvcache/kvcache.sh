# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Shell functions that use /dev/kvcache.

# kv_put KEY VALUE
kv_put() {
	echo "$1=$2" >/dev/kvcache
}

# kv_get KEY
kv_get() {
	if echo "$1" >&3 2>/dev/null; then
		cat <&3
	else
		echo "$1: no such key" >&2
		return 1
	fi 3<>/dev/kvcache
}

# kv_fill PREFIX COUNT: stores the keys PREFIX1 to PREFIXCOUNT, each with a value of 40 to
# 1,500 bytes that starts with its key.
kv_fill() {
	awk -v prefix="$1" -v count="$2" 'BEGIN {
		split("40 40 40 40 90 90 90 200 200 440 440 1500", sizes)
		padding = sprintf("%1500s", "")
		gsub(/ /, ".", padding)
		for (i = 1; i <= count; i++) {
			print prefix i "=" substr(prefix i padding, 1, sizes[1 + i % 12])
			fflush()
		}
	}' >/dev/kvcache
}
