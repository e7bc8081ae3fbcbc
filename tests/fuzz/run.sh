#!/bin/sh
# Usage: run.sh BUILD SECONDS 'TARGET...' PROGRAM...
# Makes seeds from the programs, and fuzzes each target for that long, never as root. Logs, and
# inputs that fail, are left in BUILD/fuzz/findings. The next run goes on from BUILD/fuzz/corpus.
set -eu

build=$(realpath "$1")
seconds=$2
targets=$3
shift 3
findings=$build/fuzz/findings
corpus=$build/fuzz/corpus
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

unset DEBUGINFOD_URLS
export G_SLICE=always-malloc G_DEBUG=fatal-criticals UBSAN_OPTIONS=print_stacktrace=1

unprivileged() {
	if [ "$(id -u)" = 0 ]; then
		chown -hR 65534:65534 .
		setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
	else
		"$@"
	fi
}

fuzz() (
	trap 'times >spent' EXIT
	unprivileged "./fuzz_$1" -max_total_time="$seconds" -timeout=20 \
		-artifact_prefix="failed/$1-" "$1" 2>"$findings/$1.log"
)

mkdir -p "$findings" "$corpus"
(cd "$scratch" && mkdir flow function image perf_map profile protocol failed)
cp "$@" "$scratch/image"
cd "$scratch"
"$build/fuzz/seeds" image/*
for program in image/*; do
	PERFD_DIR=$scratch/perfd "$build/perfd" record -o "profile/${program#*/}" -- "$program" 0.2s \
		>/dev/null 2>"$findings/seeds.log" || echo "no profile of ${program#*/} as a seed" >&2
done
rm -rf perfd
# Mutation does not get from a linked program to these.
for codec in zlib zstd; do
	objcopy --compress-debug-sections=$codec "$build/workloads/truth.o" "image/$codec.o"
done
cp "$build/workloads/truth.o" image
strip --strip-all -o image/stripped "image/${1##*/}"

cp -R "$corpus/." .

status=0
for target in $targets; do
	cp "$build/fuzz/fuzz_$target" .
	if fuzz "$target"; then
		echo "$target: $(tail -n 1 "$findings/$target.log"); CPU time, user and system: $(tail -n 1 spent)"
	else
		echo "$target: FAILED; see $findings/$target.log"
		status=1
	fi
	rm "fuzz_$target"
	cp -R "$target" "$corpus"
	cp -R failed/. "$findings"
done
exit $status
