#include "descent/epoch.h"

#include "descent/random.h"

/* From a batch's sums of residual times row to the gradient of its cost. */
static double gradient_factor(const fl_regression *r) {
    double slope = r->cost == FITLINE_MSE || r->cost == FITLINE_SSE ? 2 : 1;
    return r->cost == FITLINE_SSE ? slope : slope / (double)r->responses;
}

fl_epochs fl_epochs_create(fl_search *search, bool is_standard) {
    const fl_regression *r = search->objective->regression;
    const fitline_descent_options *options = &search->plan->options;
    size_t width = fl_packed_size(r, FL_FOR_ROWS);
    double factor = is_standard ? 1 : gradient_factor(r);
    fl_epochs epochs = {.search = search,
                        .update =
                            fl_update_create(&search->arena, search->plan->method, &options->rule, width),
                        .batches = {.point = fl_vector(&search->arena, width),
                                    .sums = fl_vector(&search->arena, width),
                                    .batch = (size_t)options->batch,
                                    .factor = options->rule.maximize ? -factor : factor,
                                    .is_mean = is_standard || r->cost != FITLINE_SSE}};
    if (is_standard)
        epochs.view = fl_standard_view(r);
    if (!options->in_order)
        epochs.view.order = epochs.order = FL_NEW(&search->arena, uint32_t, (size_t)r->row_count);
    return epochs;
}

/* Fisher and Yates' shuffle, built from the front. */
static void shuffle(uint32_t *order, size_t count, fl_random random) {
    for (size_t row = 0; row < count; row++) {
        size_t place = fl_random_below(&random, row + 1);
        order[row] = order[place];
        order[place] = (uint32_t)row;
    }
}

fitline_status fl_run_epoch(fl_epochs *epochs) {
    fl_search *search = epochs->search;
    const fl_regression *r = search->objective->regression;
    double *point = search->trial.point;
    fl_random random = {
        .seed = search->plan->options.seed, .purpose = FL_FOR_SHUFFLES, .stream = epochs->count++};
    if (epochs->order)
        shuffle(epochs->order, (size_t)r->row_count, random);
    fl_copy(point, search->now.point, search->size);
    if (epochs->view.means)
        fl_to_standard(r, point);
    fl_pack_point(r, FL_FOR_ROWS, point, epochs->batches.point);
    epochs->batches.update = &epochs->update;
    fitline_run run = {.threads = search->evaluator.threads};
    FL_TRY(fl_samples_pass(&r->rows, &epochs->view, &run, &epochs->batches, search->error));
    fl_unpack_point(r, FL_FOR_ROWS, epochs->batches.point, point);
    if (epochs->view.means)
        fl_from_standard(r, point);
    return FITLINE_OK;
}
