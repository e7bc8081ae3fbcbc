#include "daemon/worker/counts/spotter.h"

#include "base/ids.h"

#define WITNESS_BYTES 256

typedef struct {
	Dial dial;
	double first_run_lightness; /* The scale of all others. */
} Entry;

struct Spotter {
	Ledger *ledger;
	Ids *ids;
	GArray *entries;
};

Spotter *spotter_create(Ledger *ledger)
{
	Spotter spotter = { ledger, ids_create(), g_array_new(FALSE, FALSE, sizeof(Entry)) };

	return g_memdup2(&spotter, sizeof(spotter));
}

void spotter_destroy(Spotter *spotter)
{
	g_array_unref(spotter->entries);
	ids_destroy(spotter->ids);
	g_free(spotter);
}

static Entry *entry_at(const Spotter *spotter, guint dial)
{
	return &g_array_index(spotter->entries, Entry, dial);
}

guint spotter_count_dials(const Spotter *spotter)
{
	return spotter->entries->len;
}

Dial spotter_dial(const Spotter *spotter, guint dial)
{
	return entry_at(spotter, dial)->dial;
}

gint spotter_find_dial(const Spotter *spotter, BlockId header, bool is_carried)
{
	return ids_find(spotter->ids, header.function, 2 * header.block + is_carried);
}

static guint add_dial(Spotter *spotter, BlockId header, OdometerKind kind, bool is_carried)
{
	guint dial = 0;

	if (ids_add(spotter->ids, header.function, 2 * header.block + is_carried, &dial))
		g_array_append_vals(spotter->entries,
				    &(Entry){ .dial = { header, kind, is_carried } }, 1);
	return dial;
}

static EvidenceKey key_of(EvidenceKind kind, BlockId block, guint per)
{
	return (EvidenceKey){ kind, MEASURE_REGISTERS, block, { block.function, per } };
}

/* A run is sampled in proportion to its work, so each sample stands for 1 / work of an entry.
 * `lightness` is that of an iteration. */
static void note_trips(Spotter *spotter, BlockId header, const LoopReading *loop, double lightness)
{
	EvidenceSums sums = evidence_observe(lightness / loop->trips, lightness);

	sums.yy_per_x += sums.x * loop->trips_variance;
	ledger_add_sums(spotter->ledger, key_of(EVIDENCE_TRIPS, header, header.block), &sums);
}

static void note_guard(Spotter *spotter, guint function, const GuardReading *guard)
{
	for (guint i = 0; i < guard->way_count; i++)
		ledger_add(spotter->ledger,
			   key_of(guard->ways[i].is_header ? EVIDENCE_ENTRIES : EVIDENCE_RATIO,
				  (BlockId){ function, guard->ways[i].block }, guard->block),
			   1, guard->ways[i].share);
	ledger_add(spotter->ledger,
		   key_of(EVIDENCE_AVOIDED, (BlockId){ function, guard->avoids }, guard->block), 1,
		   guard->trusted);
	ledger_add(spotter->ledger,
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

/* `inner` is the loop within it that the sample is in, or NULL. */
static void add_sighting(Sightings *sightings, guint dial, const LoopReading *loop,
			 const LoopReading *inner, double lightness, const guint64 *around)
{
	guint64 registers = odometers_hash(around[BY_REGISTERS], loop->fixed_registers);

	if (sightings->count < MAX_SIGHTINGS)
		sightings->items[sightings->count++] = (Sighting){
			.dial = dial,
			.reading = *loop,
			.lightness = lightness,
			.row_size = inner ? inner->row_size : 0,
			.row_header = inner ? inner->header : 0,
			.witnesses = { registers, odometers_hash(registers ^ around[BY_STACK_TOO],
								 loop->fixed_slots) },
		};
}

/* From the outermost frame inwards, since a caller knows its callee's arguments. */
static void read_frames(Spotter *spotter, const SampleRecord *sample, MileageFrame *frames,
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
			note_guard(spotter, function, &reading->guards[j]);
		for (guint j = 0; j < reading->loop_count; j++) {
			LoopReading *loop = &reading->loops[j];

			/* Without stacks, the time of a loop with its callees is not known. */
			if (loop->has_calls && sample->stack_end == STACK_NOT_TAKEN)
				loop->kind = ODOMETER_NONE;
		}
	}
}

/* Beside the last sighting, which is of `outer_dial` unless there was no room. */
static void add_carried(Spotter *spotter, Sightings *sightings, guint outer_dial,
			const LoopReading *inner)
{
	BlockId header = { spotter_dial(spotter, outer_dial).header.function, inner->header };

	if (!inner->may_carry || !inner->counters[0].position.known ||
	    sightings->count == MAX_SIGHTINGS)
		return;

	Sighting *carried = &sightings->items[sightings->count++];
	*carried = carried[-1];
	carried->dial = add_dial(spotter, header, ODOMETER_UNEVEN, true);
	carried->outer_dial = outer_dial;
	carried->reading = (LoopReading){ .has_calls = carried->reading.has_calls,
					  .kind = ODOMETER_UNEVEN,
					  .counters = { inner->counters[0] } };
	carried->lightness = carried->row_size = 0;
}

/* From the lightness of one of a loop's iterations to that of its whole run. */
static double find_run_lightness(Entry *entry, const LoopReading *loop, double lightness)
{
	double run = (lightness ?: 1) / loop->trips;

	entry->first_run_lightness = entry->first_run_lightness ?: run;
	return run / entry->first_run_lightness;
}

static void list_sightings(Spotter *spotter, const SampleRecord *sample, const MileageFrame *frames,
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

			guint dial = add_dial(spotter, header, loop->kind, false);
			if (loop->kind != ODOMETER_NONE)
				add_sighting(sightings, dial, loop, j > 0 ? &loop[-1] : NULL,
					     lightness, around);
			if (loop->kind != ODOMETER_NONE && j > 0)
				add_carried(spotter, sightings, dial, &loop[-1]);
			if (loop->trips > 0 && !sample->is_echo)
				note_trips(spotter, header, loop, lightness ?: 1);
			if (loop->trips > 0)
				lightness = find_run_lightness(entry_at(spotter, dial), loop,
							       lightness);
		}
	}
}

void spotter_take(Spotter *spotter, const SampleRecord *sample, MileageFrame *frames, guint count,
		  Sightings *sightings)
{
	FrameReading readings[MILEAGE_FRAMES];

	read_frames(spotter, sample, frames, count, readings);
	list_sightings(spotter, sample, frames, readings, count, sightings);
}
