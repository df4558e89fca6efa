#include "inference/wald.h"

#include "inference/covariance.h"

static bool has_variance(void *context, size_t j, fl_dd left_over, fl_dd_array combination) {
    fl_wald *wald = context;
    if (j >= wald->size)
        return false;
    double cancelled = 0;
    for (size_t k = 0; k <= j; k++)
        cancelled += (combination.hi[k] * wald->norms[k]) * (combination.hi[k] * wald->norms[k]);
    double noise = wald->cholesky.is_exact ? FL_EXACT_VARIANCE_NOISE : FL_ROUNDED_VARIANCE_NOISE;
    /* The classical covariance is the identity, so a variance that is tiny beside 1 is of scores that are 0.
     */
    bool is_kept = left_over.hi > noise * cancelled + FL_EXACT_VARIANCE_NOISE;
    wald->cancellation = is_kept ? fmax(wald->cancellation, cancelled / left_over.hi) : INFINITY;
    wald->rank += is_kept;
    return is_kept;
}

fitline_status fl_wald_init(fl_wald *wald, fl_arena *arena, size_t size, bool is_exact,
                            const fitline_run *run, fitline_error *error) {
    *wald = (fl_wald){.size = size,
                      .cholesky = {.is_exact = is_exact, .keeps = has_variance, .context = wald, .run = run},
                      .norms = fl_vector(arena, size)};
    FL_TRY(fl_kernels_select(run, &wald->cholesky.kernels, error));
    return fl_cholesky_init(&wald->cholesky, size + 1, arena, arena, error);
}

fitline_status fl_wald_solve(fl_wald *wald, fitline_error *error) {
    FL_TRY(fl_cholesky_run(&wald->cholesky, error));
    fl_dd squares = fl_dd_of(0);
    for (size_t j = 0; j < wald->size; j++) {
        fl_dd distance = fl_dd_get(wald->cholesky.gram, j * wald->cholesky.stride + wald->size);
        distance.lo = wald->cholesky.is_exact ? distance.lo : 0;
        squares = fl_dd_add_product(squares, distance, distance);
    }
    wald->value = squares.hi;
    return FITLINE_OK;
}

static size_t count_tested(const fl_meat_form *form) {
    size_t size = 0;
    for (size_t j = 0; j < form->count; j++)
        size += !form->is_left_out[j];
    return size - (form->free ? form->free->rank : 0);
}

static fitline_status factor_meat(fl_arena *arena, fl_wald *wald, const fl_meat_form *form,
                                  const fitline_run *run, fitline_error *error) {
    size_t *columns = FL_NEW(arena, size_t, form->count), size = 0;
    FL_TRY(fl_arena_status(arena, error));
    for (size_t j = 0; j < form->count; j++)
        if (!form->is_left_out[j] && !fl_is_in_block(form->meat->layout, j))
            columns[size++] = j;
    FL_TRY(fl_wald_init(wald, arena, size, form->meat->matrix.lo != NULL, run, error));
    for (size_t i = 0; i < size; i++) {
        for (size_t k = i; k < size; k++)
            fl_wald_set(wald, i, k, fl_meat_at(form->meat, columns[i], columns[k]));
        fl_wald_set(wald, i, size, form->distances ? form->distances[columns[i]] : fl_dd_of(0));
    }
    return fl_wald_solve(wald, error);
}

fitline_status fl_wald_of_meat(fl_wald *wald, const fl_meat_form *form, const fitline_run *run,
                               fitline_error *error) {
    fl_arena arena = {0};
    *wald = (fl_wald){.size = count_tested(form)};
    bool iterates = form->free || (form->meat->layout && form->distances);
    fitline_status status = (iterates ? fl_iterate_wald : factor_meat)(&arena, wald, form, run, error);
    fl_arena_free(&arena);
    return status;
}

/* The clusters' scores add up to zero. */
static bool lacks_clusters(size_t size, const fitline_summary *summary) {
    return summary->cluster_counts[0] > 0 && summary->cluster_counts[1] == 0 &&
           (int64_t)size >= summary->cluster_counts[0];
}

/* They are zero just when the fit's coordinates lie in the span of the other columns. Under a triangular
 * factor, that of the first columns is that of the first coordinates. */
fitline_status fl_wald_of_coefficients(fl_arena *scratch, fl_wald *wald, const fitline_model *model,
                                       size_t response, const bool *is_tested, const fitline_run *run,
                                       fitline_error *error) {
    const fl_solution *solution = &model->solution;
    const fl_response_fit *fit = &solution->responses[response];
    size_t count = solution->column_count;
    fl_dd *distances = fl_coordinates_of_fit(scratch, solution, response);
    bool *is_free = FL_NEW(scratch, bool, count), *is_left_out = FL_NEW(scratch, bool, count);
    FL_TRY(fl_arena_status(scratch, error));
    bool are_first = !solution->layout && fit->meat.matrix.hi;
    *wald = (fl_wald){0};
    for (size_t j = 0; j < count; j++) {
        distances[j] = fl_dd_divide(distances[j], fl_dd_of(fit->error_scale));
        is_free[j] = !is_tested[j] && !solution->is_dropped[j];
        is_left_out[j] = !is_tested[j];
        are_first &= !is_free[j] || wald->size == 0;
        wald->size += is_tested[j];
    }
    if (lacks_clusters(wald->size, &model->summaries[response]))
        return FITLINE_OK;
    fl_span span;
    fl_meat_form form = {&fit->meat, count, are_first ? is_left_out : solution->is_dropped, distances,
                         are_first ? NULL : &span};
    if (!are_first)
        FL_TRY(fl_span_create(scratch, solution, is_free, run, &span, error));
    return fl_wald_of_meat(wald, &form, run, error);
}

double fl_wald_f(const fl_wald *wald, const fitline_summary *summary) {
    if (wald->rank < wald->size || lacks_clusters(wald->size, summary))
        return NAN;
    return isfinite(wald->value) ? wald->value / (double)wald->size : NAN;
}
