/* Many small regressions. Rows are added with a sum in each lane, and solved with a group in each lane. */
#include "kernels/simd/text_vector.h"

enum {
    WIDTH = FL_RECORD_COLUMNS,
    HEAD_VECTORS = WIDTH / LANES,
    MOST_VECTORS = (WIDTH + WIDTH * (WIDTH + 1) / 2 + FL_MAX_LANES) / LANES,
    ROWS_AHEAD = 48,
    /* Low words grow with each row, so they are folded into the high ones this often. */
    RENORMALISING_ROWS = 256
};

/* The general solver drops a column, or warns of it, far below these shares of its squared size. */
static const double CLEAR_OF_ROUNDING = 0x1p-80;
static const double CLEAR_OF_DEPENDENCE = 1e-7;
static const double CLEAR_OF_ZERO = 0x1p-160;

/* table[index], from WIDTH values. */
FL_INLINE reals pick(const double *table, integers index) {
#if defined(__AVX512F__)
    return _mm512_permutexvar_pd((__m512i)index, load(table));
#else
    return look_up(table, index);
#endif
}

/* What each slot of a record is. */
typedef struct {
    integers is_product[MOST_VECTORS], left[MOST_VECTORS], right[MOST_VECTORS];
    integers is_origin[HEAD_VECTORS], is_total[HEAD_VECTORS]; /* of the value in the same place in a row */
} lane_plan;

static lane_plan plan_lanes(const fl_records *records) {
    lane_plan plan = {0};
    for (size_t i = 0, product = 0; i < records->columns; i++)
        for (size_t j = i; j < records->columns; j++) {
            size_t slot = fl_record_slot(records, product++);
            plan.is_product[slot / LANES][slot % LANES] = -1;
            plan.left[slot / LANES][slot % LANES] = (int64_t)i;
            plan.right[slot / LANES][slot % LANES] = (int64_t)j;
        }
    for (size_t slot = 0; slot < WIDTH; slot++) {
        plan.is_origin[slot / LANES][slot % LANES] = slot > 0 && slot < records->columns ? -1 : 0;
        plan.is_total[slot / LANES][slot % LANES] = slot == 0 || slot == records->columns ? -1 : 0;
    }
    return plan;
}

FL_INLINE reals masked(reals value, integers mask) {
    return (reals)((integers)value & mask);
}

/* A group's first row becomes its origin. */
FL_INLINE void fetch_origin(const lane_plan *plan, const double *row, double *record,
                            reals origin[HEAD_VECTORS]) {
    if (__builtin_expect(record[0] == 0, 0))
        for (size_t v = 0; v < HEAD_VECTORS; v++)
            store(record + v * LANES, masked(load(row + v * LANES), plan->is_origin[v]));
    UNROLLED
    for (size_t v = 0; v < HEAD_VECTORS; v++)
        origin[v] = masked(load(record + v * LANES), plan->is_origin[v]);
}

/* `weight` is NULL if there are none. */
FL_INLINE void add_row(const lane_plan *plan, const double *row, const double *weight,
                       const reals origin[HEAD_VECTORS], size_t slots, double *record) {
    double hi[WIDTH], lo[WIDTH];
    UNROLLED
    for (size_t v = 0; v < HEAD_VECTORS; v++) {
        pairs shifted = exact_sum(load(row + v * LANES), -origin[v]);
        store(hi + v * LANES, shifted.hi);
        store(lo + v * LANES, shifted.lo);
    }
    bool renormalises = (uint32_t)(int64_t)record[0] % RENORMALISING_ROWS == RENORMALISING_ROWS - 1;
    for (size_t v = 0; v < slots / LANES; v++) {
        pairs left = {pick(hi, plan->left[v]), pick(lo, plan->left[v])};
        if (weight)
            left = pair_product(left, (pairs){splat(*weight), {0}});
        pairs term = pair_product(left, (pairs){pick(hi, plan->right[v]), pick(lo, plan->right[v])});
        term = (pairs){masked(term.hi, plan->is_product[v]), masked(term.lo, plan->is_product[v])};
        if (weight && v < HEAD_VECTORS)
            term.hi += masked(load(row + v * LANES), plan->is_total[v]);
        pairs sum = pair_sum((pairs){load(record + v * LANES), load(record + slots + v * LANES)}, term);
        if (__builtin_expect(renormalises, 0))
            sum = exact_sum(sum.hi, sum.lo);
        store(record + v * LANES, sum.hi);
        store(record + slots + v * LANES, sum.lo);
    }
}

FL_INLINE void add_rows(const fl_records records, const double *rows, const uint32_t *codes, size_t count,
                        size_t slots, bool is_weighted) {
    const lane_plan plan = plan_lanes(&records);
    const size_t width = fl_record_row_size(&records);
    reals origin[HEAD_VECTORS] = {0};
    for (size_t r = 0; r < count; r++, rows += width) {
        double *record = records.values + codes[r] * 2 * slots;
        /* In sorted data each row would otherwise wait for the last one's sums, which lie beside the origin.
         */
        if (r == 0 || codes[r] != codes[r - 1])
            fetch_origin(&plan, rows, record, origin);
        const double *later = records.values + codes[fl_min(r + ROWS_AHEAD, count - 1)] * 2 * slots;
        for (size_t line = 0; line < 2 * slots; line += FL_MAX_LANES)
            __builtin_prefetch(later + line, 1);
        add_row(&plan, rows, is_weighted ? rows + width - 1 : NULL, origin, slots, record);
    }
}

void FL_KERNEL(add_to_records)(const fl_records *records, const double *rows, const uint32_t *codes,
                               size_t count) {
    size_t slots = fl_record_slots(records);
    if (records->is_weighted)
        add_rows(*records, rows, codes, count, slots, true);
    else if (slots == FL_MAX_LANES)
        add_rows(*records, rows, codes, count, FL_MAX_LANES, false);
    else
        add_rows(*records, rows, codes, count, slots, false);
}

/* Gram-Schmidt on the sums, as in linalg/cholesky.h, but with no column skipped. */
typedef struct {
    size_t size;
    pairs gram[WIDTH][WIDTH];
    pairs combinations[WIDTH][WIDTH]; /* row j: the user's columns that make up what is left of column j */
    reals sizes[WIDTH];               /* a bound on the squared norm of each of the user's columns */
    reals inverse_pivots[WIDTH];
    reals rows, explained;
    integers is_ordinary;
} lane_fits;

FL_INLINE pairs reciprocal(pairs value) {
    reals first = 1 / value.hi;
    return (pairs){first, first * (fused(-value.hi, first, splat(1)) - value.lo * first)};
}

FL_INLINE pairs less_product(pairs value, pairs a, pairs b) {
    pairs sum = pair_sum(value, pair_product((pairs){-a.hi, -a.lo}, b));
    return exact_sum(sum.hi, sum.lo);
}

FL_INLINE reals across(const double *const heads[LANES], size_t place) {
    double values[LANES];
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++)
        values[lane] = heads[lane][place];
    return load(values);
}

static void load_groups(const fl_records *records, const uint32_t *codes, size_t count, lane_fits *f) {
    size_t slots = fl_record_slots(records);
    const double *heads[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        heads[lane] = fl_record_of(records, codes[fl_min(lane, count - 1)]).hi;
    f->size = records->columns;
    for (size_t i = 0, product = 0; i < f->size; i++) {
        for (size_t j = i; j < f->size; j++) {
            size_t slot = fl_record_slot(records, product++);
            f->gram[i][j] = exact_sum(across(heads, slot), across(heads, slots + slot));
            f->combinations[j][i] = (pairs){splat(i == j), {0}};
        }
        reals origin = across(heads, i);
        if (i == 0) {
            f->rows = origin;
            f->sizes[0] = f->gram[0][0].hi;
        } else {
            f->combinations[i][0].hi = -origin;
            f->sizes[i] = 2 * (f->gram[i][i].hi + origin * origin * f->gram[0][0].hi);
        }
    }
}

static void reduce_columns(lane_fits *f) {
    size_t response = f->size - 1;
    reals spreads[WIDTH] = {0};
    f->explained = (reals){0};
    f->is_ordinary = f->rows > (double)response;
    for (size_t j = 0; j < f->size; j++) {
        reals size = {0}, left_over = f->gram[j][j].hi;
        for (size_t k = 0; k <= j; k++)
            size += f->combinations[j][k].hi * f->combinations[j][k].hi * f->sizes[k];
        f->is_ordinary &= left_over > CLEAR_OF_ROUNDING * size;
        if (j == response)
            return;
        f->is_ordinary &= left_over > CLEAR_OF_DEPENDENCE * spreads[j];
        pairs inverse = reciprocal(f->gram[j][j]);
        f->inverse_pivots[j] = inverse.hi + inverse.lo;
        for (size_t i = j + 1; i < f->size; i++) {
            pairs share = pair_product(f->gram[j][i], inverse);
            for (size_t k = i; k < f->size; k++)
                f->gram[i][k] = less_product(f->gram[i][k], share, f->gram[j][k]);
            for (size_t k = 0; k <= j; k++)
                f->combinations[i][k] = less_product(f->combinations[i][k], share, f->combinations[j][k]);
            if (j == 0)
                spreads[i] = f->gram[i][i].hi;
            else if (i == response)
                f->explained += (share.hi + share.lo) * f->gram[j][i].hi;
        }
    }
}

static void store_fits(lane_fits *f, size_t count, fl_small_fit *fits) {
    size_t response = f->size - 1;
    for (size_t k = 0; k < response; k++) {
        reals estimate = -f->combinations[response][k].hi, variance = {0};
        for (size_t j = k; j < response; j++)
            variance += f->combinations[j][k].hi * f->combinations[j][k].hi * f->inverse_pivots[j];
        f->is_ordinary &= estimate * estimate * f->sizes[k] > CLEAR_OF_ZERO * f->sizes[response];
        for (size_t lane = 0; lane < count; lane++) {
            fits[lane].estimates[k] = estimate[lane];
            fits[lane].variances[k] = variance[lane];
        }
    }
    for (size_t lane = 0; lane < count; lane++) {
        fits[lane].residual_squares = f->gram[response][response].hi[lane];
        fits[lane].explained_squares = f->explained[lane];
        fits[lane].is_ordinary = f->is_ordinary[lane];
    }
}

void FL_KERNEL(solve_records)(const fl_records *records, const uint32_t *codes, size_t count,
                              fl_small_fit *fits) {
    size_t size = 2 * fl_record_slots(records);
    lane_fits f = {0};
    for (size_t first = 0; first < count; first += LANES) {
        for (size_t next = first + LANES; next < fl_min(first + (size_t)2 * LANES, count); next++)
            for (size_t line = 0; line < size; line += FL_MAX_LANES)
                __builtin_prefetch(fl_record_of(records, codes[next]).hi + line);
        load_groups(records, codes + first, count - first, &f);
        reduce_columns(&f);
        store_fits(&f, fl_min(LANES, count - first), fits + first);
    }
}
