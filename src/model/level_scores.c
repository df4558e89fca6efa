#include "model/level_scores.h"

fl_level_scores *fl_level_scores_create(fl_arena *arena, size_t count, size_t cluster_count, size_t depth) {
    fl_level_scores *items = FL_NEW(arena, fl_level_scores, 1);
    if (items)
        *items = (fl_level_scores){.count = count,
                                   .levels = FL_NEW(arena, uint32_t, count),
                                   .scores = FL_NEW(arena, double, count *depth),
                                   .cluster_count = cluster_count,
                                   .ends = FL_NEW(arena, size_t, cluster_count),
                                   .weights = FL_NEW(arena, double, cluster_count)};
    return arena->failed ? NULL : items;
}

typedef struct {
    const fl_level_scores *items;
    const fl_arrowhead *layout;
    const double *vector;
} product;

/* An item times the vector; 0 for a place that has none, such as one that has wrapped round below zero. */
FL_INLINE double dot(const product *p, size_t item) {
    if (item >= p->items->count)
        return 0;
    fl_column_list level = p->layout->members[p->items->levels[item]];
    double sum = 0;
    for (size_t s = 0; s < level.count; s++)
        sum += p->items->scores[item * p->layout->depth + s] * p->vector[level.columns[s]];
    return sum;
}

FL_INLINE void add_item(const product *p, size_t item, double multiple, double *image) {
    fl_column_list level = p->layout->members[p->items->levels[item]];
    for (size_t s = 0; s < level.count; s++)
        image[level.columns[s]] += multiple * p->items->scores[item * p->layout->depth + s];
}

static void add_clusters(const product *p, double *image) {
    for (size_t cluster = 0, first = 0; cluster < p->items->cluster_count;
         first = p->items->ends[cluster++]) {
        double sum = 0;
        for (size_t item = first; item < p->items->ends[cluster]; item++)
            sum += dot(p, item);
        for (size_t item = first; item < p->items->ends[cluster] && sum != 0; item++)
            add_item(p, item, p->items->weights[cluster] * sum, image);
    }
}

/* Bartlett's weights are a moving sum of moving sums: the newest window enters it, and the oldest leaves. */
static void add_windows(const product *p, double *image) {
    size_t lags = p->items->lags, span = lags + 1;
    double newest = 0, oldest = 0, windows = 0;
    for (size_t end = 0; end < p->items->count + lags; end++) {
        double passing = dot(p, end - span);
        newest += dot(p, end) - passing;
        oldest += passing - dot(p, end - 2 * span);
        windows += newest - oldest;
        if (end >= lags)
            add_item(p, end - lags, windows / (double)span, image);
    }
}

void fl_add_level_scores_times(const fl_level_scores *items, const fl_arrowhead *layout, const double *vector,
                               double *image) {
    (items->cluster_count > 0 ? add_clusters : add_windows)(&(product){items, layout, vector}, image);
}
