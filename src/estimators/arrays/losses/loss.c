#include "estimators/arrays/losses/loss.h"

enum { CENTRING_ROWS = 256 };
/* An outlier has no curvature. It gets this share of a majorant's, lest too few inliers leave none at all. */
static const double OUTLIER_CURVATURE = 1e-5;

/* Of one row in so many, which must have some weight. */
static fitline_status describe(const fl_array_loss *l, size_t step, double *means, double *deviations,
                               bool *has_weight, fitline_error *error) {
    fitline_array sample = l->op.x;
    sample.rows = (sample.rows - 1) / step + 1;
    sample.row_stride *= (ptrdiff_t)step;
    fl_arena arena = {0};
    double *shares = fl_vector(&arena, sample.rows), total = 0;
    FL_TRY(fl_arena_status(&arena, error));
    for (size_t i = 0; i < sample.rows; i++)
        total += shares[i] = fl_loss_weight(l, i * step);
    *has_weight = total > 0;
    for (size_t i = 0; i < sample.rows && *has_weight; i++)
        shares[i] /= total;
    fitline_status status =
        *has_weight ? fl_array_describe(l->op.engine, &sample, shares, means, deviations, error) : FITLINE_OK;
    fl_arena_free(&arena);
    return status;
}

/* Any point among the rows keeps the digits of a column that lies far from zero, so a sample serves. */
static fitline_status find_centres(fl_arena *arena, fl_array_loss *l, fitline_error *error) {
    const fitline_array *x = &l->op.x;
    size_t step = fl_is_sparse(x) || x->columns > CENTRING_ROWS ? 1 : x->rows / CENTRING_ROWS + 1;
    double *deviations = fl_vector(arena, x->columns);
    FL_TRY(fl_arena_status(arena, error));
    bool has_weight;
    FL_TRY(describe(l, step, l->centres, deviations, &has_weight, error));
    if (!has_weight)
        FL_TRY(describe(l, step = 1, l->centres, deviations, &has_weight, error));
    l->deviations = step == 1 ? deviations : NULL;
    return FITLINE_OK;
}

fitline_status fl_loss_find_deviations(fl_arena *arena, fl_array_loss *l, fitline_error *error) {
    if (l->deviations)
        return FITLINE_OK;
    size_t columns = l->op.x.columns;
    double *means = fl_vector(arena, columns), *deviations = fl_vector(arena, columns);
    FL_TRY(fl_arena_status(arena, error));
    bool has_weight;
    FL_TRY(describe(l, 1, means, deviations, &has_weight, error));
    for (size_t j = 0; j < columns; j++)
        deviations[j] = hypot(deviations[j], means[j] - l->centres[j]);
    l->deviations = deviations;
    return FITLINE_OK;
}

fitline_status fl_loss_create(fl_arena *arena, const fl_engine *engine, const fitline_array *x,
                              fl_array_loss *l, fitline_error *error) {
    l->terms = x->columns + 1;
    l->size = l->outputs * l->terms;
    l->stride = x->rows + FL_MAX_LANES;
    l->centres = fl_vector(arena, x->columns);
    l->deviations = NULL;
    l->curvatures = fl_arena_scratch(arena, l->outputs, l->stride * sizeof(double));
    if (l->keeps_scores) {
        l->predictors = fl_arena_scratch(arena, l->outputs, l->stride * sizeof(double));
        l->scores = fl_arena_scratch(arena, l->outputs, l->stride * sizeof(double));
    }
    FL_TRY(fl_operator_create(arena, engine, x, l->outputs, &l->op, error));
    l->op.centres = l->centres;
    return l->has_intercept ? find_centres(arena, l, error) : FITLINE_OK;
}

/* Each of these three leaves the scores in the block's scratch, and the curvatures in its values. */

static void evaluate_family(const fl_array_loss *l, const fl_operator_block *b) {
    const fl_kernels *kernels = l->op.engine->kernels;
    b->totals[FL_LOSS_DEVIANCE] += kernels->family->evaluate(
        &(fl_family_rows){.distribution = l->distribution,
                          .link = l->distribution == FL_BINOMIAL ? FL_LOGIT : FL_LOG,
                          .count = b->count,
                          .predictor = b->values,
                          .response = l->y + b->first,
                          .weights = l->weights ? l->weights + b->first : NULL,
                          .is_observed = true,
                          .score = b->scratch,
                          .information = b->values});
    b->totals[FL_LOSS_INFORMATION] += kernels->sum_present(b->values, b->count);
}

static void evaluate_classes(const fl_array_loss *l, const fl_operator_block *b) {
    const double *weights = l->weights ? l->weights + b->first : NULL;
    for (size_t k = 0; k < l->outputs; k++) {
        double *values = b->values + k * FL_OPERATOR_STRIDE;
        fl_clear(values + b->count, fl_round_up(b->count, FL_MAX_LANES) - b->count);
        for (size_t i = 0; weights && i < b->count; i++)
            values[i] = weights[i] > 0 ? values[i] : 0;
    }
    b->totals[FL_LOSS_DEVIANCE] +=
        l->op.engine->kernels->family->softmax(&(fl_class_rows){.count = b->count,
                                                                .classes = l->outputs,
                                                                .stride = FL_OPERATOR_STRIDE,
                                                                .values = b->values,
                                                                .response = l->y + b->first,
                                                                .weights = weights,
                                                                .scores = b->scratch});
    double rests[FL_OPERATOR_ROWS];
    for (size_t k = 0; k < l->outputs; k++) {
        const double *chances = b->values + k * FL_OPERATOR_STRIDE;
        for (size_t i = 0; i < b->count; i++)
            rests[i] = (weights ? weights[i] : 1) * (1 - chances[i]);
        b->totals[FL_LOSS_INFORMATION] +=
            l->op.engine->dense->dot(rests, chances, b->count) / (double)l->outputs;
    }
}

static void evaluate_huber(const fl_array_loss *l, const fl_operator_block *b) {
    double threshold = l->threshold, deviance = 0, information = 0, squares = 0, outliers = 0;
    for (size_t i = 0; i < b->count; i++) {
        double weight = fl_loss_weight(l, b->first + i);
        double residual = weight > 0 ? l->y[b->first + i] - b->values[i] : 0;
        double clipped = fl_smaller(fl_larger(residual, -threshold), threshold), score = weight * clipped;
        double is_inlier = fabs(residual) <= threshold;
        double outlier_curvature = OUTLIER_CURVATURE * threshold / fl_larger(fabs(residual), threshold);
        b->scratch[i] = score;
        b->values[i] = weight * fl_larger(is_inlier, outlier_curvature);
        deviance += score * (2 * residual - clipped);
        information += b->values[i];
        squares += is_inlier * score * clipped;
        outliers += (1 - is_inlier) * weight;
    }
    b->totals[FL_LOSS_DEVIANCE] += deviance;
    b->totals[FL_LOSS_INFORMATION] += information;
    b->totals[FL_LOSS_INLIER_SQUARES] += squares;
    b->totals[FL_LOSS_OUTLIER_WEIGHT] += outliers;
}

static void keep(const fl_array_loss *l, const fl_operator_block *b, double *all) {
    for (size_t k = 0; all && k < l->outputs; k++)
        fl_copy(all + k * l->stride + b->first, b->values + k * FL_OPERATOR_STRIDE, b->count);
}

static void evaluate_block(const void *context, const fl_operator_block *b) {
    const fl_array_loss *l = context;
    keep(l, b, l->predictors);
    if (l->kind == FL_FAMILY_LOSS)
        evaluate_family(l, b);
    else if (l->kind == FL_MULTINOMIAL_LOSS)
        evaluate_classes(l, b);
    else
        evaluate_huber(l, b);
    keep(l, b, l->curvatures);
    for (size_t k = 0; k < l->outputs; k++)
        fl_copy(b->values + k * FL_OPERATOR_STRIDE, b->scratch + k * FL_OPERATOR_STRIDE, b->count);
    keep(l, b, l->scores);
}

static void clear_intercepts(const fl_array_loss *l, double *vector) {
    for (size_t k = 1; k <= l->outputs && !l->has_intercept; k++)
        vector[k * l->terms - 1] = 0;
}

fitline_status fl_loss_evaluate(const fl_array_loss *l, const double *point, double *gradient,
                                double totals[FL_OPERATOR_TOTALS], fitline_error *error) {
    fl_operator_pass pass = {.vectors = point, .work = evaluate_block, .context = l, .products = gradient};
    FL_TRY(fl_operator_run(&l->op, &pass, error));
    fl_copy(totals, pass.totals, FL_OPERATOR_TOTALS);
    clear_intercepts(l, gradient);
    return FITLINE_OK;
}

/* A multinomial row's information is w (diag(p) - p p'). */
static void multiply_block(const void *context, const fl_operator_block *b) {
    const fl_array_loss *l = context;
    double *means = b->scratch;
    fl_clear(means, b->count);
    for (size_t k = 0; k < l->outputs && l->kind == FL_MULTINOMIAL_LOSS; k++)
        for (size_t i = 0; i < b->count; i++)
            means[i] += l->curvatures[k * l->stride + b->first + i] * b->values[k * FL_OPERATOR_STRIDE + i];
    for (size_t k = 0; k < l->outputs; k++) {
        double *values = b->values + k * FL_OPERATOR_STRIDE;
        const double *curvatures = l->curvatures + k * l->stride + b->first;
        for (size_t i = 0; i < b->count; i++)
            values[i] = curvatures[i] * (values[i] - means[i]);
        for (size_t i = 0; l->weights && i < b->count; i++) {
            double weight = l->weights[b->first + i];
            values[i] = weight == 0 ? 0 : l->kind == FL_MULTINOMIAL_LOSS ? weight * values[i] : values[i];
        }
    }
}

fitline_status fl_loss_multiply(const fl_array_loss *l, const double *vector, double *out,
                                fitline_error *error) {
    fl_operator_pass pass = {.vectors = vector, .work = multiply_block, .context = l, .products = out};
    FL_TRY(fl_operator_run(&l->op, &pass, error));
    clear_intercepts(l, out);
    return FITLINE_OK;
}
