/* Problems from moments. */
#include "estimators/penalty/sources.h"
#include "linalg/cholesky.h"
#include "moments/precision.h"

typedef struct {
    fl_problem_source source;
    fl_split_moments moments;
} moment_source;

/* The rows of `base` outside `held`: S = Sbase - Sheld - d d' wbase wheld / w, with d the difference of the
 * means. */
typedef struct {
    const moment_source *m;
    const fl_kernels *kernels;
    const fl_centred *base, *held; /* `held` may be NULL */
    fl_dd weight, per_weight, gap_weight;
    fl_dd_array means, gaps;
    double *scales; /* into standard units */
} training;

static training train(fl_arena *arena, const moment_source *m, const fl_kernels *kernels, size_t fold) {
    const fl_split_moments *moments = &m->moments;
    size_t room = moments->all.stride + FL_MAX_LANES;
    bool is_given = fold != FL_NO_FOLD && moments->trained && moments->trained[fold].sizes;
    training t = {.m = m,
                  .kernels = kernels,
                  .base = is_given ? &moments->trained[fold] : &moments->all,
                  .held = is_given || fold == FL_NO_FOLD ? NULL : &moments->tested[fold],
                  .means = fl_dd_array_create(arena, room),
                  .gaps = fl_dd_array_create(arena, room),
                  .scales = fl_vector(arena, room)};
    fl_dd held_weight = t.held ? t.held->weight : fl_dd_of(0);
    t.weight = fl_dd_subtract(t.base->weight, held_weight);
    t.per_weight = fl_dd_divide(fl_dd_of(1), t.weight);
    fl_dd ratio = fl_dd_multiply(held_weight, t.per_weight);
    t.gap_weight = fl_dd_multiply(ratio, t.base->weight);
    if (arena->failed)
        return t;
    fl_dd_copy(t.means, t.base->means, room);
    if (t.held) {
        fl_dd_copy(t.gaps, t.means, room);
        kernels->add_multiple(fl_dd_of(-1), t.held->means, room, t.gaps);
        kernels->add_multiple(ratio, t.gaps, room, t.means);
    }
    return t;
}

static fl_dd variance(const training *t, size_t j) {
    size_t at = j * (t->base->stride + 1);
    fl_dd cross = fl_dd_get(t->base->cross, at), gap = fl_dd_get(t->gaps, j);
    if (t->held)
        cross = fl_dd_subtract(
            cross, fl_dd_add_product(fl_dd_get(t->held->cross, at), gap, fl_dd_multiply(gap, t->gap_weight)));
    return fl_dd_multiply(cross, t->per_weight);
}

/* The products, in standard units, of column i with the `count` predictors, which are padded to vectors. */
static void standard_products(const training *t, size_t i, size_t count, fl_dd_array out) {
    const fl_kernels *kernels = t->kernels;
    fl_dd_copy(out, fl_dd_from(fl_centred_row(t->base, i), 1), count);
    if (t->held) {
        fl_dd gap = fl_dd_multiply(fl_dd_get(t->gaps, i), t->gap_weight);
        kernels->add_multiple(fl_dd_of(-1), fl_dd_from(fl_centred_row(t->held, i), 1), count, out);
        kernels->add_multiple(fl_dd_negate(gap), fl_dd_from(t->gaps, 1), count, out);
    }
    if (!t->m->source.has_intercept)
        kernels->add_multiple(fl_dd_multiply(fl_dd_get(t->means, i), t->weight), fl_dd_from(t->means, 1),
                              count, out);
    kernels->multiply(out, (fl_dd_array){t->scales + 1, NULL}, count, out);
    kernels->scale(fl_dd_multiply(t->per_weight, fl_dd_of(t->scales[i])), out, count);
}

static double scale_of(const moment_source *m, const fl_problem *problem, size_t predictor) {
    double deviation = problem->deviations[predictor];
    int exponent = m->moments.all.exponents[predictor + 1];
    return deviation > 0 ? 1 / fl_dd_scale(fl_dd_of(deviation), -exponent).hi : 0;
}

static void describe_predictors(const training *t, fl_problem *problem) {
    for (size_t j = 1; j <= problem->size; j++) {
        double deviation = fl_dd_sqrt(variance(t, j)).hi, size = t->base->sizes[j] / sqrt(t->weight.hi);
        int exponent = t->base->exponents[j];
        problem->needs_exact_sums |=
            !t->base->is_exact && !fl_keeps_digits(size * size, deviation * deviation, FL_FIT_DIGITS);
        fl_problem_describe(problem, &t->m->source, j - 1, fl_dd_scale(fl_dd_get(t->means, j), exponent),
                            ldexp(deviation, exponent), ldexp(size, exponent));
        t->scales[j] = scale_of(t->m, problem, j - 1);
    }
}

static void describe_response(const training *t, size_t y, fl_problem *problem) {
    const fl_centred *all = &t->m->moments.all;
    bool has_intercept = t->m->source.has_intercept;
    double unit =
        fl_unit_near(all->sizes[y] / sqrt(all->weight.hi) + (has_intercept ? 0 : fabs(all->means.hi[y])));
    problem->unit = ldexp(unit, all->sizes[y] > 0 || all->means.hi[y] != 0 ? all->exponents[y] : 0);
    t->scales[y] = 1 / unit;
    fl_dd mean = fl_dd_get(t->means, y), squares = variance(t, y);
    if (has_intercept)
        problem->centres[problem->size] = fl_dd_scale(mean, all->exponents[y]);
    else
        squares = fl_dd_add_product(squares, mean, mean);
    problem->squares = fmax(squares.hi / unit / unit, 0);
}

static fitline_status build(const fl_problem_source *source, fl_arena *arena, const fl_engine *engine,
                            size_t response, size_t fold, fl_problem *problem, fitline_error *error) {
    size_t size = source->size, y = 1 + size + response, padded = fl_round_up(size, FL_MAX_LANES);
    training t = train(arena, (const moment_source *)source, engine->kernels, fold);
    *problem = fl_problem_create(arena, source);
    problem->stride = fl_matrix_stride(size);
    problem->gram = fl_dd_scratch_create(arena, size * problem->stride);
    FL_TRY(fl_arena_status(arena, error));
    describe_predictors(&t, problem);
    for (size_t i = 0; i < size; i++)
        standard_products(&t, i + 1, padded, fl_dd_from(problem->gram, i * problem->stride));
    describe_response(&t, y, problem);
    standard_products(&t, y, padded, problem->linear_term);
    return FITLINE_OK;
}

/* The residual is a combination of the columns, so its mean square is its variance plus its mean squared. */
static double mean_error(const fl_problem_source *source, const fl_engine *engine, size_t response,
                         size_t fold, const fl_problem *problem, const double *point, double *scratch) {
    const moment_source *m = (const moment_source *)source;
    const fl_centred *c = fold == FL_NO_FOLD ? &m->moments.all : &m->moments.tested[fold];
    size_t y = 1 + source->size + response;
    fl_clear(scratch, source->scratch_size);
    double *shares = scratch;
    fl_dd_array image = {scratch + c->stride, scratch + 2 * c->stride};
    fl_dd mean = fl_dd_of(0), squares = fl_dd_of(0);
    for (size_t k = 0; k <= source->size; k++) {
        size_t j = k < source->size ? k + 1 : y;
        if (j != y && point[k] == 0)
            continue;
        shares[j] = j == y ? ldexp(1 / problem->unit, c->exponents[y]) : -point[k] * scale_of(m, problem, k);
        fl_dd gap =
            fl_dd_subtract(fl_dd_get(c->means, j), fl_dd_scale(problem->centres[k], -c->exponents[j]));
        mean = fl_dd_add_product(mean, fl_dd_of(shares[j]), gap);
        if (c->is_exact)
            engine->kernels->add_multiple(fl_dd_of(shares[j]), fl_centred_row(c, j), c->stride, image);
        else
            engine->dense->add_scaled(image.hi, shares[j], fl_centred_row(c, j).hi, c->stride);
    }
    for (size_t j = 1; j < c->count; j++)
        if (shares[j] != 0)
            squares = fl_dd_add_product(squares, fl_dd_of(shares[j]), fl_dd_get(image, j));
    return fmax(squares.hi, 0) / c->weight.hi + mean.hi * mean.hi;
}

fitline_status fl_source_of_moments(fl_arena *arena, fl_problem_source outline,
                                    const fl_split_moments *moments, const fl_problem_source **out,
                                    fitline_error *error) {
    const fl_centred *all = &moments->all;
    moment_source *m = FL_NEW(arena, moment_source, 1);
    FL_TRY(fl_arena_status(arena, error));
    *m = (moment_source){outline, *moments};
    m->source.is_exact = all->is_exact;
    m->source.weight_root = ldexp(sqrt(all->weight.hi), all->weight_exponent / 2);
    m->source.build = build;
    m->source.mean_error = mean_error;
    m->source.scratch_size = 3 * all->stride;
    m->source.problem_bytes = 1.5 * (double)(all->count * all->count * sizeof(fl_dd));
    *out = &m->source;
    return FITLINE_OK;
}
