#include "daemon/worker/counts/mileage.h"

#include "base/ids.h"
#include "daemon/worker/counts/pairs.h"
#include "daemon/worker/counts/workload.h"

#define THREAD_SLOTS 1024
#define MAX_SIGHTINGS 12
#define WITNESS_BYTES 256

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
	Pairs pairs[WITNESS_COUNT];
	Workload workloads[WITNESS_COUNT];
	double samples;
	double steady_samples;
	bool changed;
	bool has_rate;
} Meter;

/* A loop that a sample was in. */
typedef struct {
	guint meter;
	LoopReading reading;
	InnerWork work;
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
	Ids *meter_ids;
	GArray *meters;
	Thread *threads[THREAD_SLOTS];
};

Mileage *mileage_create(Ledger *ledger)
{
	Mileage *mileage = g_new0(Mileage, 1);

	mileage->ledger = ledger;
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

static guint find_meter(Mileage *mileage, BlockId header)
{
	guint id = 0;

	if (ids_add(mileage->meter_ids, header.function, header.block, &id))
		g_array_append_vals(mileage->meters, &(Meter){ .header = header }, 1);
	return id;
}

/* A run is sampled in proportion to its trips, so each sample stands for 1 / trips of an entry. */
static void note_trips(Mileage *mileage, BlockId header, const LoopReading *loop)
{
	EvidenceSums sums = evidence_observe(1 / loop->trips, 1);

	sums.yy_per_x += loop->trips_variance / loop->trips;
	ledger_add_sums(mileage->ledger, key_of(EVIDENCE_TRIPS, header, header.block), &sums);
}

static void note_guard(Mileage *mileage, guint function, const GuardReading *guard)
{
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

static void add_sighting(Sightings *sightings, guint meter, const LoopReading *loop, InnerWork work,
			 const guint64 *around)
{
	guint64 registers = odometers_hash(around[BY_REGISTERS], loop->fixed_registers);

	if (sightings->count < MAX_SIGHTINGS)
		sightings->items[sightings->count++] = (Sighting){
			.meter = meter,
			.reading = *loop,
			.work = work,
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
		for (guint j = 0; j < reading->guard_count; j++)
			note_guard(mileage, function, &reading->guards[j]);
		for (guint j = 0; j < reading->loop_count; j++) {
			LoopReading *loop = &reading->loops[j];

			if (loop->trips > 0)
				note_trips(mileage, (BlockId){ function, loop->header }, loop);
			/* Without stacks, the time of a loop with its callees is not known. */
			loop->has_counters &=
				!loop->has_calls || sample->stack_end != STACK_NOT_TAKEN;
		}
	}
}

static void list_sightings(Mileage *mileage, const MileageFrame *frames,
			   const FrameReading *readings, guint count, Sightings *sightings)
{
	sightings->count = 0;
	for (guint i = 0; i < count; i++) {
		guint64 around[WITNESS_COUNT] = { 0 };
		InnerWork work = { 0 };

		/* Only the nearest caller: how many more were in the copy depends on the callees.
		 */
		if (readings[i].loop_count > 0 && i + 1 < count)
			add_caller(around, &frames[i + 1]);
		for (guint j = 0; j < readings[i].loop_count; j++) {
			const LoopReading *loop = &readings[i].loops[j];
			BlockId header = { frames[i].place.id.function, loop->header };

			if (loop->has_counters)
				add_sighting(sightings, find_meter(mileage, header), loop, work,
					     around);
			work = (InnerWork){ readings[i].loops[0].header,
					    (j ? work.trips : 1) * loop->trips };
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

static void note_sighting(Meter *meter, const Sighting *sighting)
{
	meter->samples++;
	for (guint i = 0; i < WITNESS_COUNT; i++)
		workload_add_sample(&meter->workloads[i], sighting->work);
}

static void follow(Meter *meter, Sighting *before, Sighting *now, double time)
{
	gint64 iterations = 0;
	bool paired =
		now && time > 0 && odometers_distance(&before->reading, &now->reading, &iterations);

	for (guint i = 0; i < WITNESS_COUNT; i++) {
		if (paired && before->witnesses[i] == now->witnesses[i]) {
			now->stretches[i] = before->stretches[i];
			pairs_add(&meter->pairs[i], &now->stretches[i], time, iterations);
			workload_add_pair(&meter->workloads[i], now->work);
		} else {
			pairs_end_run(&meter->pairs[i], &before->stretches[i]);
		}
	}
	meter->changed = true;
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
	list_sightings(mileage, frames, readings, count, &now);

	double time = time_since(thread, sample);
	for (guint i = 0; i < now.count; i++)
		note_sighting(&g_array_index(mileage->meters, Meter, now.items[i].meter),
			      &now.items[i]);
	for (guint i = 0; i < thread->sightings.count; i++) {
		Sighting *before = &thread->sightings.items[i];
		Sighting *again = find_sighting(&now, before->meter);
		Meter *meter = &g_array_index(mileage->meters, Meter, before->meter);

		meter->steady_samples +=
			again && time > 0 && sample->waited_ns == thread->waited_ns;
		follow(meter, before, again, time);
	}
	thread->tid = sample->tid;
	thread->sleeps = sample->sleeps;
	thread->time_ns = sample->header.time_ns;
	thread->waited_ns = sample->waited_ns;
	thread->sightings.count = now.count;
	memcpy(thread->sightings.items, now.items, now.count * sizeof(Sighting));
}

/* NULL if neither can be believed. */
static const Pairs *choose_pairs(const Meter *meter)
{
	const Pairs *loose = &meter->pairs[BY_REGISTERS];
	const Pairs *strict = &meter->pairs[BY_STACK_TOO];

	if (pairs_are_sound(strict) && (loose->backward_count > 0 || !pairs_are_sound(loose)))
		return strict;
	return pairs_are_sound(loose) ? loose : NULL;
}

void mileage_settle(Mileage *mileage)
{
	for (guint i = 0; i < mileage->meters->len; i++) {
		Meter *meter = &g_array_index(mileage->meters, Meter, i);
		const Pairs *pairs = choose_pairs(meter);
		EvidenceSums steady = evidence_observe(meter->samples, meter->steady_samples);
		EvidenceSums rate = { 0 };

		if (!meter->changed || (!pairs && !meter->has_rate))
			continue;
		if (pairs)
			rate = workload_correct(&meter->workloads[pairs - meter->pairs],
						pairs->stretches);
		ledger_set(mileage->ledger,
			   key_of(EVIDENCE_RATE, meter->header, meter->header.block), &rate);
		ledger_set(mileage->ledger,
			   key_of(EVIDENCE_STEADY, meter->header, meter->header.block), &steady);
		meter->has_rate = pairs != NULL;
		meter->changed = false;
	}
}
