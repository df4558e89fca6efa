#include "inference/covariance.h"

#include "kernels/dense_kernels.h"

void fl_to_coordinates(const fl_solution *solution, fl_dd *vector) {
    const fl_arrowhead *layout = solution->layout;
    for (size_t place = fl_border_count(layout, solution->column_count); place-- > 0;) {
        size_t j = fl_border_column(layout, place), length = fl_factor_row_length(solution, j);
        if (solution->is_dropped[j]) {
            vector[j] = fl_dd_of(0);
            continue;
        }
        fl_dd_array row = fl_factor_row(solution, j);
        fl_dd own = fl_dd_divide(vector[j], fl_dd_get(row, j));
        for (size_t k = 0; k < length && own.hi != 0; k++)
            if (row.hi[k] != 0)
                vector[k] = fl_dd_add_product(vector[k], fl_dd_negate(own), fl_dd_get(row, k));
        vector[j] = own;
    }
    for (size_t j = layout ? solution->column_count : 0; j-- > 0;) {
        if (!fl_is_in_block(layout, j) || vector[j].hi == 0)
            continue;
        fl_dd_array row = fl_factor_row(solution, j);
        vector[j] = fl_dd_divide(vector[j], fl_dd_get(row, j));
        for (const size_t *k = fl_level_of(layout, j).columns; *k < j; k++)
            vector[*k] = fl_dd_add_product(vector[*k], fl_dd_negate(vector[j]), fl_dd_get(row, *k));
    }
}

/* Replaces entry k by its multiple of column k of M, which it adds to the rest. */
static void whiten_entry(const fl_solution *solution, size_t k, fl_dd *vector) {
    const fl_arrowhead *layout = solution->layout;
    size_t end = fl_border_count(layout, solution->column_count);
    fl_dd own = vector[k];
    if (own.hi == 0)
        return;
    vector[k] = fl_dd_of(0);
    fl_column_list level = fl_level_of(layout, k);
    for (const size_t *j = level.columns; level.count-- > 0; j++)
        vector[*j] = fl_dd_add_product(vector[*j], own, fl_factor_entry(solution, *j, k));
    for (size_t place = fl_border_place(layout, k); place < end; place++) {
        size_t j = fl_border_column(layout, place);
        if (!solution->is_dropped[j])
            vector[j] = fl_dd_add_product(vector[j], own, fl_factor_entry(solution, j, k));
    }
}

void fl_whiten(const fl_solution *solution, fl_dd *vector) {
    const fl_arrowhead *layout = solution->layout;
    for (size_t place = fl_border_count(layout, solution->column_count); place-- > 0;)
        whiten_entry(solution, fl_border_column(layout, place), vector);
    for (size_t k = layout ? solution->column_count : 0; k-- > 0;)
        if (fl_is_in_block(layout, k))
            whiten_entry(solution, k, vector);
}

fl_dd *fl_direction_of_intercept(fl_arena *arena, const fl_solution *solution) {
    size_t count = solution->column_count;
    fl_dd *vector = FL_NEW(arena, fl_dd, count);
    double share;
    if (vector && solution->has_intercept && !solution->is_dropped[0]) {
        vector[0] = fl_dd_of(1);
        fl_to_coordinates(solution, vector);
        fl_orthonormalize(vector, 0, count, count, &share);
    }
    return vector;
}

void fl_project_out(const fl_dd *unit, size_t length, size_t stride, fl_dd *vector) {
    fl_dd along = fl_dd_negate(fl_exact_dot(vector, unit, length));
    for (size_t i = 0; i < stride; i++)
        vector[i] = fl_dd_add_product(vector[i], along, unit[i]);
}

fl_dd *fl_coordinates_of_fit(fl_arena *arena, const fl_solution *solution, size_t response) {
    fl_dd *vector = FL_NEW(arena, fl_dd, solution->column_count);
    if (!vector)
        return NULL;
    for (size_t k = 0; k < solution->column_count; k++)
        vector[k] = fl_dd_get(solution->responses[response].coefficients, k);
    fl_to_coordinates(solution, vector);
    return vector;
}

static fl_dd_array meat_row(const fl_meat *meat, size_t column) {
    size_t start = fl_stored_row(meat->layout, column) * meat->stride;
    return (fl_dd_array){meat->matrix.hi + start, meat->matrix.lo ? meat->matrix.lo + start : NULL};
}

static void add_entries(const fl_meat *meat, fl_column_list rows, size_t column, double multiple,
                        fl_dd_array image) {
    for (size_t i = 0; i < rows.count; i++) {
        size_t j = rows.columns[i];
        fl_dd entry = fl_meat_at(meat, j, column);
        if (image.lo && meat->matrix.lo)
            fl_dd_set(image, j, fl_dd_add_product(fl_dd_get(image, j), fl_dd_of(multiple), entry));
        else
            image.hi[j] += multiple * entry.hi;
    }
}

/* Adds the multiples of the block's columns, which no row holds. */
static void add_block_columns(const fl_meat *meat, const double *vector, size_t count, fl_dd_array image) {
    const fl_arrowhead *layout = meat->layout;
    for (size_t j = 0; j < count; j++) {
        if (vector[j] == 0 || !fl_is_in_block(layout, j))
            continue;
        add_entries(meat, (fl_column_list){layout->border_count, layout->border}, j, vector[j], image);
        if (!meat->between)
            add_entries(meat, fl_level_of(layout, j), j, vector[j], image);
    }
    if (meat->between)
        fl_add_level_scores_times(meat->between, layout, vector, image.hi);
}

void fl_meat_times(const fl_kernels *kernels, const fl_meat *meat, const double *vector, size_t count,
                   fl_dd_array image) {
    fl_clear(image.hi, fl_round_up(count, FL_MAX_LANES));
    fl_clear(image.lo, fl_round_up(count, FL_MAX_LANES));
    if (!meat->matrix.hi)
        fl_copy(image.hi, vector, count);
    for (size_t j = 0; j < count && meat->matrix.hi; j++)
        if (vector[j] != 0 && !fl_is_in_block(meat->layout, j))
            kernels->add_multiple(fl_dd_of(vector[j]), meat_row(meat, j), meat->stride, image);
    if (meat->layout)
        add_block_columns(meat, vector, count, image);
}

/* v'Bv, and the sums of v^2 and of v^2 times B's diagonal, by which its rounding is judged. */
typedef struct {
    double value, squares, diagonal;
    bool is_exact;
} variance;

static void measure(variance *v, const fl_meat *meat, size_t column, double entry) {
    v->squares += entry * entry;
    v->diagonal += entry * entry * (meat->matrix.hi ? fabs(meat_row(meat, column).hi[column]) : 0);
}

static bool needs_low_words(const fl_meat *meat, const variance *v) {
    return meat->matrix.lo && v->diagonal > FL_TOLERATED_CANCELLATION * v->value;
}

/* The classical covariance is the identity, so a variance that is tiny beside 1 is of scores that are 0. */
static double root_of(const variance *v) {
    double noise = v->is_exact ? FL_EXACT_VARIANCE_NOISE : FL_ROUNDED_VARIANCE_NOISE;
    return fabs(v->value) <= noise * v->diagonal + FL_EXACT_VARIANCE_NOISE * v->squares ? 0 : sqrt(v->value);
}

double fl_meat_norm(const fl_kernels *kernels, const fl_meat *meat, const double *vector, size_t count,
                    fl_dd_array image) {
    if (!meat->matrix.hi) {
        fl_copy(image.hi, vector, count);
        return sqrt(fl_dot(vector, vector, count));
    }
    variance v = {0};
    fl_clear(image.hi, count);
    for (size_t j = 0; j < count; j++) {
        if (vector[j] == 0)
            continue;
        if (!fl_is_in_block(meat->layout, j))
            kernels->dense->add_scaled(image.hi, vector[j], meat_row(meat, j).hi, count);
        measure(&v, meat, j, vector[j]);
    }
    if (meat->layout)
        add_block_columns(meat, vector, count, (fl_dd_array){image.hi, NULL});
    v.value = fl_dot(vector, image.hi, count);
    if ((v.is_exact = needs_low_words(meat, &v))) {
        fl_meat_times(kernels, meat, vector, count, image);
        v.value = fl_dot(vector, image.hi, count);
    }
    return root_of(&v);
}

/* The terms of v'Bv in some rows and columns. */
static fl_dd exact_part(const fl_meat *meat, fl_column_list rows, fl_column_list columns,
                        const double *vector) {
    fl_dd sum = fl_dd_of(0);
    for (size_t i = 0; i < rows.count; i++)
        for (size_t k = 0; k < columns.count && vector[rows.columns[i]] != 0; k++) {
            size_t row = rows.columns[i], column = columns.columns[k];
            sum = fl_dd_add_product(sum, fl_meat_at(meat, row, column),
                                    fl_dd_product(vector[row], vector[column]));
        }
    return sum;
}

/* The same in doubles, for rows of the border. It takes the columns a run at a time. */
static double plain_part(const fl_kernels *kernels, const fl_meat *meat, fl_column_list rows,
                         fl_column_list columns, const double *vector) {
    double sum = 0;
    for (size_t k = 0, length; k < columns.count; k += length) {
        size_t first = columns.columns[k];
        length = 1;
        if (vector[first] == 0) /* as in every column that was dropped */
            continue;
        while (k + length < columns.count && columns.columns[k + length] == first + length)
            length++;
        for (const size_t *row = rows.columns; row < rows.columns + rows.count; row++)
            if (vector[*row] != 0)
                sum += vector[*row] *
                       kernels->dense->dot(meat_row(meat, *row).hi + first, vector + first, length);
    }
    return sum;
}

double fl_level_meat_norm(const fl_kernels *kernels, const fl_arrowhead *layout, const fl_meat *meat,
                          fl_column_list level, const double *vector) {
    fl_column_list border = {layout->border_count, layout->border};
    variance v = {0};
    for (size_t i = 0; i < border.count + level.count; i++) {
        size_t j = i < border.count ? border.columns[i] : level.columns[i - border.count];
        measure(&v, meat, j, vector[j]);
    }
    if (!meat->matrix.hi)
        return sqrt(v.squares);
    fl_dd own = exact_part(meat, level, level, vector);
    v.value = own.hi + plain_part(kernels, meat, border, border, vector) +
              2 * plain_part(kernels, meat, border, level, vector);
    if ((v.is_exact = needs_low_words(meat, &v)))
        v.value = fl_dd_add(fl_dd_add(own, exact_part(meat, border, border, vector)),
                            fl_dd_scale(exact_part(meat, border, level, vector), 1))
                      .hi;
    return root_of(&v);
}

/* A^-1 S is formed a row at a time, and then multiplied by the transpose of A^-1, which is symmetric but for
 * rounding. Keeping it exact keeps the product positive definite. */
static void multiply_sides(const fl_kernels *kernels, size_t count, const fl_response_fit *fit,
                           const fl_meat *transposed, fl_dd_array row, const fl_meat *product) {
    size_t stride = product->stride;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            transposed->matrix.hi[j * stride + i] = fit->inverse_bread[i * stride + j];
    for (size_t i = 0; i < count; i++) {
        fl_meat_times(kernels, &fit->meat, fit->inverse_bread + i * stride, count, row);
        for (size_t j = 0; j < count; j++)
            kernels->add_multiple(fl_dd_get(row, j), meat_row(transposed, j), stride, meat_row(product, i));
    }
}

fitline_status fl_apply_bread(fl_arena *arena, const fitline_run *run, size_t count, fl_response_fit *fit,
                              fitline_error *error) {
    if (!fit->inverse_bread)
        return FITLINE_OK;
    const fl_kernels *kernels;
    FL_TRY(fl_kernels_select(run, &kernels, error));
    fl_arena scratch = {0};
    fl_meat product = fl_meat_create(arena, NULL, count, true),
            transposed = fl_meat_create(&scratch, NULL, count, false);
    fl_dd_array row = fl_dd_array_create(&scratch, product.stride);
    arena->failed |= scratch.failed;
    if (!arena->failed)
        multiply_sides(kernels, count, fit, &transposed, row, &product);
    fl_arena_free(&scratch);
    fit->meat = product;
    return fl_arena_status(arena, error);
}

fl_dd fl_exact_dot(const fl_dd *a, const fl_dd *b, size_t count) {
    fl_dd sum = fl_dd_of(0);
    for (size_t i = 0; i < count; i++)
        sum = fl_dd_add_product(sum, a[i], b[i]);
    return sum;
}

/* Returns the norm that the vector had, whose square may be out of range. */
static double normalize(fl_dd *vector, size_t length, size_t stride) {
    double largest = 0;
    for (size_t i = 0; i < length; i++)
        largest = fmax(largest, fabs(vector[i].hi));
    if (largest == 0)
        return 0;
    int exponent = ilogb(largest);
    for (size_t i = 0; i < stride; i++)
        vector[i] = fl_dd_scale(vector[i], -exponent);
    fl_dd norm = fl_dd_sqrt(fl_exact_dot(vector, vector, length));
    for (size_t i = 0; i < stride; i++)
        vector[i] = fl_dd_divide(vector[i], norm);
    return ldexp(norm.hi, exponent);
}

double fl_orthonormalize(fl_dd *vectors, size_t index, size_t length, size_t stride, double *share) {
    fl_dd *vector = vectors + index * stride;
    double norm = normalize(vector, length, stride);
    for (const fl_dd *earlier = vectors; earlier < vector; earlier += stride)
        fl_project_out(earlier, length, stride, vector);
    *share = normalize(vector, length, stride);
    return norm;
}
