#include "estimators/glm/solution.h"

#include <inttypes.h>

#include "base/unicode.h"
#include "estimators/glm/likelihood/block.h"
#include "linalg/rank.h"

/* A part of a dependency below this share of the whole is the rounding of the data. */
static const double NEGLIGIBLE_PART = 1e-12;

static fl_dd_array restated(fl_arena *arena, const fl_likelihood *l, fl_dd_array working, size_t count) {
    fl_dd_array out = fl_dd_array_create(arena, l->columns + 1);
    if (arena->failed)
        return out;
    fl_copy(out.hi, working.hi, count);
    fl_copy(out.lo, working.lo, count);
    fl_restate(l, out, count);
    return out;
}

/* No column of a solution's block is dropped, so the empty levels go to its border. */
static fitline_status keep_block(const fl_glm_factor *f, fitline_model *model, fitline_error *error) {
    const fl_likelihood *l = f->likelihood;
    fl_solution *solution = &model->solution;
    bool *is_in_block = f->is_in_block ? FL_NEW(&model->arena, bool, l->columns) : NULL;
    for (size_t j = 0; j < l->columns && is_in_block; j++)
        is_in_block[j] = f->is_in_block[j] && !f->is_dropped[j];
    solution->layout = is_in_block ? fl_arrowhead_create(&model->arena, is_in_block, NULL, l->columns) : NULL;
    solution->stride = fl_matrix_stride(l->columns);
    solution->inverse_factor = fl_dd_array_create(
        &model->arena, fl_stored_row_count(solution->layout, l->columns) * solution->stride);
    FL_TRY(fl_arena_status(&model->arena, error));
    for (size_t j = 0; j < l->columns && is_in_block; j++) {
        if (!f->is_in_block[j])
            continue;
        fl_dd own = f->is_dropped[j] ? fl_dd_of(1) : fl_dd_get(fl_inverse_row(&f->cholesky, j), j);
        fl_dd_set(fl_factor_row(solution, j), j, fl_dd_multiply(own, fl_dd_of(l->scales[j])));
    }
    return FITLINE_OK;
}

static void keep_border_row(const fl_glm_factor *f, size_t j, double weight, fl_solution *solution) {
    size_t length = fl_combination_length(f, j);
    fl_dd_array row = fl_factor_row(solution, j);
    fl_dd_array from = f->is_dropped[j] ? f->dependencies[j] : fl_inverse_row(&f->cholesky, j);
    fl_copy(row.hi, from.hi, length);
    if (f->cholesky.border.is_exact)
        fl_copy(row.lo, from.lo, length);
    if (f->is_dropped[j])
        solution->slack[j] =
            FL_DEPENDENCY_SLACK * fl_size_of_combination(row.hi, f->given_norms, length).sum / sqrt(weight);
    fl_restate(f->likelihood, row, length);
}

/* The factor's part for the first predictor. */
static fitline_status keep_inverse_factor(const fl_glm_factor *f, double weight, fitline_model *model,
                                          fitline_error *error) {
    fl_solution *solution = &model->solution;
    solution->error_bounds = fl_duplicate(&model->arena, f->error_bounds, solution->column_count);
    FL_TRY(keep_block(f, model, error));
    for (size_t j = 0; j < solution->column_count; j++) {
        solution->is_dropped[j] = f->is_dropped[j];
        if (!fl_is_eliminated(f, j))
            keep_border_row(f, j, weight, solution);
        double diagonal = fl_factor_row(solution, j).hi[j];
        if (!isfinite(diagonal) || diagonal == 0)
            return fl_fail_out_of_range(solution, j, error);
    }
    return FITLINE_OK;
}

/* With M the inverse factor of all the classes and R'R the design's cross-products, the covariance in the
 * design's orthonormal basis is G'G, where G is M times R' for each class. These are the columns of G. */
static void find_class_columns(const fl_maximum *m, double *out) {
    const fl_cholesky *all = &m->factor->cholesky.border, *design = &m->design->cholesky.border;
    size_t columns = m->likelihood.columns;
    for (size_t i = 0; i < all->size; i++, out += all->size) {
        size_t a = i % columns;
        fl_dd_array r = fl_dd_from(design->gram, a * design->stride);
        for (size_t j = i; j < all->size && !m->design->is_dropped[a]; j++) {
            fl_dd_array row = fl_dd_from(all->inverse, j * all->stride + i - a);
            fl_dd sum = fl_dd_of(all->is_exact ? 0 : fl_dot(row.hi + a, r.hi + a, columns - a));
            for (size_t b = a; b < columns && all->is_exact; b++)
                sum = fl_dd_add_product(sum, fl_dd_get(row, b), fl_dd_get(r, b));
            out[j] = sum.hi;
        }
    }
}

/* The classical covariance is the inverse bread of any other. */
static fitline_status keep_class_covariance(fl_arena *scratch, const fl_maximum *m, fitline_model *model,
                                            fitline_error *error) {
    fl_response_fit *first = model->solution.responses;
    size_t size = m->factor->size;
    double *columns = fl_vector(scratch, size * size);
    first->meat = fl_meat_create(&model->arena, NULL, size, false);
    if (scratch->failed || model->arena.failed)
        return fl_no_memory(error);
    find_class_columns(m, columns);
    double *covariance = first->meat.matrix.hi;
    for (size_t i = 0, stride = first->meat.stride; i < size; i++)
        for (size_t j = i; j < size; j++)
            covariance[i * stride + j] = covariance[j * stride + i] =
                m->likelihood.engine->dense->dot(columns + i * size + j, columns + j * size + j, size - j);
    first->inverse_bread = covariance;
    return fl_share_class_meat(&model->arena, &model->solution, error);
}

/* Only the separated rows determine a term if it has a part in a dependency that their loss has brought. */
static void mark_infinite(const fl_maximum *m, size_t j, fl_dd_array scratch, fl_solution *solution) {
    const fl_likelihood *l = &m->likelihood;
    const fl_glm_factor *f = m->factor;
    solution->responses[j / l->columns].is_infinite[j % l->columns] = true;
    if (fl_is_eliminated(f, j)) /* an empty level depends on nothing */
        return;
    size_t length = fl_combination_length(f, j);
    double size = fl_size_of_combination(f->dependencies[j].hi, f->given_norms, length).sum;
    for (size_t first = 0; first < length; first += l->columns) {
        size_t count = fl_min(l->columns, length - first);
        fl_copy(scratch.hi, f->dependencies[j].hi + first, count);
        fl_copy(scratch.lo, f->dependencies[j].lo + first, count);
        fl_restate(l, scratch, count);
        for (size_t k = 0; k < count; k++)
            if (fabs(scratch.hi[k]) / l->scales[k] * f->given_norms[first + k] > NEGLIGIBLE_PART * size)
                solution->responses[first / l->columns].is_infinite[k] = true;
    }
}

static fitline_status keep_separation(fl_arena *scratch, const fl_maximum *m, fitline_model *model,
                                      fitline_error *error) {
    const fl_likelihood *l = &m->likelihood;
    fl_solution *solution = &model->solution;
    fl_dd_array room = fl_dd_array_create(scratch, l->columns);
    for (size_t r = 0; r < solution->response_count; r++) {
        fl_response_fit *fit = &solution->responses[r];
        fit->separator = restated(&model->arena, l, fl_dd_from(l->separator, r * l->stride), l->columns);
        fit->is_infinite = FL_NEW(&model->arena, bool, l->columns);
    }
    if (scratch->failed || model->arena.failed)
        return fl_no_memory(error);
    for (size_t j = 0; j < m->factor->size; j++)
        if (m->is_dropped[j] && !m->design->is_dropped[j])
            mark_infinite(m, j, room, solution);
    int64_t rows = solution->responses->statistics.n_separated;
    for (size_t r = 0; r < solution->response_count; r++) {
        const char *message =
            fl_is_multinomial(l->family)
                ? fl_arena_format(scratch,
                                  "separation: some rows cannot be of some classes, so for the class %s "
                                  "these have no finite estimate",
                                  fl_show(solution->responses[r].label).text)
                : fl_arena_format(scratch,
                                  "separation: %" PRId64 " row%s predicted perfectly and left out, so these "
                                  "have no finite estimate",
                                  rows, rows == 1 ? " is" : "s are");
        FL_TRY(fl_arena_status(scratch, error));
        fl_warn_of_columns(solution, solution->responses[r].is_infinite, message, &model->warnings);
    }
    return FITLINE_OK;
}

/* The deviance of one mean for all rows follows from that of any other, as their difference is a deviance
 * too. */
static double deviance_about_mean(const fl_likelihood *l, const fl_glm_sums *sums) {
    const double *totals = sums->totals.hi;
    double weight = totals[FL_SUM_OF_WEIGHTS], deviance = 0;
    for (size_t k = 0; k < l->source->classes; k++)
        if (sums->class_weights.hi[k] > 0)
            deviance -= 2 * sums->class_weights.hi[k] * log(sums->class_weights.hi[k] / weight);
    if (fl_is_multinomial(l->family))
        return deviance;
    double predictor = fl_link_of(l->family->link, l->mean), mean = totals[FL_SUM_OF_RESPONSES] / weight;
    fl_family_rows row = {l->family->distribution, l->family->link, 1, &predictor, &mean, .weights = &weight};
    return fmax(totals[FL_DEVIANCE_OF_MEAN] - l->engine->kernels->family->evaluate(&row), 0);
}

static fitline_status find_null_deviance(fl_arena *arena, const fl_likelihood *l, const fl_glm_sums *sums,
                                         double *deviance, fitline_error *error) {
    const fl_glm_source *source = l->source;
    if (source->has_intercept && !source->has_offset) {
        *deviance = deviance_about_mean(l, sums);
        return FITLINE_OK;
    }
    fl_glm_pass at_zero = {.kind = FL_FITTED, .point = fl_dd_array_create(arena, fl_point_size(l))};
    bool *is_omitted = FL_NEW(arena, bool, l->columns);
    FL_TRY(fl_arena_status(arena, error));
    if (!source->has_intercept) {
        fl_glm_sums zero_sums;
        FL_TRY(fl_likelihood_pass(arena, l, &at_zero, &zero_sums, error));
        *deviance = fl_finite_or_nan(zero_sums.deviances.hi[0]);
        return FITLINE_OK;
    }
    memset(is_omitted + 1, true, (l->columns - 1) * sizeof *is_omitted);
    fl_maximum *null;
    FL_TRY(fl_maximize(l, is_omitted, &null, error));
    *deviance = null->converged ? null->sums.deviances.hi[0] : NAN;
    fl_owner_destroy(null);
    return FITLINE_OK;
}

fitline_status fl_keep_statistics(const fl_likelihood *l, const fl_glm_sums *sums, fitline_model *model,
                                  fitline_error *error) {
    fl_solution *solution = &model->solution;
    const double *totals = sums->totals.hi;
    double deviance = fmax(sums->deviances.hi[0], 0), null_deviance;
    fl_arena arena = {0};
    fitline_status status = find_null_deviance(&arena, l, sums, &null_deviance, error);
    fl_arena_free(&arena);
    FL_TRY(status);
    solution->rows = (int64_t)totals[FL_ROWS_USED];
    solution->incomplete = (int64_t)totals[FL_ROWS_INCOMPLETE];
    solution->log_likelihood = l->family->has_likelihood ? totals[FL_SATURATED] - deviance / 2 : NAN;
    if (l->family->distribution == FL_GAMMA)
        solution->log_likelihood = fl_finite_or_nan(
            fl_gamma_log_likelihood(deviance, totals[FL_SUM_OF_WEIGHTS], totals[FL_SATURATED]));
    for (fl_response_fit *fit = solution->responses; fit < solution->responses + solution->response_count;
         fit++) {
        fit->statistics.deviance = deviance;
        fit->statistics.null_deviance = null_deviance;
        fit->statistics.n_separated = (int64_t)totals[FL_ROWS_SEPARATED];
        fit->residual_norm = fl_is_multinomial(l->family) ? NAN : sqrt(totals[FL_SQUARED_ERRORS]);
    }
    return FITLINE_OK;
}

static fitline_status keep_estimates(const fl_maximum *m, fitline_model *model, fitline_error *error) {
    const fl_likelihood *l = &m->likelihood;
    fl_solution *solution = &model->solution;
    for (size_t j = 0; j < m->factor->size; j++)
        solution->parameters += !m->factor->is_dropped[j];
    double df = (double)(solution->rows - solution->parameters), dispersion = 1;
    if (l->family->estimates_dispersion)
        dispersion = df > 0 ? m->sums.totals.hi[FL_PEARSON] / df : NAN;
    for (size_t r = 0; r < solution->response_count; r++) {
        fl_response_fit *fit = &solution->responses[r];
        fit->coefficients = restated(&model->arena, l, fl_dd_from(m->point, r * l->stride), l->columns);
        FL_TRY(fl_arena_status(&model->arena, error));
        fit->statistics.converged = m->converged;
        fit->statistics.iterations = m->iterations;
        fit->statistics.dispersion = dispersion;
        fit->error_scale = sqrt(dispersion);
        for (size_t j = 0; j < l->columns; j++)
            if (!isfinite(fit->coefficients.hi[j]))
                return fl_fail_out_of_range(solution, j, error);
    }
    return FITLINE_OK;
}

static fitline_status keep(fl_arena *scratch, const fl_maximum *m, fitline_model *model,
                           fitline_error *error) {
    const fl_likelihood *l = &m->likelihood;
    bool is_multinomial = fl_is_multinomial(l->family);
    FL_TRY(fl_keep_statistics(l, &m->sums, model, error));
    FL_TRY(keep_estimates(m, model, error));
    const fl_glm_factor *factor = is_multinomial ? m->design : m->factor;
    size_t weight = is_multinomial || fl_has_units(l->link) ? FL_SUM_OF_WEIGHTS : FL_UNIT_INFORMATION;
    double total_weight =
        l->source->has_intercept ? factor->norms[0] * factor->norms[0] : m->sums.totals.hi[weight];
    FL_TRY(keep_inverse_factor(factor, total_weight, model, error));
    if (is_multinomial)
        FL_TRY(keep_class_covariance(scratch, m, model, error));
    fl_warn_of_columns(&model->solution, m->design->is_dropped, FL_DROPPED_COLUMNS, &model->warnings);
    fl_warn_of_columns(&model->solution, m->design->is_nearly_dependent, FL_NEARLY_DEPENDENT_COLUMNS,
                       &model->warnings);
    if (l->separator.hi)
        FL_TRY(keep_separation(scratch, m, model, error));
    if (m->is_on_boundary)
        fl_warn(&model->warnings,
                "the likelihood is highest where some means are on the edge of their range, so "
                "the standard errors do not hold; try the default link");
    return fl_arena_status(&model->arena, error);
}

fitline_status fl_keep_maximum(const fl_maximum *m, fitline_model *model, fitline_error *error) {
    fl_arena scratch = {0};
    fitline_status status = keep(&scratch, m, model, error);
    fl_arena_free(&scratch);
    return status;
}
