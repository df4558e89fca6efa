#include "estimators/descent/epoch.h"

#include "base/vectors.h"
#include "estimators/descent/regression.h"

static const double ROWS_PER_UPDATE = 3; /* an update takes about as long as so many rows */

typedef struct {
    const fitline_objective *objective;
    fl_batches batches;
    fl_row_view view;
    uint32_t *order;
    uint64_t seed;
    uint64_t count; /* of epochs so far */
} epoch_state;

/* Each row bears an equal share of the penalty, in the units of the kernel's sums and of its view. */
static void share_penalty(fl_arena *arena, const fl_regression *r, epoch_state *state) {
    size_t size = state->objective->size, width = fl_packed_size(r, FL_FOR_ROWS);
    double *ridge = fl_vector(arena, size), *packed_ridge = fl_vector(arena, width);
    double *lasso = fl_vector(arena, size), *packed_lasso = fl_vector(arena, width);
    if (arena->failed)
        return;
    double share = 1 / (fl_slope_factor(r->cost) * r->loss_weight * (double)r->row_count);
    for (size_t i = 0; i < size; i++) {
        double unit = state->view.means ? r->deviations[i % r->terms] : 1;
        ridge[i] = fl_is_penalized(r, i) ? share * r->penalty.ridge / (unit * unit) : 0;
        lasso[i] = fl_is_penalized(r, i) ? share * r->penalty.lasso / unit : 0;
    }
    fl_pack_point(r, FL_FOR_ROWS, ridge, packed_ridge);
    fl_pack_point(r, FL_FOR_ROWS, lasso, packed_lasso);
    state->batches.ridge = packed_ridge;
    state->batches.lasso = packed_lasso;
}

fl_epochs fl_epochs_create(fl_arena *arena, const fitline_objective *objective, const fl_method *method,
                           const fitline_descent_options *options, bool is_standard) {
    const fl_regression *r = fl_regression_of(objective);
    size_t width = fl_packed_size(r, FL_FOR_ROWS);
    epoch_state *state = FL_NEW(arena, epoch_state, 1);
    fl_epochs epochs = {.update = fl_update_create(arena, method, &options->rule, width), .state = state};
    if (!state)
        return epochs;
    state->objective = objective;
    state->seed = options->seed;
    state->batches = fl_batches_for(r->cost, r->responses, options->batch, options->rule.maximize);
    state->batches.point = fl_vector(arena, width);
    state->batches.sums = fl_vector(arena, width);
    if (is_standard || options->standardize)
        state->view = fl_standard_view(r);
    if (is_standard) {
        state->batches.factor = copysign(1, state->batches.factor);
        state->batches.is_mean = true;
    }
    /* By the mean weight of all rows: a batch's own would cancel the weight of a lone row. */
    if (state->batches.is_mean)
        state->batches.factor *= (double)r->row_count / r->total_weight;
    if (r->penalty.name)
        share_penalty(arena, r, state);
    if (!options->in_order)
        state->view.order = state->order = FL_NEW(arena, uint32_t, (size_t)r->row_count);
    return epochs;
}

fitline_status fl_run_epoch(fl_epochs *epochs, int threads, double *point, fitline_error *error) {
    epoch_state *state = epochs->state;
    const fl_regression *r = fl_regression_of(state->objective);
    if (state->order)
        fl_shuffle(state->order, (size_t)r->row_count, state->seed, state->count++);
    if (state->view.means)
        fl_to_standard(state->objective, point);
    fl_pack_point(r, FL_FOR_ROWS, point, state->batches.point);
    state->batches.update = &epochs->update;
    fitline_run run = {.threads = threads};
    FL_TRY(fl_samples_pass(&r->rows, &state->view, &run, &state->batches, error));
    fl_unpack_point(r, FL_FOR_ROWS, state->batches.point, point);
    if (state->view.means)
        fl_from_standard(state->objective, point);
    return FITLINE_OK;
}

double fl_epoch_work(const fitline_objective *objective, int64_t batch) {
    double pass = fl_pass_work(fl_regression_of(objective)->row_count, objective->size);
    return pass * (1 + ROWS_PER_UPDATE / (double)batch);
}
