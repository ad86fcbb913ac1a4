#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Prints the Markdown of a manual page, with what the programs' help and the reference say.
set -eu

commands() {
	for command in $(build/galectl --help | sed -n 's/^  \([a-z][a-z]*\).*/\1/p'); do
		build/galectl "$command" --help | sed -E '
			s/[][*_<>\\]|--/\\&/g
			1s/^usage: galectl /\n## /
			2s/^  (.)(.*)/\n\u\1\2./
			3,$ { /^  / { s/\\(.)/\1/g; s/^/  /; } }'
	done
}

# A table of directives is too wide for a terminal, so each of its rows becomes a paragraph.
# shellcheck disable=SC2016
reference() {
	sed -E '
		1d
		s/^## (.*)/# \U\1/
		s/^###/##/
		s/\[([^]]*)\]\([^)]*\)/\1/g
		/^\| directive \|/,+1d
		/^\| `/ {
			s/^\| `(.*)` \| (.*) \| (.*) \| (.*) \|$/`\1`\n: \4 Place: \2. Default: \3.\n/
			s/ Default: \.//
			s/\\\|/|/g
		}' docs/configuration.md
}

page=packaging/man/$1.md
sed '/@GENERATED@/,$d' "$page"
case $1 in
galectl.8) commands ;;
galed.8) build/galed --help | sed 's/^/    /' ;;
gale.conf.5) reference ;;
esac
sed '1,/@GENERATED@/d' "$page"
