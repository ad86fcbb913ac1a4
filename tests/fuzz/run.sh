#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# run.sh SECONDS SEED CORPUS FUZZER...: the fuzzers share the seconds. Seed 0 is a random one.
set -euo pipefail

seconds=$1 seed=$2 corpus=$3
shift 3
each=$(((seconds + $# - 1) / $#))

for fuzzer; do
	name=${fuzzer##*/fuzz_}
	inputs=$(dirname "$0")/$name
	log=$corpus/$name.log
	options=("-max_total_time=$each" "-seed=$seed" -max_len=4096 -timeout=20
		"-artifact_prefix=$fuzzer-")
	mkdir -p "$corpus/$name"
	[ ! -e "$inputs.dict" ] || options+=("-dict=$inputs.dict")
	if [ -e "$inputs.seeds" ]; then
		mapfile -t lines <"$inputs.seeds"
		for i in "${!lines[@]}"; do printf %b "${lines[i]}" >"$corpus/$name/seed-$i"; done
	fi
	if ! "$fuzzer" "${options[@]}" "$corpus/$name" >"$log" 2>&1; then
		tail -n 60 "$log"
		echo "fuzz: $name failed; give the saved input to $fuzzer to see it again"
		exit 1
	fi
	echo "fuzz: $name: $(grep '^Done' "$log")"
done
