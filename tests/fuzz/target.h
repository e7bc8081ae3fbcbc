/* tests/fuzz/target.h
 *
 * What libFuzzer calls, and what the targets share.
 */
#pragma once

#include "base/fd.h"
#include "store/profile.h"

/* Each target defines it. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size_bytes);

/* A file in memory that holds these bytes. */
Fd fuzz_file_create(const guint8 *data, gsize size_bytes);

/* Takes the profile through to the JSON of `report` and `blocks`, and to each export. */
void fuzz_report(Profile *profile);

/* What begins each message in an input of the protocol's target. */
typedef struct {
	guint8 kind; /* A MessageKind, or FUZZ_UNFRAMED. */
	guint8 descriptor;
	guint16 given_bytes; /* So many follow, */
	guint16 size_bytes;  /* and zeros make them up to so many. */
} FuzzMessage;

#define FUZZ_UNFRAMED 255

enum {
	FUZZ_NO_DESCRIPTOR,
	FUZZ_OWN_PIDFD,
	FUZZ_FILE_OF_INPUT,
};
