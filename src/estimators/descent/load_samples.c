#include "estimators/descent/load_samples.h"

#include "base/digits.h"
#include "base/unicode.h"
#include "base/vectors.h"
#include "formula/design_matrix.h"

/* A row of the copy holds the terms but the intercept, and then what a block's `y` does. */
typedef struct {
    const fl_regression *regression;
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
    if (r->data->rows != r->row_count || r->model->spec.weights || schema->term_count != r->terms)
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

static fitline_status copy_classes(const loader *l, const fl_tile *tile, double *cells,
                                   fitline_error *error) {
    const fl_solution *solution = &l->regression->model->solution;
    const fl_schema *schema = &l->model.schema;
    const fl_rows *rows = tile->rows;
    for (size_t row = 0; schema->class_part == FL_NONE && row < rows->count; row++) {
        double response = rows->variables[schema->responses->variable][row];
        if (response != 0 && response != 1)
            return fl_block_fail(rows->block, fl_rows_origin(rows, row), error,
                                 "'%s' is %s; the log loss needs two classes, such as 0 and 1",
                                 fl_show(solution->responses->label).text, fl_show_number(response, 0).text);
    }
    fl_outcomes outcomes = {.space = tile->scratch, .stride = tile->stride};
    FL_TRY(fl_read_outcomes(solution->family, &l->model.design_reading, tile->design, &outcomes, error));
    for (size_t row = 0; row < rows->count; row++) {
        cells[row * l->width] = outcomes.response[row];
        if (outcomes.offset)
            cells[row * l->width + 1 + (rows->weights != NULL)] = outcomes.offset[row];
    }
    return FITLINE_OK;
}

static fitline_status copy_design_rows(const void *context, const fl_tile *tile, fitline_error *error) {
    const loader *l = context;
    const fl_design_rows *rows = tile->design;
    double *cells = tile->cells;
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
    cells += r->terms - r->has_intercept;
    for (size_t k = 0; k < r->responses; k++) {
        const double *response = rows->rows->variables[l->model.schema.responses[k].variable];
        for (size_t row = 0; row < count; row++)
            cells[row * l->width + k] = response[row];
    }
    for (size_t row = 0; rows->rows->weights && row < count; row++)
        cells[row * l->width + r->responses] = rows->rows->weights[row];
    return r->cost == FITLINE_LOG_LOSS ? copy_classes(l, tile, cells, error) : FITLINE_OK;
}

static fl_samples unplaced_samples(const fl_regression *r, size_t count) {
    fl_samples rows = fl_samples_create(r->kernels, count, r->terms - r->has_intercept, r->responses,
                                        r->has_intercept, r->cost);
    rows.all.has_weights = r->model->spec.weights != NULL;
    rows.all.has_offsets = r->cost == FITLINE_LOG_LOSS && r->model->solution.offset_label;
    return rows;
}

void fl_place_samples(fl_samples *rows, const double *cells, size_t count) {
    rows->all.x = cells;
    rows->all.y = cells + rows->all.columns;
    rows->all.x_stride = rows->all.y_stride = fl_row_width(rows);
    rows->all.count = count;
}

double fl_total_weight(const fl_samples *rows) {
    const fl_row_block *all = &rows->all;
    if (!all->has_weights)
        return (double)all->count;
    fl_dd total = {0};
    for (size_t row = 0; row < all->count; row++)
        total = fl_dd_add(total, fl_dd_of(all->y[row * all->y_stride + all->responses]));
    return total.hi;
}

static fitline_status make_copy(fl_arena *arena, const loader *l, fitline_data *data, fl_samples *rows,
                                fitline_error *error) {
    fl_loading loading = {.reading = &l->model.design_reading,
                          .rows = rows->all.count,
                          .columns = l->width,
                          .scratch_columns = 1,
                          .fill = copy_design_rows,
                          .context = l,
                          .is_row_major = true};
    FL_TRY(fl_load_rows(arena, data, &l->regression->run, &loading, error));
    fl_place_samples(rows, loading.matrix.cells, loading.matrix.rows);
    rows->incomplete = loading.incomplete;
    return FITLINE_OK;
}

static fitline_status load(fitline_objective *objective, fl_arena *scratch, fitline_data *data,
                           bool may_borrow, fl_samples *rows, fitline_error *error) {
    const fl_regression *r = fl_regression_of(objective);
    loader l = {.regression = r, .width = fl_row_width(rows)};
    FL_TRY(fl_model_reading_create(scratch, r->model, data, FL_FOR_FITTING, &r->run, &l.model, error));
    fitline_column *arrays = FL_NEW(&objective->arena, fitline_column, l.width);
    if (!arrays)
        return fl_no_memory(error);
    if (!may_borrow || !find_arrays(&l, arrays))
        return make_copy(&objective->arena, &l, data, rows, error);
    fl_samples_borrow(rows, arrays);
    return FITLINE_OK;
}

static fitline_status load_samples(fitline_objective *objective, fitline_data *data, size_t most,
                                   bool may_borrow, fl_samples *rows, fitline_error *error) {
    *rows = unplaced_samples(fl_regression_of(objective), most);
    fl_arena scratch = {0};
    fitline_status status = load(objective, &scratch, data, may_borrow, rows, error);
    fl_arena_free(&scratch);
    return status;
}

fitline_status fl_copy_samples(fitline_objective *objective, fitline_data *data, size_t most,
                               fl_samples *rows, fitline_error *error) {
    return load_samples(objective, data, most, false, rows, error);
}

fitline_status fl_regression_need_rows(fitline_objective *objective, fitline_error *error) {
    fl_regression *r = fl_regression_of(objective);
    if (r->has_rows)
        return FITLINE_OK;
    FL_TRY(load_samples(objective, r->data, (size_t)r->row_count, true, &r->rows, error));
    r->has_rows = r->rows.all.count == (size_t)r->row_count;
    return r->has_rows ? FITLINE_OK : fl_fail_rows_changed(error);
}

/* The columns are x1, x2, ..., then y1, y2, ..., then any weight w, and any offset o. */
static const char *column_name(fl_arena *arena, const fl_row_block *rows, size_t column) {
    if (column < rows->columns)
        return fl_arena_format(arena, "x%zu", column + 1);
    size_t place = column - rows->columns;
    if (place < rows->responses)
        return fl_arena_format(arena, "y%zu", place + 1);
    return place == rows->responses && rows->has_weights ? "w" : "o";
}

static const char *formula_of(fl_arena *arena, const fl_row_block *rows) {
    fl_text formula = {0};
    fl_text_add(&formula, rows->responses > 1 ? "cbind(y1" : "y1");
    for (size_t k = 1; k < rows->responses; k++)
        fl_text_format(&formula, ", y%zu%s", k + 1, k + 1 == rows->responses ? ")" : "");
    fl_text_format(&formula, " ~ %d%s%s", rows->has_intercept, rows->columns ? " + ." : "",
                   rows->has_offsets ? " - o + offset(o)" : "");
    return fl_text_finish(&formula, arena);
}

fitline_status fl_tabulate_training_rows(fitline_objective *objective, fitline_error *error) {
    fl_regression *r = fl_regression_of(objective);
    fl_arena *arena = &objective->arena;
    const fl_row_block *all = &r->rows.all;
    size_t width = fl_row_width(&r->rows);
    fitline_column *columns = FL_NEW(arena, fitline_column, width);
    for (size_t c = 0; columns && c < width; c++)
        columns[c] = (fitline_column){
            .name = column_name(arena, all, c), .values = all->x + c, .stride = (ptrdiff_t)width};
    r->training =
        (fl_training_set){.formula = formula_of(arena, all), .weights = all->has_weights ? "w" : NULL};
    FL_TRY(fl_arena_status(arena, error));
    FL_TRY(fitline_data_from_columns(columns, width, r->row_count, &r->training.data, error));
    fl_arena_defer(arena, fl_owner_destroy, r->training.data);
    return fl_arena_status(arena, error);
}
