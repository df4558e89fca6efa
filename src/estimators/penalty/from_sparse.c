/* Problems from a sparse matrix, which is centred and scaled only in its products. A fold is a choice of
 * weights. */
#include "estimators/penalty/sources.h"
#include "estimators/penalty/sparse_problem.h"

typedef struct {
    fl_problem_source source;
    fl_sparse_rows all;
} sparse_source;

static double weight_of(const sparse_source *s, size_t row) {
    return s->all.weights ? s->all.weights[row] : 1;
}

/* Each row's share of the weight of the listed rows, or of all the others. */
static double *shares_of(fl_arena *arena, const sparse_source *s, fitline_rows listed, bool is_inverted) {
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

static void describe_response(const sparse_source *s, const double *response, fl_problem *problem) {
    fl_sparse_problem *p = problem->sparse;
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

static fitline_status describe_columns(const sparse_source *s, fl_problem *problem, fitline_error *error) {
    fl_sparse_problem *p = problem->sparse;
    FL_TRY(fl_sparse_describe(&s->all.x, p->shares, p->centres, p->scales, error));
    for (size_t j = 0; j < problem->size; j++) {
        double mean = p->centres[j], deviation = p->scales[j];
        fl_problem_describe(problem, &s->source, j, fl_dd_of(mean), deviation, fabs(mean));
        p->centres[j] = problem->centres[j].hi;
        p->scales[j] = problem->deviations[j] > 0 ? 1 / problem->deviations[j] : 0;
        problem->sizes[j] = problem->norms[j] + fabs(p->centres[j]) * p->scales[j];
    }
    return FITLINE_OK;
}

static fitline_status build(const fl_problem_source *source, fl_arena *arena, const fl_engine *engine,
                            size_t response, size_t fold, fl_problem *problem, fitline_error *error) {
    const sparse_source *s = (const sparse_source *)source;
    fitline_split split = fold == FL_NO_FOLD ? (fitline_split){0} : s->all.splits[fold];
    bool is_rest = split.train.count == 0;
    *problem = fl_problem_create(arena, source);
    problem->sizes = fl_vector(arena, source->size);
    fl_sparse_problem *p = problem->sparse = FL_NEW(arena, fl_sparse_problem, 1);
    FL_TRY(fl_arena_status(arena, error));
    *p = (fl_sparse_problem){.columns = &s->all.columns,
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
    FL_TRY(describe_columns(s, problem, error));
    return fl_sparse_slopes(problem, NULL, problem->linear_term.hi, &problem->squares, error);
}

/* The solver's last pass was at this point, and left every row's residual. */
static double mean_error(const fl_problem_source *source, const fl_engine *engine, size_t response,
                         size_t fold, const fl_problem *problem, const double *point, double *scratch) {
    (void)source, (void)engine, (void)response, (void)fold, (void)point, (void)scratch;
    const fl_sparse_problem *p = problem->sparse;
    double squares = 0;
    for (size_t row = 0; row < p->op.x.rows; row++)
        if (p->tested_shares[row] > 0)
            squares += p->tested_shares[row] * p->residuals[row] * p->residuals[row];
    return squares;
}

fitline_status fl_source_of_sparse_rows(fl_arena *arena, fl_problem_source outline,
                                        const fl_sparse_rows *rows, const fl_problem_source **out,
                                        fitline_error *error) {
    enum { VECTORS = 32 }; /* that a problem and its solver hold, at most */
    sparse_source *s = FL_NEW(arena, sparse_source, 1);
    FL_TRY(fl_arena_status(arena, error));
    *s = (sparse_source){outline, *rows};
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
