/* One HTML file that works offline: its style, its data as JSON, and the script that draws them. */
#include "cli/export/html/assets.h"
#include "cli/export/html/data.h"
#include "cli/json/writer.h"
#include "cli/text/format.h"

#define SHA256_BYTES 32
/* More than any figure on the page shows. */
#define DIGITS 7

/* How a Content-Security-Policy names the one script, or style, that it allows. */
static char *policy_source(const char *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	guint8 digest[SHA256_BYTES];
	gsize size_bytes = sizeof(digest);

	g_checksum_update(checksum, (const guchar *)text, -1);
	g_checksum_get_digest(checksum, digest, &size_bytes);
	g_autofree char *encoded = g_base64_encode(digest, size_bytes);

	return g_strdup_printf("'sha256-%s'", encoded);
}

bool export_html(const ExportRequest *request, GString *out, G_GNUC_UNUSED GError **error)
{
	g_autofree char *style = policy_source(html_style);
	g_autofree char *script = policy_source(html_script);
	guint file_count = 0;
	g_autoptr(json_t) data = html_gather_data(request, &file_count);

	g_string_append_printf(
		out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"style-src %s; script-src %s; base-uri 'none'; form-action 'none'; "
		"require-trusted-types-for 'script'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<title>perfd</title>\n<style>%s</style>\n</head>\n<body>\n"
		"<noscript>This profile is drawn by a script, which uses no network.</noscript>\n"
		"<script id=\"data\" type=\"application/json\">",
		style, script, html_style);
	/* JSON has `<` only inside strings, where an escape means the same. Without it, nothing can
	 * end the element or open a comment. */
	json_write(out, data, &(JsonStyle){ .real_digits = DIGITS, .escapes_less = true });
	g_string_append_printf(out, "</script>\n<script>%s</script>\n</body>\n</html>\n",
			       html_script);
	if (file_count)
		g_string_printf(
			request->notice,
			"the page holds source code from %u file%s; --no-source leaves it out",
			file_count, format_plural(file_count));
	return true;
}
