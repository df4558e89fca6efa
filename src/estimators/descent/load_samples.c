/* The rows of a cost: the caller's own arrays where the design is just their columns, and else a copy. */
#include "base/vectors.h"
#include "estimators/descent/regression.h"
#include "formula/design_matrix.h"

/* A row of the copy holds the terms but the intercept, and then the responses. */
typedef struct {
    fl_regression *regression;
    fl_model_reading model;
    size_t width;
} loader;

/* The array that a variable merely passes on, or NULL. */
static const fitline_column *array_of(const loader *l, size_t variable) {
    const fl_regression *r = l->regression;
    const fl_schema *schema = &l->model.schema;
    size_t input = fl_bare_input(&schema->variables[variable].program);
    if (input == FL_NONE)
        return NULL;
    const fitline_column *array = &r->data->arrays[fl_data_find(r->data, schema->inputs[input].name)];
    return array->values && array->type <= FITLINE_FLOAT ? array : NULL;
}

static const fitline_column *array_of_term(const loader *l, const fl_term *term) {
    const fl_part *part = fl_term_part(&l->model.schema, term, 0);
    return term->count == 1 && part->kind == FL_POWER && part->degree == 1 ? array_of(l, part->index) : NULL;
}

static bool find_arrays(const loader *l, fitline_column *columns) {
    const fl_regression *r = l->regression;
    const fl_schema *schema = &l->model.schema;
    if (r->data->rows != r->row_count || schema->term_count != r->terms)
        return false;
    for (size_t i = r->has_intercept; i < r->terms + r->responses; i++) {
        const fitline_column *column = i < r->terms ? array_of_term(l, &schema->terms[i])
                                                    : array_of(l, schema->responses[i - r->terms].variable);
        if (!column)
            return false;
        *columns++ = *column;
    }
    return true;
}

static fitline_status copy_design_rows(const void *context, const fl_tile *tile, fitline_error *error) {
    const loader *l = context;
    const fl_design_rows *rows = tile->design;
    double *cells = tile->cells;
    (void)error;
    const fl_regression *r = l->regression;
    size_t count = rows->rows->count;
    fl_clear(cells, count * l->width);
    for (size_t e = r->has_intercept; e < rows->entry_count; e++) {
        const fl_entry *entry = &rows->entries[e];
        for (size_t row = 0; row < count; row++) {
            size_t column = entry->columns ? entry->columns[row] : entry->column;
            if (column < r->terms)
                cells[row * l->width + column - r->has_intercept] = entry->values.hi[row];
        }
    }
    cells += l->width - r->responses;
    for (size_t k = 0; k < r->responses; k++) {
        const double *response = rows->rows->variables[l->model.schema.responses[k].variable];
        for (size_t row = 0; row < count; row++)
            cells[row * l->width + k] = response[row];
    }
    return FITLINE_OK;
}

static fitline_status make_copy(fl_arena *arena, const loader *l, fitline_error *error) {
    fl_regression *r = l->regression;
    fl_row_block *all = &r->rows.all;
    fl_loading loading = {.reading = &l->model.design_reading,
                          .rows = all->count,
                          .columns = l->width,
                          .fill = copy_design_rows,
                          .context = l,
                          .is_row_major = true};
    FL_TRY(fl_reload_rows(arena, r->data, &r->run, &loading, error));
    all->x = loading.matrix.cells;
    all->y = all->x + all->columns;
    all->x_stride = all->y_stride = l->width;
    return FITLINE_OK;
}

static fitline_status load(fitline_objective *objective, fl_arena *scratch, fitline_error *error) {
    fl_regression *r = fl_regression_of(objective);
    loader l = {.regression = r, .width = r->rows.all.columns + r->responses};
    FL_TRY(fl_model_reading_create(scratch, r->model, r->data, FL_FOR_FITTING, &r->run, &l.model, error));
    fitline_column *arrays = FL_NEW(&objective->arena, fitline_column, l.width);
    if (!arrays)
        return fl_no_memory(error);
    if (!find_arrays(&l, arrays))
        return make_copy(&objective->arena, &l, error);
    fl_samples_borrow(&r->rows, arrays);
    return FITLINE_OK;
}

fitline_status fl_regression_need_rows(fitline_objective *objective, fitline_error *error) {
    fl_regression *r = fl_regression_of(objective);
    if (r->has_rows)
        return FITLINE_OK;
    r->rows = fl_samples_create(r->kernels, (size_t)r->row_count, r->terms - r->has_intercept, r->responses,
                                r->has_intercept, r->cost);
    fl_arena scratch = {0};
    fitline_status status = load(objective, &scratch, error);
    fl_arena_free(&scratch);
    r->has_rows = status == FITLINE_OK;
    return status;
}
