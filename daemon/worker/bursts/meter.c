#include "daemon/worker/bursts/meter.h"

#include "analyze/counts/odometers/induction.h"
#include "analyze/instruction.h"
#include "daemon/worker/bursts/hit.h"
#include "daemon/worker/bursts/nest.h"

#define MAX_WAYS_OUT 4
#define MAX_TRIPS G_MAXINT32

/* An edge that leaves the loop. Several may lead to one exit. */
typedef struct {
	guint from;
	guint exit;
	Ingredient counter; /* Where that is at the exit. */
	/* For the entry point: what it would be at the exit after a single trip. */
	Recipe after_one;
	bool narrow;
} Way;

struct Meter {
	MeterPoints points;
	Recipe step; /* For the entry point. */
	guint way_count;
	Way ways[MAX_WAYS_OUT];
	GPtrArray *pantry;
};

/* False if the loop has too many. */
static bool add_way(Meter *meter, guint from, ElfVaddr address)
{
	MeterPoints *points = &meter->points;
	guint exit = 0;

	while (exit < points->exit_count && points->exits[exit].value != address.value)
		exit++;
	if (exit == METER_MAX_EXITS || meter->way_count == MAX_WAYS_OUT)
		return false;
	points->exits[exit] = address;
	points->exit_count = MAX(points->exit_count, exit + 1);
	meter->ways[meter->way_count++] = (Way){ .from = from, .exit = exit };
	return true;
}

/* False unless all of them can be watched. */
static bool find_ways_out(Meter *meter, const Function *code, guint loop)
{
	for (guint i = 0; i < code->blocks->len; i++) {
		const Block *block = function_block(code, i);

		if (!function_loop_contains(code, loop, block->loop))
			continue;
		if (block->flags & BLOCK_TAIL_CALLS)
			return false;
		for (guint j = 0; j < block->successor_count; j++) {
			const Block *next =
				function_block(code, function_successor(code, block, j));

			if (!function_loop_contains(code, loop, next->loop) &&
			    !(next->flags & BLOCK_NEVER_RETURNS) &&
			    !add_way(meter, i, next->address))
				return false;
		}
	}
	return meter->way_count > 0;
}

/* Whether a hit can show it. Asks for the stack if that is needed. */
static bool provide_ingredient(MeterPoints *points, Ingredient ingredient)
{
	if (ingredient.kind != FROM_REGISTER)
		points->stack_bytes = BURST_MAX_STACK_BYTES;
	if (ingredient.kind == FROM_SLOT && ingredient.index == CELL_RSP)
		return (guint32)ingredient.offset_bytes <= BURST_MAX_STACK_BYTES - sizeof(guint64);
	return ingredient.kind != FROM_NOWHERE && ingredient.kind != FROM_ARGUMENT;
}

static bool provide_recipe(MeterPoints *points, const Recipe *recipe)
{
	for (guint i = 0; i < AFFINE_MAX_TERMS && recipe->factors[i]; i++)
		if (!provide_ingredient(points, recipe->ingredients[i]))
			return false;
	return recipe->known;
}

typedef struct {
	Meter *meter;
	Dataflow *dataflow;
	guint loop;
	Equations *at_entry;
} Search;

static bool plan_way(const Search *search, const Counter *counter, Way *way, Value *after_one)
{
	const Machine *machine = search->dataflow->machine;
	const BlockFlow *flow = &search->dataflow->blocks[way->from];
	Value in_last_trip = value_of_symbol(counter->symbol);
	Meter *meter = search->meter;

	if (!flow->reached)
		return false;
	*after_one = machine_value(machine, &flow->end.cells, counter->cell);
	if (!value_add(after_one, &in_last_trip, -1) || !value_add(after_one, &counter->start, 1) ||
	    !dataflow_is_invariant(search->dataflow, after_one, (gint)search->loop))
		return false;

	g_autoptr(Equations) at_exit =
		equations_create(machine, &flow->end.cells, false, meter->pantry);
	way->counter = equations_locate(at_exit, counter->cell);
	way->after_one = equations_solve(search->at_entry, after_one);
	way->narrow = after_one->narrow || counter->step.narrow;
	return provide_ingredient(&meter->points, way->counter) &&
	       provide_recipe(&meter->points, &way->after_one);
}

static bool try_counter(const Search *search, const Counter *counter)
{
	Meter *meter = search->meter;
	Value after_one[MAX_WAYS_OUT];

	meter->points.stack_bytes = 0;
	meter->points.doubt_trips = 0;
	meter->step = equations_solve(search->at_entry, &counter->step);
	if (!counter->has_start || !provide_recipe(&meter->points, &meter->step))
		return false;
	for (guint i = 0; i < meter->way_count; i++) {
		if (!plan_way(search, counter, &meter->ways[i], &after_one[i]))
			return false;
		for (guint j = 0; j < i; j++)
			if (meter->ways[j].exit == meter->ways[i].exit &&
			    !value_equals(&after_one[j], &after_one[i]))
				meter->points.doubt_trips = 0.5;
	}
	return true;
}

static bool find_counter(Meter *meter, Dataflow *dataflow, guint loop)
{
	Cells cells;

	if (!dataflow_find_cells(dataflow, meter->points.entry_block, meter->points.entry, &cells))
		return false;

	g_autoptr(Equations) at_entry =
		equations_create(dataflow->machine, &cells, false, meter->pantry);
	Search search = { meter, dataflow, loop, at_entry };
	Induction *inductions = induction_find_all(dataflow);
	const GArray *counters = inductions[loop].counters;
	bool found = false;

	for (guint i = 0; i < counters->len && !found; i++)
		found = try_counter(&search, &g_array_index(counters, Counter, i));
	induction_free_all(inductions, dataflow->code);
	return found;
}

/* It is the last instruction before the loop. A hit comes before that runs, and it may be the one
 * that sets the counter. */
static bool find_entry(MeterPoints *points, const Function *code, guint loop)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
	gint preheader = loop_find_preheader(code, loop);

	if (preheader != NO_INDEX)
		instruction_decode_block(code, function_block(code, (guint)preheader),
					 instructions);
	if (instructions->len == 0)
		return false;
	points->entry_block = (guint)preheader;
	points->entry = g_array_index(instructions, Instruction, instructions->len - 1).address;
	return true;
}

Meter *meter_create(const Function *code, guint loop)
{
	g_autoptr(Meter) meter = g_new0(Meter, 1);

	meter->pantry = g_ptr_array_new_with_free_func(g_free);
	if (!find_entry(&meter->points, code, loop) || !find_ways_out(meter, code, loop))
		return NULL;

	Dataflow *dataflow = dataflow_create(code);
	bool found = dataflow && find_counter(meter, dataflow, loop);

	g_clear_pointer(&dataflow, dataflow_destroy);
	return found ? g_steal_pointer(&meter) : NULL;
}

void meter_destroy(Meter *meter)
{
	g_ptr_array_unref(meter->pantry);
	g_free(meter);
}

const MeterPoints *meter_points(const Meter *meter)
{
	return &meter->points;
}

static guint64 count_trips(gint64 distance, gint64 step)
{
	if (step == 0 || distance == G_MININT64 || distance % step != 0)
		return 0;
	return distance / step >= 0 && distance / step < MAX_TRIPS ? (guint64)(distance / step) + 1
								   : 0;
}

static guint64 read_way(const Meter *meter, const Way *way, const FrameState *entered,
			const FrameState *left)
{
	Number step = recipe_follow(&meter->step, entered);
	Number first = recipe_follow(&way->after_one, entered);
	Number last = ingredient_read(way->counter, left);
	Number distance = { true, way->narrow || first.narrow, last.bits - first.bits };

	return step.known && first.known && last.known
		       ? count_trips(number_signed(distance), number_signed(step))
		       : 0;
}

double meter_read(const Meter *meter, const BurstHit *entered, guint exit, const BurstHit *left)
{
	FrameState before = hit_frame(entered, meter->points.stack_bytes);
	FrameState after = hit_frame(left, meter->points.stack_bytes);
	guint64 least = G_MAXUINT64;
	guint64 most = 0;

	for (const Way *way = meter->ways; way < meter->ways + meter->way_count; way++) {
		guint64 trips = way->exit == exit ? read_way(meter, way, &before, &after) : 0;

		least = MIN(least, trips ?: G_MAXUINT64);
		most = MAX(most, trips);
	}
	return most > 0 ? (double)(least + most) / 2 : 0;
}
