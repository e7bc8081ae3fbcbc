/* daemon/control/code_maps.h
 *
 * Tells the BPF program which unwind table covers which addresses, for the processes of one
 * session. A process gets its map when a sample first shows that it needs one, so one that lives
 * for a moment costs nothing.
 */
#pragma once

#include "daemon/channel.h"
#include "daemon/events/way.h"

typedef struct CodeMaps CodeMaps;

CodeMaps *code_maps_create(const Way *way, uid_t owner);
void code_maps_destroy(CodeMaps *maps);

/* Files are added in the order of their ids. `identity` tells a file from any other. */
void code_maps_add_file(CodeMaps *maps, const char *identity);

/* Sees each record that the worker gets. */
void code_maps_take(CodeMaps *maps, const Record *record);
/* Takes a MESSAGE_TABLE, which may be anything. */
void code_maps_take_table(CodeMaps *maps, const Message *message);

/* Brings the program up to date. */
void code_maps_flush(CodeMaps *maps);
