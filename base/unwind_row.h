/* base/unwind_row.h
 *
 * How to find the caller of x86-64 code, in the form that both the BPF program and the worker run.
 * A table is rows in the order of their file offsets; each holds until the next.
 */
#pragma once

#include <linux/types.h>

/* As DWARF numbers them. */
enum {
	REGISTER_RAX,
	REGISTER_RDX,
	REGISTER_RCX,
	REGISTER_RBX,
	REGISTER_RSI,
	REGISTER_RDI,
	REGISTER_RBP,
	REGISTER_RSP,
	REGISTER_R8,
	REGISTER_R12 = 12,
	REGISTER_COUNT = 16,
};

/* The frame address is the caller's stack pointer. Unless a kind says otherwise, the return
 * address lies just below it. */
enum {
	UNWIND_UNREAD,	      /* Nobody has looked yet: the worker can ask the reader. */
	UNWIND_NONE,	      /* There is no way to tell. */
	UNWIND_END,	      /* The first frame of a thread. */
	UNWIND_REGISTER,      /* The frame address is `base` plus `offset`. */
	UNWIND_POINTER,	      /* It is `addend` past the pointer at `base` plus `slot`. */
	UNWIND_PLT,	      /* A stub that has pushed a word once `offset` into its 16 bytes. */
	UNWIND_LINKED,	      /* It is rsp plus `offset`, and `base` holds the return address. */
	UNWIND_SIGNAL,	      /* The kernel's signal frame is at rsp. */
	UNWIND_FRAME_POINTER, /* Assumes that rbp heads a chain of frames. */
	UNWIND_KIND_COUNT,
};

/* rbp, rbx, and r12 to r15. */
#define UNWIND_SAVED_COUNT 6
#define UNWIND_SAVED_REGISTER(index)                                                               \
	((index) == 0 ? REGISTER_RBP : (index) == 1 ? REGISTER_RBX : REGISTER_R12 + (index)-2)

/* Any other value N means that the caller's register lies N - 1 words below the frame address. */
enum {
	SAVED_UNCHANGED = 0,
	SAVED_LOST = 255
};

typedef struct {
	__u32 file_offset;
	union {
		__s32 offset;
		struct {
			__s16 slot;
			__u16 addend;
		};
	};
	__u8 kind;
	__u8 base : 4;
	__u8 saved_below_rbp : 1; /* Not below the frame address: the stack was realigned. */
	__u8 guessed : 1;	  /* From the code, not from the compiler's tables. */
	__u8 unused : 2;
	__u8 saved[UNWIND_SAVED_COUNT];
} UnwindRow;

#define UNWIND_MAX_ROWS (1 << 22)
