/* A fit for each group. There may be millions, so most have only their summaries until a model is wanted. */
#ifndef FL_MODEL_GROUPS_H
#define FL_MODEL_GROUPS_H

#include "model/model.h"

struct fitline_groups {
    fitline_model *shared; /* stands for them all: it has what they have in common, and owns the memory */
    fitline_group *groups;
    size_t count;
    int64_t ungrouped;                /* rows that lack a group */
    _Atomic(fitline_model *) *models; /* NULL for each that has not been made */
    fitline_run run;                  /* that of the fit less its callback, for calls that take none */
    /* Fits a group again, to the same bits. NULL if every model is at hand. */
    fitline_status (*refit)(const fitline_groups *groups, size_t index, fitline_model **out,
                            fitline_error *error);
    const void *source;        /* for `refit` */
    const double **plain_fits; /* of loaded groups: for each, its record (plain_fit.h) or NULL; may be NULL */
};

/* Makes `shared` stand for so many groups, which are blank as yet. */
fitline_status fl_groups_create(fitline_model *shared, size_t count, fitline_error *error);

/* A group's model for a moment, so that a walk over many groups does not keep them all. The caller then
 * destroys *own, which is NULL if the model was at hand. */
fitline_status fl_borrow_group_model(const fitline_groups *groups, size_t index, const fitline_model **model,
                                     fitline_model **own, fitline_error *error);

#endif
