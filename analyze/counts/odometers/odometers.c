#include "analyze/counts/odometers/odometers.h"

#include <math.h>

#include "analyze/counts/odometers/induction.h"
#include "base/ids.h"
#include "base/spread.h"

#define FIXED_SLOTS 16
#define TRIANGLE_ROWS 8
/* More trips than this in a row of a triangle are those of a skipped run, which would wrap. */
#define MOST_ROW_TRIPS (1 << 27)

typedef struct {
	guint loop;
	Recipe positions[READING_COUNTERS];
	union {
		Recipe steps[READING_COUNTERS];
		LinksRecipe links;
	};
	Recipe first_gap;
	Recipe gap_step;
	Recipe foreseen_gap; /* The first gap, in any iteration of the loop around a triangle. */
	Ingredient fixed_slots[FIXED_SLOTS];
} LoopPlan;

typedef struct {
	const Guard *guard;
	Recipe left;
	Recipe right;
	Recipe left_step;
	Recipe right_step;
	guint level; /* Its loop's place in the plan, if it moves. */
} GuardPlan;

typedef struct {
	GArray *loops;
	GArray *guards;
	Recipe *arguments; /* NULL except at a call. */
} Plan;

struct Odometers {
	const Function *code;
	Dataflow *dataflow;
	Induction *inductions;
	Ids *plan_ids;
	GArray *plans;
	guint64 *first_compared; /* For each block, a hash; 0 until its guard has been read. */
	GPtrArray *pantry;
	double shift; /* From 0 to 1, and never the same. */
};

static void plan_clear(void *pointer)
{
	Plan *plan = pointer;

	g_array_unref(plan->loops);
	g_array_unref(plan->guards);
	g_free(plan->arguments);
}

Odometers *odometers_create(const Function *code)
{
	Dataflow *dataflow = dataflow_create(code);

	if (!dataflow)
		return NULL;

	Odometers odometers = { code,
				dataflow,
				induction_find_all(dataflow),
				ids_create(),
				g_array_new(FALSE, FALSE, sizeof(Plan)),
				g_new0(guint64, code->blocks->len),
				g_ptr_array_new_with_free_func(g_free),
				0 };
	g_array_set_clear_func(odometers.plans, plan_clear);
	return g_memdup2(&odometers, sizeof(odometers));
}

void odometers_destroy(Odometers *odometers)
{
	g_ptr_array_unref(odometers->pantry);
	g_free(odometers->first_compared);
	g_array_unref(odometers->plans);
	ids_destroy(odometers->plan_ids);
	induction_free_all(odometers->inductions, odometers->code);
	dataflow_destroy(odometers->dataflow);
	g_free(odometers);
}

guint32 odometers_untouched_registers(const Odometers *odometers)
{
	return odometers->inductions[odometers->code->loops->len].untouched & 0xffff;
}

OdometerKind odometers_kind(const Odometers *odometers, guint loop)
{
	const Induction *induction = &odometers->inductions[loop];

	if (induction->counters->len > 0)
		return induction->resumes ? ODOMETER_RESUMING : ODOMETER_COUNTERS;
	if (induction->chain.size_bytes > 0)
		return ODOMETER_CHAIN;
	return induction->uneven.direction ? ODOMETER_UNEVEN : ODOMETER_NONE;
}

Uneven odometers_uneven(const Odometers *odometers, guint loop)
{
	return odometers->inductions[loop].uneven;
}

void odometers_adopt(Odometers *odometers, guint loop, Uneven uneven)
{
	odometers->inductions[loop].uneven = uneven;
	ids_destroy(odometers->plan_ids);
	odometers->plan_ids = ids_create();
	g_array_set_size(odometers->plans, 0);
}

static void plan_guards(Plan *plan, const Equations *equations, const GArray *guards)
{
	for (guint i = 0; i < guards->len && plan->guards->len < READING_GUARDS; i++) {
		const Guard *guard = &g_array_index(guards, Guard, i);
		GuardPlan guard_plan = { guard,
					 equations_solve(equations, &guard->left),
					 equations_solve(equations, &guard->right),
					 equations_solve(equations, &guard->left_step),
					 equations_solve(equations, &guard->right_step),
					 plan->loops->len - 1 };

		if (guard_plan.left.known && guard_plan.right.known)
			g_array_append_val(plan->guards, guard_plan);
	}
}

/* These two may be read a step early or late, which a long distance does not show. */
static void plan_chain(const Chain *chain, const Equations *equations, LoopPlan *plan)
{
	plan->positions[0] = equations_solve(equations, &chain->here);
	if (!plan->positions[0].known)
		plan->positions[0] = equations_solve(equations, &chain->next);
	plan->links = chain_solve(chain, equations);
}

static void plan_uneven(Uneven uneven, const Equations *equations, LoopPlan *plan)
{
	plan->positions[0] =
		(Recipe){ true, uneven.narrow, .factors = { 1 },
			  .ingredients = { uneven.is_scouted
						   ? uneven.at_header
						   : equations_locate(equations, uneven.cell) } };
	plan->steps[0] = (Recipe){ true, .constant = (guint64)(gint64)uneven.direction };
}

static LoopPlan plan_loop(const Odometers *odometers, const Equations *equations, guint loop)
{
	const Induction *induction = &odometers->inductions[loop];
	const Machine *machine = odometers->dataflow->machine;
	LoopPlan plan = { .loop = loop };
	guint slot_count = 0;

	for (guint i = 0; i < MIN(induction->counters->len, READING_COUNTERS); i++) {
		const Counter *counter = &g_array_index(induction->counters, Counter, i);
		Value position = value_of_symbol(counter->symbol);

		position.narrow = counter->step.narrow;
		plan.positions[i] = equations_solve(equations, &position);
		plan.steps[i] = equations_solve(equations, &counter->step);
	}
	if (induction->chain.size_bytes > 0)
		plan_chain(&induction->chain, equations, &plan);
	if (induction->uneven.direction)
		plan_uneven(induction->uneven, equations, &plan);
	if (induction->goes_on) {
		plan.first_gap = equations_solve(equations, &induction->first_gap);
		plan.gap_step = equations_solve(equations, &induction->gap_step);
	}
	if (induction->is_triangular)
		plan.foreseen_gap = equations_foresee(
			equations, &induction->first_gap, induction_find_motion,
			&odometers->inductions[function_loop(odometers->code, loop)->parent]);
	for (guint cell = CELL_REGISTERS; cell < machine_cell_count(machine); cell++)
		if (induction->untouched & cell_bit(cell) && slot_count < FIXED_SLOTS &&
		    equations_locate(equations, cell).kind)
			plan.fixed_slots[slot_count++] = equations_locate(equations, cell);
	return plan;
}

/* A counter that has no other home must have outlived the calls since it was last used. Where it
 * has one, a caller's equations prefer that. */
static void trust_counters(const Odometers *odometers, gint loop, Cells *cells)
{
	for (; loop != NO_INDEX; loop = function_loop(odometers->code, (guint)loop)->parent) {
		const GArray *counters = odometers->inductions[loop].counters;

		for (guint i = 0; i < counters->len; i++)
			cells->doubtful &=
				~(guint32)cell_bit(g_array_index(counters, Counter, i).cell);
	}
}

static Plan make_plan(Odometers *odometers, Place place, bool in_caller)
{
	const Function *code = odometers->code;
	const Machine *machine = odometers->dataflow->machine;
	Plan plan = { g_array_new(FALSE, FALSE, sizeof(LoopPlan)),
		      g_array_new(FALSE, FALSE, sizeof(GuardPlan)), NULL };
	Cells cells;

	if (!dataflow_find_cells(odometers->dataflow, place.id.block, place.address, &cells))
		return plan;
	if (in_caller)
		trust_counters(odometers, function_block(code, place.id.block)->loop, &cells);

	g_autoptr(Equations) equations =
		equations_create(machine, &cells, in_caller, odometers->pantry);
	for (gint loop = function_block(code, place.id.block)->loop;
	     loop != NO_INDEX && plan.loops->len < READING_LOOPS;
	     loop = function_loop(code, (guint)loop)->parent) {
		LoopPlan loop_plan = plan_loop(odometers, equations, (guint)loop);

		g_array_append_val(plan.loops, loop_plan);
		plan_guards(&plan, equations, odometers->inductions[loop].guards);
	}
	plan_guards(&plan, equations, odometers->inductions[code->loops->len].guards);
	plan.arguments = in_caller ? g_new(Recipe, ARGUMENT_COUNT) : NULL;
	for (guint i = 0; in_caller && i < ARGUMENT_COUNT; i++) {
		Value argument = machine_value(machine, &cells, ARGUMENT_CELL(i));

		plan.arguments[i] = equations_solve(equations, &argument);
	}
	return plan;
}

static const Plan *find_plan(Odometers *odometers, Place place, bool in_caller)
{
	guint id = 0;

	if (ids_add(odometers->plan_ids, place.address.value, in_caller, &id)) {
		Plan plan = make_plan(odometers, place, in_caller);

		g_array_append_val(odometers->plans, plan);
	}
	return &g_array_index(odometers->plans, Plan, id);
}

/* From rows spread evenly over the run of the loop around it, each shifted by the same part of
 * their distance: an unrolled loop's trips go up in stairs, and its tail's go round. False if it
 * has no rows. */
static bool read_triangle(const Induction *induction, const LoopPlan *plan, FrameState frame,
			  double row_count, double shift, LoopReading *reading)
{
	Number step = recipe_follow(&plan->gap_step, &frame);
	double count = MIN(row_count, TRIANGLE_ROWS);
	EvidenceSums rows = { 0 };

	for (guint i = 0; i < count; i++) {
		/* The two halves are shifted opposite ways, which leaves an even slope exact. */
		double place = i + (2 * i < count ? shift : 1 - shift);

		frame.iteration = (guint64)(place * row_count / count);

		double trips = condition_count_tests(
			induction->goes_on, recipe_follow(&plan->foreseen_gap, &frame), step);
		EvidenceSums row = evidence_observe(1, trips);
		if (trips > 0 && trips < MOST_ROW_TRIPS)
			evidence_add(&rows, &row);
	}
	if (rows.count == 0)
		return false;
	reading->trips = rows.y / rows.count;
	reading->trips_variance = pow(evidence_spread(&rows), 2);
	return true;
}

static void read_trips(const Induction *induction, const LoopPlan *plan, const FrameState *frame,
		       const LoopReading *outer, double shift, LoopReading *reading)
{
	double row_count = outer && outer->trips_variance == 0 ? outer->trips : 0;
	double own =
		condition_count_tests(induction->goes_on, recipe_follow(&plan->first_gap, frame),
				      recipe_follow(&plan->gap_step, frame));

	if (plan->foreseen_gap.known &&
	    read_triangle(induction, plan, *frame, row_count, shift, reading))
		reading->row_size = reading->trips_variance > 0 ? own / reading->trips : 0;
	else
		reading->trips = own;
}

static LoopReading read_loop(const Odometers *odometers, const LoopPlan *plan,
			     const FrameState *frame, const LoopReading *outer)
{
	const Induction *induction = &odometers->inductions[plan->loop];
	LoopReading reading = { .header = function_loop(odometers->code, plan->loop)->header,
				.has_calls = induction->has_calls,
				.may_carry = induction->may_carry,
				.is_scouted = induction->uneven.is_scouted,
				.kind = odometers_kind(odometers, plan->loop) };

	read_trips(induction, plan, frame, outer, odometers->shift, &reading);
	if (reading.kind == ODOMETER_NONE)
		return reading;
	for (guint i = 0; i < READING_COUNTERS; i++)
		reading.counters[i].position = recipe_follow(&plan->positions[i], frame);
	if (reading.kind == ODOMETER_CHAIN)
		reading.links = chain_read(&induction->chain, &plan->links, frame);
	else
		for (guint i = 0; i < READING_COUNTERS; i++)
			reading.counters[i].step = recipe_follow(&plan->steps[i], frame);
	for (guint cell = 0; cell < CELL_REGISTERS; cell++)
		if (induction->untouched & frame->known & cell_bit(cell))
			reading.fixed_registers =
				odometers_hash(reading.fixed_registers, frame->registers[cell]);
	/* The upper half may be a neighbour, which does change. */
	for (guint i = 0; i < FIXED_SLOTS && plan->fixed_slots[i].kind; i++)
		reading.fixed_slots =
			odometers_hash(reading.fixed_slots,
				       (guint32)ingredient_read(plan->fixed_slots[i], frame).bits);
	return reading;
}

static void add_way(const Function *code, GuardReading *guard, guint block, double share)
{
	bool is_header =
		function_block(code, block)->loop != function_block(code, guard->block)->loop;

	guard->ways[guard->way_count++] = (WayReading){ block, is_header, share };
}

/* For a guard whose sides move with the loop's counters. */
static void read_race(const Function *code, const Guard *guard, const Race *race,
		      const LoopReading *loop, GuardReading *reading)
{
	if (!race->left_step.known || !race->right_step.known || loop->trips < 1 ||
	    loop->trips_variance > 0)
		return;

	guint64 tests = (guint64)loop->trips;
	guint64 taken = condition_count_holding(guard->condition, race, tests);
	reading->trusted = taken == 0 || taken == tests;
	if (guard->rules_taken)
		add_way(code, reading, guard->taken, (double)taken / (double)tests);
	if (guard->rules_not_taken)
		add_way(code, reading, guard->not_taken, 1 - (double)taken / (double)tests);
}

static void read_guard(Odometers *odometers, const GuardPlan *plan, const FrameState *frame,
		       FrameReading *reading)
{
	const Guard *guard = plan->guard;
	Race race = { .left = recipe_follow(&plan->left, frame),
		      .right = recipe_follow(&plan->right, frame) };
	guint64 *first = &odometers->first_compared[guard->block];
	guint64 compared = odometers_hash((guint32)race.left.bits, race.right.bits << 32) | 1;
	bool taken = condition_holds(guard->condition, race.left, race.right);

	if (!race.left.known || !race.right.known)
		return;
	*first = *first ?: compared;

	GuardReading *own = &reading->guards[reading->guard_count++];
	*own = (GuardReading){ guard->block, taken ? guard->taken : guard->not_taken,
			       .avoids = taken ? guard->not_taken : guard->taken };
	if (guard->moves) {
		race.left_step = recipe_follow(&plan->left_step, frame);
		race.right_step = recipe_follow(&plan->right_step, frame);
		read_race(odometers->code, guard, &race, &reading->loops[plan->level], own);
	} else {
		own->trusted = function_block(odometers->code, guard->block)->loop != NO_INDEX ||
			       *first == compared;
	}
}

void odometers_read(Odometers *odometers, Place place, bool in_caller, const FrameState *frame,
		    FrameReading *reading)
{
	const Plan *plan = find_plan(odometers, place, in_caller);

	odometers->shift = spread_next(odometers->shift);
	reading->loop_count = plan->loops->len;
	for (guint i = plan->loops->len; i-- > 0;)
		reading->loops[i] =
			read_loop(odometers, &g_array_index(plan->loops, LoopPlan, i), frame,
				  i + 1 < plan->loops->len ? &reading->loops[i + 1] : NULL);
	reading->guard_count = 0;
	for (guint i = 0; i < plan->guards->len; i++)
		read_guard(odometers, &g_array_index(plan->guards, GuardPlan, i), frame, reading);
	for (guint i = 0; i < ARGUMENT_COUNT; i++)
		reading->arguments[i] =
			plan->arguments ? recipe_follow(&plan->arguments[i], frame) : (Number){ 0 };
}

static gint64 find_move(const CounterReading *from, const CounterReading *to)
{
	return number_signed((Number){ true, from->position.narrow || to->position.narrow,
				       to->position.bits - from->position.bits });
}

bool odometers_turned(const LoopReading *before, const LoopReading *after)
{
	for (guint i = 0; i < READING_COUNTERS; i++) {
		const CounterReading *from = &before->counters[i];
		const CounterReading *to = &after->counters[i];

		if (from->position.known && to->position.known && to->step.known)
			return (double)find_move(from, to) * (double)number_signed(to->step) < 0;
	}
	return false;
}

bool odometers_distance(const LoopReading *before, const LoopReading *after, gint64 *iterations)
{
	bool found = false;

	for (guint i = 0; i < READING_COUNTERS; i++) {
		const CounterReading *from = &before->counters[i];
		const CounterReading *to = &after->counters[i];
		gint64 step = number_signed(to->step);
		gint64 moved = find_move(from, to);

		if (!from->position.known || !to->position.known || !to->step.known || step == 0)
			continue;
		if (moved == G_MININT64 || moved % step != 0 ||
		    (found && moved / step != *iterations))
			return false;
		*iterations = moved / step;
		found = true;
	}
	return found;
}
