# shellcheck shell=dash
# On Debian 12's own kernel: what needs a whole machine, or changes one. A busy host takes time
# from the guest that the job counts as its own, so these ask for samples rather than shares.

test_the_program_loads_and_walks_stacks() {
	perfd doctor | grep 'a BPF program'
	echo spin alpha 3000 | perfd record --frequency 200 -- puppet
	perfd report --json >report.json
	expect report.json 'sum("alpha"; .samples) > 30 and .lost == 0'
	expect report.json 'sum("main"; .total) > 0.95 * sum("alpha"; .total)'
}

test_all_has_processes_from_before_and_after() {
	mkfifo orders
	puppet <orders &
	exec 3>orders
	perfd start --all --frequency 200
	echo spin alpha 500 >&3
	exec 3>&-
	wait $!
	echo spin beta 500 | puppet
	perfd stop
	perfd report --json >report.json
	expect report.json 'share("alpha") > 0 and share("beta") > 0'
	su user -c 'perfd start --all' 2>&1 | grep 'only root'
}

test_a_cpu_that_comes_online_is_sampled() {
	echo 0 >/sys/devices/system/cpu/cpu1/online
	perfd record --frequency 200 -- sh -c 'echo 1 >/sys/devices/system/cpu/cpu1/online &&
		sleep 3 && echo spin alpha 1000 | taskset -c 1 puppet'
	perfd report --json >report.json
	expect report.json 'sum("alpha"; .samples) > 10'
}

test_a_rate_over_the_kernels_limit_is_lowered_and_the_limit_named() {
	sysctl -w kernel.perf_event_max_sample_rate=250
	perfd record --frequency 500 -- true 2>&1 | grep 'at 250 Hz.*perf_event_max_sample_rate'
	sysctl -w kernel.perf_event_max_sample_rate=100000
}

# Usage: lower_the_limit_during COMMAND...
lower_the_limit_during() {
	mkfifo -m 666 orders
	"$@" >report.json &
	exec 3>orders
	sysctl -w kernel.perf_event_max_sample_rate=100
	echo spin alpha 3000 >&3
	exec 3>&-
	wait $!
	sysctl -w kernel.perf_event_max_sample_rate=100000
	jq -r '"# \(.samples) samples, \(.session.throttles) throttles, \(.cpu_seconds) s"' report.json
	expect report.json '.session.throttles > 0'
	expect report.json '.cpu_seconds + .session.missed_seconds | . > 2.5 and . < 6'
}

THROTTLED_JOB='perfd record --frequency 900 -- sh -c "puppet <orders >&2" && perfd report --json'

test_a_limit_that_is_lowered_mid_run_is_reported_and_keeps_the_totals() {
	lower_the_limit_during sh -c "$THROTTLED_JOB"
}

test_so_it_is_without_root() {
	sysctl -w kernel.perf_event_paranoid=2
	lower_the_limit_during su user -c "$THROTTLED_JOB"
}

test_a_cpu_that_leaves_and_returns_mid_run_is_sampled_again() {
	perfd record --frequency 200 -- sh -c 'echo 0 >/sys/devices/system/cpu/cpu1/online &&
		echo 1 >/sys/devices/system/cpu/cpu1/online &&
		sleep 3 && echo spin alpha 1000 | taskset -c 1 puppet'
	perfd report --json >report.json
	expect report.json 'sum("alpha"; .samples) > 10'
}

test_a_user_is_told_what_debians_default_needs() {
	sysctl -w kernel.perf_event_paranoid=3
	su user -c 'perfd record -- true' 2>&1 | grep 'sysctl kernel.perf_event_paranoid=2'
	sysctl -w kernel.perf_event_paranoid=2
	su user -c 'perfd record -- true'
}

test_without_btf_it_falls_back_and_says_why() {
	mount -t tmpfs none /sys/kernel/btf
	COLUMNS=999 perfd doctor >said
	echo spin alpha 500 | perfd record --frequency 200 -- puppet
	umount /sys/kernel/btf
	grep 'no BTF' said
	perfd report --json >report.json
	expect report.json 'sum("alpha"; .samples) > 10'
}
