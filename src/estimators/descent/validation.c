#include "estimators/descent/validation.h"

#include "base/digits.h"
#include "base/vectors.h"
#include "estimators/descent/load_samples.h"

static const uint64_t HOLDOUT_STREAM = UINT64_MAX - 1; /* no epoch shuffles with it */

static fitline_status read_validation(fitline_objective *objective, fitline_data *data,
                                      fitline_error *error) {
    fl_regression *r = fl_regression_of(objective);
    fitline_score *scores = FL_NEW(&objective->arena, fitline_score, r->responses);
    FL_TRY(fl_arena_status(&objective->arena, error));
    FL_TRY(fl_data_keep(data, &r->run, error));
    FL_TRY(fitline_model_score(r->model, data, &r->run, scores, error)); /* to count the rows */
    size_t most = (size_t)(scores->n + scores->n_dropped);
    FL_TRY(fl_copy_samples(objective, data, most, &r->validation.rows, error));
    r->validation.data = data;
    if (r->validation.rows.all.count == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "there is no complete row to validate on");
    return FITLINE_OK;
}

/* Moves the rows that are held out from the training rows to `held`, and keeps the order of each part. */
static void split(fl_regression *r, const bool *is_held_out, double *held) {
    size_t width = fl_row_width(&r->rows), kept_count = 0, held_count = 0;
    double *cells = (double *)r->rows.all.x; /* the objective's own copy */
    for (size_t row = 0; row < r->rows.all.count; row++) {
        double *to = is_held_out[row] ? held + held_count++ * width : cells + kept_count++ * width;
        memmove(to, cells + row * width, width * sizeof *to);
    }
    r->validation = (fl_validation_set){.rows = r->rows, .is_held_out = is_held_out};
    fl_place_samples(&r->validation.rows, held, held_count);
    fl_place_samples(&r->rows, cells, kept_count);
    r->row_count = (int64_t)kept_count;
}

static fitline_status hold_out(fitline_objective *objective, double share, uint64_t seed,
                               fitline_error *error) {
    fl_regression *r = fl_regression_of(objective);
    fl_arena *arena = &objective->arena;
    size_t count = (size_t)r->row_count, held_count = (size_t)round(share * (double)count);
    if (held_count == 0 || held_count == count)
        return fl_fail(error, FITLINE_BAD_DATA, "holding out %s of %zu row%s leaves none to %s on",
                       fl_show_number(share, 0).text, count, count == 1 ? "" : "s",
                       held_count ? "train" : "validate");
    FL_TRY(fl_check_shuffle(r->row_count, error));
    if (!r->has_rows)
        FL_TRY(fl_copy_samples(objective, r->data, count, &r->rows, error));
    if (r->rows.all.count != count)
        return fl_fail_rows_changed(error);
    r->has_rows = true;
    uint32_t *order = FL_NEW(arena, uint32_t, count);
    bool *is_held_out = FL_NEW(arena, bool, count);
    double *held = fl_vector(arena, held_count * fl_row_width(&r->rows));
    FL_TRY(fl_arena_status(arena, error));
    fl_shuffle(order, count, seed, HOLDOUT_STREAM);
    for (size_t i = 0; i < held_count; i++)
        is_held_out[order[i]] = true;
    split(r, is_held_out, held);
    return FITLINE_OK;
}

fitline_status fl_set_validation_aside(fitline_objective *objective, const fitline_cost_options *options,
                                       fitline_error *error) {
    fl_regression *r = fl_regression_of(objective);
    if (options->validation)
        FL_TRY(read_validation(objective, options->validation, error));
    else if (options->holdout > 0)
        FL_TRY(hold_out(objective, options->holdout, options->seed, error));
    else
        return FITLINE_OK;
    double residuals = fl_total_weight(&r->validation.rows) * (double)r->responses;
    r->validation.loss_weight = fl_loss_weight(r->cost, residuals);
    return FITLINE_OK;
}
