/* All that a page says of a path, and its timeline, as JSON. */
#include "analyze/placement.h"
#include "cli/json/code.h"
#include "cli/view/source/assembly.h"

static json_t *convert_registers(const Metrics *metrics)
{
	return json_pack("{sisisisisi}", "general", metrics->general_registers, "mmx",
			 metrics->mmx_registers, "xmm", metrics->xmm_registers, "ymm",
			 metrics->ymm_registers, "zmm", metrics->zmm_registers);
}

static json_t *convert_vectors(const Metrics *metrics, guint vector_bits)
{
	static const char *const names[DOMAIN_COUNT] = { "int", "fp", "both" };
	json_t *domains = json_object();

	for (Domain domain = 0; domain < DOMAIN_COUNT; domain++) {
		json_t *rows = json_object();

		for (VectorRow row = 0; row < VECTOR_ROW_COUNT; row++) {
			VectorUse use = metrics->vectors[domain][row];

			json_put(rows, vector_row_name(row),
				 json_pack("{sisoso}", "instructions", use.count, "ratio",
					   json_from_figure(vector_use_ratio(use)), "efficiency",
					   json_from_figure(
						   vector_use_efficiency(use, vector_bits))));
		}
		json_put(domains, names[domain], rows);
	}
	return domains;
}

static json_t *convert_strides(const Strides *strides)
{
	json_t *object = json_object();

	for (StrideClass class = 0; class < STRIDE_CLASS_COUNT; class ++)
		json_put(object, stride_class_name(class), json_integer(strides->counts[class]));
	return object;
}

/* Only the ports that are used. */
static json_t *convert_ports(const Uarch *uarch, const double *loads)
{
	json_t *object = json_object();

	for (guint port = 0; port < uarch_port_count(uarch); port++)
		if (loads[port] > 0)
			json_put(object, uarch_port_name(uarch, port),
				 json_from_figure(loads[port]));
	return object;
}

/* An object with an instruction's address, text and line. */
static json_t *start_instruction(const FunctionView *function, ElfVaddr address)
{
	const Function *code = function->code;
	const Location *location = placement_find(code, address);
	AssemblyRow row = { .address = address, .block = function_block_at(code, address) };
	g_autofree char *text = assembly_row_text(function, &row);
	json_t *object = json_object();

	json_put(object, "address", json_from_address(address));
	json_put(object, "text", json_from_bytes(text));
	json_put(object, "file",
		 json_from_bytes(location ? function_string(code, location->file) : NULL));
	json_put(object, "line", json_from_nonzero(location ? location->line : 0));
	return object;
}

static json_t *convert_row(const View *view, const FunctionView *function,
			   const Instruction *instruction, const InstructionCost *cost)
{
	static const char *const origins[] = {
		[COST_MEASURED] = "measured", [COST_TABLE] = "table",
		[COST_BORROWED] = "borrowed", [COST_UNSUPPORTED] = "unsupported",
		[COST_UNKNOWN] = "unknown",
	};
	json_t *object = start_instruction(function, instruction->address);
	double loads[UARCH_MAX_PORTS];

	for (guint port = 0; port < UARCH_MAX_PORTS; port++)
		loads[port] = cost->port_uops[port];
	if (!view->is_static)
		json_put(object, "self",
			 json_from_share(view, function_view_time_of(function, instruction)));
	json_put(object, "uops", json_integer(cost->uops));
	json_put(object, "latency", json_integer(cost->latency));
	json_put(object, "reciprocal_throughput", json_from_figure(cost->reciprocal_throughput));
	json_put(object, "ports", convert_ports(view->uarch, loads));
	json_put(object, "data", json_string(origins[cost->origin]));
	return object;
}

static json_t *convert_chain(const FunctionView *function, const PathAnalysis *path)
{
	json_t *list = json_array();

	for (guint i = 0; i < path->prediction->chain_length; i++) {
		const ChainLink *link = &path->prediction->chain[i];
		json_t *object = start_instruction(
			function, path->code.instructions[link->instruction].address);

		json_put(object, "latency", json_integer(link->latency));
		json_put(object, "through_memory", json_boolean(link->through_memory));
		json_array_append_new(list, object);
	}
	return list;
}

void json_put_path_pressure(json_t *object, const View *view, const BodyView *body,
			    const PathAnalysis *path)
{
	json_put(object, "ports", convert_ports(view->uarch, path->prediction->bounds.port_cycles));
	json_put(object, "chain", convert_chain(body->function, path));
}

void json_put_path_details(json_t *object, const View *view, const BodyView *body,
			   const PathAnalysis *path)
{
	const Metrics *metrics = &path->metrics;
	const Prediction *prediction = path->prediction;
	json_t *rows = json_array();

	json_put(object, "registers", convert_registers(metrics));
	json_put(object, "stack_references", json_integer(metrics->stack_references));
	json_put(object, "calls", json_integer(metrics->calls));
	json_put(object, "add_sub_to_mul", json_from_figure(metrics_add_to_mul_ratio(metrics)));
	json_put(object, "arithmetic_intensity",
		 json_from_figure(metrics_arithmetic_intensity(metrics)));
	json_put(object, "vectors", convert_vectors(metrics, uarch_vector_bits(view->uarch)));
	json_put(object, "strides", path->streams ? convert_strides(&path->strides) : json_null());
	json_put(object, "access_efficiency", json_from_figure(strides_efficiency(&path->strides)));
	json_put_path_pressure(object, view, body, path);
	json_put(object, "stall_cycles", json_from_figure(prediction->stall_cycles));
	json_put(object, "scheduler_full_cycles",
		 json_from_figure(prediction->scheduler_full_cycles));
	json_put(object, "chain_iterations", json_from_nonzero(prediction->chain_iterations));
	for (guint i = 0; i < path->code.count; i++)
		json_array_append_new(rows,
				      convert_row(view, body->function, &path->code.instructions[i],
						  &prediction->costs[i]));
	json_put(object, "rows", rows);
}

static json_t *convert_timeline_row(const View *view, const TimelineView *timeline, guint index)
{
	const Trace *trace = timeline->trace;
	const Waits *waits = &timeline->waits[index];
	json_t *object = start_instruction(timeline->body->function,
					   timeline->path->code.instructions[index].address);
	json_t *runs = json_array();

	for (guint i = 0; i < timeline->drawn_iterations; i++) {
		const TraceEntry *entry = &trace->entries[i * trace->instruction_count + index];

		json_array_append_new(runs, json_pack("{sisisisisi}", "dispatched",
						      entry->dispatched, "ready", entry->ready,
						      "issued", entry->issued, "executed",
						      entry->executed, "retired", entry->retired));
	}
	json_put(object, "ports",
		 convert_ports(view->uarch, timeline->instruction_port_uops[index]));
	json_put(object, "queued", json_from_figure(waits->queued));
	json_put(object, "queued_ready", json_from_figure(waits->queued_ready));
	json_put(object, "until_retired", json_from_figure(waits->until_retired));
	json_put(object, "runs", runs);
	return object;
}

json_t *json_from_timeline(const View *view, const TimelineView *timeline)
{
	const Trace *trace = timeline->trace;
	guint instructions = trace->iterations * trace->instruction_count;
	json_t *object = json_object();
	json_t *rows = json_array();

	json_put(object, "loop", json_from_loop_id(timeline->body->loop));
	json_put(object, "iterations", json_integer(trace->iterations));
	json_put(object, "instructions", json_integer(instructions));
	json_put(object, "cycles", json_integer(trace->cycles));
	json_put(object, "uops", json_integer(timeline->uops));
	json_put(object, "dispatch_width", json_integer(uarch_issue_width(view->uarch)));
	json_put(object, "ipc", json_from_figure((double)instructions / trace->cycles));
	json_put(object, "block_throughput", json_from_figure(timeline->block_throughput));
	json_put(object, "ports", convert_ports(view->uarch, timeline->port_uops));
	for (guint i = 0; i < trace->instruction_count; i++)
		json_array_append_new(rows, convert_timeline_row(view, timeline, i));
	json_put(object, "rows", rows);
	return object;
}
