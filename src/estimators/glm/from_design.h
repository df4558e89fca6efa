/* The rows of a formula, as a source for a generalised linear model. */
#ifndef FL_ESTIMATORS_GLM_FROM_DESIGN_H
#define FL_ESTIMATORS_GLM_FROM_DESIGN_H

#include "estimators/glm/likelihood/source.h"
#include "model/model.h"

/* It must not move. */
typedef struct {
    fl_glm_source source;
    const fl_glm_family *family;
    fl_schema schema;
    fl_design design;
    fl_reading reading;
    fl_design_reading design_reading;
    uint32_t *fold_of_code; /* if the specification has a column of folds */
} fl_design_source;

/* Binds the request's formula, and reads the data if that is what it takes to learn its types and levels.
 * Gives the model its specification and a solution of the right size, with no estimates. */
fitline_status fl_design_source_create(fl_arena *arena, const fl_fit_request *request, fitline_model *model,
                                       fl_design_source *out, fitline_error *error);

/* The same from the moments of the terms that fl_coded_terms gives, or of all of them, which must outlive it.
 */
fitline_status fl_design_source_of_moments(fl_arena *arena, const fl_fit_request *request,
                                           const fl_bound_moments *moments, fitline_model *model,
                                           fl_design_source *out, fitline_error *error);

/* For a design that is complete, and `data` that may be NULL. */
fitline_status fl_design_source_open(fl_arena *arena, fitline_data *data, const fitline_run *run,
                                     fl_design_source *source, fitline_error *error);

/* Once a whole pass has coded the column of folds: numbers them in the order of their names. */
fitline_status fl_number_named_folds(fl_arena *arena, fl_design_source *source, fitline_error *error);

/* Refuses a response that is a factor of too few or too many levels. */
fitline_status fl_check_classes(const fl_glm_family *family, const fl_design *design,
                                fitline_spelling spelling, fitline_error *error);

#endif
