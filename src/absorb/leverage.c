/* A row of weight w, in a group of weight W, has the leverage w (1 / W + u'S^- u). Here u is its dummies less
 * their mean in the group, and S is the sum of w uu' over all rows. */
#include "absorb/leverage.h"

#include "absorb/graph.h"
#include "base/vectors.h"
#include "linalg/cholesky.h"
#include "platform/parallel.h"
#include "platform/resources.h"

/* A level of whose weight the others leave less than this share is redundant. */
static const double REDUNDANT_SHARE = 1e-11;

typedef struct {
    uint32_t level;
    double share;
} mean_entry;

struct fl_level_leverages {
    fl_level_graph graph;
    fl_cholesky cholesky; /* its Gram matrix ends as the lower triangle of -S^- */
    double *level_weights;
    size_t *starts; /* of each group's mean, and one more */
    mean_entry *means;
    double *group_weights, *mean_forms; /* the latter are mean' S^- mean */
};

static double *gram_at(const fl_level_leverages *l, size_t row, size_t column) {
    return &l->cholesky.gram.hi[row * l->cholesky.stride + column];
}

static double inverse_at(const fl_level_leverages *l, size_t a, size_t b) {
    return -*gram_at(l, fl_max(a, b), fl_min(a, b));
}

/* `places` has 1 + the place of each level's latest entry. */
static void add_group(fl_level_leverages *l, size_t group, size_t *places) {
    const fl_grouped_dummies *d = &l->graph.dummies;
    size_t first = l->starts[group], end = first;
    for (size_t row = d->starts[group]; row < d->starts[group + 1]; row++) {
        double weight = d->weights.hi ? d->weights.hi[row] : d->common_weight;
        const uint32_t *levels = d->columns + row * d->per_row;
        l->group_weights[group] += weight;
        for (size_t i = 0; i < d->per_row; i++) {
            if (places[levels[i]] <= first) {
                l->means[end] = (mean_entry){levels[i], 0};
                places[levels[i]] = ++end;
            }
            l->means[places[levels[i]] - 1].share += weight;
            l->level_weights[levels[i]] += weight;
            for (size_t k = i; k < d->per_row; k++)
                *gram_at(l, levels[i], levels[k]) += weight;
        }
    }
    l->starts[group + 1] = end;
    for (mean_entry *a = l->means + first; a < l->means + end; a++) {
        double sum = a->share;
        a->share /= l->group_weights[group];
        for (const mean_entry *b = l->means + first; b <= a; b++)
            *gram_at(l, fl_min(a->level, b->level), fl_max(a->level, b->level)) -= sum * b->share;
    }
}

static bool keeps(void *context, size_t level, fl_dd left_over, fl_dd_array combination) {
    (void)combination;
    return left_over.hi > REDUNDANT_SHARE * ((const fl_level_leverages *)context)->level_weights[level];
}

static fitline_status multiply_inverses(void *context, const fl_task *task, fitline_error *error) {
    const fl_cholesky *c = &((const fl_level_leverages *)context)->cholesky;
    (void)error;
    size_t row = (size_t)task->index * FL_ELIMINATION_ROWS;
    fl_clear(c->gram.hi + row * c->stride, FL_ELIMINATION_ROWS * c->stride);
    c->kernels->eliminate(&(fl_elimination){.target_count = FL_ELIMINATION_ROWS,
                                            .source_count = c->size - row,
                                            .width = fl_round_up(row + FL_ELIMINATION_ROWS, FL_MAX_LANES),
                                            .stride = c->stride,
                                            .factor_stride = c->stride,
                                            .targets = fl_dd_from(c->gram, row * c->stride),
                                            .sources = fl_dd_from(c->inverse, row * c->stride),
                                            .factors = fl_dd_from(c->inverse, row * c->stride + row)});
    return FITLINE_OK;
}

static double times_mean(const fl_level_leverages *l, size_t level, size_t group) {
    double sum = 0;
    for (const mean_entry *entry = l->means + l->starts[group]; entry < l->means + l->starts[group + 1];
         entry++)
        sum += inverse_at(l, level, entry->level) * entry->share;
    return sum;
}

static fitline_status invert(fl_arena *arena, fl_level_leverages *l, fitline_error *error) {
    const fl_grouped_dummies *d = &l->graph.dummies;
    size_t size = fl_remaining_levels(&l->graph), entries = d->starts[d->group_count] * d->per_row;
    FL_TRY(fl_check_absorbing_memory((double)entries * sizeof(mean_entry), error));
    FL_TRY(fl_cholesky_init(&l->cholesky, size, arena, arena, error));
    size_t *places = FL_NEW(arena, size_t, size);
    l->level_weights = fl_vector(arena, size);
    l->starts = FL_NEW(arena, size_t, d->group_count + 1);
    l->means = fl_arena_scratch(arena, entries, sizeof(mean_entry));
    l->group_weights = fl_vector(arena, d->group_count);
    l->mean_forms = fl_vector(arena, d->group_count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t group = 0; group < d->group_count; group++)
        add_group(l, group, places);
    FL_TRY(fl_cholesky_run(&l->cholesky, error));
    fl_reduce reduce = {.context = l,
                        .tasks = (int64_t)(fl_round_up(size, FL_ELIMINATION_ROWS) / FL_ELIMINATION_ROWS),
                        .workers = fl_worker_count(l->cholesky.run, (int64_t)(size / FL_SUM_ROWS)),
                        .work = multiply_inverses};
    FL_TRY(fl_reduce_run(&reduce, error));
    for (size_t group = 0; group < d->group_count; group++)
        for (const mean_entry *entry = l->means + l->starts[group]; entry < l->means + l->starts[group + 1];
             entry++)
            l->mean_forms[group] += entry->share * times_mean(l, entry->level, group);
    return FITLINE_OK;
}

fitline_status fl_level_leverages_create(fl_arena *arena, const fl_reading *reading, fitline_data *data,
                                         const fitline_run *run, const fl_level_leverages **out,
                                         fitline_error *error) {
    fl_level_leverages *l = FL_NEW(arena, fl_level_leverages, 1);
    if (!(*out = l))
        return fl_no_memory(error);
    l->cholesky = (fl_cholesky){.keeps = keeps, .context = l, .kernels = reading->kernels, .run = run};
    fl_pass pass = fl_reading_pass(reading, run);
    FL_TRY(fl_read_level_graph(arena, reading, data, &pass, NULL, &l->graph, error));
    if (l->graph.rows == 0)
        return fl_fail_rows_changed(error);
    FL_TRY(fl_group_cells(&l->graph, 0, run, error));
    return invert(arena, l, error);
}

static double form_of(const fl_level_leverages *l, const uint32_t *levels) {
    const fl_level_graph *graph = &l->graph;
    size_t group = levels[graph->largest] - fl_remaining_levels(graph);
    double form = 1 / l->group_weights[group] + l->mean_forms[group];
    for (size_t f = 0; f < graph->factor_count; f++) {
        if (f == graph->largest)
            continue;
        form -= 2 * times_mean(l, levels[f], group);
        for (size_t other = 0; other < graph->factor_count; other++)
            form += other == graph->largest ? 0 : inverse_at(l, levels[f], levels[other]);
    }
    return form;
}

void fl_find_level_leverages(const fl_level_leverages *l, const fl_rows *rows, double *leverages) {
    for (size_t row = 0; row < rows->count; row++) {
        uint32_t levels[FL_MAX_ABSORBED];
        bool is_known = true; /* unless the data has changed */
        for (size_t f = 0; f < l->graph.factor_count; f++) {
            uint32_t code = rows->keys[FL_ABSORBED_KEY + f][row];
            levels[f] = code < l->graph.codes[f].count ? l->graph.codes[f].levels[code] : FL_NO_LEVEL;
            is_known &= levels[f] != FL_NO_LEVEL;
        }
        leverages[row] = is_known ? (rows->weights ? rows->weights[row] : 1) * form_of(l, levels) : NAN;
    }
}
