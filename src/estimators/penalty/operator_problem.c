#include "estimators/penalty/operator_problem.h"

/* A row of no weight may hold anything finite, and so its values may have overflowed. */
static double weighted(const fl_operator_problem *p, size_t row, double value) {
    return p->shares[row] > 0 ? p->shares[row] * value : 0;
}

static void weigh_residuals(const void *context, const fl_operator_block *block) {
    const fl_operator_problem *p = context;
    double squares = 0;
    for (size_t i = 0, row = block->first; i < block->count; i++, row++) {
        double residual = p->residuals[row] = p->y[row] - block->values[i];
        block->values[i] = weighted(p, row, residual);
        squares += weighted(p, row, residual * residual);
    }
    block->totals[0] += squares;
}

static void weigh_values(const void *context, const fl_operator_block *block) {
    for (size_t i = 0; i < block->count; i++)
        block->values[i] = weighted(context, block->first + i, block->values[i]);
}

static fitline_status run_in_standard_units(const fl_problem *problem, fl_operator_pass *pass,
                                            const double *vector, double *out, fitline_error *error) {
    const fl_operator_problem *p = problem->implicit;
    for (size_t j = 0; vector && j < problem->size; j++)
        p->vector[j] = vector[j] * p->scales[j];
    pass->vectors = vector ? p->vector : NULL;
    pass->context = p;
    pass->products = p->products;
    FL_TRY(fl_operator_run(&p->op, pass, error));
    for (size_t j = 0; j < problem->size; j++)
        out[j] = p->products[j] * p->scales[j];
    return FITLINE_OK;
}

fitline_status fl_operator_slopes(const fl_problem *problem, const double *point, double *slopes,
                                  double *squares, fitline_error *error) {
    fl_operator_pass pass = {.work = weigh_residuals};
    FL_TRY(run_in_standard_units(problem, &pass, point, slopes, error));
    *squares = pass.totals[0];
    return FITLINE_OK;
}

fitline_status fl_operator_gram_times(const fl_problem *problem, const double *vector, double *out,
                                      fitline_error *error) {
    return run_in_standard_units(problem, &(fl_operator_pass){.work = weigh_values}, vector, out, error);
}
