/* The functions of formulas that look beyond one row: scale(), splines, cut(), lag() and their kin. */
#ifndef FL_FORMULA_TRANSFORMS_H
#define FL_FORMULA_TRANSFORMS_H

#include "formula/binding.h"
#include "formula/splines.h"

/* ---- arguments.c ---- */

typedef struct {
    double *values;
    size_t count;
    bool is_unlearnt; /* only the count is known */
} fl_numbers;

/* Matches a call's arguments to `names`, by name or else by place. The list ends with NULL, and the first
 * is required. `values` starts as NULLs. */
fitline_status fl_match_arguments(const fl_scope *scope, const fl_node *call, const char *const *names,
                                  const fl_node **values, const char *usage);

bool fl_is_truth_argument(const fl_node *node);
/* These leave *out as it is if the node is NULL. `what` names the argument in a message. */
fitline_status fl_read_truth_argument(const fl_scope *scope, const fl_node *node, const char *what,
                                      bool *out);
fitline_status fl_read_whole_argument(const fl_scope *scope, const fl_node *node, const char *what, int least,
                                      int most, int *out);

/* A number, a range such as 6:8, seq(), quantile() or c() of any of them. */
fitline_status fl_read_numbers(const fl_scope *scope, const fl_node *node, fl_numbers *out);
void fl_sort_numbers(fl_numbers *numbers);

/* ---- statistics.c ---- */

/* Whether the node calls a function that may need a statistic of the rows kept. */
bool fl_may_be_learnt(const fl_node *node);

/* Of the values from `low` to `high`. If they have yet to be learnt, it notes that and gives NULL. */
fitline_status fl_need_quantiles(const fl_scope *scope, const fl_node *of, const fl_numbers *probabilities,
                                 double low, double high, double **values);

fl_call_compiler fl_compile_mean_or_sd, fl_compile_median, fl_compile_scale;

/* ---- spline_calls.c ---- */

bool fl_is_spline_call(const fl_node *node);
/* Gives the expression that the spline is of, and its basis, which is NULL if it has yet to be learnt. */
fitline_status fl_read_spline(const fl_scope *scope, const fl_node *call, const fl_node **of, size_t *width,
                              const fl_piecewise **basis);

/* ---- cut.c ---- */

/* As a number, a cut is the place of a value's interval, from 1. */
fl_call_compiler fl_compile_cut;
/* Whether the node is a cut that has labels, and so is a factor. */
bool fl_is_labelled_cut(const fl_node *node);
/* Gives the factor its program, its levels and their order. */
fitline_status fl_bind_cut_factor(const fl_scope *scope, const fl_node *call, fl_factor *factor);

/* ---- lag_calls.c ---- */

fl_call_compiler fl_compile_lag, fl_compile_diff;
bool fl_is_lag_call(const fl_node *node);
/* The expression under lag() or lead(), and its one or more distances back. */
fitline_status fl_read_lags(const fl_scope *scope, const fl_node *call, const fl_node **of, fl_numbers *lags);
/* The same for one distance, which is added to scope->lag. */
fitline_status fl_enter_lag(fl_scope *scope, const fl_node *call, const fl_node **of);

#endif
