#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Puts picohttpparser's two files into the folder $1. They come from Debian's source of H2O, by
# way of the mirror that apt is set up for, and the host's apt state is left as it is.
set -euo pipefail

target=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

echo "bench: fetching picohttpparser into $target" >&2
# shellcheck disable=SC2016 # apt expands these.
apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main' \
	'Release: bookworm' 'Component: main' | sort -u >sources.list
mkdir -p lists/partial
apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
	-o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o APT::Sandbox::User=root)
"${apt[@]}" update
"${apt[@]}" source --tar-only h2o >/dev/null
mkdir -p "$target"
tar -xmf h2o_*.orig.tar.* -C "$target" --strip-components=3 --wildcards \
	'*/deps/picohttpparser/picohttpparser.[ch]'
