/* daemon/reader/messages.h
 *
 * What a worker asks its reader, and the answer. Most are GVariants, whose bytes are safe to read
 * whoever wrote them.
 */
#pragma once

#include <glib.h>

typedef enum {
	QUESTION_SITES,	    /* Answered with an ANSWER_TYPE. */
	QUESTION_UNWINDING, /* With UnwindRows: the compiler's, or those for the offsets if any. */
	QUESTION_FORGET,    /* Only a file's id, and not answered. */
} QuestionKind;

/* The reader's end of the channel. */
#define READER_FD 3
#define READER_MAX_MESSAGE_BYTES (256 << 20)

/* The file's id, its ModuleKind and, for compiled code, the job's uid; its size and time of change
 * when it was mapped; its path; and the file offsets to look up. With it come the target's root and
 * the file, as far as they exist.
 */
#define QUESTION_TYPE "(uuuttayat)"

/* The module's build id, its note and its key in the cache, each empty if there is none; the
 * functions not told of before, each as (whether it is from the cache, its CacheEntry); an
 * AnsweredSite for each offset; and the ChangedSites since the last answer. */
#define ANSWER_TYPE "(ayayaya(bay)a(ttt)a(ttt))"
#define ANSWER_FORMAT "(^ay^ay^aya(bay)@a(ttt)@a(ttt))"

typedef struct {
	guint64 elf_vaddr;
	guint64 has_function;
	guint64 entry_elf_vaddr;
} AnsweredSite;

enum {
	SITE_WAS_UNNAMED,
	SITE_WAS_REPLACED, /* Its samples so far are of the code that was there. */
	SITE_WAS_MISNAMED, /* By half of a line. */
};

/* In compiled code, a site that now has another function than it was answered with. */
typedef struct {
	guint64 elf_vaddr;
	guint64 change;
	guint64 entry_elf_vaddr; /* Of that function. */
} ChangedSite;
