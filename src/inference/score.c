/* How well a model predicts the responses of a table. */
#include <string.h>

#include "base/unicode.h"
#include "inference/family_score.h"
#include "inference/predictor.h"

/* Norms, not sums of squares, which overflow sooner. */
typedef struct {
    int64_t rows, left_out;
    double error_norm, absolute_errors;
    fl_dd mean;
    double spread; /* the norm of the responses about their mean */
    fl_class_sums classes;
    fl_text ranked; /* of a part */
} error_sums;

typedef struct {
    fl_predictor predictor;
    size_t count;
    error_sums *totals;
    fl_ranking ranking;
} scoring;

typedef struct {
    fl_prediction_space *space;
    double *errors, *responses, *of_family;
} scratch_space;

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    scratch_space *scratch = FL_NEW(arena, scratch_space, 1);
    if (scratch)
        *scratch =
            (scratch_space){fl_prediction_space_create(arena, &((scoring *)context)->predictor, block_rows),
                            FL_NEW(arena, double, block_rows + FL_MAX_LANES),
                            FL_NEW(arena, double, block_rows + FL_MAX_LANES),
                            fl_family_score_scratch(arena, &((scoring *)context)->predictor, block_rows)};
    return scratch;
}

static void *create_part(void *context, fl_arena *arena) {
    error_sums *part = FL_NEW(arena, error_sums, ((scoring *)context)->count);
    if (part)
        fl_text_attach(&part->ranked, arena);
    return part;
}

static void reset(void *context, void *part) {
    fl_text ranked = ((error_sums *)part)->ranked;
    ranked.size = 0;
    memset(part, 0, ((scoring *)context)->count * sizeof(error_sums));
    ((error_sums *)part)->ranked = ranked;
}

/* The spreads combine by the formula of Chan, Golub and LeVeque. */
static void merge(error_sums *into, const error_sums *from) {
    into->left_out += from->left_out;
    if (from->rows == 0)
        return;
    double share = (double)from->rows / (double)(into->rows + from->rows);
    fl_dd gap = fl_dd_subtract(from->mean, into->mean);
    into->spread = hypot(hypot(into->spread, from->spread), gap.hi * sqrt((double)into->rows * share));
    into->mean = fl_dd_add_product(into->mean, gap, fl_dd_of(share));
    into->error_norm = hypot(into->error_norm, from->error_norm);
    into->absolute_errors += from->absolute_errors;
    into->rows += from->rows;
    into->classes = (fl_class_sums){
        into->classes.trials + from->classes.trials, into->classes.deviance + from->classes.deviance,
        into->classes.log_loss + from->classes.log_loss, into->classes.hits + from->classes.hits};
}

/* Overwrites the values. */
static double norm_about(const fl_kernels *kernels, double *values, size_t count, double centre) {
    double largest = fmax(kernels->largest(values, count), 0x1p-1000), scale = ldexp(1, -ilogb(largest));
    kernels->shift(values, count, scale, centre * scale, values, NULL);
    return kernels->norm(values, fl_round_up(count, FL_MAX_LANES)) / scale;
}

/* Fills in the response and its error for each row that has both, and returns their count. */
static size_t find_errors(const scoring *s, const scratch_space *scratch, const double *fits,
                          size_t response) {
    const fl_rows *rows = fl_predicted_rows(scratch->space);
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++) {
        scratch->responses[count] = fl_observed_response(&s->predictor, rows, row, response);
        scratch->errors[count] =
            scratch->responses[count] - fits[fl_rows_origin(rows, row) * s->count + response];
        count += !isnan(scratch->errors[count]);
    }
    return count;
}

static error_sums sum_block(const scoring *s, const scratch_space *scratch, size_t count) {
    const fl_kernels *kernels = s->predictor.source.reading.kernels;
    const fl_rows *rows = fl_predicted_rows(scratch->space);
    double first = count ? scratch->responses[0] : 0, sum = 0, absolute = 0;
    for (size_t row = 0; row < count; row++) {
        sum += scratch->responses[row] -= first;
        absolute += fabs(scratch->errors[row]);
    }
    double mean = count ? sum / (double)count : 0;
    return (error_sums){.rows = (int64_t)count,
                        .left_out = (int64_t)(rows->incomplete + rows->count - count),
                        .error_norm = norm_about(kernels, scratch->errors, count, 0),
                        .absolute_errors = absolute,
                        .mean = fl_dd_sum(first, mean),
                        .spread = norm_about(kernels, scratch->responses, count, mean)};
}

static fitline_status add(void *context, void *space, void *part, const fl_block *block,
                          fitline_error *error) {
    const scoring *s = context;
    const scratch_space *scratch = space;
    const double *fits;
    FL_TRY(fl_predict_block(scratch->space, block, &fits, &(fitline_predict_counts){0}, error));
    for (size_t r = 0; r < s->count; r++) {
        fl_class_sums classes = {0};
        size_t count = s->predictor.adds_outcomes
                           ? fl_score_family_block(&s->predictor, fits, block->rows, scratch->of_family,
                                                   scratch->responses, scratch->errors, &classes,
                                                   &((error_sums *)part)->ranked)
                           : find_errors(s, scratch, fits, r);
        error_sums more = sum_block(s, scratch, count);
        more.classes = classes;
        merge((error_sums *)part + r, &more);
    }
    return FITLINE_OK;
}

static fitline_status commit(void *context, void *part, fitline_error *error) {
    scoring *s = context;
    for (size_t r = 0; r < s->count; r++)
        merge(&s->totals[r], (const error_sums *)part + r);
    return fl_ranking_add(&s->ranking, &((const error_sums *)part)->ranked, error);
}

static fitline_status score(fl_arena *arena, const fitline_model *model, fitline_data *data,
                            const fitline_predict_options *options, fitline_score *scores,
                            fitline_error *error) {
    scoring *s = FL_NEW(arena, scoring, 1);
    if (!s)
        return fl_no_memory(error);
    fl_ranking_init(&s->ranking, arena);
    FL_TRY(fl_predictor_create(arena, model, data, options, FL_PREDICTS | FL_RESPONDS, &s->predictor, error));
    s->count = model->solution.family ? 1 : model->solution.response_count;
    memset(scores, 0, model->solution.response_count * sizeof *scores);
    s->totals = FL_NEW(arena, error_sums, s->count);
    FL_TRY(fl_arena_status(arena, error));
    fl_pass pass = fl_reading_pass(&s->predictor.source.reading, &options->run);
    pass.consumer = (fl_consumer){s, create_scratch, create_part, reset, add, commit, 0, pass.field_count};
    FL_TRY(data->pass(data, &pass, error));
    if (s->totals[0].rows == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "%s has no row with both a response and a prediction",
                       fl_show_path(data->name).text);
    for (size_t r = 0; r < s->count; r++) {
        const error_sums *total = &s->totals[r];
        scores[r] =
            (fitline_score){.response = model->solution.responses[r].label,
                            .n = total->rows,
                            .n_dropped = total->left_out,
                            .rmse = total->error_norm / sqrt((double)total->rows),
                            .mae = total->absolute_errors / (double)total->rows,
                            .r_squared = fl_finite_or_nan(1 - pow(total->error_norm / total->spread, 2)),
                            .deviance = NAN,
                            .log_loss = NAN,
                            .accuracy = NAN,
                            .auc = NAN};
    }
    if (!model->solution.family)
        return FITLINE_OK;
    scores->response = fl_is_multinomial(model->solution.family) ? "classes" : scores->response;
    return fl_finish_family_score(&model->solution, &s->totals->classes, &s->ranking, scores, error);
}

fitline_status fitline_model_score(const fitline_model *model, fitline_data *data, const fitline_run *run,
                                   fitline_score *scores, fitline_error *error) {
    if (!model || !data || !scores)
        return fl_fail(error, FITLINE_BAD_CALL, "scoring needs a model, data and room for the scores");
    fl_arena arena = {0};
    fitline_predict_options options = {.run = run ? *run : (fitline_run){0}, .scale = FITLINE_LINK_SCALE};
    fitline_status status = score(&arena, model, data, &options, scores, error);
    fl_arena_free(&arena);
    return status;
}
