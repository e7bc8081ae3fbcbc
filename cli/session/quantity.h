/* cli/session/quantity.h
 *
 * Numbers with units, as users type them: in any letter case, with or without spaces.
 */
#pragma once

#include <stdbool.h>

/* "30s", "1.5m", "200 ms", "2h", "1d"; a bare number is seconds. Each is false unless the number
 * is finite and not negative. */
bool quantity_parse_seconds(const char *text, double *seconds);
/* "999", "4kHz". */
bool quantity_parse_hz(const char *text, double *rate_hz);
/* "1%" gives 0.01. The sign is needed, since "0.5" could mean either. */
bool quantity_parse_percent(const char *text, double *fraction);
