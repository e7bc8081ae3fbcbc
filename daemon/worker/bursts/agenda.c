#include "daemon/worker/bursts/agenda.h"

#include "base/clock.h"
#include "base/compare.h"

#define LEAST_LOOP_SHARE 0.03
/* Beside the most urgent gauge, the least that may compete with it for the credit. */
#define LEAST_URGENCY 0.25
#define LEAST_SPARE_URGENCY 0.06

#define FIRST_REVIEW_NS (NS_PER_SECOND / 4)
#define USUAL_REVIEW_NS (NS_PER_SECOND / 2)
/* In the long run, reviews take one part in so many of a CPU. */
#define REVIEW_THRIFT 2000

struct Agenda {
	Counting *counting;
	Gauges *gauges;
	guint64 created_ns;
	guint64 review_ns;
	Estimate *unaided; /* The counts without breakpoints. */
	GArray *loops;
};

Agenda *agenda_create(Counting *counting, Gauges *gauges)
{
	Agenda agenda = { counting, gauges, clock_now_ns(), clock_now_ns() + FIRST_REVIEW_NS,
			  .loops = g_array_new(FALSE, FALSE, sizeof(HotLoop)) };

	return g_memdup2(&agenda, sizeof(agenda));
}

void agenda_destroy(Agenda *agenda)
{
	g_clear_pointer(&agenda->unaided, estimate_destroy);
	g_array_unref(agenda->loops);
	g_free(agenda);
}

static Ladder find_ladder(const Agenda *agenda)
{
	return (Ladder){ agenda->counting, .unaided = agenda->unaided, .gauges = agenda->gauges };
}

static void review(Agenda *agenda)
{
	const GArray *rows = ledger_rows(counting_ledger(agenda->counting));
	g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(Evidence));

	for (guint i = 0; i < rows->len; i++)
		if (g_array_index(rows, Evidence, i).key.source != MEASURE_BREAKPOINTS)
			g_array_append_val(others, g_array_index(rows, Evidence, i));
	g_clear_pointer(&agenda->unaided, estimate_destroy);
	agenda->unaided = estimate_create(counting_census(agenda->counting), others);
	g_array_unref(agenda->loops);
	agenda->loops =
		counting_find_uncounted(agenda->counting, agenda->unaided, LEAST_LOOP_SHARE, -1);

	Ladder ladder = find_ladder(agenda);
	for (guint i = agenda->loops->len; i-- > 0;)
		if (!climb_is_needed(&ladder, &g_array_index(agenda->loops, HotLoop, i)))
			g_array_remove_index(agenda->loops, i);
}

const GArray *agenda_list_loops(Agenda *agenda)
{
	guint64 now_ns = clock_now_ns();

	if (now_ns >= agenda->review_ns) {
		guint64 before_ns = clock_thread_cpu_ns();

		review(agenda);

		guint64 thrifty_ns = (clock_thread_cpu_ns() - before_ns) * REVIEW_THRIFT;
		agenda->review_ns = now_ns + MIN((now_ns - agenda->created_ns) / 2,
						 MAX(thrifty_ns, USUAL_REVIEW_NS));
	}
	return agenda->loops;
}

static gint most_urgent_first(gconstpointer a, gconstpointer b, gpointer now_ns)
{
	double left = gauge_urgency(((const Want *)a)->gauge, *(const guint64 *)now_ns);
	double right = gauge_urgency(((const Want *)b)->gauge, *(const guint64 *)now_ns);

	return COMPARE(right, left);
}

static void add_block(Errand *errand, const Rung *block, Gauge *gauge)
{
	errand->blocks[errand->count] = *block;
	errand->gauges[errand->count++] = gauge;
}

static bool watches(const Errand *errand, guint64 process_addr)
{
	for (guint i = 0; i < errand->count; i++)
		if (errand->timing_addrs[i] == process_addr)
			return true;
	return false;
}

/* A burst costs much the same with four breakpoints as with one. */
static void fill_survey(Errand *errand, const Ladder *ladder)
{
	errand->timing_addrs[0] = ladder_find_timing_addr(ladder, errand->outer);
	for (guint rung = errand->outer + 1;
	     rung < errand->nest.count && errand->count < BURST_MAX_POINTS; rung++) {
		Gauge *rate = ladder_rate(ladder, rung);
		guint64 address =
			rung_find_quiet_addr(ladder_rung(ladder, rung), ladder_census(ladder));

		if (!address || rate->is_out || watches(errand, address))
			continue;
		errand->timing_addrs[errand->count] = address;
		add_block(errand, &errand->nest.rungs[rung], rate);
	}
}

static void fill_rounds(Errand *errand, const GArray *wants, const Want *first)
{
	for (guint i = 1; first->outer == 0 && i < wants->len; i++) {
		const Want *other = &g_array_index(wants, Want, i);

		if (other->kind == ERRAND_ROUNDS && other->nest == first->nest && other != first &&
		    !other->gauge->is_out && other->outer == 0 &&
		    errand->count < ROUNDS_MAX_COUNTED)
			add_block(errand, &other->block, other->gauge);
	}
}

/* From Wants in order of urgency; NULL for none. */
static const Want *find_next(const GArray *wants, Leeway leeway, guint64 now_ns)
{
	for (guint i = 0; i < wants->len; i++) {
		const Want *next = &g_array_index(wants, Want, i);

		if (gauge_urgency(next->gauge, now_ns) <
		    (leeway.has_spare_credit ? LEAST_SPARE_URGENCY : LEAST_URGENCY) *
			    gauge_urgency(g_array_index(wants, Want, 0).gauge, now_ns))
			break;
		if (!next->gauge->is_out && (leeway.may_open_window || next->kind != ERRAND_WINDOW))
			return next;
	}
	return NULL;
}

bool agenda_choose(Agenda *agenda, const Nest *nests, Leeway leeway, Errand *errand)
{
	g_autoptr(GArray) wants = g_array_new(FALSE, FALSE, sizeof(Want));
	Ladder ladder = find_ladder(agenda);
	guint64 now_ns = clock_now_ns();

	ladder.hit_cost_ns = leeway.hit_cost_ns;
	for (guint i = 0; i < agenda->loops->len; i++) {
		ladder.nest = &nests[i];
		if (ladder.nest->count > 0)
			climb_add_wants(&ladder, &g_array_index(agenda->loops, HotLoop, i), wants);
	}
	g_array_sort_with_data(wants, most_urgent_first, &now_ns);

	const Want *first = find_next(wants, leeway, now_ns);
	if (!first)
		return false;
	ladder.nest = first->nest;
	*errand = (Errand){ first->kind, *first->nest, .outer = first->outer };
	add_block(errand, &first->block, first->gauge);
	if (first->kind == ERRAND_SURVEY)
		fill_survey(errand, &ladder);
	if (first->kind == ERRAND_ROUNDS)
		fill_rounds(errand, wants, first);
	if (first->kind == ERRAND_PACE)
		errand->reads_stack =
			odometers_uneven(counting_odometers(agenda->counting, first->block.code),
					 (guint)rung_loop(&first->block))
				.at_header.kind != FROM_REGISTER;
	return true;
}
