/* analyze/statements/statement_repair.h
 *
 * Without the source, finds the lines of loops that have no branch on their own statement, from
 * the habits of the compilers.
 */
#pragma once

#include "analyze/statements/statement.h"

void statements_repair(Function *function, const StatementEvidence *evidence);
