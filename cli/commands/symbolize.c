/* cli/commands/symbolize.c
 *
 * `perfd symbolize`: addresses in, functions and source lines out. Text answers are flushed before
 * each wait for input, so another program can hold a dialogue with it through pipes.
 */
#include <argp.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/json/value.h"
#include "symbolize/image.h"

#define MAX_LINE_BYTES 4096
#define READ_BYTES 65536
#define MAX_QUOTED_COLUMNS 40
#define FETCH_LIMIT_MS 30000
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	KEY_JSON = 256
};

typedef struct {
	const char *binary;
	bool is_json;
	char **addresses;
	int address_count;
} Options;

typedef struct {
	Image *image;
	GArray *frames;
	GHashTable *printable; /* By the address of one of the image's strings. */
	json_t *answers;       /* NULL when printing text. */
} Symbolizer;

static const struct argp_option option_table[] = {
	{ "exe", 'e', "BINARY", 0, "The program, shared library or object file", 0 },
	{ "json", KEY_JSON, NULL, 0, "Print one JSON document when the input ends", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	Options *options = state->input;

	switch (key) {
	case 'e':
		options->binary = argument;
		return 0;
	case KEY_JSON:
		options->is_json = true;
		return 0;
	case ARGP_KEY_ARGS:
		options->addresses = state->argv + state->next;
		options->address_count = state->argc - state->next;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	.options = option_table,
	.parser = parse_option,
	.args_doc = "-e BINARY [ADDRESS...]",
	.doc = "Turns ELF addresses into functions and source lines.\v"
	       "Addresses are hexadecimal, as nm and objdump print them. With none given, they\n"
	       "are read from standard input, one a line. Each gets a function line and a\n"
	       "FILE:LINE:COLUMN line for every frame, the innermost inlined call first, and\n"
	       "then an empty line. What is unknown is ?? or ??:0:0.\n\n"
	       "Examples:\n"
	       "  perfd symbolize -e ./heat 0x11a9\n"
	       "  nm ./heat | awk '$2 == \"T\" { print $1 }' | perfd symbolize -e ./heat --json",
};

static void symbolizer_deinit(Symbolizer *symbolizer)
{
	g_array_unref(symbolizer->frames);
	g_hash_table_unref(symbolizer->printable);
	json_decref(symbolizer->answers);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Symbolizer, symbolizer_deinit)

static const char *printable(Symbolizer *symbolizer, const char *bytes)
{
	if (!bytes || !*bytes)
		return "??";

	char *text = g_hash_table_lookup(symbolizer->printable, bytes);
	if (!text) {
		text = text_printable(bytes);
		g_hash_table_insert(symbolizer->printable, (gpointer)bytes, text);
	}
	return text;
}

static void print_frames(Symbolizer *symbolizer)
{
	for (guint i = 0; i < symbolizer->frames->len; i++) {
		const ImageFrame *frame = &g_array_index(symbolizer->frames, ImageFrame, i);

		printf("%s\n%s:%u:%u\n", printable(symbolizer, frame->function),
		       printable(symbolizer, frame->recorded_file), frame->line, frame->column);
	}
	putchar('\n');
}

static json_t *describe_address(Symbolizer *symbolizer, ElfVaddr address)
{
	const ImageFunction *function = image_find_function(symbolizer->image, address);
	json_t *frames = json_array(), *aliases = json_array();

	for (guint i = 0; i < symbolizer->frames->len; i++) {
		const ImageFrame *frame = &g_array_index(symbolizer->frames, ImageFrame, i);

		json_array_append_new(frames,
				      json_pack("{so so so so}", "function",
						json_from_bytes(frame->function), "file",
						json_from_bytes(frame->recorded_file), "line",
						json_from_nonzero(frame->line), "column",
						json_from_nonzero(frame->column)));
	}
	for (guint i = 0; function && function->aliases[i]; i++)
		json_array_append_new(aliases, json_from_bytes(function->aliases[i]));
	return json_pack("{so so so so so}", "address", json_from_address(address), "entry",
			 function ? json_from_address(function->entry) : json_null(), "symbol",
			 json_from_bytes(function ? function->linkage_name : NULL), "aliases",
			 aliases, "frames", frames);
}

static bool refuse_address(const char *text, GError **error)
{
	g_autofree char *whole = text_printable(text);
	g_autofree char *quoted = text_cut_end(whole, MAX_QUOTED_COLUMNS);

	return error_set(error,
			 "'%s' is not an address; give one hexadecimal number a line, "
			 "such as 0x11a9",
			 quoted);
}

static bool answer_line(Symbolizer *symbolizer, char *line, GError **error)
{
	const char *text = g_strstrip(
		g_str_has_prefix(line, BYTE_ORDER_MARK) ? line + strlen(BYTE_ORDER_MARK) : line);
	const char *digits = g_ascii_strncasecmp(text, "0x", 2) == 0 ? text + 2 : text;
	guint64 elf_vaddr = 0;

	if (!*text)
		return true;
	if (!g_ascii_string_to_unsigned(digits, 16, 0, G_MAXUINT64, &elf_vaddr, NULL))
		return refuse_address(text, error);
	image_find_frames(symbolizer->image, (ElfVaddr){ elf_vaddr }, symbolizer->frames);
	if (symbolizer->answers)
		json_array_append_new(symbolizer->answers,
				      describe_address(symbolizer, (ElfVaddr){ elf_vaddr }));
	else
		print_frames(symbolizer);
	return true;
}

/* Answers the whole lines, and leaves the rest. */
static bool answer_lines(Symbolizer *symbolizer, GString *input, GError **error)
{
	char *line = input->str;

	for (char *end; (end = strpbrk(line, "\r\n")); line = end + 1) {
		*end = '\0';
		if (!answer_line(symbolizer, line, error))
			return false;
	}
	g_string_erase(input, 0, line - input->str);
	if (strlen(input->str) < input->len)
		return error_set(error, "the input holds a NUL byte; give addresses as UTF-8 text");
	return input->len <= MAX_LINE_BYTES || refuse_address(input->str, error);
}

static bool answer_input(Symbolizer *symbolizer, GError **error)
{
	g_autoptr(GString) input = g_string_new(NULL);
	g_autofree char *chunk = g_malloc(READ_BYTES);
	ssize_t read_bytes;

	while ((read_bytes = TEMP_FAILURE_RETRY(read(STDIN_FILENO, chunk, READ_BYTES))) > 0) {
		g_string_append_len(input, chunk, read_bytes);
		if (!answer_lines(symbolizer, input, error))
			return false;
		if (fflush(stdout) != 0)
			return error_set_errno(error, "cannot write to standard output");
	}
	if (read_bytes < 0)
		return error_set_errno(error, "cannot read standard input");
	return answer_line(symbolizer, input->str, error);
}

static bool answer_all(Symbolizer *symbolizer, const Options *options, GError **error)
{
	for (int i = 0; i < options->address_count; i++)
		if (!answer_line(symbolizer, options->addresses[i], error))
			return false;
	return options->address_count > 0 || answer_input(symbolizer, error);
}

static void tell(const char *binary, const char *message)
{
	g_autofree char *line = g_strdup_printf("%s: %s", binary, message);
	g_autofree char *text = text_printable(line);

	fflush(stdout);
	fprintf(stderr, "perfd: %s\n", text);
}

int command_symbolize(int argc, char **argv, GError **error)
{
	g_autoptr(GError) fetch_error = NULL;
	Options options = { 0 };

	argp_parse(&parser, argc, argv, 0, NULL, &options);
	if (!options.binary)
		return error_set_usage(error, "symbolize needs a binary; name it with -e BINARY");

	g_autoptr(Image) image = image_create_from_path(options.binary, error);
	if (!image)
		return EXIT_FAILURE;
	if (!image_fetch_debug_files(image, FETCH_LIMIT_MS, &fetch_error))
		tell(options.binary, fetch_error->message);

	g_auto(Symbolizer) symbolizer = {
		.image = image,
		.frames = g_array_new(FALSE, FALSE, sizeof(ImageFrame)),
		.printable = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.answers = options.is_json ? json_array() : NULL,
	};
	if (!answer_all(&symbolizer, &options, error))
		return EXIT_FAILURE;
	if (options.is_json) {
		json_print_new(json_pack("{si so so sO}", "schema", JSON_SCHEMA, "module",
					 json_from_bytes(options.binary), "note",
					 json_from_bytes(image_note(image)), "addresses",
					 symbolizer.answers));
	} else if (image_note(image)) {
		tell(options.binary, image_note(image));
	}
	return EXIT_SUCCESS;
}
