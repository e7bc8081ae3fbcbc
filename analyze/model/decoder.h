/* analyze/model/decoder.h
 *
 * Turns instructions into Operations for one core, and looks each form up only once.
 */
#pragma once

#include "analyze/model/operation.h"

typedef struct Decoder Decoder;

Decoder *decoder_create(const Uarch *uarch);
void decoder_destroy(Decoder *decoder);

Operation decoder_decode(Decoder *decoder, const Instruction *instruction);

/* Moves a branch to the ports that can take it. */
void decoder_take_branch(const Decoder *decoder, Operation *branch);
