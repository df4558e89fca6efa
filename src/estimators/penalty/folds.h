/* Which fold of a cross-validation each row is in. */
#ifndef FL_ESTIMATORS_PENALTY_FOLDS_H
#define FL_ESTIMATORS_PENALTY_FOLDS_H

#include "base/random.h"
#include "formula/rows.h"

enum { FL_MAX_FOLDS = 1000 };

typedef struct {
    size_t count; /* of folds that are dealt at random; 0 if they come from a column, or there are none */
    uint64_t seed;
    const char *column;
    fl_field field; /* of that column */
    size_t place;   /* and its place among the fields of the pass */
} fl_fold_plan;

static inline bool fl_has_folds(const fl_fold_plan *plan) {
    return plan->count || plan->column;
}

/* Deals each `count` rows in a row to all the folds, in a random order, so that the folds are even. */
typedef struct {
    fl_random random;
    size_t count, left;
    uint16_t deck[FL_MAX_FOLDS];
} fl_dealer;

void fl_dealer_start(fl_dealer *dealer, const fl_fold_plan *plan);
size_t fl_deal(fl_dealer *dealer);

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
