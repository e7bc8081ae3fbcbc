/* bpf/unwind_step.h
 *
 * One step from a frame to its caller, for the BPF program and for user space alike. Whoever
 * includes this first defines:
 *
 *     UnwindMemory      a type
 *     unwind_read       bool (UnwindMemory *, __u64 address, __u64 *word)
 *     UNWIND_TRACKED    how many of the saved registers to restore; unwinding itself needs two
 */
#pragma once

#include "bpf/records.h"

#define UNWIND_INLINE static inline __attribute__((always_inline))
#define UNWIND_BIT(reg) (1U << (reg))

/* Within the kernel's signal frame: the ucontext's registers, and among them the address. */
#define SIGNAL_REGISTERS_OFFSET 40
#define SIGNAL_ADDRESS_INDEX 16
/* No frame is as large; a pointer that leads further is not a frame pointer. */
#define LARGEST_GUESSED_FRAME (16 << 20)

UNWIND_INLINE int unwind_signal_frame(UnwindState *state, UnwindMemory *memory)
{
	/* Four bits for each: the place of DWARF's register N in the ucontext. */
	const __u64 places = 0x76543210fa89becdULL;
	__u64 saved = state->registers[REGISTER_RSP] + SIGNAL_REGISTERS_OFFSET;

	for (__u32 reg = 0; reg < REGISTER_COUNT; reg++)
		if (!unwind_read(memory, saved + 8 * (places >> 4 * reg & 15),
				 &state->registers[reg]))
			return STACK_CUT;
	state->known = UNWIND_BIT(REGISTER_COUNT) - 1;
	/* It was interrupted, and made no call, so its address is exact. */
	return unwind_read(memory, saved + 8ULL * SIGNAL_ADDRESS_INDEX, &state->address)
		       ? STACK_GOES_ON
		       : STACK_CUT;
}

UNWIND_INLINE void unwind_restore(UnwindState *state, const UnwindRow *row, __u64 frame,
				  UnwindMemory *memory)
{
	__u64 top = row->saved_below_rbp ? state->registers[REGISTER_RBP] : frame;
	__u32 known = UNWIND_BIT(REGISTER_RSP);

#pragma GCC unroll 6
	for (__u32 i = 0; i < UNWIND_TRACKED; i++) {
		__u32 reg = UNWIND_SAVED_REGISTER(i);
		__u64 place = row->saved[i];
		__u64 at = top - 8 * (place - 1);

		if (place == SAVED_LOST)
			continue;
		/* What lies below the stack pointer and cannot be read has been popped. */
		if (place != SAVED_UNCHANGED && unwind_read(memory, at, &state->registers[reg]))
			known |= UNWIND_BIT(reg);
		else if (place == SAVED_UNCHANGED || at < state->registers[REGISTER_RSP])
			known |= state->known & UNWIND_BIT(reg);
	}
	state->known = known;
	state->registers[REGISTER_RSP] = frame;
}

UNWIND_INLINE int unwind_by_frame_pointer(UnwindState *state, UnwindMemory *memory)
{
	__u64 link = state->registers[REGISTER_RBP];
	__u64 returns_to = 0;

	if (!(state->known & UNWIND_BIT(REGISTER_RBP)))
		return STACK_BROKEN;
	/* A null ends a chain; but where no chain has been seen, it is just a number. */
	if (link == 0 && state->in_chain)
		return STACK_WHOLE;
	if (link % 8 != 0 || link - state->registers[REGISTER_RSP] > LARGEST_GUESSED_FRAME)
		return STACK_BROKEN;
	if (!unwind_read(memory, link, &state->registers[REGISTER_RBP]) ||
	    !unwind_read(memory, link + 8, &returns_to))
		return STACK_BROKEN;
	state->registers[REGISTER_RSP] = link + 16;
	state->known = UNWIND_BIT(REGISTER_RSP) | UNWIND_BIT(REGISTER_RBP);
	state->address = returns_to - 1;
	state->in_chain = 1;
	return returns_to ? STACK_GOES_ON : STACK_BROKEN;
}

UNWIND_INLINE int unwind_by_rule(UnwindState *state, const UnwindRow *row, UnwindMemory *memory)
{
	__u64 stack = state->registers[REGISTER_RSP];
	__u64 base = state->registers[row->base];
	__u64 frame = base + row->offset;
	__u64 returns_to = base;

	if (!(state->known & UNWIND_BIT(row->base)))
		return STACK_BROKEN;
	if (row->kind == UNWIND_PLT) {
		frame = stack + ((state->address & 15) >= (__u64)row->offset ? 16 : 8);
	} else if (row->kind == UNWIND_LINKED) {
		frame = stack + row->offset;
	} else if (row->kind == UNWIND_POINTER) {
		if (!unwind_read(memory, base + row->slot, &frame))
			return STACK_CUT;
		frame += row->addend;
	}
	if (row->kind != UNWIND_LINKED) {
		/* Only a rule of the compiler's may lead to another stack. */
		if (frame == stack || (row->guessed && frame < stack))
			return STACK_BROKEN;
		if (!unwind_read(memory, frame - 8, &returns_to))
			return row->guessed ? STACK_BROKEN : STACK_CUT;
	}
	unwind_restore(state, row, frame, memory);
	/* A return address follows its call, and may be in another function or on another line. */
	state->address = returns_to - 1;
	if (returns_to == 0)
		return row->guessed ? STACK_BROKEN : STACK_WHOLE;
	return STACK_GOES_ON;
}

/* Moves the state to the caller and returns STACK_GOES_ON, or says how the stack ends. */
UNWIND_INLINE int unwind_step(UnwindState *state, const UnwindRow *row, UnwindMemory *memory)
{
	switch (row->kind) {
	case UNWIND_UNREAD:
		return STACK_NEEDS_TABLE;
	case UNWIND_NONE:
		return STACK_BROKEN;
	case UNWIND_END:
		return STACK_WHOLE;
	case UNWIND_SIGNAL:
		return unwind_signal_frame(state, memory);
	case UNWIND_FRAME_POINTER:
		return unwind_by_frame_pointer(state, memory);
	default:
		return unwind_by_rule(state, row, memory);
	}
}
