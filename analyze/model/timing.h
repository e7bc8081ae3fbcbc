/* analyze/model/timing.h
 *
 * A form's timing on one core: the table's row, then the vendor's documents, then measurements.
 * This searches and parses, so callers keep what it returns.
 */
#pragma once

#include "analyze/model/form.h"
#include "analyze/model/model.h"
#include "analyze/model/ports.h"

/* Without the form's loads and stores. */
typedef struct {
	CostOrigin origin;
	guint latency;
	guint first_input_delay, flags_delay;
	guint uops;
	float divider_cycles;
	PortUses ports;
} Timing;

Timing timing_find(const Uarch *uarch, Form form);

/* Whether the tables list this very form, and not only its register form. */
bool timing_is_listed(Form form);
