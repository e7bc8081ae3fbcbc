#include "daemon/worker/counts/mileage.h"

#include <math.h>

#include "daemon/worker/counts/hiker.h"
#include "daemon/worker/counts/pauses.h"

#define THREAD_SLOTS 1024
#define LEAST_IN_ROWS 0.75
#define MOST_BETWEEN_RUNS 0.05
/* Where the registers let restarts through, the stack is used up to so many times their error. */
#define STACK_PREFERENCE 1.5

typedef struct {
	Hiker hiker; /* For a chain. */
	Pairs pairs[WITNESS_COUNT];
	double samples;
	double steady_samples;
	/* For a scouted odometer: its sightings, and those whose next sample was elsewhere. */
	double followed_count;
	double left_count;
	double row_samples; /* In the rows of a triangle, of the loop that has this header. */
	guint row_header;
	bool changed;
	bool has_rate;
} Meter;

/* A thread's last sample. */
typedef struct {
	guint tid;
	guint64 sleeps;
	guint64 time_ns;
	guint64 waited_ns;
	guint64 state; /* A hash of its registers. */
	Sightings sightings;
} Thread;

struct Mileage {
	Ledger *ledger;
	Lists *lists;
	Pauses pauses;
	SampleCost usual_cost; /* As last settled. */
	Spotter *spotter;
	GArray *meters; /* By dial. */
	Thread *threads[THREAD_SLOTS];
};

Mileage *mileage_create(Ledger *ledger, Lists *lists)
{
	Mileage *mileage = g_new0(Mileage, 1);

	mileage->ledger = ledger;
	mileage->lists = lists;
	mileage->usual_cost.error = INFINITY;
	mileage->spotter = spotter_create(ledger);
	mileage->meters = g_array_new(FALSE, TRUE, sizeof(Meter));
	return mileage;
}

void mileage_destroy(Mileage *mileage)
{
	for (guint i = 0; i < THREAD_SLOTS; i++)
		g_free(mileage->threads[i]);
	g_array_unref(mileage->meters);
	spotter_destroy(mileage->spotter);
	g_free(mileage);
}

static Meter *meter_at(const Mileage *mileage, guint id)
{
	return &g_array_index(mileage->meters, Meter, id);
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

static Sighting *find_sighting(Sightings *sightings, guint dial)
{
	for (guint i = 0; i < sightings->count; i++)
		if (sightings->items[i].dial == dial)
			return &sightings->items[i];
	return NULL;
}

static void note_sighting(Meter *meter, const Sighting *sighting, Gap gap)
{
	meter->samples++;
	if (sighting->row_size > 0 && meter->row_samples < meter->samples / 2 &&
	    sighting->row_header != meter->row_header) {
		meter->row_header = sighting->row_header;
		meter->row_samples = 0;
	}
	meter->row_samples += sighting->row_size > 0 && sighting->row_header == meter->row_header;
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
	Meter *meter = meter_at(mileage, before->dial);

	if (before->reading.kind == ODOMETER_CHAIN &&
	    !(lists_can_read(mileage->lists, pid) &&
	      hiker_would_walk(&meter->hiker, mileage->lists, &meter->pairs[BY_REGISTERS], gap)))
		return UNTRIED;
	if (!now || gap.time == 0 ||
	    before->witnesses[BY_REGISTERS] != now->witnesses[BY_REGISTERS])
		return UNPAIRED;
	if (before->reading.kind != ODOMETER_CHAIN)
		return odometers_distance(&before->reading, &now->reading, iterations) ? PAIRED
										       : UNPAIRED;
	if (!hiker_can_follow(&before->reading, &now->reading))
		return UNPAIRED;

	ListWalk walk = hiker_walk(&meter->hiker, mileage->lists, pid, &before->reading,
				   &now->reading, gap);
	*iterations = walk.outcome == WALK_ARRIVED ? (gint64)walk.links : -1;
	return walk.outcome == WALK_TOO_DEAR ? UNTRIED : PAIRED;
}

/* Of two places in different runs, either may be the further; and runs that rise through memory
 * never show a turn. Across a call, though, witnesses may only have been hidden or overwritten. */
static double find_chance_of_turn(const Sighting *before, const Sighting *now)
{
	if (!now)
		return 0;

	bool is_chain = now->reading.kind == ODOMETER_CHAIN;
	if ((is_chain || !now->reading.has_calls) &&
	    before->witnesses[BY_REGISTERS] != now->witnesses[BY_REGISTERS])
		return 0.5;
	return !is_chain && odometers_turned(&before->reading, &now->reading);
}

/* A triangle's short rows are many, and lie where few pairs reach. Counted in rows of the mean
 * size, its rate is steady, so that the pairs need not reach there. */
static double weigh_rows(const Meter *meter, const Sighting *before, const Sighting *now)
{
	double first = before->row_header == meter->row_header ? before->row_size : 0;
	double last = now->row_header == meter->row_header ? now->row_size : 0;

	if (meter->row_samples < LEAST_IN_ROWS * meter->samples || first + last == 0)
		return 1;
	return first > 0 && last > 0 ? (first + last) / 2 : first + last;
}

static void follow(Mileage *mileage, guint pid, Sighting *before, Sighting *now, Gap gap)
{
	Meter *meter = meter_at(mileage, before->dial);
	gint64 iterations = 0;
	Pairing pairing = pair_up(mileage, pid, before, now, gap, &iterations);

	if (before->reading.is_scouted && gap.time > 0) {
		meter->followed_count++;
		meter->left_count += !now;
	}
	gap.first_lightness = before->lightness;
	gap.lightness = now ? now->lightness : 0;
	for (guint i = 0; i < WITNESS_COUNT; i++) {
		if (pairing == UNTRIED) {
			pairs_skip(&meter->pairs[i], &before->stretches[i]);
		} else if (pairing == PAIRED && before->witnesses[i] == now->witnesses[i]) {
			now->stretches[i] = before->stretches[i];
			pairs_add(&meter->pairs[i], &now->stretches[i], gap,
				  (double)iterations * weigh_rows(meter, before, now));
		} else {
			pairs_end_run(&meter->pairs[i], &before->stretches[i], gap);
			pairs_note_turn(&meter->pairs[i], gap, find_chance_of_turn(before, now));
		}
	}
	meter->changed = true;
}

static guint64 hash_state(const SampleRecord *sample)
{
	guint64 hash = sample->in_kernel ? sample->kernel_addr : sample->process_addr;

	for (guint i = 0; i < REGISTER_COUNT; i++)
		hash = odometers_hash(hash, sample->registers[i]);
	return hash;
}

/* True if a carried counter's reading must stand for a while longer. */
static bool keep_carried(const Mileage *mileage, const Sighting *before, Sightings *now, Gap gap)
{
	const Sighting *outer = find_sighting(now, before->outer_dial);

	if (!spotter_dial(mileage->spotter, before->dial).is_carried || !outer || gap.time == 0 ||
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
	guint64 state = hash_state(sample);
	Sightings now;

	/* A sample that had to wait for its stack comes late. */
	if (sample->header.time_ns <= thread->time_ns)
		return;
	spotter_take(mileage->spotter, sample, frames, count, &now);
	g_array_set_size(mileage->meters, spotter_count_dials(mileage->spotter));

	Gap gap = { time_since(thread, sample), (double)sample->weight,
		    .end_ns = sample->header.time_ns };
	for (guint i = 0; i < thread->sightings.count; i++) {
		Sighting *before = &thread->sightings.items[i];
		Sighting *again = find_sighting(&now, before->dial);

		meter_at(mileage, before->dial)->steady_samples +=
			again && !sample->is_echo && gap.time > 0 &&
			sample->waited_ns == thread->waited_ns;
		if (again || !keep_carried(mileage, before, &now, gap))
			follow(mileage, sample->header.pid, before, again,
			       (Gap){ gap.time > 0 ? gap.time + before->age : 0, gap.usual_time,
				      .end_ns = gap.end_ns });
	}
	for (guint i = 0; i < now.count && !sample->is_echo; i++)
		note_sighting(meter_at(mileage, now.items[i].dial), &now.items[i],
			      (Gap){ gap.time, gap.usual_time, now.items[i].lightness,
				     .end_ns = gap.end_ns });
	pauses_add(&mileage->pauses, gap, state == thread->state);
	thread->state = state;
	thread->tid = sample->tid;
	thread->sleeps = sample->sleeps;
	thread->time_ns = sample->header.time_ns;
	thread->waited_ns = sample->waited_ns;
	thread->sightings.count = now.count;
	memcpy(thread->sightings.items, now.items, now.count * sizeof(Sighting));
}

/* A scouted odometer may go on from run to run, so that its pairs hold time outside the loop. They
 * can hold no more of it than the samples that follow one in the loop do. */
static PairRate allow_for_leaving(const Meter *meter, PairRate rate)
{
	double error = meter->left_count / MAX(meter->followed_count - meter->left_count, 1);

	evidence_widen(&rate.sums, error);
	rate.error = hypot(rate.error, error);
	return rate;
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

	return is_sound[witness] ? allow_for_leaving(meter, rates[witness])
				 : (PairRate){ .error = INFINITY };
}

PairRate mileage_find_rate(const Mileage *mileage, BlockId header, bool is_carried)
{
	gint id = spotter_find_dial(mileage->spotter, header, is_carried);

	return id < 0 ? (PairRate){ .error = INFINITY }
		      : find_rate(mileage, meter_at(mileage, (guint)id));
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

void mileage_settle(Mileage *mileage, const Census *census)
{
	mileage->usual_cost = pauses_cost(&mileage->pauses);
	for (guint i = 0; i < mileage->meters->len; i++) {
		Meter *meter = meter_at(mileage, i);
		Dial dial = spotter_dial(mileage->spotter, i);

		if (!meter->changed)
			continue;

		EvidenceSums steady = evidence_observe(meter->samples, meter->steady_samples);
		PairRate rate = find_rate(mileage, meter);
		meter->changed = false;
		if (dial.kind == ODOMETER_RESUMING)
			rate.sums = allow_for_resuming(
				rate.sums, find_share_between_runs(census, dial.header));
		if (dial.kind == ODOMETER_UNEVEN || (rate.sums.count == 0 && !meter->has_rate))
			continue;
		ledger_set(
			mileage->ledger,
			(EvidenceKey){ EVIDENCE_RATE, MEASURE_REGISTERS, dial.header, dial.header },
			&rate.sums);
		ledger_set(mileage->ledger,
			   (EvidenceKey){ EVIDENCE_STEADY, MEASURE_REGISTERS, dial.header,
					  dial.header },
			   &steady);
		meter->has_rate = rate.sums.count > 0;
	}
}
