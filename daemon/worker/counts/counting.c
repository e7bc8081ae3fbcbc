#include "daemon/worker/counts/counting.h"

#include "base/compare.h"

/* Sites are looked up once a second, or when this many samples have met one that is unknown. The
 * number grows, since some never become known. */
#define FIRST_PATIENCE_SAMPLES 4
/* A function is analysed once it has been in this many stacks, and up to a limit on memory. */
#define HOT_SAMPLES 6
#define MAX_ANALYSED_BLOCKS (48 << 10)
/* The share of the time, with its callees, that makes its loops worth reading. */
#define WARM_SHARE 0.002

struct Counting {
	ProfileWriter *writer;
	Resolver *resolver;
	Unwinder *unwinder;
	Ledger *ledger;
	Census *census;
	Lists *lists;
	Mileage *mileage;
	GHashTable *odometers; /* By Function; NULL for one that cannot have any. */
	guint analysed_blocks;
	guint64 unknown_samples;
	guint64 patience_samples;
};

static void destroy_odometers(void *odometers)
{
	if (odometers)
		odometers_destroy(odometers);
}

Counting *counting_create(ProfileWriter *writer, Resolver *resolver, Unwinder *unwinder)
{
	Counting counting = { .writer = writer,
			      .resolver = resolver,
			      .unwinder = unwinder,
			      .ledger = ledger_create(),
			      .census = census_create(),
			      .lists = lists_create(),
			      .patience_samples = FIRST_PATIENCE_SAMPLES };

	counting.mileage = mileage_create(counting.ledger, counting.lists);
	counting.odometers = g_hash_table_new_full(NULL, NULL, NULL, destroy_odometers);
	return g_memdup2(&counting, sizeof(counting));
}

void counting_destroy(Counting *counting)
{
	g_hash_table_unref(counting->odometers);
	mileage_destroy(counting->mileage);
	lists_destroy(counting->lists);
	ledger_destroy(counting->ledger);
	census_destroy(counting->census);
	g_free(counting);
}

static Place find_place(Counting *counting, const GArray *space, ProcessAddr address)
{
	return resolver_find_place(counting->resolver,
				   resolver_find_user_site(counting->resolver, space, address));
}

static void hurry_look_up(Counting *counting)
{
	if (++counting->unknown_samples < counting->patience_samples)
		return;
	counting->patience_samples += counting->patience_samples / 4 + 1;
	resolver_look_up(counting->resolver);
}

/* With its callees. An echo may be the first to meet a function. */
static Amount find_time(const Counting *counting, Place place)
{
	const FunctionCensus *function = census_function(counting->census, place.id.function);

	return function ? function->whole.total : (Amount){ 0 };
}

static Odometers *find_odometers(Counting *counting, Place place)
{
	void *odometers = NULL;

	if (!place.code ||
	    g_hash_table_lookup_extended(counting->odometers, place.code, NULL, &odometers))
		return odometers;
	if (find_time(counting, place).samples < HOT_SAMPLES ||
	    counting->analysed_blocks > MAX_ANALYSED_BLOCKS)
		return NULL;
	odometers = odometers_create(place.code);
	counting->analysed_blocks += odometers ? place.code->blocks->len : 0;
	g_hash_table_insert(counting->odometers, (void *)place.code, odometers);
	return odometers;
}

static FrameState describe_frame(const SampleRecord *sample, const UnwindState *state)
{
	StackCopy top = unwinder_stack_top(sample);
	FrameState frame = { .known = state->known,
			     .stack = top.bytes,
			     .stack_start = top.start,
			     .stack_bytes = top.size_bytes };

	memcpy(frame.registers, state->registers, sizeof(frame.registers));
	return frame;
}

/* A compiler that has seen a callee may keep its own counters in any register that that leaves. */
static void keep_untouched_registers(const MileageFrame *callee, FrameState *caller)
{
	if (callee->odometers)
		caller->known |=
			callee->state.known & odometers_untouched_registers(callee->odometers);
}

static bool is_in_warm_loop(const Counting *counting, Place place)
{
	gint loop = place.code ? function_block(place.code, place.id.block)->loop : NO_INDEX;

	return loop != NO_INDEX && find_time(counting, place).weight >=
					   WARM_SHARE * census_total_time(counting->census).weight;
}

/* Up to the outermost loop that can be read, and its caller, whose frame tells its runs apart. */
static guint count_useful_frames(Counting *counting, const Place *places, guint depth)
{
	guint count = MIN(depth, MILEAGE_FRAMES);

	while (count > 0 && !(is_in_warm_loop(counting, places[count - 1]) &&
			      find_odometers(counting, places[count - 1])))
		count--;
	return count > 0 ? MIN(count + 1, MIN(depth, MILEAGE_FRAMES)) : 0;
}

static void read_odometers(Counting *counting, const SampleRecord *sample, const GArray *space,
			   const Stack *stack, const Place *places)
{
	MileageFrame frames[MILEAGE_FRAMES];
	UnwindState state = unwinder_first_frame(sample);
	guint useful = count_useful_frames(counting, places, stack->count + 1);
	guint count = 0;

	for (bool more = sample->has_registers && useful > 0; more; count++) {
		bool guessed = false;

		frames[count] =
			(MileageFrame){ places[count], find_odometers(counting, places[count]),
					describe_frame(sample, &state) };
		if (count > 0 && places[count].code && places[count - 1].code &&
		    place_calls(places[count], places[count - 1].code))
			keep_untouched_registers(&frames[count - 1], &frames[count].state);
		more = count + 1 < useful &&
		       unwinder_step(counting->unwinder, space, unwinder_stack_top(sample), &state,
				     &guessed) == STACK_GOES_ON &&
		       state.address == stack->callers[count].value;
	}
	mileage_take(counting->mileage, sample, frames, count);
}

void counting_take(Counting *counting, const SampleRecord *sample, const GArray *space,
		   const Stack *stack)
{
	Amount amount = { 1, (double)sample->weight };
	/* The first stands for the kernel. */
	Place with_kernel[MAX_STACK_FRAMES + 2];
	Place *places = with_kernel + 1;

	if (!sample->process_addr || (sample->in_kernel && stack->end == STACK_NOT_TAKEN))
		return;
	with_kernel[0] = (Place){ 0 };
	places[0] = find_place(counting, space, (ProcessAddr){ sample->process_addr });
	if (sample->source == SOURCE_INSTRUCTIONS) {
		census_add_instructions(counting->census, *(places - sample->in_kernel), amount);
		return;
	}
	for (guint i = 0; i < stack->count; i++)
		places[i + 1] = find_place(counting, space, stack->callers[i]);
	if (!sample->is_echo)
		census_add_time(counting->census, places - sample->in_kernel,
				stack->count + 1 + sample->in_kernel, amount);
	read_odometers(counting, sample, space, stack, places);
	if (!places->code)
		hurry_look_up(counting);
}

void counting_flush(Counting *counting)
{
	mileage_settle(counting->mileage, counting->census);
	ledger_flush(counting->ledger, counting->writer);
}

Ledger *counting_ledger(Counting *counting)
{
	return counting->ledger;
}

Lists *counting_lists(Counting *counting)
{
	return counting->lists;
}

const Mileage *counting_mileage(const Counting *counting)
{
	return counting->mileage;
}

const Census *counting_census(const Counting *counting)
{
	return counting->census;
}

Odometers *counting_odometers(const Counting *counting, const Function *code)
{
	return g_hash_table_lookup(counting->odometers, code);
}

static gint hottest_first(gconstpointer a, gconstpointer b)
{
	double left = ((const HotLoop *)a)->share;
	double right = ((const HotLoop *)b)->share;

	return COMPARE(right, left);
}

/* The caller frees the array. */
static double *sum_loop_weights(const FunctionCensus *function)
{
	double *weights = g_new0(double, function->code->loops->len);

	for (guint i = 0; i < function->code->blocks->len; i++)
		if (function_block(function->code, i)->loop != NO_INDEX)
			weights[function_block(function->code, i)->loop] +=
				function->time[i].weight;
	return weights;
}

GArray *counting_find_uncounted(const Counting *counting, const Estimate *estimate,
				double least_share, double most_error)
{
	GArray *loops = g_array_new(FALSE, FALSE, sizeof(HotLoop));
	double total = MAX(census_total_time(counting->census).weight, 1);

	for (guint id = 0; id < census_function_count(counting->census); id++) {
		const FunctionCensus *function = census_function(counting->census, id);

		if (!function || function->whole.total.weight < least_share * total)
			continue;

		g_autofree double *weights = sum_loop_weights(function);
		for (guint i = 0; i < function->code->loops->len; i++) {
			HotLoop loop = { id, function->code, i, weights[i] / total };
			Measure iterations = estimate_loop(estimate, id, i).iterations;

			if (loop.share >= least_share &&
			    (!measure_is_known(iterations) || iterations.error > most_error))
				g_array_append_val(loops, loop);
		}
	}
	g_array_sort(loops, hottest_first);
	return loops;
}
