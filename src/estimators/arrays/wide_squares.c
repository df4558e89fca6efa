/* With more columns than rows, the coefficients are X'a, where (X X' + ridge) a = y. X is read twice and
 * never copied: one of its rows is subtracted on the way, and the products of the rows are centred
 * afterwards. */
#include "estimators/arrays/squares.h"
#include "linalg/sweep.h"
#include "platform/resources.h"

enum { TASK_CELLS = 1 << 18, BLOCK_CELLS = 1 << 15 };

typedef struct {
    fl_job *job;
    fitline_array x; /* by columns, if it is sparse */
    int exponent;
    size_t pivot;       /* the row of greatest weight */
    double *reference;  /* that row, scaled; zeros with no intercept */
    double *roots;      /* of the weights, from place 1 as in the moments */
    fl_dd_array shares; /* of their squares, likewise */
    double weight;
    fl_matrix y;
    fl_dd_array duals; /* a row of a for each target; and one of the shares, which give the means */
    double *means;
    fl_dd_array precisions; /* for leaving a row out: the diagonal of the inverse */
    size_t task_columns;
} wide_fit;

/* Each row's cells in some columns, less the reference, padded with zeros. `lo` may be NULL. */
static void read_deviations(const wide_fit *w, size_t first, size_t count, fl_array_block out, double *lo) {
    const fl_engine *engine = &w->job->engine;
    fitline_array part = fl_array_part(&w->x, first, count);
    size_t padded = fl_round_up(count, FL_MAX_LANES);
    double unit = ldexp(1, -w->exponent);
    fl_array_read_across(engine->kernels, &part, out);
    for (size_t i = 0; i < part.rows; i++) {
        double *row = out.cells + i * out.stride;
        double scale = w->roots[i + 1] > 0 ? unit : 0; /* a row of no weight may hold anything finite */
        if (scale != 1 || count < padded || lo) {
            engine->kernels->shift(out.columns[i], count, scale, 0, row, lo ? lo + i * out.stride : NULL);
            out.columns[i] = row;
        }
        if (lo)
            engine->kernels->add_multiple(fl_dd_of(-1), (fl_dd_array){w->reference + first, NULL}, padded,
                                          (fl_dd_array){row, lo + i * out.stride});
        else
            engine->dense->subtract(out.columns[i], w->reference + first, padded, row);
        out.columns[i] = row;
    }
}

/* A row of the sweep is a column of x. Its first term stands for the constant, and stays zero. */
static void add_deviations(const void *context, const fl_sweep_block *block) {
    const wide_fit *w = context;
    size_t terms = block->sweep->terms;
    double *hi = block->scratch, *lo = w->job->is_exact ? hi + terms * FL_SWEEP_STRIDE : NULL;
    block->columns[0] = hi;
    read_deviations(w, block->first, block->count,
                    (fl_array_block){hi + FL_SWEEP_STRIDE, FL_SWEEP_STRIDE, block->columns + 1},
                    lo ? lo + FL_SWEEP_STRIDE : NULL);
    for (size_t i = 0; lo && i < terms; i++)
        block->low_words[i] = lo + i * FL_SWEEP_STRIDE;
    fl_sweep_add_products(block, w->job->is_exact);
}

/* Gives the largest sum of squares, or NaN. */
static fitline_status sum_rows(wide_fit *w, fl_centred *centred, double *largest, fitline_error *error) {
    fl_job *job = w->job;
    size_t terms = job->rows + 1;
    for (size_t j = 0; j < job->size && !job->data->no_intercept; j++)
        w->reference[j] = fl_dd_scale(fl_dd_of(fl_array_get(&w->x, w->pivot, j)), -w->exponent).hi;
    fl_matrix transposed = {.rows = job->size};
    fl_sweep sweep;
    FL_TRY(fl_sweep_create(&job->arena, &job->engine, &transposed, terms,
                           fl_sweep_room((job->is_exact ? 2 : 1) * terms), &sweep, error));
    FL_TRY(fl_sweep_run(&sweep, add_deviations, w, true, error));
    *centred = fl_centred_around(&job->arena, terms, sweep.sums.gram, sweep.stride);
    FL_TRY(fl_arena_status(&job->arena, error));
    for (size_t i = 0; i < centred->count; i++) {
        centred->sizes[i] = sqrt(centred->cross.hi[i * (centred->stride + 1)]);
        centred->exponents[i] = w->exponent;
    }
    *largest = pow(job->engine.kernels->largest(centred->sizes, centred->count), 2);
    return FITLINE_OK;
}

/* K less the weighted means of its rows and of its columns. `row_means` is zeroed scratch. */
static void centre(const wide_fit *w, fl_centred *c, fl_dd_array row_means) {
    const fl_kernels *kernels = w->job->engine.kernels;
    fl_dd middle = fl_dd_of(0);
    double size = 0;
    for (size_t i = 1; i < c->count; i++) {
        kernels->add_multiple(fl_dd_get(w->shares, i), fl_centred_row(c, i), c->stride, row_means);
        size += w->shares.hi[i] * c->sizes[i];
        c->means.hi[i] = 1;
    }
    for (size_t i = 1; i < c->count; i++)
        middle = fl_dd_add_product(middle, fl_dd_get(w->shares, i), fl_dd_get(row_means, i));
    for (size_t i = 1; i < c->count; i++) {
        kernels->add_multiple(fl_dd_of(-1), row_means, c->stride, fl_centred_row(c, i));
        kernels->add_multiple(fl_dd_subtract(middle, fl_dd_get(row_means, i)), c->means, c->stride,
                              fl_centred_row(c, i));
        c->sizes[i] += size;
    }
    /* Centring makes the roots a null vector. Uncentred, these means make them an ordinary one. */
    fl_add_scaled(c->means.hi, c->means.lo, (size > 0 ? size : 1) / sqrt((double)w->job->rows), w->roots,
                  c->count);
}

static fitline_status gather(wide_fit *w, fl_centred *centred, fitline_error *error) {
    fl_job *job = w->job;
    double largest;
    FL_TRY(sum_rows(w, centred, &largest, error));
    if (!fl_is_in_range(largest)) {
        FL_TRY(fl_array_survey(&w->x, "X", w->means, error));
        w->exponent = ilogb(fl_unit_near(fl_largest(w->means, job->size)));
        FL_TRY(sum_rows(w, centred, &largest, error));
    }
    centred->weight = fl_dd_of(1);
    centred->weight_exponent = job->weight_exponent;
    centred->is_exact = job->is_exact;
    fl_centred_mirror(centred);
    fl_dd_array row_means = fl_dd_array_create(&job->arena, centred->stride);
    FL_TRY(fl_arena_status(&job->arena, error));
    if (!job->data->no_intercept)
        centre(w, centred, row_means);
    for (size_t i = 1; job->data->weights && i < centred->count; i++) {
        fl_dd_array row = fl_centred_row(centred, i);
        job->engine.kernels->multiply(row, (fl_dd_array){w->roots, NULL}, centred->stride, row);
        job->engine.kernels->scale(fl_dd_of(w->roots[i]), row, centred->stride);
        centred->sizes[i] *= w->roots[i];
    }
    return FITLINE_OK;
}

static void weigh_rows(wide_fit *w) {
    const fl_job *job = w->job;
    fl_dd total = fl_dd_of(0);
    for (size_t i = 1; i <= job->rows; i++) {
        w->roots[i] = sqrt(ldexp(fl_job_weight(job, i - 1), -job->weight_exponent));
        total = fl_dd_add(total, fl_dd_product(w->roots[i], w->roots[i]));
        w->pivot = w->roots[i] > w->roots[w->pivot + 1] ? i - 1 : w->pivot;
    }
    for (size_t i = 1; i <= job->rows; i++)
        fl_dd_set(w->shares, i, fl_dd_divide(fl_dd_product(w->roots[i], w->roots[i]), total));
    w->weight = total.hi;
}

/* The intercept is free, so the inverse loses its part along the roots. */
static void find_precisions(const wide_fit *w, const fl_inverse *inverse) {
    const fl_cholesky *c = &inverse->cholesky;
    double *precisions = w->precisions.hi;
    fl_clear(w->precisions.hi, c->stride);
    fl_clear(w->precisions.lo, c->stride);
    if (!w->job->data->no_intercept) {
        fl_copy(precisions, w->roots + 1, c->size);
        fl_inverse_solve(inverse, w->precisions);
    }
    for (size_t i = 0; i < c->size; i++)
        precisions[i] *= -w->roots[i + 1] / w->weight;
    for (size_t j = 0; j < c->size; j++)
        for (size_t i = 0; i <= j; i++)
            precisions[i] += c->inverse.hi[j * c->stride + i] * c->inverse.hi[j * c->stride + i];
}

/* Without its row, a weighted residual is the row's dual over its precision. */
static void leave_rows_out(const wide_fit *w, const fl_inverse *inverse, size_t solution,
                           const double *duals) {
    const fl_job *job = w->job;
    if (solution % job->targets == 0)
        find_precisions(w, inverse);
    for (size_t i = 0; i < job->rows; i++) {
        double residual = w->roots[i + 1] > 0 ? duals[i] / w->precisions.hi[i] / w->roots[i + 1] : 0;
        job->errors[solution] += fl_job_weight(job, i) * residual * residual / (double)job->rows;
        if (job->residuals)
            job->residuals[solution * job->rows + i] = residual;
    }
}

/* Leaves the target's mean as its intercept. */
static void solve_target(void *context, const fl_inverse *inverse, size_t target, fl_dd_array solution) {
    const wide_fit *w = context;
    const fl_job *job = w->job;
    const double *y = fl_matrix_column(&w->y, target % job->targets), *roots = w->roots + 1,
                 *shares = w->shares.hi + 1;
    bool has_intercept = !job->data->no_intercept;
    double first = has_intercept ? y[w->pivot] : 0, rest = 0;
    for (size_t i = 0; has_intercept && i < job->rows; i++)
        rest += shares[i] * (y[i] - first);
    job->intercepts[target] = first + rest;
    for (size_t i = 0; i < job->rows; i++)
        fl_dd_set(solution, i, fl_dd_of(roots[i] * ((y[i] - first) - rest)));
    fl_inverse_shorten(inverse, solution.hi);
    fl_inverse_solve(inverse, solution);
    if (job->errors)
        leave_rows_out(w, inverse, target, solution.hi);
    fl_dd_array duals = fl_dd_from(w->duals, target * job->rows);
    fl_dd sum = fl_dd_of(0);
    for (size_t i = 0; i < job->rows; i++) {
        fl_dd_set(duals, i,
                  fl_dd_scale(fl_dd_multiply(fl_dd_get(solution, i), fl_dd_of(roots[i])), -w->exponent));
        sum = fl_dd_subtract(sum, fl_dd_get(duals, i));
    }
    for (size_t i = 0; has_intercept && i < job->rows; i++)
        fl_dd_set(duals, i, fl_dd_add_product(fl_dd_get(duals, i), sum, fl_dd_get(w->shares, i + 1)));
}

/* Where the products had to be exact, the duals cancel, and so this sum must be exact too. */
static void combine(const wide_fit *w, fl_dd_array duals, fl_dd_array rows, size_t stride, size_t count,
                    fl_dd_array sums) {
    const fl_engine *engine = &w->job->engine;
    size_t padded = fl_round_up(count, FL_MAX_LANES);
    fl_clear(sums.hi, padded);
    fl_clear(sums.lo, padded);
    for (size_t i = 0; i < w->job->rows; i++)
        if (rows.lo)
            engine->kernels->add_multiple(fl_dd_get(duals, i), fl_dd_from(rows, i * stride), padded, sums);
        else
            engine->dense->add_scaled(sums.hi, duals.hi[i], rows.hi + i * stride, padded);
}

static fitline_status combine_rows(void *context, const fl_task *task, fitline_error *error) {
    const wide_fit *w = context;
    const fl_job *job = w->job;
    size_t width = fl_round_up(fl_min(BLOCK_CELLS / job->rows + 1, job->size), 8 * (size_t)FL_MAX_LANES);
    size_t first = (size_t)task->index * w->task_columns, end = fl_min(first + w->task_columns, job->size);
    size_t stride = fl_matrix_stride(width);
    fl_arena arena = {0};
    fl_dd_array rows = fl_dd_scratch_create(&arena, job->rows * stride),
                sums = fl_dd_array_create(&arena, width);
    fl_array_block block = {rows.hi, stride, FL_NEW(&arena, const double *, job->rows)};
    rows.lo = job->is_exact ? rows.lo : NULL;
    for (; first < end && !arena.failed; first += width) {
        size_t count = fl_min(width, end - first);
        read_deviations(w, first, count, block, rows.lo);
        for (size_t t = 0; t <= job->solutions; t++) {
            combine(w, fl_dd_from(w->duals, t * job->rows), rows, stride, count, sums);
            fl_copy((t < job->solutions ? job->coefficients + t * job->size : w->means) + first, sums.hi,
                    count);
        }
    }
    fitline_status status = fl_arena_status(&arena, error);
    fl_arena_free(&arena);
    return status;
}

static fitline_status begin(fl_job *job, wide_fit *w, fl_centred *products, fitline_error *error) {
    fl_arena *arena = &job->arena;
    size_t stride = fl_matrix_stride(job->rows + 1 + FL_SUM_MARGIN);
    FL_TRY(fl_check_memory(4 * (double)stride * (double)stride * sizeof(fl_dd), "this model", error));
    *w = (wide_fit){.job = job,
                    .x = job->data->x,
                    .reference = fl_vector(arena, job->size + FL_MAX_LANES),
                    .roots = fl_vector(arena, stride),
                    .shares = fl_dd_array_create(arena, stride),
                    .means = fl_vector(arena, job->size),
                    .precisions = fl_dd_array_create(arena, stride),
                    .task_columns = fl_round_up(TASK_CELLS / job->rows + 1, FL_SUM_ROWS)};
    FL_TRY(fl_arena_status(arena, error));
    if (fl_is_sparse(&w->x))
        FL_TRY(fl_sparse_orient(arena, &w->x, true, &w->x, error));
    weigh_rows(w);
    return gather(w, products, error);
}

fitline_status fl_sum_row_products(fl_job *job, fl_centred *products, double **roots, fitline_error *error) {
    wide_fit w;
    FL_TRY(begin(job, &w, products, error));
    *roots = w.roots + 1;
    return FITLINE_OK;
}

fitline_status fl_fit_wide_squares(fl_job *job, fitline_error *error) {
    wide_fit w;
    fl_array_moments products = {.size = job->rows, .has_intercept = true, .is_closed = true};
    FL_TRY(begin(job, &w, &products.centred, error));
    w.duals = fl_dd_array_create(&job->arena, (job->solutions + 1) * job->rows);
    FL_TRY(fl_array_load(&job->arena, &job->engine, &job->data->y, "y", &w.y, error));
    fl_dd_copy(fl_dd_from(w.duals, job->solutions * job->rows), fl_dd_from(w.shares, 1), job->rows);
    if (job->options->keeps_moments)
        FL_TRY(fl_serialise(job, &products, error));
    products.has_intercept = false;
    FL_TRY(fl_solve_targets(job, &products, w.weight, solve_target, &w, error));
    if (job->needs_exact_sums)
        return FITLINE_OK;
    FL_TRY(fl_engine_share(&job->engine, combine_rows, &w, job->size, w.task_columns, error));
    if (job->data->no_intercept)
        return FITLINE_OK;
    job->result->rank -= job->result->rank > 0;
    fl_add_scaled(w.means, w.means, 1, w.reference, job->size);
    for (size_t t = 0; t < job->solutions; t++)
        job->intercepts[t] -=
            ldexp(job->engine.dense->dot(w.means, job->coefficients + t * job->size, job->size), w.exponent);
    return FITLINE_OK;
}
