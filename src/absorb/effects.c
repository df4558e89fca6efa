/* Effects are determined only up to vectors that sum to 0 in every row. A random one of those tells which
 * sums of effects are determined: the ones in which it cancels too. */
#include <string.h>

#include "absorb/projection.h"
#include "base/random.h"

static size_t null_slot(const fl_level_table *effects) {
    return effects->slots[effects->column_count - 1];
}

/* With two factors, a constant in each component is such a vector already. */
void fl_start_null_vector(const fl_projection *p) {
    fl_random random = {.purpose = FL_FOR_STARTS};
    const fl_level_graph *graph = p->graph;
    size_t slot = null_slot(&p->effects), size = fl_remaining_levels(graph);
    for (size_t level = 0; level < size; level++) {
        size_t first = graph->components[level];
        fl_dd value = first == level ? fl_dd_of(fl_random_signed(&random))
                                     : fl_dd_get(fl_level_record(&p->effects, first), slot);
        fl_dd_set(fl_level_record(&p->effects, level), slot, value);
    }
    for (size_t level = 0; level < size && graph->factor_count > 2; level++)
        fl_level_record(&p->effects, level).hi[slot] += fl_random_signed(&random);
}

/* record += sign * that of `level`, but for the null vector unless `moves_all`. */
static void add_record(const fl_projection *p, double sign, size_t level, bool moves_all,
                       fl_dd_array record) {
    size_t slot = null_slot(&p->effects);
    fl_dd null_value = fl_dd_get(record, slot);
    p->kernels->add_multiple(fl_dd_of(sign), fl_level_record(&p->effects, level), p->effects.stride, record);
    if (!moves_all)
        fl_dd_set(record, slot, null_value);
}

/* The first level of a component comes last, as the others need it. */
static void normalize(const fl_projection *p) {
    const fl_level_graph *graph = p->graph;
    const fl_grouped_dummies *d = &graph->dummies;
    size_t size = fl_remaining_levels(graph);
    for (size_t group = 0; group < d->group_count; group++)
        for (size_t place = 0; place < d->per_row && d->starts[group] < d->starts[group + 1]; place++)
            add_record(p, 1, graph->components[d->columns[d->starts[group] * d->per_row + place]], false,
                       fl_level_record(&p->effects, size + group));
    for (size_t level = size; level-- > 0;)
        add_record(p, -1, graph->components[level], false, fl_level_record(&p->effects, level));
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
            record.hi[null_slot(&p->effects)] = NAN;
            continue;
        }
        memcpy(record.hi, row.hi, stride * sizeof(fl_dd));
        p->kernels->scale(fl_dd_divide(fl_dd_of(1), fl_dd_get(row, 0)), record, stride);
        for (size_t f = 1; f <= graph->factor_count; f++)
            if (levels[f] != levels[0])
                add_record(p, -1, levels[f], true, record);
    }
}

void fl_finish_effects(const fl_projection *p) {
    const fl_level_graph *graph = p->graph;
    if (graph->factor_count == 1)
        return;
    normalize(p);
    fl_random random = {.purpose = FL_FOR_STARTS, .stream = 1};
    for (size_t level = 0; graph->is_omitted && level < graph->level_count; level++)
        if (graph->is_omitted[level])
            fl_dd_set(fl_level_record(&p->effects, level), null_slot(&p->effects),
                      fl_dd_of(graph->has_marked_rows ? NAN : 1 + fl_random_share(&random)));
    fit_singletons(p);
}
