#include "analyze/model/fetch.h"

#include "analyze/model/machine.h"

/* An entry of the op cache holds so many instructions, of which a fused pair is one. It belongs
 * to the line that it starts in, and may run on into the next. */
#define ENTRY_INSTRUCTIONS 6
/* One read gives so many entries of a line. A further read of that line takes two cycles. */
#define READ_ENTRIES 2

/* One visit to a line of code. */
typedef struct {
	guint step; /* the first that needs it */
	guint entries;
	bool ends_in_branch; /* a taken one */
} Line;

static guint64 first_line(const Instruction *instruction)
{
	return instruction->address.value / CACHE_LINE_BYTES;
}

static guint64 last_line(const Instruction *instruction)
{
	return (instruction->address.value + instruction->info.length - 1) / CACHE_LINE_BYTES;
}

/* The lines that must be fetched to reach the end of a step. */
static guint count_new_lines(const Graph *graph, const ModelPath *path, guint step)
{
	guint before = (step ?: path->count) - 1;
	const Instruction *instruction = &path->instructions[step];
	bool starts_line = graph->steps[before].is_taken_branch ||
			   first_line(instruction) != last_line(&path->instructions[before]);

	return starts_line + (last_line(instruction) - first_line(instruction));
}

/* Returns how many there are: at most two for each step. */
static guint list_lines(const Graph *graph, const ModelPath *path, Line *lines)
{
	guint count = 0, instructions = 0;

	for (guint i = 0; i < path->count; i++) {
		const Step *step = &graph->steps[i];
		const Instruction *instruction = &path->instructions[i];
		bool straddles = first_line(instruction) != last_line(instruction);

		if (!i || count_new_lines(graph, path, i) > straddles)
			lines[count++] = (Line){ .step = i };
		if (step->operation.uops && instructions++ % ENTRY_INSTRUCTIONS == 0)
			lines[count - 1].entries++;
		if (straddles)
			lines[count++] = (Line){ .step = i };
		if (step->is_taken_branch) {
			lines[count - 1].ends_in_branch = true;
			instructions = 0;
		}
	}
	return count;
}

/* Two lines are fetched at once if a taken branch parts them, or if they begin the loop. */
static bool shares_cycle(const Line *lines, guint count, guint index)
{
	const Line *line = &lines[index];

	if (index + 1 == count || line->entries > READ_ENTRIES)
		return false;
	return line->ends_in_branch ||
	       (!index && (line->entries < READ_ENTRIES || line[1].entries));
}

static void plan_entries(Graph *graph, const ModelPath *path)
{
	g_autofree Line *lines = g_new(Line, 2 * (gsize)path->count);
	guint count = list_lines(graph, path, lines);
	bool is_second = false;

	for (guint i = 0; i < count; i++) {
		guint further_reads = (MAX(lines[i].entries, 1) - 1) / READ_ENTRIES;

		graph->steps[lines[i].step].fetch_cycles += !is_second + 2 * further_reads;
		is_second = !is_second && shares_cycle(lines, count, i);
	}
}

void fetch_plan(Graph *graph, const ModelPath *path)
{
	FetchKind kind = graph->uarch->fetch;

	for (guint i = 0; i < path->count; i++)
		graph->steps[i].fetch_cycles =
			kind == FETCH_ONE_LINE ? count_new_lines(graph, path, i) : 0;
	if (kind == FETCH_ENTRIES)
		plan_entries(graph, path);
}
