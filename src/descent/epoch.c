#include "descent/epoch.h"

fl_epochs fl_epochs_create(fl_search *search, bool is_standard) {
    const fl_regression *r = search->objective->regression;
    const fitline_descent_options *options = &search->plan->options;
    size_t width = fl_packed_size(r, FL_FOR_ROWS);
    fl_epochs epochs = {
        .search = search,
        .update = fl_update_create(&search->arena, search->plan->method, &options->rule, width),
        .batches = fl_batches_for(r->cost, r->responses, options->batch, options->rule.maximize)};
    epochs.batches.point = fl_vector(&search->arena, width);
    epochs.batches.sums = fl_vector(&search->arena, width);
    if (is_standard) {
        epochs.view = fl_standard_view(r);
        epochs.batches.factor = copysign(1, epochs.batches.factor);
        epochs.batches.is_mean = true;
    }
    if (!options->in_order)
        epochs.view.order = epochs.order = FL_NEW(&search->arena, uint32_t, (size_t)r->row_count);
    return epochs;
}

fitline_status fl_run_epoch(fl_epochs *epochs) {
    fl_search *search = epochs->search;
    const fl_regression *r = search->objective->regression;
    double *point = search->trial.point;
    if (epochs->order)
        fl_shuffle(epochs->order, (size_t)r->row_count, search->plan->options.seed, epochs->count++);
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
