/* analyze/model/ports.h
 *
 * Uops on sets of ports, and the best way to spread them.
 */
#pragma once

#include "analyze/model/uarch.h"

#define PORTS_MAX_USES 12

typedef struct {
	guint32 ports; /* any one of these will do */
	guint32 uops;
} PortUse;

typedef struct {
	PortUse uses[PORTS_MAX_USES];
	guint count;
} PortUses;

/* Appends what a text such as "2*P01 P5" says (see table.h). Ports that the core lacks are left
 * out, and so is a group with none that it has. */
void ports_parse(const Uarch *uarch, const char *text, PortUses *uses);

#define PORTS_MAX_DEMANDS 64

/* The uops of a whole path, summed by set of ports. Only `count` need start as 0. */
typedef struct {
	guint32 ports[PORTS_MAX_DEMANDS];
	double uops[PORTS_MAX_DEMANDS];
	guint count;
} PortDemand;

void ports_demand(PortDemand *demand, const PortUse *uses, guint count, double scale);

/* Gives each port its load in the most even spread, and returns the greatest load. */
double ports_spread(const PortDemand *demand, double cycles[UARCH_MAX_PORTS]);
