/* analyze/metrics/metrics.h
 *
 * What can be counted in a run of instructions with no model of a CPU. docs/metrics.md defines
 * each figure.
 */
#pragma once

#include "analyze/metrics/classify.h"
#include "analyze/metrics/strides.h"

/* The rows of the vectorization table. An instruction can be in several. */
typedef enum {
	VECTOR_ALL,
	VECTOR_LOAD,
	VECTOR_STORE,
	VECTOR_MUL,
	VECTOR_ADD_SUB,
	VECTOR_FMA,
	VECTOR_DIV_SQRT,
	VECTOR_OTHER,
	VECTOR_ROW_COUNT,
} VectorRow;

typedef enum {
	DOMAIN_INTEGER,
	DOMAIN_FLOAT,
	DOMAIN_BOTH,
	DOMAIN_COUNT,
} Domain;

typedef struct {
	guint count;
	guint packed_count;
	guint data_bits; /* Their sum. */
} VectorUse;

typedef struct {
	guint instructions;
	guint size_bytes;
	guint general_registers;
	guint mmx_registers;
	guint xmm_registers;
	guint ymm_registers;
	guint zmm_registers;
	guint stack_references;
	guint calls;
	guint flop;
	guint bytes_loaded;
	guint bytes_stored;
	VectorUse vectors[DOMAIN_COUNT][VECTOR_ROW_COUNT];
} Metrics;

Metrics metrics_count(const Instruction *instructions, const InstructionClass *classes,
		      guint count);

/* Each of these is NAN where there is nothing to divide by. */
double vector_use_ratio(VectorUse use);
double vector_use_efficiency(VectorUse use, guint vector_bits);
double metrics_arithmetic_intensity(const Metrics *metrics);
double metrics_add_to_mul_ratio(const Metrics *metrics);

/* The ratio over all counted instructions; 0 if none is counted. */
double metrics_vectorization(const Metrics *metrics);

/* "all", "load", ... "add-sub", "fma", "div/sqrt", "other". */
const char *vector_row_name(VectorRow row);
