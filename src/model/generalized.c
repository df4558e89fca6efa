#include "model/generalized.h"

#include "base/vectors.h"

static void rule_out_classes(const fl_solution *solution, fl_design_reader *reader, size_t count, double *out,
                             size_t stride, double *highest) {
    fl_clear(highest, count);
    for (size_t r = 0; r < solution->response_count; r++) {
        const double *moves = fl_design_rows_times(reader, solution->responses[r].separator).hi;
        for (size_t row = 0; row < count; row++)
            highest[row] = fl_larger(moves[row], highest[row]);
    }
    for (size_t k = 0; k <= solution->response_count; k++, out += stride) {
        const double *moves =
            k ? fl_design_rows_times(reader, solution->responses[k - 1].separator).hi : NULL;
        for (size_t row = 0; row < count; row++)
            if (highest[row] - (moves ? moves[row] : 0) > FL_SEPARATED_MARGIN)
                out[row] = -INFINITY;
    }
}

void fl_find_predictors(const fitline_model *model, fl_design_reader *reader, const fl_design_rows *rows,
                        const double *offset, double *out, size_t stride, double *scratch) {
    const fl_solution *solution = &model->solution;
    size_t count = rows->rows->count, baselines = fl_predictor_count(solution) - solution->response_count;
    fl_clear(out, baselines * count);
    for (size_t r = 0; r < solution->response_count; r++) {
        fl_dd_array fitted = fl_model_fitted(model, r, reader, rows);
        double *column = out + (r + baselines) * stride;
        for (size_t row = 0; row < count; row++)
            column[row] = offset ? (fitted.hi[row] + offset[row]) + fitted.lo[row] : fitted.hi[row];
    }
    if (!solution->responses->separator.hi)
        return;
    if (baselines) {
        rule_out_classes(solution, reader, count, out, stride, scratch);
        return;
    }
    double *moves = fl_design_rows_times(reader, solution->responses->separator).hi;
    for (size_t f = 0; model->absorbed.separator && f < rows->absorbed_count; f++)
        for (size_t row = 0; row < count; row++)
            moves[row] += model->absorbed.separator[fl_absorbed_levels(rows, f)[row]];
    for (size_t row = 0; row < count; row++)
        if (fabs(moves[row]) > FL_SEPARATED_MARGIN)
            out[row] = copysign(INFINITY, moves[row]);
}

bool fl_is_separated(const fl_solution *solution, const double *predictors, size_t stride) {
    size_t infinite = 0;
    for (size_t k = 0; k < fl_predictor_count(solution); k++)
        infinite += isinf(predictors[k * stride]) != 0;
    return infinite == solution->response_count;
}

size_t fitline_model_class_count(const fitline_model *model) {
    return model->solution.classes.count;
}

const char *fitline_model_class(const fitline_model *model, size_t index) {
    return index < model->solution.classes.count ? model->solution.classes.names[index] : NULL;
}
