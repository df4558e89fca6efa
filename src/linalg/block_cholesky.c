#include "linalg/block_cholesky.h"

#include "base/vectors.h"
#include "platform/resources.h"

static bool keeps_in_border(void *context, size_t place, fl_dd left_over, fl_dd_array combination) {
    const fl_block_cholesky *f = context;
    if (!f->schur.layout)
        return f->keeps(f->context, place, left_over, combination);
    size_t column = fl_border_column(f->schur.layout, place);
    fl_dd_array row = fl_inverse_row(f, column);
    fl_schur_expand(&f->schur, &f->border, combination, place + 1, row);
    if (!f->keeps(f->context, column, left_over, row))
        return false;
    f->border.kernels->scale(fl_dd_divide(fl_dd_of(1), fl_dd_sqrt(left_over)), row, f->schur.stride);
    return true;
}

fitline_status fl_block_cholesky_init(fl_block_cholesky *f, const fl_arrowhead *layout, size_t count,
                                      fl_arena *scratch, fl_arena *dense_inverse_arena,
                                      fitline_error *error) {
    fl_cholesky *border = &f->border;
    border->keeps = keeps_in_border;
    border->context = f;
    if (!layout) {
        FL_TRY(fl_cholesky_init(border, count, scratch, dense_inverse_arena, error));
        f->schur = (fl_schur){.count = count, .stride = border->stride, .matrix = border->gram};
        f->inverse = border->inverse;
        return FITLINE_OK;
    }
    size_t stride = fl_matrix_stride(count), cells = fl_stored_row_count(layout, count) * stride;
    FL_TRY(fl_check_memory(3 * (double)cells * sizeof(fl_dd), "this model", error));
    f->schur = (fl_schur){layout, count, stride, fl_dd_array_create(scratch, cells), NULL};
    f->inverse = fl_dd_array_create(scratch, cells);
    FL_TRY(fl_arena_status(scratch, error));
    return fl_cholesky_init(border, layout->border_count, scratch, scratch, error);
}

fitline_status fl_factor_block(fl_arena *scratch, fl_block_cholesky *f, fitline_error *error) {
    if (!f->schur.layout)
        return FITLINE_OK;
    return fl_schur_factor_block(scratch, &f->schur, f->keeps_in_block, f->context, error);
}

fitline_status fl_factor_border(fl_arena *scratch, fl_block_cholesky *f, fitline_error *error) {
    if (f->schur.layout) {
        FL_TRY(fl_schur_eliminate(scratch, &f->schur, &f->border, error));
        size_t cells = f->schur.layout->depth * f->schur.stride;
        fl_copy(f->inverse.hi, f->schur.matrix.hi, cells);
        fl_copy(f->inverse.lo, f->schur.matrix.lo, cells);
    }
    return fl_cholesky_run(&f->border, error);
}

fl_dd fl_block_matrix_entry(const fl_block_cholesky *f, size_t row, size_t column) {
    const fl_schur *schur = &f->schur;
    if (fl_is_off_block(schur->layout, row, column))
        return fl_dd_of(0);
    return fl_dd_get(schur->matrix, fl_symmetric_index(schur->layout, schur->stride, fl_min(row, column),
                                                       fl_max(row, column)));
}
