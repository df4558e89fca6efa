/* Absorbs a factor, starting from the fit that ignores it.
 *
 * That fit makes the design's columns and the residuals orthonormal, so their cross-products about the
 * levels' means are the identity less the cross-products of those means. One pass gives the means, and
 * factoring the difference gives the change to the root and to the estimates. All of it is in double-double,
 * because the levels may explain nearly everything. */
#include "estimators/least_squares/absorb.h"

#include <string.h>

#include "estimators/least_squares/absorbed_sums.h"
#include "inference/covariance.h"
#include "linalg/cholesky.h"
#include "linalg/rank.h"
#include "moments/coding.h"

/* The means add rounding of their own to that of the first fit. */
static const double DOUBT_MARGIN = 4;
/* How far a new row may stray from a dependency, as a multiple of what rounding could explain. */
static const double SLACK_MARGIN = 1e4;

typedef struct {
    fl_arena *arena;
    fitline_model *model;
    const fl_kernels *kernels;
    size_t count, size; /* design columns; those and the responses */
    fl_absorbed_sums sums;
    fl_dd_array root_weights; /* of the levels, scaled */
    fl_dd_array rows;         /* the root, and a row for each response that gives its residuals */
    fl_dd_array spare;
    fl_cholesky cholesky;
    fl_dd_array combinations; /* what reduces each column, before it is scaled */
    fl_dd *left_over;
    double *error_bounds;
    bool *is_absorbed;
} absorber;

/* Leaves each level's mean row in the centres. */
static fitline_status find_means(absorber *a, const fl_factor *factor, fitline_error *error) {
    fitline_model *model = a->model;
    size_t levels = a->sums.by_level.count, stride = fl_round_up(levels, FL_MAX_LANES);
    const char **names = FL_NEW(&model->arena, const char *, levels);
    model->absorbed = (fl_absorbed){.label = model->absorbed.label,
                                    .centres = fl_dd_array_create(&model->arena, a->size * stride),
                                    .stride = stride,
                                    .mean_errors = FL_NEW(&model->arena, double, levels)};
    a->root_weights = fl_dd_array_create(a->arena, stride);
    if (a->arena->failed || model->arena.failed)
        return fl_no_memory(error);
    for (size_t place = 0; place < levels; place++) {
        fl_dd weight = fl_absorbed_sum(&a->sums, place, 0);
        fl_dd root = fl_dd_scale(fl_dd_sqrt(weight), -a->sums.weight_exponent / 2);
        names[place] =
            fl_arena_string(&model->arena, fl_levels_name(factor->levels, a->sums.by_level.order[place]));
        fl_dd_set(a->root_weights, place, root);
        model->absorbed.mean_errors[place] = 1 / root.hi;
        for (size_t j = 0; j < a->size; j++)
            fl_dd_set(fl_centres_of(model, j), place,
                      fl_dd_divide(fl_absorbed_sum(&a->sums, place, j), weight));
    }
    model->solution.coding.absorbed = (fl_level_list){names, levels};
    return fl_arena_status(&model->arena, error);
}

static fl_dd_array row_of(const absorber *a, fl_dd_array matrix, size_t j) {
    return fl_dd_from(matrix, j * a->cholesky.stride);
}

static void clear(fl_dd_array values, size_t count) {
    memset(values.hi, 0, count * sizeof(double));
    memset(values.lo, 0, count * sizeof(double));
}

static void copy(fl_dd_array from, size_t count, fl_dd_array to) {
    memcpy(to.hi, from.hi, count * sizeof(double));
    memcpy(to.lo, from.lo, count * sizeof(double));
}

/* The norm of a response's residuals, or 1 where there are none. */
static fl_dd residual_unit(const fl_response_fit *fit) {
    return fit->residual_norm > 0 ? (fl_dd){fit->residual_norm, fit->residual_low_word} : fl_dd_of(1);
}

static void fill_rows(const absorber *a) {
    const fl_solution *solution = &a->model->solution;
    for (size_t j = 0; j < a->count; j++)
        copy(fl_dd_from(solution->inverse_factor, j * solution->stride), j + 1, row_of(a, a->rows, j));
    for (size_t j = a->count; j < a->size; j++) {
        const fl_response_fit *fit = &solution->responses[j - a->count];
        fl_dd_array row = row_of(a, a->rows, j);
        copy(fit->coefficients, a->count, row);
        row.hi[j] = -1;
        a->kernels->scale(fl_dd_divide(fl_dd_of(-1), residual_unit(fit)), row, a->cholesky.stride);
    }
}

/* Row j times the means of `count` levels from `first` on. */
static void combine_means(const absorber *a, size_t j, size_t first, size_t count, fl_dd_array out) {
    fl_dd_array row = row_of(a, a->rows, j);
    clear(out, count);
    for (size_t k = 0; k <= j; k++)
        if (row.hi[k] != 0)
            a->kernels->add_multiple(fl_dd_get(row, k), fl_dd_from(fl_centres_of(a->model, k), first), count,
                                     out);
}

static bool has_unit_norm(const absorber *a, size_t j) {
    const fl_solution *solution = &a->model->solution;
    return j < a->count ? !solution->is_dropped[j] : solution->responses[j - a->count].residual_norm > 0;
}

static fitline_status find_gram(absorber *a, fitline_error *error) {
    size_t stride = fl_products_stride(a->size);
    fl_dd_array between = fl_dd_array_create(a->arena, a->size * stride);
    fl_dd_array block = fl_dd_array_create(a->arena, a->size * FL_SUM_ROWS);
    const double **hi = FL_NEW(a->arena, const double *, a->size),
                 **lo = FL_NEW(a->arena, const double *, a->size);
    double *norms = FL_NEW(a->arena, double, a->size);
    FL_TRY(fl_arena_status(a->arena, error));
    for (size_t first = 0; first < a->model->absorbed.stride; first += FL_SUM_ROWS) {
        size_t count = fl_min(FL_SUM_ROWS, a->model->absorbed.stride - first);
        for (size_t j = 0; j < a->size; j++) {
            fl_dd_array column = fl_dd_from(block, j * FL_SUM_ROWS);
            if (has_unit_norm(a, j))
                combine_means(a, j, first, count, column);
            a->kernels->multiply(column, fl_dd_from(a->root_weights, first), count, column);
            hi[j] = column.hi;
            lo[j] = column.lo;
            norms[j] = a->kernels->norm(column.hi, count);
        }
        fl_columns side = {a->size, hi, lo, norms};
        a->kernels->add_products(&(fl_products){side, side, count, true, between, stride, &(fl_prefetch){0}});
    }
    for (size_t j = 0; j < a->size; j++)
        for (size_t k = j; k < a->size; k++)
            fl_dd_set(
                row_of(a, a->cholesky.gram, j), k,
                fl_dd_subtract(fl_dd_of(j == k && has_unit_norm(a, j)), fl_dd_get(between, j * stride + k)));
    return FITLINE_OK;
}

static bool keeps(void *context, size_t j, fl_dd left_over, fl_dd_array combination) {
    absorber *a = context;
    const fl_solution *solution = &a->model->solution;
    double doubt = 0;
    for (size_t k = 0; k <= j; k++)
        doubt += DOUBT_MARGIN * fabs(combination.hi[k]) * solution->error_bounds[k];
    copy(combination, j + 1, row_of(a, a->combinations, j));
    bool is_left = j > 0 && has_unit_norm(a, j) && left_over.hi > doubt * doubt;
    a->left_over[j] = is_left ? fl_dd_sqrt(left_over) : fl_dd_of(0);
    a->error_bounds[j] = doubt;
    a->is_absorbed[j] = j < a->count && !solution->is_dropped[j] && !is_left;
    return j < a->count && is_left;
}

/* Restates the rows for the columns less their means. A column that the levels absorb must have no part in
 * later rows, and its own row, which is zero on the data, takes that part away. */
static void update_rows(const absorber *a) {
    size_t stride = a->cholesky.stride;
    for (size_t j = a->size; j-- > 0;) {
        fl_dd_array combination = row_of(a, a->combinations, j), row = row_of(a, a->rows, j);
        for (size_t k = 0; k < j; k++)
            if (combination.hi[k] != 0)
                a->kernels->add_multiple(fl_dd_get(combination, k), row_of(a, a->rows, k), stride, row);
    }
    for (size_t k = 0; k < a->count; k++) {
        fl_dd_array zero = row_of(a, a->rows, k);
        for (size_t j = k + 1; j < a->size && a->is_absorbed[k]; j++) {
            fl_dd_array row = row_of(a, a->rows, j);
            a->kernels->add_multiple(fl_dd_negate(fl_dd_divide(fl_dd_get(row, k), fl_dd_get(zero, k))), zero,
                                     stride, row);
            fl_dd_set(row, k, fl_dd_of(0));
        }
    }
}

static void finish_column(const absorber *a, size_t j) {
    fl_solution *solution = &a->model->solution;
    fl_dd_array row = row_of(a, a->rows, j);
    if (a->is_absorbed[j]) {
        solution->is_dropped[j] = true;
        solution->slack[j] = SLACK_MARGIN * a->error_bounds[j] * ldexp(1, a->sums.weight_exponent / 2);
    } else if (!solution->is_dropped[j]) {
        a->kernels->scale(fl_dd_divide(fl_dd_of(1), a->left_over[j]), row, a->cholesky.stride);
        solution->error_bounds[j] = a->error_bounds[j] / a->left_over[j].hi;
    }
    copy(row, j + 1, fl_dd_from(solution->inverse_factor, j * solution->stride));
}

/* Whether the levels explain all of a response, so that its slopes are only rounding. */
static bool is_constant_within(const absorber *a, size_t response) {
    const fl_response_fit *fit = &a->model->solution.responses[response];
    const fl_dd *coordinates = fl_coordinates_of_fit(a->arena, &a->model->solution, response);
    double within = 0;
    for (size_t k = 0; k < a->count && coordinates; k++)
        within = hypot(within, coordinates[k].hi);
    return fit->residual_norm == 0 && within <= FL_ARITHMETIC_NOISE * fit->between_norm;
}

static void finish_response(const absorber *a, size_t j, double between_norm) {
    fl_response_fit *fit = &a->model->solution.responses[j - a->count];
    fl_dd_array row = row_of(a, a->rows, j);
    a->kernels->scale(residual_unit(fit), row, a->cholesky.stride);
    for (size_t k = 0; k < a->count; k++)
        fl_dd_set(fit->coefficients, k, fl_dd_subtract(fl_dd_of(0), fl_dd_get(row, k)));
    fl_dd gained = fl_dd_subtract(fl_dd_of(1), fl_dd_multiply(a->left_over[j], a->left_over[j]));
    fit->explained_norm = hypot(fit->explained_norm, fit->residual_norm * fl_dd_sqrt(gained).hi);
    fit->residual_norm *= a->left_over[j].hi;
    fit->between_norm = between_norm;
    if (is_constant_within(a, j - a->count)) {
        clear(row, a->count);
        clear(fit->coefficients, a->count);
    }
}

/* The weighted norm of the levels' means of a column, about the mean of all. */
static double norm_between(const absorber *a, size_t j) {
    fl_dd_array means = fl_centres_of(a->model, j);
    fl_dd total = fl_dd_of(0), sum = fl_dd_of(0);
    for (size_t level = 0; level < a->sums.by_level.count; level++) {
        fl_dd weight = fl_absorbed_sum(&a->sums, level, 0);
        total = fl_dd_add(total, weight);
        sum = fl_dd_add_product(sum, weight, fl_dd_get(means, level));
    }
    fl_dd mean = fl_dd_divide(sum, total);
    double norm = 0;
    for (size_t level = 0; level < a->sums.by_level.count; level++)
        norm = hypot(norm, fl_dd_subtract(fl_dd_get(means, level), mean).hi * a->root_weights.hi[level]);
    return norm;
}

static void finish(const absorber *a) {
    for (size_t j = 0; j < a->count; j++)
        finish_column(a, j);
    for (size_t j = a->count; j < a->size; j++)
        finish_response(a, j, norm_between(a, j));
    for (size_t first = 0; first < a->model->absorbed.stride; first += FL_SUM_ROWS) {
        size_t count = fl_min(FL_SUM_ROWS, a->model->absorbed.stride - first);
        for (size_t j = a->size; j-- > 0;) {
            combine_means(a, j, first, count, a->spare);
            copy(a->spare, count, fl_dd_from(fl_centres_of(a->model, j), first));
        }
    }
    a->is_absorbed[0] = false;
    fl_warn_of_columns(&a->model->solution, a->is_absorbed,
                       "not estimated, being constant within each absorbed level, or a linear combination of "
                       "the levels and earlier terms",
                       &a->model->warnings);
}

static fitline_status absorb(fl_arena *scratch, fitline_model *model, fl_row_source source,
                             fitline_error *error) {
    const fl_solution *solution = &model->solution;
    size_t size = solution->column_count + solution->response_count;
    absorber a = {.arena = scratch, .model = model, .count = solution->column_count, .size = size};
    FL_TRY(fl_sum_absorbed_levels(scratch, source, &a.sums, error));
    a.kernels = a.sums.pass.kernels;
    FL_TRY(find_means(&a, &a.sums.pass.reading.schema.keys[FL_ABSORBED_KEY], error));
    a.cholesky = (fl_cholesky){
        .is_exact = true, .keeps = keeps, .context = &a, .kernels = a.kernels, .run = source.run};
    FL_TRY(fl_cholesky_init(&a.cholesky, size, scratch, scratch, error));
    a.rows = fl_dd_array_create(scratch, size * a.cholesky.stride);
    a.combinations = fl_dd_array_create(scratch, size * a.cholesky.stride);
    a.spare = fl_dd_array_create(scratch, FL_SUM_ROWS);
    a.left_over = FL_NEW(scratch, fl_dd, size);
    a.error_bounds = FL_NEW(scratch, double, size);
    a.is_absorbed = FL_NEW(scratch, bool, size);
    FL_TRY(fl_arena_status(scratch, error));
    fill_rows(&a);
    FL_TRY(find_gram(&a, error));
    FL_TRY(fl_cholesky_run(&a.cholesky, error));
    update_rows(&a);
    finish(&a);
    FL_TRY(fl_arena_status(scratch, error));
    return fl_arena_status(&model->arena, error);
}

fitline_status fl_absorb(fitline_model *model, fitline_data *data, const fitline_run *run,
                         fitline_error *error) {
    fl_arena scratch = {0};
    fitline_status status =
        absorb(&scratch, model, (fl_row_source){.model = model, .data = data, .run = run}, error);
    fl_arena_free(&scratch);
    return status;
}
