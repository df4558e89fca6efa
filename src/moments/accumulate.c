#include "moments/accumulate.h"

#include <string.h>

#include "kernels/dense_kernels.h"
#include "linalg/column_products.h"
#include "moments/cluster_sums.h"
#include "moments/origin.h"

/* A column for each monomial of the basis. */
typedef struct {
    fl_dd_array *columns; /* `lo` is NULL where it would be all zeros */
    fl_dd_array storage;
    bool has_lows;
} column_set;

/* Room to list one group's columns. */
typedef struct {
    const double **hi, **lo;
    double *norms;
} column_view;

/* A monomial of degree 2 or more is the product of two earlier ones. */
typedef struct {
    uint32_t lower, linear;
} recipe;

struct fl_accumulator {
    const fl_basis *basis;
    const fl_kernels *kernels;
    size_t stride;
    recipe *recipes;
    column_set plain, weighted;
    column_view left, right;
    double *ones, *zeros, *weights;
    uint32_t *records;
    fl_origin *spare_origins;
};

static column_set create_set(fl_arena *arena, size_t count, size_t stride) {
    return (column_set){FL_NEW(arena, fl_dd_array, count), fl_dd_scratch_create(arena, count * stride),
                        false};
}

static column_view create_view(fl_arena *arena, size_t count) {
    return (column_view){FL_NEW(arena, const double *, count), FL_NEW(arena, const double *, count),
                         FL_NEW(arena, double, count)};
}

fl_accumulator *fl_accumulator_create(fl_arena *arena, const fl_basis *basis, const fl_kernels *kernels,
                                      size_t block_rows) {
    fl_accumulator *a = FL_NEW(arena, fl_accumulator, 1);
    if (!a)
        return NULL;
    size_t count = basis->monomial_count, stride = block_rows + FL_MAX_LANES;
    *a = (fl_accumulator){.basis = basis,
                          .kernels = kernels,
                          .stride = stride,
                          .recipes = FL_NEW(arena, recipe, count),
                          .plain = create_set(arena, count, stride),
                          .weighted = create_set(arena, basis->is_weighted ? count : 0, stride),
                          .left = create_view(arena, count),
                          .right = create_view(arena, count),
                          .ones = FL_NEW(arena, double, stride),
                          .zeros = FL_NEW(arena, double, stride),
                          .weights = FL_NEW(arena, double, basis->is_weighted ? stride : 0),
                          .records = FL_NEW(arena, uint32_t, stride),
                          .spare_origins = FL_NEW(arena, fl_origin, basis->variable_count)};
    if (arena->failed)
        return NULL;
    for (size_t row = 0; row < stride; row++)
        a->ones[row] = 1;
    for (size_t m = 0; m < count; m++) {
        const fl_monomial *monomial = &basis->monomials[m];
        if (monomial->degree < 2)
            continue;
        fl_monomial lower = fl_monomial_times(*monomial, monomial->of[0].variable, -1);
        fl_monomial linear = fl_monomial_times((fl_monomial){0}, monomial->of[0].variable, 1);
        a->recipes[m] = (recipe){fl_basis_find(basis, &lower), fl_basis_find(basis, &linear)};
    }
    return a;
}

/* One of many columns is read so often that a copy repays the loads that would straddle cache lines. */
static bool repays_copy(const double *column, size_t columns) {
    enum { FEWEST_COLUMNS = 32 };
    return columns >= FEWEST_COLUMNS && (uintptr_t)column % sizeof(double[FL_MAX_LANES]) != 0;
}

static fl_dd_array shifted(const fl_accumulator *a, const double *values, size_t count, fl_origin origin,
                           bool is_exact, fl_dd_array own) {
    bool is_unchanged = origin.shift == 0 && origin.exponent == 0;
    if (is_unchanged && count % FL_MAX_LANES == 0 && !repays_copy(values, a->basis->monomial_count))
        return (fl_dd_array){(double *)values, NULL};
    double scale = origin.exponent ? ldexp(1, -origin.exponent) : 1;
    double *lo = is_exact && origin.shift != 0 ? own.lo : NULL;
    bool has_lows = a->kernels->shift(values, count, scale, origin.shift * scale, own.hi, lo);
    return (fl_dd_array){own.hi, has_lows ? own.lo : NULL};
}

const fl_dd_array *fl_monomial_columns(fl_accumulator *a, const fl_rows *rows, const fl_sums *sums) {
    column_set *set = &a->plain;
    size_t padded = fl_round_up(rows->count, FL_MAX_LANES);
    set->has_lows = false;
    for (size_t m = 0; m < a->basis->monomial_count; m++) {
        const fl_monomial *monomial = &a->basis->monomials[m];
        size_t v = monomial->of[0].variable;
        fl_dd_array own = fl_dd_from(set->storage, m * a->stride);
        if (monomial->degree == 1 && rows->room) /* in place, which halves the use of the cache */
            own.hi = rows->room + v * rows->room_stride;
        if (monomial->degree == 0)
            own = shifted(a, a->ones, rows->count, (fl_origin){0}, false, own);
        else if (monomial->degree == 1)
            own = shifted(a, rows->variables[v], rows->count, sums->origins[v], sums->is_exact, own);
        else
            a->kernels->multiply(set->columns[a->recipes[m].lower], set->columns[a->recipes[m].linear],
                                 padded, own);
        set->columns[m] = own;
        set->has_lows |= own.lo != NULL;
    }
    return set->columns;
}

void fl_accumulator_fit_origin(fl_accumulator *a, const fl_rows *rows, fl_sums *sums) {
    if (rows->count > 0)
        fl_fit_origin(sums, rows, a->kernels,
                      &(fl_origin_scratch){a->spare_origins, a->plain.storage.hi, a->weights});
}

static void fill_weighted_columns(fl_accumulator *a, const fl_rows *rows, const fl_sums *sums) {
    size_t padded = fl_round_up(rows->count, FL_MAX_LANES);
    fl_origin origin = {.exponent = sums->weight_exponent};
    fl_dd_array weights =
        shifted(a, rows->weights, rows->count, origin, false, (fl_dd_array){a->weights, NULL});
    for (size_t m = 0; m < a->basis->monomial_count; m++) {
        a->weighted.columns[m] = fl_dd_from(a->weighted.storage, m * a->stride);
        if (sums->is_exact)
            a->kernels->multiply(weights, a->plain.columns[m], padded, a->weighted.columns[m]);
        else
            a->kernels->dense->multiply(weights.hi, a->plain.columns[m].hi, padded,
                                        a->weighted.columns[m].hi);
    }
    a->weighted.has_lows = true;
}

/* One logarithm serves for as many weights as can be multiplied without leaving the range of doubles. */
static fl_dd sum_of_logs(const double *weights, size_t count) {
    fl_dd sum = fl_dd_of(0);
    double product = 1;
    for (size_t row = 0; row < count; row++) {
        double next = product * weights[row];
        if (next < 0x1p-900 || next > 0x1p900) {
            sum = fl_dd_add(sum, fl_dd_of(log(product)));
            next = weights[row];
        }
        product = next;
    }
    return fl_dd_add(sum, fl_dd_of(log(product)));
}

static fl_column_cursors look_at(const fl_accumulator *a, const column_set *set, const fl_group *group,
                                 bool has_lows, const column_view *view) {
    for (size_t i = 0; i < group->monomial_count; i++) {
        fl_dd_array column = set->columns[group->monomials[i]];
        view->hi[i] = column.hi;
        view->lo[i] = column.lo ? column.lo : a->zeros;
    }
    return (fl_column_cursors){group->monomial_count, view->hi, has_lows ? view->lo : NULL, view->norms};
}

static void add_dense(fl_accumulator *a, const fl_rows *rows, const column_set *set,
                      const fl_cell_sums *cells, bool is_exact) {
    const fl_cell_shape *shape = cells->shape;
    fl_column_cursors right = look_at(a, &a->plain, shape->right, set->has_lows, &a->right);
    fl_column_cursors left = set == &a->plain ? right : look_at(a, set, shape->left, true, &a->left);
    fl_add_column_products(a->kernels, &(fl_column_products){.left = set == &a->plain ? &right : &left,
                                                             .right = &right,
                                                             .rows = fl_round_up(rows->count, FL_MAX_LANES),
                                                             .is_exact = is_exact,
                                                             .sums = cells->sums,
                                                             .stride = shape->stride,
                                                             .prefetch = rows->block->prefetch});
}

static fitline_status add_to_cells(fl_accumulator *a, const fl_rows *rows, fl_sums *sums, fl_cell_sums *cells,
                                   fitline_error *error) {
    const fl_cell_shape *shape = cells->shape;
    const column_set *left = rows->weights && shape->is_weighted ? &a->weighted : &a->plain;
    if (shape->factors.count == 0) {
        FL_TRY(fl_cell_sums_add(cells, sums->arena, NULL, a->records, error));
        add_dense(a, rows, left, cells, sums->is_exact || !shape->is_weighted);
        return FITLINE_OK;
    }
    FL_TRY(fl_cell_sums_add_rows(cells, sums->arena, rows->factors, rows->count, a->records, error));
    bool is_a_count = left == &a->plain && fl_record_size(shape) == 1;
    if (is_a_count) {
        for (size_t row = 0; row < rows->count; row++)
            cells->sums.hi[a->records[row]] += 1;
        return FITLINE_OK;
    }
    fl_column_cursors lefts = look_at(a, left, shape->left, left->has_lows, &a->left);
    fl_column_cursors rights = look_at(a, &a->plain, shape->right, left->has_lows, &a->right);
    fl_scattered_products products = {.left = fl_columns_of(&lefts),
                                      .right = fl_columns_of(&rights),
                                      .rows = rows->count,
                                      .records = a->records,
                                      .sums = cells->sums,
                                      .stride = shape->stride};
    a->kernels->add_scattered_products(&products);
    return FITLINE_OK;
}

fitline_status fl_accumulate(fl_accumulator *a, const fl_rows *rows, fl_sums *sums, fitline_error *error) {
    sums->incomplete += (int64_t)rows->incomplete;
    if (rows->count == 0)
        return FITLINE_OK;
    fl_accumulator_fit_origin(a, rows, sums);
    fl_monomial_columns(a, rows, sums);
    if (rows->weights)
        fill_weighted_columns(a, rows, sums);
    if (rows->weights && a->basis->has_log_weights)
        sums->log_weights = fl_dd_add(sums->log_weights, sum_of_logs(rows->weights, rows->count));
    for (size_t t = 0; t < a->basis->shape_count; t++)
        FL_TRY(add_to_cells(a, rows, sums, &sums->cells[t], error));
    if (sums->clusters)
        FL_TRY(fl_cluster_sums_add(sums->clusters, a->kernels, rows,
                                   rows->weights ? a->weighted.columns : a->plain.columns, a->plain.columns,
                                   a->records, error));
    sums->rows += (int64_t)rows->count;
    return FITLINE_OK;
}
