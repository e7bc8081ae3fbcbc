#include "analyze/counts/census.h"

#include "base/ids.h"

struct Census {
	GPtrArray *functions; /* By id, with gaps. */
	Ids *calls;
	Amount time;
	guint64 stamp; /* Marks the regions that the current stack has been added to. */
};

Place place_find(const Function *code, guint function, ElfVaddr address)
{
	gint block = function_find_block(code, address);

	return block == NO_INDEX ? (Place){ 0 }
				 : (Place){ code, { function, (guint)block }, address };
}

bool place_calls(Place caller, const Function *callee)
{
	const char *name = NULL;

	/* A call that names its target has 5 bytes, or 6 with a prefix or through the GOT. */
	for (guint back = 4; back <= 5 && !name; back++)
		name = function_find_callee(caller.code, (ElfVaddr){ caller.address.value - back });
	return name &&
	       (g_str_equal(name, callee->name) || g_strcmp0(name, callee->linkage_name) == 0 ||
		g_strv_contains((const char *const *)callee->aliases, name));
}

static void function_census_destroy(void *pointer)
{
	FunctionCensus *function = pointer;

	if (!function)
		return;
	g_free(function->loops);
	g_free(function->time);
	g_free(function->instructions);
	g_array_unref(function->callers);
	g_free(function);
}

Census *census_create(void)
{
	Census *census = g_new0(Census, 1);

	census->functions = g_ptr_array_new_with_free_func(function_census_destroy);
	census->calls = ids_create();
	return census;
}

void census_destroy(Census *census)
{
	g_ptr_array_unref(census->functions);
	ids_destroy(census->calls);
	g_free(census);
}

static FunctionCensus *find_function(Census *census, guint id, const Function *code)
{
	if (id >= census->functions->len)
		g_ptr_array_set_size(census->functions, (gint)id + 1);
	if (!census->functions->pdata[id]) {
		FunctionCensus function = { .code = code,
					    .loops = g_new0(Region, code->loops->len),
					    .time = g_new0(Amount, code->blocks->len),
					    .instructions = g_new0(Amount, code->blocks->len),
					    .callers = g_array_new(FALSE, FALSE, sizeof(Place)) };

		census->functions->pdata[id] = g_memdup2(&function, sizeof(function));
	}
	return census->functions->pdata[id];
}

void census_add_function(Census *census, guint function, const Function *code)
{
	find_function(census, function, code);
}

static void add_to_region(const Census *census, Region *region, Amount amount, bool reentered)
{
	if (region->stamp != census->stamp)
		amount_add(&region->total, amount);
	region->stamp = census->stamp;
	region->reentered |= reentered;
}

static void add_frame(Census *census, const Place *place, const Place *caller, Amount amount)
{
	FunctionCensus *function = find_function(census, place->id.function, place->code);
	bool reentered = function->whole.stamp == census->stamp;
	guint call = 0;

	add_to_region(census, &function->whole, amount, reentered);
	for (gint loop = function_block(place->code, place->id.block)->loop; loop != NO_INDEX;
	     loop = function_loop(place->code, (guint)loop)->parent)
		add_to_region(census, &function->loops[loop], amount, reentered);
	if (!caller || !caller->code)
		amount_add(&function->uncalled, amount);
	else if (ids_add(census->calls, (guint64)place->id.function << 32 | caller->id.function,
			 caller->address.value, &call))
		g_array_append_vals(function->callers, caller, 1);
}

void census_add_time(Census *census, const Place *stack, guint depth, Amount amount)
{
	census->stamp++;
	amount_add(&census->time, amount);
	for (guint i = 0; i < depth; i++)
		if (stack[i].code)
			add_frame(census, &stack[i], i + 1 < depth ? &stack[i + 1] : NULL, amount);
	if (depth > 0 && stack->code)
		amount_add(&find_function(census, stack->id.function, stack->code)
				    ->time[stack->id.block],
			   amount);
}

void census_add_instructions(Census *census, Place place, Amount amount)
{
	if (place.code)
		amount_add(&find_function(census, place.id.function, place.code)
				    ->instructions[place.id.block],
			   amount);
}

Amount census_total_time(const Census *census)
{
	return census->time;
}

guint census_function_count(const Census *census)
{
	return census->functions->len;
}

const FunctionCensus *census_function(const Census *census, guint function)
{
	return function < census->functions->len ? census->functions->pdata[function] : NULL;
}
