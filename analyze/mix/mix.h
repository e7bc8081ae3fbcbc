/* analyze/mix/mix.h
 *
 * An instruction mix, with the counters and the opcode names that Intel SDE uses.
 */
#pragma once

#include "analyze/instruction.h"

typedef struct Mix Mix;

typedef struct {
	char name[48]; /* A counter's is without its star. */
	bool is_opcode;
	guint64 count;
} MixEntry;

Mix *mix_create(void);
void mix_destroy(Mix *mix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mix, mix_destroy)

void mix_add_instruction(Mix *mix, const Instruction *instruction, guint64 times);
void mix_add(Mix *mix, const Mix *more);

guint64 mix_total(const Mix *mix);

/* The MixEntries that are not 0, in SDE's order: the counters, then the opcodes by name. */
GArray *mix_list(const Mix *mix);

/* The ISA extension, as SDE prints it beside an instruction. */
const char *mix_extension_name(const Instruction *instruction);
