/* tools/calibrate/study.h
 *
 * The trials of one instruction form: its latency, its throughput, its uops, and its throughput
 * when mixed with each rival, an instruction whose ports are known.
 */
#pragma once

#include "analyze/model/decoder.h"
#include "tools/calibrate/body.h"
#include "tools/calibrate/parameters.h"

#define STUDY_RIVALS 6

typedef struct {
	const Encoding *encoding;
	Operation operation;
} Rival;

/* What all studies share. */
typedef struct {
	const Uarch *uarch; /* with no corrections */
	Decoder *decoder;
	MachineTimes machine;
	Rival rivals[2][STUDY_RIVALS]; /* for integer forms, and for vector forms */
} Bench;

typedef struct {
	const Encoding *encoding;
	Operation operation; /* as the table has it */
	Trial latency, paced_latency, throughput, padded, paced, mixed[STUDY_RIVALS];
	double helper_latency; /* of what closes the chain */
	guint helper_uops;     /* that keep the copies independent */
	guint padding_uops;
	guint rival_copies[STUDY_RIVALS]; /* for each copy of the form */
} Study;

/* NULL for a form that is unsafe or pointless to time. */
Study *study_create(const Bench *bench, const Encoding *encoding);
void study_destroy(Study *study);

void study_run_alone(Study *study, guint round);
/* After every round of study_run_alone, since the mixes are cut to the throughput. */
void study_plan_mixes(const Bench *bench, Study *study);
void study_run_mixes(Study *study, guint round);
