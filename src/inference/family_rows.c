#include "inference/family_rows.h"

#include "base/vectors.h"
#include "kernels/dense_kernels.h"
#include "model/generalized.h"

struct fl_family_reader {
    const fl_row_pass *pass;
    fl_design_reader *reader;
    fl_outcomes outcomes;
    size_t stride;
    double *predictors, *scores; /* for each class, or just one */
    double *means, *information, *deviances, *pearson, *indicators;
    bool *is_absent;
};

fl_family_reader *fl_family_reader_create(fl_arena *arena, const fl_row_pass *pass, fl_design_reader *reader,
                                          size_t block_rows) {
    size_t stride = block_rows + FL_MAX_LANES, count = fl_predictor_count(&pass->source.model->solution);
    fl_family_reader *r = FL_NEW(arena, fl_family_reader, 1);
    if (r)
        *r = (fl_family_reader){.pass = pass,
                                .reader = reader,
                                .outcomes = fl_outcomes_create(arena, block_rows),
                                .stride = stride,
                                .predictors = fl_vector(arena, count * stride),
                                .scores = fl_vector(arena, count * stride),
                                .means = fl_vector(arena, stride),
                                .information = fl_vector(arena, stride),
                                .deviances = fl_vector(arena, stride),
                                .pearson = fl_vector(arena, stride),
                                .indicators = fl_vector(arena, stride),
                                .is_absent = FL_NEW(arena, bool, stride)};
    return r;
}

static fitline_status read_predictors(fl_family_reader *r, const fl_block *block, fl_fitted_rows *rows,
                                      fitline_error *error) {
    const fitline_model *model = r->pass->source.model;
    FL_TRY(fl_read_design_rows(r->reader, block, &rows->design, error));
    FL_TRY(fl_read_outcomes(model->solution.family, &r->pass->reading.design_reading, rows->design,
                            &r->outcomes, error));
    fl_find_predictors(model, r->reader, rows->design, r->outcomes.offset, r->predictors, r->stride,
                       r->means);
    rows->rows = rows->design->rows;
    rows->count = rows->rows->count;
    rows->padded = fl_round_up(rows->count, FL_MAX_LANES);
    return FITLINE_OK;
}

static bool mark_unfitted(const fl_family_reader *r, const fl_rows *rows) {
    const fl_solution *solution = &r->pass->source.model->solution;
    bool has_any = false;
    if (!solution->responses->separator.hi && !r->outcomes.trials)
        return false;
    memset(r->is_absent, false, rows->block->rows * sizeof *r->is_absent);
    for (size_t row = 0; row < rows->count; row++)
        has_any |= r->is_absent[fl_rows_origin(rows, row)] =
            (r->outcomes.trials && r->outcomes.trials[row] == 0) ||
            fl_is_separated(solution, r->predictors + row, r->stride);
    return has_any;
}

static void evaluate_classes(const fl_family_reader *r, fl_fitted_rows *rows) {
    size_t own = r->pass->source.response + 1;
    const double *weights = r->outcomes.weights;
    r->pass->kernels->family->softmax(
        &(fl_class_rows){rows->count, fl_predictor_count(&r->pass->source.model->solution), r->stride,
                         r->predictors, r->outcomes.response, weights, r->scores, r->deviances});
    rows->means = r->predictors + own * r->stride;
    rows->response = r->indicators;
    for (size_t row = 0; row < rows->count; row++) {
        double chance = rows->means[row], variance = chance * (1 - chance) * (weights ? weights[row] : 1);
        r->indicators[row] = r->outcomes.response[row] == (double)own;
        r->pearson[row] = variance > 0 ? r->scores[own * r->stride + row] / sqrt(variance) : 0;
        rows->standardized[row] = 1;
    }
}

static void evaluate_means(const fl_family_reader *r, fl_fitted_rows *rows) {
    const fl_solution *solution = &r->pass->source.model->solution;
    const fl_family_kernels *kernels = r->pass->kernels->family;
    kernels->evaluate(&(fl_family_rows){.distribution = solution->family->distribution,
                                        .link = solution->link,
                                        .count = rows->count,
                                        .predictor = r->predictors,
                                        .response = r->outcomes.response,
                                        .weights = r->outcomes.weights,
                                        .deviance = r->deviances,
                                        .score = r->scores,
                                        .information = r->information});
    kernels->inverse_link(solution->link, r->predictors, rows->count, r->means, NULL);
    rows->means = r->means;
    rows->response = r->outcomes.response;
    rows->root_weights = r->information;
    for (size_t row = 0; row < rows->count; row++) {
        r->information[row] = sqrt(r->information[row]);
        r->pearson[row] = r->information[row] > 0 ? r->scores[row] / r->information[row] : 0;
        /* The inverse link falls, so its score has the other sign. */
        rows->standardized[row] = r->pearson[row] / solution->responses->error_scale;
        r->pearson[row] = solution->link == FL_INVERSE ? -r->pearson[row] : r->pearson[row];
    }
}

fitline_status fl_read_family_rows(fl_family_reader *r, const fl_block *block, fl_fitted_rows *rows,
                                   fitline_error *error) {
    fl_design_reader_leave_out(r->reader, NULL);
    FL_TRY(read_predictors(r, block, rows, error));
    if (mark_unfitted(r, rows->rows)) {
        fl_design_reader_leave_out(r->reader, r->is_absent);
        FL_TRY(read_predictors(r, block, rows, error));
    }
    if (fl_is_multinomial(r->pass->source.model->solution.family))
        evaluate_classes(r, rows);
    else
        evaluate_means(r, rows);
    fl_clear(rows->standardized + rows->count, rows->padded - rows->count);
    for (size_t row = 0; row < rows->count; row++)
        rows->residuals[row] = rows->response[row] - rows->means[row];
    rows->deviances = r->deviances;
    rows->pearson = r->pearson;
    rows->prior_weights = r->outcomes.weights;
    return FITLINE_OK;
}

void fl_expand_class_scores(const fl_family_reader *r, const fl_fitted_rows *rows) {
    const fl_solution *solution = &r->pass->source.model->solution;
    size_t rank = r->pass->rank;
    for (size_t j = fl_is_multinomial(solution->family) ? solution->response_count * rank : 0; j-- > 0;)
        r->pass->kernels->dense->multiply(rows->whitened[j % rank], r->scores + (j / rank + 1) * r->stride,
                                          rows->padded, rows->whitened[j]);
}

fl_influence fl_family_influence(const fl_row_pass *pass, const fl_fitted_rows *rows, size_t row) {
    const fl_solution *solution = &pass->source.model->solution;
    const fitline_summary *summary = pass->source.model->summaries;
    double leverage = rows->leverages[row], rest = 1 - leverage, deviance = fmax(rows->deviances[row], 0);
    if (fl_is_multinomial(solution->family))
        return (fl_influence){NAN, NAN, NAN, NAN};
    if (rest < FL_LEVERAGE_NOISE)
        return (fl_influence){1, NAN, NAN, NAN};
    const fitline_estimate *statistics = &solution->responses->statistics;
    double square = rows->pearson[row] * rows->pearson[row] / rest, dispersion = 1;
    if (solution->family->estimates_dispersion)
        dispersion = (statistics->deviance - deviance / rest) / (double)(summary->df_residual - 1);
    return (fl_influence){
        .leverage = leverage,
        .standardized = copysign(sqrt(deviance / (rest * statistics->dispersion)), rows->residuals[row]),
        .studentized = copysign(sqrt((deviance + leverage * square) / dispersion), rows->residuals[row]),
        .cooks_distance = square * leverage / (rest * statistics->dispersion * (double)summary->rank)};
}
