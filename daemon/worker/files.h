/* daemon/worker/files.h
 *
 * The files that the session's processes have mapped, held open from then on, so that a rebuild
 * changes nothing.
 */
#pragma once

#include "daemon/channel.h"
#include "daemon/protocol.h"
#include "store/rows.h"

/* For an address that nothing was seen to map. */
#define FILE_UNKNOWN G_MAXUINT

typedef struct Files Files;

typedef struct {
	guint32 id;
	ModuleKind kind;
	char *path;
	Fd root; /* Both may be -1. */
	Fd file;
	guint64 size_bytes;  /* As it was when we got it. */
	guint64 modified_ns; /* For compiled code, when its process started. */
	guint32 uid;	     /* Of that process. */
} HeldFile;

static inline bool held_file_is_compiled(const HeldFile *held)
{
	return held->id >= FILE_FIRST_COMPILED && held->id != FILE_UNKNOWN;
}

static inline bool held_file_is_readable(const HeldFile *held)
{
	return held->file >= 0 || held->kind == MODULE_VDSO || held_file_is_compiled(held);
}

Files *files_create(void);
/* For the next period of a session. It leaves out the files that are deleted and whose ids are not
 * keys of `mapped`: nothing can run them again, and holding them keeps their disk space. */
Files *files_copy(const Files *files, GHashTable *mapped);
void files_destroy(Files *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Files, files_destroy)

/* Takes a MESSAGE_FILE and its descriptors. */
void files_add(Files *files, Message *message);

/* Never NULL: an id that is not known gives FILE_UNKNOWN's. It lives as long as the Files. */
const HeldFile *files_find(const Files *files, guint id);
