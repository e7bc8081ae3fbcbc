#include "analyze/model/timing.h"

#include <fnmatch.h>
#include <string.h>

#include "analyze/model/machine.h"
#include "base/search.h"

static const TableForm *first_of_mnemonic(guint mnemonic)
{
	const char *name = ZydisMnemonicGetString(mnemonic);

	return &table_forms[SEARCH_COUNT_WHILE(
		i, table_form_count,
		strcmp(ZydisMnemonicGetString(table_forms[i].form.mnemonic), name) < 0)];
}

static guint shape_distance(const char *a, const char *b)
{
	guint distance = 0;

	for (guint i = 0; i < FORM_SHAPE_SIZE; i++)
		distance += (a[i] != b[i]) + 2 * (g_ascii_tolower(a[i]) != g_ascii_tolower(b[i]));
	return distance;
}

/* The form itself, or else its register form, or else the likest one of its mnemonic. */
static const TableForm *find_listed(Form form, bool *is_exact)
{
	Form twin = form_with_registers(form);
	const TableForm *nearest = NULL;
	guint least = G_MAXUINT;

	for (const TableForm *listed = first_of_mnemonic(form.mnemonic);
	     listed < table_forms + table_form_count && listed->form.mnemonic == form.mnemonic;
	     listed++) {
		guint distance = 2 * shape_distance(listed->form.shape, form.shape);

		if (distance && form_key(listed->form) == form_key(twin))
			distance = 1;
		if (distance < least) {
			least = distance;
			nearest = listed;
		}
	}
	*is_exact = least <= 1;
	return nearest;
}

bool timing_is_listed(Form form)
{
	bool is_exact = false;
	const TableForm *listed = find_listed(form, &is_exact);

	return listed && form_key(listed->form) == form_key(form);
}

static void set_ports(const Uarch *uarch, Timing *timing, const char *ports)
{
	timing->ports.count = 0;
	ports_parse(uarch, ports, &timing->ports);
}

static void set_row(const Uarch *uarch, Timing *timing, const TableRow *row, CostOrigin origin)
{
	timing->origin = origin;
	timing->latency = row->latency;
	timing->uops = row->uops;
	timing->divider_cycles = row->divider_cycles;
	set_ports(uarch, timing, row->ports);
}

static const TableRow *table_row(const Uarch *uarch, const TableForm *listed)
{
	guint row = listed ? uarch->table->row_of_class[listed->class_index] : 0;

	return row ? &uarch->table->rows[row] : NULL;
}

static const TableRow *measured_row(const Uarch *uarch, Form form)
{
	for (guint i = 0; uarch->measured && i < uarch->measured->form_count; i++) {
		const MeasuredForm *measured = &uarch->measured->forms[i];

		if (measured->form.mnemonic == form.mnemonic &&
		    form_key(measured->form) == form_key(form))
			return &measured->row;
	}
	return NULL;
}

/* Where LLVM copied an older core's row, a measurement of that core is the better guess. */
static void inherit(const Uarch *uarch, const TableForm *listed, Timing *timing)
{
	const Uarch *relative = uarch->measured_relative;
	const TableRow *measured = relative ? measured_row(relative, listed->form) : NULL;

	if (!measured)
		return;

	const TableRow *own = table_row(uarch, listed), *theirs = table_row(relative, listed);

	if (own && theirs && own->latency == theirs->latency && own->uops == theirs->uops &&
	    g_str_equal(own->ports, theirs->ports))
		set_row(uarch, timing, measured, timing->origin);
}

static void amend(const Uarch *uarch, const Amendment *amendments, Form form, Timing *timing)
{
	char name[64];

	g_snprintf(name, sizeof(name), "%s %s", ZydisMnemonicGetString(form.mnemonic), form.shape);
	for (const Amendment *amendment = amendments; amendment && amendment->forms; amendment++) {
		if (fnmatch(amendment->forms, name, FNM_EXTMATCH) != 0)
			continue;
		timing->latency = amendment->latency ?: timing->latency;
		timing->first_input_delay =
			amendment->first_input_delay ?: timing->first_input_delay;
		timing->flags_delay = amendment->flags_delay ?: timing->flags_delay;
		timing->uops = amendment->uops ?: timing->uops;
		if (amendment->divider_cycles > 0)
			timing->divider_cycles = amendment->divider_cycles;
		if (amendment->ports)
			set_ports(uarch, timing, amendment->ports);
	}
}

static void widen(const Uarch *uarch, Timing *timing)
{
	for (const Widening *widening = uarch->widenings; widening && widening->table_ports;
	     widening++) {
		PortUses sets = { 0 };

		ports_parse(uarch, widening->table_ports, &sets);
		ports_parse(uarch, widening->ports, &sets);
		for (guint i = 0; i < timing->ports.count; i++)
			if (timing->ports.uses[i].ports == sets.uses[0].ports)
				timing->ports.uses[i].ports = sets.uses[1].ports;
	}
}

/* The table's core holds a port, or the divider, once for each half of 512 bits. */
static void run_at_full_width(Timing *timing)
{
	for (guint i = 0; i < timing->ports.count; i++)
		timing->ports.uses[i].uops = (timing->ports.uses[i].uops + 1) / 2;
	timing->divider_cycles /= 2;
}

/* On Intel's cores, port 1 lends its vector half to port 0 for 512 bits. */
static void close_port_1(Timing *timing)
{
	for (guint i = 0; i < timing->ports.count; i++)
		if ((timing->ports.uses[i].ports & 3) == 3)
			timing->ports.uses[i].ports &= ~2U;
}

Timing timing_find(const Uarch *uarch, Form form)
{
	bool is_exact = false;
	const TableForm *listed = find_listed(form, &is_exact);
	const TableRow *row = table_row(uarch, listed);
	Timing timing = { .origin = COST_UNKNOWN, .latency = 1, .uops = 1 };

	if (!row) {
		set_ports(uarch, &timing, uarch->simple_ports);
		return timing;
	}
	set_row(uarch, &timing, row, is_exact && !row->is_borrowed ? COST_TABLE : COST_BORROWED);
	inherit(uarch, listed, &timing);
	if (uarch->has_full_512 && strpbrk(form.shape, "zZ"))
		run_at_full_width(&timing);
	if (uarch->vendor == VENDOR_INTEL && strpbrk(form.shape, "zZ"))
		close_port_1(&timing);
	for (guint i = 0; i < G_N_ELEMENTS(uarch->amendments); i++)
		amend(uarch, uarch->amendments[i], listed->form, &timing);
	widen(uarch, &timing);

	row = measured_row(uarch, listed->form);
	if (row)
		set_row(uarch, &timing, row, is_exact ? COST_MEASURED : COST_BORROWED);
	return timing;
}
