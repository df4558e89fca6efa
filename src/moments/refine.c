/* Rounding harms the sums only along combinations of columns that nearly cancel. So each cancelling column j
 * is exchanged for its remainder r = c'x, with c_j = 1, and a pass measures the products of r, which are then
 * good to 16 digits of their own size. Undoing the exchange in double-double gives sums whose errors cancel
 * where the columns do:
 *
 *     x_j'x_m = r'x_m - the sum over k other than j of c_k x_k'x_m */
#include "moments/refine.h"

#include "linalg/cholesky.h"
#include "linalg/rank.h"
#include "moments/precision.h"
#include "moments/remainders.h"

/* A part of a combination this small is rounding. Any combination will do, and a sparse one is quicker. */
static const double NEGLIGIBLE_PART = 0x1p-36;
/* Below this share of its column, a remainder's errors are less than those of exact sums. */
static const double NEGLIGIBLE_REMAINDER = 0x1p-28;

typedef struct {
    fl_arena arena;
    const fl_cell_sums *cells;
    size_t size, first_response;
    uint32_t *monomials; /* for each column */
    double *norms, *exchanged_norms;
    size_t *cancelling; /* the columns */
    size_t count, most;
    size_t *numbers; /* for each column, its place in that list or FL_NONE */
    double *combinations;
    fl_dd *products;
    bool has_failed;
} refiner;

static size_t place_of(const refiner *r, size_t i, size_t j) {
    size_t a = r->monomials[i], b = r->monomials[j];
    return fl_min(a, b) * r->cells->shape->stride + fl_max(a, b);
}

static fl_dd *products_of(const refiner *r, size_t column) {
    return r->products + r->numbers[column] * (r->size + r->count);
}

/* With remainders in the place of the cancelling columns. */
static fl_dd exchanged_sum(const refiner *r, size_t i, size_t j) {
    if (r->numbers[i] != FL_NONE)
        return products_of(r, i)[r->numbers[j] == FL_NONE ? j : r->size + r->numbers[j]];
    return r->numbers[j] != FL_NONE ? products_of(r, j)[i] : fl_dd_get(r->cells->sums, place_of(r, i, j));
}

static double cancelled_squares(const refiner *r, size_t j, const double *combination) {
    return fl_size_of_combination(combination, r->exchanged_norms, j + 1).squares;
}

static bool notes_cancellation(void *context, size_t j, fl_dd left_over, fl_dd_array combination) {
    refiner *r = context;
    bool is_sound = fl_keeps_digits(cancelled_squares(r, j, combination.hi), left_over.hi, FL_REFINED_DIGITS);
    if (r->norms[j] == 0 || (is_sound && j < r->first_response))
        return r->norms[j] > 0;
    r->has_failed |= r->count == r->most;
    if (r->has_failed)
        return false;
    for (size_t k = 0; k <= j; k++)
        if (fabs(combination.hi[k]) * r->norms[k] > NEGLIGIBLE_PART * r->norms[j])
            r->combinations[r->count * r->size + k] = combination.hi[k];
    r->cancelling[r->count] = j;
    r->numbers[j] = r->count++;
    return false;
}

/* After the exchange, a column may still cancel only if the solver will take it for nothing anyway. */
static bool checks_exchange(void *context, size_t j, fl_dd left_over, fl_dd_array combination) {
    refiner *r = context;
    double cancelled = cancelled_squares(r, j, combination.hi);
    if (cancelled > 0 && fl_keeps_digits(cancelled, left_over.hi, FL_REFINED_DIGITS))
        return true;
    r->has_failed |= !(sqrt(cancelled) <= NEGLIGIBLE_REMAINDER * r->norms[j] &&
                       sqrt(fabs(left_over.hi)) <= FL_ARITHMETIC_NOISE / 4 * r->norms[j]);
    return false;
}

static fitline_status factor(refiner *r, fl_cholesky c, fitline_error *error) {
    FL_TRY(fl_kernels_select(c.run, &c.kernels, error));
    FL_TRY(fl_cholesky_init(&c, r->size, &r->arena, &r->arena, error));
    for (size_t i = 0; i < r->size; i++) {
        for (size_t j = i; j < r->size; j++)
            c.gram.hi[i * c.stride + j] = exchanged_sum(r, i, j).hi;
        r->exchanged_norms[i] = sqrt(c.gram.hi[i * c.stride + i]);
    }
    return fl_cholesky_run(&c, error);
}

/* `value` less the parts of cancelling column j's combination, other than j, times `others`. */
static fl_dd less_parts(const refiner *r, size_t j, fl_dd value, const fl_dd *others) {
    const double *combination = r->combinations + r->numbers[j] * r->size;
    for (size_t k = 0; k < j; k++)
        if (combination[k] != 0)
            value = fl_dd_add_product(value, fl_dd_of(-combination[k]), others[k]);
    return value;
}

/* A combination has no part in another cancelling column, so one side can be undone after the other. */
static void undo_exchange(const refiner *r, fl_dd *column) {
    for (const size_t *j = r->cancelling; j < r->cancelling + r->count; j++)
        for (const size_t *i = r->cancelling; i < r->cancelling + r->count; i++)
            products_of(r, *j)[*i] = less_parts(r, *i, exchanged_sum(r, *j, *i), products_of(r, *j));
    for (int are_cancelling = 0; are_cancelling <= 1; are_cancelling++)
        for (size_t m = 0; m < r->size; m++) {
            if ((r->numbers[m] != FL_NONE) != are_cancelling)
                continue;
            for (size_t k = 0; k < r->size; k++)
                column[k] = fl_dd_get(r->cells->sums, place_of(r, k, m));
            for (const size_t *j = r->cancelling; j < r->cancelling + r->count; j++)
                fl_dd_set(r->cells->sums, place_of(r, *j, m),
                          less_parts(r, *j, products_of(r, *j)[m], column));
        }
}

/* Responses come last and are always exchanged, for their residuals, which refines the estimates. */
static void order_columns(refiner *r, const fl_basis *basis) {
    const fl_schema *schema = basis->schema;
    size_t front = 0, back = r->size;
    for (uint32_t m = 0; m < r->size; m++) {
        const fl_monomial *monomial = &basis->monomials[m];
        bool is_response = false;
        for (size_t i = 0; i < schema->response_count && monomial->degree == 1; i++)
            is_response |= monomial->of[0].variable == schema->responses[i].variable;
        r->monomials[is_response ? --back : front++] = m;
    }
    r->first_response = front;
}

static fitline_status refine(refiner *r, fl_bound_moments *moments, fitline_data *data,
                             const fitline_run *run, fitline_error *error) {
    fl_arena *arena = &r->arena;
    r->monomials = FL_NEW(arena, uint32_t, r->size);
    r->norms = FL_NEW(arena, double, r->size);
    r->exchanged_norms = FL_NEW(arena, double, r->size);
    r->cancelling = FL_NEW(arena, size_t, r->most);
    r->numbers = FL_NEW(arena, size_t, r->size);
    r->combinations = FL_NEW(arena, double, r->most * r->size);
    r->products = FL_NEW(arena, fl_dd, r->most * (r->size + r->most));
    fl_dd *column = FL_NEW(arena, fl_dd, r->size);
    FL_TRY(fl_arena_status(arena, error));
    order_columns(r, &moments->basis);
    for (size_t j = 0; j < r->size; j++) {
        r->norms[j] = sqrt(r->cells->sums.hi[place_of(r, j, j)]);
        r->numbers[j] = FL_NONE;
    }
    FL_TRY(factor(r, (fl_cholesky){.keeps = notes_cancellation, .context = r, .run = run}, error));
    if (r->count > 0 && !r->has_failed) {
        const fl_remainders remainders = {r->monomials, r->combinations, r->count, r->products};
        FL_TRY(fl_measure_remainders(moments, data, run, &remainders, error));
        FL_TRY(factor(r, (fl_cholesky){.keeps = checks_exchange, .context = r, .run = run}, error));
    }
    if (r->count > 0 && !r->has_failed)
        undo_exchange(r, column);
    moments->sums.is_exact = !r->has_failed;
    return FITLINE_OK;
}

fitline_status fl_refine_sums(fl_bound_moments *moments, fitline_data *data, const fitline_run *run,
                              fitline_error *error) {
    /* More remainders than this would cost as much as exact sums. */
    size_t size = moments->basis.monomial_count;
    refiner r = {.cells = &moments->sums.cells[0], .size = size, .most = 3 + size / 8};
    fitline_status status = refine(&r, moments, data, run, error);
    fl_arena_free(&r.arena);
    return status;
}
