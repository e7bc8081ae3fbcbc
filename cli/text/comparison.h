/* cli/text/comparison.h
 *
 * The page of `perfd diff`.
 */
#pragma once

#include "cli/view/comparison.h"
#include "cli/view/options.h"

void comparison_print(const Comparison *comparison, const ViewOptions *options);
