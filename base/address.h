/* base/address.h
 *
 * The three kinds of address. Each is its own type, so that the compiler catches a mix-up.
 */
#pragma once

#include <stdint.h>

#include "base/compare.h"

/* Where a running process sees a byte. */
typedef struct {
	uint64_t value;
} ProcessAddr;

/* Where a byte lies in its file. */
typedef struct {
	uint64_t value;
} FileOffset;

/* Where the linker put a byte: the address that symbols and DWARF use. */
typedef struct {
	uint64_t value;
} ElfVaddr;

typedef struct {
	ElfVaddr start;
	uint64_t size_bytes;
} ElfRange;

static inline _Bool elf_range_contains(ElfRange range, ElfVaddr address)
{
	return address.value - range.start.value < range.size_bytes;
}

/* For sorting ElfVaddrs, or structs that begin with one. */
static inline int elf_vaddr_compare(const void *a, const void *b)
{
	uint64_t left = ((const ElfVaddr *)a)->value;
	uint64_t right = ((const ElfVaddr *)b)->value;

	return COMPARE(left, right);
}
