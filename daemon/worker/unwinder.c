#include "daemon/worker/unwinder.h"

#include <sys/mman.h>

#include "base/ids.h"
#include "base/unwind_table.h"
#include "daemon/target/spaces.h"

typedef const StackCopy UnwindMemory;
#define UNWIND_TRACKED UNWIND_SAVED_COUNT

/* Moves on to the next piece, if there is one. */
static bool take_piece(StackCopy *stack)
{
	StackPiece piece;

	if (stack->pieces_bytes < sizeof(piece))
		return false;
	memcpy(&piece, stack->pieces, sizeof(piece));

	const guint8 *bytes = stack->pieces + sizeof(piece);
	gsize left_bytes = stack->pieces_bytes - sizeof(piece);
	gsize size_bytes = MIN(piece.size_bytes, left_bytes);

	*stack = (StackCopy){ bytes,
			      { piece.process_addr },
			      size_bytes,
			      bytes + size_bytes,
			      left_bytes - size_bytes };
	return true;
}

static bool unwind_read(const StackCopy *whole, __u64 process_addr, __u64 *word)
{
	StackCopy stack = *whole;

	do {
		guint64 into = process_addr - stack.start.value;

		if (into < stack.size_bytes && stack.size_bytes - into >= sizeof(*word)) {
			memcpy(word, stack.bytes + into, sizeof(*word));
			return true;
		}
	} while (take_piece(&stack));
	return false;
}

#include "bpf/unwind_step.h"

typedef struct {
	Unwinder *unwinder;
	const HeldFile *file;
	GArray *rows; /* NULL until the compiler's rules have been read. */
	bool asking;
	bool failed;
	GArray *gaps;	/* FileOffsets that those rules leave out, to ask about next. */
	Ids *seen_gaps; /* Numbered in the order in which they are asked about. */
	guint asked_gaps;
	guint answered_gaps;
} Table;

/* The rule that was last found for one of the places that share a slot. */
typedef struct {
	guint64 file_offset;
	guint file;
	UnwindRow row; /* UNWIND_UNREAD in a slot that is empty. */
} RecentRule;

#define RECENT_RULE_BITS 10

struct Unwinder {
	const Files *files;
	ReaderLink *reader;
	Channel *daemon;
	void (*on_table)(void *context);
	void *context;
	GHashTable *tables; /* By file id. */
	RecentRule recent[1 << RECENT_RULE_BITS];
};

static void table_destroy(void *pointer)
{
	Table *table = pointer;

	g_clear_pointer(&table->rows, g_array_unref);
	g_array_unref(table->gaps);
	ids_destroy(table->seen_gaps);
	g_free(table);
}

Unwinder *unwinder_create(const Files *files, ReaderLink *reader, Channel *daemon,
			  void (*on_table)(void *context), void *context)
{
	Unwinder unwinder = {
		files,	  reader,  daemon,
		on_table, context, .tables = g_hash_table_new_full(NULL, NULL, NULL, table_destroy)
	};

	return g_memdup2(&unwinder, sizeof(unwinder));
}

void unwinder_destroy(Unwinder *unwinder)
{
	g_hash_table_unref(unwinder->tables);
	g_free(unwinder);
}

UnwindState unwinder_first_frame(const SampleRecord *sample)
{
	UnwindState state = { .address = sample->process_addr,
			      .known = UNWIND_BIT(REGISTER_COUNT) - 1 };

	memcpy(state.registers, sample->registers, sizeof(state.registers));
	return state;
}

StackCopy unwinder_stack_top(const SampleRecord *sample)
{
	gsize skipped = sample->lacks_red_zone ? MIN(RED_ZONE_BYTES, sample->top_bytes) : 0;

	return (StackCopy){ .bytes = (const guint8 *)(sample + 1) + skipped,
			    .start = { sample->registers[REGISTER_RSP] - RED_ZONE_BYTES + skipped },
			    .size_bytes = sample->top_bytes - skipped };
}

StackCopy unwinder_stack_rest(const SampleRecord *sample, const UnwindState *state)
{
	const guint8 *pieces = (const guint8 *)(state + 1);
	const guint8 *end = (const guint8 *)sample + sample->header.size_bytes;

	return (StackCopy){ .pieces = pieces, .pieces_bytes = end - pieces };
}

static void send_to_daemon(const Table *table, const Message *answer)
{
	g_auto(Fd) rows = memfd_create("unwind_rows", MFD_CLOEXEC);

	if (answer->size_bytes > 0 &&
	    write(rows, answer->data, answer->size_bytes) == (ssize_t)answer->size_bytes)
		channel_send_fds(table->unwinder->daemon, MESSAGE_TABLE, &table->file->id,
				 sizeof(guint32), &rows, 1);
}

static void ask(Table *table);

static void on_answer(const Message *answer, G_GNUC_UNUSED const char *fault, void *context)
{
	Table *table = context;
	UnwindTable more = { 0 };

	if (answer)
		more = (UnwindTable){ answer->data, answer->size_bytes / sizeof(UnwindRow) };
	table->asking = false;
	table->answered_gaps = table->asked_gaps;
	table->failed = !answer || !unwind_table_is_sound(more);
	if (!table->failed) {
		g_autoptr(GArray) before = table->rows ?: unwind_rows_create();

		table->rows = unwind_table_merge(unwind_rows_table(before), more);
		send_to_daemon(table, answer);
	}
	if (!table->failed && table->gaps->len > 0)
		ask(table);
	table->unwinder->on_table(table->unwinder->context);
}

static void ask(Table *table)
{
	if (table->asking)
		return;
	table->asking = true;
	table->asked_gaps += table->gaps->len;
	reader_link_ask(table->unwinder->reader, &(Question){ QUESTION_UNWINDING, table->file,
							      (const FileOffset *)table->gaps->data,
							      table->gaps->len, on_answer, table });
	g_array_set_size(table->gaps, 0);
}

static Table *find_table(Unwinder *unwinder, guint file)
{
	Table *table = g_hash_table_lookup(unwinder->tables, GUINT_TO_POINTER(file));

	if (!table) {
		table = g_new0(Table, 1);
		table->unwinder = unwinder;
		table->file = files_find(unwinder->files, file);
		table->failed = !held_file_is_readable(table->file);
		table->gaps = g_array_new(FALSE, FALSE, sizeof(FileOffset));
		table->seen_gaps = ids_create();
		g_hash_table_insert(unwinder->tables, GUINT_TO_POINTER(file), table);
	}
	return table;
}

static UnwindRow find_row(Table *table, FileOffset offset)
{
	UnwindRow row = table->rows ? unwind_table_find(unwind_rows_table(table->rows), offset)
				    : (UnwindRow){ .kind = UNWIND_UNREAD };
	guint gap = 0;

	if (row.kind != UNWIND_UNREAD)
		return row;
	if (table->rows && ids_add(table->seen_gaps, offset.value, 0, &gap))
		g_array_append_val(table->gaps, offset);
	if (table->failed || gap < table->answered_gaps)
		return (UnwindRow){ .kind = UNWIND_NONE };
	ask(table);
	return row;
}

/* A search of a large table misses the processor's cache a dozen times. */
static UnwindRow find_recent_row(Unwinder *unwinder, guint file, FileOffset offset)
{
	RecentRule *rule =
		&unwinder->recent[offset.value * 0x9e3779b97f4a7c15 >> (64 - RECENT_RULE_BITS)];

	if (rule->file != file || rule->file_offset != offset.value ||
	    rule->row.kind <= UNWIND_NONE)
		*rule = (RecentRule){ offset.value, file,
				      find_row(find_table(unwinder, file), offset) };
	return rule->row;
}

int unwinder_step(Unwinder *unwinder, const GArray *space, StackCopy stack, UnwindState *state,
		  bool *guessed)
{
	ProcessAddr address = { state->address };
	const Mapping *mapping = space_find(space, address);
	UnwindRow row = { .kind = UNWIND_NONE };

	if (mapping && mapping->file == FILE_ANONYMOUS)
		row = (UnwindRow){ .kind = UNWIND_FRAME_POINTER, .guessed = true };
	else if (mapping)
		row = find_recent_row(unwinder, mapping->file, mapping_offset(mapping, address));
	*guessed = row.guessed;
	return unwind_step(state, &row, &stack);
}
