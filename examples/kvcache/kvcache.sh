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

# kv_fill PREFIX COUNT [SIZE]: stores the keys PREFIX1 to PREFIXCOUNT, each with a value that
# starts with its key. Values have SIZE bytes, up to 1,500; by default, a mix from 40 up.
kv_fill() {
	awk -v prefix="$1" -v count="$2" -v mix="${3:-40 40 40 40 90 90 90 200 200 440 440 1500}" 'BEGIN {
		kinds = split(mix, sizes)
		padding = sprintf("%1500s", "")
		gsub(/ /, ".", padding)
		for (i = 1; i <= count; i++) {
			print prefix i "=" substr(prefix i padding, 1, sizes[1 + i % kinds])
			fflush()
		}
	}' >/dev/kvcache
}

# kv_read PREFIX COUNT: looks those keys up in random order, and prints how many are there.
kv_read() {
	local i hits=0

	for i in $(shuf -i "1-$2"); do
		echo "$1$i" >&3 && hits=$((hits + 1))
	done 3>/dev/kvcache 2>/dev/null
	echo $hits
}
