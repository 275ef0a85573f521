# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Unpacks packages of any Debian release into the cache. Nothing is installed, and
# nothing needs root. The mirrors are those of this machine's apt set-up.

# mirror LABEL
mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" |
		sed '/^cdrom:/d' | sed -n 1p
}

# apt_sources RELEASE: a sources.list for RELEASE, its security updates and its backports.
apt_sources() {
	local key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]' main security

	[[ $(mirror Debian) ]] || update_apt
	main=$(mirror Debian)
	security=$(mirror Debian-Security)
	[[ $main ]] || die "apt knows no Debian mirror; add one to its sources, and run apt-get update"
	echo "deb $key $main $1 main"
	[[ -z $security ]] || echo "deb $key $security $1-security main"
	[[ $1 != trixie ]] || echo "deb $key $main $1-backports main"
}

# private_apt RELEASE/ARCH COMMAND ARG...: apt-get or apt-cache, with nothing installed.
private_apt() {
	local dir=$CACHE/apt/$1 arch=${1#*/} command=$2
	shift 2

	"$command" -q -o Dir::Etc::SourceList="$dir/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts=/dev/null \
		-o Dir::State="$dir" -o Dir::State::Status=/dev/null -o Dir::Cache="$dir" \
		-o APT::Architecture="$arch" -o APT::Architectures="$arch" \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none \
		-o Acquire::Retries=3 -o Debug::NoLocking=1 "$@"
}

fetch_lists() {
	mkdir -p "$CACHE/apt/$1/lists/partial"
	apt_sources "${1%/*}" >"$CACHE/apt/$1/sources.list"
	private_apt "$1" apt-get --error-on=any update >&2
}

# refresh_lists RELEASE/ARCH: daily, because old point versions leave the mirrors.
refresh_lists() {
	[[ $(debian_release) ]] ||
		die "kernels are fetched on Debian only; give your own: KDIR=<build tree> KIMAGE=<image>"
	STAMP=$(date +%F) once "$CACHE/apt/$1" fetch_lists "$1"
}

# newest_kernel RELEASE/ARCH REGEX: prints the newest such ABI that has both headers and an image.
# A new version's signed image reaches the mirrors some time after its headers.
newest_kernel() {
	refresh_lists "$1"
	private_apt "$1" apt-cache pkgnames | sed -nE "s/^linux-(headers|image)-($2)\$/\2/p" |
		sort -V | uniq -d | tail -n 1 | grep . || die "Debian $1 has no kernel like $2"
}

# unpack RELEASE/ARCH DIR PACKAGE...
# With WITH_DEPENDS=1, everything that the packages depend on too.
unpack() {
	local from=$1 dir=$2 debs=$2/debs deb
	shift 2

	refresh_lists "$from"
	mkdir -p "$debs/partial"
	if [[ ${WITH_DEPENDS:-} ]]; then
		private_apt "$from" apt-get -y -o Dir::Cache::Archives="$debs" \
			install --download-only --no-install-recommends "$@"
	else
		(cd "$debs" && private_apt "$from" apt-get download "$@")
	fi
	for deb in "$debs"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$dir"
	done
	rm -r "$debs"
}

# merged_usr DIR: the links that Debian's packages count on.
merged_usr() {
	local sub

	for sub in bin sbin lib lib64; do
		mkdir -p "$1/usr/$sub"
		ln -s "usr/$sub" "$1/$sub"
	done
}

fetch_source() {
	local release

	case $1 in
	5.*)	release=bullseye ;;
	6.*)	release=bookworm ;;
	*)	release=trixie ;;
	esac
	unpack "$release/amd64" "$2/deb" "linux-source-$1"
	tar -x -I 'xz -T0' --strip-components=1 -C "$2" -f "$2/deb/usr/src/linux-source-$1.tar.xz"
	rm -r "$2/deb"
}

# kernel_source VERSION: prints the path of Debian's source tree for 5.10, 6.1, 6.12 or 7.3.
kernel_source() {
	local dir=$CACHE/source/$1

	need xz:xz-utils
	once "$dir" step "Fetching the source of Linux $1" "$dir.log" fetch_source "$1" "$dir"
	echo "$dir"
}

fetch_toolchain() {
	local own=(libssl3 pahole)

	[[ $1 != bullseye ]] || own=(libssl1.1 dwarves libc-bin) # the last for C.UTF-8
	merged_usr "$2"
	WITH_DEPENDS=1 unpack "$1/amd64" "$2" gcc make bash dash coreutils diffutils findutils \
		grep sed mawk kmod libelf1 libdw1 perl-base xz-utils "${own[@]}"
	ln -s mawk "$2/usr/bin/awk"
}

# toolchain RELEASE: prints the path of a root whose /usr can build that release's modules.
toolchain() {
	local dir=$CACHE/toolchain/$1

	once "$dir" step "Fetching the compiler of Debian $1" "$dir.log" fetch_toolchain "$1" "$dir"
	echo "$dir"
}

fetch_busybox() {
	merged_usr "$2"
	unpack "bookworm/$1" "$2" busybox-static
}

# busybox_for ARCH: prints the path of a static busybox for that Debian architecture.
busybox_for() {
	local dir=$CACHE/busybox/$1

	if [[ -z $(debian_release) ]]; then
		need busybox:busybox-static
		! ldd "$(command -v busybox)" &>/dev/null || die "please install a statically linked busybox"
		command -v busybox
		return
	fi
	once "$dir" step "Fetching busybox for $1" "$dir.log" fetch_busybox "$1" "$dir"
	echo "$dir/bin/busybox"
}
