#include "cli/text/code/code_page.h"
#include "cli/text/sections/advice.h"

void code_section_verdict(const Page *page, const Subject *subject)
{
	if (subject->loop && subject->body->path_count > 0)
		advice_print_loop(page, subject->loop);
}
