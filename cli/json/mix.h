/* cli/json/mix.h
 *
 * The document of `perfd mix --json`.
 */
#pragma once

#include "cli/json/value.h"
#include "cli/view/mix.h"

json_t *json_from_mix(const View *view, const MixView *mix);
/* Without the tables of each function and thread. */
json_t *json_from_mix_totals(const View *view, const MixView *mix);
