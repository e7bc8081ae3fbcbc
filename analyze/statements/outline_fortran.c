/* Finds the `do` loops of Fortran, in free or fixed form. */
#include <stdlib.h>
#include <string.h>

#include "analyze/statements/outline_languages.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyz_" DIGITS
#define CONTINUATION_COLUMN 5
#define MAX_SHARED_ENDS 16

typedef struct {
	guint index;
	gulong end_label; /* 0 if `end do` ends it. */
} OpenLoop;

typedef struct {
	bool is_fixed_form;
	GArray *loops;
	GArray *open;
	GHashTable *labels; /* Number -> index in `loops` + 1. */
	guint line;
	guint directive_line; /* Of an OpenMP directive for loops since the last statement, or 0. */
	bool is_continued;
	/* What the last statement did, since its continuation lines belong to it. */
	bool has_opened;
	GArray *closed;
} Reader;

static SourceLoop *loop_at(const Reader *reader, guint index)
{
	return &g_array_index(reader->loops, SourceLoop, index);
}

static const char *skip(const char *text, const char *bytes)
{
	return text + strspn(text, bytes);
}

/* What follows a word and its blanks, or NULL if the text starts otherwise. */
static const char *after(const char *text, const char *word)
{
	return text && g_str_has_prefix(text, word) ? skip(text + strlen(word), BLANKS) : NULL;
}

static void close_loop(Reader *reader)
{
	guint index = g_array_index(reader->open, OpenLoop, reader->open->len - 1).index;

	loop_at(reader, index)->last_line = reader->line;
	g_array_append_val(reader->closed, index);
	g_array_set_size(reader->open, reader->open->len - 1);
}

static void open_loop(Reader *reader, gulong end_label)
{
	guint line = reader->line;
	SourceLoop loop = { reader->directive_line ?: line, line, line, line, false, 0 };
	OpenLoop open = { reader->loops->len, end_label };

	g_array_append_val(reader->loops, loop);
	g_array_append_val(reader->open, open);
	reader->has_opened = true;
}

/* Fortran reserves no word, so `do = 1` and `done(i) = 1` are assignments. */
static bool is_do(const char *text)
{
	const char *rest = after(text, "do");

	if (!rest || *rest == '=' || *rest == '(' || *rest == '%')
		return false;
	if (rest > text + 2 || !*rest || *rest == ',' || *rest == '&')
		return true;
	const char *past_name = skip(skip(rest, NAME_BYTES), BLANKS);

	return g_str_has_prefix(rest, "while")
		       ? *past_name == '(' && !strstr(rest, ") =")
		       : *past_name == '=' && g_ascii_isdigit(*rest) && strchr(rest, ',');
}

static bool is_end_do(const char *text)
{
	const char *rest = after(after(text, "end"), "do");

	return rest && !*skip(rest, NAME_BYTES BLANKS);
}

static void add_label(Reader *reader, gulong label)
{
	SourceLoop loop = { reader->line, reader->line, reader->line, 0, false, 0 };

	g_array_append_val(reader->loops, loop);
	g_hash_table_insert(reader->labels, GSIZE_TO_POINTER(label),
			    GUINT_TO_POINTER(reader->loops->len));
}

static void read_goto(Reader *reader, const char *text)
{
	const char *target = after(after(g_strrstr(text, "go"), "go"), "to");
	gulong label = target ? strtoul(target, NULL, 10) : 0;
	guint number =
		GPOINTER_TO_UINT(g_hash_table_lookup(reader->labels, GSIZE_TO_POINTER(label)));

	if (number)
		loop_at(reader, number - 1)->last_line = reader->line;
}

static bool ends_procedure(const char *text)
{
	const char *rest = after(text, "end");

	return rest && (!*rest || after(rest, "subroutine") || after(rest, "function"));
}

static void read_statement(Reader *reader, const char *text)
{
	const GArray *open = reader->open;
	gulong label = strtoul(text, NULL, 10);

	text = skip(text, DIGITS BLANKS);
	reader->has_opened = false;
	g_array_set_size(reader->closed, 0);
	while (label && open->len > 0 &&
	       g_array_index(open, OpenLoop, open->len - 1).end_label == label)
		close_loop(reader);
	if (label)
		add_label(reader, label);
	if (ends_procedure(text))
		g_hash_table_remove_all(reader->labels);

	const char *named = after(skip(skip(text, NAME_BYTES), BLANKS), ":");

	if (is_do(named ?: text))
		open_loop(reader, strtoul(after(named ?: text, "do"), NULL, 10));
	else if (is_end_do(text) && reader->closed->len == 0 && open->len > 0)
		close_loop(reader);
	reader->directive_line = 0;
}

static void continue_statement(Reader *reader)
{
	if (reader->has_opened)
		loop_at(reader, reader->loops->len - 1)->test_line = reader->line;
	/* Several loops may share their last statement. */
	for (guint i = 0; i < MIN(reader->closed->len, MAX_SHARED_ENDS); i++)
		loop_at(reader, g_array_index(reader->closed, guint, i))->last_line = reader->line;
}

/* Blanks out literals, and cuts off a comment. */
static void keep_code(char *text)
{
	for (char quote = '\0'; *text; text++) {
		if (!quote && *text == '!') {
			*text = '\0';
			return;
		}
		if (quote ? *text == quote : *text == '"' || *text == '\'')
			quote = quote ? '\0' : *text;
		else if (quote && *text != '&')
			*text = ' ';
	}
}

static void read_comment(Reader *reader, const char *text)
{
	const char *words = after(text + 1, "$omp");

	if (words && !reader->directive_line && !after(words, "end") &&
	    (strstr(text, " do") || strstr(text, " simd") || strstr(text, "loop")))
		reader->directive_line = reader->line;
}

static bool continues_fixed_form(const char *text)
{
	if (text[0] == '\t')
		return text[1] >= '1' && text[1] <= '9';
	return strspn(text, " ") == CONTINUATION_COLUMN &&
	       !strchr("0\t", text[CONTINUATION_COLUMN]);
}

static void read_line(Reader *reader, char *text)
{
	const char *start = skip(text, BLANKS);
	bool continues = reader->is_fixed_form ? continues_fixed_form(text) : reader->is_continued;
	char *rest = NULL;

	if (!*start || *text == '#')
		return;
	if (*start == '!' || (reader->is_fixed_form && strchr("c*", *text))) {
		read_comment(reader, start);
		return;
	}
	keep_code(text);
	reader->is_continued = g_str_has_suffix(g_strchomp(text), "&");
	for (char *part = strtok_r(text, ";", &rest); part; part = strtok_r(NULL, ";", &rest)) {
		if (continues)
			continue_statement(reader);
		else
			read_statement(reader, part);
		read_goto(reader, part);
		continues = false;
	}
}

void outline_read_fortran(const char *text, bool is_fixed_form, GArray *loops)
{
	g_autofree char *lower = g_ascii_strdown(text, -1);
	g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(OpenLoop));
	g_autoptr(GArray) closed = g_array_new(FALSE, FALSE, sizeof(guint));
	g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
	Reader reader = { .is_fixed_form = is_fixed_form,
			  .loops = loops,
			  .open = open,
			  .labels = labels,
			  .closed = closed };

	for (char *rest = lower; rest;) {
		reader.line++;
		read_line(&reader, strsep(&rest, "\n"));
	}
}
