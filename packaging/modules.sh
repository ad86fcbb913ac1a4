#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Gale's module for each installed kernel, through DKMS. It loads and unloads nothing.
set -eu
version=@VERSION@
excluded=77 # the status of dkms for a kernel that dkms.conf rules out

complain() {
	printf 'gale: %s\n' "$@" >&2
}

has_module() {
	modinfo -k "$1" gale >/dev/null 2>&1
}

build() {
	status=0
	dkms install "gale/$version" -k "$1" || status=$?
	case $status in
	0) built=yes ;;
	"$excluded") complain "WARNING: Gale does not run on Linux $1" ;;
	*)
		complain "ERROR: the module does not build for Linux $1." \
			"A running Gale goes on, but cannot start again." \
			"See /var/lib/dkms/gale/$version/build/make.log, or install the last version again."
		exit 1
		;;
	esac
}

build_all() {
	built=
	for order in /lib/modules/*/modules.order; do
		[ -e "$order" ] || continue
		kernel=$(basename "${order%/*}")
		if [ -e "/lib/modules/$kernel/build/include" ]; then
			build "$kernel"
		else
			complain "WARNING: Linux $kernel gets no module until you install linux-headers-$kernel"
		fi
	done
	[ "$built" ] || {
		complain "ERROR: no kernel has the module. Install the headers of Linux 6.1 or later."
		exit 1
	}
}

# For a new kernel, DKMS passes over missing headers with no more than a note.
require() {
	has_module "$1" || {
		complain "ERROR: Linux $1 has no module, so Gale would not start after a reboot." \
			"Install linux-headers-$1." \
			"To take this kernel without Gale, delete /etc/kernel/postinst.d/gale."
		exit 1
	}
}

remove() {
	[ ! -d "/var/lib/dkms/gale/$version" ] || dkms remove "gale/$version" --all
}

case ${1-} in
build) build_all ;;
require) require "$2" ;;
remove) remove ;;
version) echo "$version" ;;
*) complain "usage: $0 build | require KERNEL | remove | version" && exit 2 ;;
esac
