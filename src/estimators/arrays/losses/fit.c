#include "estimators/arrays/losses/fit.h"

#include <limits.h>

#include "estimators/arrays/squares.h"
#include "linalg/order.h"

enum { MOST_REDUCED_ROWS = 2048, COLUMNS_PER_REDUCED_ROW = 2 };
/* X X' keeps too few digits of the other columns where one's deviation is so many times the median. */
static const double WIDEST_SCALES = 300;
static const double USUAL_TOLERANCE = 1e-8, LEAST_TOLERANCE = 1e-12;

fitline_status fl_loss_fit_read(fl_job *job, fl_loss_fit *fit, fitline_error *error) {
    if (job->targets > 1 || job->options->positive)
        return fl_fail(error, FITLINE_BAD_CALL, "this loss takes just one target, and no bound");
    const fitline_array *given = &job->data->y;
    fl_matrix y = {.cells = (double *)given->values};
    if (given->type != FITLINE_DOUBLE || given->row_stride != 1 || given->starts ||
        !isfinite(job->engine.kernels->largest(y.cells, job->rows)))
        FL_TRY(fl_array_load(&job->arena, &job->engine, given, "y", &y, error));
    const double *weights = job->data->weights;
    *fit = (fl_loss_fit){
        .job = job,
        .loss = {.outputs = 1,
                 .y = y.cells,
                 .weights = weights,
                 .weight = weights ? job->engine.kernels->sum_present(weights, job->rows) : (double)job->rows,
                 .has_intercept = !job->data->no_intercept}};
    return FITLINE_OK;
}

static fitline_status choose_reduction(fl_loss_fit *fit, fitline_error *error) {
    fl_job *job = fit->job;
    fl_array_loss *l = &fit->loss;
    if (l->keeps_scores || fl_is_sparse(&job->data->x) || !fl_job_is_wide(job) ||
        job->rows > MOST_REDUCED_ROWS || job->size < COLUMNS_PER_REDUCED_ROW * job->rows)
        return FITLINE_OK;
    FL_TRY(fl_loss_find_deviations(&job->arena, l, error));
    double *varying = fl_vector(&job->arena, job->size), *scratch = fl_vector(&job->arena, job->size);
    FL_TRY(fl_arena_status(&job->arena, error));
    size_t count = 0;
    for (size_t j = 0; j < job->size; j++)
        if (l->deviations[j] > 0)
            varying[count++] = l->deviations[j];
    fit->is_reduced = count > 0 && fl_largest(varying, count) <=
                                       WIDEST_SCALES * fl_quantile_of(varying, count, false, 0.5, scratch);
    return FITLINE_OK;
}

static fitline_status reduce(fl_loss_fit *fit, fitline_error *error) {
    fl_job *job = fit->job;
    fl_arena *arena = &job->arena;
    size_t rows = job->rows;
    fl_centred products;
    FL_TRY(fl_sum_row_products(job, &products, &fit->roots, error));
    fit->whole = fit->loss.op;
    fit->factor = fl_updatable_cholesky_create(arena, &job->engine, rows);
    fit->duals = fl_vector(arena, fit->loss.outputs * rows);
    fit->products = fl_vector(arena, fit->loss.size);
    fit->scale = ldexp(1, products.exponents[0]);
    size_t stride = fit->factor.stride;
    double *cells = fl_vector(arena, rows * stride);
    FL_TRY(fl_arena_status(arena, error));
    fl_updatable_cholesky_factor(&fit->factor, products.cross.hi + products.stride + 1, products.stride,
                                 rows);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j <= i && fit->roots[i] > 0; j++) {
            double value =
                fit->factor.lower[i * stride + j]; /* infinite on the diagonal of a dependent row */
            cells[i * stride + j] = isfinite(value) ? value * fit->scale / fit->roots[i] : 0;
        }
    fitline_array square = {
        .values = cells, .rows = rows, .columns = rows, .row_stride = (ptrdiff_t)stride, .column_stride = 1};
    return fl_loss_create(arena, &job->engine, &square, &fit->loss, error);
}

fitline_status fl_loss_fit_begin(fl_loss_fit *fit, const double *intercepts, fitline_error *error) {
    fl_job *job = fit->job;
    const fitline_linear_options *options = job->options;
    fl_array_loss *l = &fit->loss;
    fl_loss_solver *s = &fit->solver;
    FL_TRY(fl_loss_create(&job->arena, &job->engine, &job->data->x, l, error));
    FL_TRY(choose_reduction(fit, error));
    if (fit->is_reduced)
        FL_TRY(reduce(fit, error));
    FL_TRY(fl_loss_solver_create(&job->arena, l, s, error));
    s->most_iterations = (int)fl_min(options->most_steps, INT_MAX);
    s->tolerance =
        fmax(fmin(options->tolerance > 0 ? options->tolerance : 1, USUAL_TOLERANCE), LEAST_TOLERANCE);
    bool is_warm = options->start && !fit->is_reduced;
    for (size_t k = 0; k < l->outputs; k++) {
        double *point = s->point + k * l->terms, intercept = intercepts[k];
        if (is_warm)
            fl_copy(point, options->start + k * job->size, job->size);
        if (is_warm && options->start_intercepts)
            intercept = options->start_intercepts[k] + fl_dot(point, l->centres, job->size);
        point[l->terms - 1] = l->has_intercept ? intercept : 0;
    }
    return FITLINE_OK;
}

static void load_duals(const void *context, const fl_operator_block *block) {
    const fl_loss_fit *fit = context;
    for (size_t k = 0; k < fit->loss.outputs; k++)
        fl_copy(block->values + k * FL_OPERATOR_STRIDE, fit->duals + k * fit->job->rows + block->first,
                block->count);
}

/* The coefficients of X are X'a, where L'a are those of L. Leaves them in `products`, as a point. */
static fitline_status expand(fl_loss_fit *fit, fitline_error *error) {
    const fl_array_loss *l = &fit->loss;
    size_t rows = fit->job->rows, columns = fit->job->size;
    for (size_t k = 0; k < l->outputs; k++) {
        double *duals = fit->duals + k * rows;
        fl_copy(duals, fit->solver.point + k * l->terms, rows);
        fit->factor.dense->solve_upper(fit->factor.lower, fit->factor.stride, rows, duals);
        for (size_t i = 0; i < rows; i++)
            duals[i] *= fit->roots[i] / fit->scale;
    }
    FL_TRY(fl_operator_run(&fit->whole,
                           &(fl_operator_pass){.work = load_duals, .context = fit, .products = fit->products},
                           error));
    for (size_t k = 0; k < l->outputs; k++) {
        const double *point = fit->solver.point + k * l->terms;
        fit->products[k * (columns + 1) + columns] = point[rows] - fl_dot(point, l->centres, rows);
    }
    return FITLINE_OK;
}

fitline_status fl_loss_fit_record(fl_loss_fit *fit, size_t first, int64_t steps, fitline_error *error) {
    fl_job *job = fit->job;
    if (fit->is_reduced)
        FL_TRY(expand(fit, error));
    const double *point = fit->is_reduced ? fit->products : fit->solver.point;
    const double *centres = fit->is_reduced ? fit->whole.centres : fit->loss.centres;
    for (size_t k = first; k < first + fit->loss.outputs; k++, point += job->size + 1) {
        fl_copy(job->coefficients + k * job->size, point, job->size);
        job->intercepts[k] = point[job->size] - job->engine.dense->dot(point, centres, job->size);
        job->steps[k] = steps;
        job->gaps[k] = fit->solver.converged ? 0 : NAN;
    }
    job->result->worst_gap += job->gaps[first];
    return FITLINE_OK;
}
