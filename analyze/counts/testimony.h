/* analyze/counts/testimony.h
 *
 * Gives a profile's Evidence to an Estimate's solver, each row with the error that the other rows
 * call for.
 */
#pragma once

#include "analyze/counts/member.h"

/* First the kinds that shape the networks, or qualify other evidence. */
void testimony_note_facts(Estimate *estimate, const GArray *evidence);
/* Then, once the networks are built, the rates and ratios. */
void testimony_take_counts(Estimate *estimate, const GArray *evidence);
