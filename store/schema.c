#include "store/schema.h"

#include <math.h>

typedef enum {
	FIELD_BOOL,
	FIELD_UINT,  /* guint, or an enum. */
	FIELD_INDEX, /* gint; NO_INDEX is stored as NULL. */
	FIELD_INT64, /* Any 64 bits; an address past 2^63 is stored as a negative number. */
	FIELD_COUNT, /* guint64 below 2^63. */
	FIELD_REAL,  /* Finite, and not negative. */
	FIELD_TEXT,
	FIELD_OPTIONAL_TEXT,
	FIELD_BYTES, /* GBytes. */
} FieldType;

typedef struct {
	const char *name;
	gsize offset;
	FieldType type;
	guint since_version;
} Field;

typedef struct {
	const char *name;
	gsize row_size;
	const Field *fields;
	guint field_count;
	guint key_count; /* Leading fields that key a table of sums; 0 for one keyed by `id`. */
} TableSchema;

/* clang-format off */
#define FIELD_SINCE(version, Row, member, type) { #member, offsetof(Row, member), FIELD_##type, version }
#define FIELD(Row, member, type) FIELD_SINCE(1, Row, member, type)
#define TABLE(name, Row, fields, keys) { name, sizeof(Row), fields, G_N_ELEMENTS(fields), keys }

static const Field session_fields[] = {
	FIELD(SessionRow, name, TEXT),
	FIELD(SessionRow, command, TEXT),
	FIELD(SessionRow, pid, UINT),
	FIELD(SessionRow, host, TEXT),
	FIELD(SessionRow, cpu_vendor, TEXT),
	FIELD(SessionRow, cpu_family, UINT),
	FIELD(SessionRow, cpu_model, UINT),
	FIELD(SessionRow, clock_hz, REAL),
	FIELD(SessionRow, event, UINT),
	FIELD(SessionRow, precise, BOOL),
	FIELD(SessionRow, rate_hz, REAL),
	FIELD(SessionRow, cost, REAL),
	FIELD(SessionRow, started_us, INT64),
	FIELD(SessionRow, elapsed_seconds, REAL),
	FIELD(SessionRow, samples, COUNT),
	FIELD(SessionRow, lost, COUNT),
	FIELD(SessionRow, missed_seconds, REAL),
	FIELD(SessionRow, complete, BOOL),
	FIELD(SessionRow, is_whole_run, BOOL),
	FIELD(SessionRow, ending, OPTIONAL_TEXT),
	FIELD_SINCE(2, SessionRow, efficiency_clock_hz, REAL),
	FIELD_SINCE(2, SessionRow, throttles, COUNT),
	FIELD_SINCE(2, SessionRow, starved_seconds, REAL),
};

static const Field module_fields[] = {
	FIELD(ModuleRow, kind, UINT),
	FIELD(ModuleRow, path, TEXT),
	FIELD(ModuleRow, build_id, OPTIONAL_TEXT),
	FIELD(ModuleRow, modified_us, INT64),
	FIELD(ModuleRow, note, OPTIONAL_TEXT),
};

static const Field thread_fields[] = {
	FIELD(ThreadRow, pid, UINT),
	FIELD(ThreadRow, tid, UINT),
	FIELD(ThreadRow, name, TEXT),
	FIELD(ThreadRow, host, OPTIONAL_TEXT),
	FIELD(ThreadRow, rank_number, UINT),
};

static const Field function_fields[] = {
	FIELD(FunctionRow, module, UINT),
	FIELD(FunctionRow, encoded, BYTES),
};

static const Field site_fields[] = {
	FIELD(SiteRow, module, UINT),
	FIELD(SiteRow, function, INDEX),
	FIELD(SiteRow, address, INT64),
};

static const Field frame_fields[] = {
	FIELD(FrameRow, kind, UINT),
	FIELD(FrameRow, caller, UINT),
	FIELD(FrameRow, site, INDEX),
};

static const Field sample_fields[] = {
	FIELD(SampleRow, event, UINT),
	FIELD_SINCE(2, SampleRow, on_efficiency_core, BOOL),
	FIELD(SampleRow, thread, UINT),
	FIELD(SampleRow, site, UINT),
	FIELD(SampleRow, caller, UINT),
	FIELD(SampleRow, count, COUNT),
	FIELD(SampleRow, weight, COUNT),
};

static const Field history_fields[] = {
	FIELD(HistoryRow, function, INDEX),
	FIELD(HistoryRow, loop, UINT),
	FIELD(HistoryRow, doublings, UINT),
	FIELD(HistoryRow, weights, BYTES),
};

#define EVIDENCE_FIELD(name, member, type) { name, offsetof(Evidence, member), FIELD_##type, 1 }
static const Field evidence_fields[] = {
	EVIDENCE_FIELD("kind", key.kind, UINT),
	EVIDENCE_FIELD("source", key.source, UINT),
	EVIDENCE_FIELD("function", key.block.function, UINT),
	EVIDENCE_FIELD("block", key.block.block, UINT),
	EVIDENCE_FIELD("per_function", key.per.function, UINT),
	EVIDENCE_FIELD("per_block", key.per.block, UINT),
	EVIDENCE_FIELD("count", sums.count, REAL),
	EVIDENCE_FIELD("x", sums.x, REAL),
	EVIDENCE_FIELD("y", sums.y, REAL),
	EVIDENCE_FIELD("xx", sums.xx, REAL),
	EVIDENCE_FIELD("xy", sums.xy, REAL),
	EVIDENCE_FIELD("yy", sums.yy, REAL),
	EVIDENCE_FIELD("yy_per_x", sums.yy_per_x, REAL),
};
/* clang-format on */

static const TableSchema tables[TABLE_COUNT] = {
	[TABLE_SESSION] = TABLE("session", SessionRow, session_fields, 0),
	[TABLE_MODULES] = TABLE("modules", ModuleRow, module_fields, 0),
	[TABLE_THREADS] = TABLE("threads", ThreadRow, thread_fields, 0),
	[TABLE_FUNCTIONS] = TABLE("functions", FunctionRow, function_fields, 0),
	[TABLE_SITES] = TABLE("sites", SiteRow, site_fields, 0),
	[TABLE_FRAMES] = TABLE("frames", FrameRow, frame_fields, 0),
	[TABLE_SAMPLES] = TABLE("samples", SampleRow, sample_fields, 5),
	[TABLE_EVIDENCE] = TABLE("evidence", Evidence, evidence_fields, 0),
	[TABLE_HISTORY] = TABLE("history", HistoryRow, history_fields, 0),
};

int schema_open(const char *path, int flags, sqlite3 **database)
{
	g_autofree char *plain = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);

	return sqlite3_open_v2(plain, database, flags | SQLITE_OPEN_NOMUTEX, NULL);
}

const char *schema_table_name(TableId table)
{
	return tables[table].name;
}

gsize schema_row_size(TableId table)
{
	return tables[table].row_size;
}

static const char *sql_type(FieldType type)
{
	if (type == FIELD_TEXT || type == FIELD_OPTIONAL_TEXT)
		return "TEXT";
	if (type == FIELD_BYTES)
		return "BLOB";
	return type == FIELD_REAL ? "REAL" : "INTEGER";
}

/* Here and below, a table's first field is in every version. */
static void append_names(GString *sql, const Field *fields, guint count, guint version)
{
	for (guint i = 0; i < count; i++)
		if (fields[i].since_version <= version)
			g_string_append_printf(sql, "%s%s", i ? ", " : "", fields[i].name);
}

char *schema_create_sql(TableId table, guint version)
{
	const TableSchema *schema = &tables[table];
	GString *sql = g_string_new(NULL);

	g_string_printf(sql, "CREATE TABLE %s (%s", schema->name,
			schema->key_count ? "" : "id INTEGER PRIMARY KEY, ");
	for (guint i = 0; i < schema->field_count; i++)
		if (schema->fields[i].since_version <= version)
			g_string_append_printf(sql, "%s%s %s", i ? ", " : "",
					       schema->fields[i].name,
					       sql_type(schema->fields[i].type));
	if (schema->key_count) {
		g_string_append(sql, ", PRIMARY KEY (");
		append_names(sql, schema->fields, schema->key_count, version);
	}
	g_string_append(sql, schema->key_count ? ")) WITHOUT ROWID" : ")");
	return g_string_free(sql, FALSE);
}

char *schema_put_sql(TableId table)
{
	const TableSchema *schema = &tables[table];
	GString *sql = g_string_new(NULL);

	g_string_printf(sql, "INSERT INTO %s (", schema->name);
	append_names(sql, schema->fields, schema->field_count, SCHEMA_VERSION);
	g_string_append(sql, schema->key_count ? ") VALUES (?" : ", id) VALUES (?, ?");
	for (guint i = 1; i < schema->field_count; i++)
		g_string_append(sql, ", ?");
	g_string_append(sql, ") ON CONFLICT DO UPDATE SET ");
	for (guint i = schema->key_count; i < schema->field_count; i++) {
		const char *name = schema->fields[i].name;

		g_string_append_printf(sql, "%s%s = excluded.%s", i > schema->key_count ? ", " : "",
				       name, name);
		if (schema->key_count)
			g_string_append_printf(sql, " + %s", name);
	}
	return g_string_free(sql, FALSE);
}

char *schema_select_sql(TableId table, guint version)
{
	const TableSchema *schema = &tables[table];
	GString *sql = g_string_new("SELECT ");

	for (guint i = 0; i < schema->field_count; i++) {
		const Field *field = &schema->fields[i];
		const char *absent = field->type == FIELD_REAL ? "0.0 AS " : "0 AS ";

		g_string_append_printf(sql, "%s%s%s", i ? ", " : "",
				       field->since_version <= version ? "" : absent, field->name);
	}
	g_string_append_printf(sql, schema->key_count ? " FROM %s" : ", id FROM %s ORDER BY id",
			       schema->name);
	return g_string_free(sql, FALSE);
}

static void bind_field(sqlite3_stmt *put, int parameter, FieldType type, const void *value)
{
	switch (type) {
	case FIELD_BOOL:
		sqlite3_bind_int(put, parameter, *(const bool *)value);
		break;
	case FIELD_UINT:
		sqlite3_bind_int64(put, parameter, *(const guint *)value);
		break;
	case FIELD_INDEX:
		if (*(const gint *)value == NO_INDEX)
			sqlite3_bind_null(put, parameter);
		else
			sqlite3_bind_int(put, parameter, *(const gint *)value);
		break;
	case FIELD_INT64:
	case FIELD_COUNT:
		sqlite3_bind_int64(put, parameter, *(const gint64 *)value);
		break;
	case FIELD_REAL: {
		double real = *(const double *)value;

		/* An estimate gone wrong must not make the whole file unreadable. */
		sqlite3_bind_double(put, parameter, isfinite(real) && real > 0 ? real : 0);
		break;
	}
	case FIELD_TEXT:
	case FIELD_OPTIONAL_TEXT: {
		const char *text = *(char *const *)value;

		sqlite3_bind_text(put, parameter, !text && type == FIELD_TEXT ? "" : text, -1,
				  SQLITE_STATIC);
		break;
	}
	case FIELD_BYTES: {
		GBytes *bytes = *(GBytes *const *)value;

		sqlite3_bind_blob64(put, parameter, g_bytes_get_data(bytes, NULL),
				    g_bytes_get_size(bytes), SQLITE_STATIC);
		break;
	}
	}
}

void schema_bind_row(TableId table, sqlite3_stmt *put, guint id, const void *row)
{
	const TableSchema *schema = &tables[table];
	int count = (int)schema->field_count;

	for (int i = 0; i < count; i++)
		bind_field(put, i + 1, schema->fields[i].type,
			   (const char *)row + schema->fields[i].offset);
	if (!schema->key_count)
		sqlite3_bind_int64(put, count + 1, id);
}

static bool read_field(sqlite3_value *stored, FieldType type, void *value)
{
	int kind = sqlite3_value_type(stored);
	gint64 integer = kind == SQLITE_INTEGER ? sqlite3_value_int64(stored) : -1;

	switch (type) {
	case FIELD_BOOL:
		*(bool *)value = integer == 1;
		return integer == 0 || integer == 1;
	case FIELD_UINT:
		*(guint *)value = (guint)integer;
		return integer >= 0 && integer <= G_MAXUINT;
	case FIELD_INDEX:
		*(gint *)value = (gint)integer;
		return kind == SQLITE_NULL || (integer >= 0 && integer <= G_MAXINT);
	case FIELD_INT64:
	case FIELD_COUNT:
		*(gint64 *)value = integer;
		return type == FIELD_INT64 ? kind == SQLITE_INTEGER : integer >= 0;
	case FIELD_REAL:
		*(double *)value = sqlite3_value_double(stored);
		return kind == SQLITE_FLOAT && isfinite(*(double *)value) && *(double *)value >= 0;
	case FIELD_TEXT:
	case FIELD_OPTIONAL_TEXT:
		*(char **)value = g_strdup((const char *)sqlite3_value_text(stored));
		return kind == SQLITE_TEXT || (kind == SQLITE_NULL && type == FIELD_OPTIONAL_TEXT);
	case FIELD_BYTES:
		if (kind == SQLITE_BLOB) {
			const void *data = sqlite3_value_blob(stored);

			*(GBytes **)value = g_bytes_new(data, sqlite3_value_bytes(stored));
		}
		return kind == SQLITE_BLOB;
	}
	return false;
}

bool schema_read_row(TableId table, sqlite3_stmt *select, guint id, void *row)
{
	const TableSchema *schema = &tables[table];
	int count = (int)schema->field_count;

	for (int i = 0; i < count; i++)
		if (!read_field(sqlite3_column_value(select, i), schema->fields[i].type,
				(char *)row + schema->fields[i].offset))
			return false;
	return schema->key_count || sqlite3_column_int64(select, count) == id;
}

void schema_clear_row(TableId table, void *row)
{
	const TableSchema *schema = &tables[table];

	for (guint i = 0; i < schema->field_count; i++) {
		FieldType type = schema->fields[i].type;
		void *value = (char *)row + schema->fields[i].offset;

		if (type == FIELD_TEXT || type == FIELD_OPTIONAL_TEXT)
			g_clear_pointer((char **)value, g_free);
		else if (type == FIELD_BYTES)
			g_clear_pointer((GBytes **)value, g_bytes_unref);
	}
}
