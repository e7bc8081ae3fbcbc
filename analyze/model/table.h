/* analyze/model/table.h
 *
 * The layout of the timing tables: those that tools/generate_tables.py writes into tables/, and
 * the corrections that tools/calibrate writes into measured/.
 */
#pragma once

#include "analyze/model/form.h"

#define TABLE_PORTS_SIZE 48

/* What a form does apart from its loads and stores, which the model adds from the operands. */
typedef struct {
	guint16 latency;
	guint16 uops;
	float divider_cycles;
	/* Groups of ports, each with its number of uops: "2*P01 P5", "ALU0|BR0". A and B stand
	 * for 10 and 11. */
	char ports[TABLE_PORTS_SIZE];
	bool is_borrowed;
} TableRow;

/* Forms that no table tells apart are of one class. */
typedef struct {
	Form form;
	guint16 class_index;
} TableForm;

typedef struct {
	const TableRow *rows;
	const guint16 *row_of_class;
} Table;

typedef struct {
	Form form;
	TableRow row;
} MeasuredForm;

/* Sorted by the name of the mnemonic. A memory form is left out where its register form serves. */
extern const TableForm table_forms[];
extern const guint table_form_count;
