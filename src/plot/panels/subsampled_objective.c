/* The objective that a figure evaluates tens of thousands of times. */
#include <string.h>

#include "base/random.h"
#include "estimators/descent/regression.h"
#include "plot/panels/search.h"
#include "plot/scene/sample.h"

static void free_own_arena(void *objective) {
    fl_arena_free(&((fitline_objective *)objective)->arena);
}

/* One row at random from each of FL_SAMPLE_ROWS equal stretches. */
static void sample_rows(fl_search *search, fl_regression *regression) {
    const fl_samples *rows = &regression->rows;
    fl_row_block sample = rows->all;
    double *x = FL_NEW(&search->arena, double, FL_SAMPLE_ROWS *sample.stride);
    double *y = FL_NEW(&search->arena, double, FL_SAMPLE_ROWS *sample.responses);
    double *buffer = FL_NEW(&search->arena, double, fl_block_buffer_size(rows));
    if (!x || !y || !buffer)
        return;
    fl_random random = {
        .seed = search->figure->options.seed, .purpose = FL_FOR_SHUFFLES, .stream = UINT64_MAX};
    for (size_t i = 0; i < FL_SAMPLE_ROWS; i++) {
        size_t from = i * sample.count / FL_SAMPLE_ROWS;
        size_t to = (i + 1) * sample.count / FL_SAMPLE_ROWS;
        fl_row_block row =
            fl_samples_block(rows, NULL, from + fl_random_below(&random, to - from), 1, buffer);
        memcpy(x + i * sample.stride, row.x, sample.columns * sizeof *x);
        memcpy(y + i * sample.responses, row.y, sample.responses * sizeof *y);
    }
    regression->loss_weight *= (double)sample.count / FL_SAMPLE_ROWS;
    regression->row_count = FL_SAMPLE_ROWS;
    regression->least_absolute = NULL;
    sample.x = x;
    sample.y = y;
    sample.x_stride = sample.stride;
    sample.y_stride = sample.responses;
    sample.count = FL_SAMPLE_ROWS;
    regression->rows = (fl_samples){.kernels = rows->kernels, .all = sample};
}

fitline_objective *fl_subsampled_objective(fl_search *search) {
    fitline_objective *copy = FL_NEW(&search->arena, fitline_objective, 1);
    fl_regression *regression = FL_NEW(&search->arena, fl_regression, 1);
    if (!copy || !regression)
        return NULL;
    *copy = *search->objective;
    copy->arena = (fl_arena){0};
    copy->warnings = (fl_warnings){.arena = &copy->arena};
    fl_arena_defer(&search->arena, free_own_arena, copy);
    if (search->arena.failed)
        return NULL;
    if (!copy->finite_sum)
        return copy;
    *regression = *fl_regression_of(copy);
    regression->run = (fitline_run){.threads = 1, .instructions = regression->run.instructions};
    copy->samples = regression;
    if (regression->cost == FITLINE_MAE && regression->row_count > FL_SAMPLE_ROWS) {
        sample_rows(search, regression);
        copy->work = fl_pass_work(regression->row_count, copy->size);
        fl_figure_note(search->figure, "The shape of the cost is estimated from a sample of the rows; the "
                                       "values given for points are exact.");
    }
    return copy;
}
