/* Two rows j apart share span - j moving windows, so the windows' outer products, over the span, have
 * Bartlett's weights, at a cost that does not depend on the lags. */
#include "base/vectors.h"
#include "inference/sandwich.h"

typedef struct {
    double *ring, *sum; /* of the last `span` vectors */
    size_t size, span, oldest;
} moving_sum;

struct fl_window {
    fl_score_sums *sums;
    fl_outer_sum outer;
    moving_sum scores;
    moving_sum windows; /* with a layout: those that have the row `lags` back */
    size_t rows, steps;
};

static moving_sum create_moving_sum(fl_arena *arena, size_t size, size_t span) {
    return (moving_sum){fl_vector(arena, span * size), fl_vector(arena, size), size, span, 0};
}

/* NULL stands for zeros. */
static void move(moving_sum *m, const double *vector) {
    double *oldest = m->ring + m->oldest * m->size;
    for (size_t j = 0; j < m->size; j++) {
        double value = vector ? vector[j] : 0;
        m->sum[j] += value - oldest[j];
        oldest[j] = value;
    }
    if (++m->oldest < m->span)
        return;
    m->oldest = 0; /* a fresh sum on each turn keeps rounding from building up */
    fl_clear(m->sum, m->size);
    for (size_t i = 0; i < m->span; i++)
        fl_add_vector(m->ring + i * m->size, m->size, m->sum);
}

fitline_status fl_window_create(fl_arena *arena, fl_score_sums *sums, const fitline_run *run, fl_window **out,
                                fitline_error *error) {
    const fl_score_shape *shape = &sums->shape;
    fl_window *w = *out = FL_NEW(arena, fl_window, 1);
    if (!w)
        return fl_no_memory(error);
    *w = (fl_window){.sums = sums,
                     .scores = create_moving_sum(arena, shape->size, shape->lags + 1),
                     .windows = create_moving_sum(arena, shape->layout ? shape->size : 0, shape->lags + 1)};
    return fl_outer_sum_init(arena, shape->size, sums->is_exact, sums->products, run, &w->outer, error);
}

/* The products of a row's level entries: with the border's windows, and with its level's rows up to itself.
 */
static void add_level_products(const fl_window *w, size_t row) {
    const fl_level_scores *items = w->sums->by_row;
    size_t depth = w->sums->shape.layout->depth, size = w->scores.size, span = w->scores.span;
    const double *own = items->scores + row * depth;
    for (size_t s = 0; s < depth; s++) {
        fl_dd *sums = w->sums->level_products + fl_level_products_at(depth, size, items->levels[row], s);
        for (size_t j = 0; j < size; j++)
            sums[j].hi += own[s] * w->windows.sum[j];
        for (size_t lag = 0; lag < fl_min(span, row + 1); lag++) {
            const double *other = own - lag * depth;
            for (size_t t = 0; t <= s && items->levels[row - lag] == items->levels[row]; t++)
                sums[size + t].hi +=
                    (double)(span - lag) * (own[s] * other[t] + (lag ? other[s] * own[t] : 0));
        }
    }
}

static void step(fl_window *w, const double *scores) {
    move(&w->scores, scores);
    fl_outer_sum_add(&w->outer, w->scores.sum);
    if (!w->sums->by_row)
        return;
    move(&w->windows, w->scores.sum);
    if (++w->steps >= w->scores.span)
        add_level_products(w, w->steps - w->scores.span);
}

void fl_slide_window(fl_window *w, const double *scores, uint32_t level) {
    const fl_score_shape *shape = &w->sums->shape;
    fl_level_scores *items = w->sums->by_row;
    if (items && w->rows == items->count) /* the data has changed, which the pass will say */
        return;
    if (w->rows < shape->lags)
        fl_copy(w->sums->head + w->rows * shape->size, scores, shape->size);
    if (items) {
        items->levels[w->rows] = level;
        fl_copy(items->scores + w->rows * shape->layout->depth, scores + shape->size, shape->layout->depth);
    }
    w->rows++;
    step(w, scores);
}

static void drain(fl_window *w) {
    for (size_t i = 1; i < w->scores.span; i++)
        step(w, NULL);
    fl_outer_sum_flush(&w->outer);
}

void fl_finish_window(fl_window *w) {
    const moving_sum *m = &w->scores;
    size_t edge = fl_min(w->rows, m->span - 1);
    for (size_t row = 0; row < edge; row++)
        fl_copy(w->sums->tail + row * m->size,
                m->ring + (m->oldest + m->span - edge + row) % m->span * m->size, m->size);
    drain(w);
}

fitline_status fl_add_windows(fl_score_sums *sums, const double *scores, size_t count, double sign,
                              fitline_error *error) {
    fl_arena arena = {0};
    fl_window *w;
    fitline_status status = fl_window_create(&arena, sums, NULL, &w, error);
    if (status == FITLINE_OK) {
        w->outer.sign = sign;
        for (size_t row = 0; row < count; row++)
            step(w, scores + row * sums->shape.size);
        drain(w);
    }
    fl_arena_free(&arena);
    return status;
}
