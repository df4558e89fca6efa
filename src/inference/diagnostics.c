/* Tests on the residuals, which are scaled by the roots of the weights and by sigma. */
#include "inference/distributions.h"
#include "inference/inference.h"
#include "inference/wald.h"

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
    for (size_t row = 0; row < rows->count; row++) {
        spare[row] = 1;
        rows->standardized[row] = rows->standardized[row] * rows->standardized[row] - d->mean_square;
    }
    rows->whitened[pass->rank] = spare;
    rows->whitened[d->size - 1] = rows->standardized;
    fl_add_outer_products(pass->kernels, rows->whitened, d->size, rows->padded,
                          (fl_dd_array){partial->sums + LEADING_SUMS, NULL}, NULL);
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

/* n times the R squared of the squared residuals, from correlations. */
static fitline_status test_variance(fl_arena *scratch, const fl_row_pass *pass, size_t size,
                                    fitline_diagnostics *out, fitline_error *error) {
    const fl_dd *products = pass->totals + LEADING_SUMS;
    size_t stride = fl_products_stride(size), last = size - 1;
    double n = (double)pass->rows_used;
    /* Residuals that are all of one size leave only rounding to explain. */
    if (last < 2 || products[last * stride + last].hi < 1e-24 * n)
        return FITLINE_OK;
    fl_wald wald;
    FL_TRY(fl_wald_init(&wald, scratch, last, false, pass->source.run, error));
    for (size_t i = 0; i < last; i++)
        for (size_t k = i; k < size; k++)
            fl_wald_set(&wald, i, k,
                        fl_dd_of(products[i * stride + k].hi / sqrt(products[k * stride + k].hi) /
                                 sqrt(products[i * stride + i].hi)));
    FL_TRY(fl_wald_solve(&wald, error));
    out->breusch_pagan = fl_finite_or_nan(n * wald.value);
    out->breusch_pagan_p = fl_chi_squared_upper_tail(out->breusch_pagan, (double)wald.rank - 1);
    return FITLINE_OK;
}

fitline_status fl_diagnose(fl_arena *scratch, fitline_model *model, fl_row_source source,
                           fitline_error *error) {
    fitline_summary *summary = &model->summaries[source.response];
    double n = (double)summary->n;
    diagnosis d = {.size = fl_count_kept(&model->solution) + fl_first_listed(model) + 1,
                   .mean_square = (double)summary->df_residual / n};
    fitline_diagnostics *out = FL_NEW(&model->arena, fitline_diagnostics, 1);
    if (!out)
        return fl_no_memory(error);
    *out = (fitline_diagnostics){NAN, NAN, NAN, NAN, NAN, 0, NULL};
    summary->diagnostics = out;
    FL_TRY(fl_find_inflation(scratch, model, source.run, out, error));
    if (!fl_has_scores(model, source.response))
        return FITLINE_OK;
    fl_row_pass pass = {.source = source,
                        .needs = FL_NEEDS_WHITENED,
                        .sum_count = LEADING_SUMS + d.size * fl_products_stride(d.size),
                        .context = &d,
                        .visit = visit,
                        .commit = commit};
    FL_TRY(fl_row_pass_run(scratch, &pass, error));
    out->durbin_watson = (pass.totals[STEPS].hi + d.steps_between_blocks) / pass.totals[SECOND_POWER].hi;
    out->jarque_bera = jarque_bera(pass.totals, n);
    out->jarque_bera_p = fl_chi_squared_upper_tail(out->jarque_bera, 2);
    return test_variance(scratch, &pass, d.size, out, error);
}
