/* analyze/model/machine.h
 *
 * What the model knows of one core. Each file in cpus/ fills in a Uarch, and cpus.def lists them.
 * Sets of ports are written as in table.h.
 */
#pragma once

#include "analyze/model/table.h"
#include "analyze/model/uarch.h"

typedef enum {
	VENDOR_INTEL,
	VENDOR_AMD,
} Vendor;

typedef struct {
	guint family;
	guint first_model, last_model;
} CpuidRange;

/* A figure from the vendor's documents, where LLVM's is wrong. Members left at 0 change nothing. */
typedef struct {
	const char *forms; /* an extended glob for "mnemonic shape"; NULL ends a list */
	guint latency;
	guint first_input_delay, flags_delay; /* beyond the latency */
	guint uops;
	float divider_cycles;
	const char *ports;
} Amendment;

/* Where a core has more ports for a kind of uop than the one whose table it uses. */
typedef struct {
	const char *table_ports; /* NULL ends a list */
	const char *ports;
} Widening;

/* What limits fetch, apart from its width and the taken branches. */
typedef enum {
	FETCH_FREE,	/* nothing: a loop buffer hides the lines */
	FETCH_ONE_LINE, /* of 64 bytes a cycle */
	FETCH_ENTRIES,	/* of an op cache with two pipes: see fetch.c */
} FetchKind;

/* The parameters that tools/calibrate can time. */
typedef struct {
	guint issue_width;
	guint load_latency;
	guint vector_load_latency;
	guint scaled_index_delay; /* added to an integer load */
	guint to_vector_delay;	  /* for a general register to reach a vector instruction */
	guint bypass_delay;	  /* between floating-point arithmetic and other vector work */
	guint adder_delay;	  /* for a floating-point sum to reach anything but another add */
	guint crowding_delay;	  /* added to a one-cycle vector uop while its scheduler is full */
	guint forwarding_latency; /* from a store's data to the result of a load of it */
	guint vector_forwarding_latency;
	guint failed_forwarding_latency; /* when the load needs more than the store wrote */
	bool renames_memory; /* an integer stored and loaded by the same operand takes no time */
} Parameters;

typedef struct {
	Parameters parameters;
	const MeasuredForm *forms;
	guint form_count;
} Measurements;

/* The uops that an access adds: for a store, its address and then its data. */
typedef struct {
	const char *integer;
	const char *vector;
	const char *vector512;
} AccessPorts;

/* The mean cycles for which a uop holds a shared unit, fitted to timed loops. They stand for
 * conflicts that the ports do not show, and so are in no bound. 0 for no such limit. */
typedef struct {
	/* The data cache. A float load is any of under 128 bits to a vector register. */
	float integer_load, float_load, load_128, wide_load, integer_store, vector_store;
	float gathered_load; /* for each element; 0 if as any other load */
	float alu, slow_alu; /* with a latency of one cycle, and of more */
	/* The paths from the vector registers that stores share with third sources. */
	float store_source, third_source;
} Paces;

struct Uarch {
	const char *name;
	const char *aliases; /* separated by spaces */
	const char *display_name;
	Vendor vendor;
	CpuidRange cpuids[6];

	const char *ports[UARCH_MAX_PORTS];
	const Table *table;
	const Widening *widenings;
	const Amendment *amendments[4]; /* applied in order */
	/* Replace `parameters` and the table's rows. */
	const Measurements *measured;
	/* An older core's, for the forms that LLVM times alike on both. */
	const Uarch *measured_relative;

	Parameters parameters;
	guint vector_bits;
	bool has_full_512; /* where the table's core runs 512 bits as two halves */
	guint fetch_width; /* uops a cycle, up to a taken branch; 0 for FETCH_ENTRIES */
	guint taken_branches_per_cycle;
	FetchKind fetch;
	bool has_narrow_last_slot; /* of dispatch: it takes no access, nor half of an instruction */
	guint vector_issue_width;  /* instructions; 0 if as many as any */
	guint retire_width;
	guint reorder_buffer_size;
	guint scheduler_size;
	/* 0 unless vector uops wait apart. Five eighths of the documented size: its halves fill
	 * unevenly. */
	guint vector_scheduler_size;
	guint vector_queue_size; /* of those that wait in order for room there */

	const char *simple_ports; /* of an add */
	const char *taken_branch_ports;
	/* Those that a uop is bound to at dispatch, for better or worse. NULL for none. */
	const char *early_ports;
	/* How coarsely dispatch sees the uops that wait for a vector port; 0 if it is blind. */
	guint vector_pending_step;
	AccessPorts load, store;
	Paces paces;
	bool stores_one_line; /* the stores of one cycle must be to the same line */

	guint streamed_bytes_per_cycle; /* 0 if it was not timed */
	guint locked_cycles;		/* between atomic operations */
	/* Memory is renamed at any size, but only from the latest run of a store. */
	bool renames_latest_store;
	bool hides_spills; /* a loop that was split to keep its values in registers timed no faster
			    */
	bool moves_through_alu; /* an integer store does, and a load that extends the sign */
	bool splits_512_stores; /* into two uops */
	bool eliminates_integer_moves;
	bool splits_indexed_loads; /* an indexed load does not stay fused to a three-operand uop */
	/* A scalar result does not wait for the rest of its register if that is known to be zero,
	 * as in scalar code it mostly is. */
	bool knows_zero_lanes;
	bool bit_counts_read_destination;
	bool fuses_arithmetic;	  /* with a branch, as CMP and TEST always do */
	bool fuses_two_constants; /* a compare with both an immediate and a displacement */
	bool fuses_moves;	  /* with the operation that then changes the copy */
};

const Parameters *uarch_parameters(const Uarch *uarch);

/* A core that shares another's table, or has not been measured, leaves those undefined. */
#define UARCH(name)                                                                                \
	extern const Uarch uarch_##name;                                                           \
	extern const Table table_##name;                                                           \
	extern const Measurements measured_##name;
#include "analyze/model/cpus.def"
#undef UARCH

/* Shared by several cores. */
extern const Amendment amendments_intel[], amendments_ice_lake[], amendments_two_fma512[],
	amendments_golden_cove[], amendments_zen[], amendments_zen_3[];
