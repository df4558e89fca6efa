/* Problems from the caller's matrix, which is centred and scaled only in its products. A fold is a choice of
 * weights. */
#include "estimators/penalty/operator_problem.h"
#include "estimators/penalty/sources.h"
#include "moments/precision.h"

enum { TASK_COLUMNS = 16 };
/* Of a dense matrix: how far centring only in the products may swell their rounding errors. */
static const double MOST_CANCELLATION = 1e3;

typedef struct {
    fl_problem_source source;
    fl_lent_rows all;
} operator_source;

static double weight_of(const operator_source *s, size_t row) {
    return s->all.weights ? s->all.weights[row] : 1;
}

/* Each row's share of the weight of the listed rows, or of all the others. */
static double *shares_of(fl_arena *arena, const operator_source *s, fitline_rows listed, bool is_inverted) {
    size_t rows = s->all.x.rows;
    double *shares = fl_vector(arena, rows), total = 0;
    if (!shares)
        return NULL;
    for (size_t i = 0; i < listed.count; i++)
        shares[fl_row_at(&listed, i)]++;
    for (size_t row = 0; row < rows; row++) {
        shares[row] = (is_inverted ? shares[row] == 0 : shares[row]) * weight_of(s, row);
        total += shares[row];
    }
    for (size_t row = 0; row < rows && total > 0; row++)
        shares[row] /= total;
    return shares;
}

static void describe_response(const operator_source *s, const double *response, fl_problem *problem) {
    fl_operator_problem *p = problem->implicit;
    size_t rows = s->all.x.rows, heaviest = 0;
    double largest = 0, first = 0, rest = 0;
    for (size_t row = 0; row < rows; row++) {
        largest = fl_larger(largest, weight_of(s, row) > 0 ? fabs(response[row]) : 0);
        heaviest = p->shares[row] > p->shares[heaviest] ? row : heaviest;
    }
    problem->unit = fl_unit_near(largest);
    if (s->source.has_intercept) /* subtracting one of its values makes a constant exactly zero */
        first = response[heaviest] / problem->unit;
    for (size_t row = 0; row < rows; row++) {
        p->y[row] = weight_of(s, row) > 0 ? response[row] / problem->unit - first : 0;
        rest += s->source.has_intercept ? p->shares[row] * p->y[row] : 0;
    }
    for (size_t row = 0; row < rows; row++)
        p->y[row] -= rest;
    problem->centres[problem->size] = fl_dd_sum(first * problem->unit, rest * problem->unit);
}

typedef struct {
    const fl_problem *problem;
    double *roots;
    size_t heaviest;
    fl_matrix scratch; /* TASK_COLUMNS for each worker */
} dense_description;

/* As fl_array_describe, but it also quantises the columns, in the same reading. */
static fitline_status describe_dense_columns(void *context, const fl_task *task, fitline_error *error) {
    (void)error;
    const dense_description *d = context;
    const fl_operator_problem *p = d->problem->implicit;
    const fl_engine *engine = p->op.engine;
    size_t first = (size_t)task->index * TASK_COLUMNS, rows = p->op.x.rows,
           padded = fl_round_up(rows, FL_MAX_LANES);
    fitline_array part = fl_array_part(&p->op.x, first, fl_min(TASK_COLUMNS, d->problem->size - first));
    const double *columns[TASK_COLUMNS];
    double *cells = fl_matrix_column(&d->scratch, task->worker * TASK_COLUMNS);
    fl_array_read(engine->kernels, &part, (fitline_rows){.count = rows},
                  (fl_array_block){cells, d->scratch.stride, columns});
    for (size_t j = first; j < first + part.columns; j++) {
        double origin = columns[j - first][d->heaviest];
        engine->kernels->shift(columns[j - first], rows, 1, origin, cells, NULL);
        double rest = engine->dense->dot(cells, p->shares, rows);
        engine->kernels->shift(cells, rows, 1, rest, cells, NULL);
        engine->dense->multiply(cells, d->roots, padded, cells);
        double squares = engine->dense->dot(cells, cells, rows);
        bool is_usable = fl_is_in_range(squares) || engine->kernels->largest(cells, rows) == 0;
        p->centres[j] = origin + rest;
        p->scales[j] = is_usable ? sqrt(squares) : NAN;
        if (!p->has_intercept)
            engine->dense->add_scaled(cells, p->centres[j], d->roots, rows);
        if (is_usable)
            fl_quantise(engine, cells, rows, &d->problem->quantised, j);
    }
    return FITLINE_OK;
}

static fitline_status describe_dense(fl_arena *arena, const operator_source *s, fl_problem *problem,
                                     fitline_error *error) {
    const fl_operator_problem *p = problem->implicit;
    size_t rows = s->all.x.rows, tasks = (problem->size + TASK_COLUMNS - 1) / TASK_COLUMNS;
    dense_description d = {.problem = problem, .roots = fl_vector(arena, rows + FL_MAX_LANES)};
    problem->quantised = fl_quantised_create(arena, rows, problem->size);
    FL_TRY(fl_matrix_create(arena, rows, fl_worker_count(&p->op.engine->run, (int64_t)tasks) * TASK_COLUMNS,
                            &d.scratch, error));
    for (size_t row = 0; row < rows; row++) {
        d.roots[row] = sqrt(p->shares[row]);
        d.heaviest = d.roots[row] > d.roots[d.heaviest] ? row : d.heaviest;
    }
    FL_TRY(fl_engine_share(p->op.engine, describe_dense_columns, &d, problem->size, TASK_COLUMNS, error));
    problem->needs_exact_sums = !fl_all_finite(p->scales, problem->size);
    return FITLINE_OK;
}

/* Into standard units. */
static void finish_dense(fl_problem *problem) {
    double total = 0;
    for (size_t j = 0; j < problem->size; j++) {
        problem->quantised.steps[j] *= problem->implicit->scales[j];
        total += problem->sizes[j];
    }
    double cancellation = fl_largest(problem->sizes, problem->size) * total / (double)problem->size;
    problem->needs_exact_sums |= !(cancellation <= MOST_CANCELLATION);
}

static fitline_status describe_columns(fl_arena *arena, const operator_source *s, fl_problem *problem,
                                       fitline_error *error) {
    fl_operator_problem *p = problem->implicit;
    bool is_sparse = fl_is_sparse(&s->all.x);
    FL_TRY(is_sparse ? fl_sparse_describe(&s->all.x, p->shares, p->centres, p->scales, error)
                     : describe_dense(arena, s, problem, error));
    for (size_t j = 0; j < problem->size; j++) {
        double mean = p->centres[j], deviation = p->scales[j];
        fl_problem_describe(problem, &s->source, j, fl_dd_of(mean), deviation, fabs(mean));
        p->centres[j] = problem->centres[j].hi;
        p->scales[j] = problem->deviations[j] > 0 ? 1 / problem->deviations[j] : 0;
        problem->sizes[j] = problem->norms[j] + fabs(p->centres[j]) * p->scales[j];
    }
    if (!is_sparse)
        finish_dense(problem);
    return FITLINE_OK;
}

static fitline_status build(const fl_problem_source *source, fl_arena *arena, const fl_engine *engine,
                            size_t response, size_t fold, fl_problem *problem, fitline_error *error) {
    const operator_source *s = (const operator_source *)source;
    fitline_split split = fold == FL_NO_FOLD ? (fitline_split){0} : s->all.splits[fold];
    bool is_rest = split.train.count == 0;
    *problem = fl_problem_create(arena, source);
    problem->sizes = fl_vector(arena, source->size);
    fl_operator_problem *p = problem->implicit = FL_NEW(arena, fl_operator_problem, 1);
    FL_TRY(fl_arena_status(arena, error));
    *p = (fl_operator_problem){.columns = &s->all.columns,
                               .shares = shares_of(arena, s, is_rest ? split.test : split.train, is_rest),
                               .are_equal = !s->all.weights && fold == FL_NO_FOLD,
                               .y = fl_vector(arena, s->all.x.rows),
                               .residuals = fl_vector(arena, s->all.x.rows),
                               .centres = fl_vector(arena, source->size),
                               .scales = fl_vector(arena, source->size),
                               .vector = fl_vector(arena, source->size + 1),
                               .products = fl_vector(arena, source->size + 1),
                               .has_intercept = source->has_intercept,
                               .tolerance = s->all.tolerance};
    p->tested_shares = fold == FL_NO_FOLD ? p->shares : shares_of(arena, s, split.test, false);
    FL_TRY(fl_operator_create(arena, engine, &s->all.x, 1, &p->op, error));
    p->op.centres = p->centres;
    describe_response(s, fl_matrix_column(&s->all.y, response), problem);
    FL_TRY(describe_columns(arena, s, problem, error));
    return fl_operator_slopes(problem, NULL, problem->linear_term.hi, &problem->squares, error);
}

/* The solver's last pass was at this point, and left every row's residual. */
static double mean_error(const fl_problem_source *source, const fl_engine *engine, size_t response,
                         size_t fold, const fl_problem *problem, const double *point, double *scratch) {
    (void)source, (void)engine, (void)response, (void)fold, (void)point, (void)scratch;
    const fl_operator_problem *p = problem->implicit;
    double squares = 0;
    for (size_t row = 0; row < p->op.x.rows; row++)
        if (p->tested_shares[row] > 0)
            squares += p->tested_shares[row] * p->residuals[row] * p->residuals[row];
    return squares;
}

fitline_status fl_source_of_operator(fl_arena *arena, fl_problem_source outline, const fl_lent_rows *rows,
                                     const fl_problem_source **out, fitline_error *error) {
    enum { VECTORS = 32 }; /* that a problem and its solver hold, at most */
    operator_source *s = FL_NEW(arena, operator_source, 1);
    FL_TRY(fl_arena_status(arena, error));
    *s = (operator_source){outline, *rows};
    double total = 0;
    for (size_t row = 0; row < rows->x.rows; row++)
        total += weight_of(s, row);
    s->source.weight_root = sqrt(total);
    s->source.is_exact = true;
    s->source.build = build;
    s->source.mean_error = mean_error;
    s->source.problem_bytes = (double)(VECTORS * (rows->x.rows + rows->x.columns) * sizeof(double));
    *out = &s->source;
    return FITLINE_OK;
}
