#include "analyze/model/ports.h"

#include <stdlib.h>
#include <string.h>

#include "analyze/model/machine.h"

static guint32 find_port(const Uarch *uarch, const char *unit, gsize unit_length, int number)
{
	for (guint port = 0; port < UARCH_MAX_PORTS && uarch->ports[port]; port++) {
		const char *name = uarch->ports[port];

		if (strncmp(name, unit, unit_length) == 0 &&
		    strtol(name + unit_length, NULL, 10) == number)
			return 1U << port;
	}
	return 0;
}

/* Reads "ALU0|BR0" and moves past it. */
static guint32 parse_group(const Uarch *uarch, const char **text)
{
	guint32 ports = 0;

	do {
		const char *unit = *text + (**text == '|');
		/* Intel's unit is the one letter P, which A or B may follow as a number. */
		gsize length = *unit == 'P' ? 1 : strcspn(unit, "0123456789");

		for (*text = unit + length; g_ascii_isxdigit(**text); (*text)++)
			ports |= find_port(uarch, unit, length, g_ascii_xdigit_value(**text));
	} while (**text == '|');
	return ports;
}

void ports_parse(const Uarch *uarch, const char *text, PortUses *uses)
{
	while (*text && uses->count < PORTS_MAX_USES) {
		PortUse use = { .uops = 1 };

		if (g_ascii_isdigit(*text)) {
			char *star = NULL;

			use.uops = strtoul(text, &star, 10);
			text = star + 1;
		}
		use.ports = parse_group(uarch, &text);
		if (use.ports)
			uses->uses[uses->count++] = use;
		text += *text == ' ';
	}
}

void ports_demand(PortDemand *demand, const PortUse *uses, guint count, double scale)
{
	for (const PortUse *use = uses; use < uses + count; use++) {
		guint i = 0;

		while (i < demand->count && demand->ports[i] != use->ports)
			i++;
		/* No core has this many sets; widening the last would still give a lower bound. */
		i = MIN(i, PORTS_MAX_DEMANDS - 1);
		if (i == demand->count) {
			demand->ports[i] = 0;
			demand->uops[demand->count++] = 0;
		}
		demand->ports[i] |= use->ports;
		demand->uops[i] += use->uops * scale;
	}
}

/* The open ports that share uops, directly or not, with the lowest open one. */
static guint32 connected_ports(const PortDemand *demand, guint32 open)
{
	guint32 ports = open & -open, before = 0;

	while (ports != before) {
		before = ports;
		for (guint i = 0; i < demand->count; i++)
			if (demand->ports[i] & ports)
				ports |= demand->ports[i] & open;
	}
	return ports;
}

/* The uops that have nowhere else to go, for each port of a set. */
static double confined_load(const PortDemand *demand, guint32 open, guint32 set)
{
	double uops = 0;

	for (guint i = 0; i < demand->count; i++) {
		guint32 choices = demand->ports[i] & open;

		if (choices && !(choices & ~set))
			uops += demand->uops[i];
	}
	return uops / __builtin_popcount(set);
}

/* The set of ports with the greatest confined load must carry just that load, and nothing else.
 * Closing it and repeating gives the most even spread. */
double ports_spread(const PortDemand *demand, double cycles[UARCH_MAX_PORTS])
{
	guint32 open = 0;
	double greatest = 0;

	memset(cycles, 0, UARCH_MAX_PORTS * sizeof(*cycles));
	for (guint i = 0; i < demand->count; i++)
		open |= demand->ports[i];
	while (open) {
		guint32 connected = connected_ports(demand, open), busiest = 0;
		double load = -1;

		for (guint32 set = connected; set; set = (set - 1) & connected) {
			double confined = confined_load(demand, open, set);

			if (confined > load) {
				load = confined;
				busiest = set;
			}
		}
		for (guint32 left = busiest; left; left &= left - 1)
			cycles[__builtin_ctz(left)] = load;
		greatest = MAX(greatest, load);
		open &= ~busiest;
	}
	return greatest;
}
