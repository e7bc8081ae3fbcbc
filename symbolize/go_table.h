/* symbolize/go_table.h
 *
 * The table in which a Go program lists its functions, for its own tracebacks and its collector.
 * Stripping therefore leaves it in place. This reads the layouts of Go 1.18 and later.
 */
#pragma once

#include "symbolize/elf_file.h"

typedef struct GoTable GoTable;

/* What the table tells about each instruction of a function. */
typedef enum {
	GO_FRAME_BYTES,	 /* Of the stack, below the return address. */
	GO_FILE,	 /* For go_table_file. */
	GO_LINE,	 /* In the innermost inlined function. */
	GO_INLINED_CALL, /* For go_table_inlined_call; negative in the function's own code. */
	GO_PROPERTY_COUNT,
} GoProperty;

typedef struct {
	const char *name;
	ElfRange range; /* Without the padding after it. */
	guint line;	/* Of its definition; 0 before Go 1.20. */
	bool starts_stack;
	bool switches_stack;

	guint32 first_file;
	Bytes properties[GO_PROPERTY_COUNT];
	Bytes inlined_calls;
} GoFunction;

/* Steps through the runs of code over which a property stays the same. */
typedef struct {
	guint64 start_bytes; /* From the function's entry. */
	guint64 end_bytes;
	gint32 value;

	Cursor cursor;
	guint instruction_bytes;
} GoRun;

typedef struct {
	const char *name;   /* Of the function that was inlined. */
	guint32 site_bytes; /* From the entry to an instruction that has the place of the call. */
} GoInlinedCall;

/* Borrows the file. One that is not Go's gives a table with no functions. */
GoTable *go_table_create(const ElfFile *file);
void go_table_destroy(GoTable *table);

guint go_table_count(const GoTable *table);
/* By address. False if the entry is damaged. */
bool go_table_get(const GoTable *table, guint index, GoFunction *function);
/* Lowers `*limit` to the next address at which the answer may differ. */
bool go_table_find(const GoTable *table, ElfVaddr address, GoFunction *function, uint64_t *limit);

/* A run before the first. */
GoRun go_table_runs(const GoTable *table, const GoFunction *function, GoProperty property);
bool go_run_advance(GoRun *run);

/* NULL if there is no such file. */
const char *go_table_file(const GoTable *table, const GoFunction *function, gint32 number);
bool go_table_inlined_call(const GoTable *table, const GoFunction *function, gint32 number,
			   GoInlinedCall *call);
