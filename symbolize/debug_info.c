#include "symbolize/debug_info.h"

#include "symbolize/die.h"
#include "symbolize/go_frames.h"
#include "symbolize/image.h"

struct DebugInfo {
	Units *units;
	GoFrames *go_frames;
	GStringChunk *strings;
	GHashTable *names; /* By the address of the entry that has the name. */
};

DebugInfo *debug_info_create(const DebugFiles *files, const GoTable *go_table)
{
	DebugInfo *info = g_new0(DebugInfo, 1);

	info->units = units_create(files);
	info->go_frames = go_frames_create(go_table);
	info->strings = g_string_chunk_new(4096);
	info->names = g_hash_table_new(NULL, NULL);
	return info;
}

void debug_info_destroy(DebugInfo *info)
{
	units_destroy(info->units);
	go_frames_destroy(info->go_frames);
	g_string_chunk_free(info->strings);
	g_hash_table_unref(info->names);
	g_free(info);
}

Units *debug_info_units(const DebugInfo *info)
{
	return info->units;
}

static bool is_fortran(Unit *unit)
{
	Dwarf_Die root = unit_root(unit);
	uint64_t language = die_number(&root, DW_AT_language);

	return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
	       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
	       language == DW_LANG_Fortran08;
}

/* The file and line at which a function is defined; the file is NULL if that is unknown. */
static const char *find_definition(Unit *unit, Dwarf_Die *die, guint *line)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(die_inherited(die, DW_AT_decl_line, &attribute), &number);
	*line = number;
	if (dwarf_formudata(die_inherited(die, DW_AT_decl_file, &attribute), &number) != 0)
		return NULL;
	return unit_file(unit_resolve(unit, attribute.cu), number).path;
}

/* A C function's linkage name is only an assembler label, such as glibc's `__GI_` ones. */
static const char *symbol_of(Dwarf_Die *die)
{
	const char *linkage_name = die_linkage_name(die);
	const char *name = die_inherited_string(die, DW_AT_name);

	if (linkage_name && (!name || g_str_has_prefix(linkage_name, "_Z") ||
			     g_str_has_prefix(linkage_name, "_R") || strstr(linkage_name, "_MOD_")))
		return linkage_name;
	return name;
}

static const char *keep_string(DebugInfo *info, char *text)
{
	const char *kept = g_string_chunk_insert(info->strings, text);

	g_free(text);
	return kept;
}

/* A region's parent is the function whose definition starts last before it in the same file. */
static const char *find_openmp_parent(DebugInfo *info, Unit *unit, Dwarf_Die *region)
{
	guint region_line, best_line = 0, line;
	const char *file = find_definition(unit, region, &region_line);
	const char *parent = NULL;
	Scope *scope;

	for (guint i = 0; file && (scope = scopes_get(unit_scopes(unit), i)); i++) {
		if (find_definition(unit, &scope->die, &line) != file || line > region_line ||
		    line <= best_line)
			continue;
		const char *symbol = symbol_of(&scope->die);
		if (symbol && symbol[0] != '.') {
			parent = symbol;
			best_line = line;
		}
	}
	return parent ? keep_string(info, demangle(parent, NULL)) : NULL;
}

static DemangleHints find_hints(DebugInfo *info, Unit *unit, Dwarf_Die *die)
{
	DemangleHints hints = { .source_name = die_inherited_string(die, DW_AT_name) };

	if (hints.source_name && demangle_needs_openmp_parent(hints.source_name))
		hints.openmp_parent = find_openmp_parent(info, unit, die);
	return hints;
}

static const char *find_name(DebugInfo *info, Unit *unit, Dwarf_Die *die)
{
	Dwarf_Die origin;
	gpointer name = NULL;

	/* All the inlined copies of a function share one entry, and so one demangling. */
	if (!die_follow(die, DW_AT_abstract_origin, &origin))
		origin = *die;
	if (g_hash_table_lookup_extended(info->names, origin.addr, NULL, &name))
		return name;

	const char *symbol = symbol_of(&origin);
	if (symbol) {
		DemangleHints hints = find_hints(info, unit, &origin);

		name = (gpointer)keep_string(info, demangle(symbol, &hints));
	}
	g_hash_table_insert(info->names, origin.addr, name);
	return name;
}

static void append_frame(GArray *frames, const char *function, SourceFile file, SourcePlace place)
{
	ImageFrame frame = { .function = function,
			     .file = file.path,
			     .line = file.path ? place.line : 0,
			     .column = file.path ? place.column : 0,
			     .recorded_file = file.recorded };

	g_array_append_val(frames, frame);
}

void debug_info_find_frames(DebugInfo *info, ElfVaddr address, GArray *frames, uint64_t *limit)
{
	Unit *unit = units_find(info->units, address, limit);
	SourcePlace place = { 0 };
	SourceFile file = { 0 };

	if (!unit)
		return go_frames_find(info->go_frames, address, frames, limit);
	if (unit_find_place(unit, address, &place, limit))
		file = unit_file(unit, place.file);

	const Scopes *scopes = unit_scopes(unit);
	Scope *scope = scopes_find(scopes, address, limit);
	if (!scope && file.path)
		append_frame(frames, NULL, file, place);
	while (scope) {
		Dwarf_Die *die = &scope->die;

		append_frame(frames, find_name(info, unit, die), file, place);
		scope = scopes_get(scopes, scope->caller);
		if (!scope)
			break;
		place = (SourcePlace){ die_number(die, DW_AT_call_file),
				       die_number(die, DW_AT_call_line),
				       die_number(die, DW_AT_call_column) };
		file = dwarf_hasattr(die, DW_AT_call_file) ? unit_file(unit, place.file)
							   : (SourceFile){ 0 };
	}
}

static Dwarf_Die *find_function_die(Unit *unit, ElfVaddr address)
{
	const Scopes *scopes = unit_scopes(unit);
	Scope *scope = scopes_find(scopes, address, NULL);

	while (scope && scopes_get(scopes, scope->caller))
		scope = scopes_get(scopes, scope->caller);
	return scope ? &scope->die : NULL;
}

static DebugFunction find_go_function(DebugInfo *info, ElfVaddr entry)
{
	ImageFrame definition = go_frames_find_definition(info->go_frames, entry);

	return (DebugFunction){ .name = definition.function,
				.file = definition.file,
				.line = definition.line,
				.producer = definition.file ? "Go" : NULL };
}

DebugFunction debug_info_find_function(DebugInfo *info, ElfVaddr entry)
{
	Unit *unit = units_find(info->units, entry, NULL);
	DebugFunction function = { 0 };
	uint64_t limit = UINT64_MAX;
	SourcePlace place;

	if (!unit)
		return find_go_function(info, entry);

	Dwarf_Die root = unit_root(unit);
	Dwarf_Die *die = find_function_die(unit, entry);
	if (die) {
		function.name = find_name(info, unit, die);
		function.hints = find_hints(info, unit, die);
		function.file = find_definition(unit, die, &function.line);
	}
	function.hints.is_fortran = is_fortran(unit);
	function.producer = die_string(&root, DW_AT_producer);
	/* Assembly and gcc's OpenMP regions have no definition, but their code has lines. */
	if ((!function.file || function.line == 0) &&
	    unit_find_place(unit, entry, &place, &limit)) {
		function.file = unit_file(unit, place.file).path;
		function.line = function.file ? place.line : 0;
	}
	return function;
}

GArray *debug_info_find_ranges(DebugInfo *info, ElfVaddr address)
{
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(ElfRange));
	Unit *unit = units_find(info->units, address, NULL);
	Dwarf_Die *die = unit ? find_function_die(unit, address) : NULL;

	if (die)
		scopes_read_ranges(unit_scopes(unit), die, ranges);
	return ranges;
}
