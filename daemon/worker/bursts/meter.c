#include "daemon/worker/bursts/meter.h"

#include "analyze/counts/odometers/induction.h"
#include "daemon/worker/bursts/hit.h"

#define MAX_WAYS_OUT 4
#define MAX_TRIPS G_MAXINT32
#define MAX_LINKS (1 << 20)

/* An edge that leaves the loop. Several may lead to one exit. */
typedef struct {
	guint from;
	guint exit;
	Recipe position; /* For the exit. */
	/* For the entry: what a counter would be at the exit after a single trip, or a list's head.
	 */
	Recipe first;
	bool narrow;
	bool is_past_link; /* The cursor has moved on in the last trip too. */
} Way;

struct Meter {
	MeterPoints points;
	Recipe step; /* For the entry, as are the next three. */
	Condition goes_on;
	Recipe first_gap;
	LinksRecipe links;
	Recipe carried_start;
	gint64 carried_step; /* 0 unless a counter may be carried from run to run. */

	Chain chain;
	Recipe header_position;
	LinksRecipe header_links;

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
static bool find_ways_out(Meter *meter, const Dataflow *dataflow, guint loop)
{
	const Function *code = dataflow->code;

	for (guint i = 0; i < code->blocks->len; i++) {
		const Block *block = function_block(code, i);

		if (!function_loop_contains(code, loop, block->loop))
			continue;
		if (block->flags & BLOCK_TAIL_CALLS)
			return false;
		for (guint j = 0; j < block->successor_count; j++) {
			guint next = function_successor(code, block, j);

			if (!function_loop_holds_block(dataflow->code, loop, next) &&
			    !dataflow_is_error_exit(dataflow, i, next) &&
			    !add_way(meter, i, function_block(code, next)->address))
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

/* False if the hits cannot show it. */
static bool plan(const Search *search, const Equations *equations, const Value *value,
		 Recipe *recipe)
{
	*recipe = equations_solve(equations, value);
	return provide_recipe(&search->meter->points, recipe);
}

static Equations *create_equations(const Search *search, const Cells *cells)
{
	return equations_create(search->dataflow->machine, cells, false, search->meter->pantry);
}

static bool try_bound(const Search *search, const Induction *induction)
{
	Meter *meter = search->meter;

	meter->goes_on = induction->goes_on;
	return meter->goes_on &&
	       plan(search, search->at_entry, &induction->first_gap, &meter->first_gap) &&
	       plan(search, search->at_entry, &induction->gap_step, &meter->step);
}

static bool plan_way(const Search *search, const Counter *counter, Way *way, Value *after_one)
{
	const BlockFlow *flow = &search->dataflow->blocks[way->from];
	Value in_last_trip = value_of_symbol(counter->symbol);

	if (!flow->reached || flow->presumed & cell_bit(counter->cell))
		return false;

	Value at_exit = *after_one =
		machine_value(search->dataflow->machine, &flow->end.cells, counter->cell);
	if (!value_add(after_one, &in_last_trip, -1) || !value_add(after_one, &counter->start, 1) ||
	    !dataflow_is_invariant(search->dataflow, after_one, (gint)search->loop))
		return false;

	g_autoptr(Equations) equations = create_equations(search, &flow->end.cells);
	way->position = (Recipe){ true, at_exit.narrow, .factors = { 1 },
				  .ingredients = { equations_locate(equations, counter->cell) } };
	way->narrow = after_one->narrow || counter->step.narrow;
	return provide_recipe(&search->meter->points, &way->position) &&
	       plan(search, search->at_entry, after_one, &way->first);
}

static bool try_counter(const Search *search, const Counter *counter)
{
	Meter *meter = search->meter;
	Value after_one[MAX_WAYS_OUT];

	meter->points.stack_bytes = 0;
	meter->points.doubt_trips = 0;
	if (!counter->has_start || !plan(search, search->at_entry, &counter->step, &meter->step))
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

static bool plan_list_way(const Search *search, const Chain *chain, Way *way)
{
	const BlockFlow *flow = &search->dataflow->blocks[way->from];

	if (!flow->reached || flow->presumed)
		return false;

	g_autoptr(Equations) equations = create_equations(search, &flow->end.cells);
	way->is_past_link = plan(search, equations, &chain->next, &way->position);
	return (way->is_past_link || plan(search, equations, &chain->here, &way->position)) &&
	       plan(search, search->at_entry, &chain->start, &way->first);
}

static bool try_chain(const Search *search, const Chain *chain)
{
	Meter *meter = search->meter;
	guint header = function_loop(search->dataflow->code, search->loop)->header;

	if (chain->size_bytes == 0 || !chain->has_start)
		return false;
	for (guint i = 0; i < meter->way_count; i++)
		if (!plan_list_way(search, chain, &meter->ways[i]))
			return false;

	g_autoptr(Equations) at_header =
		create_equations(search, &search->dataflow->blocks[header].start);
	meter->chain = *chain;
	meter->links = chain_solve(chain, search->at_entry);
	meter->header_links = chain_solve(chain, at_header);
	meter->points.doubt_trips = meter->way_count > meter->points.exit_count ? 0.5 : 0;
	meter->points.walks_list = true;
	return provide_recipe(&meter->points, &meter->links.base) &&
	       plan(search, at_header, &chain->here, &meter->header_position);
}

static void plan_carried(const Search *search, const Induction *induction)
{
	const Counter *counter = &g_array_index(induction->counters, Counter, 0);

	if (induction->may_carry &&
	    plan(search, search->at_entry, &counter->start, &search->meter->carried_start))
		search->meter->carried_step = (gint32)counter->step.sum.constant;
}

static bool try_readings(const Search *search, const Induction *induction)
{
	if (try_bound(search, induction))
		return true;
	if (!find_ways_out(search->meter, search->dataflow, search->loop))
		return false;
	for (guint i = 0; i < induction->counters->len; i++)
		if (try_counter(search, &g_array_index(induction->counters, Counter, i)))
			return true;
	return try_chain(search, &induction->chain);
}

static bool try_entry(Meter *meter, Dataflow *dataflow, guint loop, const Induction *induction)
{
	Search search = { meter, dataflow, loop, NULL };
	Cells cells;

	if (!dataflow_find_cells(dataflow, meter->points.entry.block, meter->points.entry.address,
				 &cells))
		return false;

	g_autoptr(Equations) at_entry = create_equations(&search, &cells);
	search.at_entry = at_entry;
	if (!try_readings(&search, induction))
		return false;
	plan_carried(&search, induction);
	return true;
}

Meter *meter_create(const Function *code, guint loop)
{
	Entry entries[ENTRY_CHOICES];
	guint count = entry_list(code, loop, entries);
	Dataflow *dataflow = count > 0 ? dataflow_create(code) : NULL;
	Meter *meter = NULL;

	if (!dataflow)
		return NULL;

	Induction *inductions = induction_find_all(dataflow);
	for (guint i = 0; i < count && !meter; i++) {
		meter = g_new0(Meter, 1);
		meter->points.entry = entries[i];
		meter->pantry = g_ptr_array_new_with_free_func(g_free);
		if (!try_entry(meter, dataflow, loop, &inductions[loop]))
			g_clear_pointer(&meter, meter_destroy);
	}
	induction_free_all(inductions, code);
	dataflow_destroy(dataflow);
	return meter;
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

static guint64 read_way(const Meter *meter, const Way *way, ListSource source,
			const FrameState *entered, const FrameState *left)
{
	Number first = recipe_follow(&way->first, entered);
	Number last = recipe_follow(&way->position, left);

	if (!first.known || !last.known)
		return 0;
	if (meter->points.walks_list) {
		Trail trail = { source.pid, chain_read(&meter->chain, &meter->links, entered),
				first.bits, last.bits };
		ListWalk walk = lists_walk(source.lists, &trail, MAX_LINKS);

		return walk.outcome == WALK_ARRIVED ? walk.links + !way->is_past_link : 0;
	}

	Number step = recipe_follow(&meter->step, entered);
	Number distance = { true, way->narrow || first.narrow, last.bits - first.bits };
	return step.known ? count_trips(number_signed(distance), number_signed(step)) : 0;
}

double meter_read(const Meter *meter, ListSource source, const BurstHit *entered, guint exit,
		  const BurstHit *left)
{
	FrameState before = hit_frame(entered, meter->points.stack_bytes);
	guint64 least = G_MAXUINT64;
	guint64 most = 0;

	if (meter->points.exit_count == 0)
		return condition_count_tests(meter->goes_on,
					     recipe_follow(&meter->first_gap, &before),
					     recipe_follow(&meter->step, &before));

	FrameState after = hit_frame(left, meter->points.stack_bytes);
	for (const Way *way = meter->ways; way < meter->ways + meter->way_count; way++) {
		guint64 trips =
			way->exit == exit ? read_way(meter, way, source, &before, &after) : 0;

		least = MIN(least, trips ?: G_MAXUINT64);
		most = MAX(most, trips);
	}
	return most > 0 ? (double)(least + most) / 2 : 0;
}

double meter_read_advance(const Meter *meter, const BurstHit *earlier, const BurstHit *later)
{
	FrameState before = hit_frame(earlier, meter->points.stack_bytes);
	FrameState after = hit_frame(later, meter->points.stack_bytes);
	Number from = recipe_follow(&meter->carried_start, &before);
	Number to = recipe_follow(&meter->carried_start, &after);

	if (meter->carried_step == 0 || !from.known || !to.known)
		return -1;
	return (double)number_signed((Number){ true, to.narrow, to.bits - from.bits }) /
	       (double)meter->carried_step;
}

bool meter_finds_link(const Meter *meter, ListSource source, const BurstHit *first,
		      const BurstHit *second)
{
	FrameState before = hit_frame(first, meter->points.stack_bytes);
	FrameState after = hit_frame(second, meter->points.stack_bytes);
	Trail trail = { source.pid, chain_read(&meter->chain, &meter->header_links, &before),
			recipe_follow(&meter->header_position, &before).bits,
			recipe_follow(&meter->header_position, &after).bits };

	return lists_walk(source.lists, &trail, 1).outcome == WALK_ARRIVED;
}
