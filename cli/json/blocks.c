#include "cli/json/documents.h"
#include "cli/json/parts.h"
#include "cli/view/counts.h"

static json_t *convert_block(const View *view, const void *item)
{
	const BlockView *block = item;
	json_t *object = json_object();

	json_put(object, "module", json_from_bytes(block->function->module->row->path));
	json_put(object, "address", json_from_address(block->block->address));
	json_put(object, "function", json_from_bytes(block->function->name));
	json_put(object, "loop", json_from_loop_id(block->loop));
	json_put(object, "instructions", json_integer(block->block->instruction_count));
	json_put(object, "bytes", json_integer(block->block->size_bytes));
	json_put(object, "self", json_from_share(view, block->self));
	json_put(object, "executions", json_from_measure(block->executions));
	json_put(object, "ipc",
		 json_from_measure(counts_ipc(view, block->instructions, block->self)));
	return object;
}

json_t *json_from_blocks(const View *view)
{
	json_t *document = json_start_document(view);

	json_put(document, "blocks", json_from_list(view, view->blocks, convert_block));
	return document;
}
