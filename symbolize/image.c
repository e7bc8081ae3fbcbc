#include "symbolize/image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/unwind_table.h"
#include "symbolize/debuginfod.h"
#include "symbolize/functions.h"
#include "symbolize/go_unwind.h"
#include "symbolize/root.h"
#include "symbolize/unwind_rows.h"

#define MAX_SOURCE_BYTES (16 << 20)

struct Image {
	ElfFile *file;
	char *path;
	Fd root_fd;
	guint64 modified_ns;
	GStringChunk *strings;
	Spill *spill;
	Spill *own_spill; /* Or NULL. */

	/* Each is built by the function of its name, when first needed. */
	DebugFiles *debug_files;
	Slots *slots;
	GoTable *go_table;
	Pieces *pieces;
	DebugInfo *debug_info;
	Functions *functions;
};

Image *image_create(const ImageSource *source, GError **error)
{
	g_autoptr(Image) image = g_new0(Image, 1);
	struct stat status;

	image->root_fd = -1;
	image->path = g_strdup(source->path);
	image->spill = source->spill;
	image->strings = g_string_chunk_new(256);
	image->file = elf_file_create(source->fd, error);
	if (!image->file) {
		g_prefix_error(error, "cannot read %s: ", source->path);
		return NULL;
	}
	if (fstat(source->fd, &status) == 0)
		image->modified_ns = timespec_ns(status.st_mtim);
	if (source->root_fd >= 0) {
		image->root_fd = fcntl(source->root_fd, F_DUPFD_CLOEXEC, 0);
		if (image->root_fd < 0) {
			error_set_errno(error, "cannot keep the root of %s open", source->path);
			return NULL;
		}
	}
	return g_steal_pointer(&image);
}

Image *image_create_from_path(const char *path, GError **error)
{
	g_auto(Fd) fd = root_open_file(-1, path);

	if (fd < 0) {
		error_set(error,
			  "cannot open %s: %s; name a program, a shared library or an "
			  "object file that you can read",
			  path, errno == ENOEXEC ? "it is not a regular file" : g_strerror(errno));
		return NULL;
	}

	Image *image = image_create(&(ImageSource){ .fd = fd, .path = path, .root_fd = -1 }, error);
	if (!image)
		return NULL;
	image->spill = image->own_spill = spill_create();

	char *real_path = realpath(path, NULL);
	/* Debug files lie beside the file itself, not beside a link to it. */
	if (real_path) {
		g_free(image->path);
		image->path = real_path;
	}
	return image;
}

void image_destroy(Image *image)
{
	if (!image)
		return;
	g_clear_pointer(&image->functions, functions_destroy);
	g_clear_pointer(&image->debug_info, debug_info_destroy);
	g_clear_pointer(&image->pieces, pieces_destroy);
	g_clear_pointer(&image->go_table, go_table_destroy);
	g_clear_pointer(&image->slots, slots_destroy);
	if (image->debug_files)
		debug_files_deinit(image->debug_files);
	g_free(image->debug_files);
	g_clear_pointer(&image->file, elf_file_destroy);
	g_clear_pointer(&image->own_spill, spill_destroy);
	g_string_chunk_free(image->strings);
	fd_clear(&image->root_fd);
	g_free(image->path);
	g_free(image);
}

static DebugFiles *debug_files(Image *image)
{
	if (!image->debug_files) {
		image->debug_files = g_new(DebugFiles, 1);
		debug_files_init(image->debug_files, image->file, image->path, image->root_fd);
	}
	return image->debug_files;
}

static const Slots *slots(Image *image)
{
	if (!image->slots)
		image->slots = slots_create(image->file);
	return image->slots;
}

static const GoTable *go_table(Image *image)
{
	if (!image->go_table)
		image->go_table = go_table_create(image->file);
	return image->go_table;
}

static const Pieces *pieces(Image *image)
{
	if (!image->pieces)
		image->pieces = pieces_create(image->file, debug_files(image), slots(image),
					      go_table(image));
	return image->pieces;
}

static DebugInfo *debug_info(Image *image)
{
	if (!image->debug_info) {
		debug_files_use_spill(debug_files(image), image->spill);
		image->debug_info = debug_info_create(debug_files(image), go_table(image));
	}
	return image->debug_info;
}

static Functions *functions(Image *image)
{
	if (!image->functions)
		image->functions = functions_create(pieces(image), debug_info(image));
	return image->functions;
}

/* Takes a string, and returns a copy that lives as long as the image. */
static const char *keep(Image *image, char *text)
{
	const char *kept = text ? g_string_chunk_insert_const(image->strings, text) : NULL;

	g_free(text);
	return kept;
}

static const char *without_version(Image *image, const char *symbol)
{
	const char *version = symbol ? strchr(symbol, '@') : NULL;

	return version ? keep(image, g_strndup(symbol, version - symbol)) : symbol;
}

bool image_fetch_debug_files(Image *image, guint limit_ms, GError **error)
{
	gint64 deadline_us = g_get_monotonic_time() + limit_ms * G_TIME_SPAN_MILLISECOND;

	return image_fetch_debug_files_through(
		image, &(DebugFetch){ deadline_us, debuginfod_download, NULL }, error);
}

bool image_fetch_debug_files_through(Image *image, const DebugFetch *fetch, GError **error)
{
	const char *build_id;

	g_assert(!image->pieces && !image->debug_info);
	/* The separate file may in turn want a dwz file. */
	while (debuginfod_is_wanted() && (build_id = debug_files_wanted(debug_files(image)))) {
		ElfFile *found = debuginfod_fetch(fetch, build_id, error);

		if (found && debug_files_adopt(debug_files(image), found))
			continue;
		if (found)
			error_set(error, "the server sent another file; check DEBUGINFOD_URLS");
		g_prefix_error(error, "cannot download debug file %s: ", build_id);
		return false;
	}
	return true;
}

guint image_machine(const Image *image)
{
	return elf_file_header(image->file)->e_machine;
}

const char *image_build_id(const Image *image)
{
	return elf_file_build_id(image->file);
}

const char *image_identity(Image *image)
{
	return keep(image, debug_files_identity(debug_files(image)));
}

bool image_identity_suffices(Image *image)
{
	return !units_missing_split_file(debug_info_units(debug_info(image)));
}

static char *describe_lack(Image *image)
{
	const DebugFiles *files = debug_files(image);
	const ElfFile *dwarf = debug_files_dwarf(files);
	Units *units = debug_info_units(debug_info(image));

	if (dwarf && elf_file_fault(dwarf))
		return g_strdup(elf_file_fault(dwarf));
	if (units_are_empty(units) && go_table_count(go_table(image)) > 0)
		return NULL;
	if (!dwarf && files->mismatched_path)
		return g_strdup_printf("no source lines: %s is from another build; install the "
				       "debug file that matches",
				       files->mismatched_path);
	if (units_are_empty(units))
		return g_strdup("no source lines: it has no debug info; install its debug package "
				"or rebuild with -g");
	if (files->shared_path && !files->shared)
		return g_strdup_printf(
			"inlined functions lack names: the dwz file %s is missing or "
			"from another build; install it",
			files->shared_path);
	if (units_missing_split_file(units))
		return g_strdup_printf("inlined calls are unknown: the split DWARF file %s is "
				       "missing or from another build; restore it, or put a .dwp "
				       "beside the binary",
				       units_missing_split_file(units));
	return NULL;
}

const char *image_note(Image *image)
{
	return keep(image, describe_lack(image));
}

GBytes *image_read_source(const Image *image, const char *path)
{
	if (!g_path_is_absolute(path))
		return NULL;
	return root_read_file(image->root_fd, path, MAX_SOURCE_BYTES, image->modified_ns);
}

bool image_find_vaddr(const Image *image, FileOffset offset, ElfVaddr *vaddr)
{
	return elf_file_find_vaddr(image->file, offset, vaddr);
}

const guint8 *image_bytes(const Image *image, ElfVaddr address, gsize *size_bytes)
{
	Bytes bytes = elf_file_bytes_at(image->file, address);

	*size_bytes = bytes.size_bytes;
	return bytes.data;
}

bool image_holds_code(const Image *image, ElfVaddr address)
{
	return elf_file_code_end(image->file, address.value) != 0;
}

bool image_read_pointer(Image *image, ElfVaddr slot, ElfVaddr *value)
{
	return slots_read_pointer(slots(image), image->file, slot, value);
}

const char *image_find_slot_name(Image *image, ElfVaddr slot)
{
	const Slot *found = slots_find(slots(image), slot);

	return found ? without_version(image, pieces_slot_name(pieces(image), found)) : NULL;
}

const ImageFunction *image_find_function(Image *image, ElfVaddr address)
{
	const Piece *piece = pieces_find(pieces(image), address, NULL);

	return piece ? functions_get(functions(image), piece) : NULL;
}

const char *image_find_linkage_name(Image *image, ElfVaddr address)
{
	const Piece *piece = pieces_find(pieces(image), address, NULL);

	return piece ? without_version(image, pieces_symbol(pieces(image), piece)) : NULL;
}

GArray *image_read_unwind_rows(Image *image)
{
	if (image_machine(image) != EM_X86_64)
		return unwind_rows_create();
	if (go_table_count(go_table(image)) == 0)
		return unwind_rows_read(image->file);

	g_autoptr(GArray) of_go = go_unwind_read(go_table(image), image->file);
	g_autoptr(GArray) of_c = unwind_rows_read(image->file);
	return unwind_table_merge(unwind_rows_table(of_go), unwind_rows_table(of_c));
}

const ImageFunction *image_next_function(Image *image, guint *position)
{
	for (const Piece *piece; (piece = pieces_get(pieces(image), *position));) {
		const ImageFunction *function = functions_get(functions(image), piece);

		++*position;
		/* An object file's imaginary stubs have no code. */
		if (function->entry.value == piece->range.start.value &&
		    elf_file_code_end(image->file, function->entry.value) != 0)
			return function;
	}
	return NULL;
}

GPtrArray *image_list_functions(Image *image)
{
	GPtrArray *list = g_ptr_array_new();
	guint position = 0;

	for (const ImageFunction *function; (function = image_next_function(image, &position));)
		g_ptr_array_add(list, (gpointer)function);
	return list;
}

ElfVaddr image_find_frames(Image *image, ElfVaddr address, GArray *frames)
{
	uint64_t limit = UINT64_MAX;
	const Piece *piece = pieces_find(pieces(image), address, &limit);
	const char *name = piece ? functions_get(functions(image), piece)->name : NULL;

	g_array_set_size(frames, 0);
	debug_info_find_frames(debug_info(image), address, frames, &limit);
	if (frames->len == 0)
		g_array_append_vals(frames, &(ImageFrame){ 0 }, 1);
	/* The symbol tells clones apart, and is the name that the function has everywhere else. */
	if (name)
		g_array_index(frames, ImageFrame, frames->len - 1).function = name;
	return (ElfVaddr){ limit };
}

guint image_find_opening(Image *image, ElfVaddr address, const char *path, guint line)
{
	Unit *unit = units_find(debug_info_units(debug_info(image)), address, NULL);
	guint found = 0;
	SourcePlace place;

	for (guint i = 0; unit && unit_find_opening(unit, address, i, &place); i++)
		if (place.line < line && g_strcmp0(unit_file(unit, place.file).path, path) == 0)
			found = MAX(found, place.line);
	return found;
}
