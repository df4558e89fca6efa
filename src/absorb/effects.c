/* Effects are determined only up to vectors that sum to 0 in every row. A random one of those tells which
 * sums of effects are determined: the ones in which it cancels too. */
#include <string.h>

#include "absorb/projection.h"
#include "base/random.h"
#include "platform/parallel.h"

enum { MOST_TASKS = 32, FEWEST_TASK_CELLS = 1 << 16 };

/* With two factors, a constant in each component is such a vector already. */
void fl_start_null_vector(const fl_projection *p) {
    fl_random random = {.purpose = FL_FOR_STARTS};
    const fl_level_graph *graph = p->graph;
    size_t slot = fl_null_slot(&p->effects), size = fl_remaining_levels(graph);
    for (size_t level = 0; level < size; level++) {
        size_t first = graph->components[level];
        fl_dd value = first == level ? fl_dd_of(fl_random_signed(&random))
                                     : fl_dd_get(fl_level_record(&p->effects, first), slot);
        fl_dd_set(fl_level_record(&p->effects, level), slot, value);
    }
    for (size_t level = 0; level < size && graph->factor_count > 2; level++)
        fl_level_record(&p->effects, level).hi[slot] += fl_random_signed(&random);
}

typedef struct {
    const fl_level_graph *graph;
    const double *effects;
    size_t tasks;
    double sums[MOST_TASKS];
} squaring;

static fitline_status add_squares(void *context, const fl_task *task, fitline_error *error) {
    squaring *s = context;
    const fl_grouped_dummies d = s->graph->dummies;
    const double *of_groups = s->effects + fl_remaining_levels(s->graph);
    (void)error;
    size_t index = (size_t)task->index;
    double sum = 0;
    for (size_t group = d.group_count * index / s->tasks, end = d.group_count * (index + 1) / s->tasks;
         group < end; group++)
        for (size_t row = d.starts[group]; row < d.starts[group + 1]; row++) {
            double value = of_groups[group];
            for (size_t k = 0; k < d.per_row; k++)
                value += s->effects[d.columns[row * d.per_row + k]];
            sum += (d.weights.hi ? d.weights.hi[row] : d.common_weight) * value * value;
        }
    s->sums[index] = sum;
    return FITLINE_OK;
}

fitline_status fl_sum_squares_of_effects(const fl_projection *p, const double *effects, double *sum,
                                         fitline_error *error) {
    const fl_level_graph *graph = p->graph;
    *sum = 0;
    if (graph->factor_count == 1) {
        for (size_t level = 0; level < graph->level_count; level++)
            *sum += fl_level_record(p->sums, level).hi[0] * effects[level] * effects[level];
        return FITLINE_OK;
    }
    squaring s = {graph, effects, .tasks = fl_min(graph->cells.count / FEWEST_TASK_CELLS + 1, MOST_TASKS)};
    int64_t tasks = (int64_t)s.tasks;
    FL_TRY(
        fl_reduce_run(&(fl_reduce){&s, tasks, fl_worker_count(p->run, tasks), .work = add_squares}, error));
    for (size_t task = 0; task < s.tasks; task++)
        *sum += s.sums[task];
    return FITLINE_OK;
}

/* A singleton's row has only levels that were kept, or left out after it. */
static void fit_singletons(const fl_projection *p) {
    const fl_level_graph *graph = p->graph;
    size_t stride = p->effects.stride;
    for (size_t i = graph->singleton_count; i-- > 0;) {
        const uint32_t *levels = graph->singletons + i * (graph->factor_count + 1);
        fl_dd_array row = fl_level_record(p->sums, levels[0]),
                    record = fl_level_record(&p->effects, levels[0]);
        if (row.hi[0] == 0) {
            record.hi[fl_null_slot(&p->effects)] = NAN;
            continue;
        }
        memcpy(record.hi, row.hi, stride * sizeof(fl_dd));
        p->kernels->scale(fl_dd_divide(fl_dd_of(1), fl_dd_get(row, 0)), record, stride);
        for (size_t f = 1; f <= graph->factor_count; f++)
            if (levels[f] != levels[0])
                p->kernels->add_multiple(fl_dd_of(-1), fl_level_record(&p->effects, levels[f]), stride,
                                         record);
    }
}

void fl_finish_effects(const fl_projection *p) {
    const fl_level_graph *graph = p->graph;
    if (graph->factor_count == 1)
        return;
    fl_random random = {.purpose = FL_FOR_STARTS, .stream = 1};
    for (size_t level = 0; graph->is_omitted && level < graph->level_count; level++)
        if (graph->is_omitted[level])
            fl_dd_set(fl_level_record(&p->effects, level), fl_null_slot(&p->effects),
                      fl_dd_of(graph->has_marked_rows ? NAN : 1 + fl_random_share(&random)));
    fit_singletons(p);
}
