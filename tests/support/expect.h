/* tests/support/expect.h
 *
 * Expectations about what a command printed, which show all of it when they fail.
 */
#pragma once

#include <jansson.h>

void expect_text(const char *text, const char *part);

/* The object has at least these members, given as JSON with ' in place of ". */
void expect_members(const json_t *object, const char *members);
