# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Commands and options come from galectl's own help, so they are those of the installed version.
_galectl() {
	local word=${COMP_WORDS[COMP_CWORD]} help words=
	if ((COMP_CWORD == 1)); then
		words="$("$1" --help | sed -n 's/^  \([a-z][a-z]*\).*/\1/p') --help --version"
	else
		help=$("$1" "${COMP_WORDS[1]}" --help)
		if [[ $word == -* ]]; then
			words="$(grep -oE -- '--[a-z][a-z-]*' <<<"$help" | sort -u) --help"
		elif ((COMP_CWORD == 2)); then
			words=$(head -n1 <<<"$help" | cut -d' ' -f4- | grep -oE '(^|[ |[])[a-z]+' | tr -d '|[')
		fi
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _galectl galectl
