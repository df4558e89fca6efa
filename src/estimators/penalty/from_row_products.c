/* Problems from rows in memory and one rounded matrix of their products, for cross-validating many columns.
 * A fold's products are found when it is fitted, so that no more than a few matrices are ever held. */
#include "estimators/penalty/sources.h"
#include "linalg/cholesky.h"
#include "moments/precision.h"
#include "platform/resources.h"

/* Values that differ by less than this share were equal before they were standardised. */
static const double SAME_VALUES = 1e-14;

typedef struct {
    fl_problem_source source;
    const fitline_split *splits;
    fl_problem whole; /* under rows, which are in standard units and carry their roots */
    double *roots;
    fl_dd_array gram;
    size_t stride;
} product_source;

/* The rows outside one fold, in the units of all the rows. The response comes after the columns. */
typedef struct {
    const product_source *s;
    const fl_engine *engine;
    const fitline_rows *tested;
    double share; /* of the weight */
    double *tested_roots, *means, *scales;
} training;

static fitline_status take_tested(fl_arena *arena, training *t, fl_matrix *out, fitline_error *error) {
    const fl_problem *whole = &t->s->whole;
    size_t count = t->tested->count;
    FL_TRY(fl_matrix_create(arena, count, whole->size + 1, out, error));
    for (size_t i = 0; i < count; i++)
        t->tested_roots[i] = t->s->roots[fl_row_at(t->tested, i)];
    t->share = 1 - fl_dot(t->tested_roots, t->tested_roots, count);
    for (size_t j = 0; j <= whole->size; j++) {
        const double *from = j < whole->size ? fl_matrix_column(&whole->x, j) : whole->y;
        double *to = fl_matrix_column(out, j);
        for (size_t i = 0; i < count; i++)
            to[i] = from[fl_row_at(t->tested, i)];
        t->means[j] = -t->engine->dense->dot(to, t->tested_roots, count) / t->share;
    }
    return FITLINE_OK;
}

/* From the product over all the rows and over the tested ones. */
static double covariance(const training *t, size_t i, size_t j, double of_all, double of_tested) {
    return (of_all - of_tested) / t->share - t->means[i] * t->means[j];
}

/* The tested rows are listed in order. */
static bool is_constant(const training *t, size_t j) {
    const double *column = fl_matrix_column(&t->s->whole.x, j);
    double first = NAN;
    for (size_t row = 0, next = 0; row < t->s->whole.x.rows; row++) {
        double value = column[row] / t->s->roots[row];
        if (next < t->tested->count && fl_row_at(t->tested, next) == row)
            next++;
        else if (isnan(first))
            first = value;
        else if (fabs(value - first) > SAME_VALUES * fabs(first))
            return false;
    }
    return true;
}

static void describe_columns(const training *t, fl_problem *problem) {
    const fl_problem *whole = &t->s->whole;
    for (size_t j = 0; j < problem->size; j++) {
        size_t at = j * (problem->stride + 1);
        double variance = covariance(t, j, j, t->s->gram.hi[at], problem->gram.hi[at]);
        bool has_digits = fl_keeps_digits(1, variance, FL_FIT_DIGITS);
        problem->needs_exact_sums |= !has_digits && !is_constant(t, j);
        double deviation = has_digits ? sqrt(variance) : 0;
        fl_dd mean = fl_dd_add(whole->centres[j], fl_dd_of(t->means[j] * whole->deviations[j]));
        fl_problem_describe(problem, &t->s->source, j, mean, deviation * whole->deviations[j], 0);
        t->scales[j] = problem->deviations[j] > 0 ? 1 / deviation : 0;
    }
    t->scales[problem->size] = 1;
}

/* The problem's matrix comes with the products of the tested rows. */
static void standardise(const training *t, fl_problem *problem) {
    const fl_problem *whole = &t->s->whole;
    const fl_dense_kernels *dense = t->engine->dense;
    size_t size = problem->size, count = t->tested->count;
    const double *y = fl_matrix_column(&problem->tested_rows, size);
    for (size_t i = 0; i < size; i++) {
        double *row = problem->gram.hi + i * problem->stride;
        const double *of_all = t->s->gram.hi + i * problem->stride;
        for (size_t j = i; j < size; j++)
            row[j] = covariance(t, i, j, of_all[j], row[j]) * t->scales[i] * t->scales[j];
        fl_clear(row + size, problem->stride - size);
        double of_tested = dense->dot(fl_matrix_column(&problem->tested_rows, i), y, count);
        problem->linear_term.hi[i] =
            covariance(t, i, size, whole->linear_term.hi[i], of_tested) * t->scales[i];
    }
    fl_square_mirror(problem->gram.hi, size, problem->stride);
    problem->squares = fmax(covariance(t, size, size, whole->squares, dense->dot(y, y, count)), 0);
    for (size_t j = 0; j <= size; j++) {
        double *column = fl_matrix_column(&problem->tested_rows, j);
        dense->add_scaled(column, -t->means[j], t->tested_roots, count);
        fl_scale(column, t->scales[j] / sqrt(1 - t->share), count);
    }
}

static fitline_status build(const fl_problem_source *source, fl_arena *arena, const fl_engine *engine,
                            size_t response, size_t fold, fl_problem *problem, fitline_error *error) {
    (void)response;
    const product_source *s = (const product_source *)source;
    if (fold == FL_NO_FOLD) {
        *problem = s->whole;
        problem->x = (fl_matrix){0};
        problem->gram = s->gram;
        problem->stride = s->stride;
        return FITLINE_OK;
    }
    const fitline_rows *tested = &s->splits[fold].test;
    training t = {.s = s,
                  .engine = engine,
                  .tested = tested,
                  .tested_roots = fl_vector(arena, tested->count),
                  .means = fl_vector(arena, source->size + 1),
                  .scales = fl_vector(arena, source->size + 1)};
    *problem = fl_problem_create(arena, source);
    problem->unit = s->whole.unit;
    problem->stride = s->stride;
    problem->gram =
        (fl_dd_array){fl_arena_written(arena, source->size + 1, s->stride * sizeof(double)), s->gram.lo};
    const double **columns = FL_NEW(arena, const double *, source->size);
    FL_TRY(fl_arena_status(arena, error));
    FL_TRY(take_tested(arena, &t, &problem->tested_rows, error));
    fl_matrix x = fl_matrix_part(&problem->tested_rows, 0, source->size);
    fl_matrix_add_products(engine, &x, NULL, x.columns, columns, problem->gram.hi, s->stride);
    describe_columns(&t, problem);
    standardise(&t, problem);
    return FITLINE_OK;
}

static double mean_error(const fl_problem_source *source, const fl_engine *engine, size_t response,
                         size_t fold, const fl_problem *problem, const double *point, double *residuals) {
    fl_problem rows = ((const product_source *)source)->whole;
    (void)response;
    if (fold != FL_NO_FOLD) {
        rows.x = problem->tested_rows;
        rows.y = fl_matrix_column(&rows.x, rows.size);
    }
    fl_problem_residuals(&rows, engine, point, residuals);
    return fl_dot(residuals, residuals, rows.x.rows);
}

fitline_status fl_source_of_row_products(fl_arena *arena, const fl_engine *engine, fl_problem_source outline,
                                         const fl_held_rows *rows, const fl_problem_source **out,
                                         fitline_error *error) {
    product_source *s = FL_NEW(arena, product_source, 1);
    FL_TRY(fl_arena_status(arena, error));
    size_t size = outline.size, count = rows->x.rows, stride = fl_matrix_stride(size + FL_SUM_MARGIN);
    *s = (product_source){
        .source = outline, .splits = rows->splits, .roots = fl_vector(arena, count), .stride = stride};
    s->source.problem_bytes = (double)(2 * size * stride * sizeof(double));
    FL_TRY(fl_check_memory(2 * s->source.problem_bytes, "this model", error));
    const fl_problem_source *of_rows;
    outline.fold_count = 0;
    FL_TRY(fl_source_of_rows(arena, outline, rows, &of_rows, error));
    FL_TRY(of_rows->build(of_rows, arena, engine, 0, FL_NO_FOLD, &s->whole, error));
    s->gram = fl_dd_array_create(arena, (size + 1) * stride);
    const double **columns = FL_NEW(arena, const double *, size);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t row = 0; row < count; row++)
        s->roots[row] = sqrt(rows->weights[row]) / of_rows->weight_root;
    fl_matrix_add_products(engine, &s->whole.x, NULL, size, columns, s->gram.hi, stride);
    fl_square_mirror(s->gram.hi, size, stride);
    for (size_t j = 0; j < size; j++)
        fl_clear(s->gram.hi + j * stride + size, stride - size);
    s->source.weight_root = of_rows->weight_root;
    s->source.keeps_rows = true;
    s->source.scratch_size = count;
    s->source.build = build;
    s->source.mean_error = mean_error;
    *out = &s->source;
    return FITLINE_OK;
}
