/* analyze/counts/census.h
 *
 * Where the samples fell, as far as counts need to know: the time of each loop and function with
 * its callees, the instructions sampled in each block, and who was seen to call whom.
 */
#pragma once

#include "analyze/counts/evidence.h"
#include "analyze/function.h"

/* An instruction. Where it is not known, `code` is NULL. */
typedef struct {
	const Function *code;
	BlockId id;
	ElfVaddr address;
} Place;

Place place_find(const Function *code, guint function, ElfVaddr address);
/* The address of the call whose last byte is a caller's place, if it names this function; or 0.
 * Through a pointer or a tail call, the same instruction may lead to others too. */
ElfVaddr place_find_direct_call(Place caller, const Function *callee);

static inline bool place_calls(Place caller, const Function *callee)
{
	return place_find_direct_call(caller, callee).value != 0;
}

typedef struct {
	double samples;
	double weight;
} Amount;

static inline void amount_add(Amount *sum, Amount part)
{
	sum->samples += part.samples;
	sum->weight += part.weight;
}

typedef struct {
	Amount total;	/* With callees and inner loops; each sample once. */
	bool reentered; /* Its function was seen to be called from within it. */
	guint64 stamp;
} Region;

typedef struct {
	Place place;
	Amount time;	   /* Of the function that it calls. */
	Amount *site_time; /* Of all that the instruction leads to. The census owns it. */
} Caller;

typedef struct {
	const Function *code;
	Region whole;
	Region *loops;
	Amount *time;	      /* For each block, its own. */
	Amount *instructions; /* For each block, from the PMU. */
	GArray *callers;      /* Caller, once for each call instruction. */
	Amount uncalled;      /* The part of `whole` whose caller is not known. */
} FunctionCensus;

/* Whether a count of the function's calls cannot do without this caller's. */
bool census_caller_is_major(const FunctionCensus *function, const Caller *caller);

typedef struct Census Census;

Census *census_create(void);
void census_destroy(Census *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Census, census_destroy)

/* A stack is the sampled place and then its callers. The Functions are borrowed from then on. */
void census_add_time(Census *census, const Place *stack, guint depth, Amount amount);
void census_add_instructions(Census *census, Place place, Amount amount);
/* Makes a function part of the census, even if it has no samples. */
void census_add_function(Census *census, guint function, const Function *code);

Amount census_total_time(const Census *census);
/* One more than the highest id. */
guint census_function_count(const Census *census);
/* NULL if it is no part of the census. */
const FunctionCensus *census_function(const Census *census, guint function);
