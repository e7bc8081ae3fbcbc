#include "analyze/advice/bound.h"

static const char *const work_names[][2] = {
	[OP_OTHER] = { "other operation", "other operations" },
	[OP_ADD] = { "add", "adds" },
	[OP_MULTIPLY] = { "multiply", "multiplies" },
	[OP_FMA] = { "multiply-add", "multiply-adds" },
	[OP_DIVIDE] = { "divide", "divides" },
	[OP_ROOT] = { "square root", "square roots" },
	[OP_MIN_MAX] = { "minimum or maximum", "minimums or maximums" },
	[OP_LOGIC] = { "bit operation", "bit operations" },
	[OP_CONVERT] = { "conversion", "conversions" },
	[OP_MOVE] = { "load", "loads" },
};

/* "3 adds, 1 multiply and 1 load" */
static void append_counts(GString *text, const guint *counts)
{
	guint left = 0;

	for (guint i = 0; i < G_N_ELEMENTS(work_names); i++)
		left += counts[i] > 0;
	for (guint i = 1; i <= G_N_ELEMENTS(work_names); i++) {
		guint work = i % G_N_ELEMENTS(work_names);

		if (!counts[work])
			continue;
		left--;
		g_string_append_printf(text, "%u %s%s", counts[work],
				       work_names[work][counts[work] > 1],
				       left > 1	   ? ", "
				       : left == 1 ? " and "
						   : "");
	}
}

static bool does_chain_work(const Value *value)
{
	return value->is_critical && !value->is_copy &&
	       !(value->op == OP_MOVE && value->access && value->access->stores);
}

static const Value *find_slowest_link(const Case *loop)
{
	const Value *slowest = NULL;

	BODY_FOR_EACH (value, &loop->body)
		if (does_chain_work(value) &&
		    (!slowest || (slowest->op == OP_MOVE && value->op != OP_MOVE) ||
		     ((value->op == OP_MOVE) == (slowest->op == OP_MOVE) &&
		      value->chain_latency > slowest->chain_latency)))
			slowest = value;
	return slowest;
}

static void describe_recurrence(const Case *loop, GString *text)
{
	guint counts[G_N_ELEMENTS(work_names)] = { 0 };
	const Value *slowest = find_slowest_link(loop);
	bool through_memory = false;

	BODY_FOR_EACH (value, &loop->body) {
		through_memory |= value->is_critical && value->access && value->access->stores &&
				  !value->is_stack_slot;
		if (does_chain_work(value))
			counts[value->op < G_N_ELEMENTS(counts) ? value->op : OP_OTHER]++;
	}
	if (slowest && slowest->cycle == CYCLE_COUNTER && loop->bounds->recurrence <= 1) {
		g_string_append_printf(
			text, "is limited only by its counter (%s), which takes one step a cycle.",
			value_place(loop, slowest).text);
		return;
	}
	g_string_append(text, "waits on itself: each iteration needs what an earlier one ");
	g_string_append(text, through_memory ? "stored" : "computed");
	if (slowest) {
		g_string_append_printf(text, " (%s), through ", value_place(loop, slowest).text);
		append_counts(text, counts);
	}
	g_string_append_c(text, '.');
}

static void describe_divider(const Case *loop, GString *text)
{
	guint counts[G_N_ELEMENTS(work_names)] = { 0 };
	const Value *slowest = loop->body.values;

	BODY_FOR_EACH (value, &loop->body) {
		if (value->cost->divider_cycles <= 0)
			continue;
		counts[value->op == OP_ROOT ? OP_ROOT : OP_DIVIDE]++;
		if (value->cost->divider_cycles > slowest->cost->divider_cycles)
			slowest = value;
	}
	g_string_append(text, "waits for the divider: each iteration has ");
	append_counts(text, counts);
	g_string_append_printf(text, " (%s).", value_place(loop, slowest).text);
}

/* What keeps the busiest port busy. */
static const char *busiest_work(const Case *loop)
{
	static const char *const names[] = { "loads", "stores", "floating-point arithmetic",
					     "shuffles, conversions and other vector work",
					     "integer work" };
	double uops[G_N_ELEMENTS(names)] = { 0 };
	guint most = 0;

	for (guint port = 0; port < UARCH_MAX_PORTS; port++) {
		if (loop->bounds->port_cycles[port] < 0.99 * loop->bounds->dispatch)
			continue;
		/* A port that every load uses, and nothing else, is a load port. */
		bool only_accesses = true;

		BODY_FOR_EACH (value, &loop->body)
			only_accesses &= value->cost->port_uops[port] <= 0 || value->access;
		BODY_FOR_EACH (value, &loop->body) {
			bool computes = value->float_bytes && value_is_arithmetic(value);
			guint kind = computes ? 2 : value->is_vector ? 3 : 4;

			if (value->access && (only_accesses || value->op == OP_MOVE))
				kind = value->access->stores;
			uops[kind] += value->cost->port_uops[port];
		}
	}
	for (guint i = 1; i < G_N_ELEMENTS(uops); i++)
		if (uops[i] > uops[most])
			most = i;
	return names[most];
}

/* Whether its code would fit in one cache line, and does not lie in one. */
static bool crosses_line(const Body *body)
{
	guint64 first = G_MAXUINT64;
	guint64 last = 0;

	BODY_FOR_EACH (value, body) {
		first = MIN(first, value->instruction->address.value);
		last = MAX(last,
			   value->instruction->address.value + value->instruction->info.length - 1);
	}
	return last - first < CACHE_LINE_BYTES &&
	       first / CACHE_LINE_BYTES != last / CACHE_LINE_BYTES;
}

static void describe_front_end(const Case *loop, GString *text)
{
	guint width = uarch_issue_width(model_uarch(loop->model));

	if (loop->bounds->front_end < 2 && loop->facts->path->prediction->cycles > 1.95 &&
	    crosses_line(&loop->body))
		g_string_append_printf(
			text,
			"is limited by the fetch of its code, which is short but lies across two "
			"cache lines%s.",
			case_takes_options(loop) ? "; -falign-loops=64 avoids that" : "");
	else if (loop->bounds->front_end <= 1)
		g_string_append(text, "is as short as a loop can usefully be: the core starts at "
				      "most one iteration in a cycle.");
	else if (loop->bounds->vector_issue >= loop->bounds->front_end)
		g_string_append_printf(
			text,
			"is limited by its length: its floating-point and vector instructions, "
			"loads and stores among them, take %.1f cycles to start.",
			loop->bounds->vector_issue);
	else if (loop->bounds->uops / width < loop->bounds->front_end - 0.01)
		g_string_append(text, "is limited by its taken branches: the core follows only so "
				      "many in a cycle.");
	else
		g_string_append_printf(text,
				       "is limited by its length: %.0f micro-operations, of which "
				       "the core starts %u in a cycle.",
				       loop->bounds->uops, width);
}

/* The simulation is far slower than any bound when the core's queues fill with instructions that
 * wait for each other. */
static bool has_long_chains(const Case *loop)
{
	const Prediction *prediction = loop->facts->path->prediction;

	return loop->core_limit >= LIMIT_PORTS &&
	       loop->bounds->overall < LEAST_EXPLAINED * prediction->cycles &&
	       prediction->cycles - loop->bounds->overall > 2;
}

/* Lifting a limit gains little if another is just behind it. */
static void describe_next_limit(const Case *loop, GString *text)
{
	const Bounds *bounds = loop->bounds;
	double throughput = MAX(bounds->front_end, bounds->dispatch);

	if (loop->core_limit > LIMIT_DIVIDER || throughput * LEAST_GAIN < bounds->overall)
		return;
	g_string_truncate(text, text->len - strlen("."));
	g_string_append(text, "; the rest of its work would take almost as long.");
}

void bound_describe_overlap(const Case *loop, GString *text)
{
	const Value *link = find_slowest_link(loop);

	g_string_append_printf(
		text,
		"%s, so the core overlaps its runs, and the chain from one iteration "
		"to the next (%s) is no bound.",
		case_few_trips(loop).text, value_place(loop, link ? link : loop->body.values).text);
}

void bound_describe(const Case *loop, GString *text)
{
	if (has_long_chains(loop))
		g_string_append_printf(
			text,
			"waits on long chains of instructions within each iteration; its %.0f "
			"micro-operations alone would take %.1f cycles.",
			loop->bounds->uops, loop->bounds->overall);
	else if (loop->core_limit == LIMIT_RECURRENCE)
		describe_recurrence(loop, text);
	else if (loop->core_limit == LIMIT_DIVIDER)
		describe_divider(loop, text);
	else if (loop->core_limit == LIMIT_PORTS)
		g_string_append_printf(text, "is limited by the core's units for %s.",
				       busiest_work(loop));
	else
		describe_front_end(loop, text);
	describe_next_limit(loop, text);
}
