/* Finds the loops of C, C++, Rust and Go. */
#include <string.h>

#include "analyze/statements/outline_languages.h"

#define MAX_UNBRACED_DEPTH 32
/* Of a statement, a pair of brackets counting as one. It bounds the work on text that is no code.
 */
#define MAX_STEPS 1024

typedef struct {
	GArray *tokens;
	GArray *loops;
	GHashTable *labels; /* Name -> index in `loops` + 1. */
	bool *ends_do;	    /* For each token. */
	guint steps_left;
} Reader;

static const Token *token_at(const Reader *reader, guint index)
{
	return &g_array_index(reader->tokens, Token, MIN(index, reader->tokens->len - 1));
}

static bool is(const Reader *reader, guint index, const char *text)
{
	const Token *token = token_at(reader, index);

	return *token->text == *text && token->size_bytes == strlen(text) &&
	       memcmp(token->text, text, token->size_bytes) == 0;
}

static bool is_word(const Reader *reader, guint index)
{
	return g_ascii_isalpha(*token_at(reader, index)->text) ||
	       *token_at(reader, index)->text == '_';
}

static guint last_of(const Reader *reader, guint index)
{
	return MAX(token_at(reader, index)->last, index);
}

static bool take_step(Reader *reader)
{
	if (reader->steps_left == 0)
		return false;
	reader->steps_left--;
	return true;
}

/* The parenthesis that closes the head after a keyword, as in `if constexpr (a)`. */
static guint find_head_end(const Reader *reader, guint keyword)
{
	return last_of(reader, keyword + (is(reader, keyword + 1, "(") ? 1 : 2));
}

/* The index of a statement's last token. */
static guint find_end(Reader *reader, guint at, guint depth)
{
	if (is(reader, at, "{") || depth > MAX_UNBRACED_DEPTH || !take_step(reader))
		return last_of(reader, at);
	if (is(reader, at, "do"))
		return last_of(reader, find_end(reader, at + 1, depth + 1) + 2) + 1;
	if (is(reader, at, "for") || is(reader, at, "while") || is(reader, at, "switch"))
		return find_end(reader, find_head_end(reader, at) + 1, depth + 1);
	if (is(reader, at, "if")) {
		guint end = find_end(reader, find_head_end(reader, at) + 1, depth + 1);

		return is(reader, end + 1, "else") ? find_end(reader, end + 2, depth + 1) : end;
	}
	/* A macro may stand for a head. */
	if (is(reader, at + 1, "(") && is(reader, last_of(reader, at + 1) + 1, "{"))
		return last_of(reader, last_of(reader, at + 1) + 1);
	while (!is(reader, at, ";") && !is(reader, at, "}") && take_step(reader))
		at = last_of(reader, at) + 1;
	return at;
}

static SourceLoop *add_loop(Reader *reader, guint keyword, guint test, guint end)
{
	const Token *token = token_at(reader, keyword);
	SourceLoop loop = { .first_line = token->directive_line ?: token->line,
			    .line = token->line,
			    .test_line = token_at(reader, test)->line,
			    .last_line = token_at(reader, end)->line };

	g_array_append_val(reader->loops, loop);
	return &g_array_index(reader->loops, SourceLoop, reader->loops->len - 1);
}

static void read_do(Reader *reader, guint at)
{
	guint test = find_end(reader, at + 1, 0) + 1;

	if (!is(reader, test, "while"))
		return;
	reader->ends_do[test] = true;
	if (!is(reader, test + 2, "0") || !is(reader, test + 3, ")"))
		add_loop(reader, at, test, last_of(reader, test + 1))->tests_last = true;
}

static char *copy_word(const Reader *reader, guint index)
{
	return g_strndup(token_at(reader, index)->text, token_at(reader, index)->size_bytes);
}

/* As in `list_for_each(item, list) {`. */
static bool is_loop_macro(const Reader *reader, guint at)
{
	guint body = last_of(reader, at + 1) + 1;

	if (!is(reader, body, "{") && !is_word(reader, body))
		return false;
	g_autofree char *name = copy_word(reader, at);
	g_autofree char *lower = g_ascii_strdown(name, -1);

	return strstr(lower, "each") || strstr(lower, "loop") || strstr(lower, "iter") ||
	       g_str_has_prefix(lower, "for") || strstr(lower, "_for");
}

static void read_label(Reader *reader, guint at)
{
	add_loop(reader, at, at, at)->last_line = 0;
	g_hash_table_insert(reader->labels, copy_word(reader, at),
			    GUINT_TO_POINTER(reader->loops->len));
}

static void read_goto(Reader *reader, guint at)
{
	g_autofree char *name = copy_word(reader, at + 1);
	guint number = GPOINTER_TO_UINT(g_hash_table_lookup(reader->labels, name));

	if (number)
		g_array_index(reader->loops, SourceLoop, number - 1).last_line =
			token_at(reader, at)->line;
}

/* Labels belong to one function, and a brace at the start of a line is taken to end that. */
static bool ends_function(const Reader *reader, guint at)
{
	return at > 0 && is(reader, at, "}") && token_at(reader, at)->text[-1] == '\n';
}

static void read_c_token(Reader *reader, guint at)
{
	bool starts_statement = at > 0 && strchr(";{}):", *token_at(reader, at - 1)->text) &&
				!is(reader, at - 1, "::") && is_word(reader, at);
	bool is_keyword = is(reader, at, "for") || is(reader, at, "while");

	if (is(reader, at, "do")) {
		read_do(reader, at);
	} else if (is(reader, at, "goto")) {
		read_goto(reader, at);
	} else if (is(reader, at + 1, "(") && !reader->ends_do[at] &&
		   (is_keyword || (starts_statement && is_loop_macro(reader, at)))) {
		guint test = last_of(reader, at + 1);

		add_loop(reader, at, test, find_end(reader, test + 1, 0));
	} else if (starts_statement && is(reader, at + 1, ":")) {
		read_label(reader, at);
	} else if (ends_function(reader, at)) {
		g_hash_table_remove_all(reader->labels);
	}
}

static void read_rust_token(Reader *reader, guint at)
{
	/* `for` also names a trait's type. */
	bool is_loop = is(reader, at, "while") || is(reader, at, "loop");
	guint body = at + 1;

	if (!is_loop && !is(reader, at, "for"))
		return;
	for (; !is(reader, body, "{"); body = last_of(reader, body) + 1) {
		if (is(reader, body, ";") || !take_step(reader))
			return;
		is_loop |= is(reader, body, "in");
	}
	if (is_loop)
		add_loop(reader, at, body, last_of(reader, body));
}

/* Braces in the head of a Go loop, as in `range []int{1, 2} {`, have more of it after them. */
static bool is_go_body(const Reader *reader, guint at)
{
	guint end = last_of(reader, at);

	return is(reader, at, "{") &&
	       (token_at(reader, end + 1)->line > token_at(reader, end)->line ||
		is(reader, end + 1, "}") || is(reader, end + 1, ";"));
}

static void read_go_token(Reader *reader, guint at)
{
	guint body = at + 1;

	if (!is(reader, at, "for"))
		return;
	for (; !is_go_body(reader, body); body = last_of(reader, body) + 1)
		if (!take_step(reader))
			return;
	add_loop(reader, at, body, last_of(reader, body));
}

void outline_read_braces(const char *text, Dialect dialect, GArray *loops)
{
	g_autoptr(GArray) tokens = tokens_read(text, dialect);
	g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree bool *ends_do = g_new0(bool, tokens->len);
	Reader reader = { tokens, loops, labels, ends_do, 0 };

	for (guint i = 0; i < tokens->len; i++) {
		reader.steps_left = MAX_STEPS;
		if (dialect == DIALECT_RUST)
			read_rust_token(&reader, i);
		else if (dialect == DIALECT_GO)
			read_go_token(&reader, i);
		else
			read_c_token(&reader, i);
	}
}
