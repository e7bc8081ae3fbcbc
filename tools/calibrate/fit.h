/* tools/calibrate/fit.h
 *
 * Turns the times of a study into a timing. The table's stands wherever it explains them.
 */
#pragma once

#include "tools/calibrate/study.h"

/* False if the table needs no correction, or the CPU refused the form. */
bool fit_timing(const Bench *bench, Study *study, Timing *timing);
