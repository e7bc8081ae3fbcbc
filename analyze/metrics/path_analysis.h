/* analyze/metrics/path_analysis.h
 *
 * All that is known about one path without running it: its instructions, their static metrics and
 * the pipeline model's prediction.
 */
#pragma once

#include "analyze/metrics/metrics.h"
#include "analyze/model/model.h"
#include "analyze/paths/paths.h"

/* A decoded instruction takes a kilobyte. */
#define PATH_MAX_INSTRUCTIONS 100000

typedef struct {
	ModelPath code;		   /* The instructions, as the model takes them. */
	InstructionClass *classes; /* One for each instruction. */
	Metrics metrics;
	Streams *streams; /* NULL for straight code, whose `strides` are empty. */
	Strides strides;
	Prediction *prediction;
} PathAnalysis;

/* NULL if the path has more than PATH_MAX_INSTRUCTIONS. Without a model, it ends at `metrics`. */
PathAnalysis *path_analysis_create(const Function *function, const Path *path, bool is_loop,
				   Model *model);
void path_analysis_destroy(PathAnalysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathAnalysis, path_analysis_destroy)
