/* cli/json/comparison.h
 *
 * The document of `perfd diff --json`.
 */
#pragma once

#include "cli/json/value.h"
#include "cli/view/diff/comparison.h"

json_t *json_from_comparison(const Comparison *comparison);
