/* cli/export/html/assets.h
 *
 * The files of script/ and style/, each joined into one text and built into the binary.
 */
#pragma once

extern const char html_script[];
extern const char html_style[];
