#include "estimators/least_squares/solve.h"

#include <inttypes.h>
#include <string.h>

#include "base/unicode.h"
#include "linalg/cholesky.h"
#include "linalg/rank.h"
#include "moments/coding.h"
#include "moments/precision.h"
#include "moments/working.h"

/* A term that adds less than this share of the response is the arithmetic's noise, and is given as 0. */
static const double NEGLIGIBLE_EFFECT = 0x1p-96;

typedef struct {
    fl_arena *arena, scratch;
    const fl_sums *sums;
    const fl_absorbing *absorbing;
    fl_design design;
    uint32_t **codes;
    fl_solution *solution;
    fl_working working;
    fl_cholesky cholesky;
    double *sizes;        /* see fl_working_gram */
    double *norms;        /* of the design columns, in working units */
    double *spreads;      /* and about their projections on the intercept */
    double *left_over;    /* the norm that each column keeps once it is reduced */
    double *rounding;     /* and what rounding the inputs could explain */
    fl_dd_array *skipped; /* the combination that reduces each skipped column */
    double *combination;
    size_t rank;
} solver;

static fl_dd gram_at(const solver *s, size_t i, size_t j) {
    return fl_dd_get(s->cholesky.gram, fl_min(i, j) * s->cholesky.stride + fl_max(i, j));
}

/* The sum of the norms of all the shifted parts of a design column. */
static double size_of_parts(const solver *s, size_t j) {
    const fl_share_lists *links = &s->working.links;
    double size = s->sizes[j];
    for (size_t at = links->starts[j]; at < links->starts[j + 1]; at++)
        size += fabs(links->shares[at].factor.hi) * s->sizes[links->shares[at].index];
    return size;
}

/* The parts cancel where a column is smaller than its shift. What the sums cannot tell from zero is given as
 * their noise, so that nothing is judged negligible on the strength of a norm that was lost. */
static double design_norm(const solver *s, size_t j) {
    const fl_share_lists *links = &s->working.links;
    const fl_share *first = links->shares + links->starts[j], *end = links->shares + links->starts[j + 1];
    fl_dd squares = gram_at(s, j, j);
    for (const fl_share *a = first; a < end; a++) {
        fl_dd products = fl_dd_scale(gram_at(s, a->index, j), 1);
        for (const fl_share *b = first; b < end; b++)
            products = fl_dd_add_product(products, b->factor, gram_at(s, a->index, b->index));
        squares = fl_dd_add_product(squares, a->factor, products);
    }
    return fmax(fl_dd_sqrt(squares).hi, FL_ARITHMETIC_NOISE * size_of_parts(s, j));
}

static void measure_spreads(const solver *s) {
    for (size_t j = 0; j < s->working.column_count; j++) {
        fl_dd squares = gram_at(s, j, j);
        if (s->solution->has_intercept && j > 0) {
            fl_dd mean = fl_dd_divide(gram_at(s, 0, j), gram_at(s, 0, 0));
            squares = fl_dd_add_product(squares, fl_dd_negate(mean), gram_at(s, 0, j));
        }
        s->spreads[j] = sqrt(fmax(squares.hi, 0));
    }
}

static void measure_columns(solver *s) {
    measure_spreads(s);
    for (size_t j = 0; j < s->working.column_count; j++) {
        s->norms[j] = design_norm(s, j);
        double parts = size_of_parts(s, j);
        if (!s->sums->is_exact && !fl_keeps_digits(parts * parts, s->norms[j] * s->norms[j], FL_FIT_DIGITS))
            s->solution->assurance = FL_NEEDS_EXACT_SUMS;
    }
}

static void judge_rounded_sums(solver *s, size_t j, double cancelled, double left) {
    fl_assurance needed = FL_NEEDS_REFINEMENT;
    if (cancelled > 0 && fl_keeps_digits(cancelled, left, FL_FIT_DIGITS))
        needed = FL_ASSURED;
    else if (j >= s->design.column_count)
        needed = FL_NEEDS_RESIDUALS;
    if (needed > s->solution->assurance)
        s->solution->assurance = needed;
}

static void remember(solver *s, size_t j, fl_dd_array combination) {
    s->skipped[j] = fl_dd_array_create(&s->scratch, j + 1);
    for (size_t k = 0; k <= j && !s->scratch.failed; k++)
        fl_dd_set(s->skipped[j], k, fl_dd_get(combination, k));
}

static bool keeps(void *context, size_t j, fl_dd left_over, fl_dd_array combination) {
    solver *s = context;
    fl_combination_size shifted = fl_size_of_combination(combination.hi, s->sizes, j + 1);
    memcpy(s->combination, combination.hi, (j + 1) * sizeof(double));
    fl_working_to_design(&s->working, (fl_dd_array){s->combination, NULL}, j + 1);
    double given = fl_size_of_combination(s->combination, s->norms, j + 1).sum;
    double noise = FL_ARITHMETIC_NOISE * shifted.sum, rounding = FL_INPUT_ROUNDING * given;
    double norm = fl_dd_sqrt(left_over).hi;
    s->left_over[j] = norm > noise ? norm : 0;
    s->rounding[j] = rounding;
    s->solution->error_bounds[j] = norm > noise ? (noise + rounding) / norm : 1;
    if (j >= s->design.column_count && norm > noise)
        s->solution->responses[j - s->design.column_count].residual_low_word = fl_dd_sqrt(left_over).lo;
    if (!s->sums->is_exact)
        judge_rounded_sums(s, j, shifted.squares, left_over.hi);
    bool is_kept = j < s->design.column_count && fl_is_independent(norm, shifted.sum, given) &&
                   (int64_t)s->rank < s->sums->rows;
    s->rank += is_kept;
    if (!is_kept)
        remember(s, j, combination);
    return is_kept;
}

static fitline_status factor(solver *s, fitline_error *error) {
    fl_arena *scratch = &s->scratch;
    fl_cholesky *c = &s->cholesky;
    FL_TRY(fl_working_create(scratch, s->sums, &s->design, s->codes, s->solution->is_dropped, &s->working,
                             error));
    size_t count = s->working.column_count;
    double **arrays[] = {&s->sizes, &s->norms, &s->spreads, &s->left_over, &s->rounding, &s->combination};
    for (size_t i = 0; i < FL_COUNT(arrays); i++)
        *arrays[i] = FL_NEW(scratch, double, count);
    s->skipped = FL_NEW(scratch, fl_dd_array, count);
    s->rank = 0;
    FL_TRY(fl_cholesky_init(c, count, scratch, s->arena, error));
    FL_TRY(fl_working_gram(scratch, &s->working, c->gram, c->stride, s->sizes, error));
    measure_columns(s);
    if (s->absorbing) {
        FL_TRY(s->absorbing->subtract(s->absorbing->context, &s->working, s->spreads, s->norms, c->gram,
                                      c->stride, error));
        measure_spreads(s);
    }
    FL_TRY(fl_cholesky_run(c, error));
    return fl_arena_status(scratch, error);
}

/* A link to a dropped column would give that column a coefficient. Returns whether any must be undone. */
static bool mark_dropped(solver *s) {
    for (size_t j = 0; j < s->design.column_count; j++)
        s->solution->is_dropped[j] |= s->skipped[j].hi != NULL;
    for (size_t i = 0; i < s->working.links.count; i++)
        if (s->skipped[s->working.links.shares[i].index].hi)
            return true;
    for (size_t j = 0; j < s->design.column_count; j++)
        s->solution->is_dropped[j] = s->skipped[j].hi != NULL;
    return false;
}

/* From working columns to the user's, multiplying by 2^exponent on the way. */
static void restate(const solver *s, fl_dd_array combination, size_t count, int exponent) {
    fl_working_to_design(&s->working, combination, count);
    for (size_t k = 0; k < count; k++)
        if (exponent != s->working.exponents[k])
            fl_dd_set(combination, k,
                      fl_dd_scale(fl_dd_get(combination, k), exponent - s->working.exponents[k]));
}

static void finish_root(const solver *s) {
    fl_solution *solution = s->solution;
    solution->inverse_factor = s->cholesky.inverse;
    solution->stride = s->cholesky.stride;
    double total_weight = s->sums->cells[0].sums.hi[0];
    for (size_t j = 0; j < solution->column_count; j++) {
        fl_dd_array row = fl_dd_from(solution->inverse_factor, j * solution->stride);
        if (!solution->is_dropped[j]) {
            restate(s, row, j + 1, -s->sums->weight_exponent / 2);
            continue;
        }
        double size = s->rounding[j] / FL_INPUT_ROUNDING;
        for (size_t k = 0; k <= j; k++) {
            fl_dd_set(row, k, fl_dd_get(s->skipped[j], k));
            size += fabs(row.hi[k]) * s->sizes[k];
        }
        restate(s, row, j + 1, s->working.exponents[j]);
        solution->slack[j] = ldexp(FL_DEPENDENCY_SLACK * size / sqrt(total_weight), s->working.exponents[j]);
    }
}

static fitline_status finish_response(const solver *s, size_t r, fitline_error *error) {
    const fl_solution *solution = s->solution;
    size_t count = solution->column_count, j = count + r;
    int exponent = s->working.exponents[j];
    fl_response_fit *fit = &solution->responses[r];
    restate(s, s->skipped[j], j + 1, exponent);
    fl_dd explained = fl_dd_of(0);
    for (size_t k = 0; k < count; k++) {
        double effect = ldexp(fabs(s->skipped[j].hi[k]), s->working.exponents[k] - exponent) * s->norms[k];
        if (!(effect <= NEGLIGIBLE_EFFECT * s->norms[j]))
            fl_dd_set(fit->coefficients, k, fl_dd_negate(fl_dd_get(s->skipped[j], k)));
        if (!isfinite(fit->coefficients.hi[k]) ||
            !isfinite(solution->inverse_factor.hi[k * (solution->stride + 1)]) ||
            solution->inverse_factor.hi[k * (solution->stride + 1)] == 0)
            return fl_fail_out_of_range(solution, k, error);
        if (k > 0 || !solution->has_intercept)
            explained = fl_dd_add_product(explained, gram_at(s, k, j), gram_at(s, k, j));
    }
    /* A response that varies by no more than its own rounding is constant. */
    bool varies = fl_is_independent(s->spreads[j], s->sizes[j], s->norms[j]);
    exponent += s->sums->weight_exponent / 2;
    fit->residual_norm = varies ? ldexp(s->left_over[j], exponent) : 0;
    fit->residual_low_word = fit->residual_norm > 0 ? ldexp(fit->residual_low_word, exponent) : 0;
    fit->explained_norm = varies ? ldexp(fl_dd_sqrt(explained).hi, exponent) : 0;
    return FITLINE_OK;
}

static fitline_status solve(solver *s, fl_warnings *warnings, fitline_error *error) {
    fl_solution *solution = s->solution;
    const fl_schema *schema = s->sums->basis->schema;
    FL_TRY(fl_find_coding(s->arena, s->sums, s->cholesky.kernels, &solution->coding, &s->codes, warnings,
                          error));
    FL_TRY(fl_design_create(s->arena, schema, solution->coding, &s->design, error));
    FL_TRY(fl_solution_init(s->arena, &s->design, solution, error));
    solution->error_bounds = FL_NEW(s->arena, double, solution->column_count + solution->response_count);
    FL_TRY(fl_arena_status(s->arena, error));
    do {
        fl_arena_free(&s->scratch);
        FL_TRY(factor(s, error));
        if (solution->assurance >= FL_NEEDS_REFINEMENT)
            return FITLINE_OK;
    } while (mark_dropped(s));
    finish_root(s);
    for (size_t r = 0; r < schema->response_count; r++)
        FL_TRY(finish_response(s, r, error));
    bool *is_nearly_dependent = FL_NEW(&s->scratch, bool, solution->column_count);
    FL_TRY(fl_arena_status(&s->scratch, error));
    for (size_t j = 0; j < solution->column_count; j++)
        is_nearly_dependent[j] =
            !solution->is_dropped[j] && s->left_over[j] < FL_NEARLY_DEPENDENT * s->spreads[j];
    fl_warn_of_columns(
        solution, solution->is_dropped,
        s->absorbing
            ? "not estimated, being constant within absorbed levels, or a linear combination of the levels "
              "and earlier terms"
            : FL_DROPPED_COLUMNS,
        warnings);
    fl_warn_of_columns(solution, is_nearly_dependent, FL_NEARLY_DEPENDENT_COLUMNS, warnings);
    return fl_arena_status(s->arena, error);
}

fitline_status fl_require_rows(const fl_sums *sums, const fl_warnings *warnings, fitline_error *error) {
    const fl_schema *schema = sums->basis->schema;
    if (sums->rows == 0 && sums->incomplete > 0)
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "there are no rows to fit: each of the %" PRId64 " lacks a value that the model needs%s%s",
            sums->incomplete, warnings->count ? "; " : "", warnings->count ? warnings->entries[0].text : "");
    if (sums->rows == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "there are no rows to fit%s%s",
                       schema->spec.where ? " that meet the condition" : "",
                       schema->spec.weights ? " with a weight above 0" : "");
    return FITLINE_OK;
}

fitline_status fl_solve_within(fl_arena *arena, const fl_sums *sums, const fl_absorbing *absorbing,
                               const fitline_run *run, fl_solution *solution, fl_warnings *warnings,
                               fitline_error *error) {
    FL_TRY(fl_require_rows(sums, warnings, error));
    *solution = (fl_solution){
        .rows = sums->rows, .incomplete = sums->incomplete, .log_weights = sums->log_weights.hi};
    solver s = {.arena = arena, .sums = sums, .absorbing = absorbing, .solution = solution};
    s.cholesky = (fl_cholesky){.is_exact = sums->is_exact, .keeps = keeps, .context = &s, .run = run};
    FL_TRY(fl_kernels_select(run, &s.cholesky.kernels, error));
    fitline_status status = solve(&s, warnings, error);
    fl_arena_free(&s.scratch);
    return status;
}

fitline_status fl_solve(fl_arena *arena, const fl_sums *sums, const fitline_run *run, fl_solution *solution,
                        fl_warnings *warnings, fitline_error *error) {
    return fl_solve_within(arena, sums, NULL, run, solution, warnings, error);
}
