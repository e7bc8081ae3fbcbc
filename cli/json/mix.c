#include "cli/json/mix.h"

#include "cli/json/parts.h"

/* With a `whole` other than 0, as fractions of it. */
static void put_entries(json_t *object, const Mix *mix, double whole)
{
	g_autoptr(GArray) entries = mix_list(mix);
	json_t *lists[] = { json_object(), json_object() };

	g_array_append_vals(entries, &(MixEntry){ "total", false, mix_total(mix) }, 1);
	for (guint i = 0; i < entries->len; i++) {
		const MixEntry *entry = &g_array_index(entries, MixEntry, i);

		json_put(lists[entry->is_opcode], entry->name,
			 whole > 0 ? json_real((double)entry->count / whole)
				   : json_integer((json_int_t)entry->count));
	}
	json_put(object, "opcodes", lists[true]);
	json_put(object, "counters", lists[false]);
}

static json_t *convert_functions(const MixTables *all)
{
	json_t *list = json_array();

	for (guint i = 0; i < all->functions->len; i++) {
		const FunctionMix *own = &g_array_index(all->functions, FunctionMix, i);
		json_t *object = json_object();

		json_put(object, "name", json_from_bytes(own->function->name));
		json_put(object, "module", json_from_bytes(own->function->module->row->path));
		json_put(object, "address", json_from_address(own->function->code->entry));
		json_put(object, "instructions", json_integer((json_int_t)mix_total(own->mix)));
		json_put(object, "calls", json_from_measure(own->function->calls));
		put_entries(object, own->mix, 0);
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *convert_threads(const View *view, const MixView *mix)
{
	g_autoptr(GArray) threads = mix_view_split(mix, view);
	json_t *list = json_array();

	for (guint i = 0; i < threads->len; i++) {
		const MixTables *own = &g_array_index(threads, MixTables, i);
		json_t *object = json_object();

		json_put(object, "pid", json_from_nonzero(own->thread->row->pid));
		json_put(object, "tid", json_from_nonzero(own->thread->row->tid));
		json_put(object, "instructions", json_integer((json_int_t)mix_total(own->mix)));
		put_entries(object, own->mix, 0);
		json_array_append_new(list, object);
	}
	return list;
}

json_t *json_from_mix_totals(const View *view, const MixView *mix)
{
	json_t *document = json_start_document(view);
	json_t *by_time = json_object();

	json_put(document, "covered", json_from_share(view, mix->covered));
	json_put(document, "instructions", json_from_measure(mix->instructions));
	put_entries(document, mix->all.mix, 0);
	put_entries(by_time, mix->by_time, (double)MAX(view->total.weight, 1));
	json_put(document, "by_time", by_time);
	return document;
}

json_t *json_from_mix(const View *view, const MixView *mix)
{
	json_t *document = json_from_mix_totals(view, mix);

	json_put(document, "functions", convert_functions(&mix->all));
	json_put(document, "threads", convert_threads(view, mix));
	return document;
}
