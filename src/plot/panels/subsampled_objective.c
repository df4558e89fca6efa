/* The objective that a figure evaluates tens of thousands of times. */
#include <string.h>

#include "base/random.h"
#include "estimators/descent/load_samples.h"
#include "plot/panels/search_view.h"
#include "plot/scene/sample.h"

static void free_own_arena(void *objective) {
    fl_arena_free(&((fitline_objective *)objective)->arena);
}

/* One row at random from each of FL_SAMPLE_ROWS equal stretches. */
static void sample_rows(fl_search_view *search, fl_regression *regression) {
    const fl_samples *rows = &regression->rows;
    size_t count = rows->all.count, columns = rows->all.columns, width = fl_row_width(rows);
    double *cells = fl_vector(&search->arena, FL_SAMPLE_ROWS * width);
    double *buffer = FL_NEW(&search->arena, double, fl_block_buffer_size(rows));
    if (!cells || !buffer)
        return;
    fl_random random = {
        .seed = search->figure->options.seed, .purpose = FL_FOR_SHUFFLES, .stream = UINT64_MAX};
    for (size_t i = 0; i < FL_SAMPLE_ROWS; i++) {
        size_t from = i * count / FL_SAMPLE_ROWS;
        size_t to = (i + 1) * count / FL_SAMPLE_ROWS;
        fl_row_block row =
            fl_samples_block(rows, NULL, from + fl_random_below(&random, to - from), 1, buffer);
        memcpy(cells + i * width, row.x, columns * sizeof *cells);
        memcpy(cells + i * width + columns, row.y, (width - columns) * sizeof *cells);
    }
    regression->rows.columns = NULL;
    fl_place_samples(&regression->rows, cells, FL_SAMPLE_ROWS);
    double weight = fl_total_weight(&regression->rows);
    regression->loss_weight *= regression->total_weight / weight;
    regression->total_weight = weight;
    regression->row_count = FL_SAMPLE_ROWS;
}

fitline_objective *fl_subsampled_objective(fl_search_view *search) {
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
    if (!fl_is_squared(regression->cost) && regression->row_count > FL_SAMPLE_ROWS) {
        sample_rows(search, regression);
        copy->work = fl_pass_work(regression->row_count, copy->size);
        fl_figure_note(search->figure, "The shape of the cost is estimated from a sample of the rows; the "
                                       "values given for points are exact.");
    }
    return copy;
}
