#include "tests/support/expect.h"

#include <criterion/criterion.h>

#include "cli/json/value.h"

void expect_text(const char *text, const char *part)
{
	cr_expect(strstr(text, part), "expected\n%s\nin\n%s", part, text);
}

void expect_members(const json_t *object, const char *members)
{
	g_autofree char *quoted = g_strdelimit(g_strdup(members), "'", '"');
	g_autoptr(json_t) expected = json_loads(quoted, 0, NULL);
	g_autofree char *actual = json_dumps(object, 0);
	const char *name;
	json_t *value;

	cr_assert(expected && actual, "%s", members);
	json_object_foreach (expected, name, value)
		cr_expect(json_equal(value, json_object_get(object, name)),
			  "`%s` differs: expected %s in %s", name, quoted, actual);
}
