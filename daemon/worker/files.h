/* daemon/worker/files.h
 *
 * The files that the session's processes have mapped, held for as long as they are, so that a
 * rebuild changes nothing. Most are held by a handle, which only a reader opens.
 */
#pragma once

#include "daemon/channel.h"
#include "daemon/protocol.h"
#include "daemon/target/spaces.h"
#include "store/rows.h"

/* For an address that nothing was seen to map. */
#define FILE_UNKNOWN G_MAXUINT

typedef struct Files Files;

typedef enum {
	HOLD_MAPPED,
	HOLD_UNMAPPED, /* There may still be questions about it. */
	HOLD_RELEASED,
} Hold;

typedef struct {
	guint32 id;
	ModuleKind kind;
	char *path;
	Fd root; /* Both may be -1. */
	Fd file;
	guint64 size_bytes;  /* As it was when we got it. */
	guint64 modified_ns; /* For compiled code, when its process started. */
	guint32 uid;	     /* Of that process. */
	Hold hold;
} HeldFile;

static inline bool held_file_is_compiled(const HeldFile *held)
{
	return held->id >= FILE_FIRST_COMPILED && held->id != FILE_UNKNOWN;
}

static inline bool held_file_is_readable(const HeldFile *held)
{
	return held->file >= 0 || held->kind == MODULE_VDSO ||
	       (held_file_is_compiled(held) && held->hold != HOLD_RELEASED);
}

Files *files_create(void);
/* For the next period of a session. It leaves out the files that files_release would release. */
Files *files_copy(const Files *files, const Spaces *spaces);
void files_destroy(Files *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Files, files_destroy)

/* Takes a MESSAGE_FILE and its descriptors. */
void files_add(Files *files, Message *message);

/* Takes a MESSAGE_UNMAPPED's id. */
void files_note_unmapped(Files *files, guint id);
bool files_have_unmapped(const Files *files);
/* Closes the unmapped files that are not wanted, and the roots that only they had. Returns their
 * ids (guint). */
GArray *files_release(Files *files, const Spaces *spaces,
		      bool (*is_wanted)(guint id, void *context), void *context);

/* Never NULL: an id that is not known gives FILE_UNKNOWN's. It lives as long as the Files. */
const HeldFile *files_find(const Files *files, guint id);
