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
	guint first_input_delay; /* beyond the latency */
	guint uops;
	float divider_cycles;
	const char *ports;
} Amendment;

/* Where a core has more ports for a kind of uop than the one whose table it uses. */
typedef struct {
	const char *table_ports; /* NULL ends a list */
	const char *ports;
} Widening;

/* The parameters that tools/calibrate can time. */
typedef struct {
	guint issue_width;
	guint load_latency;
	guint vector_load_latency;
	guint scaled_index_delay; /* added to an integer load */
	guint to_vector_delay;	  /* for a general register to reach a vector instruction */
	guint bypass_delay;	  /* between floating-point arithmetic and other vector work */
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
	guint fetch_width; /* uops a cycle, up to a taken branch */
	guint taken_branches_per_cycle;
	bool fetches_one_line; /* of 64 bytes a cycle, with no loop buffer to hide that */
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
	AccessPorts load, store;
	/* The cache's mean time for a load of under 32 bytes and for an integer store, where that
	 * is more than the ports allow. */
	float narrow_load_cycles, integer_store_cycles;

	guint locked_cycles; /* between atomic operations */
	bool eliminates_integer_moves;
	bool splits_indexed_loads; /* an indexed load does not stay fused to a three-operand uop */
	bool bit_counts_read_destination;
	bool fuses_arithmetic; /* with a branch, as CMP and TEST always do */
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
