/* tools/encodings.h
 *
 * One encoding of each instruction form, found by decoding every opcode.
 */
#pragma once

#include "analyze/model/form.h"

typedef struct {
	Form form;
	Instruction instruction;
	guint8 code[ZYDIS_MAX_INSTRUCTION_LENGTH];
} Encoding;

/* An array of Encodings, sorted by mnemonic and shape. */
GPtrArray *encodings_list(void);
