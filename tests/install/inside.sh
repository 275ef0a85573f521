# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# usage: bash /in/inside.sh FIRST_KERNEL SECOND_KERNEL
#
# Runs in the throwaway root that tests/install/run makes, and follows docs/install.md.

set -euo pipefail
# shellcheck source=scripts/guest-lib.sh
. /in/guest-lib.sh
first=$1 second=$2
export DEBIAN_FRONTEND=noninteractive INITRD=No

apt() {
	apt-get -y -q -o Dpkg::Use-Pty=0 --no-install-recommends "$@"
}

# With -t, because the dependencies of a backport may be backports too.
add_kernel() {
	local suite

	suite=$(apt-cache madison "linux-image-$1" | awk 'NR == 1 { sub("/.*", "", $6); print $6 }')
	apt install -t "$suite" "linux-image-$1" "linux-headers-$1"
}

installed() {
	dkms status -m "$1" -k "$2" | grep ': installed' >/dev/null
}

# What is left of pool_alloc and the example under the given folders.
traces() {
	find "$@" -name '*pool[_-]alloc*' -o -name 'kvcache*' -o -name 'pooltop*'
	find "$@" -name modules.dep -exec grep -lE 'pool_alloc|kvcache' {} + || true
}

removed_cleanly() {
	check "$1: nothing is left" [ -z "$(traces /usr /etc /var/lib/dkms)" ]
}

# set_aside WAY KERNEL: keeps the kernel and its modules, for tests/install/run to boot.
set_aside() {
	local out=/out/$1-$2

	mkdir -p "$out"
	cp "/boot/vmlinuz-$2" "$out/image"
	find "/lib/modules/$2" \( -name '*.ko*' -o -name modules.dep \) -exec cp --parents -t "$out" {} +
}

# try_client WAY EXAMPLE: with pool_alloc in DKMS, adds the example and then a second kernel.
try_client() {
	local way=$1 order

	check "$way: DKMS built pool_alloc" installed pool_alloc "$first"
	check "$way: and signed it" [ "$(modinfo -k "$first" -F signer pool_alloc)" ]

	cp -R "$2" /tmp/client
	make -C /tmp/client KDIR="/lib/modules/$first/build"
	check "$way: the example builds elsewhere" \
		[ "$(modinfo -F depends /tmp/client/kvcache.ko)" = pool_alloc ]
	make -C /tmp/client KDIR="/lib/modules/$first/build" clean
	dkms install /tmp/client -k "$first"
	set_aside "$way" "$first"

	add_kernel "$second"
	check "$way: a new kernel gets pool_alloc" installed pool_alloc "$second"
	check "$way: and the example" installed kvcache "$second"
	order=$(find "/lib/modules/$second/updates" -type f -printf '%T@ %f\n' | sort -n |
		sed 's/.* //; s/\.ko.*//' | xargs)
	check "$way: in that order" [ "$order" = 'pool_alloc kvcache' ]
	set_aside "$way" "$second"
}

remove_client() {
	dkms remove kvcache/1.0 --all
	rm -r /usr/src/kvcache-1.0 /tmp/client
}

from_package() {
	apt install /in/pool-alloc_*.deb
	check "package: pooltop runs" pooltop --version
	check "package: it has a man page" [ -s /usr/share/man/man1/pooltop.1.gz ]
	try_client package /usr/share/doc/pool-alloc/examples/kvcache

	apt purge "linux-image-$second" "linux-headers-$second"
	apt autopurge
	check "package: a removed kernel leaves nothing" [ ! -e "/lib/modules/$second/pool_alloc" ]
	check "package: and the other keeps its files" [ -s "/lib/modules/$first/pool_alloc/client.mk" ]
	remove_client
	apt purge pool-alloc
	removed_cleanly package
}

with_make() {
	local kdir=KDIR=/lib/modules/$first/build

	git clone file:///in/pool_alloc.git /tmp/clone
	cp -R /tmp/clone/examples/kvcache /tmp/client
	make -j"$(nproc)" -C /tmp/clone "$kdir"
	make -C /tmp/clone "$kdir" install
	check "make: modprobe can find pool_alloc" modinfo -k "$first" -n pool_alloc
	rm -r /tmp/clone
	make -C /tmp/client "$kdir" modules
	make -C /tmp/client "$kdir" modules_install
	depmod "$first"
	set_aside make "$first"

	rm -r /tmp/client "/lib/modules/$first/pool_alloc"
	modinfo -k "$first" -n pool_alloc kvcache | xargs rm
	depmod "$first"
	removed_cleanly make
}

from_clone() {
	local version

	git clone file:///in/pool_alloc.git /tmp/clone
	version=$(sed -n 's/^PACKAGE_VERSION=//p' /tmp/clone/dkms.conf)
	dkms install /tmp/clone -k "$first"
	rm -r /tmp/clone
	try_client clone "/usr/src/pool_alloc-$version/examples/kvcache"

	remove_client
	dkms remove "pool_alloc/$version" --all
	rm -r "/usr/src/pool_alloc-$version"
	removed_cleanly clone
}

# The repository belongs to whoever ran the test.
chown -R root: /in
add_kernel "$first"
from_package
with_make
from_clone
