/* Problems from rows in memory, for designs with more columns than rows. */
#include "estimators/penalty/sources.h"

enum { TASK_CELLS = 1 << 17 };

typedef struct {
    fl_problem_source source;
    fl_held_rows all;
    bool is_built_once; /* so the columns may be standardised where they lie */
} row_source;

/* The training or the tested rows of one problem, less those that have no weight. */
typedef struct {
    size_t *rows, count;
    size_t heaviest;        /* its place among them */
    double *shares, *roots; /* of their weight */
} selection;

typedef struct {
    const row_source *s;
    const fl_engine *engine;
    fl_problem *problem;
    selection trained, tested;
    size_t task_columns;
} builder;

typedef struct {
    fl_dd mean;
    double deviation, unit;
} column_statistics;

/* Leaves in `out` the column's deviations from its centre, in the `unit`s that it returns, times the roots.
 */
static column_statistics centre_column(const builder *p, const double *column, double *out) {
    const fl_kernels *kernels = p->engine->kernels;
    const fl_dense_kernels *dense = p->engine->dense;
    const selection *trained = &p->trained, *tested = &p->tested;
    size_t count = trained->count, padded = fl_round_up(count, FL_MAX_LANES);
    for (size_t i = 0; out != column && i < count; i++)
        out[i] = column[trained->rows[i]];
    double unit = fl_unit_near(kernels->largest(out, count)), scale = 1 / unit;
    /* Subtracting one of its values makes a constant column exactly zero. The mean lies near the heaviest. */
    double first = out[trained->heaviest] * scale;
    kernels->shift(out, count, scale, first, out, NULL);
    double rest = dense->dot(out, trained->shares, count);
    kernels->shift(out, count, 1, rest, out, NULL);
    dense->multiply(out, trained->roots, padded, out);
    column_statistics statistics = {fl_dd_sum(first * unit, rest * unit), kernels->norm(out, padded) * unit,
                                    unit};
    if (!p->s->source.has_intercept) {
        dense->add_scaled(out, first + rest, trained->roots, count);
        first = rest = 0;
    }
    for (size_t i = 0; i < tested->count; i++)
        out[p->problem->first_tested + i] =
            ((column[tested->rows[i]] * scale - first) - rest) * tested->roots[i];
    return statistics;
}

static void standardize(const builder *p, size_t j) {
    fl_problem *problem = p->problem;
    const fl_engine *engine = p->engine;
    size_t count = p->trained.count;
    double *column = fl_matrix_column(&problem->x, j);
    column_statistics statistics = centre_column(p, fl_matrix_column(&p->s->all.x, j), column);
    fl_problem_describe(problem, &p->s->source, j, statistics.mean, statistics.deviation, 0);
    double scale = problem->deviations[j] > 0 ? statistics.unit / problem->deviations[j] : 0;
    engine->kernels->shift(column, problem->first_tested + problem->tested, scale, 0, column, NULL);
    problem->linear_term.hi[j] = engine->dense->dot(column, problem->y, count);
    fl_quantise(engine, column, count, &problem->quantised, j);
}

static fitline_status standardize_some(void *context, const fl_task *task, fitline_error *error) {
    (void)error;
    const builder *p = context;
    size_t first = (size_t)task->index * p->task_columns;
    for (size_t j = first; j < fl_min(first + p->task_columns, p->problem->size); j++)
        standardize(p, j);
    return FITLINE_OK;
}

/* The listed rows, or all the others. */
static selection select_rows(fl_arena *arena, const fl_held_rows *all, fitline_rows listed,
                             bool is_inverted) {
    size_t count = is_inverted ? all->x.rows : listed.count, room = count + FL_MAX_LANES;
    selection s = {.rows = FL_NEW(arena, size_t, room),
                   .shares = fl_vector(arena, room),
                   .roots = fl_vector(arena, room)};
    bool *is_excluded = FL_NEW(arena, bool, all->x.rows);
    if (arena->failed)
        return s;
    for (size_t i = 0; is_inverted && i < listed.count; i++)
        is_excluded[fl_row_at(&listed, i)] = true;
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        size_t row = is_inverted ? i : fl_row_at(&listed, i);
        if (is_excluded[row] || all->weights[row] == 0)
            continue;
        s.rows[s.count++] = row;
        total += all->weights[row];
    }
    for (size_t i = 0; i < s.count; i++) {
        s.shares[i] = all->weights[s.rows[i]] / total;
        s.roots[i] = sqrt(s.shares[i]);
        s.heaviest = s.shares[i] > s.shares[s.heaviest] ? i : s.heaviest;
    }
    return s;
}

static void build_response(const builder *p, const double *response) {
    fl_problem *problem = p->problem;
    double largest = 0;
    for (size_t row = 0; row < p->s->all.x.rows; row++)
        largest = fl_larger(largest, p->s->all.weights[row] > 0 ? fabs(response[row]) : 0);
    problem->unit = fl_unit_near(largest);
    column_statistics statistics = centre_column(p, response, problem->y);
    fl_scale(problem->y, statistics.unit / problem->unit, problem->first_tested + problem->tested);
    problem->squares = fl_dot(problem->y, problem->y, p->trained.count);
    if (p->s->source.has_intercept)
        problem->centres[problem->size] = statistics.mean;
}

static fitline_status build(const fl_problem_source *source, fl_arena *arena, const fl_engine *engine,
                            size_t response, size_t fold, fl_problem *problem, fitline_error *error) {
    const row_source *s = (const row_source *)source;
    fitline_split split = fold == FL_NO_FOLD ? (fitline_split){0} : s->all.splits[fold];
    bool is_rest = split.train.count == 0;
    builder p = {.s = s,
                 .engine = engine,
                 .problem = problem,
                 .trained = select_rows(arena, &s->all, is_rest ? split.test : split.train, is_rest),
                 .tested = select_rows(arena, &s->all, split.test, false),
                 .task_columns = TASK_CELLS / s->all.x.stride + 1};
    *problem = fl_problem_create(arena, source);
    problem->first_tested = fl_round_up(p.trained.count, FL_QUANTISED_LANES);
    problem->tested = p.tested.count;
    problem->x = s->all.x;
    if (!s->is_built_once || p.trained.count < s->all.x.rows)
        FL_TRY(fl_matrix_create(arena, problem->first_tested + problem->tested, source->size, &problem->x,
                                error));
    problem->x.rows = p.trained.count;
    problem->y = fl_vector(arena, problem->x.stride);
    problem->quantised = fl_quantised_create(arena, p.trained.count, source->size);
    FL_TRY(fl_arena_status(arena, error));
    build_response(&p, fl_matrix_column(&s->all.y, response));
    return fl_engine_share(engine, standardize_some, &p, source->size, p.task_columns, error);
}

static double mean_error(const fl_problem_source *source, const fl_engine *engine, size_t response,
                         size_t fold, const fl_problem *problem, const double *point, double *residuals) {
    (void)source, (void)response;
    fl_problem rows = *problem;
    if (fold != FL_NO_FOLD) {
        rows.x.rows = problem->tested;
        rows.x.cells += problem->first_tested;
        rows.y += problem->first_tested;
    }
    fl_problem_residuals(&rows, engine, point, residuals);
    return fl_dot(residuals, residuals, rows.x.rows);
}

fitline_status fl_source_of_rows(fl_arena *arena, fl_problem_source outline, const fl_held_rows *rows,
                                 const fl_problem_source **out, fitline_error *error) {
    row_source *s = FL_NEW(arena, row_source, 1);
    FL_TRY(fl_arena_status(arena, error));
    *s = (row_source){outline, *rows, .is_built_once = rows->y.columns == 1 && outline.fold_count == 0};
    double total = 0;
    for (size_t row = 0; row < rows->x.rows; row++)
        total += rows->weights[row];
    s->source.weight_root = sqrt(total);
    s->source.is_exact = true;
    s->source.build = build;
    s->source.mean_error = mean_error;
    s->source.scratch_size = rows->x.rows;
    for (size_t fold = 0; fold < outline.fold_count; fold++)
        s->source.scratch_size = fl_max(s->source.scratch_size, rows->splits[fold].test.count);
    s->source.problem_bytes = (double)(rows->x.stride * rows->x.columns * (sizeof(double) + sizeof(int16_t)));
    *out = &s->source;
    return FITLINE_OK;
}
