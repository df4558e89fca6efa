/* The rows of a cost: the caller's own arrays where the design is just their columns, and else a copy. */
#include "descent/regression.h"
#include "descent/vectors.h"
#include "formula/design_rows.h"

/* How a table of arrays is laid out. */
typedef struct {
    fitline_data data;
    const fitline_column *columns;
} array_table;

/* The array that a variable merely passes on, or NULL. */
static const fitline_column *array_of(const fl_regression *r, size_t variable) {
    const fl_schema *schema = r->design->schema;
    size_t input = fl_bare_input(&schema->variables[variable].program);
    if (input == FL_NONE)
        return NULL;
    return &((const array_table *)r->data)->columns[fl_data_find(r->data, schema->inputs[input].name)];
}

static const fitline_column *array_of_term(const fl_regression *r, const fl_term *term) {
    const fl_part *part = fl_term_part(r->design->schema, term, 0);
    return term->count == 1 && part->kind == FL_POWER && part->degree == 1 ? array_of(r, part->index) : NULL;
}

static bool find_arrays(const fl_regression *r, fitline_column *columns) {
    const fl_schema *schema = r->design->schema;
    if (r->data->rows != r->row_count || schema->term_count != r->terms)
        return false;
    for (size_t i = r->has_intercept; i < r->terms + r->responses; i++) {
        const fitline_column *column = i < r->terms ? array_of_term(r, &schema->terms[i])
                                                    : array_of(r, schema->responses[i - r->terms].variable);
        if (!column)
            return false;
        *columns++ = *column;
    }
    return true;
}

static bool are_side_by_side(const fitline_column *columns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (columns[i].type != FITLINE_DOUBLE || columns[i].stride != columns[0].stride || columns[i].stride < 0 ||
            (uintptr_t)columns[i].values != (uintptr_t)columns[0].values + i * sizeof(double))
            return false;
    return true;
}

static void borrow(fl_samples *rows, const fitline_column *columns) {
    fl_row_block *all = &rows->all;
    const fitline_column *responses = columns + all->columns;
    if (!are_side_by_side(columns, all->columns) || !are_side_by_side(responses, all->responses)) {
        rows->columns = columns;
        return;
    }
    all->x = columns->values;
    all->x_stride = (size_t)columns->stride;
    all->y = responses->values;
    all->y_stride = (size_t)responses->stride;
}

/* A row of the copy holds the terms but the intercept, and then the responses. */
typedef struct {
    const fl_regression *regression;
    fl_reading reading;
    fl_design_reading design_reading;
    size_t width;
    double *cells;
    size_t filled;
} copy;

typedef struct {
    fl_arena *arena;
    double *cells;
    size_t count, capacity;
} part;

static void *create_reader(void *context, fl_arena *arena, size_t block_rows) {
    return fl_design_reader_create(arena, &((copy *)context)->design_reading, block_rows);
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

static void spread_out(const copy *c, const fl_design_rows *rows, double *cells) {
    const fl_regression *r = c->regression;
    size_t count = rows->rows->count;
    fl_clear(cells, count * c->width);
    for (size_t e = r->has_intercept; e < rows->entry_count; e++) {
        const fl_entry *entry = &rows->entries[e];
        for (size_t row = 0; row < count; row++) {
            size_t column = entry->columns ? entry->columns[row] : entry->column;
            if (column < r->terms)
                cells[row * c->width + column - r->has_intercept] = entry->values.hi[row];
        }
    }
    cells += c->width - r->responses;
    for (size_t k = 0; k < r->responses; k++) {
        const double *response = rows->rows->variables[r->design->schema->responses[k].variable];
        for (size_t row = 0; row < count; row++)
            cells[row * c->width + k] = response[row];
    }
}

static fitline_status add_block(void *context, void *reader, void *own, const fl_block *block, fitline_error *error) {
    const copy *c = context;
    part *p = own;
    const fl_design_rows *rows;
    FL_TRY(fl_read_design_rows(reader, block, &rows, error));
    if (!FL_RESERVE(p->arena, p->cells, p->capacity, (p->count + rows->rows->count) * c->width + 1))
        return fl_no_memory(error);
    spread_out(c, rows, p->cells + p->count * c->width);
    p->count += rows->rows->count;
    return FITLINE_OK;
}

static fitline_status fail_changed(const copy *c, fitline_error *error) {
    return fl_fail(error, FITLINE_BAD_DATA, "%s changed while it was being read", c->regression->data->name);
}

static fitline_status commit_part(void *context, void *own, fitline_error *error) {
    copy *c = context;
    const part *p = own;
    if (p->count > (size_t)c->regression->row_count - c->filled)
        return fail_changed(c, error);
    if (p->count)
        fl_copy(c->cells + c->filled * c->width, p->cells, p->count * c->width);
    c->filled += p->count;
    return FITLINE_OK;
}

static fitline_status read_copy(fl_arena *arena, copy *c, fitline_error *error) {
    const fl_regression *r = c->regression;
    FL_TRY(fl_reading_create(arena, r->design->schema, r->data, FL_FOR_FITTING, true, &r->run, &c->reading, error));
    FL_TRY(fl_design_reading_create(arena, r->design, &c->reading, &c->design_reading, error));
    fl_pass pass = fl_reading_pass(&c->reading, &r->run);
    pass.consumer = (fl_consumer){.context = c,
                                  .create_scratch = create_reader,
                                  .create_part = create_part,
                                  .reset = reset_part,
                                  .add = add_block,
                                  .commit = commit_part,
                                  .columns = c->width};
    FL_TRY(r->data->pass(r->data, &pass, error));
    return c->filled == (size_t)r->row_count ? FITLINE_OK : fail_changed(c, error);
}

static fitline_status make_copy(fitline_objective *objective, fitline_error *error) {
    fl_regression *r = objective->regression;
    fl_row_block *all = &r->rows.all;
    copy c = {.regression = r, .width = all->columns + all->responses};
    FL_TRY(fl_check_memory((double)all->count * (double)c.width * sizeof(double), "holding the rows for MAE or batches", error));
    if (!(c.cells = fl_vector(&objective->arena, all->count * c.width)))
        return fl_no_memory(error);
    all->x = c.cells;
    all->y = c.cells + all->columns;
    all->x_stride = all->y_stride = c.width;
    fl_arena arena = {0};
    fitline_status status = read_copy(&arena, &c, error);
    fl_arena_free(&arena);
    return status;
}

fitline_status fl_regression_need_rows(fitline_objective *objective, fitline_error *error) {
    fl_regression *r = objective->regression;
    if (r->has_rows)
        return FITLINE_OK;
    size_t columns = r->terms - r->has_intercept;
    r->rows = (fl_samples){.kernels = r->kernels,
                           .all = {.columns = columns,
                                   .responses = r->responses,
                                   .stride = fl_row_stride(columns),
                                   .has_intercept = r->has_intercept,
                                   .is_absolute = r->cost == FITLINE_MAE,
                                   .count = (size_t)r->row_count}};
    fitline_column *arrays = FL_NEW(&objective->arena, fitline_column, columns + r->responses);
    if (!arrays)
        return fl_no_memory(error);
    if (find_arrays(r, arrays))
        borrow(&r->rows, arrays);
    else
        FL_TRY(make_copy(objective, error));
    r->has_rows = true;
    return FITLINE_OK;
}
