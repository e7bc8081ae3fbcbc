/* The daemon's side of bursts. Each test plays a worker, on a job of its own. */
#include <criterion/criterion.h>
#include <sys/pidfd.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "daemon/client.h"
#include "daemon/events/breakpoints.h"
#include "tests/support/puppet.h"

#define LAVISH_BUDGET 0.5

typedef struct {
	Channel *daemon;
	GArray *sample_times_ns;
	GBytes *report;
} Worker;

static void prepare(void)
{
	scratch_enter();
	if (geteuid() != 0)
		cr_skip_test("sampling with BPF needs root");
	if (breakpoints_measure_hit_ns() == 0)
		cr_skip_test("hardware breakpoints do not work here");
	shell("gcc -D_GNU_SOURCE -O2 -pthread -o marks \"$ROOT/tests/programs/marks.c\"");
	shell("perfd doctor");
}

TestSuite(breakpoints, .init = prepare, .fini = scratch_leave);

static void note_samples(Worker *worker, const Message *message)
{
	const char *end = (const char *)message->data + message->size_bytes;

	for (const char *at = message->data; at < end; at += ((const Record *)at)->size_bytes)
		if (((const Record *)at)->kind == RECORD_SAMPLE)
			g_array_append_vals(worker->sample_times_ns, &((const Record *)at)->time_ns,
					    1);
}

static const Message *await(Worker *worker, MessageKind kind)
{
	for (;;) {
		g_autoptr(GError) error = NULL;
		const Message *message = client_receive(worker->daemon, &error);

		cr_assert(message, "%s", error->message);
		if (message->kind == MESSAGE_RECORDS)
			note_samples(worker, message);
		if (message->kind == kind)
			return message;
	}
}

static Worker worker_start(const Puppet *job, SamplingWish wish)
{
	Worker worker = { client_connect(NULL), g_array_new(FALSE, FALSE, sizeof(guint64)), NULL };
	StartRequest request = { .wish = wish };
	g_auto(Fd) pidfd = pidfd_open(job->pid, 0);

	cr_assert(worker.daemon);
	g_snprintf(request.name, sizeof(request.name), "%p", (void *)worker.daemon);
	channel_send_fds(worker.daemon, MESSAGE_START, &request, sizeof(request), &pidfd, 1);
	await(&worker, MESSAGE_SAMPLING);
	return worker;
}

static void worker_deinit(Worker *worker)
{
	channel_destroy(worker->daemon);
	g_array_unref(worker->sample_times_ns);
	g_bytes_unref(worker->report);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Worker, worker_deinit)

/* On the job's main thread, at each mark whose limit is not 0. */
static BurstRequest request_marks(Puppet *job, const guint limits[BURST_MAX_POINTS])
{
	g_autofree char *addresses = puppet_ask(job, "where");
	BurstRequest request = { job->pid, job->pid, .hold_ms = BURST_MAX_HOLD_MS, .run_us = 500000,
				 .serial = 7 };
	char *at = addresses;

	for (guint i = 0; i < BURST_MAX_POINTS && limits[i] > 0; i++)
		request.points[request.point_count++] =
			(BurstPoint){ g_ascii_strtoull(at, &at, 16), limits[i] };
	return request;
}

/* To a thread that hits the marks without end. They slow it, so the run must be short. */
static void move_to_background(Puppet *job, BurstRequest *request)
{
	g_autofree char *tid = puppet_ask(job, "background");

	request->tid = g_ascii_strtoull(tid, NULL, 10);
	request->run_us = 20000;
}

static void send_request(Worker *worker, const BurstRequest *request)
{
	channel_send(worker->daemon, MESSAGE_BURST, request, sizeof(*request));
}

static const BurstReport *await_report(Worker *worker)
{
	const Message *message = await(worker, MESSAGE_HITS);

	g_bytes_unref(worker->report);
	worker->report = g_bytes_new(message->data, message->size_bytes);
	return g_bytes_get_data(worker->report, NULL);
}

static BurstOutcome try_request(Worker *worker, BurstRequest request)
{
	send_request(worker, &request);
	return await_report(worker)->outcome;
}

static guint count_events(int daemon)
{
	g_autofree char *count = shell_output("ls -l /proc/%d/fd | grep -c perf_event", daemon);

	return g_ascii_strtoull(count, NULL, 10);
}

static bool is_asleep(int pid)
{
	g_autofree char *command = g_strdup_printf("grep -q poll /proc/%d/wchan", pid);

	return shell_succeeds(command);
}

/* Returns once the breakpoints are armed. The job earns their cost meanwhile. */
static void arm(Worker *worker, Puppet *job, const BurstRequest *request)
{
	int daemon = perfd_process("perfd-daemon");
	guint before = count_events(daemon);

	send_request(worker, request);
	while (count_events(daemon) < before + 1 + request->point_count || !is_asleep(daemon))
		puppet_order(job, "spin 10");
}

static guint count_hits(const BurstReport *report, guint point)
{
	guint count = 0;

	for (guint i = 0; i < report->hit_count; i++)
		count += burst_report_hit(report, i)->point == point;
	return count;
}

Test(breakpoints, hits_come_in_order_with_their_registers)
{
	g_auto(Puppet) job = puppet_start("./marks");
	g_auto(Worker) worker = worker_start(&job, (SamplingWish){ .budget = LAVISH_BUDGET });
	BurstRequest request = request_marks(&job, (guint[]){ 5, 100, 0, 0 });

	request.stack_bytes = 8;
	arm(&worker, &job, &request);
	puppet_order(&job, "pattern 1000");

	const BurstReport *report = await_report(&worker);
	cr_assert_eq(report->outcome, BURST_DONE);
	cr_expect_eq(report->serial, request.serial);
	cr_assert_eq(count_hits(report, 0), 5);
	for (guint i = 0; i < 4 * 3 + 1; i++) {
		const BurstHit *hit = burst_report_hit(report, i);
		gint64 to_caller =
			(gint64)(*(const guint64 *)(hit + 1) - request.points[0].process_addr);

		cr_expect_eq(hit->point, i % 3 != 0);
		cr_expect_eq(hit->registers[REGISTER_RDI], i / 3);
		cr_expect_lt(ABS(to_caller), 1 << 16);
	}
}

Test(breakpoints, a_burst_that_meets_nothing_is_begun_again_but_not_for_ever)
{
	g_auto(Puppet) job = puppet_start("./marks");
	g_auto(Worker) worker = worker_start(&job, (SamplingWish){ .budget = LAVISH_BUDGET });
	BurstRequest request = request_marks(&job, (guint[]){ 5, 2, 0, 0 });

	request.run_us = 4000;
	request.doorstep = 1;
	puppet_order(&job, "spin 100");
	send_request(&worker, &request);
	puppet_order(&job, "spin 900");

	const BurstReport *report = await_report(&worker);
	cr_assert_eq(report->outcome, BURST_DONE);
	cr_expect_gt(report->ended_ns - report->begun_ns, 3 * request.run_us * 1000);
	cr_expect_lt(report->running_ns, 50 * request.run_us * 1000);
}

static void inner_mark(void)
{
}

static void doorstep_mark(void)
{
	__asm__ volatile("nop");
}

static guint pass_marks(Breakpoints *breakpoints, guint times)
{
	void (*volatile mark)(void) = inner_mark;
	g_autoptr(GByteArray) hits = g_byte_array_new();

	for (guint i = 0; i < times; i++)
		mark();
	breakpoints_disarm(breakpoints);
	breakpoints_drain(breakpoints, hits);
	return hits->len / sizeof(BurstHit);
}

Test(breakpoints, those_that_are_armed_again_have_their_whole_limit_and_no_more)
{
	void (*volatile doorstep)(void) = doorstep_mark;
	BurstRequest request = { .run_us = G_USEC_PER_SEC,
				 .point_count = 2,
				 .doorstep = 1,
				 .points = { { (guintptr)inner_mark, 10 },
					     { (guintptr)doorstep_mark, 2 } } };
	g_autoptr(Breakpoints) breakpoints = breakpoints_create(&request);

	cr_assert(breakpoints_arm(breakpoints));
	doorstep();
	cr_expect_eq(pass_marks(breakpoints, 4), 1 + 4);
	cr_expect(breakpoints_began_outside(breakpoints));
	cr_assert(breakpoints_arm_again(breakpoints));
	cr_expect_eq(pass_marks(breakpoints, 100), 10);
	cr_expect_not(breakpoints_began_outside(breakpoints));
	cr_expect_not(breakpoints_arm_again(breakpoints));
}

/* Unbounded, the three million hits would take ten seconds or more. */
Test(breakpoints, the_kernel_ends_each_breakpoint_while_the_daemon_is_stopped)
{
	g_auto(Puppet) job = puppet_start("./marks");
	g_auto(Worker) worker = worker_start(&job, (SamplingWish){ .budget = LAVISH_BUDGET });
	BurstRequest request = request_marks(&job, (guint[]){ 1, 50, 60, 70 });
	int daemon = perfd_process("perfd-daemon");

	arm(&worker, &job, &request);
	kill(daemon, SIGSTOP);
	g_autofree char *cpu_ms = puppet_ask(&job, "others 1000000");
	kill(daemon, SIGCONT);

	const BurstReport *report = await_report(&worker);
	cr_expect_lt(g_ascii_strtoull(cpu_ms, NULL, 10), 200);
	for (guint i = 1; i < BURST_MAX_POINTS; i++)
		cr_expect_eq(count_hits(report, i), request.points[i].hit_limit);
}

Test(breakpoints, the_kernel_ends_breakpoints_that_are_not_hit)
{
	g_auto(Puppet) job = puppet_start("./marks");
	g_auto(Worker) worker = worker_start(&job, (SamplingWish){ .budget = LAVISH_BUDGET });
	BurstRequest request = request_marks(&job, (guint[]){ 1, 50, 0, 0 });
	int daemon = perfd_process("perfd-daemon");

	request.run_us = 100000;
	arm(&worker, &job, &request);
	kill(daemon, SIGSTOP);
	puppet_order(&job, "spin 120");
	puppet_order(&job, "pattern 10");
	kill(daemon, SIGCONT);
	cr_expect_eq(await_report(&worker)->hit_count, 0);
}

Test(breakpoints, requests_that_wait_for_their_loops_do_not_hold_up_another)
{
	g_auto(Puppet) job = puppet_start("./marks");
	g_auto(Worker) worker = worker_start(&job, (SamplingWish){ .budget = LAVISH_BUDGET });
	BurstRequest request = request_marks(&job, (guint[]){ 5, 0, 0, 0 });

	move_to_background(&job, &request);
	request.run_us = 4000;

	BurstRequest elsewhere = request;
	elsewhere.serial++;
	elsewhere.near_size_bytes = 1;
	for (guint i = 1; i < BURST_MAX_WAITING; i++)
		send_request(&worker, &elsewhere);
	send_request(&worker, &request);

	const BurstReport *report = await_report(&worker);
	cr_expect_eq(report->outcome, BURST_DONE);
	cr_expect_eq(report->serial, request.serial);
	send_request(&worker, &elsewhere);
	cr_expect_eq(try_request(&worker, request), BURST_REFUSED);
}

Test(breakpoints, a_long_burst_beside_hot_code_is_refused)
{
	g_auto(Puppet) job = puppet_start("./marks");
	g_auto(Worker) worker = worker_start(&job, (SamplingWish){ .budget = 0.02 });
	BurstRequest request = request_marks(&job, (guint[]){ 1, 1, 1, 1 });

	move_to_background(&job, &request);
	request.run_us = 1000000;

	cr_expect_eq(try_request(&worker, request), BURST_TOO_DEAR);
}

Test(breakpoints, requests_beyond_the_session_or_the_limits_are_refused)
{
	g_auto(Puppet) job = puppet_start("./marks");
	g_auto(Puppet) stranger = puppet_start("./marks");
	g_auto(Worker) worker = worker_start(&job, (SamplingWish){ .budget = LAVISH_BUDGET });
	BurstRequest sound = request_marks(&job, (guint[]){ 5, 5, 0, 0 });
	BurstRequest bad[10];

	for (guint i = 0; i < G_N_ELEMENTS(bad); i++)
		bad[i] = sound;
	bad[0].pid = bad[0].tid = stranger.pid;
	bad[1].points[1].process_addr = 0xffffffff81000000;
	bad[2].points[1].hit_limit = 0;
	bad[3].points[1].hit_limit = BURST_MAX_HITS;
	bad[4].points[1].process_addr = sound.points[0].process_addr;
	bad[5].point_count = BURST_MAX_POINTS + 1;
	bad[6].hold_ms = BURST_MAX_HOLD_MS + 1;
	bad[7].stack_bytes = BURST_MAX_STACK_BYTES + 8;
	bad[8].run_us = 0;
	bad[9].point_count = 0;
	for (guint i = 0; i < G_N_ELEMENTS(bad); i++)
		cr_expect_eq(try_request(&worker, bad[i]), BURST_REFUSED, "case %u", i);

	sound.tid = stranger.pid;
	cr_expect_eq(try_request(&worker, sound), BURST_THREAD_ENDED);
}

Test(breakpoints, memory_is_lent_only_of_the_sessions_own_processes_and_only_to_read)
{
	g_auto(Puppet) job = puppet_start("./marks");
	g_auto(Puppet) stranger = puppet_start("./marks");
	g_auto(Worker) worker = worker_start(&job, (SamplingWish){ .budget = LAVISH_BUDGET });
	off_t mark = (off_t)request_marks(&job, (guint[]){ 1, 0, 0, 0 }).points[0].process_addr;
	guint32 pids[] = { stranger.pid, job.pid };
	char byte = 0;

	for (guint i = 0; i < G_N_ELEMENTS(pids); i++)
		channel_send(worker.daemon, MESSAGE_MEMORY, &pids[i], sizeof(pids[i]));

	const Message *answer = await(&worker, MESSAGE_MEMORY);
	cr_expect_eq(*(const guint32 *)answer->data, pids[1]);
	cr_expect_eq(pread(answer->fds[0], &byte, 1, mark), 1);
	cr_expect_eq(pwrite(answer->fds[0], &byte, 1, mark), -1);
}

Test(breakpoints, a_session_without_them_gets_none)
{
	g_auto(Puppet) job = puppet_start("./marks");
	g_auto(Worker) worker =
		worker_start(&job, (SamplingWish){ LAVISH_BUDGET, .without_breakpoints = true });

	cr_expect_eq(try_request(&worker, request_marks(&job, (guint[]){ 5, 0, 0, 0 })),
		     BURST_UNAVAILABLE);
}

Test(breakpoints, a_burst_that_the_budget_can_never_pay_for_is_refused)
{
	g_auto(Puppet) job = puppet_start("./marks");
	g_auto(Worker) worker = worker_start(&job, (SamplingWish){ .budget = 0.0001 });

	cr_expect_eq(
		try_request(&worker, request_marks(&job, (guint[]){ BURST_MAX_HITS, 0, 0, 0 })),
		BURST_TOO_DEAR);
}

static double process_cpu_ns(int pid)
{
	struct timespec used;
	clockid_t clock = 0;

	cr_assert(clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0);
	return (double)timespec_ns(used);
}

Test(breakpoints, greedy_sessions_on_one_job_share_one_budget)
{
	SamplingWish wish = { .budget = 0.03, .frequency_hz = 300 };
	g_auto(Puppet) job = puppet_start("./marks");
	g_auto(Worker) first = worker_start(&job, wish);
	g_auto(Worker) second = worker_start(&job, wish);
	Worker *workers[] = { &first, &second };
	BurstRequest request = request_marks(&job, (guint[]){ 600, 0, 0, 0 });
	double hits_ns = 0;

	move_to_background(&job, &request);
	request.run_us = 4000;
	send_request(&first, &request);
	send_request(&second, &request);
	for (guint i = 0; i < 6; i++) {
		const BurstReport *report = await_report(workers[i % 2]);

		cr_assert_gt(report->hit_count, 0);
		cr_expect_lt(report->session_cost, wish.budget);
		hits_ns += report->hit_count * report->hit_cost_ns;
		send_request(workers[i % 2], &request);
	}
	cr_expect_lt(hits_ns, wish.budget * process_cpu_ns(job.pid));
}

Test(breakpoints, no_sample_falls_in_the_handling_of_a_hit)
{
	g_auto(Puppet) job = puppet_start("./marks");
	g_auto(Worker) worker =
		worker_start(&job, (SamplingWish){ LAVISH_BUDGET, .frequency_hz = 5000 });
	BurstRequest request = request_marks(&job, (guint[]){ BURST_MAX_HITS, 0, 0, 0 });
	guint inside = 0;

	move_to_background(&job, &request);
	cr_assert_eq(try_request(&worker, request), BURST_DONE);
	channel_send(worker.daemon, MESSAGE_FINISH, NULL, 0);
	await(&worker, MESSAGE_END);

	const BurstReport *report = g_bytes_get_data(worker.report, NULL);
	cr_assert_gt(report->hit_count, 100);
	cr_assert_gt(worker.sample_times_ns->len, 20);
	for (guint i = 0; i < worker.sample_times_ns->len; i++)
		for (guint j = 0; j < report->hit_count; j++)
			inside += (double)(g_array_index(worker.sample_times_ns, guint64, i) -
					   burst_report_hit(report, j)->time_ns) <
				  report->hit_cost_ns;
	cr_expect_eq(inside, 0);
}

Test(breakpoints, a_burst_is_skipped_while_the_debug_registers_are_taken)
{
	g_auto(Puppet) job = puppet_start("./marks");
	g_auto(Worker) worker = worker_start(&job, (SamplingWish){ .budget = LAVISH_BUDGET });
	BurstRequest request = request_marks(&job, (guint[]){ 1, 1, 1, 1 });

	move_to_background(&job, &request);

	Breakpoints *taken = breakpoints_create(&request);
	cr_assert(taken);
	cr_expect_eq(try_request(&worker, request), BURST_GAVE_WAY);
	breakpoints_destroy(taken);
	cr_expect_eq(try_request(&worker, request), BURST_DONE);
}

#ifdef __x86_64__
Test(breakpoints, a_debugger_that_attaches_gets_the_debug_registers)
{
	g_auto(Puppet) job = puppet_start("./marks");
	g_auto(Worker) worker = worker_start(&job, (SamplingWish){ .budget = LAVISH_BUDGET });
	BurstRequest request = request_marks(&job, (guint[]){ 1, 1, 1, 1 });

	arm(&worker, &job, &request);
	cr_assert_eq(ptrace(PTRACE_ATTACH, job.pid, 0, 0), 0);
	waitpid(job.pid, NULL, 0);
	cr_expect_eq(await_report(&worker)->outcome, BURST_GAVE_WAY);
	cr_expect_eq(try_request(&worker, request), BURST_GAVE_WAY);
	for (guint i = 0; i < BURST_MAX_POINTS; i++)
		cr_expect_eq(ptrace(PTRACE_POKEUSER, job.pid,
				    offsetof(struct user, u_debugreg) + i * sizeof(long),
				    request.points[i].process_addr),
			     0);
	ptrace(PTRACE_DETACH, job.pid, 0, 0);
}
#endif
