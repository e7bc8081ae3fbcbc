/* A branch on data that the CPU guesses badly. */
#include "analyze/advice/case.h"

/* Without the branch, each iteration does the work of both sides. */
#define BOTH_SIDES 1.5
/* A wrong guess costs some 18 cycles, and even a random branch is guessed right half the time. */
#define MOST_CYCLES_PER_BRANCH 9

static bool starts_block(const Function *function, ElfVaddr address)
{
	return function_block(function, (guint)function_find_block(function, address))
		       ->address.value == address.value;
}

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
		if (starts_block(loop->facts->function, value->instruction->address))
			continue;
		quiet_share += value->share;
		quiet_count++;
	}
	return MIN((double)quiet_count / body->count / MAX(quiet_share, 0.01),
		   1 + MOST_CYCLES_PER_BRANCH * branches / MAX(case_predicted_cycles(loop), 1));
}

void advise_branch(Case *loop)
{
	double gain = (loop->gap > 0 ? loop->gap : gap_by_samples(loop)) / BOTH_SIDES;

	loop->basis = loop->gap > 0 ? GAIN_MODELLED : GAIN_GUESSED;
	if (case_is_in_header(loop, "stl_algo.h") || case_is_in_header(loop, "sort.h")) {
		case_advise(loop, gain, loop->branch,
			    "The comparison at %s, in the standard library's sort or search, is "
			    "hard to predict. Use a version without branches, such as pdqsort's, "
			    "or a radix sort for numbers.",
			    case_place(loop, loop->branch).text);
		return;
	}
	case_advise(loop, gain, loop->branch,
		    "The condition at %s is hard to predict. Compute both sides and select the "
		    "result without a branch, or group the data so that like cases come together.",
		    case_place(loop, loop->branch).text);
}
