#include "linalg/schur.h"

#include "base/vectors.h"
#include "platform/progress.h"

/* A row is sparse if at most one entry in so many is not zero; the kernels are about so much faster. */
enum { SPARSITY = 16 };

static fl_dd_array stored_row(const fl_schur *schur, size_t row) {
    return fl_dd_from(schur->matrix, row * schur->stride);
}

static fl_dd_array border_row(const fl_schur *schur, size_t place) {
    return stored_row(schur, schur->layout->depth + place);
}

static fl_dd sparse_dot(fl_dd_array a, fl_dd_array b, const size_t *columns, size_t count) {
    fl_dd sum = fl_dd_of(0);
    for (const size_t *j = columns; j < columns + count; j++)
        if (b.hi[*j] != 0)
            sum = fl_dd_add_product(sum, fl_dd_get(a, *j), fl_dd_get(b, *j));
    return sum;
}

static void add_sparse(fl_dd factor, fl_dd_array row, const size_t *columns, size_t count, fl_dd_array sums) {
    for (const size_t *j = columns; j < columns + count; j++)
        fl_dd_set(sums, *j, fl_dd_add_product(fl_dd_get(sums, *j), factor, fl_dd_get(row, *j)));
}

/* Gram-Schmidt on one level's cross-products, as in cholesky.h. */
static void factor_level(const fl_schur *schur, fl_column_list level, fl_pivot_rule *keeps, void *context,
                         fl_dd *parts) {
    for (size_t s = 0; s < level.count; s++) {
        fl_dd_array row = stored_row(schur, s);
        fl_dd left_over = fl_dd_get(row, level.columns[s]), scale = fl_dd_of(0);
        for (size_t t = 0; t < s; t++) {
            parts[t] = fl_dd_negate(sparse_dot(stored_row(schur, t), row, level.columns, t + 1));
            left_over = fl_dd_add_product(left_over, fl_dd_negate(parts[t]), parts[t]);
        }
        for (size_t t = 0; t <= s; t++)
            fl_dd_set(row, level.columns[t], fl_dd_of(t == s));
        for (size_t t = 0; t < s; t++)
            add_sparse(parts[t], stored_row(schur, t), level.columns, t + 1, row);
        if (keeps(context, level.columns[s], left_over))
            scale = fl_dd_divide(fl_dd_of(1), fl_dd_sqrt(left_over));
        for (size_t t = 0; t <= s; t++)
            fl_dd_set(row, level.columns[t], fl_dd_multiply(fl_dd_get(row, level.columns[t]), scale));
    }
}

fitline_status fl_schur_factor_block(fl_arena *scratch, const fl_schur *schur, fl_pivot_rule *keeps,
                                     void *context, fitline_error *error) {
    fl_dd *parts = FL_NEW(scratch, fl_dd, schur->layout->depth);
    for (size_t level = 0; level < schur->layout->level_count && parts; level++)
        factor_level(schur, schur->layout->members[level], keeps, context, parts);
    return fl_arena_status(scratch, error);
}

/* Leaves zeros in the border's own places. */
static void take_border(const fl_schur *schur, const fl_cholesky *complement) {
    const fl_arrowhead *layout = schur->layout;
    for (size_t i = 0; i < layout->border_count; i++)
        for (size_t k = i; k < layout->border_count; k++) {
            fl_dd_array row = border_row(schur, i);
            fl_dd_set(complement->gram, i * complement->stride + k, fl_dd_get(row, layout->border[k]));
            fl_dd_set(row, layout->border[k], fl_dd_of(0));
        }
}

/* Multiplies a row by the block's inverse factor. */
static void whiten(const fl_schur *schur, fl_dd_array row) {
    for (size_t j = schur->count; j-- > 0;) {
        fl_column_list level = fl_level_of(schur->layout, j);
        size_t s = schur->layout->rows[j];
        if (level.count > 0 && (s > 0 || row.hi[j] != 0))
            fl_dd_set(row, j, sparse_dot(stored_row(schur, s), row, level.columns, s + 1));
    }
}

/* And by its transpose. */
static void unwhiten(const fl_schur *schur, fl_dd_array row) {
    for (size_t j = 0; j < schur->count; j++) {
        fl_dd own = fl_dd_get(row, j);
        if (own.hi == 0)
            continue;
        size_t s = schur->layout->rows[j];
        fl_dd_set(row, j, fl_dd_of(0));
        add_sparse(own, stored_row(schur, s), fl_level_of(schur->layout, j).columns, s + 1, row);
    }
}

static fitline_status list_nonzeros(fl_arena *scratch, const fl_schur *schur, size_t place,
                                    fitline_error *error) {
    fl_dd_array row = border_row(schur, place);
    fl_nonzeros *list = &schur->nonzeros[place];
    size_t count = 0;
    for (size_t j = 0; j < schur->count; j++)
        count += row.hi[j] != 0;
    if (count * SPARSITY > schur->count)
        return FITLINE_OK;
    list->entries = FL_NEW(scratch, fl_nonzero, count + 1);
    for (size_t j = 0; j < schur->count && list->entries; j++)
        if (row.hi[j] != 0)
            list->entries[list->count++] = (fl_nonzero){j, fl_dd_get(row, j)};
    return fl_arena_status(scratch, error);
}

static fl_dd dot_nonzeros(fl_nonzeros list, fl_dd_array row) {
    fl_dd sum = fl_dd_of(0);
    for (const fl_nonzero *e = list.entries; e < list.entries + list.count; e++)
        if (row.hi[e->column] != 0)
            sum = fl_dd_add_product(sum, e->value, fl_dd_get(row, e->column));
    return sum;
}

static void subtract(const fl_cholesky *complement, size_t i, size_t k, fl_dd product) {
    size_t at = fl_min(i, k) * complement->stride + fl_max(i, k);
    fl_dd_set(complement->gram, at, fl_dd_subtract(fl_dd_get(complement->gram, at), product));
}

static fitline_status subtract_sparse_products(const fl_schur *schur, const fl_cholesky *complement,
                                               fitline_error *error) {
    const fl_nonzeros *lists = schur->nonzeros;
    for (size_t k = 0; k < complement->size; k++) {
        for (size_t i = 0; i < (lists[k].entries ? k + 1 : complement->size); i++)
            if (lists[i].entries)
                subtract(complement, i, k, dot_nonzeros(lists[i], border_row(schur, k)));
        FL_TRY(fl_check_cancelled(complement->run, error));
    }
    return FITLINE_OK;
}

static fitline_status subtract_dense_products(fl_arena *scratch, const fl_schur *schur,
                                              const fl_cholesky *complement, fitline_error *error) {
    size_t *places = FL_NEW(scratch, size_t, complement->size), size = 0;
    for (size_t i = 0; i < complement->size && places; i++)
        if (!schur->nonzeros[i].entries)
            places[size++] = i;
    size_t stride = fl_round_up(size + FL_SUM_MARGIN, FL_MAX_LANES);
    fl_dd_array sums = fl_dd_array_create(scratch, size * stride);
    const double **hi = FL_NEW(scratch, const double *, size), **lo = FL_NEW(scratch, const double *, size);
    double *norms = fl_vector(scratch, size);
    FL_TRY(fl_arena_status(scratch, error));
    for (size_t first = 0; first < schur->stride && size > 0; first += FL_SUM_ROWS) {
        size_t count = fl_min(FL_SUM_ROWS, schur->stride - first);
        for (size_t i = 0; i < size; i++) {
            hi[i] = border_row(schur, places[i]).hi + first;
            lo[i] = border_row(schur, places[i]).lo + first;
            norms[i] = complement->kernels->norm(hi[i], count);
        }
        fl_columns side = {size, hi, lo, norms};
        complement->kernels->add_products(
            &(fl_products){side, side, count, true, sums, stride, &(fl_prefetch){0}});
        FL_TRY(fl_check_cancelled(complement->run, error));
    }
    for (size_t i = 0; i < size; i++)
        for (size_t k = i; k < size; k++)
            subtract(complement, places[i], places[k], fl_dd_get(sums, i * stride + k));
    return FITLINE_OK;
}

static fitline_status transform_border(fl_arena *scratch, fl_schur *schur,
                                       void (*transform)(const fl_schur *schur, fl_dd_array row),
                                       fitline_error *error) {
    if (!(schur->nonzeros = FL_NEW(scratch, fl_nonzeros, schur->layout->border_count)))
        return fl_no_memory(error);
    for (size_t i = 0; i < schur->layout->border_count; i++) {
        transform(schur, border_row(schur, i));
        FL_TRY(list_nonzeros(scratch, schur, i, error));
    }
    return FITLINE_OK;
}

fitline_status fl_schur_eliminate(fl_arena *scratch, fl_schur *schur, const fl_cholesky *complement,
                                  fitline_error *error) {
    take_border(schur, complement);
    FL_TRY(transform_border(scratch, schur, whiten, error));
    FL_TRY(subtract_sparse_products(schur, complement, error));
    FL_TRY(subtract_dense_products(scratch, schur, complement, error));
    return transform_border(scratch, schur, unwhiten, error);
}

static void add_nonzeros(fl_dd factor, fl_nonzeros list, bool is_exact, fl_dd_array sums) {
    const fl_nonzero *end = list.entries + list.count;
    for (const fl_nonzero *e = list.entries; e < end && is_exact; e++)
        fl_dd_set(sums, e->column, fl_dd_add_product(fl_dd_get(sums, e->column), factor, e->value));
    for (const fl_nonzero *e = list.entries; e < end && !is_exact; e++)
        sums.hi[e->column] += factor.hi * e->value.hi;
}

void fl_schur_expand(const fl_schur *schur, const fl_cholesky *complement, fl_dd_array combination,
                     size_t count, fl_dd_array out) {
    for (size_t i = 0; i < count; i++) {
        fl_dd factor = fl_dd_negate(fl_dd_get(combination, i));
        if (factor.hi != 0 && schur->nonzeros[i].entries)
            add_nonzeros(factor, schur->nonzeros[i], complement->is_exact, out);
        else if (factor.hi != 0)
            complement->kernels->add_multiple(factor, border_row(schur, i), schur->stride, out);
    }
    for (size_t i = 0; i < count; i++)
        fl_dd_set(out, schur->layout->border[i], fl_dd_get(combination, i));
}
