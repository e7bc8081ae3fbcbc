/* A branch on data that the CPU guesses badly. */
#include "analyze/advice/case.h"

void advise_branch(Case *loop)
{
	/* Without the branch, each iteration does the work of both sides. */
	double gain = loop->gap > 0 ? loop->gap / 2 : case_waiting_gain(loop);

	case_advise(loop, gain, loop->branch,
		    "The condition at %s is hard to predict. Compute both sides and select the "
		    "result without a branch, or group the data so that like cases come together.",
		    case_place(loop, loop->branch).text);
}
