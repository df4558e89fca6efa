/* Which fold of a cross-validation each row is in. */
#ifndef FL_MOMENTS_FOLDS_H
#define FL_MOMENTS_FOLDS_H

#include "base/random.h"
#include "formula/rows.h"

enum { FL_MAX_FOLDS = 1000 };

typedef struct {
    size_t count; /* of folds that are assigned at random; 0 if they come from a column, or there are none */
    uint64_t seed;
    const char *column;
    fl_field field; /* of that column */
    size_t place;   /* and its place among the fields of the pass */
} fl_fold_plan;

static inline bool fl_has_folds(const fl_fold_plan *plan) {
    return plan->count || plan->column;
}

/* Assigns rows to the folds at random, evenly: each run of `count` rows has one of every fold. */
typedef struct {
    fl_random random;
    size_t count, left;
    uint16_t order[FL_MAX_FOLDS];
} fl_fold_assignment;

void fl_fold_assignment_start(fl_fold_assignment *assignment, const fl_fold_plan *plan);
size_t fl_next_fold(fl_fold_assignment *assignment);

/* Finds the plan's column, and gives a view of the table in which neither `.` nor the default formula takes
 * it. */
fitline_status fl_fold_plan_bind(fl_arena *arena, fl_fold_plan *plan, const fl_spec *spec,
                                 const fitline_data *data, fitline_data *view, fitline_error *error);

/* A number that stands for the row's value in the plan's column. */
fitline_status fl_fold_key(const fl_fold_plan *plan, const fl_rows *rows, size_t row, double *key,
                           fitline_error *error);

/* Keys, numbered in the order in which they came. */
typedef struct {
    size_t count;
    double keys[FL_MAX_FOLDS];
} fl_fold_keys;

fitline_status fl_fold_number(fl_fold_keys *known, double key, size_t *fold, fitline_error *error);

#endif
