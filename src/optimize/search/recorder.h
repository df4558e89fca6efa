/* Everything that follows a search step by step: the path, the trace, the log and the callbacks. */
#ifndef FL_OPTIMIZE_SEARCH_RECORDER_H
#define FL_OPTIMIZE_SEARCH_RECORDER_H

#include "optimize/objectives/objective.h"
#include "platform/output_file.h"

typedef struct {
    fl_arena *arena; /* holds the path */
    const fitline_objective *objective;
    const fitline_descent_options *options;
    int64_t next_step; /* the next that anything here wants; a search may skip those before it */
    int64_t next_path_step, progress_period;
    fitline_step *path;
    size_t path_length, path_capacity;
    const fitline_objective *searched; /* the same, or in standard coordinates */
    fl_evaluator validator;
    double *point, *gradient;
    fl_output_file trace;
    fl_text trace_text;
} fl_recorder;

/* If this succeeds, the recorder must not move until it is closed. */
fitline_status fl_recorder_open(fl_recorder *recorder, fl_arena *arena, const fitline_objective *searched,
                                const fitline_descent_options *options, double step_work,
                                fitline_error *error);

/* Steps come as a search holds them: negated under `maximize`, and in its own coordinates. */
fitline_status fl_record(fl_recorder *r, const fitline_step *negated, fitline_error *error);

/* Ends the path with `last`, unless `status` is a failure. Returns the first failure. */
fitline_status fl_recorder_close(fl_recorder *recorder, const fitline_step *last, fitline_status status,
                                 fitline_error *error);

#endif
