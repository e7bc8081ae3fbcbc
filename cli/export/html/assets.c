#include "cli/export/html/assets.h"

/* clang-format off */
#define BEGIN(name) ".pushsection .rodata\n.global " #name "\n" #name ":\n"
#define END ".byte 0\n.popsection\n"
#define INCLUDE(path) ".incbin \"cli/export/html/" path "\"\n"

/* The scripts share one scope, and run in this order. */
__asm__(BEGIN(html_script)
	".ascii \"'use strict';\\n\"\n"
	INCLUDE("script/dom.js")
	INCLUDE("script/format.js")
	INCLUDE("script/route.js")
	INCLUDE("script/profile.js")
	INCLUDE("script/table.js")
	INCLUDE("script/chart.js")
	INCLUDE("script/keys.js")
	INCLUDE("script/lists.js")
	INCLUDE("script/summary.js")
	INCLUDE("script/listing.js")
	INCLUDE("script/code.js")
	INCLUDE("script/graph.js")
	INCLUDE("script/loop.js")
	INCLUDE("script/flame.js")
	INCLUDE("script/spread.js")
	INCLUDE("script/mix.js")
	INCLUDE("script/roofline.js")
	INCLUDE("script/main.js")
	END);

__asm__(BEGIN(html_style)
	INCLUDE("style/theme.css")
	INCLUDE("style/layout.css")
	INCLUDE("style/table.css")
	INCLUDE("style/code.css")
	INCLUDE("style/chart.css")
	END);
/* clang-format on */
