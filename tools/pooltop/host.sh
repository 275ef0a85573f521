# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For scripts on the host, after scripts/lib.sh: builds pooltop, and adds programs to guests.

POOLTOP_NEEDS=(make:make /usr/include/curses.h:libncurses-dev /usr/include/jansson.h:libjansson-dev)

# Prints the path of a fresh build. Warnings are errors.
build_pooltop() {
	need "${POOLTOP_NEEDS[@]}"
	flock "$WORK/pooltop.lock" make -s -C "$TOP/tools/pooltop" O="$WORK" CPPFLAGS=-Werror >&2
	echo "$WORK/pooltop"
}

# add_program ROOT NAME
# Copies pooltop, or the command of the Debian package NAME, into a guest's root, with its
# libraries, a UTF-8 locale and the descriptions of common terminals.
add_program() {
	local root=$1 name=$2 program file

	if [[ $name == pooltop ]]; then
		program=$(build_pooltop)
	else
		need "$name:$name"
		program=$(command -v "$name")
	fi
	cp "$program" "$root/bin"
	for file in $(ldd "$program" | grep -o '/[^ ]*') /usr/lib/locale/C.utf8 \
		{/lib,/usr/share}/terminfo/?/{linux,screen,tmux,vt100,xterm,"${TERM:-}"}; do
		[[ ! -e $file ]] || cp -rL --parents "$file" "$root"
	done
}
