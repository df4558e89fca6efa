/* A ridge's exact leave-one-out errors. Without a row, its residual is the whole fit's over 1 - its leverage.
 * Wide data has them from its duals instead, in wide_squares.c. */
#include "estimators/arrays/gather.h"
#include "estimators/arrays/squares.h"
#include "linalg/sweep.h"

enum { BLOCK_CELLS = 1 << 14, FEWEST_BLOCK_ROWS = 64, MOST_BLOCK_ROWS = 256 };

/* For one alpha. */
typedef struct {
    const fl_job *job;
    const fl_centred *centred;
    size_t first_solution, task_rows, block_rows, stride;
    double *factors; /* for each column, its part in each of the whitened ones */
    size_t factor_stride;
    double *centres; /* of the columns of x and y */
    double *errors;  /* for each task and target */
} leverage_pass;

typedef struct {
    double *cells, *whitened, *shares, *residuals;
    const double **columns;
} scratch;

/* Leaves the centred columns in the scratch, and in `shares` 1 / (1 - leverage). */
static void find_leverages(const leverage_pass *p, fitline_rows rows, const scratch *s) {
    const fl_job *job = p->job;
    const fl_kernels *kernels = job->engine.kernels;
    size_t padded = fl_round_up(rows.count, FL_MAX_LANES);
    fl_array_read(kernels, &job->data->x, rows, (fl_array_block){s->cells, p->stride, s->columns});
    for (size_t j = 0; j < job->size; j++) {
        kernels->shift(s->columns[j], rows.count, 1, p->centres[j], s->cells + j * p->stride, NULL);
        s->columns[j] = s->cells + j * p->stride;
    }
    fl_clear(s->shares, padded);
    for (size_t first = 0; first < job->size; first += FL_ELIMINATION_ROWS) {
        fl_clear(s->whitened, FL_ELIMINATION_ROWS * p->stride);
        kernels->eliminate(&(fl_elimination){.target_count = FL_ELIMINATION_ROWS,
                                             .source_count = fl_min(first + FL_ELIMINATION_ROWS, job->size),
                                             .width = padded,
                                             .stride = p->stride,
                                             .factor_stride = p->factor_stride,
                                             .targets = {s->whitened, NULL},
                                             .sources = {s->cells, NULL},
                                             .factors = {p->factors + first, NULL}});
        for (size_t t = 0; t < FL_ELIMINATION_ROWS; t++)
            kernels->add_squares(s->whitened + t * p->stride, padded, s->shares);
    }
    double unit = ldexp(1, -p->centred->weight_exponent);
    double of_intercept = job->data->no_intercept ? 0 : 1 / p->centred->weight.hi;
    for (size_t i = 0; i < rows.count; i++) {
        double weight = fl_job_weight(job, rows.first + i) * unit;
        s->shares[i] = weight > 0 ? 1 / (1 - weight * (s->shares[i] + of_intercept)) : 1;
    }
}

/* Returns the weighted sum of their squares. */
static double find_residuals(const leverage_pass *p, fitline_rows rows, size_t target, const scratch *s) {
    const fl_job *job = p->job;
    size_t solution = p->first_solution + target;
    fitline_array y = fl_array_part(&job->data->y, target, 1);
    fl_array_read(job->engine.kernels, &y, rows, (fl_array_block){s->residuals, p->stride, NULL});
    job->engine.kernels->shift(s->residuals, rows.count, -1, -p->centres[job->size + target], s->residuals,
                               NULL);
    job->engine.dense->add_columns(s->residuals, job->coefficients + solution * job->size, s->columns,
                                   job->size, rows.count);
    double squares = 0;
    for (size_t i = 0; i < rows.count; i++) {
        double residual = s->residuals[i] *= -s->shares[i], weight = fl_job_weight(job, rows.first + i);
        squares += weight > 0 ? weight * residual * residual : 0;
    }
    if (job->residuals)
        fl_copy(job->residuals + solution * job->rows + rows.first, s->residuals, rows.count);
    return squares;
}

static fitline_status work(void *context, const fl_task *task, fitline_error *error) {
    const leverage_pass *p = context;
    const fl_job *job = p->job;
    fl_arena arena = {0};
    scratch s = {fl_arena_scratch(&arena, job->size * p->stride, sizeof(double)),
                 fl_vector(&arena, FL_ELIMINATION_ROWS * p->stride), fl_vector(&arena, p->stride),
                 fl_vector(&arena, p->stride), FL_NEW(&arena, const double *, job->size)};
    size_t first = (size_t)task->index * p->task_rows, end = fl_min(first + p->task_rows, job->rows);
    for (; first < end && !arena.failed; first += p->block_rows) {
        fitline_rows rows = {NULL, first, fl_min(p->block_rows, end - first)};
        find_leverages(p, rows, &s);
        for (size_t t = 0; t < job->targets; t++)
            p->errors[(size_t)task->index * job->targets + t] += find_residuals(p, rows, t, &s);
    }
    fitline_status status = fl_arena_status(&arena, error);
    fl_arena_free(&arena);
    FL_TRY(status);
    return task->worker == 0 ? fl_engine_poll(&job->engine, error) : FITLINE_OK;
}

static fitline_status leave_rows_out(const fl_job *job, const fl_inverse *inverse, size_t first_solution,
                                     fitline_error *error) {
    const fl_centred *centred = &inverse->of->centred;
    size_t block_rows = fl_min(fl_max(BLOCK_CELLS / job->size, FEWEST_BLOCK_ROWS), MOST_BLOCK_ROWS);
    leverage_pass p = {.job = job,
                       .centred = centred,
                       .first_solution = first_solution,
                       .task_rows = fl_rows_per_task(job->rows, job->size),
                       .block_rows = block_rows / FEWEST_BLOCK_ROWS * FEWEST_BLOCK_ROWS,
                       .factor_stride = fl_matrix_stride(job->size),
                       .centres = fl_vector(inverse->arena, job->size + job->targets)};
    size_t tasks = (job->rows - 1) / p.task_rows + 1;
    p.stride = fl_matrix_stride(p.block_rows);
    p.factors = fl_vector(inverse->arena, job->size * p.factor_stride);
    p.errors = fl_vector(inverse->arena, tasks * job->targets);
    FL_TRY(fl_arena_status(inverse->arena, error));
    for (size_t j = 0; j < job->size + job->targets && !job->data->no_intercept; j++)
        p.centres[j] = ldexp(centred->means.hi[j + 1], centred->exponents[j + 1]);
    for (size_t j = 0; j < job->size; j++) {
        double unit = ldexp(1, -centred->exponents[j + 1]);
        for (size_t t = j; t < job->size; t++)
            p.factors[j * p.factor_stride + t] =
                unit * inverse->cholesky.inverse.hi[t * inverse->cholesky.stride + j];
    }
    FL_TRY(fl_engine_share(&job->engine, work, &p, job->rows, p.task_rows, error));
    for (size_t i = 0; i < tasks * job->targets; i++)
        job->errors[first_solution + i % job->targets] += p.errors[i] / (double)job->rows;
    return FITLINE_OK;
}

/* The duals say nothing of a row that has no weight, and every fit leaves it out. */
static fitline_status predict_weightless_rows(fl_job *job, fitline_error *error) {
    double *row = fl_vector(&job->arena, job->size + FL_MAX_LANES);
    FL_TRY(fl_arena_status(&job->arena, error));
    for (size_t i = 0; i < job->rows && job->residuals; i++) {
        if (fl_job_weight(job, i) > 0)
            continue;
        fl_array_read(job->engine.kernels, &job->data->x, (fitline_rows){.first = i, .count = 1},
                      (fl_array_block){row, 1, NULL});
        for (size_t s = 0; s < job->solutions; s++)
            job->residuals[s * job->rows + i] =
                fl_array_get(&job->data->y, i, s % job->targets) - job->intercepts[s] -
                job->engine.dense->dot(row, job->coefficients + s * job->size, job->size);
    }
    return FITLINE_OK;
}

static fitline_status solve_each(fl_job *job, fitline_error *error) {
    /* With a column for each row, 1 - leverage would cancel. */
    if (job->size + !job->data->no_intercept >= job->rows) {
        FL_TRY(fl_fit_wide_squares(job, error));
        return predict_weightless_rows(job, error);
    }
    fl_split_moments gathered;
    FL_TRY(fl_gather_arrays(job, &(fl_splits){0}, &gathered, error));
    if (fl_job_is_void(job))
        return FITLINE_OK;
    job->after_alpha = leave_rows_out;
    fl_array_moments moments = {gathered.all, job->size, .has_intercept = !job->data->no_intercept};
    return fl_fit_squares(job, &moments, error);
}

static fitline_status leave_one_out(fl_job *job, fitline_error *error) {
    const fitline_linear_options *given = job->options;
    if (!given->alphas || given->alpha_count == 0 || job->rows < 2)
        return fl_fail(error, FITLINE_BAD_CALL, "leaving one row out needs an alpha, and more than 1 sample");
    job->solutions = given->alpha_count * job->targets;
    double *alphas = fl_vector(&job->arena, job->solutions);
    job->result->errors = job->errors = fl_vector(job->lasting, job->solutions);
    if (given->keeps_residuals)
        job->result->residuals = job->residuals =
            fl_arena_allocate(job->lasting, job->solutions, job->rows * sizeof(double));
    FL_TRY(fl_arena_status(&job->arena, error));
    FL_TRY(fl_job_reserve(job, job->solutions, error));
    for (size_t s = 0; s < job->solutions; s++) {
        alphas[s] = given->alphas[s / job->targets];
        if (alphas[s] == 0)
            return fl_fail(error, FITLINE_BAD_CALL, "alphas[%zu] == 0, must be > 0.0 to leave one row out",
                           s / job->targets);
    }
    fitline_linear_options each = {.alphas = alphas, .alpha_count = job->solutions, .sums_errors = true};
    job->options = &each;
    fitline_status status = solve_each(job, error);
    job->options = given;
    return status;
}

fitline_status fitline_linear_leave_one_out(const fitline_linear_data *data,
                                            const fitline_linear_options *options, fitline_linear **out,
                                            fitline_error *error) {
    return fl_job_run((fl_job){.data = data, .options = options, .solve = leave_one_out}, out, error);
}
