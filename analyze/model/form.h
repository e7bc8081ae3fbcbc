/* analyze/model/form.h
 *
 * An instruction form is a mnemonic and a shape, which has a letter for each operand in Intel's
 * order: "vaddps yyY". Timing tables are keyed by form.
 *
 *   b w d q   general register of 8, 16, 32, 64 bits     x y z   vector register
 *   k mask    f x87    p MMX    s any other register     i       immediate
 *   B W D Q X Y Z   memory of that size                  M       memory of another size
 *   a         the address of a LEA                       c       one of three parts
 *
 * A write mask is left out, and a broadcast counts as a whole vector.
 */
#pragma once

#include "analyze/instruction.h"

#define FORM_SHAPE_SIZE 6

typedef struct {
	guint16 mnemonic; /* a ZydisMnemonic */
	char shape[FORM_SHAPE_SIZE];
} Form;

Form form_of(const Instruction *instruction);

/* The same form with a register in place of its memory operand. */
Form form_with_registers(Form form);

/* Equal forms, and no others, have equal keys. Never 0 for a valid mnemonic. */
guint64 form_key(Form form);
