#include "estimators/least_squares/solve.h"

#include <inttypes.h>
#include <string.h>

#include "base/unicode.h"
#include "base/vectors.h"
#include "linalg/block_cholesky.h"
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
    fl_factor_form form;
    fl_leading_terms *leading; /* may be NULL */
    fl_design design;          /* but for the surplus columns */
    uint32_t **codes;
    fl_solution *solution;
    fl_working working;
    fl_block_cholesky factor;
    bool *is_in_block; /* the columns to eliminate first; NULL if there are none */
    uint32_t *levels;  /* of each of those */
    bool has_block_shrunk;
    fl_dd *explained;     /* with a layout: of each column's squares about the intercept */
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
    return fl_block_matrix_entry(&s->factor, i, j);
}

/* How many columns the combination that reduces column j spans. */
static size_t length_of(const solver *s, size_t j) {
    return s->factor.schur.layout ? fl_max(s->design.column_count, j + 1) : j + 1;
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
        s->explained[j] = squares;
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
    s->skipped[j] = fl_dd_array_create(&s->scratch, length_of(s, j));
    for (size_t k = 0; k < length_of(s, j) && !s->scratch.failed; k++)
        fl_dd_set(s->skipped[j], k, fl_dd_get(combination, k));
}

/* A dummy that is to be dropped must wait for its turn in the border. */
static void release_last_dummy(solver *s, size_t j, double shifted_size, double given_size) {
    size_t end = s->design.column_count;
    size_t last =
        fl_last_dependent(s->combination, s->norms, s->is_in_block, j, end, shifted_size, given_size);
    if (last < end) {
        s->is_in_block[last] = false;
        s->has_block_shrunk = true;
    }
}

static bool keeps(void *context, size_t j, fl_dd left_over, fl_dd_array combination) {
    solver *s = context;
    s->explained[j] = fl_dd_subtract(s->explained[j], left_over);
    size_t length = length_of(s, j);
    fl_combination_size shifted = fl_size_of_combination(combination.hi, s->sizes, length);
    memcpy(s->combination, combination.hi, length * sizeof(double));
    fl_working_to_design(&s->working, (fl_dd_array){s->combination, NULL}, length);
    double given = fl_size_of_combination(s->combination, s->norms, length).sum;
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
    if (!is_kept && s->is_in_block)
        release_last_dummy(s, j, shifted.sum, given);
    return is_kept;
}

static fitline_status create_matrices(solver *s, fitline_error *error) {
    size_t count = s->working.column_count;
    const fl_arrowhead *layout =
        s->is_in_block ? fl_arrowhead_create(&s->scratch, s->is_in_block, s->levels, count) : NULL;
    FL_TRY(fl_arena_status(&s->scratch, error));
    return fl_block_cholesky_init(&s->factor, layout, count, &s->scratch, s->arena, error);
}

/* A column that may depend on the others of its level is left for the border to judge. So is one that links
 * to the border, since a level's rows have no place for that. */
static bool keeps_in_block(void *context, size_t j, fl_dd left_over) {
    solver *s = context;
    const fl_share_lists *links = &s->working.links;
    const fl_arrowhead *layout = s->factor.schur.layout;
    const size_t row = layout->rows[j], *columns = layout->members[layout->levels[j]].columns;
    const double *combination = s->factor.schur.matrix.hi + row * s->factor.schur.stride;
    double shifted = 0, given = 0, norm = left_over.hi > 0 ? fl_dd_sqrt(left_over).hi : 0;
    for (const size_t *k = columns; k <= columns + row; k++) {
        shifted += fabs(combination[*k]) * s->sizes[*k];
        given += fabs(combination[*k]) * (2 * size_of_parts(s, *k) - s->sizes[*k]);
    }
    s->is_in_block[j] = fl_is_independent(norm, shifted, given);
    for (size_t at = links->starts[j]; at < links->starts[j + 1]; at++)
        s->is_in_block[j] &= s->is_in_block[links->shares[at].index];
    s->has_block_shrunk |= !s->is_in_block[j];
    s->left_over[j] = norm;
    s->solution->error_bounds[j] = (FL_ARITHMETIC_NOISE * shifted + FL_INPUT_ROUNDING * given) / norm;
    s->rank++;
    return s->is_in_block[j];
}

static fitline_status factor(solver *s, fitline_error *error) {
    fl_arena *scratch = &s->scratch;
    FL_TRY(fl_working_create(scratch, s->sums, &s->design, s->codes, s->solution->is_dropped, &s->working,
                             error));
    size_t count = s->working.column_count;
    double **arrays[] = {&s->sizes, &s->norms, &s->spreads, &s->left_over, &s->rounding, &s->combination};
    for (size_t i = 0; i < FL_COUNT(arrays); i++)
        *arrays[i] = FL_NEW(scratch, double, count);
    s->skipped = FL_NEW(scratch, fl_dd_array, count);
    s->explained = FL_NEW(scratch, fl_dd, count);
    s->rank = 0;
    s->has_block_shrunk = false;
    FL_TRY(create_matrices(s, error));
    FL_TRY(fl_working_gram(scratch, &s->working, s->factor.schur.layout, s->factor.schur.matrix,
                           s->factor.schur.stride, s->sizes, error));
    measure_columns(s);
    if (s->absorbing) {
        FL_TRY(s->absorbing->subtract(s->absorbing->context, &s->working, s->spreads, s->norms,
                                      s->factor.border.gram, s->factor.border.stride, error));
        measure_spreads(s);
    }
    FL_TRY(fl_factor_block(scratch, &s->factor, error));
    if (!s->has_block_shrunk)
        FL_TRY(fl_factor_border(scratch, &s->factor, error));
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

/* An arrowhead lies in the scratch space, since it may have been made more than once. */
static fitline_status keep_inverse(const solver *s, fitline_error *error) {
    fl_solution *solution = s->solution;
    solution->inverse_factor = s->factor.inverse;
    solution->stride = s->factor.schur.stride;
    if (!s->is_in_block)
        return FITLINE_OK;
    solution->layout = fl_arrowhead_create(s->arena, s->is_in_block, s->levels, s->design.column_count);
    size_t cells = fl_stored_row_count(s->factor.schur.layout, s->factor.schur.count) * solution->stride;
    solution->inverse_factor = (fl_dd_array){fl_duplicate(s->arena, s->factor.inverse.hi, cells),
                                             fl_duplicate(s->arena, s->factor.inverse.lo, cells)};
    if (!solution->layout || !solution->inverse_factor.hi || !solution->inverse_factor.lo)
        return fl_no_memory(error);
    for (size_t row = 0; row < solution->layout->depth; row++)
        restate(s, fl_dd_from(solution->inverse_factor, row * solution->stride), s->design.column_count,
                -s->sums->weight_exponent / 2);
    return FITLINE_OK;
}

static void finish_inverse(const solver *s) {
    fl_solution *solution = s->solution;
    double total_weight = s->sums->cells[0].sums.hi[0];
    for (size_t place = 0; place < fl_border_count(solution->layout, s->design.column_count); place++) {
        size_t j = fl_border_column(solution->layout, place), length = length_of(s, j);
        fl_dd_array row = fl_factor_row(solution, j);
        if (!solution->is_dropped[j]) {
            restate(s, row, length, -s->sums->weight_exponent / 2);
            continue;
        }
        double size = s->rounding[j] / FL_INPUT_ROUNDING;
        for (size_t k = 0; k < length; k++) {
            fl_dd_set(row, k, fl_dd_get(s->skipped[j], k));
            size += fabs(row.hi[k]) * s->sizes[k];
        }
        restate(s, row, length, s->working.exponents[j]);
        solution->slack[j] = ldexp(FL_DEPENDENCY_SLACK * size / sqrt(total_weight), s->working.exponents[j]);
    }
}

/* Beyond the intercept. A dense factor has it as a sum of squares, in which nothing cancels. */
static double explained_norm(const solver *s, size_t j) {
    if (s->factor.schur.layout)
        return s->explained[j].hi > 0 ? fl_dd_sqrt(s->explained[j]).hi : 0;
    fl_dd squares = fl_dd_of(0);
    for (size_t k = s->solution->has_intercept; k < s->design.column_count; k++)
        squares = fl_dd_add_product(squares, gram_at(s, k, j), gram_at(s, k, j));
    return fl_dd_sqrt(squares).hi;
}

static fitline_status finish_response(const solver *s, size_t r, fitline_error *error) {
    const fl_solution *solution = s->solution;
    size_t count = s->design.column_count, j = count + r;
    int exponent = s->working.exponents[j];
    fl_response_fit *fit = &solution->responses[r];
    restate(s, s->skipped[j], j + 1, exponent);
    for (size_t k = 0; k < count; k++) {
        double effect = ldexp(fabs(s->skipped[j].hi[k]), s->working.exponents[k] - exponent) * s->norms[k];
        if (!(effect <= NEGLIGIBLE_EFFECT * s->norms[j]))
            fl_dd_set(fit->coefficients, k, fl_dd_negate(fl_dd_get(s->skipped[j], k)));
        double diagonal = fl_factor_entry(solution, k, k).hi;
        if (!isfinite(fit->coefficients.hi[k]) || !isfinite(diagonal) || diagonal == 0)
            return fl_fail_out_of_range(solution, k, error);
    }
    /* A response that varies by no more than its own rounding is constant. */
    bool varies = fl_is_independent(s->spreads[j], s->sizes[j], s->norms[j]);
    exponent += s->sums->weight_exponent / 2;
    fit->residual_norm = varies ? ldexp(s->left_over[j], exponent) : 0;
    fit->residual_low_word = fit->residual_norm > 0 ? ldexp(fit->residual_low_word, exponent) : 0;
    fit->explained_norm = varies ? ldexp(explained_norm(s, j), exponent) : 0;
    return FITLINE_OK;
}

/* The place of the factor among the term's parts, if the term may be in its block; else FL_NONE. */
static size_t place_of_factor(const solver *s, const fl_term *term, size_t factor) {
    for (size_t place = 0; place < term->count && (term->count == 1 || s->form == FL_ANY_FORM); place++) {
        const fl_part *part = fl_term_part(s->design.schema, term, place);
        if (part->kind == FL_CONTRASTS && part->index == factor)
            return place;
    }
    return FL_NONE;
}

/* Of the factors that have many levels, the one in the most columns; or FL_NONE. */
static size_t widest_factor(const solver *s) {
    const fl_schema *schema = s->design.schema;
    size_t widest = FL_NONE, most = 0;
    for (size_t f = 0; f < schema->factor_count; f++) {
        size_t columns = 0;
        for (size_t t = 0; t < schema->term_count && s->design.coding.levels[f].count > FL_FEWEST_ELIMINATED;
             t++)
            if (place_of_factor(s, &schema->terms[t], f) != FL_NONE)
                columns += s->design.first_columns[t + 1] - s->design.first_columns[t];
        widest = columns > most ? f : widest;
        most = fl_max(most, columns);
    }
    return widest;
}

static void choose_block(solver *s) {
    const fl_schema *schema = s->design.schema;
    const size_t *starts = s->design.first_columns;
    size_t factor = widest_factor(s), count = s->design.column_count + schema->response_count;
    if (factor == FL_NONE)
        return;
    s->is_in_block = FL_NEW(s->arena, bool, count);
    s->levels = FL_NEW(s->arena, uint32_t, count);
    for (size_t t = 0; t < schema->term_count && !s->arena->failed; t++) {
        size_t place = place_of_factor(s, &schema->terms[t], factor), choices[FL_MAX_INTERACTION];
        for (size_t j = starts[t]; j < starts[t + 1] && place != FL_NONE; j++) {
            fl_design_choices(&s->design, &schema->terms[t], j - starts[t], choices);
            s->is_in_block[j] = true;
            s->levels[j] = (uint32_t)choices[place];
        }
    }
}

static fitline_status find_design(solver *s, fl_warnings *warnings, fitline_error *error) {
    fl_solution *solution = s->solution;
    const fl_schema *schema = s->leading ? s->leading->schema : s->sums->basis->schema;
    FL_TRY(fl_find_coding(s->arena, s->sums, s->factor.border.kernels, &solution->coding, &s->codes, warnings,
                          error));
    FL_TRY(fl_design_create(s->arena, schema, solution->coding, &s->design, error));
    FL_TRY(fl_solution_init(s->arena, &s->design, solution, error));
    solution->error_bounds = FL_NEW(s->arena, double, solution->column_count + solution->response_count);
    if (s->leading) {
        s->leading->design = s->design;
        s->design.column_count = s->design.first_columns[s->leading->count];
        solution->surplus.columns = solution->column_count - s->design.column_count;
    }
    if (s->form != FL_TRIANGULAR)
        choose_block(s);
    return fl_arena_status(s->arena, error);
}

static fitline_status warn_of_columns(solver *s, fl_warnings *warnings, fitline_error *error) {
    const fl_solution *solution = s->solution;
    bool *is_nearly_dependent = FL_NEW(&s->scratch, bool, solution->column_count);
    FL_TRY(fl_arena_status(&s->scratch, error));
    for (size_t j = solution->has_intercept; j < solution->column_count; j++)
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

static fitline_status solve(solver *s, fl_warnings *warnings, fitline_error *error) {
    fl_solution *solution = s->solution;
    FL_TRY(find_design(s, warnings, error));
    do {
        fl_arena_free(&s->scratch);
        FL_TRY(factor(s, error));
        if (solution->assurance >= FL_NEEDS_REFINEMENT)
            return FITLINE_OK;
    } while (s->has_block_shrunk || mark_dropped(s));
    FL_TRY(keep_inverse(s, error));
    finish_inverse(s);
    for (size_t r = 0; r < solution->response_count; r++)
        FL_TRY(finish_response(s, r, error));
    for (size_t j = s->design.column_count; j < solution->column_count; j++)
        solution->is_dropped[j] = true;
    return warn_of_columns(s, warnings, error);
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

static fitline_status start_solver(solver s, const fitline_run *run, fl_warnings *warnings,
                                   fitline_error *error) {
    const fl_sums *sums = s.sums;
    FL_TRY(fl_require_rows(sums, warnings, error));
    *s.solution = (fl_solution){
        .rows = sums->rows, .incomplete = sums->incomplete, .log_weights = sums->log_weights.hi};
    s.factor =
        (fl_block_cholesky){keeps, keeps_in_block, &s, .border = {.is_exact = sums->is_exact, .run = run}};
    FL_TRY(fl_kernels_select(run, &s.factor.border.kernels, error));
    fitline_status status = solve(&s, warnings, error);
    fl_arena_free(&s.scratch);
    return status;
}

fitline_status fl_solve(fl_arena *arena, const fl_sums *sums, fl_factor_form form, const fitline_run *run,
                        fl_solution *solution, fl_warnings *warnings, fitline_error *error) {
    return start_solver((solver){.arena = arena, .sums = sums, .form = form, .solution = solution}, run,
                        warnings, error);
}

fitline_status fl_solve_leading(fl_arena *arena, const fl_sums *sums, fl_leading_terms *leading,
                                const fitline_run *run, fl_solution *solution, fl_warnings *warnings,
                                fitline_error *error) {
    solver s = {
        .arena = arena, .sums = sums, .leading = leading, .form = FL_TRIANGULAR, .solution = solution};
    return start_solver(s, run, warnings, error);
}

fitline_status fl_solve_within(fl_arena *arena, const fl_sums *sums, const fl_absorbing *absorbing,
                               const fitline_run *run, fl_solution *solution, fl_warnings *warnings,
                               fitline_error *error) {
    solver s = {
        .arena = arena, .sums = sums, .absorbing = absorbing, .form = FL_TRIANGULAR, .solution = solution};
    return start_solver(s, run, warnings, error);
}
