#include "cli/session/quantity.h"

#include <glib.h>
#include <math.h>

typedef struct {
	const char *name;
	double factor;
} Unit;

static bool parse(const char *text, const Unit *units, double *value)
{
	char *end = NULL;
	double number = g_ascii_strtod(text, &end);
	g_autofree char *name = g_strstrip(g_strdup(end));

	for (const Unit *unit = units; unit->name && end != text; unit++) {
		if (g_ascii_strcasecmp(name, unit->name) == 0) {
			*value = number * unit->factor;
			return isfinite(*value) && *value >= 0;
		}
	}
	return false;
}

bool quantity_parse_seconds(const char *text, double *seconds)
{
	static const Unit units[] = { { "", 1 },     { "ms", 1e-3 }, { "s", 1 },
				      { "sec", 1 },  { "m", 60 },    { "min", 60 },
				      { "h", 3600 }, { "d", 86400 }, { 0 } };

	return parse(text, units, seconds);
}

bool quantity_parse_hz(const char *text, double *rate_hz)
{
	static const Unit units[] = { { "", 1 }, { "hz", 1 }, { "k", 1e3 }, { "khz", 1e3 }, { 0 } };

	return parse(text, units, rate_hz);
}

bool quantity_parse_percent(const char *text, double *fraction)
{
	static const Unit units[] = { { "%", 0.01 }, { 0 } };

	return parse(text, units, fraction);
}
