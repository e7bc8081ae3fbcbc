#include "analyze/statements/tokens.h"

#include <string.h>

#define MAX_DELIMITER_BYTES 16 /* Of a raw string in C++. */

typedef struct {
	const char *at;
	guint line;
	guint directive_line;
	Dialect dialect;
	GArray *tokens;
	GArray *open; /* Indexes of the brackets that await their partners. */
} Lexer;

static bool is_word_byte(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_';
}

static void advance_to(Lexer *lexer, const char *end)
{
	for (; lexer->at < end; lexer->at++)
		lexer->line += *lexer->at == '\n';
}

static const char *find_after(const char *text, const char *closer)
{
	const char *found = strstr(text, closer);

	return found ? found + strlen(closer) : text + strlen(text);
}

/* The first of `stops` that no backslash escapes, or the end. */
static const char *find_unescaped(const char *at, const char *stops)
{
	while (!strchr(stops, *at))
		at += at[0] == '\\' && at[1] ? 2 : 1;
	return at;
}

static const char *find_string_end(const Lexer *lexer, bool is_raw)
{
	const char *inside = lexer->at + 1;
	gsize delimiter_bytes = is_raw ? strcspn(inside, "(\"\n") : 0;

	if (is_raw && delimiter_bytes <= MAX_DELIMITER_BYTES && inside[delimiter_bytes] == '(') {
		g_autofree char *closer = g_strdup_printf(")%.*s\"", (int)delimiter_bytes, inside);

		return find_after(inside, closer);
	}
	const char *end = find_unescaped(inside, lexer->dialect == DIALECT_RUST ? "\"" : "\"\n");

	return end + (*end == '"');
}

/* A lone apostrophe separates digits, or starts a lifetime. */
static const char *find_character_end(const char *at)
{
	if (at[1] == '\\') {
		const char *end = find_unescaped(at + 1, "'\n");

		return end + (*end == '\'');
	}
	return at + (at[1] && at[2] == '\'' ? 3 : 1);
}

static bool directs_loop(const char *start, const char *end)
{
	static const char *const kinds[] = {
		"for", "simd", "loop", "taskloop", "distribute", NULL
	};
	g_autofree char *text = g_strndup(start, end - start);
	bool is_openmp = false;
	char *rest = NULL;

	for (char *word = strtok_r(text, "# \t\\\n(", &rest); word;
	     word = strtok_r(NULL, " \t\\\n(", &rest)) {
		if (is_openmp && g_strv_contains(kinds, word))
			return true;
		is_openmp |= g_str_equal(word, "omp");
	}
	return false;
}

static void skip_preprocessor_line(Lexer *lexer)
{
	const char *end = find_unescaped(lexer->at, "\n");

	if (!lexer->directive_line && directs_loop(lexer->at, end))
		lexer->directive_line = lexer->line;
	advance_to(lexer, end);
}

static Token *token_at(const Lexer *lexer, guint index)
{
	return &g_array_index(lexer->tokens, Token, index);
}

static void add_token(Lexer *lexer, guint size_bytes)
{
	guint index = lexer->tokens->len;
	Token token = { lexer->at, size_bytes, lexer->line, lexer->directive_line, index };
	GArray *open = lexer->open;

	g_array_append_val(lexer->tokens, token);
	lexer->directive_line = 0;
	lexer->at += size_bytes;
	if (size_bytes == 1 && strchr("([{", *token.text)) {
		g_array_append_val(open, index);
	} else if (size_bytes == 1 && strchr(")]}", *token.text) && open->len > 0) {
		token_at(lexer, g_array_index(open, guint, open->len - 1))->last = index;
		g_array_set_size(open, open->len - 1);
	}
}

static void read_next(Lexer *lexer, const char *text)
{
	const char *at = lexer->at;
	guint size_bytes = 0;

	while (is_word_byte(at[size_bytes]))
		size_bytes++;
	if (size_bytes > 0)
		add_token(lexer, size_bytes);
	else if (at[0] == '/' && at[1] == '/')
		advance_to(lexer, strchrnul(at, '\n'));
	else if (at[0] == '/' && at[1] == '*')
		advance_to(lexer, find_after(at + 2, "*/"));
	else if (*at == '"')
		advance_to(lexer, find_string_end(lexer, at > text && at[-1] == 'R'));
	else if (*at == '\'')
		advance_to(lexer, find_character_end(at));
	else if (*at == '`' && lexer->dialect == DIALECT_GO)
		advance_to(lexer, find_after(at + 1, "`"));
	else if (*at == '#' && lexer->dialect == DIALECT_C)
		skip_preprocessor_line(lexer);
	else if (strchr("()[]{};:", *at))
		add_token(lexer, at[0] == ':' && at[1] == ':' ? 2 : 1);
	else
		advance_to(lexer, at + 1);
}

GArray *tokens_read(const char *text, Dialect dialect)
{
	g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(guint));
	Lexer lexer = { text, 1, 0, dialect, g_array_new(FALSE, FALSE, sizeof(Token)), open };

	while (*lexer.at)
		read_next(&lexer, text);
	add_token(&lexer, 0);
	return lexer.tokens;
}
