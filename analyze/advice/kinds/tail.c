/* A source loop that has a wide version, but spends its time in the narrow one. */
#include "analyze/advice/case.h"

#define LEAST_SHARE 0.3

void advise_tail(Case *loop)
{
	const LoopFacts *facts = loop->facts;
	bool never_wide = facts->trips > 2 * facts->main_version_factor;

	if (facts->main_version_factor < 2 || facts->share_of_versions < LEAST_SHARE)
		return;
	loop->basis = GAIN_GUESSED;
	case_advise(loop, case_gain_between(loop, MIN(facts->main_version_factor, 4), 1),
		    loop->body.values->instruction->address,
		    "The loop at %s has a version that does %.0f iterations at once, but %.0f%% of "
		    "its time is in the narrow one. %s",
		    value_place(loop, loop->body.values).text, facts->main_version_factor,
		    100 * facts->share_of_versions,
		    never_wide
			    ? "Its arrays seem to overlap, which rules the wide one out: keep "
			      "them apart."
			    : "Make its trip count larger, or a multiple of that; and check that "
			      "its arrays do not overlap.");
}
