#include "inference/wald.h"

#include "inference/covariance.h"

/* After C come the distances, and a direction that is not tested. */
enum { DISTANCES, FREE, SIDES };

/* A lone variance of zero only fixes how far the free direction goes, as this small one does. */
static const double STAND_IN_VARIANCE = 1e-14;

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
    return fl_cholesky_init(&wald->cholesky, size + SIDES, arena, arena, error);
}

static fl_dd entry(const fl_wald *wald, size_t row, size_t side) {
    return fl_dd_get(wald->cholesky.gram, row * wald->cholesky.stride + wald->size + side);
}

/* Pivots that were eliminated beforehand have left their products, negated, in the corner. */
fitline_status fl_wald_solve(fl_wald *wald, fitline_error *error) {
    size_t size = wald->size;
    fl_dd squares = fl_dd_negate(entry(wald, size + DISTANCES, DISTANCES));
    fl_dd products = fl_dd_negate(entry(wald, size + DISTANCES, FREE));
    fl_dd free_squares = fl_dd_negate(entry(wald, size + FREE, FREE));
    FL_TRY(fl_cholesky_run(&wald->cholesky, error));
    for (size_t j = 0; j < size; j++) {
        fl_dd distance = entry(wald, j, DISTANCES), free = entry(wald, j, FREE);
        if (!wald->cholesky.is_exact)
            distance.lo = free.lo = 0;
        squares = fl_dd_add_product(squares, distance, distance);
        products = fl_dd_add_product(products, distance, free);
        free_squares = fl_dd_add_product(free_squares, free, free);
    }
    if (free_squares.hi > 0)
        squares = fl_dd_add_product(squares, fl_dd_negate(products), fl_dd_divide(products, free_squares));
    wald->value = squares.hi;
    return FITLINE_OK;
}

/* A column of the meat, in the places of the form. */
static void take_column(const fl_meat_form *form, const size_t *border, size_t size, size_t column,
                        fl_dd_array out) {
    for (size_t i = 0; i < size; i++)
        fl_dd_set(out, i, fl_meat_at(form->meat, border[i], column));
    fl_dd_set(out, size + DISTANCES, form->distances ? form->distances[column] : fl_dd_of(0));
    fl_dd_set(out, size + FREE, form->free ? form->free[column] : fl_dd_of(0));
}

/* Returns the number of the block's columns that have a variance. */
static size_t eliminate_block(const fl_wald *wald, const fl_meat_form *form, const size_t *border,
                              fl_dd_array column) {
    const fl_cholesky *c = &wald->cholesky;
    bool may_lack_one = form->free != NULL;
    size_t rank = 0;
    for (size_t j = 0; j < form->count; j++) {
        if (!fl_is_in_block(form->meat->layout, j))
            continue;
        fl_dd variance = fl_meat_at(form->meat, j, j);
        if (!(variance.hi > FL_EXACT_VARIANCE_NOISE)) {
            if (!may_lack_one)
                continue;
            may_lack_one = false;
            variance = fl_dd_of(STAND_IN_VARIANCE);
        }
        take_column(form, border, wald->size, j, column);
        for (size_t i = 0; i < c->size; i++) {
            size_t first = i / FL_MAX_LANES * FL_MAX_LANES;
            if (column.hi[i] != 0)
                c->kernels->add_multiple(fl_dd_negate(fl_dd_divide(fl_dd_get(column, i), variance)),
                                         fl_dd_from(column, first), c->stride - first,
                                         fl_dd_from(c->gram, i * c->stride + first));
        }
        rank++;
    }
    return rank;
}

static fitline_status solve_meat(fl_arena *arena, fl_wald *wald, const fl_meat_form *form,
                                 const fitline_run *run, fitline_error *error) {
    const fl_arrowhead *layout = form->meat->layout;
    size_t *border = FL_NEW(arena, size_t, form->count), size = 0;
    FL_TRY(fl_arena_status(arena, error));
    for (size_t j = 0; j < form->count; j++)
        if (!form->is_left_out[j] && !fl_is_in_block(layout, j))
            border[size++] = j;
    FL_TRY(fl_wald_init(wald, arena, size, form->meat->matrix.lo != NULL, run, error));
    fl_dd_array column = fl_dd_array_create(arena, wald->cholesky.stride);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < size; i++) {
        take_column(form, border, size, border[i], column);
        for (size_t k = i; k < size + SIDES; k++)
            fl_wald_set(wald, i, k, fl_dd_get(column, k));
    }
    size_t eliminated = layout ? eliminate_block(wald, form, border, column) : 0;
    FL_TRY(fl_wald_solve(wald, error));
    size_t untested = form->free != NULL;
    wald->rank = fl_max(wald->rank + eliminated, untested) - untested;
    wald->size += form->count - fl_border_count(layout, form->count) - untested;
    return FITLINE_OK;
}

fitline_status fl_wald_of_meat(fl_wald *wald, const fl_meat_form *form, const fitline_run *run,
                               fitline_error *error) {
    fl_arena arena = {0};
    fitline_status status = solve_meat(&arena, wald, form, run, error);
    fl_arena_free(&arena);
    return status;
}

double fl_wald_f(const fl_wald *wald, const fitline_summary *summary) {
    bool is_one_way = summary->cluster_counts[0] > 0 && summary->cluster_counts[1] == 0;
    if (wald->rank < wald->size || (is_one_way && (int64_t)wald->size >= summary->cluster_counts[0]))
        return NAN;
    return isfinite(wald->value) ? wald->value / (double)wald->size : NAN;
}
