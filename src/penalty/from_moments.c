/* Problems from moments. A fold's training moments are those of all rows less its own. */
#include "penalty/sources.h"
#include "solve/cholesky.h"
#include "solve/coding.h"
#include "solve/working.h"

/* Of a column's size: a smaller spread would lose digits to rounded sums. */
static const double LEAST_ROUNDED_SPREAD = 1e-2;

/* Some rows' means and centred cross-products. Column 0 is the intercept's; the responses come last. */
typedef struct {
    fl_dd weight;
    fl_dd *means;
    fl_dd_array cross;
    double *sizes; /* the norms that rounding errors are in proportion to */
} cloud;

typedef struct {
    fl_problem_source source;
    size_t count, stride;
    const int *exponents; /* a column as the user knows it is 2^exponent times the one here */
    cloud all, *folds;
} moment_source;

static void centre(const moment_source *m, cloud *c) {
    c->weight = fl_dd_get(c->cross, 0);
    for (size_t j = 0; j < m->count; j++)
        c->means[j] = fl_dd_divide(fl_dd_get(c->cross, j), c->weight);
    for (size_t i = 1; i < m->count; i++) {
        fl_dd sum = fl_dd_negate(fl_dd_get(c->cross, i));
        for (size_t j = i; j < m->count; j++) {
            fl_dd value = fl_dd_add_product(fl_dd_get(c->cross, i * m->stride + j), sum, c->means[j]);
            fl_dd_set(c->cross, i * m->stride + j, value);
            fl_dd_set(c->cross, j * m->stride + i, value);
        }
    }
    fl_clear(c->cross.hi, m->stride);
    fl_clear(c->cross.lo, m->stride);
}

static void add_line(const moment_source *m, fl_dd_array cross, size_t to, size_t from, size_t step,
                     fl_dd factor) {
    for (size_t at = 0; at < m->count * step; at += step)
        fl_dd_set(cross, to + at,
                  fl_dd_add_product(fl_dd_get(cross, to + at), factor, fl_dd_get(cross, from + at)));
}

/* From working columns to design columns. Links lead to earlier columns, so the last goes first. */
static void follow_links(const moment_source *m, const fl_share_lists *links, cloud *c) {
    for (size_t j = m->count; j-- > 0;)
        for (size_t at = links->starts[j]; at < links->starts[j + 1]; at++) {
            const fl_share *link = &links->shares[at];
            c->means[j] = fl_dd_add_product(c->means[j], link->factor, c->means[link->index]);
            if (link->index == 0)
                continue;
            c->sizes[j] += fabs(link->factor.hi) * c->sizes[link->index];
            add_line(m, c->cross, j * m->stride, link->index * m->stride, 1, link->factor);
            add_line(m, c->cross, j, link->index, m->stride, link->factor);
        }
}

static fitline_status make_cloud(fl_arena *arena, moment_source *m, const fl_sums *sums,
                                 const fl_design *design, uint32_t *const *codes, cloud *c,
                                 fitline_error *error) {
    *c = (cloud){.means = FL_NEW(arena, fl_dd, m->count),
                 .cross = fl_dd_array_create(arena, m->count * m->stride),
                 .sizes = fl_vector(arena, m->count)};
    const bool *is_dropped = FL_NEW(arena, bool, m->count);
    FL_TRY(fl_arena_status(arena, error));
    fl_working working;
    FL_TRY(fl_working_create(arena, sums, design, codes, is_dropped, &working, error));
    FL_TRY(fl_working_gram(arena, &working, c->cross, m->stride, c->sizes, error));
    m->exponents = working.exponents;
    centre(m, c);
    follow_links(m, &working.links, c);
    return FITLINE_OK;
}

/* The rows outside a fold: S = Sall - Sfold - d d' w wfold / wall, with d the difference of the means. */
typedef struct {
    const moment_source *m;
    const cloud *fold; /* may be NULL */
    fl_dd weight, per_weight;
    fl_dd *means, *gaps, *weighted_gaps;
    double *scales; /* into standard units */
} training;

static training train(fl_arena *arena, const moment_source *m, size_t fold) {
    training t = {.m = m,
                  .fold = fold == FL_NO_FOLD ? NULL : &m->folds[fold],
                  .means = FL_NEW(arena, fl_dd, m->count),
                  .gaps = FL_NEW(arena, fl_dd, m->count),
                  .weighted_gaps = FL_NEW(arena, fl_dd, m->count),
                  .scales = fl_vector(arena, m->count)};
    const cloud *held = t.fold ? t.fold : &m->all;
    fl_dd held_weight = t.fold ? held->weight : fl_dd_of(0);
    t.weight = fl_dd_subtract(m->all.weight, held_weight);
    t.per_weight = fl_dd_divide(fl_dd_of(1), t.weight);
    fl_dd ratio = fl_dd_multiply(held_weight, t.per_weight);
    for (size_t j = 0; j < m->count && !arena->failed; j++) {
        t.gaps[j] = fl_dd_subtract(m->all.means[j], held->means[j]);
        t.weighted_gaps[j] = fl_dd_multiply(t.gaps[j], fl_dd_multiply(ratio, m->all.weight));
        t.means[j] = fl_dd_add_product(m->all.means[j], ratio, t.gaps[j]);
    }
    return t;
}

static fl_dd covariance(const training *t, size_t i, size_t j) {
    size_t at = i * t->m->stride + j;
    fl_dd cross = fl_dd_get(t->m->all.cross, at);
    if (t->fold)
        cross = fl_dd_subtract(
            cross, fl_dd_add_product(fl_dd_get(t->fold->cross, at), t->gaps[i], t->weighted_gaps[j]));
    return fl_dd_multiply(cross, t->per_weight);
}

static fl_dd standard_product(const training *t, size_t i, size_t j) {
    fl_dd product = covariance(t, i, j);
    if (!t->m->source.has_intercept)
        product = fl_dd_add_product(product, t->means[i], t->means[j]);
    return fl_dd_multiply(product, fl_dd_product(t->scales[i], t->scales[j]));
}

static double scale_of(const moment_source *m, const fl_problem *problem, size_t predictor) {
    double spread = problem->spreads[predictor];
    return spread > 0 ? 1 / ldexp(spread, -m->exponents[predictor + 1]) : 0;
}

static void describe_columns(const training *t, size_t y, fl_problem *problem) {
    const moment_source *m = t->m;
    for (size_t j = 1; j <= problem->size; j++) {
        double spread = fl_dd_sqrt(covariance(t, j, j)).hi, size = m->all.sizes[j] / sqrt(t->weight.hi);
        int exponent = m->exponents[j];
        problem->is_doubtful |= !m->source.is_exact && spread < LEAST_ROUNDED_SPREAD * size;
        fl_problem_describe(problem, &m->source, j - 1, fl_dd_scale(t->means[j], exponent),
                            ldexp(spread, exponent), ldexp(FL_ARITHMETIC_NOISE * size, exponent));
        t->scales[j] = scale_of(m, problem, j - 1);
    }
    double unit = fl_unit_near(m->all.sizes[y] / sqrt(m->all.weight.hi) +
                               (m->source.has_intercept ? 0 : fabs(m->all.means[y].hi)));
    problem->unit = ldexp(unit, m->all.sizes[y] > 0 || m->all.means[y].hi != 0 ? m->exponents[y] : 0);
    t->scales[y] = 1 / unit;
    if (m->source.has_intercept)
        problem->centres[problem->size] = fl_dd_scale(t->means[y], m->exponents[y]);
}

static fitline_status pose(const fl_problem_source *source, fl_arena *arena, const fl_engine *engine,
                           size_t response, size_t fold, fl_problem *problem, fitline_error *error) {
    (void)engine;
    size_t size = source->size, y = 1 + size + response;
    training t = train(arena, (const moment_source *)source, fold);
    *problem = fl_problem_create(arena, size);
    problem->stride = fl_matrix_stride(size);
    problem->gram = fl_dd_array_create(arena, size * problem->stride);
    FL_TRY(fl_arena_status(arena, error));
    describe_columns(&t, y, problem);
    problem->squares = fmax(standard_product(&t, y, y).hi, 0);
    for (size_t i = 0; i < size; i++) {
        fl_dd_set(problem->pulls, i, standard_product(&t, i + 1, y));
        for (size_t j = i; j < size; j++) {
            fl_dd product = standard_product(&t, i + 1, j + 1);
            fl_dd_set(problem->gram, i * problem->stride + j, product);
            fl_dd_set(problem->gram, j * problem->stride + i, product);
        }
    }
    return FITLINE_OK;
}

/* The residual is a combination of the columns, so its mean square is its variance plus its mean squared. */
static double mean_error(const fl_problem_source *source, const fl_engine *engine, size_t response,
                         size_t fold, const fl_problem *problem, const double *point, double *scratch) {
    const moment_source *m = (const moment_source *)source;
    const cloud *c = fold == FL_NO_FOLD ? &m->all : &m->folds[fold];
    size_t y = 1 + source->size + response;
    fl_clear(scratch, source->scratch_size);
    double *shares = scratch;
    fl_dd_array image = {scratch + m->stride, scratch + 2 * m->stride};
    fl_dd mean = fl_dd_of(0), squares = fl_dd_of(0);
    for (size_t k = 0; k <= source->size; k++) {
        size_t j = k < source->size ? k + 1 : y;
        if (j != y && point[k] == 0)
            continue;
        shares[j] = j == y ? ldexp(1 / problem->unit, m->exponents[y]) : -point[k] * scale_of(m, problem, k);
        fl_dd gap = fl_dd_subtract(c->means[j], fl_dd_scale(problem->centres[k], -m->exponents[j]));
        mean = fl_dd_add_product(mean, fl_dd_of(shares[j]), gap);
        engine->kernels->add_multiple(fl_dd_of(shares[j]), fl_dd_from(c->cross, j * m->stride), m->stride,
                                      image);
    }
    for (size_t j = 1; j < m->count; j++)
        squares = fl_dd_add_product(squares, fl_dd_of(shares[j]), fl_dd_get(image, j));
    return fmax(squares.hi, 0) / c->weight.hi + mean.hi * mean.hi;
}

fitline_status fl_source_of_moments(fl_arena *arena, fl_problem_source outline, const fl_fold_sums *sums,
                                    const fl_design *design, uint32_t *const *codes,
                                    const fl_problem_source **out, fitline_error *error) {
    size_t count = design->column_count + design->schema->response_count;
    double square_bytes = (double)(count * count * sizeof(fl_dd));
    FL_TRY(fl_check_memory((double)(outline.fold_count + 3) * square_bytes, "this model", error));
    moment_source *m = FL_NEW(arena, moment_source, 1);
    cloud *folds = FL_NEW(arena, cloud, outline.fold_count);
    FL_TRY(fl_arena_status(arena, error));
    *m =
        (moment_source){.source = outline, .count = count, .stride = fl_matrix_stride(count), .folds = folds};
    for (size_t fold = 0; fold < outline.fold_count; fold++)
        FL_TRY(make_cloud(arena, m, &sums->folds[fold], design, codes, &folds[fold], error));
    FL_TRY(make_cloud(arena, m, &sums->total, design, codes, &m->all, error));
    m->source.is_exact = sums->total.is_exact;
    m->source.weight_root = ldexp(sqrt(m->all.weight.hi), sums->total.weight_exponent / 2);
    m->source.pose = pose;
    m->source.mean_error = mean_error;
    m->source.scratch_size = 3 * m->stride;
    m->source.problem_bytes = 1.5 * square_bytes;
    *out = &m->source;
    return FITLINE_OK;
}
