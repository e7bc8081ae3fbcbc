/* cli/view/samples/charge.h
 *
 * The one step from where samples landed to the instructions that are charged with their time.
 * Every figure for a block, loop or line is a sum of these charges.
 */
#pragma once

#include "cli/view/view.h"

/* Adds the samples that pass the filter to the total, the threads and the functions' charges. */
void charge_samples(View *view, ViewFilter filter);

/* Sorts Charges by address, and joins those that have the same. */
void charges_merge(GArray *charges);
