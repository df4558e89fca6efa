/* Tests on the residuals, which are scaled by the roots of the weights and by sigma. */
#include "base/vectors.h"
#include "inference/distributions.h"
#include "inference/inference.h"
#include "inference/wald.h"
#include "kernels/dense_kernels.h"

/* Residuals whose squares vary by less than this are all of one size, and leave only rounding to explain. */
static const double EQUAL_SIZES = 1e-24;

/* The regression of Breusch and Pagan is of the centred squares on the design, with no weights. The first
 * sums are the design's cross-products. Each response then has these, and the products of its centred squares
 * with the columns and with each level's entries. */
enum { FIRST_POWER, SECOND_POWER, THIRD_POWER, FOURTH_POWER, STEPS, POWER_SUMS };
enum { CENTRED_SQUARES = POWER_SUMS, LEADING_SUMS };

/* Of a response, in a block. */
typedef struct {
    double first, last;
} block_ends;

typedef struct {
    const fl_solution *solution;
    size_t size; /* of the whitened arrays, and a constant if the intercept is absorbed */
    double mean_square;
    double *last, *steps_between_blocks; /* for each response */
    bool has_last;
} diagnosis;

static void add_powers(const double *residuals, size_t count, double *totals) {
    double sums[POWER_SUMS] = {0};
    for (size_t row = 0; row < count; row++) {
        double value = residuals[row], square = value * value, step = row ? value - residuals[row - 1] : 0;
        sums[FIRST_POWER] += value;
        sums[SECOND_POWER] += square;
        sums[THIRD_POWER] += square * value;
        sums[FOURTH_POWER] += square * square;
        sums[STEPS] += step * step;
    }
    for (size_t i = 0; i < POWER_SUMS; i++)
        totals[i] += sums[i];
}

static size_t first_sum_of(const diagnosis *d, size_t response) {
    const fl_arrowhead *layout = d->solution->layout;
    size_t each = LEADING_SUMS + d->size + (layout ? (layout->level_count + 1) * layout->depth : 0);
    return fl_product_count(d->size) + fl_level_product_count(layout, d->size) + response * each;
}

static void *create_space(const fl_row_pass *pass, fl_arena *arena, size_t stride) {
    (void)pass;
    return fl_vector(arena, stride);
}

static void add_design_products(const fl_row_pass *pass, const fl_fitted_rows *rows, double *sums) {
    const diagnosis *d = pass->context;
    double *spare = rows->space;
    for (size_t row = 0; rows->root_weights && row < rows->count; row++)
        spare[row] = 1 / rows->root_weights[row];
    for (size_t j = 0; rows->root_weights && j < pass->rank + pass->depth; j++)
        pass->kernels->scale_each(spare, rows->padded,
                                  j < pass->rank ? rows->whitened[j] : rows->level_entries[j - pass->rank]);
    fl_fill(spare, 1, rows->count);
    fl_clear(spare + rows->count, rows->padded - rows->count);
    rows->whitened[pass->rank] = spare;
    fl_add_outer_products(pass->kernels, rows->whitened, d->size, rows->padded, (fl_dd_array){sums, NULL},
                          NULL);
    fl_add_level_products(rows, pass->depth, rows->whitened, d->size, rows->level_entries,
                          (fl_dd_array){sums + fl_product_count(d->size), NULL});
}

static void add_response(const fl_row_pass *pass, const fl_fitted_rows *rows, double *sums) {
    const diagnosis *d = pass->context;
    double *squares = rows->standardized, *by_level = sums + LEADING_SUMS + d->size;
    add_powers(rows->standardized, rows->count, sums);
    for (size_t row = 0; row < rows->count; row++)
        squares[row] = squares[row] * squares[row] - d->mean_square;
    sums[CENTRED_SQUARES] += pass->kernels->dense->dot(squares, squares, rows->count);
    for (size_t j = 0; j < d->size; j++)
        sums[LEADING_SUMS + j] += pass->kernels->dense->dot(rows->whitened[j], squares, rows->count);
    for (size_t s = 0; s < pass->depth; s++)
        for (size_t row = 0; row < rows->count; row++)
            by_level[rows->levels[row] * pass->depth + s] += rows->level_entries[s][row] * squares[row];
}

static void visit(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const diagnosis *d = pass->context;
    block_ends *ends = fl_partial_records(partial, d->solution->response_count * sizeof *ends);
    add_design_products(pass, rows, partial->sums);
    for (size_t r = 0; r < d->solution->response_count && ends; r++) {
        if (r > 0)
            fl_standardize(pass, rows, r);
        ends[r] = (block_ends){rows->standardized[0], rows->standardized[rows->count - 1]};
        add_response(pass, rows, partial->sums + first_sum_of(d, r));
    }
}

static fitline_status commit(const fl_row_pass *pass, fl_partial *partial, fitline_error *error) {
    diagnosis *d = pass->context;
    const block_ends *ends = (const void *)partial->records.bytes;
    (void)error;
    for (const block_ends *end = ends + partial->records.size / sizeof *ends; ends < end; d->has_last = true)
        for (size_t r = 0; r < d->solution->response_count; r++, ends++) {
            double step = d->has_last ? ends->first - d->last[r] : 0;
            d->steps_between_blocks[r] += step * step;
            d->last[r] = ends->last;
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

/* Without their weights the columns are no longer of unit length, which the form takes as its scale. */
static double typical_weight(const fl_solution *solution) {
    return exp(solution->log_weights / (double)solution->rows);
}

/* That regression, in the model's columns and then any constant. A model with a layout has none. */
typedef struct {
    fl_meat products;
    fl_dd *distances;
    fl_meat_form form;
} regression;

static fitline_status arrange_products(fl_arena *scratch, const fl_row_pass *pass, regression *out,
                                       fitline_error *error) {
    const diagnosis *d = pass->context;
    const fl_solution *solution = d->solution;
    size_t count = solution->column_count + d->size - pass->rank;
    bool *is_left_out = FL_NEW(scratch, bool, count);
    out->products = fl_meat_create(scratch, solution->layout, count, false);
    out->distances = FL_NEW(scratch, fl_dd, count);
    out->form = (fl_meat_form){&out->products, count, is_left_out, out->distances, NULL};
    FL_TRY(fl_arena_status(scratch, error));
    memcpy(is_left_out, solution->is_dropped, solution->column_count * sizeof *is_left_out);
    fl_add_to_meat(solution, pass->totals, d->size, typical_weight(solution), &out->products);
    if (solution->layout)
        fl_add_levels_to_meat(solution, pass->totals + fl_product_count(d->size), d->size,
                              typical_weight(solution), &out->products);
    return FITLINE_OK;
}

/* n times the R squared of the squared residuals. */
static fitline_status test_variance(const fl_row_pass *pass, const regression *r, const fl_dd *sums,
                                    fitline_diagnostics *out, fitline_error *error) {
    const diagnosis *d = pass->context;
    const fl_arrowhead *layout = d->solution->layout;
    double n = (double)pass->rows_used, squares = sums[CENTRED_SQUARES].hi;
    if (squares < EQUAL_SIZES * n)
        return FITLINE_OK;
    const fl_dd *next = sums + LEADING_SUMS, *by_level = next + d->size;
    for (size_t j = 0; j < r->form.count; j++)
        if (fl_is_in_block(layout, j))
            r->distances[j] = by_level[layout->levels[j] * layout->depth + layout->rows[j]];
        else if (!r->form.is_left_out[j])
            r->distances[j] = *next++;
    fl_wald wald;
    FL_TRY(fl_wald_of_meat(&wald, &r->form, pass->source.run, error));
    if (wald.size < 2)
        return FITLINE_OK;
    out->breusch_pagan = fl_finite_or_nan(n * wald.value * typical_weight(d->solution) / squares);
    out->breusch_pagan_p = fl_chi_squared_upper_tail(out->breusch_pagan, (double)wald.rank - 1);
    return FITLINE_OK;
}

static fitline_status test_residuals(fl_arena *scratch, fl_row_source source, fitline_diagnostics *all,
                                     fitline_error *error) {
    const fitline_model *model = source.model;
    size_t responses = model->solution.response_count;
    double n = (double)model->summaries->n;
    diagnosis d = {.solution = &model->solution,
                   .size = fl_count_kept_in_border(&model->solution) + fl_first_listed(model),
                   .mean_square = (double)model->summaries->df_residual / n,
                   .last = fl_vector(scratch, responses),
                   .steps_between_blocks = fl_vector(scratch, responses)};
    source.response = 0;
    fl_row_pass pass = {.source = source,
                        .needs = FL_NEEDS_WHITENED,
                        .sum_count = first_sum_of(&d, responses),
                        .context = &d,
                        .create_space = create_space,
                        .visit = visit,
                        .commit = commit};
    regression of_squares;
    FL_TRY(fl_row_pass_run(scratch, &pass, error));
    FL_TRY(arrange_products(scratch, &pass, &of_squares, error));
    for (size_t r = 0; r < responses; r++) {
        const fl_dd *sums = pass.totals + first_sum_of(&d, r);
        if (!fl_has_scores(model, r))
            continue;
        all[r].durbin_watson = (sums[STEPS].hi + d.steps_between_blocks[r]) / sums[SECOND_POWER].hi;
        all[r].jarque_bera = jarque_bera(sums, n);
        all[r].jarque_bera_p = fl_chi_squared_upper_tail(all[r].jarque_bera, 2);
        FL_TRY(test_variance(&pass, &of_squares, sums, &all[r], error));
    }
    return FITLINE_OK;
}

fitline_status fl_diagnose(fl_arena *scratch, fitline_model *model, fl_row_source source,
                           fitline_error *error) {
    fitline_diagnostics *all = FL_NEW(&model->arena, fitline_diagnostics, model->solution.response_count);
    if (!all)
        return fl_no_memory(error);
    *all = (fitline_diagnostics){NAN, NAN, NAN, NAN, NAN, 0, NULL};
    FL_TRY(fl_find_inflation(scratch, model, source.run, all, error));
    bool has_scores = false;
    for (size_t r = 0; r < model->solution.response_count; r++) {
        all[r] = *all;
        model->summaries[r].diagnostics = &all[r];
        has_scores |= fl_has_scores(model, r);
    }
    return has_scores ? test_residuals(scratch, source, all, error) : FITLINE_OK;
}
