#include "daemon/events/perf_record.h"

#include <sys/sysmacros.h>
#include <time.h>

typedef struct {
	struct perf_event_header header;
	guint32 pid;
	guint32 tid;
	guint64 process_addr;
	guint64 size_bytes;
	guint64 file_offset;
	guint32 major;
	guint32 minor;
	guint64 inode;
	guint64 generation;
	guint32 protection;
	guint32 flags;
	char path[];
} Mmap2;

/* With a stack, all up to `stack_bytes` are there, unless `abi` is 0. The count of the bytes that
 * could be read follows the stack. */
typedef struct {
	struct perf_event_header header;
	guint64 process_addr;
	PerfStamp stamp;
	guint64 period;
	guint64 abi;
	guint64 registers[PERF_REGISTER_COUNT];
	guint64 stack_bytes;
	guint8 stack[];
} PerfSample;

void perf_record_ask_for_stamps(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID;
	attr->sample_id_all = true;
	attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
}

void perf_record_ask_for_mappings(struct perf_event_attr *attr)
{
	perf_record_ask_for_stamps(attr);
	attr->mmap = true; /* Without it no mmap2 record comes. */
	attr->mmap2 = true;
	attr->comm = true;
	attr->comm_exec = true;
}

void perf_record_ask_for_samples(struct perf_event_attr *attr, guint stack_bytes)
{
	perf_record_ask_for_stamps(attr);
	attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD;
	if (stack_bytes > 0) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = PERF_REGISTERS;
		attr->sample_stack_user = stack_bytes;
	}
}

PerfStamp perf_record_stamp(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return ((const PerfSample *)record)->stamp;
	return *((const PerfStamp *)((const char *)record + record->size) - 1);
}

static Record header_for(const struct perf_event_header *record, guint kind, gsize size_bytes)
{
	PerfStamp stamp = perf_record_stamp(record);

	return (Record){ kind, size_bytes, stamp.pid, stamp.time_ns };
}

static void add_mmap(const Mmap2 *mmap, Timeline *timeline)
{
	gsize path_bytes = strlen(mmap->path) + 1;
	MmapRecord *record = timeline_add(
		timeline, header_for(&mmap->header, RECORD_MMAP, sizeof(*record) + path_bytes));

	record->process_addr = mmap->process_addr;
	record->size_bytes = mmap->size_bytes;
	record->file_offset = mmap->file_offset;
	record->key = (FileKey){ makedev(mmap->major, mmap->minor), mmap->inode };
	memcpy(record->path, mmap->path, path_bytes);
}

void perf_record_add_side_band(const struct perf_event_header *record, Timeline *timeline)
{
	if (record->type == PERF_RECORD_MMAP2)
		add_mmap((const Mmap2 *)record, timeline);
	else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		timeline_add(timeline, header_for(record, RECORD_EXEC_BEGUN, sizeof(Record)));
	else if (record->type == PERF_RECORD_LOST)
		timeline_add(timeline, header_for(record, RECORD_GAP, sizeof(Record)));
	else if (record->type == PERF_RECORD_THROTTLE)
		timeline_add(timeline, header_for(record, RECORD_THROTTLE, sizeof(Record)));
}

void perf_record_read_registers(const guint64 *from, guint skipped, __u64 *registers)
{
	static const guint8 places[REGISTER_COUNT] = { 0, 3,  2,  1,  4,  5,  6,  7,
						       9, 10, 11, 12, 13, 14, 15, 16 };

	for (guint reg = 0; reg < REGISTER_COUNT; reg++)
		registers[reg] = from[places[reg] + (reg >= REGISTER_R8 ? skipped : 0)];
}

/* As the BPF program leaves a sample for which it has no table, but with no red zone. */
static SampleRecord *add_with_stack(const PerfSample *from, Timeline *timeline)
{
	guint64 read_bytes =
		from->stack_bytes ? *(const guint64 *)(from->stack + from->stack_bytes) & ~7ULL : 0;
	gsize top_bytes = MIN(RED_ZONE_BYTES + read_bytes, STACK_TOP_BYTES);
	SampleRecord *sample = timeline_add(
		timeline, header_for(&from->header, RECORD_SAMPLE,
				     sizeof(*sample) + top_bytes + sizeof(UnwindState) +
					     sizeof(StackPiece) + read_bytes));
	guint8 *top = (guint8 *)(sample + 1);
	UnwindState *state = (UnwindState *)(top + top_bytes);
	StackPiece *piece = (StackPiece *)(state + 1);

	perf_record_read_registers(from->registers, 0, sample->registers);
	perf_record_read_registers(from->registers, 0, state->registers);
	state->address = from->process_addr;
	state->known = (1U << REGISTER_COUNT) - 1;
	sample->has_registers = true;
	sample->lacks_red_zone = true;
	sample->stack_end = STACK_NEEDS_TABLE;
	sample->sure_frames = MAX_STACK_FRAMES;
	sample->top_bytes = top_bytes;
	memcpy(top + RED_ZONE_BYTES, from->stack, top_bytes - RED_ZONE_BYTES);
	*piece = (StackPiece){ state->registers[REGISTER_RSP], read_bytes };
	memcpy(piece + 1, from->stack, read_bytes);
	return sample;
}

SampleRecord *perf_record_add_sample(const struct perf_event_header *record, guint stack_bytes,
				     Timeline *timeline)
{
	const PerfSample *from = (const PerfSample *)record;
	/* A counter's interrupt can come a moment after the thread has entered the kernel. */
	bool in_user = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	SampleRecord *sample = in_user && stack_bytes > 0 && from->abi == PERF_SAMPLE_REGS_ABI_64
				       ? add_with_stack(from, timeline)
				       : timeline_add(timeline, header_for(record, RECORD_SAMPLE,
									   sizeof(*sample)));

	sample->tid = from->stamp.tid;
	sample->weight = from->period;
	sample->in_kernel = !in_user;
	sample->process_addr = in_user ? from->process_addr : 0;
	return sample;
}
