#include "tests/symbolize/fixture.h"

void fixture_enter(void)
{
	scratch_enter();

	g_autofree char *sources =
		g_build_filename(g_getenv("ROOT"), "tests/programs/symbols", NULL);
	g_setenv("SOURCES", sources, TRUE);
	g_setenv("SPIN", "spin.c other.c", TRUE);
	shell("cp \"$SOURCES\"/* .");
}

void fixture_write(const char *path, const char *text)
{
	cr_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

Image *fixture_open(const char *path)
{
	g_autoptr(GError) error = NULL;
	Image *image = image_create_from_path(path, &error);

	cr_assert(image, "%s", error->message);
	return image;
}

ElfVaddr fixture_address(const char *path, const char *symbol)
{
	g_autofree char *found =
		shell_output("nm %s | awk '$3 == \"%s\" { print $1 }'", path, symbol);

	cr_assert_str_not_empty(found, "%s has no %s", path, symbol);
	return (ElfVaddr){ g_ascii_strtoull(found, NULL, 16) };
}

const ImageFunction *fixture_function(Image *image, ElfVaddr address)
{
	const ImageFunction *function = image_find_function(image, address);

	cr_assert(function, "no function at %#lx", address.value);
	return function;
}

const ImageFunction *fixture_named(Image *image, const char *name)
{
	g_autoptr(GPtrArray) functions = image_list_functions(image);

	for (guint i = 0; i < functions->len; i++)
		if (g_strcmp0(((const ImageFunction *)functions->pdata[i])->name, name) == 0)
			return functions->pdata[i];
	return NULL;
}

static bool is_on_marked_line(const ImageFrame *frame, const char *name)
{
	g_autofree char *source = NULL;
	g_autofree char *mark = g_strdup_printf("/* in %s */", name);

	if (g_strcmp0(frame->function, name) != 0 || frame->line == 0 ||
	    !g_path_is_absolute(frame->file) ||
	    !g_file_get_contents(frame->file, &source, NULL, NULL))
		return false;

	g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
	return frame->line <= g_strv_length(lines) && strstr(lines[frame->line - 1], mark);
}

bool fixture_has_chain(Image *image, const char *function, const char *chain)
{
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(ImageFrame));
	g_auto(GStrv) names = g_strsplit(chain, "<", -1);
	const ImageFunction *found = fixture_named(image, function);

	cr_assert(found, "no function is named %s", function);
	for (ElfVaddr at = found->entry; elf_range_contains(found->ranges[0], at);) {
		guint same = 0;

		at = image_find_frames(image, at, frames);
		while (same < frames->len && names[same] &&
		       is_on_marked_line(&g_array_index(frames, ImageFrame, same), names[same]))
			same++;
		if (!names[same])
			return true;
	}
	return false;
}

void fixture_expect_spin_chain(const char *path)
{
	g_autoptr(Image) image = fixture_open(path);

	cr_expect(fixture_has_chain(image, "spin", "scramble<step<spin"), "%s", path);
	cr_expect(fixture_has_chain(image, "other", "scramble<step<other"), "%s", path);
	cr_expect_null(image_note(image), "%s: %s", path, image_note(image));
}

void fixture_expect_agreement(const char *path, const char *reference_path)
{
	g_autoptr(Image) image = fixture_open(path);
	g_autoptr(GPtrArray) functions = image_list_functions(image);
	g_autoptr(GString) addresses = g_string_new(NULL);

	for (guint i = 0; i < functions->len; i++) {
		const ImageFunction *function = functions->pdata[i];

		for (uint64_t at = 0; function->file && at < function->ranges[0].size_bytes; at++)
			g_string_append_printf(addresses, "%#lx\n", function->entry.value + at);
	}
	cr_assert_gt(addresses->len, 0, "%s has no lines", path);
	fixture_write("addresses", addresses->str);
	shell("perfd symbolize -e %s <addresses | grep ':[0-9]*$' >ours && "
	      "llvm-symbolizer-19 -e %s <addresses | grep ':[0-9]*$' | diff ours - >&2",
	      path, reference_path);
}
