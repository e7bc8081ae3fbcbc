/* Machines other than this one, mocked at the system call: PMUs of each kind, and tight limits. */
#include <criterion/criterion.h>
#include <seccomp.h>

#include "daemon/machine.h"
#include "tests/support/puppet.h"

static void prepare(void)
{
	puppet_prepare();
	shell("gcc -D_GNU_SOURCE -shared -fPIC -o pmu.so \"$ROOT/tests/programs/fake_pmu.c\"");
}

TestSuite(machines, .init = prepare, .fini = scratch_leave);

#define WITH_PMU "LD_PRELOAD=$PWD/pmu.so ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 PMU="

static json_t *record_with(const char *prefix)
{
	return shell_json(
		"export PERFD_DIR=$(mktemp -d -p .); echo spin alpha 300 | %s perfd record "
		"-- ./puppet >/dev/null && perfd report --json",
		prefix);
}

static const char *event_of(const json_t *report)
{
	return json_string_value(json_object_get(report, "event"));
}

Test(machines, a_pmu_that_is_absent_refused_or_silent_gives_way_to_the_timer)
{
	static const char *const behaviours[] = { "2", "95", "1", "silent" };

	for (guint i = 0; i < G_N_ELEMENTS(behaviours); i++) {
		g_autofree char *prefix = g_strconcat(WITH_PMU, behaviours[i], NULL);
		g_autoptr(json_t) report = record_with(prefix);

		cr_expect_str_eq(event_of(report), "cpu-clock", "%s", behaviours[i]);
		cr_expect_gt(report_share(report, "alpha"), 0.8);
	}
	shell_expect_error(1, "never fires", WITH_PMU "silent perfd record --event cycles -- true");
}

static void fail_call(int call, int cause)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	cr_assert_eq(seccomp_rule_add(filter, SCMP_ACT_ERRNO(cause), call, 0), 0);
	cr_assert_eq(seccomp_load(filter), 0);
	seccomp_release(filter);
}

static void deny(int call)
{
	fail_call(call, EPERM);
}

static void expect_cores_apart(void)
{
	puppet_need_namespaces();
	if (!shell_succeeds("taskset -c 0 true && taskset -c 1 true"))
		cr_skip_test("it needs CPUs 0 and 1");
	shell("mkdir -p pmus/cpu_core pmus/cpu_atom && cd pmus && echo 0 >cpu_core/cpus && "
	      "echo 4 >cpu_core/type && echo 1-4095 >cpu_atom/cpus && echo 10 >cpu_atom/type");
	shell("unshare -m sh -c 'mount --bind pmus /sys/bus/event_source/devices && exec \"$@\"' - "
	      "env PMU_LOG=$PWD/requests " WITH_PMU "timer perfd record --frequency 1500 -- sh -c '"
	      "echo spin alpha 300 | taskset -c 0 ./puppet; echo spin beta 300 | taskset -c 1 "
	      "./puppet'");

	g_autoptr(json_t) fast = shell_json("perfd report --json --cores performance");
	g_autoptr(json_t) slow = shell_json("perfd report --json --cores efficiency");
	cr_expect_str_eq(event_of(fast), "cycles");
	cr_expect(report_share(fast, "alpha") > 0.8 && report_share(fast, "beta") == 0);
	cr_expect(report_share(slow, "beta") > 0.8 && report_share(slow, "alpha") == 0);
	shell("grep -qx 'cpu 0 type 4' requests && grep -qx 'cpu 1 type 10' requests && "
	      "grep -qx 'cpu -1 type 4' requests && grep -qx 'cpu -1 type 10' requests");
}

Test(machines, each_kind_of_core_gets_its_own_pmu_and_samples)
{
	expect_cores_apart();
}

Test(machines, each_kind_of_core_gets_its_own_pmu_and_samples_without_bpf)
{
	deny(SCMP_SYS(bpf));
	expect_cores_apart();
}

/* The mock's cycles are nanoseconds. */
static double count_cycles(const json_t *report)
{
	return report_number(report, "cpu_seconds") *
	       report_number(json_object_get(report, "session"), "clock_hz");
}

static void expect_a_shared_pmu_to_be_allowed_for(void)
{
	g_autoptr(json_t) shared =
		shell_json("echo spin alpha 600 | " WITH_PMU
			   "shared perfd record -F 3000 -- ./puppet >&2 && perfd report --json");
	g_autoptr(json_t) starved = record_with(WITH_PMU "starved");

	cr_expect_float_eq(count_cycles(shared) / 0.6e9, 2, 0.6);
	cr_expect_eq(report_number(json_object_get(shared, "session"), "starved_seconds"), 0);
	cr_expect_gt(report_number(json_object_get(starved, "session"), "starved_seconds"), 0.1);
}

/* The mock's clock is 1 GHz, give or take the jitter, whatever a sample is made to stand for. */
Test(machines, a_session_that_takes_part_of_the_samples_finds_the_true_clock)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell(WITH_PMU "timer perfd start --pid %d -n fast -F 7000", puppet.pid);
	shell("perfd start --pid %d -n slow -F 4000", puppet.pid);
	puppet_order(&puppet, "spin alpha 800");

	g_autoptr(json_t) slow = shell_json("perfd stop slow && perfd report -i slow --json");
	cr_expect_float_eq(report_number(json_object_get(slow, "session"), "clock_hz"), 1e9, 2.5e8);
}

Test(machines, samples_stand_for_the_time_in_which_others_have_the_pmu)
{
	expect_a_shared_pmu_to_be_allowed_for();
}

Test(machines, samples_stand_for_the_time_in_which_others_have_the_pmu_without_bpf)
{
	deny(SCMP_SYS(bpf));
	expect_a_shared_pmu_to_be_allowed_for();
}

/* The machine's own, where it has one. */
Test(machines, a_real_pmu_counts_a_loop_of_known_length)
{
	if (machine_cpu_identity().family == 0 || !shell_succeeds("perfd record -e cycles -- true"))
		cr_skip_test("this machine has no x86-64 PMU");
	shell("gcc -O2 -pthread -DTIMES=1000000 -o counted \"$ROOT/tests/programs/counted.c\"");

	g_autoptr(json_t) report = shell_json("perfd record -- ./counted; perfd report --json");
	const json_t *loop = report_find(report, "loops", "function", "count_down");
	cr_expect_float_eq(report_number(json_object_get(loop, "iterations"), "value") / 1230e6, 1,
			   0.1);
}

Test(machines, where_bpf_is_denied_it_falls_back_and_says_so)
{
	deny(SCMP_SYS(bpf));

	g_autoptr(json_t) report = record_with("");
	cr_expect_gt(report_share(report, "alpha"), 0.8);
	shell("COLUMNS=999 perfd doctor | grep -q 'bpf: Operation not permitted'");
	shell("perfd record -- true 2>&1 | grep -q 'without BPF'");
}

Test(machines, where_perf_events_are_denied_it_names_the_call_and_leaves_nothing)
{
	deny(SCMP_SYS(perf_event_open));
	shell_expect_error(1, "perf_event_open: Operation not permitted",
			   "perfd record -- touch ran");
	shell("test ! -e ran && test -z \"$(ls -A perfd/users/0/sessions)\"");
}

Test(machines, root_without_capabilities_falls_back_and_says_so)
{
	if (machine_perf_paranoia() > 2)
		cr_skip_test("kernel.perf_event_paranoid asks for a capability");
	shell("echo spin alpha 300 | setpriv --bounding-set -all --inh-caps -all "
	      "perfd record -- ./puppet 2>said");
	shell("grep -q 'without BPF' said && perfd report | grep -q alpha");
}

Test(machines, a_kernel_as_old_as_5_4_is_sampled_and_an_older_one_is_named)
{
	fail_call(SCMP_SYS(bpf), EINVAL);
	fail_call(SCMP_SYS(openat2), ENOSYS);
	fail_call(SCMP_SYS(close_range), ENOSYS);
	fail_call(SCMP_SYS(faccessat2), ENOSYS);
	fail_call(SCMP_SYS(landlock_create_ruleset), ENOSYS);
	shell("objcopy --only-keep-debug puppet puppet.debug && "
	      "objcopy --strip-all --add-gnu-debuglink=puppet.debug puppet");

	g_autoptr(json_t) report = record_with("");
	cr_expect_gt(report_share(report, "alpha"), 0.8);
	fail_call(SCMP_SYS(pidfd_open), ENOSYS);
	shell_expect_error(1, "Linux 5.3", "perfd record -- touch ran");
	shell("test ! -e ran");
}

Test(machines, a_job_of_many_threads_needs_few_descriptors)
{
	g_autoptr(GArray) cpus = machine_online_cpus();
	g_auto(Puppet) puppet = puppet_start("./puppet");

	puppet_order(&puppet, "hire alpha 2 500");
	shell("prlimit --nofile=%u perfd start --pid %d -F 2000", 64 + 4 * cpus->len, puppet.pid);
	puppet_order(&puppet, "release alpha 0 0");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_gt(json_array_size(json_object_get(report, "threads")), 450);
}

Test(machines, low_soft_limits_are_raised_and_rings_shrink_to_fit)
{
	g_autoptr(json_t) report = record_with("prlimit --nofile=20:1024 --memlock=65536 setpriv "
					       "--bounding-set -ipc_lock taskset -c 0");

	cr_expect_gt(report_share(report, "alpha"), 0.8);
}

Test(machines, a_recycled_pid_brings_nothing_into_the_session)
{
	puppet_need_namespaces();
	g_autoptr(json_t) report = shell_json(
		"mkfifo orders && unshare -pf --mount-proc sh -c '"
		"sh -c \"read go; echo spin alpha 100 | ./puppet; read go\" <orders >done & "
		"exec 3>orders; perfd start --pid $! >&2; echo >&3; "
		"until [ $(wc -l <done) = 2 ]; do sleep 0.05; done; sleep 0.2; last=$(cat "
		"/proc/sys/kernel/ns_last_pid); "
		"for back in $(seq $! $last); do echo $back >/proc/sys/kernel/ns_last_pid; "
		"echo spin beta 5 | ./puppet >/dev/null; done; perfd stop && perfd report --json'");

	cr_expect_gt(report_share(report, "alpha"), 0.5);
	cr_expect_eq(report_share(report, "beta"), 0);
}
