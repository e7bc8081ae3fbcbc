#include "daemon/worker/intake.h"

#include "daemon/worker/resolver.h"
#include "daemon/worker/spaces.h"
#include "daemon/worker/tally.h"

struct Intake {
	SessionRow *session;
	Files *files;
	Spaces *spaces;
	Resolver *resolver;
	Tally *tally;
};

Intake *intake_create(ProfileWriter *writer, SessionRow *session)
{
	Intake *intake = g_new0(Intake, 1);

	intake->session = session;
	intake->files = files_create();
	intake->spaces = spaces_create();
	intake->resolver = resolver_create(writer);
	intake->tally = tally_create(writer);
	return intake;
}

void intake_destroy(Intake *intake)
{
	tally_destroy(intake->tally);
	resolver_destroy(intake->resolver);
	spaces_destroy(intake->spaces);
	files_destroy(intake->files);
	g_free(intake);
}

static guint find_site(Intake *intake, guint file, FileOffset offset)
{
	return resolver_find_site(intake->resolver, files_find(intake->files, file), offset);
}

static guint find_user_site(Intake *intake, guint pid, ProcessAddr address)
{
	guint file = FILE_UNKNOWN;
	FileOffset offset = { 0 };

	if (!spaces_find(intake->spaces, pid, address, &file, &offset) || file == FILE_ANONYMOUS)
		offset.value = address.value;
	return find_site(intake, file, offset);
}

static void take_sample(Intake *intake, const SampleRecord *sample)
{
	guint site = sample->in_kernel
			     ? find_site(intake, FILE_KERNEL, (FileOffset){ sample->kernel_addr })
			     : find_user_site(intake, sample->header.pid,
					      (ProcessAddr){ sample->process_addr });

	intake->session->lost += sample->lost;
	intake->session->missed_seconds += sample->missed_us / 1e6;
	intake->session->samples += sample->source != SOURCE_INSTRUCTIONS;
	tally_add(intake->tally, sample, site);
}

static void take_record(Intake *intake, const Record *record)
{
	switch (record->kind) {
	case RECORD_SAMPLE:
		take_sample(intake, (const SampleRecord *)record);
		break;
	case RECORD_MAP:
		spaces_map(intake->spaces, (const MapRecord *)record);
		break;
	case RECORD_FORK:
		spaces_fork(intake->spaces, ((const LifeRecord *)record)->parent_pid, record->pid);
		break;
	case RECORD_EXEC:
	case RECORD_EXIT:
		spaces_clear(intake->spaces, record->pid);
		break;
	default:
		break;
	}
}

void intake_take(Intake *intake, Message *message)
{
	const char *end = (const char *)message->data + message->size_bytes;

	if (message->kind == MESSAGE_FILE)
		files_add(intake->files, message);
	if (message->kind != MESSAGE_RECORDS)
		return;
	for (const char *at = message->data; at < end; at += ((const Record *)at)->size_bytes)
		take_record(intake, (const Record *)at);
}

void intake_look_up(Intake *intake)
{
	resolver_look_up(intake->resolver);
}

bool intake_is_looking_up(const Intake *intake)
{
	return resolver_is_busy(intake->resolver);
}

void intake_flush(Intake *intake)
{
	tally_flush(intake->tally);
}
