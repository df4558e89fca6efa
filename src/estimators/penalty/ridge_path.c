#include "estimators/penalty/ridge_path.h"

#include "linalg/sweep.h"

enum { FEWEST_LAMBDAS = 3 };
/* Of K's size: a shorter step of the process is rounding, and y has no part in what is left. */
static const double LEAST_STEP = 1e-15;

bool fl_suits_ridge_path(const fl_problem *problem, double l1_ratio, const double *lambdas, size_t count) {
    return problem->x.cells && !problem->is_positive && l1_ratio == 0 && count >= FEWEST_LAMBDAS &&
           lambdas[count - 1] > 0;
}

static double scale_of(const fl_ridge_path *path, size_t column) {
    return 1 / (path->problem->penalty_factors[column] * path->unit);
}

/* A row of the sweep is a column of x. */
static void add_transposed(const void *context, const fl_sweep_block *block) {
    const fl_ridge_path *path = context;
    const fl_problem *problem = path->problem;
    size_t rows = block->sweep->terms;
    double *scales = block->scratch + rows * FL_SWEEP_STRIDE;
    path->engine->kernels->gather_columns(fl_matrix_column(&problem->x, block->first), false,
                                          (ptrdiff_t)problem->x.stride, block->count, rows, block->scratch,
                                          FL_SWEEP_STRIDE);
    for (size_t j = 0; j < block->count; j++)
        scales[j] = scale_of(path, block->first + j);
    for (size_t i = 0; i < rows; i++) {
        double *row = block->scratch + i * FL_SWEEP_STRIDE;
        path->engine->dense->multiply(row, scales, block->padded, row);
        fl_clear(row + block->count, block->padded - block->count);
        block->columns[i] = row;
    }
    fl_sweep_add_products(block, false);
}

/* Takes from `next` its parts along the basis, and returns its length. */
static double orthogonalize(const fl_ridge_path *path, double *next) {
    const fl_dense_kernels *dense = path->engine->dense;
    size_t rows = path->problem->x.rows;
    for (size_t k = path->size; k-- > 0;) {
        const double *earlier = path->basis + k * path->stride;
        dense->add_scaled(next, -dense->dot(next, earlier, rows), earlier, rows);
    }
    return sqrt(dense->dot(next, next, rows));
}

static void tridiagonalize(fl_ridge_path *path) {
    const fl_dense_kernels *dense = path->engine->dense;
    size_t rows = path->problem->x.rows;
    double length = sqrt(path->problem->squares), largest = 0;
    fl_copy(path->basis, path->problem->y, rows);
    while (path->size < rows && length > LEAST_STEP * largest) {
        size_t k = path->size++;
        double *own = path->basis + k * path->stride, *next = own + path->stride;
        fl_scale(own, 1 / length, rows);
        path->beside[k] = length;
        for (size_t i = 0; i < rows; i++)
            next[i] = dense->dot(path->kernel + i * path->stride, own, rows);
        path->diagonal[k] = dense->dot(next, own, rows);
        largest = fl_larger(largest, path->diagonal[k]);
        orthogonalize(path, next);
        length = orthogonalize(path, next);
    }
}

fitline_status fl_ridge_path_create(fl_arena *arena, const fl_engine *engine, const fl_problem *problem,
                                    fl_ridge_path *path, fitline_error *error) {
    size_t rows = problem->x.rows, all = problem->first_tested + problem->tested;
    fl_matrix transposed = {.rows = problem->size};
    fl_sweep sweep;
    FL_TRY(fl_sweep_create(arena, engine, &transposed, all, fl_sweep_room(all + 1), &sweep, error));
    *path = (fl_ridge_path){
        .engine = engine, .problem = problem, .kernel = sweep.sums.gram.hi, .stride = sweep.stride};
    path->basis = fl_vector(arena, (rows + 1) * path->stride);
    double **vectors[] = {&path->diagonal, &path->beside, &path->pivots, &path->shares, &path->duals};
    for (size_t i = 0; i < FL_COUNT(vectors); i++)
        *vectors[i] = fl_vector(arena, rows + 1);
    FL_TRY(fl_arena_status(arena, error));
    double largest = 0;
    for (size_t j = 0; j < problem->size; j++)
        largest = fl_larger(largest, problem->norms[j] / problem->penalty_factors[j]);
    path->unit = fl_unit_near(largest);
    FL_TRY(fl_sweep_run(&sweep, add_transposed, path, true, error));
    fl_square_mirror(path->kernel, all, path->stride);
    tridiagonalize(path);
    return FITLINE_OK;
}

/* The right side is |y| times the first of the basis, and that length is beside[0]. */
static void find_duals(const fl_ridge_path *path, double l2) {
    double *pivots = path->pivots, *shares = path->shares;
    for (size_t k = 0; k < path->size; k++) {
        double factor = k > 0 ? path->beside[k] / pivots[k - 1] : 0;
        pivots[k] = path->diagonal[k] + l2 / path->unit / path->unit - factor * path->beside[k];
        shares[k] = k > 0 ? -factor * shares[k - 1] : path->beside[0];
    }
    fl_clear(path->duals, path->problem->x.rows);
    for (size_t k = path->size; k-- > 0;) {
        shares[k] = (shares[k] - path->beside[k + 1] * shares[k + 1]) / pivots[k];
        path->engine->dense->add_scaled(path->duals, shares[k], path->basis + k * path->stride,
                                        path->problem->x.rows);
    }
}

double fl_ridge_path_error(const fl_ridge_path *path, double l2) {
    const fl_problem *problem = path->problem;
    find_duals(path, l2);
    double squares = 0;
    for (size_t i = problem->first_tested; i < problem->first_tested + problem->tested; i++) {
        double residual = problem->y[i] - path->engine->dense->dot(path->kernel + i * path->stride,
                                                                   path->duals, problem->x.rows);
        squares += residual * residual;
    }
    return squares;
}

void fl_ridge_path_point(const fl_ridge_path *path, double l2, double *point) {
    const fl_matrix *x = &path->problem->x;
    find_duals(path, l2);
    for (size_t j = 0; j < x->columns; j++) {
        double scale = scale_of(path, j);
        point[j] = path->engine->dense->dot(fl_matrix_column(x, j), path->duals, x->rows) * scale * scale;
    }
}
