/* cli/text/comparison.h
 *
 * The page of `perfd diff`.
 */
#pragma once

#include "cli/options/view_options.h"
#include "cli/view/diff/comparison.h"

void comparison_print(const Comparison *comparison, const ViewOptions *options);
