#include "estimators/glm/in_place.h"

#include "data/arrow/batches.h"

typedef struct {
    fl_glm_source source;
    const fl_design_source *whole;
    fl_reading reading;   /* of all but the predictors */
    fitline_column first; /* of the predictors */
    size_t width;
} matrix_source;

typedef struct {
    const matrix_source *source;
    fl_row_reader *reader;
    fl_outcomes outcomes;
} matrix_reader;

static size_t cell_bytes(const fitline_column *column) {
    return column->type == FITLINE_FLOAT ? sizeof(float) : sizeof(double);
}

static void *create_reader(const void *context, fl_arena *arena, size_t block_rows) {
    const matrix_source *source = context;
    matrix_reader *r = FL_NEW(arena, matrix_reader, 1);
    if (r)
        *r = (matrix_reader){source, fl_row_reader_create(arena, &source->reading, block_rows),
                             fl_outcomes_create(arena, block_rows)};
    return r;
}

static fitline_status read_rows(void *reader, const fl_block *block, fl_glm_rows *out, fitline_error *error) {
    matrix_reader *r = reader;
    const matrix_source *s = r->source;
    fl_design_rows design_rows = {0};
    FL_TRY(fl_read_rows(r->reader, block, &design_rows.rows, error));
    if (design_rows.rows->count < block->rows)
        return fl_fail(error, FITLINE_BAD_DATA, "a row is left out");
    FL_TRY(fl_read_outcomes(s->whole->family, &s->whole->design_reading, &design_rows, &r->outcomes, error));
    size_t first_row = (size_t)fl_batch_first_row(block), stride = (size_t)s->first.stride;
    const char *cells = (const char *)s->first.values + first_row * stride * cell_bytes(&s->first);
    *out = (fl_glm_rows){.count = block->rows,
                         .outcomes = r->outcomes,
                         .matrix = {.cells = cells,
                                    .are_floats = s->first.type == FITLINE_FLOAT,
                                    .rows = block->rows,
                                    .stride = stride,
                                    .width = s->width}};
    return FITLINE_OK;
}

/* The array of reals that a term is, or NULL. A reading for a fit has a field for each input, in order. */
static const fitline_column *array_of(const fl_design_source *s, const fl_term *term) {
    const fl_schema *schema = s->design.schema;
    const fl_part *part = term->count == 1 ? fl_term_part(schema, term, 0) : NULL;
    if (!part || part->kind != FL_POWER || part->degree != 1)
        return NULL;
    size_t input = fl_bare_input(&schema->variables[part->index].program);
    if (input >= s->reading.field_count || s->reading.inputs[input] != input)
        return NULL;
    const fitline_column *array = &s->source.data->arrays[s->reading.fields[input].column];
    return array->type == FITLINE_DOUBLE || array->type == FITLINE_FLOAT ? array : NULL;
}

/* The first of the terms, if they are neighbours in each row; else NULL. */
static const fitline_column *find_matrix(const fl_design_source *s, const fl_term *terms, size_t width) {
    const fitline_column *first = array_of(s, terms);
    if (!first || first->stride < (ptrdiff_t)width || (uintptr_t)first->values % cell_bytes(first) != 0)
        return NULL;
    for (size_t j = 1; j < width; j++) {
        const fitline_column *next = array_of(s, &terms[j]);
        if (!next || next->type != first->type || next->stride != first->stride ||
            (uintptr_t)next->values != (uintptr_t)first->values + j * cell_bytes(first))
            return NULL;
    }
    return first;
}

fitline_status fl_offer_rows_in_place(fl_arena *arena, fl_design_source *s, fitline_error *error) {
    const fl_schema *schema = s->design.schema;
    fitline_data *data = s->source.data;
    size_t width = schema->term_count - schema->has_intercept;
    if (!data->arrays || data->pass != fl_pass_over_batches || width < FL_MAX_LANES ||
        schema->offset != FL_NONE || schema->class_part != FL_NONE || schema->has_lags)
        return FITLINE_OK;
    const fitline_column *first = find_matrix(s, schema->terms + schema->has_intercept, width);
    matrix_source *m = first ? FL_NEW(arena, matrix_source, 1) : NULL;
    if (!m)
        return fl_arena_status(arena, error);
    const fitline_run *run = s->source.pass.run;
    *m = (matrix_source){.source = s->source, .whole = s, .first = *first, .width = width};
    FL_TRY(
        fl_reading_create(arena, schema, data, FL_FOR_FITTING & ~FL_PREDICTS, true, run, &m->reading, error));
    m->source.pass = fl_reading_pass(&m->reading, run);
    m->source.context = m;
    m->source.create_reader = create_reader;
    m->source.read = read_rows;
    s->source.in_place = &m->source;
    return FITLINE_OK;
}
