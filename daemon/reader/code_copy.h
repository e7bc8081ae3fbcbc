/* daemon/reader/code_copy.h
 *
 * Copies of a job's memory around compiled code that has no name yet. A JVM names its code as it
 * exits, when the memory can no longer be read. The copies never reach a file.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/address.h"
#include "base/fd.h"

typedef struct CodeCopy CodeCopy;

CodeCopy *code_copy_create(void);
void code_copy_destroy(CodeCopy *copy);

/* Copies afresh what lies around each of these addresses (guint64), up to a limit in all. */
void code_copy_take(CodeCopy *copy, Fd memory, const guint64 *addresses, gsize count);

/* False unless all of the range was copied. */
bool code_copy_read(const CodeCopy *copy, ElfRange range, guint8 *bytes);
