#include "daemon/worker/intake.h"

#include "daemon/target/spaces.h"
#include "daemon/worker/bursts/planner.h"
#include "daemon/worker/call_tree.h"
#include "daemon/worker/core_clock.h"
#include "daemon/worker/counts/counting.h"
#include "daemon/worker/history.h"
#include "daemon/worker/tally.h"
#include "symbolize/debuginfod.h"

struct Intake {
	SessionRow *session;
	Files *files;
	Spaces *spaces;
	ReaderLink *reader;
	ReaderLink *spare_reader; /* For unwinding, which must not wait for a download. */
	Resolver *resolver;
	Stacks *stacks;
	CallTree *tree;
	CoreClock *clock;
	CoreClock *efficiency_clock;
	Tally *tally;
	History *history;
	Counting *counting;
	Planner *planner;
};

static void add_to_profile(Intake *intake, const SampleRecord *sample, GArray *space,
			   const Stack *stack)
{
	guint caller = call_tree_add(intake->tree, sample, space, stack);
	guint site = sample->in_kernel
			     ? resolver_find_kernel_site(intake->resolver, sample->kernel_addr)
			     : resolver_find_user_site(intake->resolver, space,
						       (ProcessAddr){ sample->process_addr });

	if (caller != NO_FRAME && !tally_has_room(intake->tally, sample, site, caller))
		caller = call_tree_folded_root(intake->tree);
	tally_add(intake->tally, sample, site, caller);
	history_add(intake->history, sample, site);
	intake->session->samples += sample->source != SOURCE_INSTRUCTIONS;
}

static void on_stack(const SampleRecord *sample, GArray *space, const Stack *stack, void *context)
{
	Intake *intake = context;

	if (!sample->is_echo) {
		add_to_profile(intake, sample, space, stack);
		planner_take_sample(intake->planner, sample, space, stack);
	}
	counting_take(intake->counting, sample, space, stack);
}

Intake *intake_create(ProfileWriter *writer, SessionRow *session, Channel *daemon,
		      const Intake *before)
{
	Intake *intake = g_new0(Intake, 1);

	intake->session = session;
	intake->files = before ? files_copy(before->files, before->spaces) : files_create();
	intake->spaces = before ? spaces_copy(before->spaces) : spaces_create();
	intake->reader = reader_link_create();
	intake->spare_reader = reader_link_create();
	intake->resolver = resolver_create(writer, intake->files, intake->reader);
	intake->stacks = stacks_create(
		intake->files, debuginfod_is_wanted() ? intake->spare_reader : intake->reader,
		daemon, on_stack, intake);
	intake->tree = call_tree_create(writer, intake->resolver);
	intake->clock = core_clock_create();
	intake->efficiency_clock = core_clock_create();
	intake->tally = tally_create(writer);
	intake->history = history_create(writer, session, intake->resolver);
	intake->counting =
		counting_create(writer, intake->resolver, stacks_unwinder(intake->stacks));
	intake->planner = planner_create(intake->counting, intake->resolver, daemon, session);
	return intake;
}

void intake_destroy(Intake *intake)
{
	planner_destroy(intake->planner);
	history_destroy(intake->history);
	counting_destroy(intake->counting);
	tally_destroy(intake->tally);
	core_clock_destroy(intake->efficiency_clock);
	core_clock_destroy(intake->clock);
	call_tree_destroy(intake->tree);
	stacks_destroy(intake->stacks);
	resolver_destroy(intake->resolver);
	reader_link_destroy(intake->spare_reader);
	reader_link_destroy(intake->reader);
	spaces_destroy(intake->spaces);
	files_destroy(intake->files);
	g_free(intake);
}

static void take_sample(Intake *intake, const SampleRecord *sample)
{
	intake->session->lost += sample->lost;
	intake->session->missed_seconds += sample->missed_us / 1e6;
	core_clock_take(sample->on_efficiency_core ? intake->efficiency_clock : intake->clock,
			sample);
	stacks_take(intake->stacks, sample, spaces_get(intake->spaces, sample->header.pid));
}

static void take_record(Intake *intake, const Record *record)
{
	if (record->kind == RECORD_SAMPLE)
		take_sample(intake, (const SampleRecord *)record);
	else if (record->kind == RECORD_THROTTLE)
		intake->session->throttles++;
	else if (record->kind == RECORD_STARVATION)
		intake->session->starved_seconds +=
			(double)((const StarvationRecord *)record)->starved_ns / 1e9;
	else
		spaces_take(intake->spaces, record);
}

/* A runtime may write its list of functions as it exits. */
static void take_unmapped(Intake *intake, guint id)
{
	files_note_unmapped(intake->files, id);
	resolver_follow_compiler(intake->resolver, id);
}

void intake_take(Intake *intake, Message *message)
{
	const char *end = (const char *)message->data + message->size_bytes;

	if (message->kind == MESSAGE_FILE)
		files_add(intake->files, message);
	if (message->kind == MESSAGE_UNMAPPED && message->size_bytes == sizeof(guint32))
		take_unmapped(intake, *(const guint32 *)message->data);
	if (message->kind == MESSAGE_HITS)
		planner_take_report(intake->planner, message);
	if (message->kind == MESSAGE_MEMORY && message->fd_count == 1)
		planner_take_memory(intake->planner, message);
	if (message->kind != MESSAGE_RECORDS)
		return;
	for (const char *at = message->data; at < end; at += ((const Record *)at)->size_bytes)
		take_record(intake, (const Record *)at);
	planner_advance(intake->planner);
	resolver_follow_compilers(intake->resolver, false);
}

void intake_end(Intake *intake)
{
	resolver_follow_compilers(intake->resolver, true);
}

bool intake_look_up(Intake *intake)
{
	resolver_look_up(intake->resolver);
	return reader_link_is_busy(intake->reader) || reader_link_is_busy(intake->spare_reader);
}

static bool is_wanted(guint id, void *context)
{
	const Intake *intake = context;

	return reader_link_may_need(intake->reader, id) ||
	       reader_link_may_need(intake->spare_reader, id);
}

static void release_files(Intake *intake)
{
	if (!files_have_unmapped(intake->files))
		return;
	resolver_look_up(intake->resolver);
	g_autoptr(GArray) ids = files_release(intake->files, intake->spaces, is_wanted, intake);

	for (guint i = 0; i < ids->len; i++) {
		reader_link_forget(intake->reader, g_array_index(ids, guint, i));
		reader_link_forget(intake->spare_reader, g_array_index(ids, guint, i));
	}
}

void intake_flush(Intake *intake, bool last)
{
	stacks_expire(intake->stacks, last);
	intake->session->clock_hz = core_clock_hz(intake->clock) ?: intake->session->clock_hz;
	intake->session->efficiency_clock_hz =
		core_clock_hz(intake->efficiency_clock) ?: intake->session->efficiency_clock_hz;
	resolver_flush(intake->resolver);
	call_tree_flush(intake->tree);
	tally_flush(intake->tally);
	history_flush(intake->history);
	planner_flush(intake->planner);
	counting_flush(intake->counting);
	release_files(intake);
}
