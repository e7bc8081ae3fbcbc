/* daemon/worker/counts/job_memory.h
 *
 * Reads words of a job's memory, through a descriptor that the daemon has opened for reading. A
 * read costs microseconds, so the pages are kept. Nothing of them reaches the profile.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/address.h"
#include "base/fd.h"

typedef struct JobMemory JobMemory;

/* Takes the descriptor. */
JobMemory *job_memory_create(Fd memory);
void job_memory_destroy(JobMemory *memory);

/* Both read up to 8 bytes; false if they cannot. */
bool job_memory_read(JobMemory *memory, ProcessAddr address, guint size_bytes, guint64 *word);
bool job_memory_read_afresh(JobMemory *memory, ProcessAddr address, guint size_bytes,
			    guint64 *word);

void job_memory_forget(JobMemory *memory);

/* Whether a read has shown that the process has ended, or has run another program. */
bool job_memory_is_gone(const JobMemory *memory);
