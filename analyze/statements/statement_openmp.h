/* analyze/statements/statement_openmp.h
 *
 * Without the source, finds the lines of OpenMP's loops. Each follows a call that shares out its
 * iterations, and that call is on or near the directive.
 */
#pragma once

#include "analyze/function.h"

void statements_follow_directives(Function *function, bool is_gfortran);
