/* A loop whose time is on atomic updates. */
#include "analyze/advice/case.h"

/* Of their time, for the plain updates that take their place. */
#define REMAINING_TIME 0.15

void advise_atomic(Case *loop)
{
	loop->basis = GAIN_GUESSED;
	case_advise(loop, gain_of_whole(loop->waiting_share, 1 / REMAINING_TIME),
		    loop->culprit->instruction->address,
		    "The update at %s is atomic, which is slow, and slower still if threads share "
		    "the cache line. Let each thread work on a copy of its own, and combine those "
		    "afterwards.",
		    value_place(loop, loop->culprit).text);
}
