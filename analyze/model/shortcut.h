/* analyze/model/shortcut.h
 *
 * The instructions that a core's renamer recognizes, and spares some of their work.
 */
#pragma once

#include "analyze/model/form.h"

typedef enum {
	SHORTCUT_NONE,
	SHORTCUT_ZERO,	      /* as XOR of a register with itself: the renamer does it */
	SHORTCUT_INDEPENDENT, /* it is executed, but waits for nothing */
	SHORTCUT_ACCESS,      /* its load or store is all that there is to it */
	SHORTCUT_MOVE,	      /* of one whole register to another */
} Shortcut;

Shortcut shortcut_find(const Instruction *instruction, Form form);
