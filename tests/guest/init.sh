#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process: runs each function of /test.sh whose name begins with test_, in a
# folder and with a daemon of its own, and turns the machine off.

/bin/busybox --install -s /bin
export PATH=/bin HOME=/tmp
mount -t proc none /proc
mount -t sysfs none /sys
mount -t devtmpfs none /dev
chmod 1777 /tmp
printf 'root:x:0:0::/tmp:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n' >/etc/passwd
printf '\n# guest: Linux %s on %s\n' "$(uname -r)" "$(uname -m)"

# Usage: expect JSON-FILE CONDITION
expect() {
	jq -e "def sum(\$name; member): [.functions[] | select(.name == \$name) | member] | add;
		def share(\$name): sum(\$name; .self); $2" "$1" >/dev/null || {
		echo "not true: $2"
		jq -c '{event, samples, lost, cpu_seconds, session, functions: .functions[:3]}' "$1"
		false
	}
}

# shellcheck disable=SC1091 # It is put there with this file.
. /test.sh
passed=0
failed=0
# shellcheck disable=SC2013 # The names are words.
for name in $(sed -n 's/^\(test_[a-z0-9_]*\)() {$/\1/p' /test.sh); do
	mkdir -m 1777 "/tmp/$name"
	(
		set -e
		cd "/tmp/$name"
		export PERFD_DIR="$PWD/perfd"
		"$name"
	) >/tmp/output 2>&1
	status=$?
	if [ "$status" = 0 ]; then
		echo "ok      $name"
		grep '^# ' /tmp/output
		passed=$((passed + 1))
	else
		echo "FAILED  $name"
		cat /tmp/output
		failed=$((failed + 1))
	fi
	rm -rf "/tmp/$name"
done
echo "guest: $passed passed, $failed failed"
reboot -f
