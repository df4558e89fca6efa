#include "estimators/glm/likelihood/block.h"

/* Under `bounds_steps`, the most that one row may ask its predictor to move. */
static const double LONGEST_MOVE = 100;

/* Rounded sums never touch the low words. Fresh memory costs a small fit more than its arithmetic does. */
static fl_dd_array create_columns(fl_arena *arena, const fl_likelihood *l, size_t size) {
    if (l->is_exact)
        return fl_dd_scratch_create(arena, size);
    double *words = fl_arena_scratch(arena, size, sizeof *words);
    return (fl_dd_array){words, words};
}

fl_glm_block *fl_block_create(fl_arena *arena, const fl_likelihood *l, const fl_glm_pass *pass,
                              size_t block_rows, bool is_in_place) {
    size_t stride = block_rows + FL_MAX_LANES, spans = l->source->span_count, dense = l->layout.dense_count;
    size_t outputs = fl_max(l->source->classes, 1), all_outputs = outputs * (pass->folds + 1);
    fl_glm_block *b = FL_NEW(arena, fl_glm_block, 1);
    if (!b)
        return NULL;
    *b = (fl_glm_block){.likelihood = l,
                        .pass = pass,
                        .kernels = l->engine->kernels,
                        .stride = stride,
                        .entries = FL_NEW(arena, fl_entry, 2 * spans),
                        .working = create_columns(arena, l, is_in_place ? 0 : spans * stride),
                        .dense_hi = FL_NEW(arena, const double *, dense + 1),
                        .dense_lo = FL_NEW(arena, const double *, dense + 1),
                        .zeros = fl_vector(arena, stride),
                        .outputs = outputs,
                        .predictors = fl_vector(arena, all_outputs * stride),
                        .scores = fl_vector(arena, all_outputs * stride),
                        .information = fl_vector(arena, stride),
                        .weights = fl_vector(arena, stride),
                        .gains = fl_vector(arena, outputs * stride),
                        .margins = fl_vector(arena, outputs * stride),
                        .spare = fl_dd_array_create(arena, stride),
                        .product = fl_dd_array_create(arena, stride),
                        .weighted = create_columns(arena, l, pass->information_step ? dense * stride : 0),
                        .weighted_hi = FL_NEW(arena, const double *, dense),
                        .weighted_lo = FL_NEW(arena, const double *, dense),
                        .norms = fl_vector(arena, 2 * dense),
                        .prefetch_starts = FL_NEW(arena, const char *, dense),
                        .records = FL_NEW(arena, uint32_t, 2 * stride)};
    for (size_t j = 0; j < dense && pass->information_step && !arena->failed; j++) {
        b->weighted_hi[j] = fl_block_column(b, b->weighted.hi, j);
        b->weighted_lo[j] = fl_block_column(b, b->weighted.lo, j);
    }
    return arena->failed ? NULL : b;
}

static void copy_weights(const fl_glm_block *b, const double *weights, double *out) {
    for (size_t row = 0; row < b->rows.count; row++)
        out[row] = weights ? weights[row] : 1;
    fl_clear(out + b->rows.count, b->padded - b->rows.count);
}

static void measure_entries(const fl_glm_block *b, double *peaks) {
    for (size_t e = 0; e < b->likelihood->source->span_count; e++)
        peaks[e] = fl_larger(b->kernels->largest(b->entries[e].values.hi, b->rows.count), peaks[e]);
}

static void count_rows(const fl_glm_block *b, const double *weights, fl_glm_sums *sums) {
    size_t used = weights ? 0 : b->rows.count;
    for (size_t row = 0; weights && row < b->rows.count; row++)
        used += weights[row] > 0;
    fl_add_to_sum(sums->totals, FL_ROWS_USED, (double)used);
    fl_add_to_sum(sums->totals, FL_ROWS_INFORMED, b->adds_information ? (double)used : 0);
    fl_add_to_sum(sums->totals, FL_SUM_OF_WEIGHTS, fl_block_total(b, weights, NULL));
    fl_add_to_sum(sums->totals, FL_SUM_OF_RESPONSES, fl_block_total(b, weights, b->rows.outcomes.response));
}

/* Returns the deviance of one copy of the point, and leaves its scores. */
static double evaluate_copy(const fl_glm_block *b, size_t copy, const double *weights, double *deviances) {
    const fl_likelihood *l = b->likelihood;
    double *predictors = fl_block_column(b, b->predictors, copy * b->outputs);
    double *scores = fl_block_column(b, b->scores, copy * b->outputs);
    const double *y = b->rows.outcomes.response;
    if (fl_is_multinomial(l->family))
        return b->kernels->family->softmax(&(fl_class_rows){b->rows.count, b->outputs, b->stride, predictors,
                                                            y, weights, scores, deviances});
    return b->kernels->family->evaluate(&(fl_family_rows){.distribution = l->family->distribution,
                                                          .link = l->link,
                                                          .count = b->rows.count,
                                                          .predictor = predictors,
                                                          .response = y,
                                                          .weights = weights,
                                                          .is_observed = b->pass->is_observed,
                                                          .deviance = deviances,
                                                          .score = scores,
                                                          .information = copy ? NULL : b->information,
                                                          .ahead = fl_family_prefetch(b)});
}

static void add_held_out_copy(const fl_glm_block *b, size_t copy, const double *weights, fl_glm_sums *sums) {
    double *deviances = b->spare.hi, *is_trained = b->spare.lo;
    double all = evaluate_copy(b, copy, weights, deviances);
    const uint32_t *folds = b->rows.folds, fold = (uint32_t)copy - 1;
    for (size_t row = 0, count = b->rows.count; row < count; row++)
        is_trained[row] = folds[row] != fold;
    double trained = fl_block_total(b, is_trained, deviances);
    fl_add_to_sum(sums->deviances, copy, trained);
    fl_add_to_sum(sums->tested_deviances, copy, all - trained);
    for (size_t k = 0; k < b->outputs; k++)
        b->kernels->scale_each(is_trained, b->padded, fl_block_column(b, b->scores, copy * b->outputs + k));
}

/* Sets the values of the classes that are ruled out. */
static void rule_out(const fl_glm_block *b, double *values, double value) {
    for (size_t k = 0; k < b->outputs && fl_block_has_margins(b); k++)
        for (size_t at = k * b->stride; at < k * b->stride + b->rows.count; at++)
            values[at] = b->margins[at] > FL_SEPARATED_MARGIN ? value : values[at];
}

/* The weight of classes k and l is p_k ([k = l] - p_l), where 1 - p_k is added up from the other classes. */
static void add_class_information(const fl_glm_block *b, const double *weights, fl_glm_sums *sums) {
    const fl_dense_kernels *dense = b->kernels->dense;
    fl_dd_array next = sums->information;
    double *weighted = b->spare.hi, *pair = b->information;
    for (size_t k = b->outputs - b->likelihood->predictors; k < b->outputs; k++) {
        copy_weights(b, weights, weighted);
        dense->multiply(weighted, fl_block_column(b, b->predictors, k), b->padded, weighted);
        fl_clear(pair, b->padded);
        for (size_t other = 0; other < b->outputs; other++)
            if (other != k)
                dense->add_scaled(pair, 1, fl_block_column(b, b->predictors, other), b->padded);
        dense->multiply(pair, weighted, b->padded, pair);
        fl_add_to_sum(sums->totals, FL_UNIT_INFORMATION, fl_block_total(b, pair, NULL));
        dense->subtract(b->zeros, weighted, b->padded, weighted);
        for (size_t other = k; other < b->outputs && b->adds_information; other++) {
            if (other > k)
                dense->multiply(weighted, fl_block_column(b, b->predictors, other), b->padded, pair);
            fl_block_add_information(b, pair, next);
            next = fl_dd_from(next, b->likelihood->layout.size);
        }
    }
}

static void add_scalar_information(const fl_glm_block *b, fl_glm_sums *sums) {
    const double *squares = NULL;
    if (fl_has_units(b->likelihood->link) && b->pass->kind == FL_FITTED) {
        b->kernels->dense->multiply(b->predictors, b->predictors, b->padded, b->spare.hi);
        squares = b->spare.hi;
    }
    for (size_t row = 0; b->pass->bounds_steps && row < b->rows.count; row++)
        b->information[row] = fl_larger(fabs(b->scores[row]) / LONGEST_MOVE, b->information[row]);
    fl_add_to_sum(sums->totals, FL_UNIT_INFORMATION, fl_block_total(b, b->information, squares));
    if (b->adds_information && b->rows.matrix.cells)
        fl_add_information_in_place(b, b->information, sums);
    else if (b->adds_information)
        fl_block_add_information(b, b->information, sums->information);
}

/* The guess is the mean or, for a response with no upper bound, halfway from there to the row's own. */
static void guess_predictors(const fl_glm_block *b, const double *weights) {
    const fl_likelihood *l = b->likelihood;
    const fl_outcomes *outcomes = &b->rows.outcomes;
    bool follows_rows = outcomes->offset && l->family->distribution != FL_BINOMIAL;
    double of_mean = fl_link_of(l->link, l->mean);
    copy_weights(b, weights, b->information);
    copy_weights(b, weights, b->scores);
    for (size_t row = 0; row < b->rows.count; row++) {
        double guess = follows_rows ? fl_link_of(l->link, (l->mean + outcomes->response[row]) / 2) : of_mean;
        b->scores[row] *= outcomes->offset ? guess - outcomes->offset[row] : guess;
    }
}

static void add_likelihood(const fl_glm_block *b, const double *weights, fl_glm_sums *sums) {
    const fl_likelihood *l = b->likelihood;
    bool is_multinomial = fl_is_multinomial(l->family);
    size_t baselines = b->outputs - l->predictors, count = l->predictors * (b->pass->folds + 1);
    fl_clear(b->predictors, b->pass->kind == FL_FLAT ? b->outputs * b->stride : baselines * b->padded);
    if (b->pass->kind == FL_FITTED && b->rows.matrix.cells)
        fl_predict_in_place(b, b->pass->point.hi, b->predictors);
    else if (b->pass->kind == FL_FITTED)
        fl_block_predict(b, b->pass->point, count, b->rows.outcomes.offset,
                         fl_block_column(b, b->predictors, baselines));
    if (is_multinomial)
        rule_out(b, b->predictors, -INFINITY);
    if (b->pass->kind == FL_FLAT && !is_multinomial)
        guess_predictors(b, weights);
    else
        fl_add_to_sum(sums->deviances, 0, evaluate_copy(b, 0, weights, NULL));
    if (is_multinomial) {
        rule_out(b, b->predictors, 0);
        rule_out(b, b->scores, 0);
    }
    for (size_t copy = 1; copy <= b->pass->folds; copy++)
        add_held_out_copy(b, copy, weights, sums);
    if (b->pass->wants_statistics)
        fl_block_add_statistics(b, weights, sums);
}

static void add_survey(const fl_glm_block *b, const double *weights, fl_glm_sums *sums) {
    for (size_t copy = 0; copy <= b->pass->folds; copy++) {
        double *own = fl_block_column(b, b->scores, copy);
        copy_weights(b, weights, own);
        for (size_t row = 0; copy > 0 && row < b->rows.count; row++)
            own[row] = b->rows.folds[row] + 1 == copy ? 0 : own[row];
        fl_add_to_sum(sums->weights, copy, fl_block_total(b, own, NULL));
    }
    fl_block_add_gradient(b, b->scores, b->pass->folds + 1, sums->gradient);
}

void fl_block_add(fl_glm_block *b, fl_glm_sums *sums) {
    const fl_likelihood *l = b->likelihood;
    fl_add_to_sum(sums->totals, FL_ROWS_INCOMPLETE, (double)b->rows.incomplete);
    if (b->rows.count == 0)
        return;
    fl_block_prepare(b);
    if (b->pass->kind == FL_MOVEMENT) {
        fl_block_measure_movement(b, sums->peaks);
        return;
    }
    const double *weights = fl_block_leave_out(b, sums);
    count_rows(b, weights, sums);
    if ((b->pass->kind == FL_SURVEY || b->pass->wants_statistics) && !b->rows.matrix.cells)
        measure_entries(b, sums->peaks + FL_GLM_PEAKS);
    if (b->pass->kind == FL_SURVEY || b->pass->kind == FL_SQUARES) {
        add_survey(b, weights, sums);
        return;
    }
    add_likelihood(b, weights, sums);
    if (fl_is_multinomial(l->family))
        add_class_information(b, weights, sums);
    else
        add_scalar_information(b, sums);
    if (b->rows.matrix.cells)
        fl_add_gradient_in_place(b, b->scores, sums->gradient.hi);
    else
        fl_block_add_gradient(b, fl_block_column(b, b->scores, b->outputs - l->predictors),
                              l->predictors * (b->pass->folds + 1), sums->gradient);
}
