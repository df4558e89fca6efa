#include "estimators/descent/regression.h"

#include "base/vectors.h"
#include "estimators/descent/load_samples.h"
#include "platform/resources.h"

static const char *const cost_names[] = {[FITLINE_MSE] = "MSE",
                                         [FITLINE_SSE] = "SSE",
                                         [FITLINE_HALF_MSE] = "half MSE",
                                         [FITLINE_MAE] = "MAE",
                                         [FITLINE_LOG_LOSS] = "log loss"};

static size_t stride_of(const fl_regression *r, fl_packing packing) {
    return packing == FL_FOR_ROWS ? fl_row_stride(r->terms - r->has_intercept) : r->squares.stride;
}

size_t fl_packed_size(const fl_regression *regression, fl_packing packing) {
    return regression->responses * stride_of(regression, packing);
}

void fl_pack_point(const fl_regression *r, fl_packing packing, const double *point, double *packed) {
    size_t moved = packing == FL_FOR_ROWS && r->has_intercept;
    for (size_t k = 0; k < r->responses; k++, point += r->terms, packed += stride_of(r, packing)) {
        fl_copy(packed, point + moved, r->terms - moved);
        if (moved)
            packed[r->terms - 1] = point[0];
    }
}

void fl_unpack_point(const fl_regression *r, fl_packing packing, const double *packed, double *point) {
    size_t moved = packing == FL_FOR_ROWS && r->has_intercept;
    for (size_t k = 0; k < r->responses; k++, point += r->terms, packed += stride_of(r, packing)) {
        fl_copy(point + moved, packed, r->terms - moved);
        if (moved)
            point[0] = packed[r->terms - 1];
    }
}

double fl_penalty_at(const fl_regression *r, const double *point, double *gradient) {
    double value = 0;
    for (size_t i = 0; r->penalty.name && i < r->terms * r->responses; i++) {
        if (!fl_is_penalized(r, i))
            continue;
        double b = point[i];
        value += r->penalty.lasso * fabs(b) + r->penalty.ridge / 2 * b * b;
        if (gradient)
            gradient[i] += r->penalty.lasso * ((b > 0) - (b < 0)) + r->penalty.ridge * b;
    }
    return value;
}

static double evaluate_squares(fl_evaluator *evaluator, const double *point, double *gradient) {
    const fl_regression *r = fl_regression_of(evaluator->objective);
    size_t width = fl_packed_size(r, FL_FOR_MOMENTS);
    double *packed = evaluator->scratch;
    double *packed_gradient = gradient ? packed + 2 * width : NULL;
    fl_pack_point(r, FL_FOR_MOMENTS, point, packed);
    double value = r->kernels->quadratic(&r->squares, packed, packed + width, packed_gradient);
    if (gradient)
        fl_unpack_point(r, FL_FOR_MOMENTS, packed_gradient, gradient);
    return value + fl_penalty_at(r, point, gradient);
}

static void evaluate_squares_block(fl_evaluator *evaluator, const double *const *columns, size_t count,
                                   double *values) {
    const fl_regression *r = fl_regression_of(evaluator->objective);
    double *scratch = evaluator->scratch + 3 * fl_packed_size(r, FL_FOR_MOMENTS);
    r->kernels->quadratic_block(&r->squares, columns, count, scratch, values);
}

static double cost_of_rows(fl_evaluator *evaluator, const fl_samples *rows, double loss_weight,
                           const double *point, double *gradient) {
    const fl_regression *r = fl_regression_of(evaluator->objective);
    double *packed = evaluator->scratch;
    double *sums = gradient ? packed + fl_packed_size(r, FL_FOR_ROWS) : NULL;
    fl_pack_point(r, FL_FOR_ROWS, point, packed);
    double loss = 0;
    int threads = evaluator->threads ? evaluator->threads : r->run.threads;
    if (fl_samples_sum(rows, threads, packed, &loss, sums) != FITLINE_OK) {
        evaluator->status = FITLINE_NO_MEMORY;
        return NAN;
    }
    if (gradient) {
        fl_unpack_point(r, FL_FOR_ROWS, sums, gradient);
        fl_scale(gradient, loss_weight, evaluator->objective->size);
    }
    return loss * loss_weight;
}

static double evaluate_rows(fl_evaluator *evaluator, const double *point, double *gradient) {
    const fl_regression *r = fl_regression_of(evaluator->objective);
    double loss = cost_of_rows(evaluator, &r->rows, r->loss_weight, point, gradient);
    return loss + fl_penalty_at(r, point, gradient);
}

static double validate(fl_evaluator *evaluator, const double *point) {
    const fl_validation_set *set = &fl_regression_of(evaluator->objective)->validation;
    return cost_of_rows(evaluator, &set->rows, set->loss_weight, point, NULL);
}

static const char *describe_fault(fl_arena *arena, const fitline_objective *objective, const double *point) {
    (void)arena, (void)objective, (void)point;
    return "the cost or its gradient is too large for a double, so rescale the columns";
}

fitline_status fl_regression_begin(fitline_objective *objective, fitline_error *error) {
    fl_regression *r = fl_regression_of(objective);
    fl_arena *arena = &objective->arena;
    size_t stride = fl_round_up(r->terms, FL_MAX_LANES);
    FL_TRY(fl_check_memory(2.0 * sizeof(double) * (double)stride * (double)stride, "this cost", error));
    r->squares = (fl_quadratic){.terms = r->terms,
                                .responses = r->responses,
                                .stride = stride,
                                .factor = fl_vector(arena, stride * stride),
                                .factor_columns = fl_vector(arena, stride * stride),
                                .centre = fl_dd_array_create(arena, r->responses * stride)};
    r->means = fl_vector(arena, r->terms);
    r->deviations = fl_vector(arena, r->terms);
    r->response_deviations = fl_vector(arena, r->responses);
    objective->size = r->terms * r->responses;
    return fl_arena_status(arena, error);
}

static double norm_of(const double *values, size_t count) {
    double most = fl_largest(values, count);
    double sum = 0;
    for (size_t i = 0; i < count && most > 0; i++)
        sum += (values[i] / most) * (values[i] / most);
    return most * sqrt(sum);
}

/* The intercept's row of the factor holds the means, and the rows below it what is left about them. */
static void measure_terms(fl_regression *r) {
    const fl_quadratic *q = &r->squares;
    size_t first = r->has_intercept;
    double unit = sqrt(r->loss_weight * r->total_weight);
    r->is_full_rank = true;
    for (size_t j = 0; j < r->terms; j++) {
        const double *column = q->factor_columns + j * q->stride;
        double deviation = norm_of(column + first, j + 1 - first) / unit;
        r->means[j] = first && j ? column[0] / q->factor[0] : 0;
        r->deviations[j] =
            deviation > 0x1p-50 * fabs(r->means[j]) ? deviation : fl_larger(fabs(r->means[j]), 1);
        r->is_full_rank &= column[j] != 0;
    }
    for (size_t k = 0; k < r->responses; k++) {
        const double *centre = q->centre.hi + k * q->stride;
        double deviation = sqrt(r->loss_weight) * r->least_squares->responses[k].residual_norm;
        for (size_t i = first; i < r->terms; i++)
            deviation = hypot(deviation, fl_dot(q->factor + i * q->stride + i, centre + i, r->terms - i));
        r->response_deviations[k] = deviation > 0 ? deviation / unit : fl_larger(fabs(centre[0]), 1);
    }
}

/* The intercept's column has the squared length of the weights' sum. */
static fitline_status weigh_rows(fitline_objective *objective, fitline_error *error) {
    fl_regression *r = fl_regression_of(objective);
    r->total_weight = (double)r->row_count;
    if (r->training.weights && r->has_intercept && !r->has_rows) {
        r->total_weight = r->squares.factor_columns[0] * r->squares.factor_columns[0];
    } else if (r->training.weights) {
        FL_TRY(fl_regression_need_rows(objective, error));
        r->total_weight = fl_total_weight(&r->rows);
    }
    r->loss_weight = fl_loss_weight(r->cost, r->total_weight * (double)r->responses);
    return FITLINE_OK;
}

fitline_status fl_regression_complete(fitline_objective *objective, fitline_error *error) {
    fl_regression *r = fl_regression_of(objective);
    fl_quadratic *q = &r->squares;
    FL_TRY(weigh_rows(objective, error));
    double root_of_weight = sqrt(r->loss_weight);
    q->least *= r->loss_weight;
    for (size_t i = 0; i < r->terms; i++)
        for (size_t j = i; j < r->terms; j++) {
            q->factor_columns[j * q->stride + i] *= root_of_weight;
            q->factor[i * q->stride + j] = q->factor_columns[j * q->stride + i];
        }
    measure_terms(r);
    objective->value_name = cost_names[r->cost];
    objective->describe_fault = describe_fault;
    objective->scratch_size = 2 * fl_packed_size(r, FL_FOR_ROWS);
    if (r->validation.rows.all.count > 0)
        objective->validate = validate;
    if (!fl_is_squared(r->cost)) {
        objective->evaluate = evaluate_rows;
        objective->work = fl_pass_work(r->row_count, objective->size);
        return fl_regression_need_rows(objective, error);
    }
    objective->evaluate = evaluate_squares;
    objective->evaluate_block = r->penalty.name ? NULL : evaluate_squares_block;
    objective->scratch_size += 3 * fl_packed_size(r, FL_FOR_MOMENTS) + FL_MAX_LANES * r->terms;
    objective->work = 10 + (double)objective->size * (double)r->terms / 10;
    objective->is_quadratic = r->penalty.lasso == 0;
    return FITLINE_OK;
}

void fl_to_standard(const fitline_objective *objective, double *point) {
    const fl_regression *r = fl_regression_of(objective);
    for (size_t k = 0; k < r->responses; k++, point += r->terms)
        for (size_t j = r->has_intercept; j < r->terms; j++) {
            point[0] += r->means[j] * point[j];
            point[j] *= r->deviations[j];
        }
}

void fl_from_standard(const fitline_objective *objective, double *point) {
    const fl_regression *r = fl_regression_of(objective);
    for (size_t k = 0; k < r->responses; k++, point += r->terms)
        for (size_t j = r->has_intercept; j < r->terms; j++) {
            point[j] /= r->deviations[j];
            point[0] -= r->means[j] * point[j];
        }
}

void fl_gradient_to_standard(const fitline_objective *objective, double *gradient) {
    const fl_regression *r = fl_regression_of(objective);
    for (size_t k = 0; k < r->responses; k++, gradient += r->terms)
        for (size_t j = r->has_intercept; j < r->terms; j++)
            gradient[j] = (gradient[j] - r->means[j] * gradient[0]) / r->deviations[j];
}

void fl_gradient_from_standard(const fitline_objective *objective, double *gradient) {
    const fl_regression *r = fl_regression_of(objective);
    for (size_t k = 0; k < r->responses; k++, gradient += r->terms)
        for (size_t j = r->has_intercept; j < r->terms; j++)
            gradient[j] = gradient[j] * r->deviations[j] + r->means[j] * gradient[0];
}

fl_row_view fl_standard_view(const fl_regression *r) {
    return (fl_row_view){.means = r->means + r->has_intercept,
                         .deviations = r->deviations + r->has_intercept};
}
