#include "daemon/worker/bursts/planner.h"

#include <math.h>

#include "base/clock.h"
#include "daemon/worker/bursts/outing.h"

/* Enough to hold a sample of each loop that is hot just now. */
#define GLIMPSES 256
#define FRESH_NS NS_PER_SECOND
#define PAUSE_NS (NS_PER_SECOND / 2)
/* While some requests wait, others are considered only so often. */
#define ASK_AGAIN_NS (NS_PER_SECOND / 4)
#define ASK_FOR_MEMORY_AGAIN_NS (2 * NS_PER_SECOND)
/* Of what bursts may cost, walks may take more, the more of the uncounted time is in lists. */
#define LEAST_FOR_LISTS 0.3
#define MOST_FOR_LISTS 0.7
/* Until the first report tells. */
#define ASSUMED_MEANS                                                                              \
	{                                                                                          \
		.hit_cost_ns = 8000, .allowance = 0.002                                            \
	}

/* Where a thread was lately sampled. */
typedef struct {
	guint pid;
	guint tid;
	guint64 time_ns;
	GArray *space;
	guint frame_count;
	ProcessAddr frames[NEST_MAX_FRAMES];
	bool has_ended;
} Glimpse;

struct Planner {
	Counting *counting;
	Resolver *resolver;
	Channel *daemon;
	SessionRow *session;
	Gauges *gauges;
	Agenda *agenda;
	Means means;

	Glimpse glimpses[GLIMPSES];
	guint next_glimpse;
	double share_for_lists;
	guint64 earned_ns; /* Lists have their credit for the time up to this. */
	double ran_ns;	   /* The job's time that has earned it. */

	Outing outings[BURST_MAX_WAITING]; /* Those that are out. */
	guint outing_count;
	guint64 asked_ns;
	guint64 paused_until_ns;
	guint64 asked_for_memory_ns;
	Window *window;
	Gauge *window_gauge;
};

Planner *planner_create(Counting *counting, Resolver *resolver, Channel *daemon,
			SessionRow *session)
{
	Planner *planner = g_new0(Planner, 1);

	planner->counting = counting;
	planner->resolver = resolver;
	planner->daemon = daemon;
	planner->session = session;
	planner->gauges = gauges_create(counting_ledger(counting));
	planner->agenda = agenda_create(counting, planner->gauges);
	planner->means = (Means)ASSUMED_MEANS;
	planner->share_for_lists = MOST_FOR_LISTS;
	return planner;
}

void planner_destroy(Planner *planner)
{
	for (guint i = 0; i < GLIMPSES; i++)
		g_clear_pointer(&planner->glimpses[i].space, g_array_unref);
	g_clear_pointer(&planner->window, window_destroy);
	agenda_destroy(planner->agenda);
	gauges_destroy(planner->gauges);
	g_free(planner);
}

static double find_weight_per_ns(const SessionRow *session)
{
	return session->event == EVENT_CYCLES ? session->clock_hz / NS_PER_SECOND : 1;
}

/* As for bursts, many threads earn no more than one. Credit that came with each batch would all go
 * on its first samples, which are those that perfd's own processes disturb. */
static void earn_for_lists(Planner *planner, const SampleRecord *sample)
{
	double ran_ns = (double)sample->weight / find_weight_per_ns(planner->session);
	guint64 time_ns = sample->header.time_ns;

	planner->earned_ns = MAX(planner->earned_ns, time_ns - (guint64)(2 * ran_ns));
	if (planner->earned_ns > time_ns)
		return;
	planner->earned_ns += (guint64)ran_ns;
	planner->ran_ns += ran_ns;
	lists_earn(counting_lists(planner->counting),
		   planner->share_for_lists * planner->means.allowance * ran_ns);
}

void planner_take_sample(Planner *planner, const SampleRecord *sample, GArray *space,
			 const Stack *stack)
{
	Glimpse *glimpse = &planner->glimpses[planner->next_glimpse];

	if (sample->source == SOURCE_INSTRUCTIONS)
		return;
	earn_for_lists(planner, sample);
	if (planner->window)
		window_take_sample(planner->window, sample, stack);
	if (sample->in_kernel)
		return;
	g_clear_pointer(&glimpse->space, g_array_unref);
	*glimpse = (Glimpse){ sample->header.pid,
			      sample->tid,
			      sample->header.time_ns,
			      g_array_ref(space),
			      MIN(stack->count + 1, NEST_MAX_FRAMES),
			      .frames = { { sample->process_addr } } };
	memcpy(&glimpse->frames[1], stack->callers,
	       (glimpse->frame_count - 1) * sizeof(ProcessAddr));
	planner->next_glimpse = (planner->next_glimpse + 1) % GLIMPSES;
}

static Place find_place(const Planner *planner, const Glimpse *glimpse, guint frame)
{
	return resolver_find_place(
		planner->resolver,
		resolver_find_user_site(planner->resolver, glimpse->space, glimpse->frames[frame]));
}

static void describe_nest(const Planner *planner, const Glimpse *glimpse, Nest *nest)
{
	const Census *census = counting_census(planner->counting);

	*nest = (Nest){ .pid = glimpse->pid, .tid = glimpse->tid };
	for (guint frame = 0; frame < glimpse->frame_count; frame++) {
		Place place = find_place(planner, glimpse, frame);

		if (!census_function(census, place.id.function) ||
		    !nest_add_frame(nest, place, glimpse->frames[frame]))
			break;
	}
}

/* The latest sample in a loop is that of a thread, and a caller, drawn by their time there. */
static Nest *find_nests(const Planner *planner, const GArray *loops)
{
	Nest *nests = g_new0(Nest, loops->len);
	guint64 now_ns = clock_now_ns();
	guint missing = loops->len;

	for (guint age = 1; age <= GLIMPSES && missing > 0; age++) {
		const Glimpse *glimpse =
			&planner->glimpses[(planner->next_glimpse + GLIMPSES - age) % GLIMPSES];

		if (!glimpse->space || glimpse->time_ns + FRESH_NS < now_ns)
			break;
		if (glimpse->has_ended)
			continue;

		Place place = find_place(planner, glimpse, 0);
		for (guint i = 0; place.code && i < loops->len; i++) {
			const HotLoop *loop = &g_array_index(loops, HotLoop, i);

			if (nests[i].tid == 0 && loop->code == place.code &&
			    function_block(place.code, place.id.block)->loop == (gint)loop->loop) {
				describe_nest(planner, glimpse, &nests[i]);
				missing--;
			}
		}
	}
	return nests;
}

static void mark_gauges(const Errand *errand, bool is_out)
{
	for (guint i = 0; i < errand->count; i++)
		errand->gauges[i]->is_out = is_out;
}

/* False if there is no more to ask for. */
static bool ask_for_one(Planner *planner, const Nest *nests)
{
	Outing *outing = &planner->outings[planner->outing_count];
	BurstRequest *request = &outing->plan.request;
	const Means *means = &planner->means;
	Leeway leeway = { means->hit_cost_ns, !planner->window,
			  means->credit_ns > means->allowance * BURST_SAVINGS_NS / 2 };
	Errand errand;

	if (!agenda_choose(planner->agenda, nests, leeway, &errand))
		return false;
	if (errand.kind == ERRAND_WINDOW) {
		planner->window = window_create(&errand.blocks[0], errand.nest.tid);
		planner->window_gauge = errand.gauges[0];
	}
	outing_init(outing, &errand, counting_census(planner->counting), &planner->means);
	if (errand.gauges[0]->is_too_dear)
		return true;
	request->serial = g_random_int() | 1;
	request->worker_us =
		(guint)(lists_take_cost_ns(counting_lists(planner->counting),
					   planner->means.allowance * BURST_SAVINGS_NS) /
			1000);
	mark_gauges(&errand, true);
	channel_send(planner->daemon, MESSAGE_BURST, request, sizeof(*request));
	return ++planner->outing_count < BURST_MAX_WAITING;
}

static bool is_list(const Planner *planner, const Function *code, guint loop)
{
	const Odometers *odometers = counting_odometers(planner->counting, code);

	return odometers && odometers_kind(odometers, loop) == ODOMETER_CHAIN;
}

static bool walks_a_list(const Planner *planner, const Nest *nest)
{
	for (const Rung *rung = nest->rungs; rung < &nest->rungs[nest->count]; rung++)
		if (rung_heads_loop(rung) && is_list(planner, rung->code, (guint)rung_loop(rung)))
			return true;
	return false;
}

static void ask_for_memory(Planner *planner, const Nest *nest)
{
	if (clock_now_ns() < planner->asked_for_memory_ns + ASK_FOR_MEMORY_AGAIN_NS ||
	    !lists_want_memory(counting_lists(planner->counting), nest->pid) ||
	    !walks_a_list(planner, nest))
		return;
	planner->asked_for_memory_ns = clock_now_ns();
	channel_send(planner->daemon, MESSAGE_MEMORY, &nest->pid, sizeof(nest->pid));
}

void planner_take_memory(Planner *planner, Message *message)
{
	lists_take_memory(counting_lists(planner->counting), *(const guint32 *)message->data,
			  g_steal_fd(&message->fds[0]));
}

static double find_share_for_lists(const Planner *planner, const GArray *loops)
{
	double in_lists = 0;
	double all = 0;

	for (guint i = 0; i < loops->len; i++) {
		const HotLoop *loop = &g_array_index(loops, HotLoop, i);

		in_lists += is_list(planner, loop->code, loop->loop) ? loop->share : 0;
		all += loop->share;
	}
	return all > 0 ? CLAMP(sqrt(in_lists / all), LEAST_FOR_LISTS, MOST_FOR_LISTS)
		       : MOST_FOR_LISTS;
}

static void ask(Planner *planner)
{
	const GArray *loops = agenda_list_loops(planner->agenda);
	g_autofree Nest *nests = find_nests(planner, loops);

	planner->share_for_lists = find_share_for_lists(planner, loops);
	for (guint i = 0; i < loops->len; i++)
		ask_for_memory(planner, &nests[i]);
	while (ask_for_one(planner, nests))
		continue;
}

static void close_window(Planner *planner)
{
	double weight_per_ns = find_weight_per_ns(planner->session);
	Gauge *gauge = planner->window_gauge;
	WindowResult result;

	if (!window_read(planner->window, weight_per_ns, &result))
		return;
	gauges_add_window(planner->gauges, gauge, result,
			  planner->means.hit_cost_ns * weight_per_ns);
	if (gauge->timed.y > 0)
		gauge->spacing_ns = gauge->timed.x / gauge->timed.y / weight_per_ns;
	g_clear_pointer(&planner->window, window_destroy);
}

void planner_advance(Planner *planner)
{
	guint64 now_ns = clock_now_ns();

	if (planner->window)
		close_window(planner);
	if (planner->outing_count == BURST_MAX_WAITING || now_ns < planner->paused_until_ns ||
	    (planner->outing_count > 0 && now_ns < planner->asked_ns + ASK_AGAIN_NS))
		return;
	planner->asked_ns = now_ns;
	ask(planner);
}

void planner_flush(Planner *planner)
{
	gauges_publish_rates(planner->gauges, counting_mileage(planner->counting),
			     find_weight_per_ns(planner->session));
}

static void note_outcome(Planner *planner, const BurstReport *report)
{
	Means *means = &planner->means;

	if (report->outcome == BURST_UNAVAILABLE) {
		planner->paused_until_ns = G_MAXUINT64;
		return;
	}
	if (report->outcome != BURST_DONE && report->outcome != BURST_MISSED &&
	    report->outcome != BURST_THREAD_ENDED)
		planner->paused_until_ns = clock_now_ns() + PAUSE_NS;
	means->hit_cost_ns = report->hit_cost_ns;
	means->credit_ns = report->credit_ns;
	means->allowance = report->allowance;
}

/* Threads that live longer may do other work, so the gauge is told. */
static void note_lost_thread(Planner *planner, const Errand *errand)
{
	for (guint i = 0; i < GLIMPSES; i++)
		planner->glimpses[i].has_ended |= planner->glimpses[i].tid == errand->nest.tid;
	if (errand->kind == ERRAND_ROUNDS)
		gauges_add_loss(planner->gauges, errand->gauges[0]);
}

static void take_answer(Planner *planner, const Outing *outing, const BurstReport *report)
{
	const Errand *errand = &outing->errand;
	bool is_done = report->outcome == BURST_DONE;

	note_outcome(planner, report);
	gauge_note_price(errand->gauges[0], report->outcome == BURST_TOO_DEAR);
	mark_gauges(errand, false);
	for (guint i = 0; i < errand->count; i++)
		errand->gauges[i]->tried_ns = clock_now_ns();
	if (is_done)
		outing_take_report(outing, report, planner->gauges, planner->counting);
	if (report->outcome == BURST_THREAD_ENDED)
		note_lost_thread(planner, errand);
	if (errand->kind == ERRAND_WINDOW && is_done)
		window_take_report(planner->window, report);
	else if (errand->kind == ERRAND_WINDOW)
		g_clear_pointer(&planner->window, window_destroy);
}

/* A report may answer the planner of the profile before this one. */
void planner_take_report(Planner *planner, const Message *message)
{
	const BurstReport *report = message->data;

	/* The daemon hears of walks only with the next request. */
	planner->session->cost = report->session_cost +
				 (double)lists_untaken_cost_ns(counting_lists(planner->counting)) /
					 MAX(planner->ran_ns, 1);
	for (guint i = 0; i < planner->outing_count; i++) {
		if (planner->outings[i].plan.request.serial != report->serial)
			continue;
		take_answer(planner, &planner->outings[i], report);
		planner->outings[i] = planner->outings[--planner->outing_count];
		planner_flush(planner);
		planner_advance(planner);
		return;
	}
}
