#include "store/profile.h"

#include "base/parallel.h"
#include "store/folder.h"
#include "store/function_codec.h"
#include "store/series.h"
#include "store/snapshot.h"

/* Real functions unpack to about four times their size. */
#define MAX_UNPACK_RATIO 64
#define UNPACK_ALLOWANCE_BYTES ((guint64)32 << 20)
#define LEAST_FUNCTIONS_PER_THREAD 64

typedef enum {
	READ_SESSION,
	READ_WITHOUT_STACKS,
	READ_ALL,
} Extent;

static GArray *create_rows(TableId table)
{
	return g_array_new(FALSE, TRUE, schema_row_size(table));
}

static void destroy_rows(TableId table, GArray *rows)
{
	for (guint i = 0; i < rows->len; i++)
		schema_clear_row(table, rows->data + i * schema_row_size(table));
	g_array_unref(rows);
}

Profile *profile_create(void)
{
	Profile *profile = g_new0(Profile, 1);

	profile->modules = create_rows(TABLE_MODULES);
	profile->threads = create_rows(TABLE_THREADS);
	profile->sites = create_rows(TABLE_SITES);
	profile->function_rows = create_rows(TABLE_FUNCTIONS);
	profile->functions = g_ptr_array_new_with_free_func((GDestroyNotify)function_destroy);
	profile->frames = create_rows(TABLE_FRAMES);
	profile->samples = create_rows(TABLE_SAMPLES);
	profile->evidence = create_rows(TABLE_EVIDENCE);
	profile->history = create_rows(TABLE_HISTORY);
	return profile;
}

void profile_destroy(Profile *profile)
{
	if (!profile)
		return;
	schema_clear_row(TABLE_SESSION, &profile->session);
	destroy_rows(TABLE_MODULES, profile->modules);
	destroy_rows(TABLE_THREADS, profile->threads);
	destroy_rows(TABLE_SITES, profile->sites);
	destroy_rows(TABLE_FUNCTIONS, profile->function_rows);
	g_ptr_array_unref(profile->functions);
	destroy_rows(TABLE_FRAMES, profile->frames);
	destroy_rows(TABLE_SAMPLES, profile->samples);
	destroy_rows(TABLE_EVIDENCE, profile->evidence);
	destroy_rows(TABLE_HISTORY, profile->history);
	g_free(profile);
}

static bool read_session(Snapshot *snapshot, SessionRow *session, GError **error)
{
	GArray *rows = create_rows(TABLE_SESSION);
	bool done = snapshot_read_table(snapshot, TABLE_SESSION, rows, error);

	if (done && rows->len == 1 &&
	    g_array_index(rows, SessionRow, 0).event <= EVENT_INSTRUCTIONS) {
		*session = g_array_index(rows, SessionRow, 0);
		g_array_set_size(rows, 0);
	} else if (done) {
		done = snapshot_error_damaged(error, "no session");
	}
	destroy_rows(TABLE_SESSION, rows);
	return done;
}

static bool read_rows(Snapshot *snapshot, Profile *profile, GError **error)
{
	return snapshot_read_table(snapshot, TABLE_MODULES, profile->modules, error) &&
	       snapshot_read_table(snapshot, TABLE_THREADS, profile->threads, error) &&
	       snapshot_read_table(snapshot, TABLE_SITES, profile->sites, error) &&
	       snapshot_read_table(snapshot, TABLE_FUNCTIONS, profile->function_rows, error) &&
	       snapshot_read_table(snapshot, TABLE_HISTORY, profile->history, error);
}

static bool read_samples(Snapshot *snapshot, Profile *profile, bool with_stacks, GError **error)
{
	if (!with_stacks)
		return snapshot_read_flat_samples(snapshot, profile->samples, error);
	return snapshot_read_table(snapshot, TABLE_FRAMES, profile->frames, error) &&
	       snapshot_read_table(snapshot, TABLE_EVIDENCE, profile->evidence, error) &&
	       snapshot_read_table(snapshot, TABLE_SAMPLES, profile->samples, error);
}

static bool code_is_sound(const Profile *profile)
{
	for (guint i = 0; i < profile->modules->len; i++)
		if (g_array_index(profile->modules, ModuleRow, i).kind > MODULE_ANONYMOUS)
			return false;
	for (guint i = 0; i < profile->function_rows->len; i++)
		if (g_array_index(profile->function_rows, FunctionRow, i).module >=
		    profile->modules->len)
			return false;
	for (guint i = 0; i < profile->sites->len; i++) {
		const SiteRow *site = &g_array_index(profile->sites, SiteRow, i);

		if (site->module >= profile->modules->len ||
		    site->function >= (gint64)profile->function_rows->len)
			return false;
	}
	return true;
}

static bool frames_are_sound(const Profile *profile)
{
	g_autofree guint *depths = g_new0(guint, profile->frames->len + 1);

	for (guint i = 0; i < profile->frames->len; i++) {
		const FrameRow *frame = &g_array_index(profile->frames, FrameRow, i);

		if (frame->kind >= FRAME_KIND_COUNT || frame->caller > i ||
		    frame->site >= (gint64)profile->sites->len ||
		    (frame->kind == FRAME_CALL) != (frame->site != NO_INDEX))
			return false;
		depths[i + 1] = depths[frame->caller] + 1;
		if (depths[i + 1] > MAX_FRAME_DEPTH)
			return false;
	}
	return true;
}

static bool samples_are_sound(const Profile *profile)
{
	guint64 count = 0;
	guint64 weight = 0;

	for (guint i = 0; i < profile->samples->len; i++) {
		const SampleRow *sample = &g_array_index(profile->samples, SampleRow, i);

		count += sample->count;
		weight += sample->weight;
		if (sample->event > EVENT_INSTRUCTIONS || sample->thread >= profile->threads->len ||
		    sample->site >= profile->sites->len || sample->caller > profile->frames->len ||
		    count > G_MAXINT64 || weight > G_MAXINT64)
			return false;
	}
	return true;
}

static bool has_block(const Profile *profile, BlockId id)
{
	return id.function < profile->functions->len &&
	       id.block < ((const Function *)profile->functions->pdata[id.function])->blocks->len;
}

static bool check_evidence(const Profile *profile, GError **error)
{
	for (guint i = 0; i < profile->evidence->len; i++) {
		const EvidenceKey *key = &g_array_index(profile->evidence, Evidence, i).key;

		if (key->kind >= EVIDENCE_KIND_COUNT || key->source >= MEASURE_SOURCE_COUNT ||
		    !has_block(profile, key->block) || !has_block(profile, key->per))
			return snapshot_error_damaged(error, "a row of evidence is out of range");
	}
	return true;
}

static bool has_loop(const Profile *profile, guint function, guint loop)
{
	return function < profile->functions->len &&
	       loop < ((const Function *)profile->functions->pdata[function])->loops->len;
}

static bool check_history(const Profile *profile, GError **error)
{
	for (guint i = 0; i < profile->history->len; i++) {
		const HistoryRow *row = &g_array_index(profile->history, HistoryRow, i);
		Series series;

		if (!series_decode(&series, row->doublings, row->weights) ||
		    (row->function != NO_INDEX && !has_loop(profile, row->function, row->loop)))
			return snapshot_error_damaged(error, "a row of history is out of range");
	}
	return true;
}

/* Its functions, by their encoded bytes. */
static GHashTable *index_functions(const Profile *profile)
{
	GHashTable *index = g_hash_table_new(g_bytes_hash, g_bytes_equal);

	for (guint i = 0; profile && i < profile->functions->len; i++)
		g_hash_table_insert(index,
				    g_array_index(profile->function_rows, FunctionRow, i).encoded,
				    profile->functions->pdata[i]);
	return index;
}

typedef struct {
	Profile *profile;
	GHashTable *known;
	FunctionDecoder *decoders[PARALLEL_MAX_THREADS];
	GError *failures[PARALLEL_MAX_THREADS];
} Decoding;

static void decode_function(guint index, guint thread, void *context)
{
	Decoding *decoding = context;
	GBytes *encoded =
		g_array_index(decoding->profile->function_rows, FunctionRow, index).encoded;
	Function *same = g_hash_table_size(decoding->known) > 0
				 ? g_hash_table_lookup(decoding->known, encoded)
				 : NULL;

	if (!decoding->decoders[thread])
		decoding->decoders[thread] = function_decoder_create();
	if (!decoding->failures[thread])
		decoding->profile->functions->pdata[index] =
			same ? function_share(same)
			     : function_decoder_decode(decoding->decoders[thread], encoded,
						       &decoding->failures[thread]);
}

static bool decode_functions(Profile *profile, const Profile *before, guint64 file_bytes,
			     GError **error)
{
	const GArray *rows = profile->function_rows;
	g_autoptr(GHashTable) known = index_functions(before);
	guint64 allowed_bytes = UNPACK_ALLOWANCE_BYTES + MAX_UNPACK_RATIO * file_bytes;

	for (guint i = 0; i < rows->len; i++) {
		gsize size_bytes =
			function_unpacked_size(g_array_index(rows, FunctionRow, i).encoded);

		if (size_bytes > allowed_bytes)
			return snapshot_error_damaged(error, "its functions are too large");
		allowed_bytes -= size_bytes;
	}

	Decoding decoding = { .profile = profile, .known = known };
	bool done = true;

	g_ptr_array_set_size(profile->functions, (gint)rows->len);
	parallel_for(rows->len, LEAST_FUNCTIONS_PER_THREAD, decode_function, &decoding);
	for (guint i = 0; i < PARALLEL_MAX_THREADS; i++) {
		g_autoptr(GError) cause = decoding.failures[i];

		g_clear_pointer(&decoding.decoders[i], function_decoder_destroy);
		done = done && (!cause || snapshot_error_damaged(error, cause->message));
	}
	return done;
}

static bool fill(Profile *profile, const char *path, Extent extent, const Profile *before,
		 GError **error)
{
	g_autoptr(Snapshot) snapshot = snapshot_create(path, error);

	if (!snapshot || !read_session(snapshot, &profile->session, error) ||
	    (extent != READ_SESSION &&
	     (!read_rows(snapshot, profile, error) ||
	      !read_samples(snapshot, profile, extent == READ_ALL, error))))
		return false;
	guint64 file_bytes = snapshot_size_bytes(snapshot);

	if (!profile->session.ending)
		profile->session.ending = folder_read_fault(path);
	/* The writer need not wait for the rest. */
	g_clear_pointer(&snapshot, snapshot_destroy);
	if (!code_is_sound(profile) || !frames_are_sound(profile) || !samples_are_sound(profile))
		return snapshot_error_damaged(error, "a row is out of range");
	return decode_functions(profile, before, file_bytes, error) &&
	       check_evidence(profile, error) && check_history(profile, error);
}

static Profile *load(const char *path, Extent extent, const Profile *before, GError **error)
{
	g_autoptr(Profile) profile = profile_create();

	if (fill(profile, path, extent, before, error))
		return g_steal_pointer(&profile);
	g_prefix_error(error, "cannot read %s: ", path);
	return NULL;
}

Profile *profile_load(const char *path, GError **error)
{
	return load(path, READ_ALL, NULL, error);
}

Profile *profile_load_again(const char *path, const Profile *before, bool with_stacks,
			    GError **error)
{
	return load(path, with_stacks ? READ_ALL : READ_WITHOUT_STACKS, before, error);
}

Profile *profile_load_session(const char *path, GError **error)
{
	return load(path, READ_SESSION, NULL, error);
}

const char *profile_event_name(ProfileEvent event)
{
	static const char *const names[] = {
		[EVENT_CPU_CLOCK] = "cpu-clock",
		[EVENT_CYCLES] = "cycles",
		[EVENT_INSTRUCTIONS] = "instructions",
	};

	return names[event];
}
