# SPDX-License-Identifier: GPL-2.0
# Turns "nm -S -t d sites.o" into rows. A function's cold part counts with it.

$4 ~ /^site_/ {
	name = substr($4, 6)
	sub(/\..*/, "", name)
	bytes[name] += $2
}

END {
	for (name in bytes) {
		if (name !~ /^pool_/)
			continue
		call = substr(name, 6)
		printf "code/%s pool=%d kmalloc=%d", call, bytes[name] - bytes["empty"],
		       bytes["kmalloc_" call] - bytes["empty"]
		if (("named_" call) in bytes)
			printf " named=%d", bytes["named_" call] - bytes["empty"]
		print ""
	}
}
