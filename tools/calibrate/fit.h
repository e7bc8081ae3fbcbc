/* tools/calibrate/fit.h
 *
 * Turns the times of a study into a timing. The table's stands wherever it explains them.
 */
#pragma once

#include "tools/calibrate/study.h"

/* False if the table needs no correction, or the CPU refused the form. `twin` is the study of
 * the same form on registers, or NULL. */
bool fit_timing(const Bench *bench, Study *study, Study *twin, Timing *timing);
