#include "daemon/worker/counts/mileage.h"

#include <math.h>

#include "base/ids.h"
#include "daemon/worker/counts/hiker.h"

#define THREAD_SLOTS 1024
#define MAX_SIGHTINGS 12
#define WITNESS_BYTES 256
#define MOST_BETWEEN_RUNS 0.05
/* How far a sample's cost may be from that in a trial, as a part of it. */
#define TRIAL_COST_ERROR 0.8
/* How far a sample's cost to one loop may be from that to another, as a part of it. */
#define COST_VARIATION 0.25
/* Where the registers let restarts through, the stack is used up to so many times their error. */
#define STACK_PREFERENCE 1.5

/* Two samples are taken to be in one run of a loop if nothing that a run leaves alone has changed.
 * Stack memory is the better witness, but a loop may write to it through pointers; so pairs are
 * summed both ways, and the second is used where the first lets restarts through. */
enum {
	BY_REGISTERS,
	BY_STACK_TOO,
	WITNESS_COUNT
};

typedef struct {
	BlockId header;
	OdometerKind kind;
	/* It follows that loop's counter through a run of the loop around it. */
	bool is_carried;
	Hiker hiker; /* For a chain. */
	Pairs pairs[WITNESS_COUNT];
	double first_run_lightness; /* The scale of all others. */
	double samples;
	double steady_samples;
	bool changed;
	bool has_rate;
} Meter;

/* A loop that a sample was in. */
typedef struct {
	guint meter;
	LoopReading reading;
	double lightness; /* As a Gap has it. */
	/* A carried counter shows only in its own loop. Elsewhere in the loop around it, which has
	 * that meter, the last reading stands, and has this age. */
	guint outer_meter;
	double age;
	guint64 witnesses[WITNESS_COUNT];
	Stretch stretches[WITNESS_COUNT];
} Sighting;

typedef struct {
	guint count;
	Sighting items[MAX_SIGHTINGS];
} Sightings;

/* A thread's last sample. */
typedef struct {
	guint tid;
	guint64 sleeps;
	guint64 time_ns;
	guint64 waited_ns;
	Sightings sightings;
} Thread;

struct Mileage {
	Ledger *ledger;
	Lists *lists;
	SampleCost usual_cost; /* From the loop that shows it best. */
	Ids *meter_ids;
	GArray *meters;
	Thread *threads[THREAD_SLOTS];
};

Mileage *mileage_create(Ledger *ledger, Lists *lists)
{
	Mileage *mileage = g_new0(Mileage, 1);

	mileage->ledger = ledger;
	mileage->lists = lists;
	mileage->usual_cost.error = INFINITY;
	mileage->meter_ids = ids_create();
	mileage->meters = g_array_new(FALSE, TRUE, sizeof(Meter));
	return mileage;
}

void mileage_destroy(Mileage *mileage)
{
	for (guint i = 0; i < THREAD_SLOTS; i++)
		g_free(mileage->threads[i]);
	g_array_unref(mileage->meters);
	ids_destroy(mileage->meter_ids);
	g_free(mileage);
}

static EvidenceKey key_of(EvidenceKind kind, BlockId block, guint per)
{
	return (EvidenceKey){ kind, MEASURE_REGISTERS, block, { block.function, per } };
}

static Meter *meter_at(const Mileage *mileage, guint id)
{
	return &g_array_index(mileage->meters, Meter, id);
}

static guint find_meter(Mileage *mileage, BlockId header, OdometerKind kind, bool is_carried)
{
	guint id = 0;

	if (ids_add(mileage->meter_ids, header.function, 2 * header.block + is_carried, &id)) {
		g_array_set_size(mileage->meters, id + 1);
		meter_at(mileage, id)->header = header;
		meter_at(mileage, id)->kind = kind;
		meter_at(mileage, id)->is_carried = is_carried;
	}
	return id;
}

/* A run is sampled in proportion to its work, so each sample stands for 1 / work of an entry.
 * `lightness` is that of an iteration. */
static void note_trips(Mileage *mileage, BlockId header, const LoopReading *loop, double lightness)
{
	EvidenceSums sums = evidence_observe(lightness / loop->trips, lightness);

	sums.yy_per_x += sums.x * loop->trips_variance;
	ledger_add_sums(mileage->ledger, key_of(EVIDENCE_TRIPS, header, header.block), &sums);
}

static void note_guard(Mileage *mileage, guint function, const GuardReading *guard)
{
	for (guint i = 0; i < guard->way_count; i++)
		ledger_add(mileage->ledger,
			   key_of(guard->ways[i].is_header ? EVIDENCE_ENTRIES : EVIDENCE_RATIO,
				  (BlockId){ function, guard->ways[i].block }, guard->block),
			   1, guard->ways[i].share);
	ledger_add(mileage->ledger,
		   key_of(EVIDENCE_AVOIDED, (BlockId){ function, guard->avoids }, guard->block), 1,
		   guard->trusted);
	ledger_add(mileage->ledger,
		   key_of(EVIDENCE_AVOIDED, (BlockId){ function, guard->goes_to }, guard->block), 1,
		   0);
}

/* A caller's frame stands still for as long as its callee runs. */
static void add_caller(guint64 *witnesses, const MileageFrame *caller)
{
	const FrameState *state = &caller->state;
	guint64 hash = odometers_hash(witnesses[BY_REGISTERS], caller->place.address.value);

	for (guint cell = 0; cell < CELL_REGISTERS; cell++)
		if (state->known & CELLS_CALLEE_SAVED & 1U << cell)
			hash = odometers_hash(hash, state->registers[cell]);
	witnesses[BY_REGISTERS] = hash;
	for (gint32 offset = 0; offset < WITNESS_BYTES; offset += 8)
		witnesses[BY_STACK_TOO] = odometers_hash(
			witnesses[BY_STACK_TOO],
			ingredient_read((Ingredient){ FROM_SLOT, CELL_RSP, offset, NULL }, state)
				.bits);
}

static void add_sighting(Sightings *sightings, guint meter, const LoopReading *loop,
			 double lightness, const guint64 *around)
{
	guint64 registers = odometers_hash(around[BY_REGISTERS], loop->fixed_registers);

	if (sightings->count < MAX_SIGHTINGS)
		sightings->items[sightings->count++] = (Sighting){
			.meter = meter,
			.reading = *loop,
			.lightness = lightness,
			.witnesses = { registers, odometers_hash(registers ^ around[BY_STACK_TOO],
								 loop->fixed_slots) },
		};
}

/* From the outermost frame inwards, since a caller knows its callee's arguments. */
static void read_frames(Mileage *mileage, const SampleRecord *sample, MileageFrame *frames,
			guint count, FrameReading *readings)
{
	for (guint i = count; i-- > 0;) {
		FrameReading *reading = &readings[i];
		guint function = frames[i].place.id.function;

		reading->loop_count = 0;
		if (!frames[i].odometers)
			continue;
		odometers_read(frames[i].odometers, frames[i].place, i > 0, &frames[i].state,
			       reading);
		if (i > 0 && frames[i - 1].place.code &&
		    place_calls(frames[i].place, frames[i - 1].place.code))
			memcpy(frames[i - 1].state.arguments, reading->arguments,
			       sizeof(reading->arguments));
		for (guint j = 0; j < reading->guard_count && !sample->is_echo; j++)
			note_guard(mileage, function, &reading->guards[j]);
		for (guint j = 0; j < reading->loop_count; j++) {
			LoopReading *loop = &reading->loops[j];

			/* Without stacks, the time of a loop with its callees is not known. */
			if (loop->has_calls && sample->stack_end == STACK_NOT_TAKEN)
				loop->kind = ODOMETER_NONE;
		}
	}
}

/* Beside the last sighting, which is of `outer_meter` unless there was no room. */
static void add_carried(Mileage *mileage, Sightings *sightings, guint outer_meter,
			const LoopReading *inner)
{
	BlockId header = { meter_at(mileage, outer_meter)->header.function, inner->header };

	if (!inner->may_carry || !inner->counters[0].position.known ||
	    sightings->count == MAX_SIGHTINGS)
		return;

	Sighting *carried = &sightings->items[sightings->count++];
	*carried = carried[-1];
	carried->meter = find_meter(mileage, header, ODOMETER_UNEVEN, true);
	carried->outer_meter = outer_meter;
	carried->reading =
		(LoopReading){ .kind = ODOMETER_UNEVEN, .counters = { inner->counters[0] } };
	carried->lightness = 0;
}

/* From the lightness of one of a loop's iterations to that of its whole run. */
static double find_run_lightness(Meter *meter, const LoopReading *loop, double lightness)
{
	double run = (lightness ?: 1) / loop->trips;

	meter->first_run_lightness = meter->first_run_lightness ?: run;
	return run / meter->first_run_lightness;
}

static void list_sightings(Mileage *mileage, const SampleRecord *sample, const MileageFrame *frames,
			   const FrameReading *readings, guint count, Sightings *sightings)
{
	double lightness = 0;

	sightings->count = 0;
	for (guint i = 0; i < count; i++) {
		guint64 around[WITNESS_COUNT] = { 0 };

		/* Only the nearest caller: how many more were in the copy depends on the callees.
		 */
		if (readings[i].loop_count > 0 && i + 1 < count)
			add_caller(around, &frames[i + 1]);
		for (guint j = 0; j < readings[i].loop_count; j++) {
			const LoopReading *loop = &readings[i].loops[j];
			BlockId header = { frames[i].place.id.function, loop->header };

			if (loop->kind == ODOMETER_NONE && loop->trips == 0)
				continue;

			guint meter = find_meter(mileage, header, loop->kind, false);
			if (loop->kind != ODOMETER_NONE)
				add_sighting(sightings, meter, loop, lightness, around);
			if (loop->kind != ODOMETER_NONE && j > 0)
				add_carried(mileage, sightings, meter, &loop[-1]);
			if (loop->trips > 0 && !sample->is_echo)
				note_trips(mileage, header, loop, lightness ?: 1);
			if (loop->trips > 0)
				lightness = find_run_lightness(meter_at(mileage, meter), loop,
							       lightness);
		}
	}
}

/* How long the thread ran since its last sample, in the unit of weights; 0 if that is not known. */
static double time_since(const Thread *thread, const SampleRecord *sample)
{
	guint64 waited_ns = sample->waited_ns - thread->waited_ns;
	guint64 elapsed_ns = sample->header.time_ns - thread->time_ns;

	if (thread->tid != sample->tid || sample->lost || sample->missed_us ||
	    sample->sleeps != thread->sleeps || waited_ns >= elapsed_ns)
		return 0;
	if (sample->own_part && (!sample->has_waits || sample->source == SOURCE_CYCLES))
		return 0;
	/* An event on a thread counts only while that runs. */
	if (!sample->has_waits)
		return (double)sample->weight;
	if (sample->source == SOURCE_CYCLES)
		return waited_ns == 0 ? (double)sample->weight : 0;
	return (double)(elapsed_ns - waited_ns);
}

static Sighting *find_sighting(Sightings *sightings, guint meter)
{
	for (guint i = 0; i < sightings->count; i++)
		if (sightings->items[i].meter == meter)
			return &sightings->items[i];
	return NULL;
}

static void note_sighting(Meter *meter, Gap gap)
{
	meter->samples++;
	for (guint i = 0; i < WITNESS_COUNT; i++)
		pairs_note_sample(&meter->pairs[i], gap);
}

typedef enum {
	UNPAIRED,
	PAIRED,
	UNTRIED,
} Pairing;

static Pairing pair_up(Mileage *mileage, guint pid, const Sighting *before, const Sighting *now,
		       Gap gap, gint64 *iterations)
{
	Meter *meter = meter_at(mileage, before->meter);

	if (meter->kind == ODOMETER_CHAIN &&
	    !(lists_can_read(mileage->lists, pid) &&
	      hiker_would_walk(&meter->hiker, mileage->lists, &meter->pairs[BY_REGISTERS], gap)))
		return UNTRIED;
	if (!now || gap.time == 0 ||
	    before->witnesses[BY_REGISTERS] != now->witnesses[BY_REGISTERS])
		return UNPAIRED;
	if (meter->kind != ODOMETER_CHAIN)
		return odometers_distance(&before->reading, &now->reading, iterations) ? PAIRED
										       : UNPAIRED;
	if (!hiker_can_follow(&before->reading, &now->reading))
		return UNPAIRED;

	ListWalk walk = hiker_walk(&meter->hiker, mileage->lists, pid, &before->reading,
				   &now->reading, gap);
	*iterations = walk.outcome == WALK_ARRIVED ? (gint64)walk.links : -1;
	return walk.outcome == WALK_TOO_DEAR ? UNTRIED : PAIRED;
}

/* Whatever the witnesses say, which may only have been hidden or overwritten. Of two places in
 * different lists, either may be the further. */
static double find_chance_of_turn(const Sighting *before, const Sighting *now)
{
	if (now && now->reading.kind == ODOMETER_CHAIN)
		return before->witnesses[BY_REGISTERS] != now->witnesses[BY_REGISTERS] ? 0.5 : 0;
	return now && odometers_turned(&before->reading, &now->reading);
}

static void follow(Mileage *mileage, guint pid, Sighting *before, Sighting *now, Gap gap)
{
	Meter *meter = meter_at(mileage, before->meter);
	gint64 iterations = 0;
	Pairing pairing = pair_up(mileage, pid, before, now, gap, &iterations);

	gap.lightness = now ? now->lightness : 0;
	for (guint i = 0; i < WITNESS_COUNT; i++) {
		if (pairing == UNTRIED) {
			pairs_skip(&meter->pairs[i], &before->stretches[i]);
		} else if (pairing == PAIRED && before->witnesses[i] == now->witnesses[i]) {
			now->stretches[i] = before->stretches[i];
			pairs_add(&meter->pairs[i], &now->stretches[i], gap, iterations);
		} else {
			pairs_end_run(&meter->pairs[i], &before->stretches[i], gap);
			pairs_note_turn(&meter->pairs[i], gap, find_chance_of_turn(before, now));
		}
	}
	meter->changed = true;
}

/* True if a carried counter's reading must stand for a while longer. */
static bool keep_carried(const Mileage *mileage, const Sighting *before, Sightings *now, Gap gap)
{
	const Sighting *outer = find_sighting(now, before->outer_meter);

	if (!meter_at(mileage, before->meter)->is_carried || !outer || gap.time == 0 ||
	    outer->witnesses[BY_REGISTERS] != before->witnesses[BY_REGISTERS] ||
	    now->count == MAX_SIGHTINGS)
		return false;
	now->items[now->count] = *before;
	now->items[now->count++].age += gap.time;
	return true;
}

void mileage_take(Mileage *mileage, const SampleRecord *sample, MileageFrame *frames, guint count)
{
	Thread **slot = &mileage->threads[sample->tid % THREAD_SLOTS];
	Thread *thread = *slot = *slot ?: g_new0(Thread, 1);
	FrameReading readings[MILEAGE_FRAMES];
	Sightings now;

	/* A sample that had to wait for its stack comes late. */
	if (sample->header.time_ns <= thread->time_ns)
		return;
	read_frames(mileage, sample, frames, count, readings);
	list_sightings(mileage, sample, frames, readings, count, &now);

	Gap gap = { time_since(thread, sample), (double)sample->weight, 0 };
	for (guint i = 0; i < thread->sightings.count; i++) {
		Sighting *before = &thread->sightings.items[i];
		Sighting *again = find_sighting(&now, before->meter);

		meter_at(mileage, before->meter)->steady_samples +=
			again && !sample->is_echo && gap.time > 0 &&
			sample->waited_ns == thread->waited_ns;
		if (again || !keep_carried(mileage, before, &now, gap))
			follow(mileage, sample->header.pid, before, again,
			       (Gap){ gap.time > 0 ? gap.time + before->age : 0, gap.usual_time,
				      0 });
	}
	for (guint i = 0; i < now.count && !sample->is_echo; i++)
		note_sighting(meter_at(mileage, now.items[i].meter),
			      (Gap){ gap.time, gap.usual_time, now.items[i].lightness });
	thread->tid = sample->tid;
	thread->sleeps = sample->sleeps;
	thread->time_ns = sample->header.time_ns;
	thread->waited_ns = sample->waited_ns;
	thread->sightings.count = now.count;
	memcpy(thread->sightings.items, now.items, now.count * sizeof(Sighting));
}

/* Empty if the pairs cannot be believed, by either witness. */
static PairRate find_rate(const Mileage *mileage, const Meter *meter)
{
	PairRate rates[WITNESS_COUNT];
	bool is_sound[WITNESS_COUNT];

	for (guint i = 0; i < WITNESS_COUNT; i++)
		is_sound[i] = pairs_find_rate(&meter->pairs[i], mileage->usual_cost, &rates[i]);

	bool needs_stack =
		!is_sound[BY_REGISTERS] ||
		(pairs_went_backwards(&meter->pairs[BY_REGISTERS]) &&
		 rates[BY_STACK_TOO].error < STACK_PREFERENCE * rates[BY_REGISTERS].error);
	guint witness = needs_stack ? BY_STACK_TOO : BY_REGISTERS;

	return is_sound[witness] ? rates[witness] : (PairRate){ .error = INFINITY };
}

PairRate mileage_find_rate(const Mileage *mileage, BlockId header, bool is_carried)
{
	gint id = ids_find(mileage->meter_ids, header.function, 2 * header.block + is_carried);

	return id < 0 ? (PairRate){ .error = INFINITY }
		      : find_rate(mileage, meter_at(mileage, (guint)id));
}

static void note_cost(Mileage *mileage, SampleCost cost, double trial_cost)
{
	cost.error = hypot(cost.error, COST_VARIATION * MAX(cost.share, trial_cost));
	if (cost.error <= mileage->usual_cost.error)
		mileage->usual_cost = cost;
}

/* The share of the time of the loop around this one that is spent outside this one. */
static double find_share_between_runs(const Census *census, BlockId header)
{
	const FunctionCensus *function = census_function(census, header.function);
	gint loop = function_block(function->code, header.block)->loop;
	gint parent = function_loop(function->code, (guint)loop)->parent;

	return 1 - function->loops[loop].total.weight / function->loops[parent].total.weight;
}

static EvidenceSums allow_for_resuming(EvidenceSums rate, double share_between_runs)
{
	evidence_widen(&rate, 2 * share_between_runs);
	return share_between_runs <= MOST_BETWEEN_RUNS ? rate : (EvidenceSums){ 0 };
}

void mileage_settle(Mileage *mileage, const Census *census, double trial_cost)
{
	if (isinf(mileage->usual_cost.error) && trial_cost > 0)
		mileage->usual_cost = (SampleCost){ trial_cost, TRIAL_COST_ERROR * trial_cost };
	for (guint i = 0; i < mileage->meters->len; i++) {
		Meter *meter = meter_at(mileage, i);

		if (!meter->changed)
			continue;

		EvidenceSums steady = evidence_observe(meter->samples, meter->steady_samples);
		PairRate rate = find_rate(mileage, meter);
		meter->changed = false;
		if (rate.sums.count > 0)
			note_cost(mileage, rate.cost, trial_cost);
		if (meter->kind == ODOMETER_RESUMING)
			rate.sums = allow_for_resuming(
				rate.sums, find_share_between_runs(census, meter->header));
		if (meter->kind == ODOMETER_UNEVEN || (rate.sums.count == 0 && !meter->has_rate))
			continue;
		ledger_set(mileage->ledger,
			   key_of(EVIDENCE_RATE, meter->header, meter->header.block), &rate.sums);
		ledger_set(mileage->ledger,
			   key_of(EVIDENCE_STEADY, meter->header, meter->header.block), &steady);
		meter->has_rate = rate.sums.count > 0;
	}
}
