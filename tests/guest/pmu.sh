# shellcheck shell=dash
# On arm64, with a real PMU driver. Every instruction takes the same time here, so this proves the
# path and the sums, not the ratios.

expect_known_counts() {
	jq -r '.functions[:2][] | "# \(.name): \(.instructions_run.value | round) instructions"' "$1"
	expect "$1" '.event == "cycles" and .lost == 0 and .complete'
	expect "$1" '.functions[0] | .name == "long_loop" and (.instructions_run.value / 12e8 - 1 | fabs) < 0.01'
	expect "$1" '.functions[1] | .name == "short_loop" and (.instructions_run.value / 6e8 - 1 | fabs) < 0.01'
	expect "$1" '(share("long_loop") / share("short_loop") - 2 | fabs) < 0.04'
}

test_each_function_gets_its_instructions_and_its_time() {
	perfd record --frequency 1000 -- known
	perfd report --json >report.json
	expect_known_counts report.json
	expect report.json '(.cpu_seconds / 3.6 - 1 | fabs) < 0.05'
	expect report.json '.lines[0].file | endswith("known.c")'
	perfd function long_loop 2>&1 | grep 'x86-64'
}

test_a_user_without_root_gets_the_same() {
	sysctl -w kernel.perf_event_paranoid=2
	su user -c 'perfd record --frequency 1000 -- known && perfd report --json' >report.json
	expect_known_counts report.json
}

# While counters take turns, the guest drops overflows of instructions, for any sampler: up to 14% at
# 1,000 Hz, and 1% at this rate.
test_a_shared_pmu_gives_the_same_sums() {
	perfd record --frequency 250 -- pmu_hog shared known
	perfd report --json >report.json
	jq -r '"# \(.samples) samples for \(.cpu_seconds) s"' report.json
	expect report.json '.event == "cycles" and .samples < 1250'
	expect report.json '(.cpu_seconds / 3.6 - 1 | fabs) < 0.05'
	expect report.json '(.functions[0].instructions_run.value / 12e8 - 1 | fabs) < 0.1'
}

test_a_pmu_that_is_taken_gives_way_to_the_timer() {
	pmu_hog pinned perfd record -- true
	perfd report --json >report.json
	expect report.json '.event == "cpu-clock"'
}

test_a_pmu_that_is_taken_during_the_session_is_reported() {
	perfd record -- pmu_hog pinned sleep 1
	perfd report --json >report.json
	expect report.json '.event == "cycles" and .session.starved_seconds > 1'
}
