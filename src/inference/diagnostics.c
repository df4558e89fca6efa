/* Tests on the residuals, which are scaled by the roots of the weights and by sigma. */
#include "inference/distributions.h"
#include "inference/inference.h"
#include "inference/wald.h"

/* Residuals whose squares vary by less than this are all of one size, and leave only rounding to explain. */
static const double EQUAL_SIZES = 1e-24;

/* After these sums come the cross-products of the regression of Breusch and Pagan. */
enum { FIRST_POWER, SECOND_POWER, THIRD_POWER, FOURTH_POWER, STEPS, LEADING_SUMS };

typedef struct {
    size_t
        size; /* columns of that regression: the design's, a constant if it is absorbed, and the response */
    double mean_square;
    double last, steps_between_blocks;
    bool has_last;
} diagnosis;

/* Of a block. */
typedef struct {
    double first, last;
} block_ends;

static void add_powers(const double *residuals, size_t count, double *totals) {
    double sums[LEADING_SUMS] = {0};
    for (size_t row = 0; row < count; row++) {
        double value = residuals[row], square = value * value, step = row ? value - residuals[row - 1] : 0;
        sums[FIRST_POWER] += value;
        sums[SECOND_POWER] += square;
        sums[THIRD_POWER] += square * value;
        sums[FOURTH_POWER] += square * square;
        sums[STEPS] += step * step;
    }
    for (size_t i = 0; i < LEADING_SUMS; i++)
        totals[i] += sums[i];
}

static size_t first_level_sum(const diagnosis *d) {
    return LEADING_SUMS + d->size * fl_products_stride(d->size);
}

static void visit(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const diagnosis *d = pass->context;
    add_powers(rows->standardized, rows->count, partial->sums);
    block_ends *ends = fl_partial_records(partial, sizeof *ends);
    if (ends)
        *ends = (block_ends){rows->standardized[0], rows->standardized[rows->count - 1]};
    double *spare = rows->residuals;
    for (size_t row = 0; rows->root_weights && row < rows->count; row++)
        spare[row] = 1 / rows->root_weights[row];
    for (size_t j = 0; rows->root_weights && j < pass->rank; j++)
        pass->kernels->scale_each(spare, rows->padded, rows->whitened[j]);
    if (rows->root_weights && rows->level_entries)
        pass->kernels->scale_each(spare, rows->padded, rows->level_entries);
    for (size_t row = 0; row < rows->count; row++) {
        spare[row] = 1;
        rows->standardized[row] = rows->standardized[row] * rows->standardized[row] - d->mean_square;
    }
    rows->whitened[pass->rank] = spare;
    rows->whitened[d->size - 1] = rows->standardized;
    fl_add_outer_products(pass->kernels, rows->whitened, d->size, rows->padded,
                          (fl_dd_array){partial->sums + LEADING_SUMS, NULL}, NULL);
    if (rows->level_entries)
        fl_add_level_products(rows, d->size, partial->sums + first_level_sum(d));
}

static fitline_status commit(const fl_row_pass *pass, fl_partial *partial, fitline_error *error) {
    diagnosis *d = pass->context;
    const block_ends *ends = (const void *)partial->records.bytes;
    (void)error;
    for (size_t i = 0; i < partial->records.size / sizeof *ends; i++) {
        if (d->has_last)
            d->steps_between_blocks += (ends[i].first - d->last) * (ends[i].first - d->last);
        d->last = ends[i].last;
        d->has_last = true;
    }
    return FITLINE_OK;
}

static double jarque_bera(const fl_dd *sums, double n) {
    double mean = sums[FIRST_POWER].hi / n, second = sums[SECOND_POWER].hi / n;
    double third = sums[THIRD_POWER].hi / n, fourth = sums[FOURTH_POWER].hi / n;
    double variance = second - mean * mean;
    double skewness = (third - 3 * mean * second + 2 * pow(mean, 3)) / pow(variance, 1.5);
    double kurtosis =
        (fourth - 4 * mean * third + 6 * mean * mean * second - 3 * pow(mean, 4)) / (variance * variance);
    return fl_finite_or_nan(n * (skewness * skewness / 6 + (kurtosis - 3) * (kurtosis - 3) / 24));
}

/* The cross-products of that regression, in the model's columns and then the visitor's. */
static fl_meat arrange_products(fl_arena *scratch, const fl_row_pass *pass, size_t count) {
    const diagnosis *d = pass->context;
    const fl_solution *solution = &pass->source.model->solution;
    bool *is_in_block = FL_NEW(scratch, bool, count);
    for (size_t j = 0; j < solution->column_count && is_in_block; j++)
        is_in_block[j] = fl_is_in_block(solution->layout, j);
    const fl_arrowhead *layout =
        is_in_block && solution->layout ? fl_arrowhead_create(scratch, is_in_block, count) : NULL;
    fl_meat products = scratch->failed ? (fl_meat){0} : fl_meat_create(scratch, layout, count, false);
    if (scratch->failed)
        return products;
    /* Without their weights the columns are no longer of unit length, which the form takes as its scale. */
    double scale = exp(solution->log_weights / (double)solution->rows);
    fl_add_to_meat(solution, pass->totals + LEADING_SUMS, d->size, scale, &products);
    if (layout)
        fl_add_levels_to_meat(solution, pass->totals + first_level_sum(d), d->size, scale, &products);
    return products;
}

/* n times the R squared of the squared residuals. */
static fitline_status test_variance(fl_arena *scratch, const fl_row_pass *pass, fitline_diagnostics *out,
                                    fitline_error *error) {
    const diagnosis *d = pass->context;
    const fl_solution *solution = &pass->source.model->solution;
    size_t last = solution->column_count + d->size - pass->rank - 1;
    double n = (double)pass->rows_used;
    double squares = pass->totals[LEADING_SUMS + (d->size - 1) * (fl_products_stride(d->size) + 1)].hi;
    if (squares < EQUAL_SIZES * n)
        return FITLINE_OK;
    fl_dd *distances = FL_NEW(scratch, fl_dd, last + 1);
    bool *is_left_out = FL_NEW(scratch, bool, last + 1);
    fl_meat products = arrange_products(scratch, pass, last + 1);
    FL_TRY(fl_arena_status(scratch, error));
    for (size_t j = 0; j <= last; j++) {
        distances[j] = fl_meat_at(&products, j, last);
        is_left_out[j] = j < solution->column_count ? solution->is_dropped[j] : j == last;
    }
    fl_wald wald;
    fl_meat_form form = {
        .meat = &products, .count = last + 1, .is_left_out = is_left_out, .distances = distances};
    FL_TRY(fl_wald_of_meat(&wald, &form, pass->source.run, error));
    if (wald.size < 2)
        return FITLINE_OK;
    out->breusch_pagan = fl_finite_or_nan(n * wald.value / distances[last].hi);
    out->breusch_pagan_p = fl_chi_squared_upper_tail(out->breusch_pagan, (double)wald.rank - 1);
    return FITLINE_OK;
}

fitline_status fl_diagnose(fl_arena *scratch, fitline_model *model, fl_row_source source,
                           fitline_error *error) {
    fitline_summary *summary = &model->summaries[source.response];
    double n = (double)summary->n;
    diagnosis d = {.size = fl_count_kept_in_border(&model->solution) + fl_first_listed(model) + 1,
                   .mean_square = (double)summary->df_residual / n};
    fitline_diagnostics *out = FL_NEW(&model->arena, fitline_diagnostics, 1);
    if (!out)
        return fl_no_memory(error);
    *out = (fitline_diagnostics){NAN, NAN, NAN, NAN, NAN, 0, NULL};
    summary->diagnostics = out;
    FL_TRY(fl_find_inflation(scratch, model, source.run, out, error));
    if (!fl_has_scores(model, source.response))
        return FITLINE_OK;
    size_t levels = model->solution.layout ? model->solution.column_count + 1 : 0;
    fl_row_pass pass = {.source = source,
                        .needs = FL_NEEDS_WHITENED,
                        .sum_count = first_level_sum(&d) + levels * (d.size + 1),
                        .context = &d,
                        .visit = visit,
                        .commit = commit};
    FL_TRY(fl_row_pass_run(scratch, &pass, error));
    out->durbin_watson = (pass.totals[STEPS].hi + d.steps_between_blocks) / pass.totals[SECOND_POWER].hi;
    out->jarque_bera = jarque_bera(pass.totals, n);
    out->jarque_bera_p = fl_chi_squared_upper_tail(out->jarque_bera, 2);
    return test_variance(scratch, &pass, out, error);
}
