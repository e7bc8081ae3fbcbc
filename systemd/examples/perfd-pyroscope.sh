#!/bin/sh
# Sends each finished profile of the caller's rotating sessions to Pyroscope, once, as pprof.
#   PYROSCOPE_URL          the server, such as https://pyroscope.example.com
#   SESSIONS               the folder that holds the profiles
#   STATE_DIRECTORY        where it notes what was sent
#   PYROSCOPE_CURL_CONFIG  optional: a curl config file, for a password or a tenant's header
set -eu
: "${PYROSCOPE_URL:?names the server}" "${SESSIONS:?names the folder}" "${STATE_DIRECTORY:?}"

# Pyroscope takes few characters in an application's name, and `,` and `}` end a label's value.
query_for() {
	jq --raw-output --arg name "$1" '
		def plain: gsub("[^A-Za-z0-9._-]"; "_");
		"name=\("\($name | plain){host=\(.host | plain)}" | @uri)"
		+ "&from=\(.started | floor)&until=\(.started + .elapsed_seconds | ceil)"
		+ "&sampleRate=\(.rate_hz | round)&format=pprof&spyName=perfd"'
}

# Prints the HTTP status. It fails if the server cannot be reached.
post() {
	curl --disable --silent --show-error --max-time 30 \
		--config "${PYROSCOPE_CURL_CONFIG:-/dev/null}" \
		--header 'Content-Type: application/octet-stream' --data-binary "@$body" \
		--output /dev/null --write-out '%{http_code}' --url "${PYROSCOPE_URL%/}/ingest?$1"
}

# A profile that cannot be read, or that the server rejects, must not hold up the later ones. Any
# other failure ends this run, and the next one tries again.
send() {
	file=${1##*/}
	if ! status=$(perfd status --json "$1"); then
		failed=1
		return
	fi
	[ "$(printf %s "$status" | jq --raw-output .state)" != running ] || return 0
	if [ "$(printf %s "$status" | jq .samples)" != 0 ]; then
		if ! perfd export --input "$1" --format pprof --output "$body"; then
			failed=1
			return
		fi
		code=$(post "$(printf %s "$status" | query_for "${file%.*.perfd}")")
		case $code in
		2??) ;;
		400 | 413 | 422)
			echo "Pyroscope rejected $file with status $code; it is not sent again" >&2
			failed=1
			;;
		*)
			echo "Pyroscope answered $file with status $code; it will be sent again" >&2
			exit 1
			;;
		esac
	fi
	touch "$STATE_DIRECTORY/$file.sent"
}

failed=0
body=$STATE_DIRECTORY/profile.pb.gz
trap 'rm -f "$body"' EXIT
for profile in "$SESSIONS"/*.????????T??????Z.perfd; do
	if [ -f "$profile" ] && [ ! -e "$STATE_DIRECTORY/${profile##*/}.sent" ]; then
		send "$profile"
	fi
done
for note in "$STATE_DIRECTORY"/*.sent; do
	file=${note##*/}
	[ -e "$SESSIONS/${file%.sent}" ] || rm -f "$note"
done
exit "$failed"
