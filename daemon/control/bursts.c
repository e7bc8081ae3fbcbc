#include "daemon/control/bursts.h"

#include <glib-unix.h>

#include "base/clock.h"
#include "daemon/control/burst.h"
#include "daemon/target/anonymous.h"

/* The rest is a margin, for what no trial shows. */
#define SHARE_FOR_SAMPLES_AND_BURSTS 0.95
/* How long a request that can be paid for waits for its thread to come near. */
#define PATIENCE_NS (2 * NS_PER_SECOND)
#define NEAR_PERIODS 4
/* A worker that reads no refusals gets no more. */
#define MAX_BACKLOG_BYTES (16 << 20)

typedef struct {
	Burst *burst;
	guint64 payable_ns; /* Since when; 0 until then. */
	bool has_lookout;
} Waiter;

struct BurstAccount {
	Bursts *bursts;
	const Session *session;
	const SessionOptions *options;

	double credit_ns;
	double spent_ns;
	double earning_ns;
	double ran_ns; /* Its job's CPU time since the last advance. */
	guint sampled_pid;

	Waiter waiters[BURST_MAX_WAITING]; /* The oldest first. */
	guint waiter_count;

	Burst *running;
	guint timer;
	guint watch;
};

struct Bursts {
	GPtrArray *accounts;
	GPtrArray *begun; /* Owns each Burst that runs, or whose samples may be on their way. */
	guint64 advanced_ns;
	Fd readiness;	     /* Held while any burst waits or runs. */
	double hit_cost_ns;  /* Negative until it is measured. */
	double samples_cost; /* Every job pays for the highest rate that any session samples at. */
};

Bursts *bursts_create(void)
{
	Bursts *bursts = g_new0(Bursts, 1);

	bursts->accounts = g_ptr_array_new_with_free_func(g_free);
	bursts->begun = g_ptr_array_new_with_free_func((GDestroyNotify)burst_destroy);
	bursts->hit_cost_ns = -1;
	bursts->readiness = -1;
	return bursts;
}

void bursts_destroy(Bursts *bursts)
{
	g_ptr_array_unref(bursts->accounts);
	g_ptr_array_unref(bursts->begun);
	fd_clear(&bursts->readiness);
	g_free(bursts);
}

static BurstAccount *account_at(const Bursts *bursts, guint index)
{
	return bursts->accounts->pdata[index];
}

static void find_samples_cost(Bursts *bursts)
{
	bursts->samples_cost = 0;
	for (guint i = 0; i < bursts->accounts->len; i++)
		bursts->samples_cost = MAX(bursts->samples_cost,
					   account_at(bursts, i)->options->plan.sampling.cost);
}

BurstAccount *bursts_join(Bursts *bursts, const Session *session)
{
	BurstAccount *account = g_new0(BurstAccount, 1);

	account->bursts = bursts;
	account->session = session;
	account->options = session_options(session);
	g_ptr_array_add(bursts->accounts, account);
	find_samples_cost(bursts);
	return account;
}

static void stop_running(BurstAccount *account)
{
	g_clear_handle_id(&account->timer, g_source_remove);
	g_clear_handle_id(&account->watch, g_source_remove);
	g_clear_pointer(&account->running, burst_end);
}

static void keep_ready(Bursts *bursts)
{
	bool is_busy = false;

	for (guint i = 0; i < bursts->accounts->len; i++)
		is_busy |=
			account_at(bursts, i)->running || account_at(bursts, i)->waiter_count > 0;
	if (!is_busy)
		fd_clear(&bursts->readiness);
	else if (bursts->readiness < 0)
		bursts->readiness = breakpoints_keep_ready();
}

void bursts_leave(BurstAccount *account)
{
	Bursts *bursts = account->bursts;

	stop_running(account);
	for (guint i = 0; i < account->waiter_count; i++)
		burst_destroy(account->waiters[i].burst);
	g_ptr_array_remove(bursts->accounts, account);
	keep_ready(bursts);
	find_samples_cost(bursts);
}

static double allowance_of(const BurstAccount *account)
{
	return MAX(account->options->burst_budget * SHARE_FOR_SAMPLES_AND_BURSTS -
			   account->bursts->samples_cost,
		   0);
}

static BurstReport report_of(const BurstAccount *account, BurstOutcome outcome)
{
	double spent = account->spent_ns / MAX(account->earning_ns, 1);

	return (BurstReport){ .outcome = outcome,
			      .hit_cost_ns = account->bursts->hit_cost_ns,

			      .credit_ns = account->credit_ns,
			      .session_cost = account->options->plan.sampling.cost + spent,
			      .allowance = allowance_of(account) };
}

static void charge(BurstAccount *account, double cost_ns)
{
	account->credit_ns -= cost_ns;
	account->spent_ns += cost_ns;
}

static void send_report(BurstAccount *account, const Burst *burst, BurstOutcome outcome)
{
	charge(account, burst_cost_ns(burst));

	g_autoptr(GByteArray) report = burst_pack_report(burst, report_of(account, outcome));
	channel_send(account->options->worker, MESSAGE_HITS, report->data, report->len);
}

static void finish(BurstAccount *account, BurstOutcome outcome)
{
	const Burst *burst = account->running;

	stop_running(account);
	send_report(account, burst, outcome);
}

static Burst *take_waiter(BurstAccount *account, guint index)
{
	Burst *burst = account->waiters[index].burst;

	account->waiter_count--;
	memmove(&account->waiters[index], &account->waiters[index + 1],
		(account->waiter_count - index) * sizeof(Waiter));
	return burst;
}

static void dismiss(BurstAccount *account, guint index, BurstOutcome outcome)
{
	g_autoptr(Burst) burst = take_waiter(account, index);

	send_report(account, burst, outcome);
}

void bursts_settle(BurstAccount *account)
{
	if (account->running)
		finish(account, BURST_MISSED);

	BurstReport last = report_of(account, BURST_UNAVAILABLE);
	channel_send(account->options->worker, MESSAGE_HITS, &last, sizeof(last));
}

/* BURST_DONE if it is to wait for its turn. */
static BurstOutcome admit(BurstAccount *account, const Message *message)
{
	Bursts *bursts = account->bursts;
	const BurstRequest *request = message->data;
	BurstOutcome outcome = BURST_DONE;

	if (account->options->burst_budget == 0)
		return BURST_UNAVAILABLE;
	if (bursts->hit_cost_ns < 0)
		bursts->hit_cost_ns = breakpoints_measure_hit_ns();
	if (bursts->hit_cost_ns == 0)
		return BURST_UNAVAILABLE;
	if (account->waiter_count == BURST_MAX_WAITING || message->size_bytes != sizeof(*request) ||
	    !burst_request_is_sound(request) ||
	    !session_has_process(account->session, request->pid))
		return BURST_REFUSED;

	charge(account, request->worker_us * 1e3);

	Burst *burst = burst_create(request, bursts->hit_cost_ns, &outcome);
	if (burst)
		account->waiters[account->waiter_count++] = (Waiter){ .burst = burst };
	return outcome;
}

void bursts_take_request(BurstAccount *account, const Message *message)
{
	Channel *worker = account->options->worker;
	BurstReport report = report_of(account, admit(account, message));

	if (message->size_bytes == sizeof(BurstRequest))
		report.serial = ((const BurstRequest *)message->data)->serial;
	if (report.outcome != BURST_DONE && channel_backlog_bytes(worker) < MAX_BACKLOG_BYTES)
		channel_send(worker, MESSAGE_HITS, &report, sizeof(report));
}

void bursts_lend_memory(BurstAccount *account, const Message *message)
{
	const SessionOptions *options = account->options;
	const guint32 *pid = message->data;

	if (options->burst_budget == 0 || message->size_bytes != sizeof(*pid) ||
	    !session_has_process(account->session, *pid) ||
	    channel_backlog_fds(options->worker) > 0)
		return;

	g_auto(Fd) memory = anonymous_open_memory(*pid, &options->owner);
	if (memory >= 0)
		channel_send_fds(options->worker, MESSAGE_MEMORY, pid, sizeof(*pid), &memory, 1);
}

bool bursts_pass_sample(BurstAccount *account, const SampleRecord *sample)
{
	const GPtrArray *begun = account->bursts->begun;
	double ns_per_weight[SOURCE_COUNT] = {
		[SOURCE_CPU_CLOCK] = 1,
		[SOURCE_CYCLES] = NS_PER_SECOND / account->options->plan.sampling.clock_hz,
	};
	double sample_ns =
		sample->is_echo ? 0 : (double)sample->weight * ns_per_weight[sample->source];

	for (guint i = 0; i < begun->len; i++) {
		Disturbance disturbance = burst_judge_sample(begun->pdata[i], sample);

		if (disturbance == IN_SLOWED_CODE)
			charge(account, sample_ns);
		if (disturbance != UNDISTURBED)
			return false;
	}
	if (sample->is_echo)
		return true;
	account->ran_ns += sample_ns;
	account->sampled_pid = sample->header.pid;
	for (guint i = 0; i < account->waiter_count; i++)
		burst_note_sample(account->waiters[i].burst, sample);
	return true;
}

void bursts_note_exec(BurstAccount *account, guint pid)
{
	for (guint i = account->waiter_count; i-- > 0;)
		if (burst_request(account->waiters[i].burst)->pid == pid)
			dismiss(account, i, BURST_MISSED);
}

static gboolean on_hold_over(void *context)
{
	BurstAccount *account = context;

	account->timer = 0;
	finish(account, BURST_DONE);
	return G_SOURCE_REMOVE;
}

static bool goes_on(const BurstAccount *account)
{
	Burst *burst = account->running;
	bool is_over = burst_is_over(burst);

	if (!burst_deserves_another_try(burst))
		return !is_over;
	return burst_cost_ns(burst) + burst_worst_cost_ns(burst) <= account->credit_ns &&
	       burst_try_again(burst);
}

static gboolean on_wakeup(G_GNUC_UNUSED int fd, GIOCondition condition, void *context)
{
	BurstAccount *account = context;

	if (condition == G_IO_IN && goes_on(account))
		return G_SOURCE_CONTINUE;
	account->watch = 0;
	finish(account, BURST_DONE);
	return G_SOURCE_REMOVE;
}

static void begin(BurstAccount *account, guint index)
{
	Burst *burst = account->waiters[index].burst;
	BurstOutcome outcome = burst_check_thread(burst);

	/* That look has shown how often the thread switches. */
	if (outcome == BURST_DONE && burst_worst_cost_ns(burst) > account->credit_ns)
		return;
	if (outcome == BURST_DONE)
		outcome = burst_begin(burst, &account->options->owner);
	if (outcome != BURST_DONE) {
		dismiss(account, index, outcome);
		return;
	}
	account->running = take_waiter(account, index);
	g_ptr_array_add(account->bursts->begun, burst);
	account->timer = g_timeout_add(burst_request(burst)->hold_ms, on_hold_over, account);
	account->watch =
		g_unix_fd_add(burst_wakeup_fd(burst), G_IO_IN | G_IO_HUP, on_wakeup, account);
}

/* `needed_ns` is the credit that it has to wait for. */
static void consider_waiter(BurstAccount *account, guint index, double needed_ns, guint64 now_ns)
{
	Waiter *waiter = &account->waiters[index];
	double period_ns = NS_PER_SECOND / account->options->plan.sampling.rate_hz;

	if (!session_has_process(account->session, burst_request(waiter->burst)->pid) ||
	    burst_lost_its_thread(waiter->burst, now_ns)) {
		dismiss(account, index, BURST_THREAD_ENDED);
	} else if (needed_ns > allowance_of(account) * BURST_SAVINGS_NS) {
		dismiss(account, index, BURST_TOO_DEAR);
	} else if (needed_ns > account->credit_ns) {
		waiter->payable_ns = 0;
	} else {
		waiter->payable_ns = waiter->payable_ns ?: now_ns;
		if (burst_is_due(waiter->burst, now_ns - (guint64)(NEAR_PERIODS * period_ns)))
			begin(account, index);
		else if (now_ns - waiter->payable_ns > PATIENCE_NS)
			dismiss(account, index, BURST_MISSED);
	}
}

/* A request goes ahead of an older one only if that too could be paid for, and its thread is
 * elsewhere. Cheap requests would otherwise keep a dear one waiting for ever. */
static void consider_waiters(BurstAccount *account, guint64 now_ns)
{
	double reserved_ns = 0;

	for (guint i = 0; i < account->waiter_count && !account->running;) {
		double needed_ns = MAX(burst_worst_cost_ns(account->waiters[i].burst), reserved_ns);
		guint count = account->waiter_count;

		consider_waiter(account, i, needed_ns, now_ns);
		if (account->waiter_count == count) {
			reserved_ns = needed_ns;
			i++;
		}
	}
}

static void supervise(BurstAccount *account)
{
	if (burst_check_thread(account->running) == BURST_GAVE_WAY)
		finish(account, BURST_GAVE_WAY);
	else if (burst_cost_ns(account->running) > account->credit_ns)
		finish(account, BURST_DONE);
}

static guint count_sharers(const Bursts *bursts, guint pid)
{
	guint count = 0;

	for (guint i = 0; i < bursts->accounts->len; i++)
		count += account_at(bursts, i)->options->burst_budget > 0 &&
			 session_has_process(account_at(bursts, i)->session, pid);
	return MAX(count, 1);
}

/* Threads that wait for one another are all held up by a burst on any one, so many threads earn no
 * more than one does. */
static void earn(BurstAccount *account, guint64 elapsed_ns)
{
	double allowance = allowance_of(account);
	double earning_ns = MIN(account->ran_ns, (double)elapsed_ns);

	if (account->ran_ns == 0)
		return;
	account->earning_ns += earning_ns;
	account->credit_ns +=
		allowance * earning_ns / count_sharers(account->bursts, account->sampled_pid);
	account->credit_ns = MIN(account->credit_ns, allowance * BURST_SAVINGS_NS);
	account->ran_ns = 0;
}

static bool is_payable(const BurstAccount *account, guint index)
{
	for (guint i = 0; i <= index; i++)
		if (burst_worst_cost_ns(account->waiters[i].burst) > account->credit_ns)
			return false;
	return true;
}

/* A look ten times a second would seldom find a thread in a loop that has little of its time. */
static void post_lookouts(const Bursts *bursts, Program *program)
{
	Lookout lookouts[MAX_LOOKOUTS];
	guint count = 0;

	for (guint i = 0; i < bursts->accounts->len; i++) {
		BurstAccount *account = account_at(bursts, i);

		for (guint j = 0; j < account->waiter_count; j++) {
			Waiter *waiter = &account->waiters[j];
			Lookout lookout = burst_draw_lookout(waiter->burst);

			waiter->has_lookout = lookout.size_bytes > 0 && !account->running &&
					      count < MAX_LOOKOUTS && is_payable(account, j);
			if (waiter->has_lookout)
				lookouts[count++] = lookout;
		}
	}
	program_post_lookouts(program, lookouts, count);
}

void bursts_advance(Bursts *bursts, Program *program)
{
	guint64 now_ns = clock_now_ns();

	for (guint i = bursts->begun->len; i-- > 0;) {
		guint64 ended_ns = burst_ended_ns(bursts->begun->pdata[i]);

		if (ended_ns != 0 && ended_ns < bursts->advanced_ns)
			g_ptr_array_remove_index_fast(bursts->begun, i);
	}
	for (guint i = 0; i < bursts->accounts->len; i++) {
		BurstAccount *account = account_at(bursts, i);

		earn(account, now_ns - bursts->advanced_ns);
		if (account->running)
			supervise(account);
		else
			consider_waiters(account, now_ns);
	}
	keep_ready(bursts);
	if (program)
		post_lookouts(bursts, program);
	bursts->advanced_ns = now_ns;
}

bool bursts_want_haste(const Bursts *bursts)
{
	for (guint i = 0; i < bursts->accounts->len; i++) {
		const BurstAccount *account = account_at(bursts, i);

		for (guint j = 0; j < account->waiter_count && is_payable(account, j); j++)
			if (!account->waiters[j].has_lookout)
				return true;
	}
	return bursts->begun->len > 0;
}
