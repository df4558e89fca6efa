#include "estimators/glm/likelihood/factor.h"

#include "estimators/glm/likelihood/unfold.h"
#include "linalg/rank.h"
#include "moments/precision.h"

/* One attempt at a factor. It is made again if a dummy must leave the block. */
typedef struct {
    fl_glm_factor *factor;
    bool *next_block;
    bool has_block_shrunk;
    double *spreads;  /* of the columns about the intercept */
    fl_dd_array unit; /* a 1 with `size` zeros on each side, and so any unit vector */
} attempt;

static bool is_independent(attempt *a, size_t j, fl_dd left_over, fl_dd_array combination) {
    fl_glm_factor *f = a->factor;
    if (f->norms[j] == 0)
        return false;
    size_t length = fl_combination_length(f, j);
    fl_combination_size working = fl_size_of_combination(combination.hi, f->norms, length);
    double given = fl_size_of_combination(combination.hi, f->given_norms, length).sum;
    double norm = fl_dd_sqrt(left_over).hi;
    /* The dummies of a factor always cancel by a few digits, as under a ridge. */
    f->needs_exact_sums |=
        !f->likelihood->is_exact && !fl_keeps_digits(working.squares, left_over.hi, FL_RIDGE_DIGITS);
    f->error_bounds[j] = FL_ARITHMETIC_NOISE * given / norm;
    bool is_kept = fl_is_independent(norm, working.sum, given);
    f->is_nearly_dependent[j] = is_kept && norm < FL_NEARLY_DEPENDENT * a->spreads[j];
    if (is_kept || !f->is_in_block || f->needs_exact_sums)
        return is_kept;
    /* A dummy that is to be dropped must wait for its turn in the border. */
    size_t last = fl_last_dependent(combination.hi, f->norms, f->is_in_block, j, length, working.sum, given);
    if (last < length) {
        a->next_block[last] = false;
        a->has_block_shrunk = true;
    }
    return false;
}

static void drop(fl_glm_factor *f, size_t j, fl_dd_array dependency) {
    f->newly_dropped += !f->is_dropped[j];
    f->is_dropped[j] = true;
    f->dependencies[j] = dependency;
}

static bool keeps(void *context, size_t j, fl_dd left_over, fl_dd_array combination) {
    attempt *a = context;
    fl_glm_factor *f = a->factor;
    if (!f->is_dropped[j] && is_independent(a, j, left_over, combination))
        return true;
    size_t length = fl_combination_length(f, j);
    drop(f, j,
         (fl_dd_array){fl_duplicate(&f->arena, combination.hi, length),
                       fl_duplicate(&f->arena, combination.lo, length)});
    return false;
}

static bool keeps_in_block(void *context, size_t j, fl_dd left_over) {
    attempt *a = context;
    fl_glm_factor *f = a->factor;
    f->error_bounds[j] = FL_ARITHMETIC_NOISE;
    if (f->is_dropped[j] || !(left_over.hi > 0))
        drop(f, j, fl_dd_from(a->unit, f->size - j));
    return !f->is_dropped[j];
}

static void measure_columns(const attempt *a) {
    const fl_glm_factor *f = a->factor;
    const fl_likelihood *l = f->likelihood;
    for (size_t j = 0; j < f->size; j++) {
        size_t column = j % l->columns;
        double norm = f->norms[j] = sqrt(fmax(fl_block_matrix_entry(&f->cholesky, j, j).hi, 0));
        f->given_norms[j] = norm + fabs(l->centres[column] * l->scales[column]) * f->norms[j - column];
        bool has_mean = l->source->has_intercept && f->norms[0] > 0;
        double along_mean = has_mean ? fl_block_matrix_entry(&f->cholesky, 0, j).hi / f->norms[0] : 0;
        a->spreads[j] = sqrt(fmax((norm - along_mean) * (norm + along_mean), 0));
    }
}

static fitline_status run(attempt *a, fl_dd_array information, fitline_error *error) {
    fl_glm_factor *f = a->factor;
    fl_block_cholesky *c = &f->cholesky;
    const fl_arrowhead *layout =
        f->is_in_block ? fl_arrowhead_create(&f->arena, f->is_in_block, NULL, f->size) : NULL;
    FL_TRY(fl_arena_status(&f->arena, error));
    FL_TRY(fl_block_cholesky_init(c, layout, f->size, &f->arena, &f->arena, error));
    fl_unfold_information(f->likelihood, information, layout, c->schur.matrix, c->schur.stride);
    measure_columns(a);
    if (layout)
        a->unit.hi[f->size] = 1;
    FL_TRY(fl_factor_block(&f->arena, c, error));
    FL_TRY(fl_factor_border(&f->arena, c, error));
    return fl_arena_status(&f->arena, error);
}

/* `block` marks the columns to eliminate first, or is NULL. It loses those that have to leave. */
static fitline_status try_factor(const fl_likelihood *l, fl_dd_array information, const bool *is_dropped,
                                 bool *block, bool *has_block_shrunk, fl_glm_factor **out,
                                 fitline_error *error) {
    fl_glm_factor *f = fl_owner_create(sizeof *f);
    if (!f)
        return fl_no_memory(error);
    fl_arena *arena = &f->arena;
    size_t size = f->size = l->predictors * l->columns;
    attempt a = {f, block, .spreads = fl_vector(arena, size),
                 .unit = fl_dd_array_create(arena, block ? 2 * size + 1 : 0)};
    f->likelihood = l;
    f->cholesky = (fl_block_cholesky){
        keeps, keeps_in_block, &a,
        .border = {.is_exact = l->is_exact, .kernels = l->engine->kernels, .run = &l->engine->run}};
    f->is_in_block = block ? FL_NEW(arena, bool, size) : NULL;
    f->is_dropped = FL_NEW(arena, bool, size);
    f->is_nearly_dependent = FL_NEW(arena, bool, size);
    f->dependencies = FL_NEW(arena, fl_dd_array, size);
    f->norms = fl_vector(arena, size);
    f->given_norms = fl_vector(arena, size);
    f->error_bounds = fl_vector(arena, size);
    if (is_dropped && f->is_dropped)
        memcpy(f->is_dropped, is_dropped, size * sizeof *is_dropped);
    if (f->is_in_block)
        memcpy(f->is_in_block, block, size * sizeof *block);
    fitline_status status = run(&a, information, error);
    *has_block_shrunk = a.has_block_shrunk;
    return fl_owner_hand_over(status, f, out);
}

/* A dummy that was dropped for depending on other columns stays out, since only the border finds how. */
static bool *choose_block(fl_arena *arena, const fl_likelihood *l, fl_dd_array information,
                          const bool *is_dropped) {
    fl_entry_span span = fl_block_span(l);
    bool *block = span.width ? FL_NEW(arena, bool, l->columns) : NULL;
    for (size_t level = 0, j = span.first; level < span.width && block; level++, j++)
        block[j] = !is_dropped || !is_dropped[j] || (l->is_omitted && l->is_omitted[j]) ||
                   fl_is_empty_level(l, information, level);
    return block;
}

fitline_status fl_glm_factor_create(const fl_likelihood *l, fl_dd_array information, const bool *is_dropped,
                                    fl_glm_factor **out, fitline_error *error) {
    fl_arena scratch = {0};
    bool *block = choose_block(&scratch, l, information, is_dropped), is_wanted = true;
    fitline_status status = fl_arena_status(&scratch, error);
    for (*out = NULL; status == FITLINE_OK && is_wanted;) {
        fl_owner_destroy(*out);
        *out = NULL;
        status = try_factor(l, information, is_dropped, block, &is_wanted, out, error);
    }
    fl_arena_free(&scratch);
    return status;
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

/* The part of a combination that lies in one predictor. */
typedef struct {
    fl_dd_array multiples;
    size_t first, count; /* of the predictor's columns */
} segment;

static segment segment_of(const fl_glm_factor *f, fl_dd_array combination, size_t j, size_t predictor) {
    size_t columns = f->likelihood->columns, start = predictor * columns;
    bool is_alone = fl_is_eliminated(f, j);
    size_t first = is_alone ? j : 0;
    size_t count = is_alone ? 1 : fl_min(columns, fl_combination_length(f, j) - start);
    return (segment){fl_dd_from(combination, start + first), first, count};
}

/* Of M, which has zeros for a parameter that is dropped. */
static segment inverse_segment(const fl_glm_factor *f, size_t j, size_t predictor) {
    return f->is_dropped[j] ? (segment){f->cholesky.inverse, 0, 0}
                            : segment_of(f, fl_inverse_row(&f->cholesky, j), j, predictor);
}

void fl_glm_factor_whiten(const fl_glm_factor *f, fl_dd_array gradient, double *whitened) {
    const fl_likelihood *l = f->likelihood;
    bool is_exact = f->cholesky.border.is_exact;
    for (size_t j = 0; j < f->size; j++) {
        fl_dd sum = fl_dd_of(0);
        for (size_t k = 0; k <= j / l->columns; k++) {
            segment row = inverse_segment(f, j, k);
            fl_dd_array part = fl_dd_from(gradient, k * l->stride + row.first);
            if (!is_exact)
                sum.hi += l->engine->dense->dot(row.multiples.hi, part.hi, row.count);
            for (size_t i = 0; is_exact && i < row.count; i++)
                sum = fl_dd_add_product(sum, fl_dd_get(row.multiples, i), fl_dd_get(part, i));
        }
        whitened[j] = sum.hi;
    }
}

static void add_segment(fl_dd multiple, segment s, fl_dd_array sums) {
    sums = fl_dd_from(sums, s.first);
    for (size_t i = 0; i < s.count; i++)
        fl_dd_set(sums, i, fl_dd_add_product(fl_dd_get(sums, i), multiple, fl_dd_get(s.multiples, i)));
}

void fl_glm_factor_unwhiten(const fl_glm_factor *f, const double *whitened, fl_dd_array step) {
    const fl_likelihood *l = f->likelihood;
    fl_clear(step.hi, fl_point_size(l));
    fl_clear(step.lo, fl_point_size(l));
    for (size_t j = 0; j < f->size; j++)
        for (size_t k = 0; k <= j / l->columns; k++) {
            segment row = inverse_segment(f, j, k);
            fl_dd_array part = fl_dd_from(step, k * l->stride);
            if (f->cholesky.border.is_exact)
                add_segment(fl_dd_of(whitened[j]), row, part);
            else
                l->engine->dense->add_scaled(part.hi + row.first, whitened[j], row.multiples.hi, row.count);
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
            add_segment(share, segment_of(f, f->dependencies[j], j, k), fl_dd_from(out, k * l->stride));
    }
}
