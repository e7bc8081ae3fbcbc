#include "analyze/counts/census.h"

#include "base/ids.h"

#define MAJOR_CALLER_SHARE 0.04

struct Census {
	GPtrArray *functions; /* By id, with gaps. */
	Ids *calls;
	GArray *caller_indexes; /* For each of those, its guint among the callee's callers. */
	Ids *sites;
	GPtrArray *site_times; /* An Amount for each of those. */
	Amount time;
	guint64 stamp; /* Marks the regions that the current stack has been added to. */
};

Place place_find(const Function *code, guint function, ElfVaddr address)
{
	gint block = function_find_block(code, address);

	return block == NO_INDEX ? (Place){ 0 }
				 : (Place){ code, { function, (guint)block }, address };
}

static bool is_same_name(const char *called, const char *name)
{
	return name && g_str_has_prefix(called, name) &&
	       (called[strlen(name)] == '\0' || g_str_equal(&called[strlen(name)], STUB_SUFFIX));
}

static bool names(const char *called, const Function *callee)
{
	for (GStrv alias = callee->aliases; *alias; alias++)
		if (is_same_name(called, *alias))
			return true;
	return is_same_name(called, callee->name) || is_same_name(called, callee->linkage_name);
}

ElfVaddr place_find_direct_call(Place caller, const Function *callee)
{
	ElfVaddr call;
	const char *name = function_find_named_call(caller.code, caller.address, &call);

	return name && names(name, callee) ? call : (ElfVaddr){ 0 };
}

bool census_caller_is_major(const FunctionCensus *function, const Caller *caller)
{
	return caller->time.weight >= MAJOR_CALLER_SHARE * function->whole.total.weight;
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
	census->sites = ids_create();
	census->site_times = g_ptr_array_new_with_free_func(g_free);
	census->caller_indexes = g_array_new(FALSE, FALSE, sizeof(guint));
	return census;
}

void census_destroy(Census *census)
{
	g_ptr_array_unref(census->functions);
	ids_destroy(census->calls);
	ids_destroy(census->sites);
	g_ptr_array_unref(census->site_times);
	g_array_unref(census->caller_indexes);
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
					    .callers = g_array_new(FALSE, FALSE, sizeof(Caller)) };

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

static Amount *find_site_time(Census *census, const Place *call)
{
	guint site = 0;

	if (ids_add(census->sites, call->id.function, call->address.value, &site))
		g_ptr_array_add(census->site_times, g_new0(Amount, 1));
	return census->site_times->pdata[site];
}

static Caller *find_caller(Census *census, const Place *callee, const Place *caller)
{
	GArray *callers = census_function(census, callee->id.function)->callers;
	guint call = 0;

	if (ids_add(census->calls, (guint64)callee->id.function << 32 | caller->id.function,
		    caller->address.value, &call)) {
		g_array_append_val(census->caller_indexes, callers->len);
		g_array_append_vals(
			callers, &(Caller){ *caller, .site_time = find_site_time(census, caller) },
			1);
	}
	return &g_array_index(callers, Caller, g_array_index(census->caller_indexes, guint, call));
}

static void add_frame(Census *census, const Place *place, const Place *caller, Amount amount)
{
	FunctionCensus *function = find_function(census, place->id.function, place->code);
	bool reentered = function->whole.stamp == census->stamp;

	add_to_region(census, &function->whole, amount, reentered);
	for (gint loop = function_block(place->code, place->id.block)->loop; loop != NO_INDEX;
	     loop = function_loop(place->code, (guint)loop)->parent)
		add_to_region(census, &function->loops[loop], amount, reentered);
	if (!caller || !caller->code) {
		amount_add(&function->uncalled, amount);
		return;
	}

	Caller *known = find_caller(census, place, caller);
	amount_add(&known->time, amount);
	amount_add(known->site_time, amount);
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
