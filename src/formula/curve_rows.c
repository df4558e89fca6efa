#include "formula/curve_rows.h"

#include "base/digits.h"
#include "base/spelling.h"
#include "base/unicode.h"
#include "base/vectors.h"
#include "expr/tape.h"

enum { MOST_CAUSES = 4 };

fl_curve_reader fl_curve_reader_create(fl_arena *arena, const fl_reading *reading, size_t stride) {
    const fl_schema *schema = reading->schema;
    const fl_curve_form *curve = &schema->curve;
    size_t parameters = schema->spec.parameter_count, depth = fl_tape_scratch_columns(&curve->program);
    for (size_t d = 0; d < curve->derived_count; d++)
        depth = fl_max(depth, curve->derived[d].program.depth);
    fl_curve_reader reader = {.schema = schema,
                              .kernels = reading->kernels,
                              .stride = stride,
                              .columns = fl_vector(arena, fl_curve_column_count(curve) * stride),
                              .jacobian = fl_vector(arena, parameters * stride),
                              .scratch = fl_vector(arena, depth * stride),
                              .ones = fl_vector(arena, parameters),
                              .inputs = FL_NEW(arena, const double *, parameters + curve->read_count)};
    if (reader.ones)
        fl_fill(reader.ones, 1, parameters);
    for (size_t c = 0; c < curve->read_count && !arena->failed; c++)
        reader.inputs[parameters + c] = reader.columns + c * stride;
    return reader;
}

static fitline_status fail_at(const fl_curve_reader *reader, const fl_rows *rows, size_t row,
                              const char *label, fitline_error *error) {
    const fl_schema *schema = reader->schema;
    fl_text causes = {0};
    for (size_t c = 0; c < fl_min(schema->curve.read_count, MOST_CAUSES); c++) {
        const fl_variable *variable = &schema->variables[schema->curve.variables[c]];
        fl_text_format(&causes, "%s %s'%s' is %s", c ? " and" : " where",
                       fl_bare_input(&variable->program) == FL_NONE ? "" : "column ",
                       fl_show(variable->label).text,
                       fl_show_number(reader->columns[c * reader->stride + row], 0).text);
    }
    fitline_status status = fl_block_fail(
        rows->block, fl_rows_origin(rows, row), error,
        "%s has no finite value%s; correct the row, or leave it out with %s", fl_show(label).text,
        fl_text_string(&causes), FL_OPTION(rows->block->spelling, "where"));
    fl_text_free(&causes);
    return status;
}

fitline_status fl_read_curve_columns(const fl_curve_reader *reader, const fl_rows *rows,
                                     fitline_error *error) {
    const fl_curve_form *curve = &reader->schema->curve;
    double *column = reader->columns;
    for (size_t c = 0; c < curve->read_count; c++, column += reader->stride)
        reader->kernels->shift(rows->variables[curve->variables[c]], rows->count, 1, 0, column, NULL);
    for (size_t d = 0; d < curve->derived_count; d++, column += reader->stride) {
        fl_program_run(&curve->derived[d].program, reader->inputs, rows->count, reader->scratch, column);
        fl_clear(column + rows->count, fl_round_up(rows->count, FL_MAX_LANES) - rows->count);
        for (size_t row = 0; row < rows->count; row++)
            if (isnan(column[row]))
                return fail_at(reader, rows, row, curve->derived[d].label, error);
    }
    return FITLINE_OK;
}

fitline_status fl_evaluate_curve(const fl_curve_reader *reader, const fl_rows *rows, const double *point,
                                 bool wants_jacobian, double *values, fitline_error *error) {
    const fl_tape tape = {.program = &reader->schema->curve.program,
                          .dense = reader->kernels->dense,
                          .variables = reader->schema->spec.parameter_count,
                          .columns = reader->columns,
                          .column_stride = reader->stride,
                          .rows = fl_round_up(rows->count, FL_MAX_LANES),
                          .scratch = reader->scratch,
                          .stride = reader->stride};
    reader->kernels->shift(fl_tape_forward(&tape, point), rows->count, 1, 0, values, NULL);
    for (size_t row = 0; row < rows->count; row++)
        if (!isfinite(values[row]))
            return fail_at(reader, rows, row, "the curve", error);
    if (!wants_jacobian)
        return FITLINE_OK;
    fl_fill(fl_tape_seed(&tape), 1, tape.rows);
    fl_clear(reader->jacobian, tape.variables * reader->stride);
    fl_tape_backward(&tape, reader->ones, rows->count, reader->jacobian);
    return FITLINE_OK;
}
