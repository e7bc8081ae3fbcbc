/* analyze/mix/counters.h
 *
 * Intel SDE's counters: which of them an instruction adds to, and what each is called.
 */
#pragma once

#include "analyze/instruction.h"

/* The counters, in the order in which SDE prints them. One whose name ends in `-` or `_` is a
 * family, with a number or a name after it. */
/* clang-format off */
#define COUNTERS(X)                                                                                \
	X(ATOMIC, "mem-atomic") X(STACK_READ, "stack-read") X(STACK_WRITE, "stack-write")          \
	X(IPREL_READ, "iprel-read") X(IPREL_WRITE, "iprel-write") X(READ_BYTES, "mem-read-")       \
	X(WRITE_BYTES, "mem-write-") X(READ, "mem-read") X(WRITE, "mem-write") X(MEMORY, "mem")    \
	X(EXTENSION, "isa-ext-") X(SET, "isa-set-") X(CATEGORY, "category-") X(LENGTH, "ilen-")    \
	X(NOP_LENGTH, "nop-ilen-") X(SCALAR_SIMD, "scalar-simd") X(SSE_SCALAR, "sse-scalar")       \
	X(SSE_PACKED, "sse-packed") X(AVX_SCALAR, "avx-scalar") X(AVX128, "avx128")                \
	X(AVX256, "avx256") X(AVX512, "avx512") X(GPR64, "gpr64") X(PREFIXES, "legacy-prefixes-")  \
	X(ESCAPES, "legacy-prefixes-and-escapes-") X(SEGMENT, "segment_prefix")                    \
	X(LOCK, "lock_prefix") X(REP, "rep_prefix") X(OPERAND_SIZE, "66_prefix")                   \
	X(ADDRESS_SIZE, "asz_prefix") X(REX, "rex_prefix") X(REX_W, "rexw_prefix")                 \
	X(REX_R, "rexr_prefix") X(REX_X, "rexx_prefix") X(REX_B, "rexb_prefix")                    \
	X(PREFIXED_BRANCH, "PL-prefixed-") X(SIB, "sib") X(LOAD_OP, "loadop")                      \
	X(ONE_MEMOP, "one-memops") X(TWO_MEMOPS, "two-memops") X(FORWARD, "cond-branch-forward")   \
	X(BACKWARD, "cond-branch-backward") X(DISP_ONLY, "disp_only") X(INDEX_DISP, "index_disp")  \
	X(BASE_ONLY, "base_only") X(BASE_DISP, "base_disp") X(BASE_INDEX, "base_index")            \
	X(BASE_INDEX_DISP, "base_index_disp") X(SCALE, "scale_") X(DISP8, "memdisp8")              \
	X(DISP32, "memdisp32") X(ELEMENTS, "elements_") X(BROADCAST, "broadcast_")                 \
	X(CONVERT, "convert_") X(TRANSFER, "dataxfer_") X(OPCODE, "")
/* clang-format on */

#define COUNTER_AS_ENUM(id, name) COUNTER_##id,
typedef enum {
	COUNTERS(COUNTER_AS_ENUM)
} Counter;

/* A Counter above one member of its family, so that keys sort in SDE's order. */
typedef guint32 CounterKey;
#define COUNTER_MEMBER_BITS 24

/* The member of COUNTER_OPCODE is a mnemonic above one of these. */
typedef enum {
	VARIANT_PLAIN,
	VARIANT_LOCK,
	VARIANT_REP,
	VARIANT_REPE,
	VARIANT_REPNE,
	VARIANT_NEAR,
	VARIANT_XMM,
} OpcodeVariant;
#define OPCODE_VARIANT_BITS 3

/* The member of COUNTER_ELEMENTS and the three after it is three fields of this many bits: whether
 * the elements are floating-point, their size in bits, and their number. */
#define ELEMENTS_FIELD_BITS 11

/* A key comes twice if two operands count for it. */
typedef struct {
	CounterKey keys[64 + 8 * ZYDIS_MAX_OPERAND_COUNT];
	guint count;
} CounterKeys;

void counters_find(const Instruction *instruction, CounterKeys *keys);

/* The caller frees it. */
char *counter_name(CounterKey key);
const char *counter_extension_name(ZydisISAExt extension);
