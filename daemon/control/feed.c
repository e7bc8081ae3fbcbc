#include "daemon/control/feed.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "daemon/control/sent_files.h"
#include "daemon/machine.h"
#include "daemon/target/anonymous.h"
#include "daemon/target/mapped_file.h"
#include "daemon/target/process.h"

#define BATCH_BYTES (128 << 10)
/* A worker may be this far behind before it loses samples. One drain brings up to 150 KB for each
 * busy CPU at once. */
#define LEAST_ROOM_BYTES (8 << 20)
#define ROOM_BYTES_PER_CPU (256 << 10)
/* Beyond that room, for records that are never dropped. */
#define GIVE_UP_AFTER_BYTES (8 << 20)
#define SHORT_STACK_BYTES 4096
#define GIVE_UP_AT_FDS 4096

struct Feed {
	Channel *worker;
	struct ucred owner;
	CodeMaps *maps;
	gsize room_bytes;
	GByteArray *batch;
	SentFiles *files;
	GHashTable *compiled_ids; /* By pid. */
	guint compiled_count;
	Fd last_root; /* For a process that has ended before we looked. */
	guint last_root_pid;
	guint64 created_ns;
	guint64 news_ns; /* When a record last told of a new process, or of unknown code. */
	bool kernel_sent;
	guint64 lost; /* Since the last sample that was sent. */
};

static Fd open_own_root(void)
{
	return open("/", O_PATH | O_CLOEXEC);
}

Feed *feed_create(Channel *worker, const struct ucred *owner, CodeMaps *maps)
{
	Feed *feed = g_new0(Feed, 1);
	g_autoptr(GArray) cpus = machine_online_cpus();

	feed->worker = worker;
	feed->owner = *owner;
	feed->maps = maps;
	feed->created_ns = feed->news_ns = clock_now_ns();
	feed->room_bytes = MAX(LEAST_ROOM_BYTES, (gsize)ROOM_BYTES_PER_CPU * cpus->len);
	feed->batch = g_byte_array_new();
	feed->files = sent_files_create();
	feed->compiled_ids = g_hash_table_new(NULL, NULL);
	feed->last_root = open_own_root();
	return feed;
}

void feed_destroy(Feed *feed)
{
	fd_clear(&feed->last_root);
	sent_files_destroy(feed->files);
	g_hash_table_unref(feed->compiled_ids);
	g_byte_array_unref(feed->batch);
	g_free(feed);
}

bool feed_flush(Feed *feed)
{
	if (feed->batch->len > 0)
		channel_send(feed->worker, MESSAGE_RECORDS, feed->batch->data, feed->batch->len);
	g_byte_array_set_size(feed->batch, 0);
	return channel_backlog_bytes(feed->worker) < feed->room_bytes + GIVE_UP_AFTER_BYTES &&
	       channel_backlog_fds(feed->worker) < GIVE_UP_AT_FDS;
}

/* Only a program that walks stacks can tell of unknown code by itself. */
bool feed_wants_haste(const Feed *feed)
{
	return !feed->maps || g_hash_table_size(feed->compiled_ids) > 0 ||
	       clock_now_ns() - feed->news_ns < ALERT_NS;
}

/* Returns the batch's copy. */
static void *add(Feed *feed, const Record *record)
{
	if (feed->batch->len >= BATCH_BYTES)
		feed_flush(feed);
	if (record->kind != RECORD_SAMPLE)
		feed->news_ns = clock_now_ns();
	if (feed->maps)
		code_maps_take(feed->maps, record);
	g_byte_array_append(feed->batch, (const guint8 *)record, record->size_bytes);
	return feed->batch->data + feed->batch->len - record->size_bytes;
}

static void send_file(Feed *feed, const FileMessage *fixed, const char *path, Fd root, Fd file)
{
	g_autoptr(GByteArray) message = g_byte_array_new();

	g_byte_array_append(message, (const guint8 *)fixed, sizeof(*fixed));
	g_byte_array_append(message, (const guint8 *)path, strlen(path));
	channel_send_fds(feed->worker, MESSAGE_FILE, message->data, message->len,
			 (Fd[]){ root, file }, file >= 0 ? 2 : 1);
}

static void send_unmapped(Feed *feed, guint32 id)
{
	feed_flush(feed);
	channel_send(feed->worker, MESSAGE_UNMAPPED, &id, sizeof(id));
}

/* Whether kallsyms shows addresses depends on who opened it, so we do. */
static void send_kernel(Feed *feed)
{
	g_auto(Fd) symbols = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	g_auto(Fd) root = open_own_root();

	send_file(feed, &(FileMessage){ .id = FILE_KERNEL }, "[kernel]", root, symbols);
	feed->kernel_sent = true;
}

void feed_add_lost(Feed *feed, guint64 count)
{
	feed->lost += count;
}

/* Of the batch's last record. A cut stack is a smaller loss than the samples that it would
 * displace. */
static void shorten_stack_copy(Feed *feed, SampleRecord *sample)
{
	gsize size_bytes = sizeof(*sample) + sample->top_bytes +
			   sample->frame_count * sizeof(guint64) + sizeof(UnwindState) +
			   SHORT_STACK_BYTES;

	if (sample->header.size_bytes <= size_bytes)
		return;
	guint excess_bytes = sample->header.size_bytes - size_bytes;

	sample->header.size_bytes = size_bytes;
	g_byte_array_set_size(feed->batch, feed->batch->len - excess_bytes);
}

void feed_add_sample(Feed *feed, const SampleRecord *sample)
{
	if (channel_backlog_bytes(feed->worker) >= feed->room_bytes) {
		feed->lost += !sample->is_echo;
		return;
	}
	if (sample->in_kernel && feed->owner.uid == 0 && !feed->kernel_sent)
		send_kernel(feed);
	if (sample->stack_end == STACK_NEEDS_TABLE)
		feed->news_ns = clock_now_ns();

	SampleRecord *copy = add(feed, &sample->header);
	copy->lost = MIN(feed->lost, G_MAXUINT32);
	feed->lost -= copy->lost;
	if (feed->owner.uid != 0)
		copy->kernel_addr = 0;
	if (channel_backlog_bytes(feed->worker) >= feed->room_bytes / 2)
		shorten_stack_copy(feed, copy);
}

void feed_add_record(Feed *feed, const Record *record)
{
	add(feed, record);
}

void feed_add_life(Feed *feed, guint kind, guint pid, guint parent_pid)
{
	LifeRecord life = { .header = { .kind = kind, .size_bytes = sizeof(life), .pid = pid },
			    .parent_pid = parent_pid };
	void *compiled = NULL;

	add(feed, &life.header);
	if (g_hash_table_steal_extended(feed->compiled_ids, GUINT_TO_POINTER(pid), NULL, &compiled))
		send_unmapped(feed, GPOINTER_TO_UINT(compiled));
}

static void replace_root(Feed *feed, Fd root, guint pid)
{
	fd_clear(&feed->last_root);
	feed->last_root = root;
	feed->last_root_pid = pid;
}

static bool take_root(Feed *feed, guint pid)
{
	Fd root = process_open_root(pid);

	if (root >= 0)
		replace_root(feed, root, pid);
	return root >= 0;
}

/* 0 if the process has ended. */
static guint find_compiled_id(Feed *feed, guint pid)
{
	guint id = GPOINTER_TO_UINT(g_hash_table_lookup(feed->compiled_ids, GUINT_TO_POINTER(pid)));
	Compiler compiler;

	if (id || !anonymous_find_compiler(pid, &compiler) || !take_root(feed, pid))
		return id;

	g_auto(Fd) memory = anonymous_open_memory(pid, &feed->owner);
	g_autofree char *path = g_strdup_printf("/tmp/perf-%u.map", compiler.own_pid);

	id = FILE_FIRST_COMPILED + feed->compiled_count++;
	g_hash_table_insert(feed->compiled_ids, GUINT_TO_POINTER(pid), GUINT_TO_POINTER(id));
	send_file(feed, &(FileMessage){ id, compiler.uid, .mapped_ns = compiler.started_ns }, path,
		  feed->last_root, memory);
	return id;
}

static Fd find_by_name(const Feed *feed, const MmapRecord *mapping, Fd root)
{
	MappedName name = { root, mapping->path, mapping->key, mapping->header.time_ns,
			    .any_device = feed->owner.uid == geteuid() };
	Fd handle = mapped_file_find_named(&name);

	name.may_wait = handle < 0 && mapped_file_is_local(mapping);
	return name.may_wait ? mapped_file_find_named(&name) : handle;
}

/* Leaves the root in which it was found as the last. */
static Fd find_file(Feed *feed, const MmapRecord *mapping)
{
	take_root(feed, mapping->header.pid);
	Fd handle = mapped_file_find_live(mapping);

	if (handle >= 0 || (handle = find_by_name(feed, mapping, feed->last_root)) >= 0)
		return handle;

	/* The process has ended or moved on, and the last root may be another's. */
	g_auto(Fd) root = open_own_root();
	if ((handle = find_by_name(feed, mapping, root)) >= 0)
		replace_root(feed, g_steal_fd(&root), 0);
	return handle;
}

static bool owner_may_read(const Feed *feed, const struct stat *status)
{
	mode_t needed = status->st_uid == feed->owner.uid ? S_IRUSR : S_IRGRP | S_IROTH;

	return (status->st_mode & needed) == needed;
}

/* Opening a file, and closing it, can wait for ever on a server, and every session would wait with
 * us. So that is left to the reader, unless it lacks the rights and there is no server. */
static void send_mapped(Feed *feed, guint32 id, const MmapRecord *mapping, Fd handle,
			const struct stat *status)
{
	bool must_open = !owner_may_read(feed, status) && mapped_file_is_local(mapping);
	g_auto(Fd) opened = must_open ? mapped_file_open(handle) : -1;

	send_file(feed,
		  &(FileMessage){ id, .key = mapping->key, .mapped_ns = mapping->header.time_ns },
		  mapping->path, feed->last_root, opened >= 0 ? opened : handle);
}

static guint find_file_id(Feed *feed, const MmapRecord *mapping)
{
	/* Of a file that only the worker can find, we know nothing beyond this session. */
	struct stat status = { .st_size = (off_t)feed->created_ns };
	guint32 id = 0;

	g_auto(Fd) handle = find_file(feed, mapping);
	mapped_file_stat(handle, &status);

	g_autofree char *identity =
		g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GINT64_FORMAT
				" %" G_GUINT64_FORMAT,
				mapping->key.device, mapping->key.inode, (gint64)status.st_size,
				timespec_ns(status.st_mtim));
	SentState before = sent_files_add(feed->files, identity, mapping->key.inode, &id);

	if (before == SENT_NEVER && feed->maps)
		code_maps_add_file(feed->maps, identity);
	if (before != SENT_AND_HELD)
		send_mapped(feed, id, mapping, handle, &status);
	return id;
}

static void identify_anonymous(Feed *feed, const MmapRecord *mapping, MapRecord *map)
{
	guint64 file_offset = 0;
	g_autofree MmapRecord *original = anonymous_find_original(mapping, &file_offset);

	if (original) {
		map->file = find_file_id(feed, original);
		map->file_offset = file_offset;
	} else {
		map->compiled = find_compiled_id(feed, mapping->header.pid);
	}
}

void feed_add_mapping(Feed *feed, const MmapRecord *mapping)
{
	MapRecord map = {
		.header = { RECORD_MAP, sizeof(map), mapping->header.pid, mapping->header.time_ns },
		.process_addr = mapping->process_addr,
		.size_bytes = mapping->size_bytes,
		.file_offset = mapping->file_offset,
		.file = FILE_ANONYMOUS,
	};

	/* A 32-bit process has another vdso than the reader's. */
	if (anonymous_is(mapping))
		identify_anonymous(feed, mapping, &map);
	else if (mapping->key.inode != 0)
		map.file = find_file_id(feed, mapping);
	else if (g_str_equal(mapping->path, "[vdso]") && mapping->process_addr > G_MAXUINT32)
		map.file = FILE_VDSO;
	add(feed, &map.header);
}

static gboolean has_root(void *pid, G_GNUC_UNUSED void *value, void *feed)
{
	return take_root(feed, GPOINTER_TO_UINT(pid));
}

void feed_release_files(Feed *feed, GHashTable *pids)
{
	if (!sent_files_are_due(feed->files))
		return;
	g_autoptr(GArray) ids = sent_files_sweep(feed->files, pids);

	for (guint i = 0; i < ids->len; i++)
		send_unmapped(feed, g_array_index(ids, guint32, i));
	/* A root keeps its mount busy too. */
	if (!g_hash_table_contains(pids, GUINT_TO_POINTER(feed->last_root_pid)) &&
	    !g_hash_table_find(pids, has_root, feed))
		replace_root(feed, open_own_root(), 0);
}

void feed_end(Feed *feed, double missed_seconds, bool complete, const char *reason)
{
	EndMessage end = { .lost = feed->lost,
			   .missed_seconds = missed_seconds,
			   .complete = complete };

	g_strlcpy(end.reason, reason, sizeof(end.reason));
	feed_flush(feed);
	channel_send(feed->worker, MESSAGE_END, &end, sizeof(end));
}
