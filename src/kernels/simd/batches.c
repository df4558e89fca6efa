/* Costs and steps on rows where they lie. A vector holds neighbouring columns of one row, so rows can come
 * in any order, and nothing is transposed. */
#include "kernels/family_kernels.h"
#include "kernels/simd/update.h"

extern const fl_family_kernels FL_KERNEL(family_kernels);

enum { GROUP = 4, CACHE_LINE = 64, BYTES_AHEAD = 6144, LOGISTIC_ROWS = 64 };

typedef int64_t quad_bits __attribute__((vector_size(32)));

/* A block, with what is needed to read the last vector of a row. */
typedef struct {
    fl_row_block rows;
    size_t whole;    /* columns in whole vectors */
    size_t ahead;    /* how many rows ahead to prefetch */
    integers wanted; /* the lanes of the last vector that hold columns */
    reals one;       /* 1 in the lane of the intercept */
} reader;

FL_INLINE reader reader_of(const fl_row_block *rows) {
    reader r = {.rows = *rows, .whole = rows->columns / LANES * LANES};
    r.ahead = GROUP + BYTES_AHEAD / fl_max(rows->columns * sizeof(double),
                                           rows->order ? 2 * (size_t)CACHE_LINE : sizeof(double));
    for (size_t lane = 0; lane < LANES; lane++) {
        r.wanted[lane] = r.whole + lane < rows->columns ? -1 : 0;
        r.one[lane] = rows->has_intercept && r.whole + lane == rows->columns;
    }
    return r;
}

FL_INLINE reals load_last(const reader *r, const double *row) {
#if defined(__AVX512F__)
    return _mm512_mask_loadu_pd(r->one, _mm512_movepi64_mask((__m512i)r->wanted), row + r->whole);
#elif defined(__AVX2__)
    return _mm256_or_pd(_mm256_maskload_pd(row + r->whole, (__m256i)r->wanted), r->one);
#else
    return (reals){r->wanted[0] ? row[r->whole] : r->one[0], r->one[1]};
#endif
}

FL_INLINE size_t row_number(const reader *r, size_t place) {
    return r->rows.order ? r->rows.order[place] : place;
}

/* `size` is 1 or GROUP, as a constant. */
typedef struct {
    size_t size;
    const double *x[GROUP], *y[GROUP];
    const double *later[GROUP]; /* prefetched a vector at a time, since bursts would stall the arithmetic */
    reals last[GROUP];
} group;

FL_INLINE group group_at(const reader *r, size_t place, size_t size) {
    group g = {.size = size};
    UNROLLED
    for (size_t i = 0; i < size; i++) {
        size_t number = row_number(r, place + i);
        g.x[i] = r->rows.x + number * r->rows.x_stride;
        g.y[i] = r->rows.y + number * r->rows.y_stride;
        g.last[i] = load_last(r, g.x[i]);
        number = row_number(r, fl_min(place + i + r->ahead, r->rows.count - 1));
        g.later[i] = r->rows.x + number * r->rows.x_stride;
        __builtin_prefetch(g.later[i] + r->whole);
        if (r->rows.order) {
            __builtin_prefetch(g.later[i] + r->rows.columns);
            __builtin_prefetch(r->rows.y + number * r->rows.y_stride);
        }
    }
    return g;
}

FL_INLINE quad predictions_of(const reader *r, const group *g, const double *point, size_t prefetched) {
    reals products[GROUP] = {{0}};
    UNROLLED
    for (size_t i = 0; i < g->size; i++)
        products[i] = g->last[i] * load(point + r->whole);
    for (size_t at = 0; at < r->whole; at += LANES) {
        UNROLLED
        for (size_t i = 0; i < g->size; i++) {
            products[i] = multiply_add(load(g->x[i] + at), load(point + at), products[i]);
            if (i < prefetched)
                __builtin_prefetch(g->later[i] + at);
        }
    }
    return sums_of_lanes(products);
}

FL_INLINE void add_weighted_rows(const reader *r, const group *g, quad weights, double *sums) {
    for (size_t at = 0; at < r->whole; at += LANES) {
        reals sum = load(g->x[0] + at) * weights[0];
        UNROLLED
        for (size_t i = 1; i < g->size; i++) {
            sum = multiply_add(load(g->x[i] + at), splat(weights[i]), sum);
            if (i >= GROUP / 2)
                __builtin_prefetch(g->later[i] + at);
        }
        store(sums + at, load(sums + at) + sum);
    }
    reals sum = g->last[0] * weights[0];
    UNROLLED
    for (size_t i = 1; i < g->size; i++)
        sum = multiply_add(g->last[i], splat(weights[i]), sum);
    store(sums + r->whole, load(sums + r->whole) + sum);
}

FL_INLINE quad signs_of(quad values) {
    const quad ones = {1, 1, 1, 1};
    return (quad)(((quad_bits)ones & (values > 0)) | ((quad_bits)-ones & (values < 0)));
}

FL_INLINE quad observed_in(const group *g, size_t place) {
    quad values = {0};
    UNROLLED
    for (size_t i = 0; i < g->size; i++)
        values[i] = g->y[i][place];
    return values;
}

/* Rows with no weights and no link have a loop of their own, so that they pay nothing for the rest. */
FL_INLINE bool is_plain(const fl_row_block *rows) {
    return !rows->has_weights && rows->loss != FL_CROSS_ENTROPY;
}

/* Returns each row's loss. `plain` is a constant. */
FL_INLINE quad add_group(const reader *r, bool plain, size_t place, size_t size, const double *point,
                         double *sums) {
    group g = group_at(r, place, size);
    quad losses = {0};
    for (size_t response = 0; response < r->rows.responses; response++) {
        quad observed = observed_in(&g, response);
        quad residuals =
            predictions_of(r, &g, point + response * r->rows.stride, sums ? GROUP / 2 : GROUP) - observed;
        quad slopes = r->rows.loss == FL_ABSOLUTE_ERROR ? signs_of(residuals) : residuals;
        if (!plain)
            slopes *= observed_in(&g, r->rows.responses);
        losses += slopes * residuals;
        if (sums)
            add_weighted_rows(r, &g, slopes, sums + response * r->rows.stride);
    }
    return losses;
}

/* A few rows, laid out for the binomial likelihood. Each array has room for a last group that is short. */
typedef struct {
    double predictor[LOGISTIC_ROWS + GROUP], response[LOGISTIC_ROWS + GROUP], weights[LOGISTIC_ROWS + GROUP];
    double score[LOGISTIC_ROWS + FL_MAX_LANES];
} logistic_rows;

FL_INLINE void predict_group(const reader *r, size_t place, size_t size, const double *point,
                             logistic_rows *rows, size_t at) {
    group g = group_at(r, place, size);
    quad predictor = predictions_of(r, &g, point, GROUP), response = observed_in(&g, 0);
    if (r->rows.has_offsets)
        predictor += observed_in(&g, 1 + r->rows.has_weights);
    quad weights = r->rows.has_weights ? observed_in(&g, 1) : (quad){1, 1, 1, 1};
    memcpy(rows->predictor + at, &predictor, sizeof predictor);
    memcpy(rows->response + at, &response, sizeof response);
    memcpy(rows->weights + at, &weights, sizeof weights);
}

FL_INLINE void add_scored_group(const reader *r, size_t place, size_t size, const double *score,
                                double *sums) {
    group g = group_at(r, place, size);
    quad slopes = {0};
    memcpy(&slopes, score, size * sizeof *score);
    add_weighted_rows(r, &g, -slopes, sums);
}

/* The cross-entropy is half the binomial deviance, and its slope is the score turned round. */
static double add_logistic_rows(const reader *r, size_t place, size_t count, const double *point,
                                double *sums) {
    logistic_rows rows;
    size_t grouped = count / GROUP * GROUP;
    for (size_t at = 0; at < grouped; at += GROUP)
        predict_group(r, place + at, GROUP, point, &rows, at);
    for (size_t at = grouped; at < count; at++)
        predict_group(r, place + at, 1, point, &rows, at);
    double deviance = FL_KERNEL(family_kernels)
                          .evaluate(&(fl_family_rows){.distribution = FL_BINOMIAL,
                                                      .link = FL_LOGIT,
                                                      .count = count,
                                                      .predictor = rows.predictor,
                                                      .response = rows.response,
                                                      .weights = rows.weights,
                                                      .score = rows.score});
    for (size_t at = 0; sums && at < grouped; at += GROUP)
        add_scored_group(r, place + at, GROUP, rows.score + at, sums);
    for (size_t at = grouped; sums && at < count; at++)
        add_scored_group(r, place + at, 1, rows.score + at, sums);
    return deviance / 2;
}

FL_INLINE double add_rows(const reader *r, bool plain, size_t place, size_t end, const double *point,
                          double *sums) {
    quad losses = {0};
    if (!plain && r->rows.loss == FL_CROSS_ENTROPY) {
        double loss = 0;
        for (; place < end; place += LOGISTIC_ROWS)
            loss += add_logistic_rows(r, place, fl_min(LOGISTIC_ROWS, end - place), point, sums);
        return loss;
    }
    for (; place + GROUP <= end; place += GROUP)
        losses += add_group(r, plain, place, GROUP, point, sums);
    for (; place < end; place++)
        losses += add_group(r, plain, place, 1, point, sums);
    return (losses[0] + losses[1]) + (losses[2] + losses[3]);
}

double FL_KERNEL(row_sums)(const fl_row_block *rows, const double *point, double *sums) {
    reader r = reader_of(rows);
    if (is_plain(rows))
        return add_rows(&r, true, 0, rows->count, point, sums);
    return add_rows(&r, false, 0, rows->count, point, sums);
}

FL_INLINE void add_penalty(const fl_batches *b, size_t width) {
    for (size_t at = 0; at < width; at += LANES) {
        reals point = load(b->point + at);
        reals lasso = load(b->lasso + at);
        reals signed_lasso = (reals)(((integers)lasso & (point > 0)) | ((integers)-lasso & (point < 0)));
        reals slope = load(b->ridge + at) * point + signed_lasso;
        store(b->sums + at, load(b->sums + at) + (double)b->filled * slope);
    }
}

FL_INLINE void finish_batch(fl_batches *b, fl_update *update) {
    double factor = b->is_mean ? b->factor / (double)b->filled : b->factor;
    begin_update(update, update->kind);
    for (size_t at = 0; at < update->width; at += LANES) {
        reals gradient = load(b->sums + at) * factor;
        store(b->point + at, updated(update, update->kind, at, gradient, load(b->point + at)));
        store(b->sums + at, (reals){0});
    }
    b->filled = 0;
}

FL_INLINE void take_batches(const fl_row_block *rows, bool plain, fl_batches *batches) {
    /* Local copies, which the compiler knows that no store to a vector changes. */
    reader r = reader_of(rows);
    fl_batches b = *batches;
    fl_update update = *b.update;
    for (size_t place = 0; place < r.rows.count;) {
        size_t taken = fl_min(b.batch - b.filled, r.rows.count - place);
        b.loss += add_rows(&r, plain, place, place + taken, b.point, b.sums);
        place += taken;
        b.filled += taken;
        b.rows_left -= taken;
        if (b.filled < b.batch && b.rows_left > 0)
            continue;
        if (b.ridge)
            add_penalty(&b, update.width);
        finish_batch(&b, &update);
    }
    *b.update = update;
    *batches = b;
}

void FL_KERNEL(batch_steps)(const fl_row_block *rows, fl_batches *batches) {
    if (is_plain(rows))
        take_batches(rows, true, batches);
    else
        take_batches(rows, false, batches);
}
