#include "inference/family_score.h"

#include "base/vectors.h"
#include "model/generalized.h"

enum { TRIALS, SPARE, SCRATCH_COLUMNS };

typedef struct {
    const fl_solution *solution;
    const fl_family_kernels *kernels;
    size_t count, stride;
    double *responses, *errors, *trials, *spare, *predictors;
} scored_rows;

double *fl_family_score_scratch(fl_arena *arena, const fl_predictor *predictor, size_t block_rows) {
    size_t columns = SCRATCH_COLUMNS + fl_predictor_count(&predictor->model->solution);
    return fl_vector(arena, columns * (block_rows + FL_MAX_LANES));
}

static void rank(fl_text *ranked, double value, double share, double trials) {
    fl_ranked_row row = {value, trials * share, trials * (1 - share)};
    fl_text_add_bytes(ranked, (const char *)&row, sizeof row);
}

static void score_classes(const scored_rows *s, fl_class_sums *sums, fl_text *ranked) {
    size_t classes = fl_predictor_count(s->solution);
    for (size_t row = 0; row < s->count; row++) {
        const double *predictors = s->predictors + row;
        size_t likeliest = 0;
        for (size_t k = 1; k < classes; k++)
            likeliest = predictors[k * s->stride] > predictors[likeliest * s->stride] ? k : likeliest;
        s->errors[row] = s->responses[row] != (double)likeliest;
        sums->hits += 1 - s->errors[row];
        if (classes == 2)
            rank(ranked, predictors[s->stride] - predictors[0], s->responses[row], 1);
    }
    double deviance = s->kernels->softmax(
        &(fl_class_rows){s->count, classes, s->stride, s->predictors, .response = s->responses});
    sums->deviance += deviance;
    sums->log_loss += deviance / 2;
}

static double entropy(double share) {
    return share > 0 && share < 1 ? -share * log(share) - (1 - share) * log1p(-share) : 0;
}

static void score_means(const scored_rows *s, fl_class_sums *sums, fl_text *ranked) {
    const fl_glm_family *family = s->solution->family;
    double deviance =
        s->kernels->evaluate(&(fl_family_rows){family->distribution, s->solution->link, s->count,
                                               s->predictors, s->responses, .weights = s->trials});
    sums->deviance += deviance;
    sums->log_loss += deviance / 2;
    s->kernels->inverse_link(s->solution->link, s->predictors, s->count, s->spare, NULL);
    for (size_t row = 0; row < s->count; row++) {
        double y = s->responses[row];
        s->errors[row] = y - s->spare[row];
        if (family->distribution != FL_BINOMIAL)
            continue;
        sums->log_loss += s->trials[row] * entropy(y);
        sums->hits += s->trials[row] * (s->spare[row] > 0.5 ? y : 1 - y);
        rank(ranked, s->predictors[row], y, s->trials[row]);
    }
}

size_t fl_score_family_block(const fl_predictor *predictor, const double *figures, size_t rows,
                             double *scratch, double *responses, double *errors, fl_class_sums *sums,
                             fl_text *ranked) {
    size_t stride = fl_round_up(rows, FL_MAX_LANES);
    scored_rows s = {.solution = &predictor->model->solution,
                     .kernels = predictor->source.reading.kernels->family,
                     .stride = stride,
                     .responses = responses,
                     .errors = errors,
                     .trials = scratch + TRIALS * stride,
                     .spare = scratch + SPARE * stride,
                     .predictors = scratch + SCRATCH_COLUMNS * stride};
    size_t count = fl_predictor_count(s.solution);
    for (size_t row = 0; row < rows; row++, figures += predictor->width) {
        if (isnan(figures[0]) || !(figures[count + 1] > 0))
            continue;
        for (size_t k = 0; k < count; k++)
            s.predictors[k * stride + s.count] = figures[k];
        responses[s.count] = figures[count];
        sums->trials += s.trials[s.count++] = figures[count + 1];
    }
    if (fl_is_multinomial(s.solution->family))
        score_classes(&s, sums, ranked);
    else
        score_means(&s, sums, ranked);
    return s.count;
}

fitline_status fl_finish_family_score(const fl_solution *solution, const fl_class_sums *sums,
                                      fl_ranking *ranking, fitline_score *score, fitline_error *error) {
    score->deviance = sums->deviance;
    if (solution->family->distribution != FL_BINOMIAL)
        return FITLINE_OK;
    if (fl_is_multinomial(solution->family))
        score->rmse = score->mae = score->r_squared = NAN;
    score->log_loss = sums->log_loss / sums->trials;
    score->accuracy = sums->hits / sums->trials;
    return fl_find_auc(ranking, &score->auc, error);
}
