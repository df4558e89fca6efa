/* A generalised linear model with absorbed factors. Each Newton step is a within fit to working rows. */
#ifndef FL_ESTIMATORS_GLM_ABSORBED_H
#define FL_ESTIMATORS_GLM_ABSORBED_H

#include "estimators/absorbed/absorber.h"
#include "estimators/glm/likelihood/likelihood.h"
#include "estimators/glm/newton.h"

/* A coefficient for each column and a zero, and minus an effect for each level. */
typedef struct {
    fl_dd_array coefficients, negated_effects;
} fl_absorbed_point;

enum {
    FL_OF_WEIGHTS,
    FL_OF_RESPONSES,
    FL_OF_PEARSON,
    FL_OF_SQUARES,
    FL_OF_SATURATED,
    FL_OF_NULL,
    FL_ABSORBED_SUMS
};

typedef struct {
    fl_arena arena;
    fitline_model *model;
    fl_absorber *absorber;
    const fl_glm_family *family;
    fl_link link;
    fl_absorbed_point point, trial, step;
    fl_absorbed_point separator; /* `hi` is NULL until some rows are separated */
    bool is_starting;            /* each row's predictor is then guessed from its response */
    bool has_fractions;
    fl_basis basis;
    fl_sums moments; /* of the last trial */
    fl_newton newton;
    const bool *is_unread; /* for each level, whether the passes skip its rows; NULL if they skip none */
    bool *was_dropped;     /* for each column, before any rows were separated */
    int64_t separated, without_trials;
    /* From fl_survey_cells. */
    double *moves;
    fl_dd totals[FL_ABSORBED_SUMS];
    double factorial_rests[FL_TABLED_COUNTS];
} fl_absorbed_glm;

/* absorbed.c */
fitline_status fl_fit_absorbed_glm(const fl_fit_request *request, fitline_model *model, fitline_error *error);

/* absorbed_rows.c */
fl_row_marker fl_marker_of_ends(const fl_absorbed_glm *fit);
fl_design_reweighting fl_working_rows_of(const fl_absorbed_glm *fit);
/* What fits a singleton exactly: the link of its response, less the offset. */
double fl_singleton_predictor(const void *fit, const fl_rows *rows, size_t row);

/* With a direction, marks each cell that is read with its end of the range, and leaves in `moves` how the
 * direction moves it. Else it sums the totals at the point. */
fitline_status fl_survey_cells(fl_absorbed_glm *fit, const fl_absorbed_point *direction,
                               fitline_error *error);

#endif
