/* What a model keeps of its absorbed factors. They take the place of the intercept, whose column stays in the
 * design, dropped. Levels are numbered as in the solution's coding. */
#ifndef FL_MODEL_ABSORBED_H
#define FL_MODEL_ABSORBED_H

#include "absorb/level_table.h"
#include "formula/design_rows.h"

typedef struct {
    const char *label; /* of all the factors; NULL if there are none */
    size_t factor_count;
    const fitline_absorbed *factors;
    /* The effects that best fit each design column but the intercept; in a fresh fit, each response too. */
    fl_level_table projections;
    fl_dd_array effects; /* a column of levels for each response */
    size_t stride;
    double *mean_errors; /* of a lone factor: 1 / sqrt(a level's total weight) */
    /* A sum of effects is determined where the same sum of these is 0. NULL if all are; NaN for a level that
     * has no finite effect. */
    double *null_vector;
    double
        *separator; /* under separation, and else NULL: the effects that go with the response's separator */
    int64_t singletons, components;
    int64_t redundant;       /* levels whose dummies the others are known to span */
    unsigned nested_factors; /* a bit for each whose levels each lie within one cluster */
    bool stopped_short;
    /* Until fl_model_end_fit: the fit's own reading and codes, which spare later passes the search for
     * levels. */
    const fl_reading *fit_reading;
    const fl_absorbed_codes *fit_codes;
    void *fit_owner;
} fl_absorbed;

/* Sets the label and the factors, once the coding has the levels. */
fitline_status fl_describe_absorbed(fitline_model *model, const fl_schema *schema, fitline_error *error);

/* Sets the effects from the coefficients and the projections of a fresh fit. */
fitline_status fl_find_absorbed_effects(fitline_model *model, const fitline_run *run, fitline_error *error);

/* The coefficients that the effects count as: the levels, less one for each factor after the first. For
 * clustered errors, a factor that is nested in the clusters counts as one level. */
int64_t fl_absorbed_coefficients(const fl_absorbed *absorbed, bool is_for_clusters);

bool fl_is_determined(const fl_absorbed *absorbed, const fl_design_rows *rows, size_t row);

/* The model owns `owner` until its fit ends, or it is destroyed. A failure is recorded in its arena. */
void fl_model_begin_fit(fitline_model *model, void *owner);
void fl_model_end_fit(fitline_model *model);

#endif
