#include "inference/row_slopes.h"

#include "base/vectors.h"
#include "expr/slopes.h"

struct fl_slope_space {
    const fl_schema *schema;
    size_t stride;
    double *scratch, *ones, *out;
    const double **input_slopes; /* for each of the schema's inputs */
    /* For each input of a curve: its parameters, and then its columns. */
    const double **curve_inputs, **curve_slopes;
    double *curve_room; /* the values of a parameter, or the slopes of a column */
    fl_direction curve;
};

static size_t scratch_columns(const fl_schema *schema) {
    size_t most = fl_slope_scratch_columns(&schema->curve.program);
    for (size_t v = 0; v < schema->variable_count; v++)
        most = fl_max(most, fl_slope_scratch_columns(&schema->variables[v].program));
    for (size_t d = 0; d < schema->curve.derived_count; d++)
        most = fl_max(most, fl_slope_scratch_columns(&schema->curve.derived[d].program));
    return most;
}

fl_slope_space *fl_slope_space_create(fl_arena *arena, const fl_schema *schema, size_t stride) {
    size_t curve_inputs = schema->spec.parameter_count + fl_curve_column_count(&schema->curve);
    fl_slope_space *space = FL_NEW(arena, fl_slope_space, 1);
    if (space)
        *space = (fl_slope_space){.schema = schema,
                                  .stride = stride,
                                  .scratch = fl_vector(arena, scratch_columns(schema) * stride),
                                  .ones = fl_vector(arena, stride),
                                  .out = fl_vector(arena, stride),
                                  .input_slopes = FL_NEW(arena, const double *, schema->input_count),
                                  .curve_inputs = FL_NEW(arena, const double *, curve_inputs),
                                  .curve_slopes = FL_NEW(arena, const double *, curve_inputs),
                                  .curve_room = fl_vector(arena, curve_inputs * stride)};
    if (!space || arena->failed)
        return NULL;
    fl_fill(space->ones, 1, stride);
    return space;
}

static void move_inputs(const fl_slope_space *space, const fl_regressor *by, const double *slopes) {
    for (size_t i = 0; i < by->input_count; i++)
        space->input_slopes[by->inputs[i]] = slopes;
}

const double *fl_variable_slopes(fl_slope_space *space, const fl_rows *rows, size_t variable,
                                 const fl_regressor *by) {
    fl_direction direction = {rows->inputs, rows->local_times, space->input_slopes,
                              rows->count,  space->scratch,    space->stride};
    move_inputs(space, by, space->ones);
    fl_program_slopes(&space->schema->variables[variable].program, &direction, space->out);
    move_inputs(space, by, NULL);
    return space->out;
}

void fl_move_curve_columns(fl_slope_space *space, const fl_design_rows *rows, const fl_regressor *by) {
    const fl_curve_form *curve = &space->schema->curve;
    size_t parameters = space->schema->spec.parameter_count, count = rows->rows->count;
    space->curve = (fl_direction){space->curve_inputs, space->curve_inputs, space->curve_slopes, count,
                                  space->scratch,      space->stride};
    for (size_t c = 0; c < fl_curve_column_count(curve); c++) {
        double *slopes = space->curve_room + (parameters + c) * space->stride;
        if (c < curve->read_count)
            fl_copy(slopes, fl_variable_slopes(space, rows->rows, curve->variables[c], by), count);
        else
            fl_program_slopes(&curve->derived[c - curve->read_count].program, &space->curve, slopes);
        space->curve_inputs[parameters + c] = rows->curve->columns + c * rows->curve->stride;
        space->curve_slopes[parameters + c] = slopes;
    }
}

double fl_sum_curve_slopes(fl_slope_space *space, const double *point) {
    for (size_t j = 0; j < space->schema->spec.parameter_count; j++) {
        double *values = space->curve_room + j * space->stride;
        fl_fill(values, point[j], space->curve.rows);
        space->curve_inputs[j] = values;
    }
    fl_program_slopes(&space->schema->curve.program, &space->curve, space->out);
    return fl_dot(space->out, space->ones, space->curve.rows);
}
