/* What an estimator with absorbed factors stands on: the rows that are left once levels have been peeled, and
 * weighted least squares on them with an effect for each level. */
#ifndef FL_ESTIMATORS_ABSORBED_ABSORBER_H
#define FL_ESTIMATORS_ABSORBED_ABSORBER_H

#include "absorb/column_sums.h"
#include "absorb/projection.h"
#include "model/model.h"

typedef struct {
    fl_arena arena;
    const fl_fit_request *request;
    const fl_row_marker *marker; /* may be NULL */
    fl_bound_moments *moments;   /* of the rows that are left; its arena has the graph */
    fl_reading reading;
    fl_level_graph *graph;
    /* From fl_absorber_keep_rows. */
    fl_design design;
    uint32_t **factor_codes; /* for each factor among the terms, the code of each of its levels */
    fl_design_reading design_reading;
    fl_column_sums sums;
    fl_projection projection;
    /* For each response, from the last solve. */
    double *between_norms;
    bool is_converged;
} fl_absorber;

/* Reads the levels of the rows. The model owns the absorber, until fl_model_end_fit. */
fitline_status fl_absorber_create(const fl_fit_request *request, const fl_row_marker *marker,
                                  fitline_model *model, fl_absorber **out, fitline_error *error);

/* Peels the graph, gathers the moments of the rows that are left, and makes room for their sums. */
fitline_status fl_absorber_keep_rows(fl_absorber *absorber, fitline_model *model, fitline_error *error);

/* The steps of those two that read no rows: an empty absorber; taking over its `moments` once they are set;
 * and, once those are of the rows that the graph has left, the design and the room for sums. */
fitline_status fl_absorber_begin(const fl_fit_request *request, fitline_model *model, fl_absorber **out,
                                 fitline_error *error);
fitline_status fl_absorber_own_moments(fl_absorber *absorber, fitline_model *model, fitline_error *error);
fitline_status fl_absorber_prepare(fl_absorber *absorber, fitline_model *model, fitline_error *error);

/* The schema's terms and, if the response is a factor, a term for it, from whose sums its levels are read.
 * A basis made of it then takes the schema itself. NULL when memory runs out. */
const fl_schema *fl_terms_to_sum(fl_arena *arena, const fl_schema *schema);

/* After more cells have been left out. The design and the reading stay as they are. */
fitline_status fl_absorber_peel_again(fl_absorber *absorber, fitline_model *model, fitline_error *error);

/* within.c. Solves from the absorber's sums and from moments under the same weights. The intercept is
 * dropped. `tolerance` is for the effects, as a share of each column's spread; 0 asks for what a result
 * needs. */
fitline_status fl_absorber_solve(fl_absorber *absorber, const fl_sums *moments, double tolerance,
                                 fl_arena *arena, fl_solution *solution, fl_warnings *warnings,
                                 fitline_error *error);

/* into_model.c. Gives a model that has its solution the levels, their counts and the columns' effects. */
fitline_status fl_absorber_finish(fl_absorber *absorber, fitline_model *model, fitline_error *error);

/* The least-squares fit. */
fitline_status fl_fit_absorbed(const fl_fit_request *request, fitline_model *model, fitline_error *error);

/* from_moments.c. The same from the moments of each level of a lone factor. */
fitline_status fl_fit_absorbed_moments(const fl_fit_request *request, const fl_bound_moments *moments,
                                       fitline_model *model, fitline_error *error);

#endif
