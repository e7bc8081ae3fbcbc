#include "tools/calibrate/fit.h"

#include <math.h>
#include <string.h>

/* How far above a measured time a lower bound may be, for noise. */
#define NOISE 1.08
/* How much better than the table's ports others must fit, to replace them. */
#define BETTER_FIT 0.3

typedef struct {
	const Bench *bench;
	const Study *study;
	guint uops; /* the form's, with its loads and stores */
	double divider_cycles;
	double alone, mixed[STUDY_RIVALS];
} Evidence;

static double predict(const Evidence *evidence, const PortUses *ports, const Rival *rival,
		      guint rival_copies)
{
	Operation operation = evidence->study->operation;
	double uops = evidence->uops + evidence->study->helper_uops + rival_copies;
	double port_cycles[UARCH_MAX_PORTS];
	PortDemand demand = { 0 };

	operation.execute = (Stage){ ports->uses, ports->count, 1 };
	operation_demand(&operation, 1, &demand);
	if (rival)
		operation_demand(&rival->operation, rival_copies, &demand);
	return fmax(fmax(ports_spread(&demand, port_cycles), evidence->divider_cycles),
		    uops / evidence->bench->machine.parameters.issue_width);
}

static double misfit(const Evidence *evidence, const PortUses *ports)
{
	const Study *study = evidence->study;
	double alone = predict(evidence, ports, NULL, 0) / evidence->alone;
	double sum = 3 * fabs(alone - 1) + (alone > NOISE ? 10 : 0);

	/* Two turns on four ports look much like one on two, but would overstate a bound. */
	if (ports->count && ports->uses[0].uops > evidence->uops)
		sum += BETTER_FIT;
	for (guint i = 0; i < STUDY_RIVALS; i++) {
		const Rival *rival = &evidence->bench->rivals[study->operation.is_vector][i];

		if (isnan(evidence->mixed[i]))
			continue;

		double ratio = predict(evidence, ports, rival, study->rival_copies[i]) /
			       evidence->mixed[i];

		/* A real core can be slower than its ports allow, but never faster. */
		sum += ratio > 1 ? 3 * (ratio - 1) : 1 - ratio;
	}
	return sum;
}

typedef struct {
	PortUses ports;
	double misfit;
} Fit;

static void try_ports(const Evidence *evidence, const PortUses *ports, Fit *best)
{
	double error = misfit(evidence, ports);

	if (error < best->misfit - 0.02)
		*best = (Fit){ *ports, error };
}

/* Alone, and with each further unit that a rival needs. */
static void try_set(const Evidence *evidence, PortUse use, Fit *best)
{
	const Rival *rivals = evidence->bench->rivals[evidence->study->operation.is_vector];

	try_ports(evidence, &(PortUses){ { use }, 1 }, best);
	for (guint i = 0; i < STUDY_RIVALS; i++)
		if (!isnan(evidence->mixed[i]) && rivals[i].operation.execute.count > 1)
			try_ports(evidence,
				  &(PortUses){ { use, rivals[i].operation.execute.uses[1] }, 2 },
				  best);
}

/* The ports that do the form's kind of work. */
static guint32 domain_ports(const Evidence *evidence)
{
	const Rival *rivals = evidence->bench->rivals[evidence->study->operation.is_vector];
	PortUses simple = { 0 };
	guint32 ports = 0;

	if (!evidence->study->operation.is_vector) {
		ports_parse(evidence->bench->uarch, evidence->bench->uarch->simple_ports, &simple);
		return simple.uses[0].ports;
	}
	for (guint i = 0; i < STUDY_RIVALS && rivals[i].encoding; i++)
		ports |= rivals[i].operation.execute.uses[0].ports;
	return ports;
}

/* The candidates are the table's sets with other counts, and any one set. */
static PortUses fit_ports(const Evidence *evidence, const PortUses *listed)
{
	Fit best = { *listed, misfit(evidence, listed) - BETTER_FIT };
	guint32 domain = domain_ports(evidence);
	bool has_mixes = !isnan(evidence->mixed[0]);
	PortUses ports = *listed;

	/* Microcode is limited by the front end, which hides what its uops do. */
	if (evidence->uops > 4 &&
	    evidence->uops >
		    0.6 * evidence->alone * evidence->bench->machine.parameters.issue_width) {
		for (guint i = 0; i < ports.count; i++)
			ports.uses[i].uops =
				MIN(ports.uses[i].uops, MAX((guint)evidence->alone, 1));
		return ports;
	}
	for (guint uops = 1; uops <= 2 + 4 * evidence->alone; uops++) {
		for (guint i = 0; i < ports.count; i++)
			ports.uses[i].uops = uops;
		try_ports(evidence, &ports, &best);
	}
	if (evidence->study->operation.load.repeats || evidence->study->operation.store.repeats)
		try_ports(evidence, &(PortUses){ 0 }, &best);
	for (guint32 set = domain; set; set = has_mixes ? (set - 1) & domain : 0) {
		guint most = MAX(lround(evidence->alone * __builtin_popcount(set)), 1);

		for (guint uops = most > 4 ? most - 3 : 1; uops <= most; uops++)
			try_set(evidence, (PortUse){ set, uops }, &best);
	}
	return best.ports;
}

/* The front end's slots that the form takes, its loads and stores included. */
static guint measure_uops(const Bench *bench, Study *study, double alone)
{
	guint width = bench->machine.parameters.issue_width;
	double slots = trial_cycles(&study->padded) * width;
	guint others = study->padding_uops + study->helper_uops;
	double uops = slots - others;
	double listed = study->operation.uops;
	double most = MAX(alone * width * NOISE - study->helper_uops, 1);

	if (isnan(slots) || fabs(uops - listed) < 0.4 + 0.03 * slots)
		uops = listed;
	/* Microcode wastes the slots around it: the rest of the padding's last cycle, and up to a
	 * cycle that other work could fill. */
	else if (uops > 2.5)
		uops = MAX(uops - (width - 1 - (others - 1) % width), 3);
	if (uops > 2 * width)
		uops -= width;
	return MAX((guint)MIN(uops + 0.3, most), 1);
}

/* 0 if it was not timed. */
static guint measure_latency(Study *study)
{
	double latency = trial_cycles(&study->latency) - study->helper_latency;

	if (trial_cycles(&study->paced_latency) < latency - 0.25)
		return 1;
	/* Independent copies on many ports can come out as a chain of under a cycle. */
	return latency > 0.7 ? (guint)(latency + 0.35) : 0;
}

/* With as many ALUs as chains, the copies wait for each other, and say little of the ports. */
static bool is_held_by_chains(const Evidence *evidence, const Timing *timing)
{
	const Study *study = evidence->study;

	return !study->operation.is_vector &&
	       (study->encoding->instruction.operands[0].actions &
			(ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE) ||
		strchr("bw", study->encoding->form.shape[0])) &&
	       evidence->alone * BODY_GENERAL_CHAINS < 1.35 * timing->latency &&
	       predict(evidence, &timing->ports, NULL, 0) < NOISE * evidence->alone;
}

static bool same_timing(const Timing *a, const Timing *b)
{
	return a->latency == b->latency && a->uops == b->uops &&
	       a->divider_cycles == b->divider_cycles && a->ports.count == b->ports.count &&
	       !memcmp(a->ports.uses, b->ports.uses, a->ports.count * sizeof(PortUse));
}

bool fit_timing(const Bench *bench, Study *study, Study *twin, Timing *timing)
{
	const Timing listed = timing_find(bench->uarch, study->encoding->form);
	Evidence evidence = { bench, study, .alone = trial_cycles(&study->throughput) };

	if (isnan(evidence.alone))
		return false;
	for (guint i = 0; i < STUDY_RIVALS; i++)
		evidence.mixed[i] = trial_cycles(&study->mixed[i]);
	evidence.uops = measure_uops(bench, study, evidence.alone);

	*timing = listed;
	timing->uops = MAX((int)(listed.uops + evidence.uops - study->operation.uops), 1);
	timing->latency = measure_latency(study) ?: listed.latency;
	/* A form on memory has no chain of its own, and is no slower than on registers. */
	if (twin && measure_latency(twin))
		timing->latency = MIN(timing->latency, measure_latency(twin));
	if (listed.divider_cycles > 0) {
		evidence.divider_cycles =
			floor(fmin(evidence.alone, trial_cycles(&study->paced)) * 2 + 0.4) / 2;
		timing->divider_cycles = (float)evidence.divider_cycles;
	}
	if (!is_held_by_chains(&evidence, timing))
		timing->ports = fit_ports(&evidence, &listed.ports);
	return !same_timing(timing, &listed);
}
