/* The rows of a cost: the caller's own arrays where the design is just their columns, and else a copy. */
#include "descent/regression.h"
#include "descent/vectors.h"

/* A row of the copy holds the terms but the intercept, and then the responses. */
typedef struct {
    fl_regression *regression;
    fl_model_reading model;
    size_t width, filled;
    double *cells;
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

typedef struct {
    fl_arena *arena;
    double *cells;
    size_t count, capacity;
} part;

static void *create_reader(void *context, fl_arena *arena, size_t block_rows) {
    return fl_design_reader_create(arena, &((loader *)context)->model.design_reading, block_rows);
}

static void *create_part(void *context, fl_arena *arena) {
    (void)context;
    part *p = FL_NEW(arena, part, 1);
    if (p)
        p->arena = arena;
    return p;
}

static void reset_part(void *context, void *own) {
    (void)context;
    ((part *)own)->count = 0;
}

static void spread_out(const loader *l, const fl_design_rows *rows, double *cells) {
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
}

static fitline_status add_block(void *context, void *reader, void *own, const fl_block *block,
                                fitline_error *error) {
    const loader *l = context;
    part *p = own;
    const fl_design_rows *rows;
    FL_TRY(fl_read_design_rows(reader, block, &rows, error));
    if (!FL_RESERVE(p->arena, p->cells, p->capacity, (p->count + rows->rows->count) * l->width + 1))
        return fl_no_memory(error);
    spread_out(l, rows, p->cells + p->count * l->width);
    p->count += rows->rows->count;
    return FITLINE_OK;
}

static fitline_status commit_part(void *context, void *own, fitline_error *error) {
    loader *l = context;
    const part *p = own;
    if (p->count > (size_t)l->regression->row_count - l->filled)
        return fl_fail_rows_changed(error);
    if (p->count)
        fl_copy(l->cells + l->filled * l->width, p->cells, p->count * l->width);
    l->filled += p->count;
    return FITLINE_OK;
}

static fitline_status make_copy(fl_arena *arena, loader *l, fitline_error *error) {
    fl_regression *r = l->regression;
    fl_row_block *all = &r->rows.all;
    FL_TRY(fl_check_memory((double)all->count * (double)l->width * sizeof(double),
                           "holding the rows for MAE or batches", error));
    l->cells = fl_vector(arena, all->count * l->width);
    if (!l->cells)
        return fl_no_memory(error);
    all->x = l->cells;
    all->y = l->cells + all->columns;
    all->x_stride = all->y_stride = l->width;
    fl_pass pass = fl_reading_pass(&l->model.reading, &r->run);
    pass.consumer = (fl_consumer){.context = l,
                                  .create_scratch = create_reader,
                                  .create_part = create_part,
                                  .reset = reset_part,
                                  .add = add_block,
                                  .commit = commit_part,
                                  .columns = l->width};
    FL_TRY(r->data->pass(r->data, &pass, error));
    return l->filled == all->count ? FITLINE_OK : fl_fail_rows_changed(error);
}

static fitline_status load(fitline_objective *objective, fl_arena *scratch, fitline_error *error) {
    fl_regression *r = objective->regression;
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
    fl_regression *r = objective->regression;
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
