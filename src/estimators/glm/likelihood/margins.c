/* How far a direction in the coefficients moves each row towards its own response. Such a gain can go on for
 * ever only where the response is on the edge of its range, as a count of 0 is; any other move is a loss. */
#include "estimators/glm/likelihood/block.h"

static void find_class_gains(const fl_glm_block *b, fl_dd_array direction, double *gains) {
    size_t baselines = b->outputs - b->likelihood->predictors;
    fl_clear(gains, b->padded);
    fl_block_predict(b, direction, b->likelihood->predictors, NULL, fl_block_column(b, gains, baselines));
    for (size_t row = 0; row < b->rows.count; row++) {
        double own = fl_block_column(b, gains, (size_t)b->rows.outcomes.response[row])[row];
        for (size_t k = 0; k < b->outputs; k++)
            gains[k * b->stride + row] = own - gains[k * b->stride + row];
    }
}

/* For classes, the gain of a row's own class over each. */
static void find_gains(const fl_glm_block *b, fl_dd_array direction, double *gains) {
    if (fl_is_multinomial(b->likelihood->family)) {
        find_class_gains(b, direction, gains);
        return;
    }
    const double *response = b->rows.outcomes.response;
    bool has_upper_edge = b->likelihood->link < FL_LOG;
    fl_block_predict(b, direction, 1, NULL, gains);
    for (size_t row = 0; row < b->rows.count; row++) {
        double inner = response[row] == 0 ? -gains[row] : -fabs(gains[row]);
        gains[row] = has_upper_edge && response[row] == 1 ? gains[row] : inner;
    }
}

static void find_margins(const fl_glm_block *b) {
    if (b->likelihood->separator.hi)
        find_gains(b, b->likelihood->separator, b->margins);
    else
        fl_clear(b->margins, b->outputs * b->stride);
}

static const double *leave_out_fold(const fl_glm_block *b) {
    const double *given = b->rows.outcomes.weights;
    for (size_t row = 0; row < b->rows.count; row++)
        b->weights[row] = b->rows.folds[row] + 1 == b->pass->left_out_fold ? 0 : given ? given[row] : 1;
    return b->weights;
}

const double *fl_block_leave_out(const fl_glm_block *b, fl_glm_sums *sums) {
    const double *given = b->pass->left_out_fold ? leave_out_fold(b) : b->rows.outcomes.weights;
    if (!fl_block_has_margins(b))
        return given;
    find_margins(b);
    bool has_candidates = b->pass->kind == FL_FLAT && b->pass->direction.hi;
    if (has_candidates)
        find_gains(b, b->pass->direction, b->gains);
    size_t rivals = fl_max(b->outputs - 1, 1), separated = 0;
    for (size_t row = 0; row < b->rows.count; row++) {
        size_t ruled_out = 0;
        for (size_t at = row; at < b->outputs * b->stride; at += b->stride) {
            if (has_candidates && b->gains[at] > b->pass->least_gain)
                b->margins[at] = 1;
            ruled_out += b->margins[at] > FL_SEPARATED_MARGIN;
        }
        double weight = given ? given[row] : 1;
        separated += ruled_out == rivals && weight > 0;
        b->weights[row] = ruled_out == rivals ? 0 : weight;
    }
    fl_add_to_sum(sums->totals, FL_ROWS_SEPARATED, (double)separated);
    return b->weights;
}

void fl_block_measure_movement(const fl_glm_block *b, double *peaks) {
    const double *weights = b->rows.outcomes.weights;
    double gain = peaks[FL_LARGEST_GAIN], loss = peaks[FL_LARGEST_LOSS], undoing = peaks[FL_LARGEST_UNDOING];
    find_margins(b);
    find_gains(b, b->pass->direction, b->gains);
    for (size_t k = 0; k < b->outputs; k++) {
        const double *gains = fl_block_column(b, b->gains, k), *margins = fl_block_column(b, b->margins, k);
        for (size_t row = 0; row < b->rows.count; row++) {
            if (weights && weights[row] == 0)
                continue;
            if (margins[row] > FL_SEPARATED_MARGIN) {
                undoing = fl_larger(-gains[row] / margins[row], undoing);
                continue;
            }
            gain = fl_larger(gains[row], gain);
            loss = fl_larger(-gains[row], loss);
        }
    }
    peaks[FL_LARGEST_GAIN] = gain;
    peaks[FL_LARGEST_LOSS] = loss;
    peaks[FL_LARGEST_UNDOING] = undoing;
}
