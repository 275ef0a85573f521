# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Paths, messages and package set-up for every script that runs on the host.

set -euo pipefail
shopt -s inherit_errexit

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
CACHE=$(realpath -m "${POOL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pool_alloc}")
# Kernels are shared between checkouts; what is built from a checkout is not.
WORK=$CACHE/work/$(cksum <<<"$TOP" | cut -d' ' -f1)
mkdir -p "$WORK"

# The scripts pass make its arguments themselves.
unset MAKEFLAGS MFLAGS MAKELEVEL
PATH=$PATH:/usr/sbin:/sbin

say() {
	printf '==> %s\n' "$*" >&2
}

die() {
	printf 'error: %s\n' "$*" >&2
	exit 1
}

# Prints the Debian release of this machine, or nothing on another distribution.
debian_release() {
	if grep -qx ID=debian /etc/os-release; then
		sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
	fi
}

# root_apt ARG...: apt-get, through sudo unless we are root.
root_apt() {
	local sudo=()

	((EUID == 0)) || sudo=(sudo)
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
		-o Dpkg::Use-Pty=0 "$@" >&2
}

# In the foreground, where sudo can ask for a password. A repository that fails, such as the
# installer's CD-ROM, matters only if something is needed from it.
update_apt() {
	say "Updating apt's lists$( ((EUID == 0)) || echo ' (sudo is used for apt-get only)')"
	root_apt -qq update || true
}

# need FILE:PACKAGE...
# FILE is a command or an absolute path. Installs the packages whose file is missing.
need() {
	local pair file files=() packages=()

	for pair; do
		file=${pair%%:*}
		[[ " ${files[*]} " != *" $file "* ]] || continue
		if [[ $file != /* || ! -e $file ]] && ! command -v "$file" >/dev/null; then
			files+=("$file")
			packages+=("${pair#*:}")
		fi
	done
	((${#files[@]})) || return 0
	[[ $(debian_release) ]] ||
		die "please install: ${files[*]} (Debian's packages are ${packages[*]})"
	((EUID == 0)) || command -v sudo >/dev/null ||
		die "there is no sudo; as root, run: apt-get update && apt-get install ${packages[*]}"

	say "Missing: ${packages[*]}"
	update_apt
	step "Installing them with apt-get" "$WORK/apt.log" \
		root_apt -qy install --no-install-recommends "${packages[@]}"
}

# To unpack one of Debian's kernels and build modules for it. Those need the kernel's own compiler,
# which is Debian's. W=1 wants the whole of Perl.
# shellcheck disable=SC2034
STOCK_KERNEL_NEEDS=(make:make /usr/bin/gcc:gcc xz:xz-utils /usr/include/gelf.h:libelf-dev
		    pahole:pahole pod2usage:perl)

# For programs, and for the kernels that are built from source.
need_gcc() {
	local version

	version=$(gcc -dumpversion 2>/dev/null) || version=0
	((${version%%.*} >= 16)) || die "please install GCC 16 or later, as the first gcc on the PATH"
	need /usr/include/stdio.h:libc6-dev
}

need_kernel_toolchain() {
	need_gcc
	need make:make flex:flex bison:bison bc:bc xz:xz-utils perl:perl python3:python3 \
		/usr/include/gelf.h:libelf-dev
}

# judge_log SIGNAL: reads a console log, and fails with the reason unless it is a good one.
judge_log() {
	awk -f "$TOP/scripts/mend-log.awk" | awk -v signal="$1" -f "$TOP/scripts/check-log.awk"
}

# step TITLE LOG COMMAND...
# Runs a long command with its output in LOG, and shows that it is alive.
step() {
	local title=$1 log=$2 start=$SECONDS ticker status=0
	shift 2

	say "$title"
	(
		while sleep 1 && kill -0 $$; do
			(((SECONDS - start) % 15)) ||
				printf '    %4d s  %.70s\n' $((SECONDS - start)) "$(tail -n 1 "$log")" >&2
		done
	) >/dev/null &
	ticker=$!
	# In the background, so that "set -e" stays in force inside the command.
	"$@" >"$log" 2>&1 </dev/null &
	wait $! || status=$?
	kill "$ticker"
	if ((status)); then
		tail -n 60 "$log" >&2
		die "failed: $title (log: $log)"
	fi
}

# once DIR COMMAND...
# Has COMMAND fill a fresh DIR, unless an earlier run finished that with the same $STAMP.
once() {
	local dir=$1
	shift

	mkdir -p "$(dirname "$dir")"
	(
		flock 9
		[[ -e $dir/.done && $(<"$dir/.done") == "${STAMP:-}" ]] && exit
		rm -rf "$dir"
		mkdir "$dir"
		"$@"
		echo "${STAMP:-}" >"$dir/.done"
	) 9>"$dir.lock"
}
