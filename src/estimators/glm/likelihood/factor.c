#include "estimators/glm/likelihood/factor.h"

#include "estimators/glm/likelihood/block.h"
#include "linalg/rank.h"
#include "moments/precision.h"

static bool is_independent(fl_glm_factor *f, size_t j, fl_dd left_over, fl_dd_array combination) {
    if (f->norms[j] == 0)
        return false;
    fl_combination_size working = fl_size_of_combination(combination.hi, f->norms, j + 1);
    double given = fl_size_of_combination(combination.hi, f->given_norms, j + 1).sum;
    double norm = fl_dd_sqrt(left_over).hi;
    /* The dummies of a factor always cancel by a few digits, as under a ridge. */
    f->needs_exact_sums |=
        !f->cholesky.is_exact && !fl_keeps_digits(working.squares, left_over.hi, FL_RIDGE_DIGITS);
    f->error_bounds[j] = FL_ARITHMETIC_NOISE * given / norm;
    /* The factor's first row is complete, and has each column's part along the intercept. */
    double along_mean = j > 0 && f->likelihood->source->has_intercept ? f->cholesky.gram.hi[j] : 0;
    double spread = sqrt(fmax((f->norms[j] - along_mean) * (f->norms[j] + along_mean), 0));
    bool is_kept = fl_is_independent(norm, working.sum, given);
    f->is_nearly_dependent[j] = is_kept && norm < FL_NEARLY_DEPENDENT * spread;
    return is_kept;
}

static bool keeps(void *context, size_t j, fl_dd left_over, fl_dd_array combination) {
    fl_glm_factor *f = context;
    if (!f->is_dropped[j] && is_independent(f, j, left_over, combination))
        return true;
    f->newly_dropped += !f->is_dropped[j];
    f->is_dropped[j] = true;
    f->dependencies[j] = (fl_dd_array){fl_duplicate(&f->arena, combination.hi, j + 1),
                                       fl_duplicate(&f->arena, combination.lo, j + 1)};
    return false;
}

static fitline_status factor(fl_glm_factor *f, fl_dd_array information, fitline_error *error) {
    const fl_likelihood *l = f->likelihood;
    fl_cholesky *c = &f->cholesky;
    FL_TRY(fl_cholesky_init(c, f->size, &f->arena, &f->arena, error));
    fl_unfold_information(l, information, c->gram, c->stride);
    for (size_t j = 0; j < f->size; j++) {
        size_t column = j % l->columns;
        f->norms[j] = sqrt(fmax(c->gram.hi[j * (c->stride + 1)], 0));
        f->given_norms[j] = f->norms[j] + fabs(l->centres[column] * l->scales[column]) * f->norms[j - column];
    }
    FL_TRY(fl_cholesky_run(c, error));
    return fl_arena_status(&f->arena, error);
}

fitline_status fl_glm_factor_create(const fl_likelihood *l, fl_dd_array information, const bool *is_dropped,
                                    fl_glm_factor **out, fitline_error *error) {
    fl_glm_factor *f = fl_owner_create(sizeof *f);
    if (!f)
        return fl_no_memory(error);
    f->likelihood = l;
    f->size = l->predictors * l->columns;
    f->cholesky = (fl_cholesky){.is_exact = l->is_exact,
                                .keeps = keeps,
                                .context = f,
                                .kernels = l->engine->kernels,
                                .run = &l->engine->run};
    f->is_dropped = FL_NEW(&f->arena, bool, f->size);
    f->is_nearly_dependent = FL_NEW(&f->arena, bool, f->size);
    f->dependencies = FL_NEW(&f->arena, fl_dd_array, f->size);
    f->norms = fl_vector(&f->arena, f->size);
    f->given_norms = fl_vector(&f->arena, f->size);
    f->error_bounds = fl_vector(&f->arena, f->size);
    if (is_dropped && f->is_dropped)
        memcpy(f->is_dropped, is_dropped, f->size * sizeof *is_dropped);
    return fl_owner_hand_over(factor(f, information, error), f, out);
}

fitline_status fl_sum_and_factor(fl_arena *arena, fl_likelihood *l, const fl_glm_pass *pass,
                                 const bool *is_dropped, fl_glm_sums *sums, fl_glm_factor **out,
                                 fitline_error *error) {
    for (;; l->is_exact = true) {
        FL_TRY(fl_likelihood_pass(arena, l, pass, sums, error));
        FL_TRY(fl_glm_factor_create(l, sums->information, is_dropped, out, error));
        if (!(*out)->needs_exact_sums || pass->block_step > 1 || pass->information_step > 1)
            return FITLINE_OK;
        fl_owner_destroy(*out);
        *out = NULL;
    }
}

static fl_dd_array inverse_row(const fl_glm_factor *f, size_t j, size_t predictor) {
    return fl_dd_from(f->cholesky.inverse, j * f->cholesky.stride + predictor * f->likelihood->columns);
}

/* How many of a predictor's columns come no later than parameter j. */
static size_t count_within(const fl_likelihood *l, size_t predictor, size_t j) {
    return fl_min(l->columns, j + 1 - predictor * l->columns);
}

void fl_glm_factor_whiten(const fl_glm_factor *f, fl_dd_array gradient, double *whitened) {
    const fl_likelihood *l = f->likelihood;
    for (size_t j = 0; j < f->size; j++) {
        fl_dd sum = fl_dd_of(0);
        for (size_t k = 0; k <= j / l->columns; k++) {
            fl_dd_array row = inverse_row(f, j, k), part = fl_dd_from(gradient, k * l->stride);
            size_t count = count_within(l, k, j);
            if (!f->cholesky.is_exact)
                sum.hi += l->engine->dense->dot(row.hi, part.hi, count);
            for (size_t i = 0; f->cholesky.is_exact && i < count; i++)
                sum = fl_dd_add_product(sum, fl_dd_get(row, i), fl_dd_get(part, i));
        }
        whitened[j] = sum.hi;
    }
}

static void add_multiple(fl_dd multiple, fl_dd_array values, size_t count, fl_dd_array sums) {
    for (size_t i = 0; i < count; i++)
        fl_dd_set(sums, i, fl_dd_add_product(fl_dd_get(sums, i), multiple, fl_dd_get(values, i)));
}

void fl_glm_factor_unwhiten(const fl_glm_factor *f, const double *whitened, fl_dd_array step) {
    const fl_likelihood *l = f->likelihood;
    fl_clear(step.hi, fl_point_size(l));
    fl_clear(step.lo, fl_point_size(l));
    for (size_t j = 0; j < f->size; j++)
        for (size_t k = 0; k <= j / l->columns; k++) {
            fl_dd_array part = fl_dd_from(step, k * l->stride);
            if (f->cholesky.is_exact)
                add_multiple(fl_dd_of(whitened[j]), inverse_row(f, j, k), count_within(l, k, j), part);
            else
                l->engine->dense->add_scaled(part.hi, whitened[j], inverse_row(f, j, k).hi,
                                             count_within(l, k, j));
        }
}

/* Each dependency has a 1 at its own parameter and a 0 at every other that is dropped, so `out` may be the
 * point. */
void fl_add_null_part(const fl_glm_factor *f, const bool *was_dropped, fl_dd_array point, double multiple,
                      fl_dd_array out) {
    const fl_likelihood *l = f->likelihood;
    for (size_t j = 0; j < f->size; j++) {
        if (!f->is_dropped[j] || was_dropped[j])
            continue;
        fl_dd share = fl_dd_multiply(fl_dd_get(point, fl_place_of(l, j)), fl_dd_of(multiple));
        for (size_t k = 0; k <= j / l->columns; k++)
            add_multiple(share, fl_dd_from(f->dependencies[j], k * l->columns), count_within(l, k, j),
                         fl_dd_from(out, k * l->stride));
    }
}
