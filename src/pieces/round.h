/* The kinds of round in a fit of pieces. Each has a question, and an answer that adds up over the pieces. */
#ifndef FL_PIECES_ROUND_H
#define FL_PIECES_ROUND_H

#include "base/json.h"
#include "fit/fit.h"

/* An answer is an object of the round's own type, and lives as long as the arena. */
typedef struct {
    const char *name;
    fitline_status (*answer)(fl_arena *arena, json_t *question, fitline_data *data, const fitline_run *run,
                             void **out, fitline_error *error);
    /* `from` is of the rows that follow, and `into` may borrow from it. */
    fitline_status (*merge)(void *into, const void *from, fitline_error *error);
    json_t *(*json)(const void *answer); /* NULL when memory runs out */
    fitline_status (*read)(fl_arena *arena, json_t *json, void **out, fitline_error *error);
} fl_round;

extern const fl_round fl_moments_round, fl_likelihood_round, fl_sandwich_round;

/* messages.c. Gives the merged answer. It releases `question`, which may be NULL after a failed allocation.
 */
fitline_status fl_ask(fl_arena *arena, const fitline_pieces *pieces, const fl_round *round, json_t *question,
                      void **answer, fitline_error *error);

fitline_status fl_ask_for_moments(fl_arena *arena, const fitline_pieces *pieces, const fl_spec *spec,
                                  const fitline_moments **out, fitline_error *error);

/* Fits a family by a round for each pass over its likelihood. The model has no summary. */
fitline_status fl_fit_likelihood_in_pieces(const fl_fit_request *request, const fl_bound_moments *moments,
                                           const fitline_pieces *pieces, fitline_model **out,
                                           fitline_error *error);

/* The model must be summarized. Unless it is of groups, it has one sandwich. */
fitline_status fl_ask_for_sandwiches(fl_arena *arena, const fitline_pieces *pieces,
                                     const fitline_model *model, const fitline_inference_options *options,
                                     const fl_sandwiches **out, fitline_error *error);

#endif
