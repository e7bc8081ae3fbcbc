#include "daemon/worker/bursts/scout.h"

#include <math.h>

#include "analyze/counts/evidence.h"
#include "daemon/worker/bursts/rounds.h"

#define FEWEST_STEPS 20
#define LONGEST_STEP (1 << 16)
#define LEAST_MOVING 0.5
/* As so much variation. A register may hold something else in other parts of the loop, and the more
 * likely so if a call may overwrite it. */
#define SAVED_REGISTER_DOUBT 0.25
#define SCRATCH_REGISTER_DOUBT 1.0

typedef struct {
	const BurstReport *report;
	guint step_count;
	Uneven best;
	double least_doubt;
} Search;

/* The steps' standard deviation over their mean; infinite if they are no odometer's. */
static double judge(const Search *search, Uneven uneven)
{
	Rounds steps = rounds_read_pace(uneven, search->report);
	EvidenceSums sums = { 0 };
	guint moving = 0;

	if (steps.count < search->step_count)
		return INFINITY;
	for (guint i = 0; i < steps.count; i++) {
		EvidenceSums one = evidence_observe(1, steps.executions[i]);

		if (steps.executions[i] > LONGEST_STEP)
			return INFINITY;
		evidence_add(&sums, &one);
		moving += steps.executions[i] > 0;
	}
	return moving >= LEAST_MOVING * steps.count ? evidence_variation(&sums) : INFINITY;
}

/* Only its low half is read, which does for a pointer too. */
static void try(Search *search, Ingredient place, double doubt)
{
	for (gint direction = -1; direction <= 1; direction += 2) {
		Uneven uneven = { direction, place.index, true, place, .is_scouted = true };
		double whole_doubt = doubt + judge(search, uneven);

		if (whole_doubt < search->least_doubt) {
			search->least_doubt = whole_doubt;
			search->best = uneven;
		}
	}
}

static guint count_steps(const BurstReport *report)
{
	guint count = 0;

	while (count < MIN(report->hit_count, ROUNDS_MAX) &&
	       burst_report_hit(report, count)->point == 0)
		count++;
	return MAX(count, 1) - 1;
}

/* Code that keeps a frame pointer may move the stack pointer within the loop. */
static gint64 find_frame_bytes(const BurstReport *report, guint step_count)
{
	const __u64 *first = burst_report_hit(report, 0)->registers;
	guint64 bytes = first[REGISTER_RBP] - first[REGISTER_RSP];

	return bytes <= BURST_MAX_STACK_BYTES &&
			       burst_report_hit(report, step_count)->registers[REGISTER_RBP] ==
				       first[REGISTER_RBP]
		       ? (gint64)bytes
		       : 0;
}

Uneven scout_find(const BurstReport *report)
{
	Search search = { report, count_steps(report), .least_doubt = INFINITY };

	if (search.step_count < FEWEST_STEPS)
		return search.best;

	gint64 frame_bytes = find_frame_bytes(report, search.step_count);
	for (guint cell = 0; cell < CELL_REGISTERS; cell++)
		try(&search, (Ingredient){ FROM_REGISTER, .index = cell },
		    CELLS_CALLEE_SAVED & 1U << cell ? SAVED_REGISTER_DOUBT
						    : SCRATCH_REGISTER_DOUBT);
	for (gint64 at = 0; at + sizeof(guint64) <= report->stack_bytes; at += sizeof(guint32))
		try(&search,
		    (Ingredient){ FROM_SLOT, frame_bytes ? REGISTER_RBP : REGISTER_RSP,
				  .offset_bytes = (gint32)(at - frame_bytes) },
		    0);
	return search.best;
}
