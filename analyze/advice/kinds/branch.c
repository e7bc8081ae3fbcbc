/* A branch on data that the CPU guesses badly. */
#include "analyze/advice/case.h"

/* Without the branch, each iteration does the work of both sides. */
#define BOTH_SIDES 1.5
/* A wrong guess costs some 18 cycles, and even a random branch is guessed right half the time. */
#define MOST_CYCLES_PER_BRANCH 9

/* The cost of a wrong guess shows at the starts of blocks, so the other instructions' time is that
 * of plain work. */
static double gap_by_samples(const Case *loop)
{
	const Body *body = &loop->body;
	double quiet_share = 1 - body->share;
	guint quiet_count = 0;
	guint branches = 0;

	BODY_FOR_EACH (value, body) {
		branches += value_is_conditional_branch(value) && value->is_data;
		if (case_block_of(loop, value)->address.value == value->instruction->address.value)
			continue;
		quiet_share += value->share;
		quiet_count++;
	}
	return MIN((double)quiet_count / body->count / MAX(quiet_share, 0.01),
		   1 + MOST_CYCLES_PER_BRANCH * branches / MAX(case_predicted_cycles(loop), 1));
}

static double find_gain(Case *loop)
{
	if (loop->limit == LIMIT_BRANCHES && loop->gap > 0)
		return loop->gap / BOTH_SIDES;
	loop->basis = GAIN_GUESSED;
	/* Where branches are one cause among others, only the time just after them goes. */
	return loop->limit == LIMIT_BRANCHES ? gap_by_samples(loop) / BOTH_SIDES
					     : 1 / (1 - loop->spots[SPOT_BRANCH].share);
}

void advise_branch(Case *loop)
{
	ElfVaddr branch = loop->spots[SPOT_BRANCH].hottest;
	double gain = find_gain(loop);

	if (case_is_in_header(loop, "stl_algo.h") || case_is_in_header(loop, "sort.h")) {
		case_advise(loop, gain, branch,
			    "The comparison at %s, in the standard library's sort or search, is "
			    "hard to predict. Use a version without branches, such as pdqsort's, "
			    "or a radix sort for numbers.",
			    case_place(loop, branch).text);
		return;
	}
	case_advise(loop, gain, branch,
		    "The condition at %s is hard to predict. Compute both sides and select the "
		    "result without a branch, or group the data so that like cases come together: "
		    "a first loop can list the items that pass, for a second to work on.",
		    case_place(loop, branch).text);
}
