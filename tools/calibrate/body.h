/* tools/calibrate/body.h
 *
 * Builds the body of a loop from machine code, and times it.
 *
 * When it starts, RDI points to 4 KB of memory, which holds that address at offset 2048; RSI is
 * 13, RBP is large, the other general registers are small, vector register 15 is zero, and the
 * others hold numbers near 1. R15 counts the turns.
 */
#pragma once

#include "tools/encodings.h"

/* Where each register operand of a copy of a form comes from. */
typedef enum {
	WIRING_INDEPENDENT, /* no copy waits for another, or not for long */
	WIRING_CHAINED,	    /* each copy waits for the last */
	WIRING_ASIDE,	    /* to a register that the other two leave alone */
} Wiring;

/* Appends the nth copy of a form. False if it cannot be encoded. */
bool body_add_form(GByteArray *body, const Encoding *encoding, Wiring wiring, guint n);

/* Independent copies of a form that reads its target are so many chains, in general registers. */
#define BODY_GENERAL_CHAINS 6

#define body_add(body, bytes) g_byte_array_append(body, (const guint8 *)(bytes), sizeof(bytes) - 1)

/* nopw (%rax,%rax). Shorter ones would be more to a line than Zen 5 fetches at full speed. */
#define BODY_NOP "\x66\x0f\x1f\x44\x00\x00"
/* For the same reason: prefixes that do nothing, for a short instruction. */
#define BODY_FILL "\x3e\x3e\x3e"

#define BODY_ROUNDS 20

/* A loop that is timed once in each round. */
typedef struct {
	GByteArray *body; /* NULL if there is nothing to time */
	guint copies;	  /* of whatever it measures */
	guint turns;
	bool has_faulted;
	double cycles[BODY_ROUNDS];
} Trial;

Trial trial_of(guint copies);
void trial_deinit(Trial *trial);
void trial_run(Trial *trial, guint round);

/* For one copy, or NAN if the trial was not run or the CPU refused it. */
double trial_cycles(Trial *trial);
