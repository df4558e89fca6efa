/* Problems from rows in memory, for designs with more columns than rows. */
#include "base/fold.h"
#include "dense/load.h"
#include "penalty/sources.h"

enum { TASK_COLUMNS = 512 };

typedef struct {
    fl_problem_source source;
    const fl_design *design;
    const fl_fold_plan *plan;
    fl_matrix all; /* the design's columns, the responses, the weights if any, and the folds */
    double *weights, *folds;
    bool is_posed_once; /* so the columns may be standardised where they lie */
} row_source;

static const double *response_of(const row_source *s, size_t response) {
    return fl_matrix_column(&s->all, s->design->column_count + response);
}

static double *predictor_of(const row_source *s, size_t predictor) {
    return fl_matrix_column(&s->all, s->source.has_intercept + predictor);
}

/* The training rows of one problem. */
typedef struct {
    const row_source *s;
    const fl_engine *engine;
    fl_problem *problem;
    size_t *rows, count;
    double *shares, *roots; /* of the weight */
} training;

typedef struct {
    fl_dd mean;
    double spread, unit;
} column_figures;

/* Leaves in `out` the column's deviations from its centre, in the `unit`s that it returns, times the roots.
 */
static column_figures centre_column(const training *t, const double *column, double *out) {
    const fl_kernels *kernels = t->engine->kernels;
    const fl_dense_kernels *dense = t->engine->dense;
    size_t count = t->count, padded = fl_round_up(count, FL_MAX_LANES);
    for (size_t i = 0; out != column && i < count; i++)
        out[i] = column[t->rows[i]];
    double unit = fl_unit_near(kernels->largest(out, count));
    double first = out[0] / unit; /* subtracting one of its values makes a constant column exactly zero */
    kernels->shift(out, count, 1 / unit, first, out, NULL);
    double rest = dense->dot(out, t->shares, count);
    kernels->shift(out, count, 1, rest, out, NULL);
    dense->chain(out, t->roots, padded, out);
    column_figures figures = {fl_dd_sum(first * unit, rest * unit), kernels->norm(out, padded) * unit, unit};
    if (!t->s->source.has_intercept)
        dense->add_scaled(out, first + rest, t->roots, count);
    return figures;
}

static void standardize(const training *t, size_t j) {
    fl_problem *problem = t->problem;
    const fl_engine *engine = t->engine;
    double *column = fl_matrix_column(&problem->x, j);
    column_figures figures = centre_column(t, predictor_of(t->s, j), column);
    fl_problem_describe(problem, &t->s->source, j, figures.mean, figures.spread, 0);
    double scale = problem->spreads[j] > 0 ? figures.unit / figures.spread : 0;
    engine->kernels->shift(column, t->count, scale, 0, column, NULL);
    problem->pulls.hi[j] = engine->dense->dot(column, problem->y, t->count);
    size_t padded = fl_round_up(t->count, FL_ROUGH_LANES);
    double step = problem->rough_steps[j] = engine->kernels->largest(column, t->count) / FL_ROUGH_LARGEST;
    engine->dense->roughen(column, padded, step > 0 ? 1 / step : 0, problem->rough + j * padded);
}

static fitline_status standardize_some(void *context, const fl_task *task, fitline_error *error) {
    (void)error;
    const training *t = context;
    size_t first = (size_t)task->index * TASK_COLUMNS;
    for (size_t j = first; j < fl_min(first + TASK_COLUMNS, t->problem->size); j++)
        standardize(t, j);
    return FITLINE_OK;
}

static void choose_rows(training *t, size_t fold) {
    const row_source *s = t->s;
    double total = 0;
    for (size_t row = 0; row < s->all.rows; row++)
        if (fold == FL_NO_FOLD || s->folds[row] != (double)fold) {
            t->rows[t->count++] = row;
            total += s->weights[row];
        }
    for (size_t i = 0; i < t->count; i++) {
        t->shares[i] = s->weights[t->rows[i]] / total;
        t->roots[i] = sqrt(t->shares[i]);
    }
}

static void pose_response(const training *t, const double *response) {
    fl_problem *problem = t->problem;
    problem->unit = fl_unit_near(fl_largest(response, t->s->all.rows));
    column_figures figures = centre_column(t, response, problem->y);
    fl_scale(problem->y, figures.unit / problem->unit, t->count);
    problem->squares = fl_dot(problem->y, problem->y, t->count);
    if (t->s->source.has_intercept)
        problem->centres[problem->size] = figures.mean;
}

static fitline_status pose(const fl_problem_source *source, fl_arena *arena, const fl_engine *engine,
                           size_t response, size_t fold, fl_problem *problem, fitline_error *error) {
    const row_source *s = (const row_source *)source;
    size_t stride = s->all.stride, size = source->size;
    training t = {.s = s,
                  .engine = engine,
                  .problem = problem,
                  .rows = FL_NEW(arena, size_t, stride),
                  .shares = fl_vector(arena, stride),
                  .roots = fl_vector(arena, stride)};
    *problem = fl_problem_create(arena, size);
    problem->y = fl_vector(arena, stride);
    problem->rough = fl_arena_scratch(arena, size * stride, sizeof(int16_t));
    problem->rough_steps = fl_vector(arena, size);
    FL_TRY(fl_arena_status(arena, error));
    choose_rows(&t, fold);
    problem->x = (fl_matrix){t.count, size, stride, predictor_of(s, 0)};
    if (!s->is_posed_once)
        FL_TRY(fl_matrix_create(arena, t.count, size, &problem->x, error));
    pose_response(&t, response_of(s, response));
    int64_t tasks = (int64_t)((size + TASK_COLUMNS - 1) / TASK_COLUMNS);
    fl_fold work = {.context = &t,
                    .tasks = tasks,
                    .workers = fl_fold_workers(&engine->run, tasks),
                    .work = standardize_some};
    return fl_fold_run(&work, error);
}

static void add_deviations(const double *column, fl_dd centre, double factor, size_t rows, double *sums) {
    for (size_t row = 0; row < rows; row++)
        sums[row] += factor * ((column[row] - centre.hi) - centre.lo);
}

static double mean_error(const fl_problem_source *source, const fl_engine *engine, size_t response,
                         size_t fold, const fl_problem *problem, const double *point, double *residuals) {
    const row_source *s = (const row_source *)source;
    size_t rows = s->all.rows;
    if (fold == FL_NO_FOLD) {
        fl_problem_residuals(problem, engine, point, residuals);
        return fl_dot(residuals, residuals, rows);
    }
    fl_clear(residuals, rows);
    add_deviations(response_of(s, response), problem->centres[source->size], 1 / problem->unit, rows,
                   residuals);
    for (size_t j = 0; j < source->size; j++)
        if (point[j] != 0)
            add_deviations(predictor_of(s, j), problem->centres[j], -point[j] / problem->spreads[j], rows,
                           residuals);
    double squares = 0, weight = 0;
    for (size_t row = 0; row < rows; row++)
        if (s->folds[row] == (double)fold) {
            squares += s->weights[row] * residuals[row] * residuals[row];
            weight += s->weights[row];
        }
    return squares / weight;
}

static fitline_status fill_tile(const void *context, const fl_tile *tile, fitline_error *error) {
    const row_source *s = context;
    const fl_schema *schema = s->design->schema;
    size_t columns = s->design->column_count;
    double *weights = tile->cells + (columns + schema->response_count) * tile->stride;
    for (size_t row = 0; row < tile->rows->count; row++) {
        weights[row] = 1;
        if (s->plan->column)
            FL_TRY(fl_fold_key(s->plan, tile->rows, row, &weights[tile->stride + row], error));
    }
    fl_tile_design(tile, columns, (fl_dd_array){tile->cells, NULL});
    fl_tile_responses(tile, schema, tile->cells + columns * tile->stride);
    return FITLINE_OK;
}

static fitline_status number_folds(row_source *s, fitline_error *error) {
    fl_dealer dealer;
    fl_fold_keys known = {0};
    fl_dealer_start(&dealer, s->plan);
    for (size_t row = 0; row < s->all.rows && fl_has_folds(s->plan); row++) {
        size_t fold;
        FL_TRY(
            fl_fold_number(&known, s->plan->count ? (double)fl_deal(&dealer) : s->folds[row], &fold, error));
        s->folds[row] = (double)fold;
    }
    s->source.fold_count = known.count;
    return FITLINE_OK;
}

fitline_status fl_source_of_rows(fl_arena *arena, fl_problem_source outline, const fl_engine *engine,
                                 fl_wide_rows *rows, const fl_problem_source **out, fitline_error *error) {
    const fl_design *design = rows->reading->design;
    size_t responses = design->schema->response_count;
    row_source *s = FL_NEW(arena, row_source, 1);
    FL_TRY(fl_arena_status(arena, error));
    *s = (row_source){.source = outline,
                      .design = design,
                      .plan = rows->plan,
                      .is_posed_once = responses == 1 && !fl_has_folds(rows->plan)};
    fl_loading loading = {.reading = rows->reading,
                          .extra = rows->plan->column ? &rows->plan->field : NULL,
                          .rows = (size_t)rows->rows,
                          .columns = design->column_count + responses + 2,
                          .fill = fill_tile,
                          .context = s};
    FL_TRY(fl_load_rows(arena, rows->data, &engine->run, &loading, error));
    s->all = loading.matrix;
    rows->rows = (int64_t)s->all.rows;
    rows->incomplete = loading.incomplete;
    s->weights = fl_matrix_column(&s->all, loading.columns - 2);
    s->folds = fl_matrix_column(&s->all, loading.columns - 1);
    double total = 0;
    for (size_t row = 0; row < s->all.rows; row++)
        total += s->weights[row];
    s->source.weight_root = sqrt(total);
    s->source.is_exact = true;
    s->source.pose = pose;
    s->source.mean_error = mean_error;
    s->source.scratch_size = s->all.stride;
    s->source.problem_bytes = (double)(s->all.stride * s->all.columns * (sizeof(double) + sizeof(int16_t)));
    *out = &s->source;
    return number_folds(s, error);
}
