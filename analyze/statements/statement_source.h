/* analyze/statements/statement_source.h
 *
 * Moves each loop from the line that its branches suggest to the source loop around that line.
 */
#pragma once

#include "analyze/statements/statement.h"

/* `clues` are those of clues_gather. False if the source of no loop is at hand. */
bool statements_fit_source(Function *function, const GPtrArray *clues,
			   const StatementEvidence *evidence);
