/* analyze/flow/statement_repair.h
 *
 * Vectorizers and OpenMP make loops in which no instruction has the line of the statement. This
 * finds that line in the code around them.
 */
#pragma once

#include "analyze/function.h"

void statements_repair(Function *function);
