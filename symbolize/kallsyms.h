/* symbolize/kallsyms.h
 *
 * The running kernel's functions, and those of its modules and BPF programs, from /proc/kallsyms.
 * The list has no sizes, so a function is taken to run up to the next symbol.
 */
#pragma once

#include "symbolize/image.h"

typedef struct Kallsyms Kallsyms;

/* Reads the open file from its start, and does not keep it. Fails if addresses are hidden. */
Kallsyms *kallsyms_create(int fd, GError **error);
void kallsyms_destroy(Kallsyms *kallsyms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kallsyms, kallsyms_destroy)

/* NULL if the address is not in kernel code. The result lives as long as the Kallsyms. */
const ImageFunction *kallsyms_find_function(Kallsyms *kallsyms, ElfVaddr address);
